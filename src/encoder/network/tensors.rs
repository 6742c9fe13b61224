//! Reads tensors from a safetensors file.
//!
//! The file is read and not mapped. Its table of pieces may be hundreds of megabytes, of which a run
//! needs scattered rows, and mapped pages would count as the process's memory.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use half::{bf16, f16};
use safetensors::Dtype;
use safetensors::tensor::Metadata;

/// An open safetensors file. Its errors are causes, without the file's name.
#[derive(Debug)]
pub struct Tensors {
    file: File,
    header: Metadata,
    /// Where the data start.
    start: u64,
    /// What the names of the encoder's tensors start with: `bert.` in a model that was saved with a head.
    prefix: String,
}

/// Where a matrix or vector lies in the file.
#[derive(Clone, Copy, Debug)]
pub struct Tensor {
    offset: u64,
    kind: Dtype,
    rows: usize,
    columns: usize,
}

impl Tensors {
    /// Reads the header, and checks that the file is as long as it says.
    pub fn open(file: File) -> Result<Tensors, String> {
        const LONGEST_HEADER: u64 = 100_000_000;
        let unreadable = |_| "it is cut short or is not in the safetensors format".to_owned();
        let mut length = [0; 8];
        file.read_exact_at(&mut length, 0).map_err(unreadable)?;
        let mut json = vec![0; u64::from_le_bytes(length).min(LONGEST_HEADER) as usize];
        file.read_exact_at(&mut json, 8).map_err(unreadable)?;
        let header: Metadata = serde_json::from_slice(&json).map_err(|error| error.to_string())?;
        let start = 8 + json.len() as u64;
        let (found, expected) =
            (file.metadata().map_err(unreadable)?.len(), start.saturating_add(header.data_len() as u64));
        if found != expected {
            return Err(format!("it has {found} bytes, and should have {expected}"));
        }
        let names = header.offset_keys();
        let prefix = names.iter().find_map(|name| name.strip_suffix("embeddings.word_embeddings.weight"));
        Ok(Tensors { file, start, prefix: prefix.unwrap_or("").to_owned(), header })
    }

    /// Finds a tensor of floats that must have this shape.
    pub fn find(&self, name: &str, shape: &[usize]) -> Result<Tensor, String> {
        let name = format!("{}{name}", self.prefix);
        // The first BERT models keep TensorFlow's names.
        let older =
            name.replace("LayerNorm.weight", "LayerNorm.gamma").replace("LayerNorm.bias", "LayerNorm.beta");
        let Some(info) = self.header.info(&name).or(self.header.info(&older)) else {
            return Err(format!("it has no tensor {name}"));
        };
        if info.shape != shape {
            return Err(format!("{name} has the shape {:?}, where config.json says {shape:?}", info.shape));
        }
        if !matches!(info.dtype, Dtype::F32 | Dtype::F16 | Dtype::BF16) {
            return Err(format!("{name} holds {}, and not F32, F16 or BF16", info.dtype));
        }
        let offset = self.start + info.data_offsets.0 as u64;
        Ok(Tensor { offset, kind: info.dtype, rows: shape[0], columns: shape[1..].iter().product() })
    }

    /// All the values of a tensor that must have this shape.
    pub fn whole(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>, String> {
        self.rows(self.find(name, shape)?, 0..shape[0])
    }

    /// Some rows of a tensor.
    pub fn rows(&self, tensor: Tensor, rows: Range<usize>) -> Result<Vec<f32>, String> {
        if rows.end > tensor.rows {
            return Err(format!("a table has {} rows, and {} are needed", tensor.rows, rows.end));
        }
        let row_bytes = tensor.columns * tensor.kind.bitsize() / 8;
        let mut bytes = vec![0; rows.len() * row_bytes];
        let offset = tensor.offset + (rows.start * row_bytes) as u64;
        self.file.read_exact_at(&mut bytes, offset).map_err(|error| error.to_string())?;
        let values: Vec<f32> = match tensor.kind {
            Dtype::F16 => bytes.as_chunks().0.iter().map(|&value| f16::from_le_bytes(value).into()).collect(),
            Dtype::BF16 => {
                bytes.as_chunks().0.iter().map(|&value| bf16::from_le_bytes(value).into()).collect()
            }
            _ => bytes.as_chunks().0.iter().map(|&value| f32::from_le_bytes(value)).collect(),
        };
        // Unlike `all`, a fold that never stops early is vectorised.
        if !values.iter().fold(true, |finite, value| finite & value.is_finite()) {
            return Err("some of its weights are not numbers".to_owned());
        }
        Ok(values)
    }
}
