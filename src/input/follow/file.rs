//! One followed file. Plain UTF-8 is read as it grows; any other file once it stops changing.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::BATCH_BYTES;
use super::feed::{Detected, Feed};
use super::positions::{MARK_BYTES, Position, Positions};
use crate::Result;
use crate::error::Doing;
use crate::input::account::Cause;
use crate::input::container::Magic;
use crate::input::format::long_list;
use crate::input::frame::Buffer;
use crate::input::lineage::{Digest, Opening};
use crate::input::listing::InputFile;
use crate::input::options::Rules;
use crate::input::source::{self, Load, Place, Source, Step};
use crate::input::{Chunk, json, limits};

/// A file that can only be read whole is tried when it has not changed for this long.
const SETTLED: Duration = Duration::from_millis(300);
/// A file that has not changed for this long is taken to be complete, even if it ends in the middle
/// of a record.
pub const ABANDONED: Duration = Duration::from_secs(60);

/// Reads files a little at a time, and notes how far it has come in each.
pub struct Reader {
    pub positions: Positions,
    buffer: Buffer,
}

/// The result of trying to open a file.
pub enum OpenResult {
    Ready(Reading),
    /// Its first line is not whole, so it need not be tried again until it changes.
    Stalled,
    /// It is being moved or written.
    Later,
}

/// An open file.
pub enum Reading {
    Growing(File, Box<Feed>, Arc<Opening>),
    /// A stack of sources, from the outermost container to the member being read, and the number of
    /// pieces so far.
    Whole(Vec<Box<dyn Source>>, u64),
}

/// The result of one read from a file.
pub enum ReadResult {
    Records(Box<Chunk>),
    Nothing,
    Finished,
    /// It ends in the middle of something, and may still be completed.
    Stalled,
}

/// A file's size and time of change, which show whether it has changed since it was read.
pub fn version(entry: &InputFile) -> (u64, i64) {
    (entry.size.unwrap_or(0), entry.changed as i64)
}

/// How long ago a file changed. One from a machine whose clock is ahead counts as old.
pub fn age(entry: &InputFile) -> Duration {
    let changed = SystemTime::UNIX_EPOCH + Duration::from_nanos(entry.changed.max(0) as u64);
    changed.elapsed().unwrap_or_else(|ahead| ahead.duration())
}

fn read_at(mut file: &File, start: u64, length: usize, bytes: &mut Vec<u8>) -> io::Result<usize> {
    file.seek(SeekFrom::Start(start))?;
    bytes.reserve(length);
    file.take(length as u64).read_to_end(bytes)
}

/// The digest of the `length` bytes before `end`.
fn digest_before(file: &File, end: u64, length: usize) -> io::Result<Digest> {
    let (mut bytes, start) = (Vec::new(), end.saturating_sub(length as u64));
    read_at(file, start, (end - start) as usize, &mut bytes)?;
    Ok(Digest::of(&bytes))
}

fn ends_line(file: &File, size: u64) -> bool {
    let mut last = Vec::new();
    read_at(file, size.saturating_sub(2), 2, &mut last).is_ok() && last.contains(&b'\n')
}

/// Whether a file is one JSON object that is too large for a record, and can only be read by its items.
fn is_long_list(entry: &InputFile, head: &[u8]) -> bool {
    version(entry).0 >= limits::RECORD_BYTES as u64
        && source::sniff::extension(&entry.name) == "json"
        && json::nested_length(head.trim_ascii_start()).is_err()
        && long_list::has_items(head)
}

impl Reader {
    pub fn new(positions: Positions) -> Reader {
        Reader { positions, buffer: Buffer::default() }
    }

    pub fn position(&mut self, entry: &InputFile) -> &mut Position {
        self.positions.files.entry(entry.node.1).or_default()
    }

    /// Opens a file where it was left.
    pub fn start(&mut self, entry: &InputFile, rules: &Arc<Rules>) -> Result<OpenResult> {
        let place = Arc::new(Place { known: self.positions.known.clone(), ..entry.place(rules) });
        let mut head = Vec::new();
        let file = File::open(&entry.path).and_then(|file| {
            Ok((file.metadata()?.ino(), read_at(&file, 0, limits::HEAD_BYTES, &mut head)?, file))
        });
        let file = match file {
            Ok((inode, _, file)) if inode == entry.node.1 => Some(file),
            Err(error) if error.kind() != io::ErrorKind::NotFound => None,
            _ => return Ok(OpenResult::Later), // It was rotated after the folder was listed.
        };
        let is_utf16 = head.starts_with(b"\xFF\xFE") || head.starts_with(b"\xFE\xFF");
        let is_abandoned = age(entry) >= ABANDONED;
        if let Some(file) = file
            && Magic::of(&head) == Magic::Text
            && !is_long_list(entry, &head)
        {
            let detected = if !is_utf16 && rules.encoding.is_none() {
                Feed::open(&head, is_abandoned && head.len() < limits::HEAD_BYTES, &place)
            } else if is_abandoned || ends_line(&file, version(entry).0) {
                Detected::Other
            } else {
                Detected::Wait
            };
            match detected {
                Detected::Feed(feed, preamble) => {
                    return self
                        .resume(entry, file, feed, preamble, head)
                        .doing("read", &entry.path)
                        .map(OpenResult::Ready);
                }
                Detected::Wait => return Ok(OpenResult::Stalled),
                Detected::Other => {}
            }
        }
        if age(entry) < SETTLED {
            return Ok(OpenResult::Later);
        }
        let position = self.position(entry);
        if position.mark.length > 0 && position.mark.opens(&head) {
            // If the file has grown, its last chunk may have grown too, so that one is read again.
            if position.version != version(entry) {
                position.offset = position.offset.saturating_sub(1);
            }
            // A file that format 1 began to read is known by the hash that it had then.
            if let Some(lineage) = position.lineage {
                place.origin.hash.get_or_init(|| Ok(lineage.hash));
            }
        } else {
            *position =
                Position { mark: Digest::of(&head[..head.len().min(MARK_BYTES)]), ..Position::default() };
        }
        Ok(OpenResult::Ready(Reading::Whole(vec![entry.open((*place).clone(), Arc::default())?], 0)))
    }

    /// Goes on where a plain text was left, or from its first record if it is no longer the same.
    fn resume(
        &mut self,
        entry: &InputFile,
        file: File,
        mut feed: Box<Feed>,
        preamble: usize,
        head: Vec<u8>,
    ) -> io::Result<Reading> {
        let position = self.position(entry);
        if position.records > 0
            && digest_before(&file, position.offset, position.mark.length)? == position.mark
        {
            (feed.framer.lines, feed.framer.records) = (position.lines, position.records);
        } else {
            *position = Position { offset: preamble as u64, ..Position::default() };
        }
        Ok(Reading::Growing(file, feed, Arc::new(Opening::new(head.into(), position.lineage))))
    }

    /// Hands on at most one batch.
    pub fn read(&mut self, entry: &InputFile, reading: &mut Reading) -> Result<ReadResult> {
        match reading {
            Reading::Growing(file, feed, opening) => self.read_growing(entry, file, feed, opening),
            Reading::Whole(sources, pieces) => self.read_whole(entry, sources, pieces),
        }
    }

    /// Reads only up to the size that the file had when it was listed, so that one busy file does
    /// not starve the others.
    fn read_growing(
        &mut self,
        entry: &InputFile,
        file: &File,
        feed: &mut Feed,
        opening: &Arc<Opening>,
    ) -> Result<ReadResult> {
        let (position, waiting) = (self.position(entry), feed.pending().len());
        let start = position.offset + waiting as u64;
        let wanted = version(entry)
            .0
            .saturating_sub(start)
            .min(waiting.clamp(BATCH_BYTES, limits::RECORD_BYTES) as u64);
        let length = read_at(file, start, wanted as usize, feed.pending()).doing("read", &entry.path)?;
        let is_final = length == 0 && waiting > 0 && age(entry) >= ABANDONED;
        if length == 0 && !is_final {
            return Ok(if waiting == 0 { ReadResult::Finished } else { ReadResult::Stalled });
        }
        let chunk = feed.flush(is_final, opening);
        position.lineage = chunk.as_ref().and_then(Chunk::lineage).or(position.lineage);
        position.offset = start + length as u64 - feed.pending().len() as u64;
        position.mark = digest_before(file, position.offset, MARK_BYTES).doing("read", &entry.path)?;
        (position.lines, position.records) = (feed.framer.lines, feed.framer.records);
        Ok(chunk.map_or(ReadResult::Nothing, |chunk| ReadResult::Records(chunk.into())))
    }

    fn read_whole(
        &mut self,
        entry: &InputFile,
        sources: &mut Vec<Box<dyn Source>>,
        pieces: &mut u64,
    ) -> Result<ReadResult> {
        let Some(source) = sources.last_mut() else { return Ok(ReadResult::Finished) };
        match source.step(&mut self.buffer)? {
            Step::Member(member) => sources.push(member),
            Step::End => drop(sources.pop()),
            Step::Piece(piece) => {
                let position = self.positions.files.entry(entry.node.1).or_default();
                *pieces += 1;
                if *pieces <= position.offset {
                    return Ok(ReadResult::Nothing);
                } else if matches!(piece.load, Load::Note(Cause::Damaged | Cause::Xml, ..))
                    && age(entry) < ABANDONED
                {
                    return Ok(ReadResult::Stalled);
                }
                position.offset = *pieces;
                return Ok(ReadResult::Records(
                    Chunk::new(piece, std::mem::take(&mut self.buffer), None).into(),
                ));
            }
        }
        Ok(ReadResult::Nothing)
    }
}
