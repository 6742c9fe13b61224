//! Bluesky's Jetstream, in each of its envelopes, and the posts of its searches, feeds, threads and repositories.

use super::fields::{Fields, Key};
use super::json::Context;
use super::named;
use crate::input::account::Cause;
use crate::input::emit::{Draft, Emitter, When};
use crate::input::json::{Value, scan_object};

const POSTS: &str = "app.bsky.feed.post";

pub fn read(fields: &Fields<'_>, context: &mut Context<'_>, out: &mut Emitter<'_>) -> bool {
    if is_private(fields) {
        out.note(Cause::Private);
        return true;
    } else if fields.has(Key::Text) {
        return false;
    }
    read_thread(fields, context, out) || read_event(fields, context, out)
}

/// Of Bluesky's records with a text, only those of feeds are published. Chats and drafts are not.
fn is_private(fields: &Fields<'_>) -> bool {
    let lexicon = fields.get(Key::Lexicon).raw;
    lexicon.starts_with("chat.bsky.")
        || fields.has(Key::Text) && lexicon.contains(".bsky.") && !lexicon.starts_with("app.bsky.feed.")
}

/// Reads a post by itself, as an item of a feed, or in a thread with the posts above and below it.
fn read_thread(node: &Fields<'_>, context: &mut Context<'_>, out: &mut Emitter<'_>) -> bool {
    if !node.get(Key::Post).is_object() {
        return read_view(node, context, out);
    } else if !read_view(&Fields::of(node.get(Key::Post)), context, out) {
        return false;
    }
    let relatives = node.object.entries().filter(|(name, _)| ["parent", "replies"].contains(name));
    for relative in relatives.flat_map(|(_, relatives)| relatives.items()) {
        // A post that is blocked or gone leaves a stub.
        if !read_thread(&Fields::of(relative), context, out) {
            out.note(Cause::Event);
        }
    }
    true
}

/// Reads a post under its URI: the app's `record`, or a repository's `value`.
fn read_view(view: &Fields<'_>, context: &mut Context<'_>, out: &mut Emitter<'_>) -> bool {
    let uri = view.get(Key::Uri).text();
    if !uri.starts_with("at://") {
        return false;
    }
    let record = view.get(Key::Record).or_else(|| view.object.get("value"));
    if !record.is_object() {
        return false;
    } else if uri.split('/').nth(3) != Some(POSTS) {
        out.note(Cause::Event);
    } else {
        // The second version of the API for threads has the whole view in `value`.
        let record = record.get("post").get("record").or_else(|| record);
        post(&uri, view.object, record, 0, context, out);
    }
    true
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
            post(&id, commit.object, commit.get(Key::Record), revision, context, out);
        }
    }
    true
}

/// Emits `record`, which lies in `holder`.
fn post(
    id: &str,
    holder: Value<'_>,
    record: Value<'_>,
    revision: u128,
    context: &mut Context<'_>,
    out: &mut Emitter<'_>,
) {
    let [mut text, mut time, mut languages] = [Value::default(); 3];
    scan_object(record.raw, |name, value| match name {
        "text" => text = value,
        "createdAt" | "created_at" => time = value,
        "langs" => languages = value,
        _ => {}
    });
    let wanted = languages.items().find(|tag| out.rules.wants_language(tag.raw));
    let draft = Draft {
        id,
        text: text.text_in(&mut context.scratch),
        time: When::Spelled(time.raw),
        language: wanted.or(languages.items().next()).unwrap_or_default().raw,
        revision,
        ..Draft::default()
    };
    context.named.post(&draft, holder, named::as_it_is, out);
}

/// Turns a revision, which is thirteen characters that sort as text, into a number that sorts the
/// same way.
fn revision(rev: &str) -> u128 {
    rev.bytes().chain(std::iter::repeat(0)).take(15).fold(0, |number, byte| number << 8 | u128::from(byte))
}
