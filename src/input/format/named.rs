//! The fields that the user names in a platform's record.
//!
//! The platform always reads the record, so its rules on private, deleted and cut posts hold. Only then does a
//! named field replace the one value that it stands for.

use std::borrow::Cow;

use crate::input::emit::{Draft, Emitter, When};
use crate::input::json::{Kind, Value};

/// Names that mean "the platform's text" and "the platform's id", which its reader knows better than one field
/// does: a tweet's `text` may be cut short, and a status's `id` is unique only on its server.
const OWN_TEXTS: [&str; 5] = ["text", "full_text", "rawContent", "content", "body"];
const OWN_IDS: [&str; 2] = ["id", "id_str"];
/// The fields in which platforms wrap a post.
const ENVELOPES: [&str; 5] = ["data.", "tweet.", "legacy.", "object.", "payload."];

/// Takes a platform's markup and placeholders out of a text.
pub type Clean = fn(&str) -> Cow<'_, str>;

/// The [`Clean`] of a platform whose texts have no markup.
pub fn as_it_is(text: &str) -> Cow<'_, str> {
    Cow::Borrowed(text)
}

/// Whether `name` is what platforms call their text.
pub fn is_own_text(name: &str) -> bool {
    is_among(name, &OWN_TEXTS)
}

fn is_among(name: &str, own: &[&str]) -> bool {
    let name = ENVELOPES.iter().fold(name, |name, envelope| name.strip_prefix(envelope).unwrap_or(name));
    own.iter().any(|own| own.eq_ignore_ascii_case(name))
}

/// Hands on the posts of one record.
#[derive(Default)]
pub struct Named<'a> {
    /// Whether the user names any field.
    pub any: bool,
    /// The whole record.
    pub record: Value<'a>,
}

impl Named<'_> {
    /// Emits what a platform made of `post`, which is the record or an object inside it.
    #[inline]
    pub fn post(&self, draft: &Draft<'_>, post: Value<'_>, clean: Clean, out: &mut Emitter<'_>) {
        if self.any { self.replace(draft, post, clean, out) } else { out.post(draft) }
    }

    fn replace(&self, draft: &Draft<'_>, post: Value<'_>, clean: Clean, out: &mut Emitter<'_>) {
        let options = &out.rules.given;
        let field = |name: &Option<String>, own: &[&str]| match name {
            Some(name) if !is_among(name, own) => post.named(name).or_else(|| self.record.named(name)),
            _ => Value::default(),
        };
        let (text, id) =
            (field(&options.text_column, &OWN_TEXTS), field(&options.id_column, &OWN_IDS).text());
        let (time, target) =
            (field(&options.time_column, &[]).text(), field(&options.target_column, &[]).text());
        let spelled = text.text();
        let cleaned = clean(&spelled);

        let mut draft = Draft { target: &target, ..*draft };
        if !matches!(text.kind, Kind::Null | Kind::Object | Kind::Array) {
            draft.text = &cleaned;
        }
        if !time.is_empty() {
            draft.time = When::Spelled(&time);
        }
        if !id.is_empty() && id != draft.id {
            // Deletions still come under the platform's id.
            if draft.origin.is_empty() {
                draft.origin = draft.id;
            }
            draft.id = &id;
        }
        set_extra(post, self.record, out);
        out.post(&draft);
    }
}

/// Gives the next post the extra columns that `post` has, or else the `record` around it.
pub fn set_extra(post: Value<'_>, record: Value<'_>, out: &mut Emitter<'_>) {
    for (column, name) in out.rules.given.extra_columns.iter().enumerate() {
        let value = post.named(name).or_else(|| record.named(name));
        match value.kind {
            Kind::Null if is_null(post, name) || is_null(record, name) => out.set_extra(column, Some("")),
            Kind::Null => out.set_extra(column, None),
            Kind::Escaped => out.set_extra(column, Some(&value.text())),
            _ => out.set_extra(column, Some(value.raw)),
        }
    }
}

/// Whether the field `name`, or an object on the way to it, is given as null instead of being left out.
fn is_null(object: Value<'_>, name: &str) -> bool {
    let (outer, inner) = name.split_once('.').unwrap_or((name, ""));
    object.entries().any(|(key, value)| match value.kind {
        Kind::Null => key.eq_ignore_ascii_case(name) || key.eq_ignore_ascii_case(outer),
        _ => key.eq_ignore_ascii_case(outer) && is_null(value, inner),
    })
}
