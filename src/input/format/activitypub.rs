//! ActivityPub's notes and the activities around them, as in the `outbox.json` of a Mastodon account's export.

use super::fields::{Fields, Key};
use super::json::Context;
use super::mastodon::{plain_text, under_warning, without_html};
use crate::input::account::Cause;
use crate::input::emit::{Draft, Emitter, When};
use crate::input::json::{Kind, Value};
use crate::input::time;

pub fn read(fields: &Fields<'_>, context: &mut Context<'_>, out: &mut Emitter<'_>) -> bool {
    match note(fields) {
        Some(note) if !is_public(note) => out.note(Cause::Private),
        Some(note) => post(note, context, out),
        None if !fields.has(Key::Object) => return false,
        None => match (fields.get(Key::Type).raw, fields.get(Key::Object)) {
            ("Delete", object) => out.deleted(&object.get("id").or_else(|| object).text()),
            // A boost has only the address of what it repeats.
            ("Announce", _) => out.note(Cause::Event),
            _ => return false,
        },
    }
    true
}

fn post(note: Value<'_>, context: &mut Context<'_>, out: &mut Emitter<'_>) {
    let text = plain_text(note.get("content").text_in(&mut context.scratch));
    let summary = note.get("summary").text();
    let warning = without_html(&summary);
    let draft = Draft {
        id: &note.get("id").text(),
        text: &under_warning(&warning, &text),
        time: When::Spelled(note.get("published").raw),
        language: note.get("contentMap").entries().next().unwrap_or_default().0,
        revision: time::revision(note.get("updated").raw),
        ..Draft::default()
    };
    context.named.post(&draft, note, without_html, out);
}

fn note<'a>(fields: &Fields<'a>) -> Option<Value<'a>> {
    let object = fields.get(Key::Object);
    match fields.get(Key::Type).raw {
        "Create" | "Update" if object.get("content").is_string() => Some(object),
        _ if fields.has(Key::AttributedTo) && fields.has(Key::Content) => Some(fields.object),
        _ => None,
    }
}

/// A public note is addressed to everyone, and an unlisted one is copied to everyone. Hometown marks
/// the notes that stay on their server.
fn is_public(note: Value<'_>) -> bool {
    let mut audience = note.get("to").items().chain(note.get("cc").items());
    note.get("localOnly").kind != Kind::True
        && audience.any(|who| {
            matches!(&*who.text(), "https://www.w3.org/ns/activitystreams#Public" | "as:Public" | "Public")
        })
}
