//! The archive that Twitter gives a user: JavaScript files, each of which assigns one JSON array.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use hashbrown::HashMap;

use super::fields::{Fields, Key};
use super::json::Context;
use super::twitter_v1;
use crate::input::account::Cause;
use crate::input::container::Stream;
use crate::input::emit::Emitter;
use crate::input::json::{Kind, Value};
use crate::input::{limits, time};

/// The characters that a tweet must share with a long text to be its cut version.
const SHARED_CHARACTERS: usize = 12;

/// If `head` opens a file of the archive: whether it has the tweets, and where its array starts.
pub fn assignment(head: &[u8]) -> Option<(bool, usize)> {
    let name = head.strip_prefix(b"window.YTD.").or_else(|| head.strip_prefix(b"Grailbird.data."))?;
    let starts: [&[u8]; 3] = [b"tweet.", b"tweets.", b"tweets_2"];
    Some((starts.iter().any(|start| name.starts_with(start)), memchr::memchr(b'=', head)? + 1))
}

/// The full texts of long tweets, as JSON spells them. Only their second of creation ties them to a tweet.
#[derive(Default)]
pub struct LongTexts(HashMap<i64, Vec<String>>);

impl LongTexts {
    pub fn is_file(name: &str) -> bool {
        let name = name.rsplit('/').next().unwrap_or(name);
        (name.starts_with("note-tweet") || name.starts_with("note_tweet")) && name.ends_with(".js")
    }

    /// The long texts in the folder of the file at `path`.
    pub fn beside(path: &Path) -> LongTexts {
        let files = path.with_file_name(".").read_dir().into_iter().flatten().flatten();
        let notes = files.filter(|file| LongTexts::is_file(&file.file_name().to_string_lossy()));
        LongTexts::read(notes.filter_map(|file| Some(Box::new(File::open(file.path()).ok()?) as Stream)))
    }

    /// Reads as much as it can. A tweet whose long text is lost is kept as it is, cut short.
    pub fn read(files: impl Iterator<Item = Stream>) -> LongTexts {
        let mut texts = LongTexts::default();
        for file in files {
            let mut bytes = Vec::new();
            let _ = file.take(limits::HELD_BYTES).read_to_end(&mut bytes);
            let script = String::from_utf8_lossy(&bytes);
            let array = Value { kind: Kind::Array, raw: script.find('[').map_or("", |at| &script[at..]) };
            for note in array.items().map(|item| item.get("noteTweet")) {
                if let Ok(second) = time::parse(note.get("createdAt").raw, None) {
                    texts.0.entry(second).or_default().push(note.get("core").get("text").raw.to_owned());
                }
            }
        }
        texts
    }

    /// The long text of the tweet with this time and cut text. A thread's tweets can share one second.
    fn find(&self, second: i64, cut: &str) -> Option<Value<'_>> {
        let letters = |text: &str| -> Vec<char> {
            let words = text
                .split_whitespace()
                .filter(|word| !word.starts_with('@') && !word.contains(['&', '<', '>', '/']));
            words.flat_map(str::chars).collect()
        };
        let cut = letters(&cut[..cut.rfind('…')?]);
        let shared =
            |long: &Value<'_>| letters(&long.text()).iter().zip(&cut).take_while(|(a, b)| a == b).count();
        let near = (second - 1..=second + 1).filter_map(|second| self.0.get(&second)).flatten();
        let longs = near.take(100).map(|raw| Value::escaped(raw));
        longs.max_by_key(shared).filter(|long| shared(long) >= SHARED_CHARACTERS.max(cut.len() / 2))
    }
}

/// Reads `{"tweet": ...}`. Archives from before 2020 have bare statuses, as the API does.
pub fn read(fields: &Fields<'_>, context: &mut Context<'_>, out: &mut Emitter<'_>) -> bool {
    if !fields.get(Key::Tweet).is_object() {
        return false;
    }
    let status = Fields::of(fields.get(Key::Tweet));
    if !status.has_any(&[Key::FullText, Key::Text]) {
        return false;
    } else if status.object.get("deleted_at").is_string() {
        out.note(Cause::EmptyText);
        return true;
    }
    let mut tweet = twitter_v1::status(&status);
    let edits = status.get(Key::EditInfo);
    tweet.versions =
        edits.get("initial").or_else(|| edits.get("edit").get("editControlInitial")).get("editTweetIds");
    let long = context.long_texts.zip(time::parse(tweet.time.raw, None).ok());
    if let Some(text) = long.and_then(|(texts, second)| texts.find(second, &tweet.text.text())) {
        (tweet.text, tweet.truncated) = (text, false);
    }
    tweet.emit(context, out);
    true
}
