//! What a state remembers of its input.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::input::Account;
use crate::input::lineage::{Digest, Known, Lineage};

/// How many bytes show that a followed file is still the one that was being read.
pub const MARK_BYTES: usize = 4096;

/// How far a [`Follower`](super::Follower) has read each file, and which files have given posts without ids.
/// The state folder keeps it, as JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Positions {
    /// By inode, so that a file may be renamed.
    pub(super) files: BTreeMap<u64, Position>,
    #[serde(flatten)]
    pub(in crate::input) known: Known,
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
    pub mark: Digest,
    /// The lineage of a plain text, once it has had a record.
    pub lineage: Option<Lineage>,
}

impl Positions {
    /// Notes the files in `account` that gave posts without ids, so that those posts count once if a file comes
    /// again. A later reading learns of them through [`Inputs::after`](crate::input::Inputs::after).
    pub fn remember(&mut self, account: &Account) {
        self.known.remember(&account.lineages);
    }
}
