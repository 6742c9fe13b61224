//! One followed file. Plain UTF-8 is read as it grows; any other file once it stops changing.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::feed::{Feed, Opening};
use super::positions::{Lineage, MARK_BYTES, Mark, Position, Positions};
use super::{BATCH_BYTES, Outlet};
use crate::Result;
use crate::error::Doing;
use crate::input::account::Cause;
use crate::input::container::{self, Content, Magic};
use crate::input::listing::Entry;
use crate::input::options::Rules;
use crate::input::source::{Buffer, Load, Place, Source, Step};
use crate::input::{Chunk, limits, sniff};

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
    /// With the lineage that it will have if it turns out to have a record.
    Growing(File, Box<Feed>, Lineage),
    /// The source after the containers around it, and how many pieces they have given.
    Whole(Vec<Box<dyn Source>>, u64),
}

/// What reading a little of a file came to.
pub enum Turn {
    Records,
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

impl Reader {
    pub fn new(positions: Positions) -> Reader {
        Reader { positions, buffer: Buffer::default() }
    }

    pub fn position(&mut self, entry: &Entry) -> &mut Position {
        self.positions.files.entry(entry.node.1).or_default()
    }

    /// Opens a file where it was left.
    pub fn start(&mut self, entry: &Entry, rules: &Arc<Rules>) -> Result<Start> {
        let (place, mut head) = (Arc::new(entry.place(rules)), Vec::new());
        let file = File::open(&entry.path).and_then(|file| {
            Ok((file.metadata()?.ino(), read_at(&file, 0, sniff::HEAD_BYTES, &mut head)?, file))
        });
        let file = match file {
            Ok((inode, _, file)) if inode == entry.node.1 => Some(file),
            Err(error) if error.kind() != io::ErrorKind::NotFound => None,
            _ => return Ok(Start::Later), // It was rotated since the look.
        };
        let is_utf16 = head.starts_with(b"\xFF\xFE") || head.starts_with(b"\xFE\xFF");
        let is_abandoned = age(entry) >= ABANDONED;
        if let Some(file) = file.filter(|_| Magic::of(&head) == Magic::Text) {
            let opening = match is_utf16 || rules.encoding.is_some() {
                true if is_abandoned || ends_line(&file, version(entry).0) => Opening::Other,
                true => Opening::Wait,
                false => Feed::open(&head, is_abandoned && head.len() < sniff::HEAD_BYTES, &place),
            };
            match opening {
                Opening::Feed(feed, preamble) => {
                    return self
                        .resume(entry, file, feed, preamble, &head, &place)
                        .doing("read", &entry.path)
                        .map(Start::Ready);
                }
                Opening::Wait => return Ok(Start::Stalled),
                Opening::Other => {}
            }
        }
        if age(entry) < SETTLED {
            return Ok(Start::Later);
        }
        let position = self.position(entry);
        if position.mark.length > 0 && position.mark.opens(&head) {
            // If it has grown, its last chunk has too.
            position.offset = position.offset.saturating_sub((position.version != version(entry)).into());
        } else {
            let own = || Lineage {
                hash: *place.origin.content_hash().as_ref().unwrap_or(&0),
                records: u64::MAX,
                ..Lineage::default()
            };
            let lineage = self.ancestor_of_packed(entry, &place).unwrap_or_else(own);
            *self.position(entry) =
                Position { mark: Mark::of(&head), lineage: Some(lineage), ..Position::default() };
        }
        Ok(Start::Ready(Reading::Whole(vec![entry.open((*place).clone(), Arc::default())?], 0)))
    }

    /// The lineage of the growing file that this is a compressed copy of.
    fn ancestor_of_packed(&self, entry: &Entry, place: &Place) -> Option<Lineage> {
        let content: Content = entry.content(place, Arc::default()).ok()?;
        self.positions.ancestor(&container::decompress(content, &mut place.clone()).ok()?.1.peek(MARK_BYTES))
    }

    fn resume(
        &mut self,
        entry: &Entry,
        file: File,
        mut feed: Box<Feed>,
        preamble: usize,
        head: &[u8],
        place: &Place,
    ) -> io::Result<Reading> {
        let ancestor = self.positions.ancestor(head);
        let position = self.position(entry);
        if position.records > 0 && mark_before(&file, position.offset, position.mark.length)? == position.mark
        {
            (feed.framer.lines, feed.framer.records) = (position.lines, position.records);
        } else {
            *position = Position { offset: preamble as u64, lineage: ancestor, ..Position::default() };
        }
        let own = || {
            let hash = *place.origin.content_hash().as_ref().unwrap_or(&0);
            Lineage { head: Mark::of(head), hash, records: u64::MAX }
        };
        let lineage = position.lineage.unwrap_or_else(own);
        Ok(Reading::Growing(file, feed, lineage))
    }

    /// Hands on at most one batch.
    pub fn read(&mut self, entry: &Entry, reading: &mut Reading, outlet: &mut Outlet<'_>) -> Result<Turn> {
        match reading {
            Reading::Growing(file, feed, lineage) => {
                let turn = self.read_growing(entry, file, feed, *lineage, outlet)?;
                let position = self.position(entry);
                position.lineage = Some(*lineage).filter(|_| position.records > 0);
                if matches!(turn, Turn::Finished | Turn::Stalled)
                    && position.records > 0
                    && lineage.records == u64::MAX
                {
                    lineage.records = position.records;
                    position.lineage = Some(*lineage);
                    self.positions.remember(*lineage);
                }
                Ok(turn)
            }
            Reading::Whole(sources, pieces) => self.read_whole(entry, sources, pieces, outlet),
        }
    }

    /// Reads no further than the size at the last look, so that one busy file does not starve the others.
    fn read_growing(
        &mut self,
        entry: &Entry,
        file: &File,
        feed: &mut Feed,
        lineage: Lineage,
        outlet: &mut Outlet<'_>,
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
        let found = feed.flush(is_final, lineage, outlet)?;
        position.offset = start + length as u64 - feed.pending().len() as u64;
        position.mark = mark_before(file, position.offset, MARK_BYTES).doing("read", &entry.path)?;
        (position.lines, position.records) = (feed.framer.lines, feed.framer.records);
        Ok(if found { Turn::Records } else { Turn::Nothing })
    }

    fn read_whole(
        &mut self,
        entry: &Entry,
        sources: &mut Vec<Box<dyn Source>>,
        pieces: &mut u64,
        outlet: &mut Outlet<'_>,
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
                let lineage = position.lineage.unwrap_or_default();
                position.offset = *pieces;
                let content = |record, text: &str| lineage.content(record, text);
                Chunk { piece, buffer: &self.buffer }.parse_with(&content, outlet.account, outlet.sink)?;
                return Ok(Turn::Records);
            }
        }
        Ok(Turn::Nothing)
    }
}
