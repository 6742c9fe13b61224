//! Bytes to posts: containers, then a file per format.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Result;

/// The user's choices about input.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(rename_all = "kebab-case", default)]
#[command(next_help_heading = "Input")]
pub struct ReadOptions {
    /// The column or field that holds the text
    #[arg(long, value_name = "NAME")]
    pub text_column: Option<String>,
    /// The column or field that holds the id
    #[arg(long, value_name = "NAME")]
    pub id_column: Option<String>,
    /// The column or field that holds the time
    #[arg(long, value_name = "NAME")]
    pub time_column: Option<String>,
    /// Each record is one instance of the target named in this column; records without it are background
    #[arg(long, value_name = "NAME")]
    pub target_column: Option<String>,
    /// The text encoding, such as windows-1252 [default: UTF-8, or what a byte order mark says]
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// Keep only posts in these languages, such as en,de
    #[arg(long, value_name = "CODES")]
    pub lang: Option<String>,
    /// Keep only posts from this time on
    #[arg(long, value_name = "TIME")]
    pub since: Option<String>,
    /// Keep only posts before this time
    #[arg(long, value_name = "TIME")]
    pub until: Option<String>,
}

/// How a post is known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Identity<'a> {
    /// An id that its platform keeps unique: records that share it are versions of one post.
    Platform(&'a str),
    /// An id from a table or plain JSON, which different posts may share.
    Plain(&'a str),
    /// No id: the post is the `record`th, from 1, of the file `file` whose content hashes to `content`.
    Position {
        /// The file's name, relative to its INPUT.
        file: &'a str,
        /// A hash of the file's content.
        content: u64,
        /// The record's number in the file.
        record: u64,
    },
}

/// One version of a post.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Post<'a> {
    /// How it is known.
    pub identity: Identity<'a>,
    /// Its text; for a retweet, the original's. Never empty.
    pub text: &'a str,
    /// When it was posted, in seconds since 1970 UTC.
    pub time: Option<i64>,
    /// Whether it is a retweet.
    pub retweet: bool,
    /// The id of the post whose deletion takes this one too: what it retweets, or its first version.
    pub origin: Option<&'a str>,
    /// Among records with one platform id, the highest revision wins; 0 where a format has none.
    pub revision: u128,
    /// Whether the format says that the text is cut short.
    pub truncated: bool,
    /// The target that the record names, under `--target-column`.
    pub target: Option<&'a str>,
}

/// What a file can say.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Record<'a> {
    /// A post.
    Post(Post<'a>),
    /// The post with this id is deleted, and its retweets with it.
    Deleted(&'a str),
    /// The post with this id was replaced by an edit that has another id.
    Superseded(&'a str),
}

/// What became of every record, by file and cause: the input part of summary.json.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Account {}

impl Account {
    /// Adds another worker's account. The result does not depend on the order of merging.
    pub fn merge(&mut self, _other: Account) {
        todo!()
    }

    /// The records kept: posts and notices.
    pub fn kept(&self) -> u64 {
        todo!()
    }

    /// Whether some input was damaged or rejected: exit status 3.
    pub fn damaged(&self) -> bool {
        todo!()
    }

    /// Lines for standard error, a bounded number of them.
    pub fn messages(&self) -> Vec<String> {
        todo!()
    }

    /// Fails, naming what the input held instead, if it had records but no post or notice.
    pub fn require_posts(&self) -> Result<()> {
        todo!()
    }

    /// The account as summary.json shows it.
    pub fn summary(&self) -> serde_json::Value {
        todo!()
    }
}

/// The part of the input that one process reads.
#[derive(Clone, Debug)]
pub struct Share {
    /// This process, from 0.
    pub process: usize,
    /// How many processes see these same paths.
    pub processes: usize,
    /// Folders that are never read: `--out` and `--state`.
    pub exclude: Vec<PathBuf>,
}

impl Default for Share {
    fn default() -> Self {
        Share { process: 0, processes: 1, exclude: Vec::new() }
    }
}

/// The files of a job, shared by a process's workers.
pub struct Inputs {}

impl Inputs {
    /// Lists and checks the input, and fails on a missing file, a wrong option or a table with no text column.
    pub fn open(_paths: &[PathBuf], _options: &ReadOptions, _share: &Share) -> Result<Inputs> {
        todo!()
    }

    /// One worker's way in. Together the readers yield every chunk of this process's share once.
    pub fn reader(&self) -> Reader<'_> {
        todo!()
    }

    /// Bytes read so far, and in all if that is known.
    pub fn progress(&self) -> (u64, Option<u64>) {
        todo!()
    }

    /// Every file's name and size, whichever process reads it: what a cluster must agree on.
    pub fn listing(&self) -> Vec<(String, u64)> {
        todo!()
    }

    /// A hash of every file's path, size and time of change; none if the input cannot be read twice.
    pub fn fingerprint(&self) -> Option<u64> {
        todo!()
    }
}

/// One worker's cursor over [`Inputs`].
pub struct Reader<'a> {
    _inputs: &'a Inputs,
}

impl Reader<'_> {
    /// The next piece of input, or none at the end.
    pub fn next_chunk(&mut self) -> Result<Option<Chunk<'_>>> {
        todo!()
    }
}

/// About a megabyte of whole records.
pub struct Chunk<'a> {
    _bytes: &'a [u8],
}

impl Chunk<'_> {
    /// Names this chunk of these inputs, for any number of workers and processes.
    pub fn key(&self) -> u64 {
        todo!()
    }

    /// Hands each record to `sink`, and accounts for all of them. Only this method writes to an account.
    pub fn parse(self, _account: &mut Account, _sink: &mut dyn FnMut(Record<'_>)) -> Result<()> {
        todo!()
    }
}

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
