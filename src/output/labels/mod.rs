//! The labels, in each of their formats.
//!
//! Rows are encoded to bytes on any number of threads, and one writer takes the bytes in order.

pub(super) mod encoder;
mod parquet;

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

pub use encoder::LabelEncoder;

use self::parquet::ParquetSink;
use super::LabelFormat;
use crate::Result;
use crate::error::Doing;
use crate::label::LabelRow;

/// Writes one file of labels.
pub struct LabelWriter {
    encoder: LabelEncoder,
    sink: Sink,
    /// What messages call the file.
    path: PathBuf,
    row: Vec<u8>,
}

enum Sink {
    Lines(BufWriter<Box<dyn Write + Send>>),
    Parquet(Box<ParquetSink>),
}

impl Sink {
    fn write(&mut self, rows: &[u8]) -> io::Result<()> {
        match self {
            Sink::Lines(out) => out.write_all(rows),
            Sink::Parquet(out) => out.write(rows),
        }
    }
}

impl LabelWriter {
    /// Starts on `out`, which messages call `path`.
    pub fn new(encoder: LabelEncoder, out: Box<dyn Write + Send>, path: PathBuf) -> Result<LabelWriter> {
        let sink = if encoder.format == LabelFormat::Parquet {
            Sink::Parquet(Box::new(
                ParquetSink::new(encoder.columns(), &encoder.carried, out).doing("write", &path)?,
            ))
        } else {
            let mut out = BufWriter::with_capacity(1 << 16, out);
            out.write_all(encoder.header().as_bytes()).doing("write", &path)?;
            Sink::Lines(out)
        };
        Ok(LabelWriter { encoder, sink, path, row: Vec::new() })
    }

    /// What encodes rows for [`LabelWriter::write_encoded`], in any format.
    pub fn encoder(&self) -> LabelEncoder {
        self.encoder.clone()
    }

    /// Writes one row.
    pub fn write(&mut self, row: &LabelRow<'_>) -> Result<()> {
        self.row.clear();
        self.encoder.encode(row, &mut self.row);
        self.sink.write(&self.row).doing("write", &self.path)
    }

    /// Writes whole rows that this writer's encoder has encoded.
    pub fn write_encoded(&mut self, rows: &[u8]) -> Result<()> {
        self.sink.write(rows).doing("write", &self.path)
    }

    /// Passes the lines so far on to a reader that waits for them. Parquet is only readable when finished.
    pub fn flush(&mut self) -> Result<()> {
        match &mut self.sink {
            Sink::Lines(out) => out.flush().doing("write", &self.path),
            Sink::Parquet(_) => Ok(()),
        }
    }

    /// Ends the file.
    pub fn finish(mut self) -> Result<()> {
        self.flush()?;
        match self.sink {
            Sink::Lines(_) => Ok(()),
            Sink::Parquet(out) => out.finish().doing("write", &self.path),
        }
    }
}
