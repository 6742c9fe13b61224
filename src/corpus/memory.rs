//! The bound on a process's memory, kept by moving bulk data to temporary files.
//!
//! Temporary files have no name, so the system removes them however the process ends.

use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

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

    pub(super) fn lease_for_stash(self: &Arc<Self>, bytes: usize) -> Option<Lease> {
        self.lease(bytes, self.limit / 10 * 4)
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
