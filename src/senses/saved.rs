//! model.bin: a signature, a version, the model in bincode, and a CRC-32 of the model.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Names, Senses};
use crate::error::Doing;
use crate::text::Reading;
use crate::{Error, Result};

const SIGNATURE: &[u8] = b"senseflow model\n";
const VERSION: u32 = 2;

/// All that is needed to label new posts as a run labelled its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedModel {
    /// How text was read.
    pub reading: Reading,
    /// The column that named each record's target, if there was one.
    pub target_column: Option<String>,
    /// The names that were in force.
    pub names: Names,
    /// Each target's senses.
    pub senses: Vec<Arc<Senses>>,
    /// The named senses of targets that this run did not have, kept so that a later run finds the names on them.
    pub dormant: Vec<Arc<Senses>>,
}

impl SavedModel {
    /// Its name in an output folder.
    pub const FILE: &str = "model.bin";

    /// Reads the model in an output folder, and refuses one that is damaged or of another version.
    pub fn read(folder: &Path) -> Result<SavedModel> {
        let path = folder.join(Self::FILE);
        if !path.is_file() {
            return Err(Error::Failed(format!(
                "there is no {}; name a folder that `senseflow run --out` or `update --out` wrote",
                path.display()
            )));
        }
        let bytes = std::fs::read(&path).doing("read", &path)?;
        Self::decode(&bytes).map_err(|cause| Error::Failed(format!("{}: {cause}", path.display())))
    }

    pub(crate) fn decode(bytes: &[u8]) -> Result<SavedModel, String> {
        let damaged = || "the file is cut short or damaged; copy it again, or repeat the run".to_owned();
        let rest = bytes.strip_prefix(SIGNATURE).ok_or("this is not a senseflow model; repeat the run")?;
        let (version, rest) = rest.split_first_chunk().ok_or_else(damaged)?;
        let version = u32::from_le_bytes(*version);
        if !(1..=VERSION).contains(&version) {
            return Err(format!(
                "the model has format {version}, and this senseflow reads {VERSION}; upgrade it"
            ));
        }
        let (model, checksum) = rest.split_last_chunk().ok_or_else(damaged)?;
        if crc32fast::hash(model) != u32::from_le_bytes(*checksum) {
            return Err(damaged());
        }
        let decoded =
            if version == 1 { crate::format1::saved_model(model) } else { bincode::deserialize(model) };
        decoded.map_err(|_| "another version of senseflow wrote this model; repeat the run".into())
    }

    pub(crate) fn write(&self, out: &mut impl Write) -> io::Result<()> {
        out.write_all(SIGNATURE)?;
        out.write_all(&VERSION.to_le_bytes())?;
        let mut summed = io::BufWriter::with_capacity(1 << 16, Summed { out, sum: crc32fast::Hasher::new() });
        bincode::serialize_into(&mut summed, self).map_err(io::Error::other)?;
        let Summed { out, sum } = summed.into_inner()?;
        out.write_all(&sum.finalize().to_le_bytes())
    }
}

/// Sums what passes through, so that a large model is not held in memory twice.
struct Summed<W> {
    out: W,
    sum: crc32fast::Hasher,
}

impl<W: Write> Write for Summed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.out.write(bytes)?;
        self.sum.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
