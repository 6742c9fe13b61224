//! Twitter's API v1.1, and the rules that all of Twitter's formats share.

use std::borrow::Cow;

use super::audience;
use super::fields::{Fields, Key};
use super::json::Context;
use crate::input::account::Cause;
use crate::input::emit::{Draft, Emitter, When, retweeted_text};
use crate::input::json::{Kind, Value};
use crate::input::time;

/// A tweet, whichever of Twitter's formats it came in.
#[derive(Default)]
pub struct Tweet<'a> {
    /// The object that holds it.
    pub object: Value<'a>,
    /// Whether only some people may read it.
    pub private: bool,
    pub id: Value<'a>,
    pub time: Value<'a>,
    pub language: Value<'a>,
    /// Its own text, which for a retweet is cut short behind `RT @name: `.
    pub text: Value<'a>,
    pub truncated: bool,
    /// The id of what it retweets, and the text if the record has it.
    pub retweeted: Option<(Value<'a>, Value<'a>)>,
    /// The ids of all its versions, oldest first.
    pub versions: Value<'a>,
}

impl Tweet<'_> {
    pub fn emit(&self, context: &mut Context<'_>, out: &mut Emitter<'_>) {
        if self.private {
            return out.note(Cause::Private);
        }
        let (id, spelled) = (self.id.text(), self.time.text());
        let (retweeted, original) = self.retweeted.unwrap_or_default();
        let first = supersede(self.versions, out).filter(|first| first.raw != self.id.raw);
        let text = if original.is_string() { original } else { self.text };
        let mut draft = Draft {
            id: &id,
            text: text.text_in(&mut context.scratch),
            entities: true,
            time: match &*spelled {
                "" => time::of_snowflake(&id).map_or(When::Unknown, When::Seconds),
                spelled => When::Spelled(spelled),
            },
            language: &self.language.text(),
            retweet: self.retweeted.is_some(),
            origin: if self.retweeted.is_some() { retweeted.raw } else { first.unwrap_or_default().raw },
            truncated: self.truncated,
            ..Draft::default()
        };
        if !original.is_string() {
            draft.strip_retweet_prefix();
        }
        context.named.post(&draft, self.object, without_retweet_prefix, out);
    }
}

fn without_retweet_prefix(text: &str) -> Cow<'_, str> {
    Cow::Borrowed(retweeted_text(text).unwrap_or(text))
}

/// Retracts every version of a tweet but the last, and returns the first.
pub fn supersede<'a>(versions: Value<'a>, out: &mut Emitter<'_>) -> Option<Value<'a>> {
    out.supersede(versions.items().map(|id| id.raw));
    versions.items().next()
}

/// Whether a record is a direct message.
pub fn is_message(fields: &Fields<'_>) -> bool {
    fields.has(Key::Recipient) || fields.get(Key::EventType).raw == "MessageCreate"
}

pub fn read(fields: &Fields<'_>, context: &mut Context<'_>, out: &mut Emitter<'_>) -> bool {
    let is_object = |key| fields.get(key).is_object();
    let is_status = fields.has_any(&[Key::IdStr, Key::RetweetedStatus, Key::ExtendedTweet])
        || fields.has(Key::Id)
            && (is_object(Key::User) && fields.has(Key::CreatedAt) || fields.has(Key::Truncated));
    if is_message(fields) {
        out.note(Cause::Private);
    } else if is_status && fields.has_any(&[Key::Text, Key::FullText]) {
        status(fields).emit(context, out);
    } else if is_object(Key::Delete) {
        match Fields::of(fields.get(Key::Delete).get("status")).first(&[Key::IdStr, Key::Id]) {
            Value { kind: Kind::Null, .. } => out.note(Cause::Event),
            id => out.deleted(&id.text()),
        }
    } else if supersede(fields.get(Key::TweetEdit).get("edit_tweet_ids"), out).is_some() {
        out.note(Cause::Notice);
    } else {
        return false;
    }
    true
}

/// The tweet in a status object.
pub fn status<'a>(fields: &Fields<'a>) -> Tweet<'a> {
    let (text, truncated) = fullest_text(fields);
    let mut tweet = Tweet {
        object: fields.object,
        private: audience::is_protected(fields.get(Key::User)),
        id: fields.first(&[Key::IdStr, Key::Id]),
        time: fields.get(Key::CreatedAt),
        language: fields.get(Key::Lang),
        text,
        truncated,
        retweeted: None,
        versions: fields.get(Key::EditHistory).get("edit_tweet_ids"),
    };
    if fields.get(Key::RetweetedStatus).is_object() {
        let original = Fields::of(fields.get(Key::RetweetedStatus));
        let (text, truncated) = fullest_text(&original);
        (tweet.retweeted, tweet.truncated) =
            (Some((original.first(&[Key::IdStr, Key::Id]), text)), truncated);
    }
    tweet
}

/// The text, and whether it is still cut short.
fn fullest_text<'a>(fields: &Fields<'a>) -> (Value<'a>, bool) {
    match fields.get(Key::ExtendedTweet).get("full_text") {
        extended if extended.is_string() => (extended, false),
        _ => (fields.first(&[Key::FullText, Key::Text]), fields.get(Key::Truncated).kind == Kind::True),
    }
}
