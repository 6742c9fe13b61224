//! A record as a segment stores it.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::carried;
use crate::input::{Identity, Record};

/// The time of a row that has none.
pub const NO_TIME: i64 = i64::MIN;

/// One version of a post, or a notice about an id.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    /// What kind of row it is: a union of the constants below.
    pub flags: u8,
    /// The id, or `FILE:RECORD`.
    pub id: &'a str,
    /// A hash that records of one post share.
    pub id_key: u64,
    /// The `id_key` of the post whose deletion takes this one too, or 0.
    pub origin_key: u64,
    /// The text; empty in a notice.
    pub text: &'a str,
    /// Seconds since 1970, or [`NO_TIME`].
    pub time: i64,
    /// Above 0 where the format ranks a post's edits.
    pub revision: u128,
    /// The target that the record names; empty for none.
    pub target: &'a str,
    /// The values of the columns of `--carry`, [packed](super::carried).
    pub carried: &'a str,
}

impl<'a> Row<'a> {
    /// A notice that the id is deleted.
    pub const DELETED: u8 = 1;
    /// A notice that an edit with another id replaced this one.
    pub const SUPERSEDED: u8 = 2;
    /// Either notice.
    pub const NOTICE: u8 = Self::DELETED | Self::SUPERSEDED;
    /// A retweet.
    pub const RETWEET: u8 = 4;
    /// The format says that the text is cut short.
    pub const TRUNCATED: u8 = 8;
    /// The post has no id of its own.
    pub const UNNAMED: u8 = 16;

    /// The row for a record. `room` is where its carried values and `FILE:RECORD` are spelled.
    #[inline]
    pub fn of(record: Record<'a>, room: &'a mut String) -> Row<'a> {
        let post = match record {
            Record::Post(post) => post,
            Record::Deleted(id) => return Row::notice(Self::DELETED, id),
            Record::Superseded { id, first } => {
                return Row { origin_key: key_of(first), ..Row::notice(Self::SUPERSEDED, id) };
            }
        };
        room.clear();
        carried::pack(post.extra, room);
        let carried_bytes = room.len();
        let (id, id_key, unnamed) = match post.identity {
            Identity::Id(id) => (id, key_of(id), 0),
            Identity::Position { file, content, record } => {
                room.extend([file, ":", itoa::Buffer::new().format(record)]);
                (&room[carried_bytes..], xxh3_64_with_seed(&record.to_le_bytes(), content), Self::UNNAMED)
            }
        };
        Row {
            flags: unnamed
                | (u8::from(post.retweet) * Self::RETWEET)
                | (u8::from(post.truncated) * Self::TRUNCATED),
            id,
            id_key,
            origin_key: post.origin.map_or(0, key_of),
            text: post.text,
            time: post.time.unwrap_or(NO_TIME),
            revision: post.revision,
            target: post.target.unwrap_or(""),
            carried: &room[..carried_bytes],
        }
    }

    /// A notice about an id that is known only by its key.
    pub fn keyed_notice(flags: u8, id_key: u64, origin_key: u64) -> Row<'a> {
        Row { id_key, origin_key, ..Row::notice(flags, "") }
    }

    /// A notice about an id.
    pub fn notice(flags: u8, id: &'a str) -> Row<'a> {
        Row {
            flags,
            id,
            id_key: key_of(id),
            origin_key: 0,
            text: "",
            time: NO_TIME,
            revision: 0,
            target: "",
            carried: "",
        }
    }

    /// The time, if it has one.
    pub fn dated(&self) -> Option<i64> {
        Some(self.time).filter(|time| *time != NO_TIME)
    }
}

/// The hash of an id or a text. It is stored in state folders, so it never changes.
#[inline]
pub fn key_of(text: &str) -> u64 {
    xxh3_64(text.as_bytes())
}
