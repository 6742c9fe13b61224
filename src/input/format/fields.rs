//! The fields of one JSON object that some format knows, found in a single pass.

use crate::input::json::{Kind, Value, scan_object};

macro_rules! keys {
    ($($key:ident $name:literal)*) => {
        /// A field's name.
        #[derive(Clone, Copy)]
        pub enum Key { $($key,)* /** Any other. */ Other }

        impl Key {
            #[inline(always)]
            fn of(name: &str) -> Key {
                match name.as_bytes() { $($name => Key::$key,)* _ => Key::Other }
            }
        }
    };
}

keys! {
    Id b"id" Text b"text" CreatedAt b"created_at" Lang b"lang"
    // Twitter's API v1.1 and personal archive
    IdStr b"id_str" FullText b"full_text" ExtendedTweet b"extended_tweet" RetweetedStatus b"retweeted_status"
    Truncated b"truncated" User b"user" ScreenName b"screen_name" Delete b"delete" Tweet b"tweet"
    EditHistory b"edit_history" EditInfo b"edit_info" Recipient b"recipient_id"
    // Twitter's API v2
    Data b"data" Includes b"includes" AuthorId b"author_id" NoteTweet b"note_tweet" Username b"username"
    References b"referenced_tweets" EditIds b"edit_history_tweet_ids" TweetEdit b"tweet_edit" Action b"action"
    Type b"type" EventType b"event_type" Twarc b"__twarc"
    // snscrape
    Class b"_type" RawContent b"rawContent" Content b"content" Date b"date" RetweetedTweet b"retweetedTweet"
    // Bluesky
    Did b"did" Commit b"commit" Payload b"payload" Lexicon b"$type" Operation b"operation" Rev b"rev"
    Collection b"collection" Rkey b"rkey" Record b"record"
    // Mastodon
    Uri b"uri" Account b"account" Reblog b"reblog" Visibility b"visibility" Language b"language"
    EditedAt b"edited_at"
    // Reddit
    Subreddit b"subreddit" Body b"body" Title b"title" Selftext b"selftext" CreatedUtc b"created_utc"
    Edited b"edited"
}

/// A set of keys.
pub const fn set_of(keys: &[Key]) -> u64 {
    match keys {
        [] => 0,
        [first, rest @ ..] => 1 << *first as u32 | set_of(rest),
    }
}

/// An object's known fields. One that is null counts as absent.
pub struct Fields<'a> {
    present: u64,
    values: [Value<'a>; Key::Other as usize + 1],
    /// The whole object.
    pub object: Value<'a>,
}

impl<'a> Fields<'a> {
    /// The fields of `value`; none if it is no object.
    pub fn of(value: Value<'a>) -> Fields<'a> {
        let mut fields = Fields { present: 0, values: [Value::default(); _], object: Value::default() };
        if value.kind == Kind::Object {
            fields.scan(value.raw);
        }
        fields
    }

    /// Takes the fields of the object that opens `json`, and returns its end; none if it is malformed.
    #[inline]
    pub fn scan(&mut self, json: &'a str) -> Option<usize> {
        let mut present = 0;
        self.present = 0;
        let end = scan_object(json, |name, value| {
            let key = Key::of(name);
            self.values[key as usize] = value;
            present |= u64::from(value.kind != Kind::Null) << key as u32;
        })?;
        (self.present, self.object) = (present, Value { kind: Kind::Object, raw: &json[..end] });
        Some(end)
    }

    #[inline]
    pub fn has(&self, key: Key) -> bool {
        self.present >> key as u32 & 1 == 1
    }

    pub fn has_any(&self, keys: &[Key]) -> bool {
        keys.iter().any(|&key| self.has(key))
    }

    /// Whether it has no field outside `set`.
    pub fn has_only(&self, set: u64) -> bool {
        self.present & !set == 0
    }

    #[inline]
    pub fn get(&self, key: Key) -> Value<'a> {
        if self.has(key) { self.values[key as usize] } else { Value::default() }
    }

    /// The first of `keys` that it has.
    pub fn first(&self, keys: &[Key]) -> Value<'a> {
        keys.iter().find(|&&key| self.has(key)).map(|&key| self.get(key)).unwrap_or_default()
    }
}
