//! Bluesky's Jetstream, in each of its envelopes, and the posts of its search and feeds.

use super::fields::{Fields, Key};
use super::json::Context;
use crate::input::account::Cause;
use crate::input::emit::{Draft, Emitter, When};
use crate::input::json::{Value, scan_object};

const POSTS: &str = "app.bsky.feed.post";

pub fn read(fields: &Fields<'_>, context: &mut Context<'_>, out: &mut Emitter<'_>) -> bool {
    if is_message(fields) {
        out.note(Cause::Private);
        return true;
    } else if fields.has(Key::Text) {
        return false;
    } else if fields.get(Key::Post).is_object() {
        return read_view(&Fields::of(fields.get(Key::Post)), context, out);
    }
    read_view(fields, context, out) || read_event(fields, context, out)
}

/// Whether a record is from a private chat.
pub fn is_message(fields: &Fields<'_>) -> bool {
    fields.get(Key::Lexicon).raw.starts_with("chat.bsky.")
}

fn read_view(view: &Fields<'_>, context: &mut Context<'_>, out: &mut Emitter<'_>) -> bool {
    let is_post = view.has(Key::Record) && view.get(Key::Uri).text().contains(POSTS);
    if is_post {
        post(&view.get(Key::Uri).text(), view.get(Key::Record), 0, context, out);
    }
    is_post
}

fn read_event(event: &Fields<'_>, context: &mut Context<'_>, out: &mut Emitter<'_>) -> bool {
    let is_event = event.has(Key::Lexicon)
        || event.has(Key::Did) && (event.has(Key::Commit) || event.object.get("kind").is_string());
    if !is_event {
        return false;
    }
    let commit = Fields::of(event.first(&[Key::Commit, Key::Payload]));
    if commit.get(Key::Collection).raw != POSTS {
        out.note(Cause::Event);
        return true;
    }
    // The record key is unique only within its author's repository.
    let author = commit.get(Key::Did).or_else(|| event.get(Key::Did));
    let id = ["at://", &author.text(), "/", POSTS, "/", &commit.get(Key::Rkey).text()].concat();
    // The earliest servers gave only the operation's first letter, as a `type`.
    match commit.first(&[Key::Operation, Key::Type]).raw {
        "delete" | "d" => out.deleted(&id),
        operation => {
            let revision = revision(commit.get(Key::Rev).raw) << 1 | u128::from(operation.starts_with('u'));
            post(&id, commit.get(Key::Record), revision, context, out);
        }
    }
    true
}

fn post(id: &str, record: Value<'_>, revision: u128, context: &mut Context<'_>, out: &mut Emitter<'_>) {
    let [mut text, mut time, mut languages] = [Value::default(); 3];
    scan_object(record.raw, |name, value| match name {
        "text" => text = value,
        "createdAt" | "created_at" => time = value,
        "langs" => languages = value,
        _ => {}
    });
    let wanted = languages.items().find(|tag| out.rules.wants_language(tag.raw));
    out.post(&Draft {
        id,
        text: text.text_in(&mut context.scratch),
        time: When::Spelled(time.raw),
        language: wanted.or(languages.items().next()).unwrap_or_default().raw,
        revision,
        target: &context.target,
        ..Draft::default()
    });
}

/// A number that sorts as the revision does: thirteen characters that sort as text.
fn revision(rev: &str) -> u128 {
    rev.bytes().chain(std::iter::repeat(0)).take(15).fold(0, |number, byte| number << 8 | u128::from(byte))
}
