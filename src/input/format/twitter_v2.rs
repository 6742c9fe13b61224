//! Twitter's API v2 and twarc2: pages, streams, flattened tweets and compliance events.

use hashbrown::{HashMap, HashSet};

use super::audience;
use super::fields::{Fields, Key};
use super::json::Context;
use super::twitter_v1::{Tweet, is_message, supersede};
use crate::input::account::Cause;
use crate::input::emit::Emitter;
use crate::input::json::{Kind, Value};

/// The tweets that a page refers to, by id. They are not posts of the page.
type Included<'a> = HashMap<&'a str, Value<'a>>;

const MARKS: [Key; 5] = [Key::AuthorId, Key::EditIds, Key::References, Key::NoteTweet, Key::Twarc];

/// Somebody's own list of posts may give a `username` beside one of these.
const TEXTS: [Key; 5] = [Key::Text, Key::FullText, Key::Tweet, Key::Content, Key::Body];

pub fn read(fields: &Fields<'_>, context: &mut Context<'_>, out: &mut Emitter<'_>) -> bool {
    if fields.has(Key::Text) && fields.has(Key::Id) && fields.has_any(&MARKS) {
        tweet(fields, &Included::new()).emit(context, out);
    } else if fields.has(Key::Data) && !fields.has(Key::Text) {
        return read_page(fields, context, out);
    } else if fields.get(Key::Action).raw == "delete" && fields.has(Key::Id) {
        // A batch compliance job also lists tweets that are only protected, and may come back.
        match fields.object.get("reason").raw {
            "protected" | "suspended" | "deactivated" | "scrub_geo" => out.note(Cause::Event),
            _ => out.deleted(&fields.get(Key::Id).text()),
        }
    } else {
        return false;
    }
    true
}

fn read_page(page: &Fields<'_>, context: &mut Context<'_>, out: &mut Emitter<'_>) -> bool {
    let mut included = None;
    let mut protected = None;
    for (index, item) in page.get(Key::Data).items().enumerate() {
        let fields = Fields::of(item);
        let is_tweet = fields.has(Key::Text) && fields.has(Key::Id);
        let is_event = fields.has_any(&[Key::Delete, Key::TweetEdit, Key::EventType]);
        let is_user = fields.has(Key::Username) && !fields.has_any(&TEXTS);
        let is_known = || is_event || is_user || is_tweet && is_api(page, &fields);
        if index == 0 && !is_known() {
            return false;
        }
        out.item += 1;
        if is_message(&fields) {
            out.note(Cause::Private);
        } else if is_tweet {
            let mut tweet = if fields.has(Key::References) {
                tweet(&fields, included.get_or_insert_with(|| included_in(page)))
            } else {
                tweet(&fields, &Included::new())
            };
            let protected = protected.get_or_insert_with(|| protected_users(page));
            tweet.private |= protected.contains(fields.get(Key::AuthorId).raw);
            tweet.emit(context, out);
        } else if fields.has(Key::Delete) {
            out.deleted(&fields.get(Key::Delete).get("tweet").get("id").text());
        } else if supersede(fields.get(Key::TweetEdit).get("edit_tweet_ids"), out).is_some() {
            out.note(Cause::Notice);
        } else {
            out.note(if is_user { Cause::User } else { Cause::Event });
        }
    }
    page.get(Key::Data).items().next().is_some()
}

fn included_in<'a>(page: &Fields<'a>) -> Included<'a> {
    let lists = page.get(Key::Includes).entries().filter(|(name, _)| ["tweets", "posts"].contains(name));
    lists.flat_map(|(_, list)| list.items()).map(|tweet| (tweet.get("id").raw, tweet)).collect()
}

/// The ids of a page's users whose tweets are for their followers only.
fn protected_users<'a>(page: &Fields<'a>) -> HashSet<&'a str> {
    let users = page.get(Key::Includes).get("users").items();
    users.filter(|&user| audience::is_protected(user)).map(|user| user.get("id").raw).collect()
}

/// Whether `data` is the API's, and not somebody's own list of posts.
fn is_api(page: &Fields<'_>, first: &Fields<'_>) -> bool {
    let id = first.get(Key::Id);
    let is_snowflake =
        id.kind == Kind::String && id.raw.len() >= 15 && id.raw.bytes().all(|b| b.is_ascii_digit());
    let has = |name| page.object.get(name).kind != Kind::Null;
    is_snowflake
        || first.has_any(&MARKS)
        || page.has_any(&[Key::Includes, Key::Twarc])
        || has("meta")
        || has("matching_rules")
}

fn tweet<'a>(fields: &Fields<'a>, included: &Included<'a>) -> Tweet<'a> {
    let mut references = fields.get(Key::References).items().map(Fields::of);
    let retweeted =
        references.find(|reference| reference.get(Key::Type).raw == "retweeted").map(|reference| {
            let id = reference.get(Key::Id);
            (id, fullest_text(&included.get(id.raw).map_or(reference, |&original| Fields::of(original))))
        });
    Tweet {
        object: fields.object,
        private: audience::is_protected(fields.get(Key::Author)),
        id: fields.get(Key::Id),
        time: fields.get(Key::CreatedAt),
        language: fields.get(Key::Lang),
        text: fullest_text(fields),
        truncated: false,
        retweeted,
        versions: fields.get(Key::EditIds),
    }
}

fn fullest_text<'a>(fields: &Fields<'a>) -> Value<'a> {
    fields.get(Key::NoteTweet).get("text").or_else(|| fields.get(Key::Text))
}
