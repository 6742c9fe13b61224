//! Overwrites the rows that are no longer live in a segment's file, which costs far less than writing it anew.
//!
//! What is erased follows from the marks and from the live rows, which never change. So an erasure that
//! was cut short can be done again, and ends in the same bytes.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use bytemuck::cast_slice;
use memmap2::MmapOptions;

use super::{INCONSISTENT, SegmentFile, TEXTS, View, column_of, fits_its_header, header_of};
use crate::corpus::LIVE;
use crate::disk::sync_file;
use crate::error::Doing;
use crate::{Error, Result};

/// Changes are written in whole pages of this size.
const PAGE: usize = 4096;

/// Zeroes all that a segment's file has of its dead rows but their ids, and the words that only they had.
/// The file gets checksums for what it then holds, so the caller must have checked it if it could.
pub fn erase_dead_rows(path: &Path, marks: &[u8]) -> Result<SegmentFile> {
    let file = File::options().read(true).write(true).open(path).doing("write", path)?;
    // SAFETY: the state's lock keeps other writers out, and this one writes only what the map has already.
    let mut copy = unsafe { MmapOptions::new().map_copy(&file) }.doing("read", path)?;
    if !fits_its_header(&copy) || !view_of(&copy).is_consistent(marks.len()) {
        return Err(Error::damaged_state(path, INCONSISTENT));
    }
    let mut header = header_of(&copy).to_vec();

    let mut is_dirty = vec![false; copy.len().div_ceil(PAGE)];
    for range in traces(&copy, marks) {
        is_dirty[range.start / PAGE..range.end.div_ceil(PAGE)].fill(true);
        copy[range].fill(0);
    }
    for (index, extent) in header.iter_mut().enumerate().filter(|(index, _)| *index != TEXTS) {
        extent.checksum = crc32fast::hash(column_of(&copy, index));
    }
    let header: &[u8] = cast_slice(&header);
    copy[..header.len()].copy_from_slice(header);
    is_dirty[0] = true;

    write_pages(&file, &copy, &is_dirty).doing("write", path)?;
    let modified = file.metadata().and_then(|metadata| metadata.modified()).ok();
    Ok(SegmentFile { path: path.to_owned(), checksum: crc32fast::hash(header), modified })
}

fn view_of(file: &[u8]) -> View<'_> {
    View::new(std::array::from_fn(|index| column_of(file, index)), None)
}

/// The parts of `file` that are to be erased and are not zero yet.
fn traces(file: &[u8], marks: &[u8]) -> Vec<Range<usize>> {
    let (view, mut ranges) = (view_of(file), Vec::new());
    let mut note = |part: &[u8]| {
        if part.iter().any(|byte| *byte != 0) {
            let start = part.as_ptr().addr() - file.as_ptr().addr();
            ranges.push(start..start + part.len());
        }
    };
    let (mut has_entry, mut has_target) =
        (vec![false; view.words.len()], vec![false; view.target_names.len()]);
    let mut first = 0;
    for run in marks.chunk_by(|a, b| a & LIVE == b & LIVE) {
        let rows = first..first + run.len();
        first = rows.end;
        if run[0] & LIVE == 0 {
            // A row's key may be gone while its text is not, so every dead row is looked at.
            rows.flat_map(|row| view.parts_of_row(row)).for_each(&mut note);
            continue;
        }
        let start = if rows.start == 0 { 0 } else { view.token_ends[rows.start - 1] };
        for token in &view.tokens[start as usize..view.token_ends[rows.end - 1] as usize] {
            has_entry[token.index()] = true;
        }
        rows.filter_map(|row| view.target_of(row)).for_each(|target| has_target[target] = true);
    }
    let unused = |is_used: Vec<bool>| (0..is_used.len()).filter(move |at| !is_used[*at]);
    unused(has_entry).flat_map(|entry| view.parts_of_entry(entry)).for_each(&mut note);
    unused(has_target).for_each(|target| note(view.target_names.bytes_of(target)));
    ranges
}

fn write_pages(file: &File, bytes: &[u8], is_dirty: &[bool]) -> io::Result<()> {
    let mut start = 0;
    for run in is_dirty.chunk_by(|a, b| a == b) {
        let end = bytes.len().min(start + run.len() * PAGE);
        if run[0] {
            file.write_all_at(&bytes[start..end], start as u64)?;
        }
        start = end;
    }
    sync_file(file)
}
