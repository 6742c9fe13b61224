//! Labels as Parquet.

use std::io::{self, Write};
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{Compression, LogicalType, Type as PhysicalType};
use parquet::data_type::{ByteArray, ByteArrayType, DataType, DoubleType, Int32Type, Int64Type};
use parquet::errors::Result;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::parser::parse_message_type;
use parquet::schema::types::Type;
use serde::{Deserialize, Serialize};

use crate::corpus::carried;

/// A row group is written once this many bytes of packed rows wait.
const GROUP_BYTES: usize = 16 << 20;

/// A row on its way from an encoder to the writer.
#[derive(Serialize, Deserialize)]
pub struct PackedRow<'a> {
    pub id: &'a str,
    pub target: &'a str,
    pub sense: Option<u32>,
    pub topic: Option<u32>,
    pub confidence: f64,
    pub name: Option<&'a str>,
    pub scores: &'a [u8],
    pub because: &'a str,
    /// In milliseconds.
    pub time: Option<i64>,
    pub text: &'a str,
    pub carried: &'a str,
}

/// Gathers packed rows into row groups.
pub struct ParquetSink {
    file: SerializedFileWriter<Box<dyn Write + Send>>,
    columns: Vec<&'static str>,
    /// How many carried columns follow those.
    carried: usize,
    waiting: Vec<u8>,
}

impl ParquetSink {
    pub fn new(
        columns: Vec<&'static str>,
        carried: &[String],
        out: Box<dyn Write + Send>,
    ) -> io::Result<ParquetSink> {
        let field = |&column: &&str| match column {
            "sense" | "topic" => format!("optional int32 {column};"),
            "confidence" => "optional double confidence;".to_owned(),
            "time" => "optional int64 time (TIMESTAMP(MILLIS,true));".to_owned(),
            _ => format!("optional binary {column} (STRING);"),
        };
        let fields: String = columns.iter().map(field).collect();
        let mut fields = parse_message_type(&format!("message labels {{ {fields} }}"))?.get_fields().to_vec();
        // The user's headings may hold anything, so they do not go through the parser.
        for heading in carried {
            let text = Type::primitive_type_builder(heading, PhysicalType::BYTE_ARRAY);
            fields.push(Arc::new(text.with_logical_type(Some(LogicalType::String)).build()?));
        }
        let schema = Type::group_type_builder("labels").with_fields(fields).build()?;
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let file = SerializedFileWriter::new(out, Arc::new(schema), Arc::new(properties))?;
        Ok(ParquetSink { file, columns, carried: carried.len(), waiting: Vec::new() })
    }

    pub fn write(&mut self, rows: &[u8]) -> io::Result<()> {
        self.waiting.extend_from_slice(rows);
        if self.waiting.len() >= GROUP_BYTES { self.write_group() } else { Ok(()) }
    }

    pub fn finish(mut self) -> io::Result<()> {
        if !self.waiting.is_empty() {
            self.write_group()?;
        }
        self.file.into_inner()?.flush()
    }

    fn write_group(&mut self) -> io::Result<()> {
        let packed = Bytes::from(std::mem::take(&mut self.waiting));
        let (mut rows, mut rest) = (Vec::new(), &packed[..]);
        while !rest.is_empty() {
            let row: PackedRow<'_> = bincode::deserialize(rest).map_err(io::Error::other)?;
            rest = &rest[bincode::serialized_size(&row).map_err(io::Error::other)? as usize..];
            rows.push(row);
        }
        let rows = rows.iter();
        let mut group = self.file.next_row_group()?;
        for &name in &self.columns {
            let column = group.next_column()?.expect("the schema was made from these columns");
            match name {
                "sense" => fill::<Int32Type>(column, rows.clone().map(|row| row.sense.map(u32::cast_signed))),
                "topic" => fill::<Int32Type>(column, rows.clone().map(|row| row.topic.map(u32::cast_signed))),
                "confidence" => fill::<DoubleType>(column, rows.clone().map(|row| Some(row.confidence))),
                "time" => fill::<Int64Type>(column, rows.clone().map(|row| row.time)),
                _ => {
                    let shared = |text| ByteArray::from(packed.slice_ref(text));
                    fill::<ByteArrayType>(column, rows.clone().map(|row| row.text_of(name).map(shared)))
                }
            }?;
        }
        for at in 0..self.carried {
            let column = group.next_column()?.expect("the schema was made from these columns");
            let values = rows.clone().map(|row| carried::value(row.carried, at));
            fill::<ByteArrayType>(column, values.map(|value| (!value.is_empty()).then(|| value.into())))?;
        }
        group.close()?;
        Ok(())
    }
}

impl<'a> PackedRow<'a> {
    fn text_of(&self, column: &str) -> Option<&'a [u8]> {
        match column {
            "id" => Some(self.id.as_bytes()),
            "target" => Some(self.target.as_bytes()),
            "name" => self.name.map(str::as_bytes),
            "scores" => Some(self.scores),
            "because" => Some(self.because.as_bytes()),
            _ => Some(self.text.as_bytes()),
        }
    }
}

fn fill<T: DataType>(
    mut column: SerializedColumnWriter<'_>,
    cells: impl Iterator<Item = Option<T::T>>,
) -> Result<()> {
    let mut present = Vec::new();
    let values: Vec<T::T> = cells.inspect(|cell| present.push(i16::from(cell.is_some()))).flatten().collect();
    column.typed::<T>().write_batch(&values, Some(&present), None)?;
    column.close()
}
