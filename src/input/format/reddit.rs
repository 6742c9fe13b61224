//! Reddit's comments and submissions, as in the dumps of Pushshift and Arctic Shift.

use std::borrow::Cow;

use super::audience;
use super::fields::{Fields, Key};
use super::json::Context;
use crate::input::account::Cause;
use crate::input::emit::{Draft, Emitter, When};
use crate::input::json::Kind;
use crate::input::time;

pub fn read(fields: &Fields<'_>, context: &mut Context<'_>, out: &mut Emitter<'_>) -> bool {
    let is_reddit = fields.has_any(&[Key::Subreddit, Key::CreatedUtc]) && !fields.has(Key::Text);
    if !is_reddit || !fields.has_any(&[Key::Body, Key::Title]) {
        return false;
    } else if !fields.has(Key::Subreddit)
        && fields.has(Key::Title)
        && fields.object.get("display_name").is_string()
    {
        // A subreddit has a title too.
        out.note(Cause::Event);
        return true;
    } else if !audience::is_public(fields.get(Key::Visibility).raw) {
        out.note(Cause::Private);
        return true;
    } else if fields.get(Key::Meta).get("was_deleted_later").kind == Kind::True {
        out.note(Cause::EmptyText);
        return true;
    }
    // Where both kinds went through one table, each has the other's fields, empty.
    let is_comment = fields.get(Key::Body).is_string() && !fields.get(Key::Body).raw.is_empty();
    let joined;
    // Comments and submissions are numbered apart; Reddit's own prefixes tell them from each other.
    let (kind, text) = if is_comment {
        ("t1_", unless_removed(fields.get(Key::Body).text_in(&mut context.scratch)))
    } else {
        joined = submission(
            &fields.get(Key::Title).text(),
            fields.get(Key::Selftext).text_in(&mut context.scratch),
        );
        ("t3_", joined.as_str())
    };
    if text.is_empty() {
        // A named field may be a copy or a translation of what was removed.
        out.note(Cause::EmptyText);
        return true;
    }
    let id = fields.get(Key::Id).text();
    let draft = Draft {
        id: &if id.is_empty() || id.starts_with(kind) { id.into_owned() } else { [kind, &id].concat() },
        text,
        entities: true,
        time: When::Spelled(fields.first(&[Key::CreatedUtc, Key::Date]).raw),
        revision: time::revision(&fields.get(Key::Edited).text()),
        ..Draft::default()
    };
    context.named.post(&draft, fields.object, |text| Cow::Borrowed(unless_removed(text)), out);
    true
}

/// A submission's title and text as one post.
pub fn submission(title: &str, text: &str) -> String {
    match (unless_removed(title), unless_removed(text)) {
        (only, "") | ("", only) => only.to_owned(),
        (title, text) => [title, text].join("\n\n"),
    }
}

/// Nothing, for the words that Reddit leaves in the place of a text.
#[inline]
pub fn unless_removed(text: &str) -> &str {
    let is_removed = text.starts_with('[')
        && (matches!(text, "[deleted]" | "[removed]" | "[deleted by user]")
            || text.starts_with("[ Removed by ") && text.ends_with(']'));
    if is_removed { "" } else { text }
}
