//! One followed file. Plain UTF-8 is read as it grows; any other file once it stops changing.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::BATCH_BYTES;
use super::feed::{Feed, Outlook};
use super::positions::{MARK_BYTES, Position, Positions};
use crate::Result;
use crate::error::Doing;
use crate::input::account::Cause;
use crate::input::container::Magic;
use crate::input::format::long_list;
use crate::input::frame::Buffer;
use crate::input::lineage::{Mark, Opening};
use crate::input::listing::Entry;
use crate::input::options::Rules;
use crate::input::source::{self, Load, Place, Source, Step};
use crate::input::{Chunk, json, limits};

/// A file that can only be read whole is tried when it has not changed for this long.
const SETTLED: Duration = Duration::from_millis(300);
/// After this long without a change, a missing line end or a cut is taken to be final.
pub const ABANDONED: Duration = Duration::from_secs(60);

/// Reads files a little at a time, and notes how far it has come in each.
pub struct Reader {
    pub positions: Positions,
    buffer: Buffer,
}

/// What opening a file came to.
pub enum Start {
    Ready(Reading),
    /// Its first line is not whole, so it need not be tried again until it changes.
    Stalled,
    /// It is being moved or written.
    Later,
}

/// An open file.
pub enum Reading {
    Growing(File, Box<Feed>, Arc<Opening>),
    /// The source after the containers around it, and how many pieces they have given.
    Whole(Vec<Box<dyn Source>>, u64),
}

/// What reading a little of a file came to.
pub enum Turn {
    Records(Box<Chunk>),
    Nothing,
    Finished,
    /// It ends in the middle of something, and may still be completed.
    Stalled,
}

pub fn version(entry: &Entry) -> (u64, i64) {
    (entry.size.unwrap_or(0), entry.changed as i64)
}

/// How long ago a file changed. One from a machine whose clock is ahead counts as old.
pub fn age(entry: &Entry) -> Duration {
    let changed = SystemTime::UNIX_EPOCH + Duration::from_nanos(entry.changed.max(0) as u64);
    changed.elapsed().unwrap_or_else(|ahead| ahead.duration())
}

fn read_at(mut file: &File, start: u64, length: usize, bytes: &mut Vec<u8>) -> io::Result<usize> {
    file.seek(SeekFrom::Start(start))?;
    bytes.reserve(length);
    file.take(length as u64).read_to_end(bytes)
}

/// The mark of the `length` bytes before `end`.
fn mark_before(file: &File, end: u64, length: usize) -> io::Result<Mark> {
    let (mut bytes, start) = (Vec::new(), end.saturating_sub(length as u64));
    read_at(file, start, (end - start) as usize, &mut bytes)?;
    Ok(Mark::of(&bytes))
}

fn ends_line(file: &File, size: u64) -> bool {
    let mut last = Vec::new();
    read_at(file, size.saturating_sub(2), 2, &mut last).is_ok() && last.contains(&b'\n')
}

/// Whether a file is one JSON object that is too large for a record, and can only be read by its items.
fn is_long_list(entry: &Entry, head: &[u8]) -> bool {
    version(entry).0 >= limits::RECORD_BYTES as u64
        && source::sniff::extension(&entry.name) == "json"
        && json::nested_length(head.trim_ascii_start()).is_err()
        && long_list::has_items(head)
}

impl Reader {
    pub fn new(positions: Positions) -> Reader {
        Reader { positions, buffer: Buffer::default() }
    }

    pub fn position(&mut self, entry: &Entry) -> &mut Position {
        self.positions.files.entry(entry.node.1).or_default()
    }

    /// Opens a file where it was left.
    pub fn start(&mut self, entry: &Entry, rules: &Arc<Rules>) -> Result<Start> {
        let place = Arc::new(Place { known: self.positions.known.clone(), ..entry.place(rules) });
        let mut head = Vec::new();
        let file = File::open(&entry.path).and_then(|file| {
            Ok((file.metadata()?.ino(), read_at(&file, 0, limits::HEAD_BYTES, &mut head)?, file))
        });
        let file = match file {
            Ok((inode, _, file)) if inode == entry.node.1 => Some(file),
            Err(error) if error.kind() != io::ErrorKind::NotFound => None,
            _ => return Ok(Start::Later), // It was rotated since the look.
        };
        let is_utf16 = head.starts_with(b"\xFF\xFE") || head.starts_with(b"\xFE\xFF");
        let is_abandoned = age(entry) >= ABANDONED;
        if let Some(file) = file
            && Magic::of(&head) == Magic::Text
            && !is_long_list(entry, &head)
        {
            let outlook = match is_utf16 || rules.encoding.is_some() {
                true if is_abandoned || ends_line(&file, version(entry).0) => Outlook::Other,
                true => Outlook::Wait,
                false => Feed::open(&head, is_abandoned && head.len() < limits::HEAD_BYTES, &place),
            };
            match outlook {
                Outlook::Feed(feed, preamble) => {
                    return self
                        .resume(entry, file, feed, preamble, head)
                        .doing("read", &entry.path)
                        .map(Start::Ready);
                }
                Outlook::Wait => return Ok(Start::Stalled),
                Outlook::Other => {}
            }
        }
        if age(entry) < SETTLED {
            return Ok(Start::Later);
        }
        let position = self.position(entry);
        if position.mark.length > 0 && position.mark.opens(&head) {
            // If it has grown, its last chunk has too.
            position.offset = position.offset.saturating_sub((position.version != version(entry)).into());
            // A file that format 1 began to read is known by the hash that it had then.
            if let Some(lineage) = position.lineage {
                place.origin.hash.get_or_init(|| Ok(lineage.hash));
            }
        } else {
            *position =
                Position { mark: Mark::of(&head[..head.len().min(MARK_BYTES)]), ..Position::default() };
        }
        Ok(Start::Ready(Reading::Whole(vec![entry.open((*place).clone(), Arc::default())?], 0)))
    }

    /// Goes on where a plain text was left, or from its first record if it is no longer the same.
    fn resume(
        &mut self,
        entry: &Entry,
        file: File,
        mut feed: Box<Feed>,
        preamble: usize,
        head: Vec<u8>,
    ) -> io::Result<Reading> {
        let position = self.position(entry);
        if position.records > 0 && mark_before(&file, position.offset, position.mark.length)? == position.mark
        {
            (feed.framer.lines, feed.framer.records) = (position.lines, position.records);
        } else {
            *position = Position { offset: preamble as u64, ..Position::default() };
        }
        Ok(Reading::Growing(file, feed, Arc::new(Opening::new(head.into(), position.lineage))))
    }

    /// Hands on at most one batch.
    pub fn read(&mut self, entry: &Entry, reading: &mut Reading) -> Result<Turn> {
        match reading {
            Reading::Growing(file, feed, opening) => self.read_growing(entry, file, feed, opening),
            Reading::Whole(sources, pieces) => self.read_whole(entry, sources, pieces),
        }
    }

    /// Reads no further than the size at the last look, so that one busy file does not starve the others.
    fn read_growing(
        &mut self,
        entry: &Entry,
        file: &File,
        feed: &mut Feed,
        opening: &Arc<Opening>,
    ) -> Result<Turn> {
        let (position, waiting) = (self.position(entry), feed.pending().len());
        let start = position.offset + waiting as u64;
        let wanted = version(entry)
            .0
            .saturating_sub(start)
            .min(waiting.clamp(BATCH_BYTES, limits::RECORD_BYTES) as u64);
        let length = read_at(file, start, wanted as usize, feed.pending()).doing("read", &entry.path)?;
        let is_final = length == 0 && waiting > 0 && age(entry) >= ABANDONED;
        if length == 0 && !is_final {
            return Ok(if waiting == 0 { Turn::Finished } else { Turn::Stalled });
        }
        let chunk = feed.flush(is_final, opening);
        position.lineage = chunk.as_ref().and_then(Chunk::lineage).or(position.lineage);
        position.offset = start + length as u64 - feed.pending().len() as u64;
        position.mark = mark_before(file, position.offset, MARK_BYTES).doing("read", &entry.path)?;
        (position.lines, position.records) = (feed.framer.lines, feed.framer.records);
        Ok(chunk.map_or(Turn::Nothing, |chunk| Turn::Records(chunk.into())))
    }

    fn read_whole(
        &mut self,
        entry: &Entry,
        sources: &mut Vec<Box<dyn Source>>,
        pieces: &mut u64,
    ) -> Result<Turn> {
        let Some(source) = sources.last_mut() else { return Ok(Turn::Finished) };
        match source.step(&mut self.buffer)? {
            Step::Member(member) => sources.push(member),
            Step::End => drop(sources.pop()),
            Step::Piece(piece) => {
                let position = self.positions.files.entry(entry.node.1).or_default();
                *pieces += 1;
                if *pieces <= position.offset {
                    return Ok(Turn::Nothing);
                } else if matches!(piece.load, Load::Note(Cause::Damaged | Cause::Xml, ..))
                    && age(entry) < ABANDONED
                {
                    return Ok(Turn::Stalled);
                }
                position.offset = *pieces;
                return Ok(Turn::Records(Chunk::new(piece, std::mem::take(&mut self.buffer), None).into()));
            }
        }
        Ok(Turn::Nothing)
    }
}
