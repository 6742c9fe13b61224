//! An immutable batch of rows as flat columns, and its file format.
//!
//! The file is a header of one `Extent` per column, then the columns, each aligned to 16 bytes.
//! It is self-contained, vocabulary included, so any worker can take it over.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, Weak};

use bytemuck::{Pod, Zeroable, cast_slice};
use memmap2::{Mmap, MmapOptions};

use super::View;
use super::memory::{Lease, Memory};
use crate::Result;
use crate::error::Doing;

pub(super) const COLUMNS: usize = 22;
/// The last column. It is half the file and is rarely read, so each text is checked by its key instead.
const TEXTS: usize = COLUMNS - 1;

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

type Header = [Extent; COLUMNS];

enum Location {
    Named(PathBuf),
    Temporary { file: Arc<File>, offset: u64 },
}

enum Body {
    Memory { columns: Vec<Box<dyn Column>>, _lease: Option<Lease> },
    Disk { location: Location, memory: Arc<Memory>, mapped: OnceLock<(Mmap, Lease)> },
}

/// Some hundred thousand rows with their tokens and vocabulary.
pub struct Segment {
    body: Body,
    rows: usize,
    bytes: usize,
}

/// A segment that can be read. If the memory limit demands it, the pages are given back when this is dropped.
pub struct Opened<'a> {
    segment: &'a Segment,
    passing: Option<Mmap>,
}

impl Segment {
    pub(super) fn in_memory(columns: [Box<dyn Column>; COLUMNS], rows: usize) -> Segment {
        let bytes =
            size_of::<Header>() + columns.iter().map(|c| c.bytes().len().next_multiple_of(16)).sum::<usize>();
        Segment { body: Body::Memory { columns: columns.into(), _lease: None }, rows, bytes }
    }

    /// The segment that [`Segment::write`] left in this file. Call [`Segment::verify`] before reading it.
    pub fn in_file(path: PathBuf, rows: usize, bytes: usize, memory: &Arc<Memory>) -> Segment {
        let body =
            Body::Disk { location: Location::Named(path), memory: memory.clone(), mapped: OnceLock::new() };
        Segment { body, rows, bytes }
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
    pub(super) fn fit(&mut self, memory: &Arc<Memory>, overflow: &mut Weak<File>) -> Result<()> {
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

    /// Writes the file, and returns the checksum of its header, which covers the columns' own.
    pub fn write(&self, out: &mut impl Write) -> io::Result<u32> {
        let opened = self.open().map_err(io::Error::other)?;
        let columns = opened.columns();
        let mut end = size_of::<Header>() as u64;
        let header: Header = columns.map(|column| {
            let offset = end;
            end += column.len().next_multiple_of(16) as u64;
            Extent { offset, length: column.len() as u32, checksum: crc32fast::hash(column) }
        });
        out.write_all(cast_slice(&header))?;
        for column in columns {
            out.write_all(column)?;
            out.write_all(&[0; 16][..column.len().next_multiple_of(16) - column.len()])?;
        }
        Ok(crc32fast::hash(cast_slice(&header)))
    }

    /// Whether the file is as it was written. Only a `thorough` check reads the texts.
    pub fn verify(&self, checksum: u32, thorough: bool) -> Result<bool> {
        let opened = self.open()?;
        let Some(file) = opened.file() else { return Ok(true) };
        if file.get(..size_of::<Header>()).is_none_or(|header| crc32fast::hash(header) != checksum) {
            return Ok(false);
        }
        let checked = if thorough { COLUMNS } else { TEXTS };
        let padding = |extent: &Extent| {
            let end = extent.offset as usize + extent.length as usize;
            &file[end..end.next_multiple_of(16)]
        };
        let mut columns = opened.columns().into_iter().zip(header_of(file)).take(checked);
        Ok(columns.all(|(column, extent)| {
            crc32fast::hash(column) == extent.checksum && padding(extent).iter().all(|byte| *byte == 0)
        }))
    }

    /// Makes the columns readable.
    pub fn open(&self) -> Result<Opened<'_>> {
        let mut passing = None;
        if let Body::Disk { location, memory, mapped } = &self.body
            && mapped.get().is_none()
        {
            let map = match location {
                Location::Named(path) => {
                    File::open(path).and_then(|file| map(&file, 0, self.bytes)).doing("read", path)?
                }
                Location::Temporary { file, offset } => memory.explain(map(file, *offset, self.bytes))?,
            };
            match memory.lease_for_segment(self.bytes) {
                Some(lease) => drop(mapped.set((map, lease))),
                None => passing = Some(map),
            }
        }
        Ok(Opened { segment: self, passing })
    }

    fn path(&self) -> Option<&Path> {
        match &self.body {
            Body::Disk { location: Location::Named(path), .. } => Some(path),
            _ => None,
        }
    }
}

fn map(file: &File, offset: u64, length: usize) -> io::Result<Mmap> {
    // SAFETY: a map is unsound only if its file changes. A temporary file has no name to reach it by,
    // and a state folder's segments are written once, under its lock; their length is checked on opening.
    unsafe { MmapOptions::new().offset(offset).len(length).map(file) }
}

fn header_of(file: &[u8]) -> &[Extent] {
    cast_slice(&file[..size_of::<Header>()])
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
        std::array::from_fn(|index| match (&self.segment.body, self.file()) {
            (Body::Memory { columns, .. }, _) => columns[index].bytes(),
            (_, file) => {
                let file = file.expect("opening maps it");
                let Extent { offset, length, .. } = header_of(file)[index];
                &file[offset as usize..][..length as usize]
            }
        })
    }

    /// The columns, by name.
    pub fn view(&self) -> View<'_> {
        View::new(self.columns(), self.segment.path())
    }
}
