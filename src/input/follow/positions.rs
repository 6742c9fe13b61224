//! What is remembered of each followed file.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// How many bytes a file is recognised by.
pub const MARK_BYTES: usize = 4096;
/// How many files are recognised when they come back under another inode.
const LINEAGES: usize = 256;

/// How far a [`Follower`](super::Follower) has read each file. The state folder keeps it, as JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Positions {
    /// By inode, so that a file may be renamed.
    pub(super) files: BTreeMap<u64, Position>,
    /// The latest files that grew, oldest first.
    lineages: VecDeque<Lineage>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Position {
    /// The file's size and time of change when it was last read.
    pub version: (u64, i64),
    /// Whether it was read to its end then.
    pub finished: bool,
    /// How far it is read: in bytes if it is plain text, else in chunks.
    pub offset: u64,
    pub lines: u64,
    pub records: u64,
    /// The last bytes read of plain text, or the first of any other file. If they change, it is a new file.
    pub mark: Mark,
    pub lineage: Option<Lineage>,
}

/// Some bytes, by their hash.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Mark {
    pub length: usize,
    hash: u64,
}

impl Mark {
    pub fn of(bytes: &[u8]) -> Mark {
        let bytes = &bytes[..bytes.len().min(MARK_BYTES)];
        Mark { length: bytes.len(), hash: xxh3_64(bytes) }
    }

    pub fn opens(self, bytes: &[u8]) -> bool {
        self.length == 0 || bytes.get(..self.length).is_some_and(|start| Mark::of(start) == self)
    }
}

/// What identifies the posts without ids of a file that grows, and of its rotated or compressed copies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Lineage {
    pub head: Mark,
    /// The file's hash when it was first seen, which is what `run` and `update` know its posts by.
    pub hash: u64,
    /// The records that it had then.
    pub records: u64,
}

impl Lineage {
    /// Two files that were once equal may grow apart, so later posts are told by their text too.
    pub fn content(&self, record: u64, text: &str) -> u64 {
        if record <= self.records { self.hash } else { xxh3_64_with_seed(text.as_bytes(), self.hash) }
    }
}

impl Positions {
    /// The lineage of an earlier file that opened as this text does.
    pub(super) fn ancestor(&self, head: &[u8]) -> Option<Lineage> {
        self.lineages.iter().rev().find(|lineage| lineage.head.opens(head)).copied()
    }

    pub(super) fn remember(&mut self, lineage: Lineage) {
        self.lineages.push_back(lineage);
        if self.lineages.len() > LINEAGES {
            self.lineages.pop_front();
        }
    }
}
