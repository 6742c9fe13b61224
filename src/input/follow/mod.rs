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

use super::listing::InputFile;
use super::options::Rules;
use super::{Chunk, ReadOptions};
use crate::Result;

/// About how much is handed on at once: little enough that a batch's first post does not wait for long.
const BATCH_BYTES: usize = 1 << 17;

/// Reads standard input, or a folder whose files appear and grow, as records arrive.
pub struct Follower(Followed);

enum Followed {
    /// The positions are those of folders that were followed before. They are kept for the state's
    /// sake.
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
        let (rules, entry) = (Arc::new(Rules::new(options)?), InputFile::at(source)?);
        Ok(Follower(if entry.size.is_none() && !source.is_dir() {
            Followed::Pipe(Box::new(pipe::Pipe::open(entry, &rules, positions.known.clone())), positions)
        } else {
            Followed::Folder(Box::new(folder::Folder::new(source, rules, exclude, positions)))
        }))
    }

    /// Waits up to `patience` for whole records, and returns a small chunk of them for any thread to parse.
    pub fn poll(&mut self, patience: Duration) -> Result<Polled> {
        let (polled, positions) = match &mut self.0 {
            Followed::Pipe(pipe, positions) => (pipe.poll(patience)?, positions),
            Followed::Folder(folder) => (folder.poll(patience)?, &mut folder.reader.positions),
        };
        // The lineage is needed only if the posts lack ids. That shows when the chunk is parsed,
        // which may be after the positions are saved, so it is always remembered.
        if let Polled::Arrived(chunk, _) = &polled {
            positions.known.remember(&chunk.lineage().into_iter().collect());
        }
        Ok(polled)
    }

    /// Where the chunks handed out so far end.
    pub fn positions(&self) -> Positions {
        match &self.0 {
            Followed::Pipe(_, positions) => positions.clone(),
            Followed::Folder(folder) => folder.reader.positions.clone(),
        }
    }
}

/// What [`Follower::poll`] found.
pub enum Polled {
    /// Records, whose bytes arrived at this moment.
    Arrived(Chunk, Instant),
    /// Nothing yet.
    Nothing,
    /// Standard input has ended.
    Ended,
}
