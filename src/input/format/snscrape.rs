//! Tweets as snscrape writes them with `--jsonl`.

use super::audience;
use super::fields::{Fields, Key};
use super::json::Context;
use super::twitter_v1::Tweet;
use crate::input::emit::Emitter;

/// `content` is the name in versions before 0.5.
const TEXT: [Key; 2] = [Key::RawContent, Key::Content];

pub fn read(fields: &Fields<'_>, context: &mut Context<'_>, out: &mut Emitter<'_>) -> bool {
    let is_tweet = match fields.get(Key::Class).raw {
        "" => fields.has(Key::Date) && fields.get(Key::User).get("username").is_string(),
        class => class.ends_with("twitter.Tweet"),
    };
    if !is_tweet || !fields.has_any(&TEXT) {
        return false;
    }
    let original = if fields.has(Key::RetweetedTweet) {
        Some(Fields::of(fields.get(Key::RetweetedTweet)))
    } else {
        None
    };
    let tweet = Tweet {
        object: fields.object,
        private: audience::is_protected(fields.get(Key::User)),
        id: fields.get(Key::Id),
        time: fields.get(Key::Date),
        language: fields.get(Key::Lang),
        text: fields.first(&TEXT),
        retweeted: original.map(|original| (original.get(Key::Id), original.first(&TEXT))),
        versions: fields.get(Key::EditState).get("editTweetIds"),
        truncated: false,
    };
    tweet.emit(context, out);
    true
}
