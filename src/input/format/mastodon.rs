//! Mastodon's statuses, as its REST API gives them or inside the events of its streaming API.

use super::fields::{Fields, Key};
use super::json::Context;
use crate::input::account::Cause;
use crate::input::emit::{Draft, Emitter, When};
use crate::input::json::{Kind, Value};
use crate::input::time;

pub fn read(fields: &Fields<'_>, context: &mut Context<'_>, out: &mut Emitter<'_>) -> bool {
    let payload = fields.get(Key::Payload);
    if payload.kind == Kind::Escaped {
        // An event carries its status as JSON inside a string.
        read_status(&Fields::of(Value::object(&payload.text())), context, out)
    } else if matches!(payload.kind, Kind::String | Kind::Number)
        && fields.object.get("event").raw == "delete"
    {
        delete(payload.raw, out);
        true
    } else {
        read_status(fields, context, out)
    }
}

/// A deletion names the server's own id and not the `uri`, so each status has that id as its origin.
pub fn delete(server_id: &str, out: &mut Emitter<'_>) {
    out.deleted(&origin(server_id));
}

/// The prefix keeps these ids apart from tweets', which have the same size.
fn origin(server_id: &str) -> String {
    if server_id.is_empty() { String::new() } else { ["mastodon:", server_id].concat() }
}

/// Whether a status with this visibility is for some readers only, on Mastodon or a server that shares its API.
pub fn is_private(visibility: &str) -> bool {
    matches!(
        visibility,
        "private" | "direct" | "limited" | "list" | "mutuals_only" | "followers" | "specified"
    )
}

fn read_status(status: &Fields<'_>, context: &mut Context<'_>, out: &mut Emitter<'_>) -> bool {
    if !(status.has(Key::Uri)
        && status.has_any(&[Key::Content, Key::Reblog])
        && status.has_any(&[Key::Account, Key::Visibility]))
    {
        return false;
    }
    let boosted = status.has(Key::Reblog).then(|| Fields::of(status.get(Key::Reblog)));
    let original = boosted.as_ref().unwrap_or(status);
    if [status, original].iter().any(|status| is_private(status.get(Key::Visibility).raw)) {
        out.note(Cause::Private);
        return true;
    }
    out.post(&Draft {
        // `id` is only unique on one server.
        id: &status.get(Key::Uri).text(),
        text: &plain_text(original.get(Key::Content).text_in(&mut context.scratch)),
        time: When::Spelled(status.get(Key::CreatedAt).raw),
        language: original.get(Key::Language).raw,
        retweet: boosted.is_some(),
        origin: &origin(original.get(Key::Id).raw),
        revision: time::revision(original.get(Key::EditedAt).raw),
        target: &context.target,
        ..Draft::default()
    });
    true
}

/// The text of the sanitised HTML that servers send. Tags go first, so that `&lt;b&gt;` stays text.
pub fn plain_text(html: &str) -> String {
    let (mut text, mut rest, mut gap) = (String::with_capacity(html.len()), html, 0);
    while !rest.is_empty() {
        let (run, tag_on) = rest.split_once('<').unwrap_or((rest, ""));
        if !run.is_empty() {
            text.extend(std::iter::repeat_n('\n', if text.is_empty() { 0 } else { gap }));
            html_escape::decode_html_entities_to_string(run, &mut text);
            gap = 0;
        }
        let tag;
        (tag, rest) = tag_on.split_once('>').unwrap_or((tag_on, ""));
        gap = match tag.trim_start_matches('/').split([' ', '/']).next().unwrap_or_default() {
            "br" => gap + 1,
            "li" => gap.max(1),
            "p" | "div" | "blockquote" | "pre" | "ul" | "ol" | "h1" | "h2" | "h3" | "h4" => gap.max(2),
            _ => gap,
        };
    }
    text
}
