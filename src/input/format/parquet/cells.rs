//! A column's values of any type, as the text and the times that make a post.

use parquet::column::page::PageReader;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};

use super::numbers::{Meaning, float};
use super::strings::Strings;
use super::{Decoded, check_size};
use crate::input::account::Cause;
use crate::input::emit::Emitter;
use crate::input::format::columns::{self, ByRole, Role};
use crate::input::frame::{Buffer, Span};

/// What a column is read for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Role(Role),
    /// It is the extra column with this number.
    Extra(usize),
}

/// One column of a row group.
pub struct Column {
    purpose: Purpose,
    descriptor: ColumnDescPtr,
    values: Values,
}

enum Values {
    Strings(Box<Strings>),
    Other(Box<ColumnReader>),
}

impl Column {
    pub fn new(purpose: Purpose, chunk: &ColumnChunkMetaData, pages: Box<dyn PageReader>) -> Decoded<Column> {
        let descriptor = chunk.column_descr_ptr();
        let values = if Strings::suits(chunk) {
            Values::Strings(Strings::new(&descriptor, pages)?.into())
        } else {
            Values::Other(get_column_reader(descriptor.clone(), pages).into())
        };
        Ok(Column { purpose, descriptor, values })
    }
}

/// Rows whose cells are in the worker's buffer as text, a column after the other.
pub struct Rows {
    count: usize,
    purposes: Vec<Purpose>,
    /// The times, if their column is of a type for times.
    seconds: Vec<Option<i64>>,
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
    /// Puts the next `count` rows of `columns` in `buffer`.
    pub fn read(columns: &mut [Column], count: usize, buffer: &mut Buffer) -> Decoded<Rows> {
        let mut rows = Rows { count, purposes: Vec::new(), seconds: Vec::new() };
        for Column { purpose, descriptor, values } in columns {
            let mut size = Ok(());
            let push = |cell: &[u8]| {
                let start = buffer.bytes.len();
                match check_size(start + cell.len()) {
                    Ok(()) => buffer.bytes.extend_from_slice(cell),
                    too_large => size = too_large,
                }
                buffer.spans.push(Span::new(start..buffer.bytes.len(), 0));
            };
            match values {
                Values::Strings(strings) => strings.each(descriptor, count, push)?,
                Values::Other(reader) => rows.spell(*purpose, descriptor, reader, push)?,
            }
            size?;
            rows.purposes.push(*purpose);
        }
        Ok(rows)
    }

    /// Hands `push` each cell as text, but keeps the time of a post as seconds.
    fn spell(
        &mut self,
        purpose: Purpose,
        column: &ColumnDescriptor,
        reader: &mut ColumnReader,
        mut push: impl FnMut(&[u8]),
    ) -> Decoded<()> {
        let (count, meaning, mut digits) = (self.count, Meaning::of(column), itoa::Buffer::new());
        let mut integer = |number: Option<i128>| match (meaning, number) {
            (Meaning::Moment(per_second), _) if purpose == Purpose::Role(Role::Time) => {
                self.seconds.push(number.map(|count| (count as i64).div_euclid(per_second)));
                push(b"");
            }
            (_, None) => push(b""),
            (Meaning::Signed, Some(number)) => push(digits.format(number as i64).as_bytes()),
            (_, Some(number)) => push(meaning.spell(number).as_bytes()),
        };
        let from_bytes = |bytes: &[u8]| meaning.number_in(bytes);
        match reader {
            ColumnReader::Int64ColumnReader(reader) => {
                each_cell(reader, column, count, |cell| integer(cell.map(|&cell| cell.into())))
            }
            ColumnReader::Int32ColumnReader(reader) => {
                each_cell(reader, column, count, |cell| integer(cell.map(|&cell| cell.into())))
            }
            ColumnReader::BoolColumnReader(reader) => {
                let word = |&flag: &bool| if flag { "true" } else { "false" };
                each_cell(reader, column, count, |cell| push(cell.map_or("", word).as_bytes()))
            }
            ColumnReader::Int96ColumnReader(reader) => {
                each_cell(reader, column, count, |cell| integer(cell.map(|cell| cell.to_seconds().into())))
            }
            ColumnReader::FixedLenByteArrayColumnReader(reader) => {
                each_cell(reader, column, count, |cell| integer(cell.map(|cell| from_bytes(cell.data()))))
            }
            ColumnReader::ByteArrayColumnReader(reader) if matches!(meaning, Meaning::Decimal(_)) => {
                each_cell(reader, column, count, |cell| integer(cell.map(|cell| from_bytes(cell.data()))))
            }
            ColumnReader::ByteArrayColumnReader(reader) => {
                each_cell(reader, column, count, |cell| push(cell.map_or(b"", |cell| cell.data())))
            }
            ColumnReader::DoubleColumnReader(reader) => each_cell(reader, column, count, |cell| {
                push(float(cell.copied(), f64::MANTISSA_DIGITS).as_bytes())
            }),
            ColumnReader::FloatColumnReader(reader) => each_cell(reader, column, count, |cell| {
                push(float(cell.map(|&cell| cell.into()), f32::MANTISSA_DIGITS).as_bytes())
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
            for (column, &purpose) in self.purposes.iter().enumerate() {
                let Some(cell) = spans[column * self.count + row].text(valid, bytes) else {
                    out.note(Cause::Encoding);
                    continue 'rows;
                };
                match purpose {
                    Purpose::Role(role) => values[role] = cell,
                    Purpose::Extra(column) => out.set_extra(column, Some(cell)),
                }
            }
            columns::emit(&values, self.seconds.get(row).copied().flatten(), true, out);
        }
    }
}
