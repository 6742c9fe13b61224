//! Mastodon's statuses, as its REST API gives them or inside the events of its streaming API.

use std::borrow::Cow;

use super::audience;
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

/// Hometown, glitch-soc and GoToSocial keep a `local_only` status from other servers, whatever its visibility.
fn is_public(status: &Fields<'_>) -> bool {
    audience::is_public(status.get(Key::Visibility).raw) && status.get(Key::LocalOnly).kind != Kind::True
}

fn read_status(status: &Fields<'_>, context: &mut Context<'_>, out: &mut Emitter<'_>) -> bool {
    if !(status.has(Key::Uri)
        && status.has_any(&[Key::Content, Key::Reblog])
        && status.has_any(&[Key::Account, Key::Visibility]))
    {
        return false;
    }
    let boosted = if status.has(Key::Reblog) { Some(Fields::of(status.get(Key::Reblog))) } else { None };
    let original = boosted.as_ref().unwrap_or(status);
    if !is_public(status) || !is_public(original) {
        out.note(Cause::Private);
        return true;
    }
    let text = plain_text(original.get(Key::Content).text_in(&mut context.scratch));
    let warning = original.get(Key::Warning).text();
    let draft = Draft {
        // `id` is only unique on one server.
        id: &status.get(Key::Uri).text(),
        text: &under_warning(&warning, &text),
        time: When::Spelled(status.get(Key::CreatedAt).raw),
        language: original.get(Key::Language).raw,
        retweet: boosted.is_some(),
        origin: &origin(original.get(Key::Id).raw),
        revision: time::revision(original.get(Key::EditedAt).raw),
        ..Draft::default()
    };
    context.named.post(&draft, status.object, without_html, out);
    true
}

/// A content warning and the text behind it, as one post.
pub fn under_warning<'a>(warning: &'a str, text: &'a str) -> Cow<'a, str> {
    match (warning.trim(), text) {
        ("", only) | (only, "") => Cow::Borrowed(only),
        (warning, text) => Cow::Owned([warning, text].join("\n\n")),
    }
}

/// The text of a field that may or may not be HTML.
pub fn without_html(field: &str) -> Cow<'_, str> {
    let is_html = ["</", "<br", "<p>"].iter().any(|tag| field.contains(tag));
    if is_html { Cow::Owned(plain_text(field)) } else { Cow::Borrowed(field) }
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
