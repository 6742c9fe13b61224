//! Parquet: each row group is a source of its own, and only the columns in use are read.

mod cells;
mod numbers;
mod records;
mod strings;

use std::cell::Cell;
use std::io::{BufReader, Read};
use std::panic;
use std::sync::{Arc, Once};

use bytes::Bytes;
use parquet::errors::ParquetError;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use parquet::file::reader::{ChunkReader, Length, SerializedPageReader};
use parquet::schema::types::ColumnDescPtr;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use self::cells::Column;
pub use self::cells::Rows;
use self::records::Records;
use super::columns::{Columns, Role};
use crate::Result;
use crate::input::account::Cause;
use crate::input::container::Blob;
use crate::input::source::{Buffer, Load, Piece, Place, Source, Step, unread};
use crate::input::{limits, sniff};

const ROWS_PER_PIECE: usize = 2048;

type Decoded<T> = parquet::errors::Result<T>;

impl Length for Blob {
    fn len(&self) -> u64 {
        self.size
    }
}

impl ChunkReader for Blob {
    type T = BufReader<Blob>;

    fn get_read(&self, start: u64) -> Decoded<BufReader<Blob>> {
        Ok(BufReader::with_capacity(1024, self.slice(start, u64::MAX)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Decoded<Bytes> {
        let mut part = self.slice(start, length as u64);
        if part.size < length as u64 {
            return Err(ParquetError::EOF("it is cut short".into()));
        }
        let mut bytes = vec![0; length];
        part.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

/// The library panics on some damaged files, where it should fail. Such a panic becomes an error, unprinted.
pub fn without_panic<T>(decode: impl FnOnce() -> Decoded<T>) -> Decoded<T> {
    thread_local!(static DECODING: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !DECODING.get() {
                report(info)
            }
        }));
    });
    DECODING.set(true);
    let outcome = panic::catch_unwind(panic::AssertUnwindSafe(decode));
    DECODING.set(false);
    outcome.unwrap_or_else(|_| Err(ParquetError::General("its pages are damaged".into())))
}

struct Table {
    blob: Arc<Blob>,
    metadata: ParquetMetaData,
    /// By their places in the schema.
    columns: Columns,
    place: Arc<Place>,
    groups_taken: usize,
    rows_taken: u64,
}

pub fn open(blob: Blob, place: Arc<Place>) -> Result<Box<dyn Source>> {
    let metadata = match without_panic(|| ParquetMetaDataReader::new().parse_and_finish(&blob)) {
        Ok(metadata) => metadata,
        Err(error) => return Ok(unread(&place, Cause::Damaged, error)),
    };
    // A list is no text, id or time.
    let name = |column: &ColumnDescPtr| {
        if column.max_rep_level() == 0 { column.path().string() } else { String::new() }
    };
    let names: Vec<_> = metadata.file_metadata().schema_descr().columns().iter().map(name).collect();
    let columns = Columns::find(&names, &place.rules.given);
    if let Some(projection) = records::projection(metadata.file_metadata().schema_descr(), &columns) {
        let left = metadata.file_metadata().num_rows().max(0) as u64;
        return Ok(match without_panic(|| Records::new(blob, projection, &place.rules)) {
            Ok(records) => {
                Box::new(Group { rows: Reader::Records(records.into()), place, before: 0, left, pieces: 0 })
            }
            Err(error) => unread(&place, Cause::Damaged, error),
        });
    }
    if let Some(complaint) = columns.complaint(&names, &place.rules.given) {
        let (cause, detail) = sniff::missing_column(&place, complaint)?;
        return Ok(unread(&place, cause, detail));
    }
    Ok(Box::new(Table { blob: Arc::new(blob), metadata, columns, place, groups_taken: 0, rows_taken: 0 }))
}

impl Source for Table {
    fn step(&mut self, _: &mut Buffer) -> Result<Step> {
        while let Some(group) = self.metadata.row_groups().get(self.groups_taken) {
            let (ordinal, before, rows) =
                (self.groups_taken as u64, self.rows_taken, group.num_rows().max(0) as u64);
            (self.groups_taken, self.rows_taken) = (self.groups_taken + 1, before.saturating_add(rows));
            let size = self.blob.size / self.metadata.num_row_groups() as u64;
            let Some(stripe) = self.place.stripe_of_part(ordinal, size) else { continue };
            let place = Arc::new(Place { key: self.place.key_of(!ordinal), stripe, ..(*self.place).clone() });
            let column = |&(role, at): &(Role, usize)| {
                let (chunk, blob) = (group.column(at), self.blob.clone());
                let pages = Box::new(SerializedPageReader::new(blob, chunk, rows as usize, None)?);
                Column::new(role, chunk, pages)
            };
            return Ok(Step::Member(match without_panic(|| self.columns.0.iter().map(column).collect()) {
                Ok(columns) => {
                    Box::new(Group { rows: Reader::Columns(columns), place, before, left: rows, pieces: 0 })
                }
                Err(error) => unread(&place, Cause::Damaged, error),
            }));
        }
        Ok(Step::End)
    }
}

enum Reader {
    Columns(Vec<Column>),
    Records(Box<Records>),
}

/// Rows that are read in order.
struct Group {
    rows: Reader,
    place: Arc<Place>,
    before: u64,
    left: u64,
    pieces: u64,
}

impl Source for Group {
    fn step(&mut self, buffer: &mut Buffer) -> Result<Step> {
        let count = self.left.min(ROWS_PER_PIECE as u64);
        if count == 0 {
            return Ok(Step::End);
        }
        let (place, index, records_before) = (self.place.clone(), self.pieces, self.before);
        (self.pieces, self.before, self.left) =
            (index + 1, records_before.saturating_add(count), self.left - count);
        buffer.bytes.clear();
        buffer.spans.clear();
        let load = without_panic(|| match &mut self.rows {
            Reader::Columns(columns) => Rows::read(columns, count as usize, buffer).map(Load::Rows),
            Reader::Records(records) => records.read(count as usize, records_before, buffer),
        });
        let load = load.unwrap_or_else(|error| {
            self.left = 0;
            Load::Note(Cause::Damaged, records_before.saturating_add(1), error.to_string())
        });
        let running_hash = place.origin.path.is_none().then(|| xxh3_64_with_seed(&buffer.bytes, index));
        Ok(Step::Piece(Piece { place, index, records_before, running_hash, load }))
    }
}

/// Fails if a piece's rows take too many bytes, as a dictionary can repeat one huge value for nothing.
#[inline]
fn check_size(bytes: usize) -> Decoded<()> {
    if bytes > 4 * limits::RECORD_BYTES {
        return Err(ParquetError::General("2,048 rows are over the limit of 128 MiB".into()));
    }
    Ok(())
}
