//! Reddit's comments and submissions, as in the Pushshift dumps.

use super::fields::{Fields, Key};
use super::json::Context;
use crate::input::emit::{Draft, Emitter, When};
use crate::input::time;

pub fn read(fields: &Fields<'_>, context: &mut Context<'_>, out: &mut Emitter<'_>) -> bool {
    let is_reddit = fields.has_any(&[Key::Subreddit, Key::CreatedUtc]) && !fields.has(Key::Text);
    if !is_reddit || !fields.has_any(&[Key::Body, Key::Title]) {
        return false;
    }
    let joined;
    // Comments and submissions are numbered apart; Reddit's own prefixes tell them from each other.
    let (kind, text) = if fields.has(Key::Body) {
        ("t1_", unless_removed(fields.get(Key::Body).text_in(&mut context.scratch)))
    } else {
        joined = submission(
            &fields.get(Key::Title).text(),
            fields.get(Key::Selftext).text_in(&mut context.scratch),
        );
        ("t3_", joined.as_str())
    };
    let id = fields.get(Key::Id).text();
    out.post(&Draft {
        id: &if id.is_empty() || id.starts_with(kind) { id.into_owned() } else { [kind, &id].concat() },
        text,
        entities: true,
        time: When::Spelled(fields.get(Key::CreatedUtc).raw),
        revision: time::revision(fields.get(Key::Edited).raw),
        target: &context.target,
        ..Draft::default()
    });
    true
}

/// A submission's title and text as one post.
pub fn submission(title: &str, text: &str) -> String {
    match (unless_removed(title), unless_removed(text)) {
        (only, "") | ("", only) => only.to_owned(),
        (title, text) => [title, text].join("\n\n"),
    }
}

fn unless_removed(text: &str) -> &str {
    if matches!(text, "[deleted]" | "[removed]" | "[deleted by user]" | "[ Removed by Reddit ]") {
        ""
    } else {
        text
    }
}
