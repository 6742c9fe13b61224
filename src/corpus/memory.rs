//! The bound on a process's memory, kept by moving bulk data to temporary files.
//!
//! Temporary files have no name, so the system removes them however the process ends.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

use crate::Result;
use crate::error::Doing;

/// Of a limit, this much is not leased: the program, the thesaurus and the workers' buffers need it.
const RESERVED_BYTES: usize = 256 << 20;

/// What a process may use, shared by its workers.
///
/// Segments get up to 30% of what is not reserved, and stashes bring that to 40%. The rest is for the
/// workers' scratch space, one wave of targets, and the allocator's slack.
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

    /// The limit, in bytes.
    pub fn limit(&self) -> usize {
        self.limit
    }

    /// Where temporary files go.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// How many workers share it.
    pub fn workers(&self) -> usize {
        self.workers
    }

    /// What one worker may use for one passing task, such as the segment that it is filling.
    pub fn scratch(&self) -> usize {
        self.limit / 8 / self.workers
    }

    /// Gives freed memory back to the system, if the process is near its limit. To be called between large tasks.
    ///
    /// The allocator would keep it for some seconds, which is faster while there is room.
    pub fn relieve(&self) {
        if memory_stats::memory_stats().is_some_and(|stats| stats.physical_mem > self.limit / 10 * 6) {
            mimalloc::collect(true);
        }
    }

    pub(super) fn lease_for_segment(self: &Arc<Self>, bytes: usize) -> Option<Lease> {
        self.lease(bytes, 3)
    }

    pub(super) fn lease_for_stash(self: &Arc<Self>, bytes: usize) -> Option<Lease> {
        self.lease(bytes, 4)
    }

    fn lease(self: &Arc<Self>, bytes: usize, tenths: usize) -> Option<Lease> {
        let ceiling = self.limit.saturating_sub(RESERVED_BYTES).max(self.limit / 8) / 10 * tenths;
        let grow = |leased: usize| Some(leased + bytes).filter(|total| *total <= ceiling);
        self.leased.fetch_update(Ordering::Relaxed, Ordering::Relaxed, grow).ok()?;
        Some(Lease { memory: self.clone(), bytes })
    }

    /// The `current` temporary file if anything still uses it, or else a new one.
    pub(super) fn temporary_file(&self, current: &mut Weak<File>) -> Result<Arc<File>> {
        let file = match current.upgrade() {
            Some(file) => file,
            None => Arc::new(self.explain(tempfile::tempfile_in(&self.folder))?),
        };
        *current = Arc::downgrade(&file);
        Ok(file)
    }

    pub(super) fn explain<T>(&self, result: std::io::Result<T>) -> Result<T> {
        result.doing("keep data beyond --memory (see --temp-dir) in", &self.folder)
    }
}
