//! Tweets in the Activity Streams format of Gnip, later Twitter's enterprise APIs.

use super::fields::{Fields, Key};
use super::json::Context;
use super::twitter_v1::Tweet;
use crate::input::account::Cause;
use crate::input::emit::Emitter;
use crate::input::json::Value;

pub fn read(fields: &Fields<'_>, context: &mut Context<'_>, out: &mut Emitter<'_>) -> bool {
    let (activity, object) = (fields.object, fields.get(Key::Object));
    if !object.is_object() || !object.get("id").raw.contains(":search.twitter.com,") {
        return false;
    }
    match activity.get("verb").raw {
        "delete" => out.deleted(tweet_id(object).raw),
        verb @ ("post" | "share") => {
            let tweet = Tweet {
                object: activity,
                id: tweet_id(activity),
                time: activity.get("postedTime"),
                language: activity.get("twitter_lang"),
                text: fullest_text(activity),
                retweeted: if verb == "share" {
                    Some((tweet_id(object), fullest_text(object)))
                } else {
                    None
                },
                ..Tweet::default()
            };
            tweet.emit(context, out);
        }
        _ => out.note(Cause::Event),
    }
    true
}

/// The end of an id such as `tag:search.twitter.com,2005:123`.
fn tweet_id(activity: Value<'_>) -> Value<'_> {
    let id = activity.get("id");
    Value { raw: id.raw.rsplit(':').next().unwrap_or_default(), ..id }
}

fn fullest_text(activity: Value<'_>) -> Value<'_> {
    activity.get("long_object").get("body").or_else(|| activity.get("body"))
}
