//! Parquet: row groups are read side by side, and only the columns in use are read.

mod cells;
mod numbers;
mod records;
mod strings;

use std::io::{BufReader, Read};
use std::sync::Arc;

use bytes::Bytes;
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, FileReader, Length, SerializedFileReader};
use parquet::schema::types::{ColumnDescPtr, SchemaDescPtr, SchemaDescriptor};

pub use self::cells::Rows;
use self::cells::{Column, Purpose};
pub use self::numbers::float;
use self::records::Records;
use super::columns::{self, Columns};
use crate::input::container::Blob;
use crate::input::frame::Buffer;
use crate::input::partition::Partition;
use crate::input::{ReadOptions, limits, panics};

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

/// The library panics on some damaged files, where it should fail. Such a panic becomes an error.
pub fn without_panic<T>(decode: impl FnOnce() -> Decoded<T>) -> Decoded<T> {
    panics::catch(decode).unwrap_or_else(|| Err(ParquetError::General("its pages are damaged".into())))
}

/// Why a file is not read.
pub enum Fault {
    Damaged(ParquetError),
    /// It lacks the text or another column of a post. The string is the message for the user.
    NoColumn(String),
    /// It lacks an extra column. The string is the message for the user.
    NoExtraColumn(String),
}

/// An open file, and how its rows are read.
pub struct File {
    reader: SerializedFileReader<Blob>,
    plan: Plan,
}

enum Plan {
    /// As a table with these columns, by their places in the schema.
    Table(Vec<(Purpose, usize)>),
    /// As JSON with the fields of this schema.
    Records(SchemaDescPtr),
}

impl File {
    pub fn open(blob: Blob, options: &ReadOptions, partition: &Partition) -> Result<File, Fault> {
        let reader = without_panic(|| SerializedFileReader::new(blob)).map_err(Fault::Damaged)?;
        let schema = reader.metadata().file_metadata().schema_descr();
        // A list is no text, id or time.
        let name = |column: &ColumnDescPtr| {
            if column.max_rep_level() == 0 { column.path().string() } else { String::new() }
        };
        let names: Vec<_> = schema.columns().iter().map(name).collect();
        let columns = Columns::find(&names, options);
        let nested = records::are_records(schema);
        if !nested && let Some(complaint) = columns.complaint(&names, options, partition) {
            return Err(Fault::NoColumn(complaint));
        }
        let extra = columns::extra_places(&names, options, partition).map_err(Fault::NoExtraColumn)?;
        let roles = columns.0.iter().map(|&(role, at)| (Purpose::Role(role), at));
        let used: Vec<_> =
            roles.chain(extra.into_iter().map(|(column, at)| (Purpose::Extra(column), at))).collect();
        let plan = if nested {
            let projection = records::projection(schema, used.iter().map(|&(_, at)| at).collect());
            Plan::Records(Arc::new(SchemaDescriptor::new(projection.into())))
        } else {
            Plan::Table(used)
        };
        Ok(File { reader, plan })
    }

    /// How many rows each row group has.
    pub fn group_sizes(&self) -> Vec<u64> {
        self.reader.metadata().row_groups().iter().map(|group| group.num_rows().max(0) as u64).collect()
    }

    /// Starts to read the `index`th row group.
    pub fn group(&self, index: usize) -> Decoded<Group> {
        without_panic(|| {
            let group = self.reader.get_row_group(index)?;
            let column = |&(purpose, at): &(Purpose, usize)| {
                Column::new(purpose, group.metadata().column(at), group.get_column_page_reader(at)?)
            };
            Ok(match &self.plan {
                Plan::Table(columns) => Group::Table(columns.iter().map(column).collect::<Decoded<_>>()?),
                Plan::Records(schema) => Group::Records(Box::new(Records::new(schema.clone(), &*group)?)),
            })
        })
    }
}

/// The rows of one row group that are still to be read.
pub enum Group {
    Table(Vec<Column>),
    Records(Box<Records>),
}

impl Group {
    /// Fills `buffer` with the next `count` rows, which come after `before` others in the file. Returns how to emit
    /// them, or none if they are spelled as JSON.
    pub fn read(&mut self, count: usize, before: u64, buffer: &mut Buffer) -> Decoded<Option<Rows>> {
        buffer.bytes.clear();
        buffer.spans.clear();
        without_panic(|| match self {
            Group::Table(columns) => Rows::read(columns, count, buffer).map(Some),
            Group::Records(records) => records.read(count, before, buffer).map(|()| None),
        })
    }
}

/// Fails if a piece's rows take too many bytes. A tiny file can reach that, by repeating one huge
/// dictionary value.
#[inline]
fn check_size(bytes: usize) -> Decoded<()> {
    if bytes > 4 * limits::RECORD_BYTES {
        return Err(ParquetError::General("2,048 rows are over the limit of 128 MiB".into()));
    }
    Ok(())
}
