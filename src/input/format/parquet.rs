//! Parquet: each row group is a source of its own, and only the columns in use are read.

use std::cell::Cell;
use std::io::{BufReader, Read};
use std::panic;
use std::sync::{Arc, Once};

use bytes::Bytes;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use parquet::file::reader::{ChunkReader, Length, SerializedPageReader};
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::columns::{self, ByRole, Columns, Role};
use crate::Result;
use crate::input::account::Cause;
use crate::input::container::Blob;
use crate::input::emit::Emitter;
use crate::input::frame::Span;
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
fn contained<T>(decode: impl FnOnce() -> Decoded<T>) -> Decoded<T> {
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
    let metadata = match contained(|| ParquetMetaDataReader::new().parse_and_finish(&blob)) {
        Ok(metadata) => metadata,
        Err(error) => return Ok(unread(&place, Cause::Damaged, error)),
    };
    // A list is no text, id or time.
    let name = |column: &ColumnDescPtr| {
        if column.max_rep_level() == 0 { column.path().string() } else { String::new() }
    };
    let names: Vec<_> = metadata.file_metadata().schema_descr().columns().iter().map(name).collect();
    let columns = Columns::find(&names, &place.rules.given);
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
                Ok((role, chunk.column_descr_ptr(), get_column_reader(chunk.column_descr_ptr(), pages)))
            };
            return Ok(Step::Member(match contained(|| self.columns.0.iter().map(column).collect()) {
                Ok(columns) => Box::new(Group { columns, place, before, left: rows, pieces: 0 }),
                Err(error) => unread(&place, Cause::Damaged, error),
            }));
        }
        Ok(Step::End)
    }
}

/// Rows whose cells are in the worker's buffer as text, a column after the other.
pub struct Rows {
    count: usize,
    roles: Vec<Role>,
    /// The times, if their column is of a type for times.
    seconds: Vec<Option<i64>>,
}

struct Group {
    columns: Vec<(Role, ColumnDescPtr, ColumnReader)>,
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
        let mut rows = Rows { count: count as usize, roles: Vec::new(), seconds: Vec::new() };
        buffer.bytes.clear();
        buffer.spans.clear();
        let read = |(role, column, reader): &mut (Role, ColumnDescPtr, ColumnReader)| {
            rows.read(*role, column, reader, buffer)
        };
        if let Err(error) = contained(|| self.columns.iter_mut().try_for_each(read)) {
            self.left = 0;
            return Ok(Step::Piece(Piece::note(
                &place,
                index,
                Cause::Damaged,
                records_before.saturating_add(1),
                error,
            )));
        }
        let running_hash = place.origin.path.is_none().then(|| xxh3_64_with_seed(&buffer.bytes, index));
        Ok(Step::Piece(Piece { place, index, records_before, running_hash, load: Load::Rows(rows) }))
    }
}

/// How to turn a column's numbers into seconds, if they are times.
fn to_seconds(column: &ColumnDescriptor) -> Option<fn(i64) -> i64> {
    Some(match (column.converted_type(), column.logical_type_ref()) {
        (ConvertedType::DATE, _) => |days| days.saturating_mul(86_400),
        (ConvertedType::TIMESTAMP_MILLIS, _) => |count| count.div_euclid(1000),
        (ConvertedType::TIMESTAMP_MICROS, _) => |count| count.div_euclid(1_000_000),
        (_, Some(LogicalType::Timestamp(timestamp))) => match timestamp.unit {
            TimeUnit::MILLIS => |count| count.div_euclid(1000),
            TimeUnit::MICROS => |count| count.div_euclid(1_000_000),
            TimeUnit::NANOS => |count| count.div_euclid(1_000_000_000),
        },
        _ => return None,
    })
}

/// Hands `visit` the next `count` cells of a column.
fn each_cell<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    column: &ColumnDescriptor,
    count: usize,
    mut visit: impl FnMut(Option<&T::T>),
) -> Decoded<()> {
    let (mut levels, mut values) = (Vec::with_capacity(count), Vec::with_capacity(count));
    if reader.read_records(count, Some(&mut levels), None, &mut values)?.0 < count {
        return Err(ParquetError::EOF("a column is shorter than its row group".into()));
    }
    let mut values = values.iter();
    let is_present = |row: usize| levels.get(row).is_none_or(|&level| level == column.max_def_level());
    (0..count).for_each(|row| visit(if is_present(row) { values.next() } else { None }));
    Ok(())
}

impl Rows {
    fn read(
        &mut self,
        role: Role,
        column: &ColumnDescriptor,
        reader: &mut ColumnReader,
        buffer: &mut Buffer,
    ) -> Decoded<()> {
        let (count, seconds, mut digits) = (self.count, &mut self.seconds, itoa::Buffer::new());
        let mut is_full = false;
        let mut push = |cell: &[u8]| {
            // A dictionary can repeat one huge value for nothing.
            let start = buffer.bytes.len();
            is_full |= start + cell.len() > 4 * limits::RECORD_BYTES;
            buffer.bytes.extend_from_slice(if is_full { b"" } else { cell });
            buffer.spans.push(Span::new(start..buffer.bytes.len(), 0));
        };
        let unit = to_seconds(column).filter(|_| role == Role::Time);
        let mut integer = |number: Option<i64>, unit: Option<fn(i64) -> i64>| match unit {
            Some(unit) => {
                seconds.push(number.map(unit));
                push(b"");
            }
            None => push(number.map_or("", |number| digits.format(number)).as_bytes()),
        };
        // Always with a point, by which an id is known to have lost its digits.
        let float = |number: Option<f64>| number.map_or(String::new(), |number| format!("{number:.1}"));
        // Decimals and UUIDs.
        let wide = |bytes: &[u8]| {
            bytes.iter().fold(0, |number: u128, &byte| number << 8 | u128::from(byte)).to_string()
        };
        match reader {
            ColumnReader::ByteArrayColumnReader(reader) => {
                each_cell(reader, column, count, |cell| push(cell.map_or(b"", |cell| cell.data())))
            }
            ColumnReader::Int64ColumnReader(reader) => {
                each_cell(reader, column, count, |cell| integer(cell.copied(), unit))
            }
            ColumnReader::Int32ColumnReader(reader) => {
                each_cell(reader, column, count, |cell| integer(cell.map(|&cell| cell.into()), unit))
            }
            ColumnReader::BoolColumnReader(reader) => {
                each_cell(reader, column, count, |cell| integer(cell.map(|&cell| cell.into()), None))
            }
            ColumnReader::Int96ColumnReader(reader) => each_cell(reader, column, count, |cell| {
                integer(
                    cell.map(|cell| cell.to_seconds()),
                    (role == Role::Time).then_some(|seconds| seconds),
                );
            }),
            ColumnReader::DoubleColumnReader(reader) => {
                each_cell(reader, column, count, |cell| push(float(cell.copied()).as_bytes()))
            }
            ColumnReader::FloatColumnReader(reader) => {
                each_cell(reader, column, count, |cell| push(float(cell.map(|&cell| cell.into())).as_bytes()))
            }
            ColumnReader::FixedLenByteArrayColumnReader(reader) => each_cell(reader, column, count, |cell| {
                push(cell.map_or(String::new(), |cell| wide(cell.data())).as_bytes())
            }),
        }?;
        self.roles.push(role);
        if is_full {
            Err(ParquetError::General("2,048 rows are over the limit of 128 MiB".into()))
        } else {
            Ok(())
        }
    }

    /// Emits the rows, whose numbers stand for lines in messages.
    pub fn emit(&self, Buffer { bytes, spans }: &Buffer, out: &mut Emitter<'_>) {
        let valid = simdutf8::basic::from_utf8(bytes).unwrap_or_default();
        let mut values = ByRole::default();
        'rows: for row in 0..self.count {
            out.record = out.record.saturating_add(1);
            out.line = out.record;
            for (column, &role) in self.roles.iter().enumerate() {
                let Some(cell) = spans[column * self.count + row].text(valid, bytes) else {
                    out.note(Cause::Encoding);
                    continue 'rows;
                };
                values[role] = cell;
            }
            columns::emit(&values, self.seconds.get(row).copied().flatten(), true, out);
        }
    }
}
