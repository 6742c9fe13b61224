//! The bound on a process's memory, kept by moving bulk data to temporary files.
//!
//! Temporary files have no name, so the system removes them however the process ends.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Result;
use crate::error::Doing;

/// What a process may use, shared by its workers.
///
/// Segments get up to 30% of the limit and stashes bring that to 40%. The rest is for the workers'
/// scratch space, one wave of targets, and the allocator's slack.
#[derive(Debug)]
pub struct Memory {
    limit: usize,
    workers: usize,
    leased: AtomicUsize,
    folder: PathBuf,
}

/// A part of the limit, returned when dropped.
#[derive(Debug)]
pub struct Lease {
    memory: Arc<Memory>,
    bytes: usize,
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.memory.leased.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}

impl Memory {
    /// A limit of `limit` bytes for `workers` workers, with temporary files in `folder`.
    pub fn new(limit: usize, workers: usize, folder: PathBuf) -> Arc<Memory> {
        Arc::new(Memory { limit, workers, leased: AtomicUsize::new(0), folder })
    }

    /// How many workers share it.
    pub fn workers(&self) -> usize {
        self.workers
    }

    /// What one worker may use for one passing task, such as the segment that it is filling.
    pub fn scratch(&self) -> usize {
        self.limit / 8 / self.workers
    }

    pub(super) fn lease_for_segment(self: &Arc<Self>, bytes: usize) -> Option<Lease> {
        self.lease(bytes, self.limit / 10 * 3)
    }

    fn lease(self: &Arc<Self>, bytes: usize, ceiling: usize) -> Option<Lease> {
        let grow = |leased: usize| Some(leased + bytes).filter(|total| *total <= ceiling);
        self.leased.fetch_update(Ordering::Relaxed, Ordering::Relaxed, grow).ok()?;
        Some(Lease { memory: self.clone(), bytes })
    }

    pub(super) fn temporary_file(&self) -> Result<File> {
        self.explain(tempfile::tempfile_in(&self.folder))
    }

    pub(super) fn explain<T>(&self, result: std::io::Result<T>) -> Result<T> {
        result.doing("keep data beyond --memory (see --temp-dir) in", &self.folder)
    }
}

/// Keeps values for later: in memory while there is room, then in one temporary file.
pub struct Stash {
    memory: Arc<Memory>,
    file: Option<std::sync::Mutex<File>>,
}

/// A value in a [`Stash`].
pub struct Parked<T>(Berth<T>);

enum Berth<T> {
    Memory { value: Arc<T>, _lease: Lease },
    Disk { offset: u64, length: usize },
}

impl Stash {
    /// An empty stash.
    pub fn new(memory: &Arc<Memory>) -> Stash {
        Stash { memory: memory.clone(), file: None }
    }

    /// Keeps `value`.
    pub fn park<T: Serialize>(&mut self, value: T) -> Result<Parked<T>> {
        let length = bincode::serialized_size(&value).expect("plain data") as usize;
        // Columns that grew by doubling hold about half as much again as they use.
        if let Some(lease) = self.memory.lease(length + length / 2, self.memory.limit / 10 * 4) {
            return Ok(Parked(Berth::Memory { value: Arc::new(value), _lease: lease }));
        }
        let file = match &mut self.file {
            Some(file) => file,
            empty => empty.insert(self.memory.temporary_file()?.into()),
        };
        let file = file.get_mut().expect("no reader panicked");
        let offset = self.memory.explain(file.seek(SeekFrom::End(0)))?;
        self.memory.explain(file.write_all(&bincode::serialize(&value).expect("plain data")))?;
        Ok(Parked(Berth::Disk { offset, length }))
    }

    /// A value that this stash keeps.
    pub fn fetch<T: DeserializeOwned>(&self, parked: &Parked<T>) -> Result<Arc<T>> {
        match parked.0 {
            Berth::Memory { ref value, .. } => Ok(value.clone()),
            Berth::Disk { offset, length } => {
                let mut bytes = vec![0; length];
                let mut file =
                    self.file.as_ref().expect("it was written").lock().expect("no reader panicked");
                self.memory
                    .explain(file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(&mut bytes)))?;
                drop(file);
                self.memory.explain(bincode::deserialize(&bytes).map(Arc::new).map_err(std::io::Error::other))
            }
        }
    }
}
