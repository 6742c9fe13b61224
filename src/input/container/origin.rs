//! What all the layers and members of one file share.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::sync::atomic::AtomicU64;
use std::sync::{Mutex, OnceLock, Weak};

use xxhash_rust::xxh3::Xxh3Default;

use super::bzip2::Blocks;
use crate::sync::lock;

/// A file of the listing, or a pipe.
#[derive(Default)]
pub struct Origin {
    /// None for a pipe.
    pub path: Option<PathBuf>,
    /// For a pipe, the bytes that have come so far.
    pub size: AtomicU64,
    pub unpacked: AtomicU64,
    pub hash: OnceLock<std::io::Result<u64>>,
    /// The bzip2 streams in it that are being read.
    pub(super) bzip2: Mutex<Vec<Weak<Blocks>>>,
}

impl Origin {
    /// The file of `size` bytes at `path`, or a pipe if there is none.
    pub fn new(path: Option<PathBuf>, size: u64) -> Origin {
        Origin { path, size: size.into(), ..Origin::default() }
    }

    /// Decompresses one bzip2 block ahead of the file's reader. False if there is nothing to do.
    pub fn help(&self) -> bool {
        let streams: Vec<_> = lock(&self.bzip2).iter().filter_map(Weak::upgrade).collect();
        streams.iter().any(|blocks| blocks.decode_ahead())
    }

    /// A hash of the file as it is on disk. Only posts without ids need it, so it is computed on demand.
    pub fn content_hash(&self) -> &std::io::Result<u64> {
        self.hash.get_or_init(|| {
            let Some(path) = &self.path else { return Ok(0) };
            let mut reader = BufReader::with_capacity(1 << 16, File::open(path)?);
            let mut hasher = Xxh3Default::new();
            while let bytes @ [_, ..] = reader.fill_buf()? {
                hasher.update(bytes);
                let length = bytes.len();
                reader.consume(length);
            }
            Ok(hasher.digest())
        })
    }
}
