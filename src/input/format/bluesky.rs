//! Bluesky's Jetstream, in its first envelope and in the newer one with a `payload`.

use super::fields::{Fields, Key};
use super::json::Context;
use crate::input::account::Cause;
use crate::input::emit::{Draft, Emitter, When};
use crate::input::json::{Value, scan_object};

const POSTS: &str = "app.bsky.feed.post";

pub fn read(fields: &Fields<'_>, context: &mut Context<'_>, out: &mut Emitter<'_>) -> bool {
    let is_event = fields.has(Key::Lexicon)
        || fields.has(Key::Did) && (fields.has(Key::Commit) || fields.object.get("kind").is_string());
    if !is_event || fields.has(Key::Text) {
        return false;
    }
    let commit = Fields::of(fields.first(&[Key::Commit, Key::Payload]));
    if commit.get(Key::Collection).raw != POSTS {
        out.note(Cause::Event);
        return true;
    }
    // The record key is unique only within its author's repository.
    let author = if commit.has(Key::Did) { commit.get(Key::Did) } else { fields.get(Key::Did) };
    let id = ["at://", &author.text(), "/", POSTS, "/", &commit.get(Key::Rkey).text()].concat();
    let operation = commit.get(Key::Operation).raw;
    if operation == "delete" {
        out.deleted(&id);
        return true;
    }
    let [mut text, mut time, mut languages] = [Value::default(); 3];
    scan_object(commit.get(Key::Record).raw, |name, value| match name {
        "text" => text = value,
        "createdAt" => time = value,
        "langs" => languages = value,
        _ => {}
    });
    let wanted = languages.items().find(|tag| out.rules.wants_language(tag.raw));
    out.post(&Draft {
        id: &id,
        text: text.text_in(&mut context.scratch),
        time: When::Spelled(time.raw),
        language: wanted.or(languages.items().next()).unwrap_or_default().raw,
        revision: revision(commit.get(Key::Rev).raw) << 1 | u128::from(operation == "update"),
        target: &context.target,
        ..Draft::default()
    });
    true
}

/// A number that sorts as the revision does: thirteen characters that sort as text.
fn revision(rev: &str) -> u128 {
    rev.bytes().chain(std::iter::repeat(0)).take(15).fold(0, |number, byte| number << 8 | u128::from(byte))
}
