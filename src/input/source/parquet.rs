//! A Parquet file, each of whose row groups is a source of its own.

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{FileKey, Load, Piece, Place, Source, Step, unread};
use crate::Result;
use crate::input::account::Cause;
use crate::input::container::Blob;
use crate::input::format::parquet::{Fault, File, Group};
use crate::input::format::{Format, Layout};
use crate::input::frame::Buffer;

const ROWS_PER_PIECE: u64 = 2048;

pub fn open(blob: Blob, place: Arc<Place>) -> Result<Box<dyn Source>> {
    let size = blob.size;
    match File::open(blob, &place.rules.given, &place.partition()) {
        Ok(file) => {
            let group_sizes = file.group_sizes();
            Ok(Box::new(Groups { file, size, group_sizes, place, groups_taken: 0, rows_taken: 0 }))
        }
        Err(Fault::Damaged(error)) => Ok(unread(&place, Cause::Damaged, error)),
        Err(Fault::NoColumn(complaint)) => Ok(unread(&place, place.without_column(&complaint)?, complaint)),
        Err(Fault::NoExtraColumn(complaint)) => Err(place.error(&complaint)),
    }
}

/// Hands out a file's row groups.
struct Groups {
    file: File,
    /// The file's bytes.
    size: u64,
    group_sizes: Vec<u64>,
    place: Arc<Place>,
    groups_taken: usize,
    rows_taken: u64,
}

impl Source for Groups {
    fn step(&mut self, _: &mut Buffer) -> Result<Step> {
        while let Some(&rows) = self.group_sizes.get(self.groups_taken) {
            let (index, before) = (self.groups_taken, self.rows_taken);
            (self.groups_taken, self.rows_taken) = (index + 1, before.saturating_add(rows));
            let size = self.size / self.group_sizes.len() as u64;
            let Some(stripe) = self.place.stripe_of_part(index as u64, size) else { continue };
            let place =
                Arc::new(Place { key: self.place.key_of(!(index as u64)), stripe, ..(*self.place).clone() });
            return Ok(Step::Member(match self.file.group(index) {
                Ok(group) => Box::new(GroupSource { group, place, before, left: rows, pieces: 0 }),
                Err(error) => unread(&place, Cause::Damaged, error),
            }));
        }
        Ok(Step::End)
    }
}

/// Hands out the rows of one group, in order.
struct GroupSource {
    group: Group,
    place: Arc<Place>,
    /// The rows of the file before the next, and those of the group that are left.
    before: u64,
    left: u64,
    pieces: u64,
}

impl Source for GroupSource {
    fn step(&mut self, buffer: &mut Buffer) -> Result<Step> {
        let count = self.left.min(ROWS_PER_PIECE);
        if count == 0 {
            return Ok(Step::End);
        }
        let (place, index, records_before) = (self.place.clone(), self.pieces, self.before);
        self.pieces += 1;
        self.before = records_before.saturating_add(count);
        self.left -= count;
        let load = match self.group.read(count as usize, records_before, buffer) {
            Ok(Some(rows)) => Load::Rows(rows),
            Ok(None) => Load::Text(Arc::new(Layout {
                format: Format::Json(None),
                date_order: place.rules.given.date_order,
            })),
            Err(error) => {
                self.left = 0;
                Load::Note(Cause::Damaged, records_before.saturating_add(1), error.to_string())
            }
        };
        let file_key = match place.origin.path {
            Some(_) => FileKey::Bytes,
            None => FileKey::Hash(xxh3_64_with_seed(&buffer.bytes, index)),
        };
        Ok(Step::Piece(Piece { place, index, records_before, file_key, load }))
    }
}
