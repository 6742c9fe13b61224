//! A tagger's file: a title, a version, then its tables in bincode, compressed with a checksum.
//!
//! Words appear only as 32-bit hashes, so the file holds none of the text that it was trained on.

use std::borrow::Cow;
use std::io::{Read, Write};
use std::path::Path;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::features::Usage;
use super::{EDGE, Row, Tagger, sum, transition};
use crate::columns::Flat;
use crate::error::Doing;
use crate::{Error, Result};

const TITLE: &[u8] = b"senseflow tagger";

/// Counts the changes to the layout and to the features.
const VERSION: u8 = 1;

/// The most bytes of a file, packed or not: about 100 times the built-in one, unpacked.
const LARGEST: u64 = 256 << 20;

/// What training yields.
#[derive(Serialize, Deserialize)]
pub(super) struct Tables {
    pub words: Flat<u32>,
    pub usages: Flat<Usage>,
    pub features: Flat<u32>,
    pub rows: Flat<Row>,
}

impl Tables {
    /// The tagger with these tables.
    pub fn pack(&self) -> Result<Tagger> {
        let compress = || {
            let mut encoder = zstd::Encoder::new([TITLE, &[VERSION]].concat(), 19)?;
            encoder.include_checksum(true)?;
            encoder.write_all(&bincode::serialize(self).map_err(std::io::Error::other)?)?;
            encoder.finish()
        };
        Tagger::unpack(compress().expect("writing to memory succeeds").into()).map_err(|_| {
            Error::Failed("the tagger would be too large to load; train on fewer tagged posts".into())
        })
    }
}

impl Tagger {
    /// The tagger in a file that `senseflow train-tagger` wrote.
    pub fn read(path: &Path) -> Result<Tagger> {
        let mut file = Vec::new();
        std::fs::File::open(path)
            .and_then(|open| open.take(LARGEST).read_to_end(&mut file))
            .doing("read", path)?;
        Tagger::unpack(file.into()).map_err(|cause| {
            Error::Failed(format!("{}: {cause}; make one with `senseflow train-tagger`", path.display()))
        })
    }

    /// Whether the path holds something that a new tagger should not replace.
    pub fn is_other_file(path: &Path) -> bool {
        let mut start = Vec::new();
        let read =
            std::fs::File::open(path).and_then(|file| file.take(TITLE.len() as u64).read_to_end(&mut start));
        path.exists() && !(read.is_ok() && TITLE.starts_with(&start))
    }

    /// The bytes of its file.
    pub fn file(&self) -> &[u8] {
        &self.file
    }

    /// A hash of its file.
    pub fn fingerprint(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(&self.file)
    }

    pub(super) fn unpack(file: Cow<'static, [u8]>) -> Result<Tagger, &'static str> {
        let packed = match file.strip_prefix(TITLE) {
            Some([VERSION, packed @ ..]) => packed,
            Some(_) => return Err("the tagger is from another version of senseflow"),
            None => return Err("not a tagger"),
        };
        let mut bytes = Vec::new();
        let Tables { words, usages, features, rows } = zstd::Decoder::with_buffer(packed)
            .and_then(|decoder| decoder.take(LARGEST).read_to_end(&mut bytes))
            .ok()
            .and_then(|_| bincode::deserialize(&bytes).ok())
            .ok_or("the tagger is damaged")?;
        let features: hashbrown::HashMap<u32, u32> =
            features.iter().copied().zip(0..rows.len() as u32).collect();
        let alone = |feature| sum(&rows, features.get(&feature).copied().as_slice());
        Ok(Tagger {
            lexicon: words.iter().copied().zip(usages.iter().copied()).collect(),
            transitions: std::array::from_fn(|previous| alone(transition(previous)).0[0]),
            edge: alone(EDGE),
            features,
            rows: rows.0,
            file,
        })
    }
}

impl PartialEq for Tagger {
    fn eq(&self, other: &Tagger) -> bool {
        self.file == other.file
    }
}

impl std::fmt::Debug for Tagger {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "Tagger({:016x})", self.fingerprint())
    }
}

impl Serialize for Tagger {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.file.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Tagger {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Tagger, D::Error> {
        Tagger::unpack(Vec::<u8>::deserialize(deserializer)?.into()).map_err(serde::de::Error::custom)
    }
}
