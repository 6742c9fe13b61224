//! Input that is still arriving: a pipe, or a folder whose files appear, grow and are rotated.

mod feed;
mod file;
mod folder;
mod pipe;
mod positions;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use positions::Positions;

use super::listing::Entry;
use super::options::Rules;
use super::{Account, ReadOptions, Record};
use crate::Result;

/// About how much is handed on at once: little enough that a batch's first post does not wait for long.
const BATCH_BYTES: usize = 1 << 17;

/// Where records and their counts go.
struct Outlet<'a> {
    account: &'a mut Account,
    sink: &'a mut dyn FnMut(Record<'_>),
}

/// Reads standard input, or a folder whose files appear and grow, as records arrive.
pub struct Follower(Followed);

enum Followed {
    /// With the positions in folders, which stay as they were.
    Pipe(Box<pipe::Pipe>, Positions),
    Folder(Box<folder::Folder>),
}

impl Follower {
    /// Follows `source`, a folder, a file, a pipe or `-`, from `positions` on.
    pub fn open(
        source: &Path,
        options: &ReadOptions,
        exclude: &[PathBuf],
        positions: Positions,
    ) -> Result<Follower> {
        let (rules, entry) = (Arc::new(Rules::new(options)?), Entry::at(source)?);
        Ok(Follower(if entry.size.is_none() && !source.is_dir() {
            Followed::Pipe(Box::new(pipe::Pipe::open(entry, &rules)), positions)
        } else {
            Followed::Folder(Box::new(folder::Folder::new(source, rules, exclude, positions)))
        }))
    }

    /// Waits up to `patience` for whole records and hands a bounded batch of them to `sink`.
    pub fn poll(
        &mut self,
        patience: Duration,
        account: &mut Account,
        sink: &mut dyn FnMut(Record<'_>),
    ) -> Result<Polled> {
        let outlet = &mut Outlet { account, sink };
        match &mut self.0 {
            Followed::Pipe(pipe, _) => pipe.poll(patience, outlet),
            Followed::Folder(folder) => folder.poll(patience, outlet),
        }
    }

    /// Where the records handed out so far end.
    pub fn positions(&self) -> Positions {
        match &self.0 {
            Followed::Pipe(_, positions) => positions.clone(),
            Followed::Folder(folder) => folder.reader.positions.clone(),
        }
    }
}

/// What [`Follower::poll`] found.
#[derive(Clone, Copy, Debug)]
pub enum Polled {
    /// Records, whose bytes arrived at this moment.
    Arrived(Instant),
    /// Nothing yet.
    Nothing,
    /// Standard input has ended.
    Ended,
}
