//! The fields of one JSON object that some format knows, found in a single pass.

use xxhash_rust::xxh3::xxh3_64;

use crate::input::json::{Kind, Next, Value, scan_key, scan_object, scan_value, skip_space};

macro_rules! keys {
    ($($key:ident $($name:literal)|+)*) => {
        /// A field's name.
        #[derive(Clone, Copy, PartialEq)]
        pub enum Key { $($key,)* /** Any other. */ Other }

        impl Key {
            #[inline(always)]
            pub fn of(name: &str) -> Key {
                match name.as_bytes() { $($($name)|+ => Key::$key,)* _ => Key::Other }
            }
        }
    };
}

keys! {
    Id b"id" Text b"text" CreatedAt b"created_at" Lang b"lang"
    // Only private messages have these: Twitter's, in each API and in the archive, and Reddit's.
    Recipient b"recipient_id" | b"recipientId" | b"dm_conversation_id" | b"was_comment"
    // Twitter's API v1.1 and personal archive
    IdStr b"id_str" FullText b"full_text" ExtendedTweet b"extended_tweet" RetweetedStatus b"retweeted_status"
    Truncated b"truncated" User b"user" Delete b"delete" Tweet b"tweet" EditHistory b"edit_history"
    EditInfo b"edit_info" Username b"screen_name" | b"username"
    // Twitter's API v2, which X renamed in part
    Data b"data" Includes b"includes" AuthorId b"author_id" NoteTweet b"note_tweet" | b"note_post"
    References b"referenced_tweets" | b"referenced_posts" TweetEdit b"tweet_edit" Action b"action"
    EditIds b"edit_history_tweet_ids" | b"edit_history_post_ids" Type b"type" EventType b"event_type"
    Twarc b"__twarc" Author b"author"
    // X's GraphQL API
    Legacy b"legacy"
    // snscrape
    Class b"_type" RawContent b"rawContent" Content b"content" Date b"date" RetweetedTweet b"retweetedTweet"
    EditState b"editState"
    // Bluesky
    Did b"did" Commit b"commit" Payload b"payload" Lexicon b"$type" | b"py_type" Operation b"operation" Rev b"rev"
    Collection b"collection" Rkey b"rkey" Record b"record" Post b"post"
    // Mastodon
    Uri b"uri" Account b"account" Reblog b"reblog" Visibility b"visibility" | b"subreddit_type" Language b"language"
    EditedAt b"edited_at" Warning b"spoiler_text" LocalOnly b"local_only"
    // Gnip and ActivityPub
    Object b"object" AttributedTo b"attributedTo"
    // Reddit
    Subreddit b"subreddit" Body b"body" Title b"title" Selftext b"selftext" CreatedUtc b"created_utc"
    Edited b"edited" Meta b"_meta"
    // Telegram
    Messages b"messages"
}

const _: () = assert!((Key::Other as u32) < u64::BITS, "a set of keys is one word");

/// A set of keys.
pub const fn set_of(keys: &[Key]) -> u64 {
    match keys {
        [] => 0,
        [first, rest @ ..] => 1 << *first as u32 | set_of(rest),
    }
}

/// The bytes between two values, such as `, "text": `.
#[derive(Clone, Copy)]
struct Gap {
    bytes: [u64; 4],
    /// The bits of `bytes` that count.
    mask: [u64; 4],
    length: u8,
    key: Key,
    /// The slot of the gap that is expected after it.
    next: u8,
}

impl Gap {
    /// A gap that matches nothing: `bytes` has a bit set where `mask` has none.
    const NONE: Gap = Gap { bytes: [1; 4], mask: [0; 4], length: 0, key: Key::Other, next: 1 };

    fn new(gap: &[u8], name: &str) -> Gap {
        let (key, next) = (Key::of(name), (xxh3_64(name.as_bytes()) as u8).max(KeyPredictor::START + 1));
        let (mut bytes, mut mask) = ([0; 32], [0; 32]);
        if gap.len() > bytes.len() {
            return Gap { key, next, ..Gap::NONE };
        }
        bytes[..gap.len()].copy_from_slice(gap);
        mask[..gap.len()].fill(u8::MAX);
        Gap { bytes: bytemuck::cast(bytes), mask: bytemuck::cast(mask), length: gap.len() as u8, key, next }
    }

    #[inline(always)]
    fn opens(&self, bytes: &[u8]) -> bool {
        bytes.first_chunk::<32>().is_some_and(|&start| {
            let words: [u64; 4] = bytemuck::cast(start);
            (0..4).fold(0, |differing, at| differing | words[at] & self.mask[at] ^ self.bytes[at]) == 0
        })
    }
}

/// Remembers which key followed each key last time. A file's records mostly repeat their keys in
/// the same order, and checking a prediction takes one comparison, where reading a key takes a
/// search and a look-up.
pub struct KeyPredictor(Box<[Gap; 256]>);

impl KeyPredictor {
    const START: u8 = 0;

    pub fn new() -> KeyPredictor {
        KeyPredictor(Box::new([Gap::NONE; 256]))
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
        let mut fields = Fields { present: 0, values: [Value::default(); _], object: value };
        if !value.is_object()
            || scan_object(value.raw, |name, value| fields.set(Key::of(name), value)).is_none()
        {
            fields.present = 0;
        }
        fields
    }

    #[inline(always)]
    fn set(&mut self, key: Key, value: Value<'a>) {
        self.values[key as usize] = value;
        self.present |= u64::from(value.kind != Kind::Null) << key as u32;
    }

    /// Takes the fields of the object that opens `json`, and returns its end; none if it is malformed.
    #[inline]
    pub fn scan(&mut self, json: &'a str, predictor: &mut KeyPredictor) -> Option<usize> {
        let (bytes, mut at, mut slot) = (json.as_bytes(), 0, KeyPredictor::START);
        self.present = 0;
        loop {
            let expected = &predictor.0[usize::from(slot)];
            let start = if expected.opens(&bytes[at..]) {
                skip_space(bytes, at + usize::from(expected.length))
            } else {
                match scan_key(json, at)? {
                    Next::Field(name, start) => {
                        predictor.0[usize::from(slot)] = Gap::new(&bytes[at..start], name);
                        start
                    }
                    Next::End(end) => {
                        self.object = Value::object(&json[..end]);
                        return Some(end);
                    }
                }
            };
            let (gap, value);
            (gap, (value, at)) = (&predictor.0[usize::from(slot)], scan_value(json, start)?);
            self.set(gap.key, value);
            slot = gap.next;
        }
    }

    #[inline]
    pub fn has(&self, key: Key) -> bool {
        self.present >> key as u32 & 1 == 1
    }

    #[inline]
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
    #[inline]
    pub fn first(&self, keys: &[Key]) -> Value<'a> {
        keys.iter().find(|&&key| self.has(key)).map(|&key| self.get(key)).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prediction_never_changes_what_is_found() {
        let mut random = fastrand::Rng::with_seed(9);
        let names = ["id", "id_str", "text", "tex", "user", "a_name_that_is_longer_than_a_forecast_holds"];
        let field = |random: &mut fastrand::Rng| {
            let value = ["1", " null", "  \"a text that is long enough\"", "{\"id\":2}", "[] ", "oops"]
                [random.usize(..31) / 6];
            format!("\"{}\":{value}", names[random.usize(..names.len())])
        };
        let record = |_| {
            format!(
                "{{{}}}",
                (0..random.usize(..7)).map(|_| field(&mut random)).collect::<Vec<_>>().join(",")
            )
        };
        let records: Vec<String> = (0..5000).map(record).collect();
        let (mut fields, mut predictor) = (Fields::of(Value::default()), KeyPredictor::new());
        for raw in &records {
            let (end, plain) = (fields.scan(raw, &mut predictor), Fields::of(Value::object(raw)));
            assert_eq!(end, scan_object(raw, |_, _| ()), "{raw}");
            let found = |fields: &Fields<'_>| {
                [Key::Id, Key::IdStr, Key::Text, Key::User].map(|key| fields.get(key).raw.to_owned())
            };
            assert!(end.is_none() || found(&fields) == found(&plain), "{raw}");
        }
    }
}
