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

use super::memory::{Lease, Memory};
use super::row::{Row, key_of};
use crate::columns::{gather, list, prefetch};
use crate::error::Doing;
use crate::text::{Token, Word};
use crate::{Error, Result};

/// The rows in a batch of [`View::in_batches`].
const BATCH_ROWS: usize = 64;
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

    /// The columns, by name. Their order is that of [`super::SegmentBuilder::seal`].
    pub fn view(&self) -> View<'_> {
        let mut columns = self.columns().into_iter();
        let mut next = || columns.next().expect("one for each field");
        let mut texts = || Texts { ends: cast_slice(next()), bytes: next(), checked: "" };
        let (surfaces, lemmas, target_names, ids) = (texts(), texts(), texts(), texts());
        let surface_words: &[Word] = cast_slice(next());
        let lemma_words: &[Word] = cast_slice(next());
        View {
            surfaces,
            spellings: if lemma_words.is_empty() { surfaces } else { lemmas },
            target_names,
            ids,
            surface_words,
            words: if lemma_words.is_empty() { surface_words } else { lemma_words },
            flags: next(),
            id_keys: cast_slice(next()),
            text_keys: cast_slice(next()),
            set_keys: cast_slice(next()),
            times: cast_slice(next()),
            origin_keys: cast_slice(next()),
            revisions: cast_slice(next()),
            targets: cast_slice(next()),
            token_ends: cast_slice(next()),
            tokens: cast_slice(next()),
            texts: Texts { ends: cast_slice(next()), bytes: next(), checked: "" },
            path: self.segment.path(),
        }
    }
}

/// A column of strings.
#[derive(Clone, Copy)]
pub struct Texts<'a> {
    ends: &'a [u32],
    bytes: &'a [u8],
    /// All of `bytes`, if they were checked at once; else empty.
    checked: &'a str,
}

impl<'a> Texts<'a> {
    /// The `index`th string.
    #[inline]
    pub fn get(&self, index: usize) -> &'a str {
        let range = if index == 0 { 0 } else { self.ends[index - 1] as usize }..self.ends[index] as usize;
        self.checked
            .get(range.clone())
            .unwrap_or_else(|| str::from_utf8(&self.bytes[range]).unwrap_or_default())
    }

    /// Checks all strings at once, if that is quicker than checking `reads` of them one by one.
    pub fn expect_reads(&mut self, reads: usize) {
        if reads * 256 > self.bytes.len() {
            self.checked = simdutf8::basic::from_utf8(self.bytes).unwrap_or_default();
        }
    }

    /// The `index`th string's bytes.
    #[inline]
    pub fn bytes_of(&self, index: usize) -> &'a [u8] {
        list(self.bytes, self.ends, index)
    }

    /// Every string.
    pub fn iter(&self) -> impl Iterator<Item = &'a str> {
        (0..self.ends.len()).map(|index| self.get(index))
    }
}

/// A segment's columns. The three marked optional end at the last row that has a value.
#[derive(Clone, Copy)]
pub struct View<'a> {
    /// Each vocabulary entry as written.
    pub surfaces: Texts<'a>,
    /// Each vocabulary entry as it counts in a graph.
    pub spellings: Texts<'a>,
    /// The hashes of `surfaces`.
    pub surface_words: &'a [Word],
    /// The hashes of `spellings`.
    pub words: &'a [Word],
    /// The targets that rows name.
    pub target_names: Texts<'a>,
    /// Each row's id.
    pub ids: Texts<'a>,
    /// Each row's [`Row::flags`].
    pub flags: &'a [u8],
    /// Each row's [`Row::id_key`].
    pub id_keys: &'a [u64],
    /// The hash of each row's text.
    pub text_keys: &'a [u64],
    /// The hash of each row's set of kept words.
    pub set_keys: &'a [u32],
    /// Each row's [`Row::time`].
    pub times: &'a [i64],
    /// Optional: each row's [`Row::origin_key`].
    pub origin_keys: &'a [u64],
    /// Optional: each row's [`Row::revision`].
    pub revisions: &'a [u128],
    /// Optional: each row's index in `target_names` plus one, or 0.
    pub targets: &'a [u32],
    /// Where each row ends in `tokens`.
    pub token_ends: &'a [u32],
    /// Every row's tokens.
    pub tokens: &'a [Token],
    texts: Texts<'a>,
    path: Option<&'a Path>,
}

impl<'a> View<'a> {
    /// A row's tokens.
    #[inline]
    pub fn tokens_of(&self, row: usize) -> &'a [Token] {
        list(self.tokens, self.token_ends, row)
    }

    /// Hands `visit` these rows a few dozen at a time, with a copy of their tokens end to end.
    ///
    /// Loops over such a batch take no branch on the length of a post, and their cache misses overlap.
    #[inline]
    pub fn in_batches(&self, rows: &[u32], mut visit: impl FnMut(&[u32], &mut [Token], &[u32])) {
        let (mut room, mut spans, mut ends) = (Vec::new(), Vec::new(), Vec::new());
        for batch in rows.chunks(BATCH_ROWS) {
            spans.clear();
            spans.extend(batch.iter().map(|&row| {
                [
                    row.checked_sub(1).map_or(0, |above| self.token_ends[above as usize]),
                    self.token_ends[row as usize],
                ]
            }));
            ends.clear();
            ends.extend(spans.iter().scan(0, |end, [from, to]| {
                *end += to - from;
                Some(*end)
            }));
            visit(batch, gather::<_, 32>(self.tokens, &spans, &mut room), &ends);
        }
    }

    /// Asks for the tokens, words, id and time of the rows that come a batch or more after the start of `rows`.
    ///
    /// Called at each row, it lets their cache misses overlap the work on earlier ones. Each step needs the one before.
    #[inline(always)]
    pub fn look_ahead(&self, rows: &[u32]) {
        let ahead = |steps: usize| rows.get(BATCH_ROWS + 4 * steps).map(|row| *row as usize);
        let start = |ends: &[u32], row: usize| ends[row.saturating_sub(1)] as usize;
        if let Some(row) = ahead(2) {
            prefetch(&self.token_ends[row.saturating_sub(1)]);
            prefetch(&self.ids.ends[row.saturating_sub(1)]);
            prefetch(&self.times[row]);
        }
        if let Some(row) = ahead(1) {
            let tokens = self.tokens.as_ptr().wrapping_add(start(self.token_ends, row));
            let id = self.ids.bytes.as_ptr().wrapping_add(start(self.ids.ends, row));
            [0, 16, 31].into_iter().for_each(|at| prefetch(tokens.wrapping_add(at)));
            [0, 18].into_iter().for_each(|at| prefetch(id.wrapping_add(at)));
        }
        // A fixed number, which may reach into the next post, takes no branch on the length.
        let tokens = ahead(0).and_then(|row| self.tokens[start(self.token_ends, row)..].first_chunk::<24>());
        tokens
            .into_iter()
            .flatten()
            .for_each(|token| prefetch(self.words.as_ptr().wrapping_add(token.index())));
    }

    /// The index in `target_names` of the target that a row names.
    #[inline]
    pub fn target_of(&self, row: usize) -> Option<usize> {
        self.targets.get(row)?.checked_sub(1).map(|index| index as usize)
    }

    /// A row's text, checked against its key.
    pub fn text(&self, row: usize) -> Result<&'a str> {
        let text = self.texts.get(row);
        if key_of(text) == self.text_keys[row] {
            return Ok(text);
        }
        let file = self.path.map_or("a temporary file".into(), Path::to_string_lossy);
        Err(Error::Failed(format!(
            "{file} is damaged: a text does not match its checksum; restore it from a backup"
        )))
    }

    /// A whole row.
    pub fn row(&self, row: usize) -> Result<Row<'a>> {
        Ok(Row {
            flags: self.flags[row],
            id: self.ids.get(row),
            id_key: self.id_keys[row],
            origin_key: self.origin_keys.get(row).copied().unwrap_or(0),
            text: self.text(row)?,
            time: self.times[row],
            revision: self.revisions.get(row).copied().unwrap_or(0),
            target: self.target_of(row).map_or("", |index| self.target_names.get(index)),
        })
    }
}
