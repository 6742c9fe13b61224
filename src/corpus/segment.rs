//! An immutable batch of rows as flat columns, and its file format.
//!
//! The file is a header of one `Extent` per column, then the columns, each aligned to 16 bytes.
//! It is self-contained, vocabulary included, so any worker can take it over.

mod erase;

use std::fs::{self, File};
use std::hint::select_unpredictable;
use std::io::{self, Seek, SeekFrom, Write};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::time::SystemTime;

use bytemuck::{Pod, Zeroable, cast_slice};
use memmap2::{Mmap, MmapOptions};

pub use self::erase::erase_dead_rows;
use super::View;
use super::memory::{Lease, Memory};
use crate::error::Doing;
use crate::{Error, Result};

pub(super) const COLUMNS: usize = 24;
/// The columns of a file whose rows carry no values of the input's own. It lacks the last two.
const PLAIN_COLUMNS: usize = 22;
/// The column of the texts. It is half the file and is rarely read, so it has no checksum: each text is checked by its key.
const TEXTS: usize = 21;
/// The columns that say where each row's id, text and carried values end. Each is followed by that of the bytes.
const STRINGS: [usize; 3] = [6, 20, 22];

const WRONG_CHECKSUM: &str = "it does not match its checksum";
/// Why a file is refused though its checksums are right.
const INCONSISTENT: &str = "its columns do not agree";
/// The bytes of a value in each column.
const WIDTHS: [u32; COLUMNS] = [4, 1, 4, 1, 4, 1, 4, 1, 8, 8, 1, 8, 8, 4, 8, 8, 16, 4, 4, 4, 4, 1, 4, 1];

/// Which columns a reader needs. Each choice includes those before it.
///
/// A column of a stored segment is checked when it is first needed, so an update that only compares
/// keys does not read the rest. The columns that were not asked for look empty.
#[derive(Clone, Copy, Debug)]
pub enum Columns {
    /// Flags, keys and named targets.
    Keys,
    /// Times too.
    Times,
    /// Ids and texts too: all that a [`super::Row`] has.
    Rows,
    /// Tokens and the vocabulary too.
    All,
}

impl Columns {
    /// A bit for each, by its position in [`View::new`].
    fn mask(self) -> u32 {
        let bits = |columns: &[u32]| columns.iter().map(|column| 1 << column).sum::<u32>();
        match self {
            Columns::Keys => bits(&[4, 5, 10, 11, 12, 15, 17]),
            Columns::Times => Columns::Keys.mask() | bits(&[14]),
            Columns::Rows => Columns::Times.mask() | bits(&[6, 7, 16, 20, 21, 22, 23]),
            Columns::All => (1 << COLUMNS) - 1,
        }
    }
}

/// A segment's file in a state folder.
#[derive(Clone, Debug)]
pub struct SegmentFile {
    /// Where it is.
    pub path: PathBuf,
    /// The checksum of its header, which has those of the columns.
    pub checksum: u32,
    /// Its time of change when it was last known to be whole.
    pub modified: Option<SystemTime>,
}

/// A column in memory, of any plain type.
pub(super) trait Column: Send + Sync {
    fn bytes(&self) -> &[u8];
}

impl<T: Pod + Send + Sync> Column for Vec<T> {
    fn bytes(&self) -> &[u8] {
        cast_slice(self)
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Extent {
    offset: u64,
    length: u32,
    checksum: u32,
}

enum Location {
    Stored(SegmentFile),
    Temporary { file: Arc<File>, offset: u64 },
}

enum Body {
    Memory { columns: Vec<Arc<dyn Column>>, _lease: Option<Lease> },
    Disk { location: Location, memory: Arc<Memory>, mapped: OnceLock<(Mmap, Lease)> },
}

/// Some hundred thousand rows with their tokens and vocabulary.
pub struct Segment {
    body: Body,
    rows: usize,
    bytes: usize,
    /// A bit for each column that is known to be whole.
    checked: AtomicU32,
}

/// A segment that can be read. If the memory limit demands it, the pages are given back when this is dropped.
pub struct Opened<'a> {
    segment: &'a Segment,
    passing: Option<Mmap>,
    columns: Columns,
}

impl Segment {
    pub(super) fn in_memory(columns: [Arc<dyn Column>; COLUMNS], rows: usize) -> Segment {
        let all = columns.each_ref().map(|column| column.bytes());
        let bytes =
            in_file(&all).iter().map(|column| size_of::<Extent>() + column.len().next_multiple_of(16)).sum();
        let body = Body::Memory { columns: columns.into(), _lease: None };
        Segment { body, rows, bytes, checked: Columns::All.mask().into() }
    }

    /// The segment that [`Segment::write`] left in a file, whose length must be `bytes`.
    /// The header is checked now, and so is all the rest if `thorough`.
    pub fn read(
        file: SegmentFile,
        rows: usize,
        bytes: usize,
        thorough: bool,
        memory: &Arc<Memory>,
    ) -> Result<Segment> {
        let (checksum, location) = (file.checksum, Location::Stored(file));
        let body = Body::Disk { location, memory: memory.clone(), mapped: OnceLock::new() };
        let segment = Segment { body, rows, bytes, checked: 0.into() };
        let opened = segment.map(Columns::All)?;
        let header = opened.file().map(header_of).unwrap_or_default();
        if crc32fast::hash(cast_slice(header)) != checksum {
            return Err(segment.damaged(WRONG_CHECKSUM));
        }
        if !opened.file().is_some_and(fits_its_header) {
            return Err(segment.damaged(INCONSISTENT));
        }
        if thorough {
            opened.check(Columns::All.mask() & !(1 << TEXTS))?;
            if !opened.view().is_consistent(rows) {
                return Err(segment.damaged(INCONSISTENT));
            }
            opened.check(1 << TEXTS)?;
        }
        drop(opened);
        Ok(segment)
    }

    /// This segment, to be read from the file that it has just been written to.
    pub fn moved_to(&self, file: SegmentFile, memory: &Arc<Memory>) -> Segment {
        let body =
            Body::Disk { location: Location::Stored(file), memory: memory.clone(), mapped: OnceLock::new() };
        Segment { body, rows: self.rows, bytes: self.bytes, checked: Columns::All.mask().into() }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The size of its file.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Counts the segment against the memory limit, or moves it to the end of `overflow`.
    pub fn fit(&mut self, memory: &Arc<Memory>, overflow: &mut Weak<File>) -> Result<()> {
        let Body::Memory { _lease: lease @ None, .. } = &mut self.body else { return Ok(()) };
        *lease = memory.lease_for_segment(self.bytes);
        if lease.is_none() {
            let file = memory.temporary_file(overflow)?;
            let offset = memory.explain((&*file).seek(SeekFrom::End(0)))?;
            memory.explain(self.write(&mut &*file))?;
            let location = Location::Temporary { file, offset };
            self.body = Body::Disk { location, memory: memory.clone(), mapped: OnceLock::new() };
        }
        Ok(())
    }

    /// A segment in which only the rows that are `kept` still have their ids, texts and carried values.
    /// None if this one is on disk, where they take no memory, or if there is no room for the copy.
    pub fn slimmed(&self, kept: &[bool], memory: &Arc<Memory>) -> Option<Segment> {
        let Body::Memory { columns, .. } = &self.body else { return None };
        let mut columns: [Arc<dyn Column>; COLUMNS] = std::array::from_fn(|index| columns[index].clone());
        for first in STRINGS {
            let (ends, bytes) =
                only_rows(cast_slice(columns[first].bytes()), columns[first + 1].bytes(), kept);
            (columns[first], columns[first + 1]) = (Arc::new(ends), Arc::new(bytes));
        }
        let mut slim = Segment::in_memory(columns, self.rows);
        let lease = memory.lease_for_segment(slim.bytes)?;
        if let Body::Memory { _lease, .. } = &mut slim.body {
            *_lease = Some(lease);
        }
        Some(slim)
    }

    /// Writes the file, and returns the checksum of its header, which covers the columns' own.
    pub fn write(&self, out: &mut impl Write) -> io::Result<u32> {
        let opened = self.open().map_err(io::Error::other)?;
        let columns = opened.columns();
        let columns = in_file(&columns);
        let mut end = (columns.len() * size_of::<Extent>()) as u64;
        let extent = |(index, column): (usize, &&[u8])| {
            let offset = end;
            end += column.len().next_multiple_of(16) as u64;
            let checksum = if index == TEXTS { 0 } else { crc32fast::hash(column) };
            Extent { offset, length: column.len() as u32, checksum }
        };
        let header: Vec<Extent> = columns.iter().enumerate().map(extent).collect();
        out.write_all(cast_slice(&header))?;
        for column in columns {
            out.write_all(column)?;
            out.write_all(&[0; 16][..column.len().next_multiple_of(16) - column.len()])?;
        }
        Ok(crc32fast::hash(cast_slice(&header)))
    }

    /// Makes all columns readable.
    pub fn open(&self) -> Result<Opened<'_>> {
        self.open_only(Columns::All)
    }

    /// Makes some columns readable.
    pub fn open_only(&self, columns: Columns) -> Result<Opened<'_>> {
        let opened = self.map(columns)?;
        opened.check(columns.mask() & !(1 << TEXTS))?;
        Ok(opened)
    }

    fn map(&self, columns: Columns) -> Result<Opened<'_>> {
        // Reading a map beyond its file's end is a fatal signal. A file that has only lost its name is still whole.
        if let Some(path) = self.path()
            && fs::metadata(path).is_ok_and(|file| file.len() < self.bytes as u64)
        {
            return Err(Error::damaged_state(path, "it is cut short"));
        }
        let mut passing = None;
        if let Body::Disk { location, memory, mapped } = &self.body
            && mapped.get().is_none()
        {
            let map = match location {
                Location::Stored(SegmentFile { path, .. }) => {
                    File::open(path).and_then(|file| map(&file, 0, self.bytes)).doing("read", path)?
                }
                Location::Temporary { file, offset } => memory.explain(map(file, *offset, self.bytes))?,
            };
            match memory.lease_for_segment(self.bytes) {
                Some(lease) => drop(mapped.set((map, lease))),
                None => passing = Some(map),
            }
        }
        Ok(Opened { segment: self, passing, columns })
    }

    /// Its file in the state folder, if it has one.
    pub fn file(&self) -> Option<&SegmentFile> {
        match &self.body {
            Body::Disk { location: Location::Stored(file), .. } => Some(file),
            _ => None,
        }
    }

    fn path(&self) -> Option<&Path> {
        Some(&self.file()?.path)
    }

    fn damaged(&self, cause: &str) -> Error {
        Error::damaged_state(self.path().unwrap_or(Path::new("a segment")), cause)
    }
}

/// A column of strings in which all but the `kept` rows are empty.
fn only_rows(ends: &[u32], bytes: &[u8], kept: &[bool]) -> (Vec<u32>, Vec<u8>) {
    let (mut spans, mut used) = (vec![[0; 2]; kept.iter().filter(|kept| **kept).count() + 1], 0);
    let (mut new_ends, mut start, mut length) = (Vec::with_capacity(ends.len()), 0, 0);
    for (&end, &kept) in ends.iter().zip(kept) {
        spans[used] = [start, end];
        used += usize::from(kept);
        length += select_unpredictable(kept, end - start, 0);
        new_ends.push(length);
        start = end;
    }
    let mut new_bytes = Vec::with_capacity(length as usize);
    spans[..used]
        .iter()
        .for_each(|&[start, end]| new_bytes.extend_from_slice(&bytes[start as usize..end as usize]));
    (new_ends, new_bytes)
}

fn map(file: &File, offset: u64, length: usize) -> io::Result<Mmap> {
    // SAFETY: a map is unsound only if its file changes. A temporary file has no name to reach it by,
    // and a state folder's segments are under its lock. Their length is checked on opening and never changes.
    // Dead rows are erased only by the one worker that maps the segment, between epochs, when it has no view of it.
    unsafe { MmapOptions::new().offset(offset).len(length).map(file) }
}

/// Those of the columns that a file has.
fn in_file<'a>(columns: &'a [&'a [u8]; COLUMNS]) -> &'a [&'a [u8]] {
    if columns[PLAIN_COLUMNS].is_empty() { &columns[..PLAIN_COLUMNS] } else { columns }
}

/// A file's header, which ends where the first column starts. It is empty if the file is too short.
fn header_of(file: &[u8]) -> &[Extent] {
    let extents =
        |count: usize| file.get(..count * size_of::<Extent>()).map_or(&[][..], cast_slice::<u8, Extent>);
    let has_all =
        extents(1).first().is_some_and(|first| first.offset == size_of::<[Extent; COLUMNS]>() as u64);
    extents(if has_all { COLUMNS } else { PLAIN_COLUMNS })
}

/// Whether a file's columns lie end to end as its header says, and each has whole values.
fn fits_its_header(file: &[u8]) -> bool {
    let header = header_of(file);
    let mut end = size_of_val(header) as u64;
    for (extent, width) in header.iter().zip(WIDTHS) {
        if extent.offset != end || !extent.length.is_multiple_of(width) {
            return false;
        }
        end += u64::from(extent.length).next_multiple_of(16);
    }
    !header.is_empty() && end == file.len() as u64
}

/// The `index`th column of a file. It is empty if the file lacks it.
fn column_of(file: &[u8], index: usize) -> &[u8] {
    let Extent { offset, length, .. } = header_of(file).get(index).copied().unwrap_or(Extent::zeroed());
    &file[offset as usize..][..length as usize]
}

impl Opened<'_> {
    fn file(&self) -> Option<&[u8]> {
        match &self.segment.body {
            Body::Memory { .. } => None,
            Body::Disk { mapped, .. } => {
                self.passing.as_ref().or(mapped.get().map(|(map, _)| map)).map(Deref::deref)
            }
        }
    }

    fn columns(&self) -> [&[u8]; COLUMNS] {
        let wanted = self.columns.mask();
        std::array::from_fn(|index| {
            let column = match (&self.segment.body, self.file()) {
                (Body::Memory { columns, .. }, _) => columns[index].bytes(),
                (_, file) => column_of(file.expect("opening maps it"), index),
            };
            if wanted >> index & 1 == 1 { column } else { &column[..0] }
        })
    }

    /// Fails unless the columns of `mask`, and the padding after them, are as they were written.
    fn check(&self, mask: u32) -> Result<()> {
        let due = mask & !self.segment.checked.load(Ordering::Relaxed);
        let Some(file) = self.file() else { return Ok(()) };
        for index in (0..header_of(file).len()).filter(|index| due >> index & 1 == 1) {
            let Extent { offset, length, checksum } = header_of(file)[index];
            let padded = &file[offset as usize..][..(length as usize).next_multiple_of(16)];
            let (column, padding) = padded.split_at(length as usize);
            // The keys come before the texts, and so have been checked.
            let is_whole = if index == TEXTS {
                self.view().has_whole_texts()
            } else {
                crc32fast::hash(column) == checksum
            };
            if !is_whole || padding.iter().any(|byte| *byte != 0) {
                return Err(self.segment.damaged(WRONG_CHECKSUM));
            }
        }
        self.segment.checked.fetch_or(due, Ordering::Relaxed);
        Ok(())
    }

    /// The columns, by name.
    pub fn view(&self) -> View<'_> {
        View::new(self.columns(), self.segment.path())
    }
}
