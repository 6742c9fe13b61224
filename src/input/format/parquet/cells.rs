//! A column's values of any type, as the text and the times that make a post.

use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::page::PageReader;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};

use super::Decoded;
use super::strings::Strings;
use crate::input::account::Cause;
use crate::input::emit::Emitter;
use crate::input::format::columns::{self, ByRole, Role};
use crate::input::frame::Span;
use crate::input::limits;
use crate::input::source::Buffer;

/// One column of a row group.
pub struct Column {
    role: Role,
    descriptor: ColumnDescPtr,
    values: Values,
}

enum Values {
    Strings(Box<Strings>),
    Other(Box<ColumnReader>),
}

impl Column {
    pub fn new(role: Role, chunk: &ColumnChunkMetaData, pages: Box<dyn PageReader>) -> Decoded<Column> {
        let descriptor = chunk.column_descr_ptr();
        let values = match Strings::suits(chunk) {
            true => Values::Strings(Strings::new(&descriptor, pages)?.into()),
            false => Values::Other(get_column_reader(descriptor.clone(), pages).into()),
        };
        Ok(Column { role, descriptor, values })
    }
}

/// Rows whose cells are in the worker's buffer as text, a column after the other.
pub struct Rows {
    count: usize,
    roles: Vec<Role>,
    /// The times, if their column is of a type for times.
    seconds: Vec<Option<i64>>,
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
pub fn each_cell<T: DataType>(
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
    pub fn new(count: usize) -> Rows {
        Rows { count, roles: Vec::new(), seconds: Vec::new() }
    }

    /// Adds the rows' cells in one more column to `buffer`.
    pub fn read(&mut self, column: &mut Column, buffer: &mut Buffer) -> Decoded<()> {
        let Column { role, descriptor, values } = column;
        self.roles.push(*role);
        let mut is_full = false;
        let push = |cell: &[u8]| {
            // A dictionary can repeat one huge value for nothing.
            let start = buffer.bytes.len();
            is_full |= start + cell.len() > 4 * limits::RECORD_BYTES;
            buffer.bytes.extend_from_slice(if is_full { b"" } else { cell });
            buffer.spans.push(Span::new(start..buffer.bytes.len(), 0));
        };
        match values {
            Values::Strings(strings) => strings.each(descriptor, self.count, push)?,
            Values::Other(reader) => self.spell(*role, descriptor, reader, push)?,
        }
        if is_full {
            return Err(ParquetError::General("2,048 rows are over the limit of 128 MiB".into()));
        }
        Ok(())
    }

    /// Hands `push` each cell as text, but keeps those of a type for times as seconds.
    fn spell(
        &mut self,
        role: Role,
        column: &ColumnDescriptor,
        reader: &mut ColumnReader,
        mut push: impl FnMut(&[u8]),
    ) -> Decoded<()> {
        let (count, seconds, mut digits) = (self.count, &mut self.seconds, itoa::Buffer::new());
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
