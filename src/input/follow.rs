//! Input that is still arriving.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Account, ReadOptions, Record};
use crate::Result;

/// How far a [`Follower`] has read each file. The state folder keeps it, as JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Positions {}

/// Reads standard input, or a folder whose files appear and grow, as records arrive.
pub struct Follower {}

impl Follower {
    /// Follows `source` from `positions` on.
    pub fn open(
        _source: &std::path::Path,
        _options: &ReadOptions,
        _exclude: &[PathBuf],
        _positions: Positions,
    ) -> Result<Follower> {
        todo!()
    }

    /// Waits up to `patience` for whole records and hands a bounded batch of them to `sink`.
    pub fn poll(
        &mut self,
        _patience: std::time::Duration,
        _account: &mut Account,
        _sink: &mut dyn FnMut(Record<'_>),
    ) -> Result<Polled> {
        todo!()
    }

    /// Where the records handed out so far end.
    pub fn positions(&self) -> Positions {
        todo!()
    }
}

/// What [`Follower::poll`] found.
#[derive(Clone, Copy, Debug)]
pub enum Polled {
    /// Records, whose bytes arrived at this moment.
    Arrived(std::time::Instant),
    /// Nothing yet.
    Nothing,
    /// Standard input has ended.
    Ended,
}
