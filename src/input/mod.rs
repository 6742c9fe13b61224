//! Bytes to posts.
//!
//! `listing` finds the files, and `container` unpacks them down to streams of text. `sniff` tells a stream's
//! format from its first bytes, and `frame` cuts it into records, which `schedule` shares out among workers
//! in chunks. All of that happens under the stream's lock. Outside it, a file in `format` reads each record
//! and `emit` applies the rules common to all formats, so that `account` knows the fate of every record.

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
mod listing;
mod options;
mod quotes;
mod rows;
mod schedule;
mod simd;
mod sniff;
mod source;
mod time;

pub use account::Account;
pub use chunk::Chunk;
pub use follow::{Follower, Polled, Positions};
pub(crate) use format::parquet::without_panic;
pub use listing::Share;
pub use options::ReadOptions;
pub use rows::{Row, read_fields, read_lines};
pub use schedule::{Inputs, Reader};
pub use source::Buffer;
pub use time::{DateOrder, parse_time};

/// How a post is known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Identity<'a> {
    /// The id that its record gives. Different posts may share one, as in tables numbered from 1.
    Id(&'a str),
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
    /// Among records with one id, the highest revision wins; 0 where a format has none.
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
