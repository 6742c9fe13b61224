//! Reads files, folders and pipes as posts.
//!
//! Each layer imports only from those below it:
//!
//! 1. `schedule` shares the files that `listing` finds among workers, and `follow` reads them as they arrive.
//! 2. `source` opens a file, tells its format and cuts it into chunks of whole records, under the file's lock.
//! 3. `format` reads a chunk's records, outside the lock, and hands them to `emit`. That applies the rules common
//!    to all formats, and counts every record as kept, skipped or rejected in an `account`.
//! 4. `container` unpacks bytes, `frame` finds where records end, and `json`, `cells` and `time` read values.

mod account;
mod cells;
mod chunk;
mod container;
mod emit;
mod excerpt;
mod follow;
mod foreign;
mod format;
mod frame;
mod json;
mod limits;
mod lineage;
mod listing;
mod options;
mod panics;
mod partition;
mod quotes;
mod rows;
mod schedule;
mod simd;
mod source;
mod table_posts;
mod time;

pub use account::Account;
pub use chunk::Chunk;
pub use follow::{Follower, Polled, Positions};
pub use format::memory::{Cell, Table};
pub(crate) use format::parquet::without_panic;
pub use listing::Share;
pub use options::ReadOptions;
pub use panics::silence_decoder_panics;
pub use rows::{Row, read_fields, read_lines};
pub use schedule::{Inputs, Reader};
pub use table_posts::TablePosts;
pub use time::{DateOrder, parse_time};

/// How a post is known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Identity<'a> {
    /// The id that its record gives. Different posts may share one, as in tables numbered from 1.
    Id(&'a str),
    /// No id: the post is the `record`th, from 1, of the file `file`.
    Position {
        /// The file's name, relative to its INPUT.
        file: &'a str,
        /// A hash that tells it from the `record`th post of any other file, and that is the same in a copy of its
        /// file and in one that has grown.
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
    /// Among records with one id, the highest revision wins; 0 where a format has none.
    pub revision: u128,
    /// Whether the format says that the text is cut short.
    pub truncated: bool,
    /// The target that the record names, under `--target-column`.
    pub target: Option<&'a str>,
    /// Its values of [`ReadOptions::extra_columns`], in their order; empty where the record has none.
    pub extra: &'a [String],
}

/// What a file can say.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Record<'a> {
    /// A post.
    Post(Post<'a>),
    /// The post with this id is deleted, and its retweets with it.
    Deleted(&'a str),
    /// A post was replaced by an edit that has another id.
    Superseded {
        /// The id of the version that was replaced.
        id: &'a str,
        /// The id of the post's first version or, if that is `id`, of the edit that replaced it.
        first: &'a str,
    },
}
