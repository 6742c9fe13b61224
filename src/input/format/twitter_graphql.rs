//! Tweets as X's GraphQL API gives them to a browser, bare or as Zeeschuimer captures them.

use super::audience;
use super::fields::{Fields, Key};
use super::json::Context;
use super::twitter_v1;
use crate::input::emit::Emitter;
use crate::input::json::Value;

/// Fields that mark a tweet for a circle of friends or for subscribers.
const LIMITED: [&str; 3] = ["trusted_friends_info_result", "exclusivityInfo", "exclusive_tweet_info"];

pub fn read(fields: &Fields<'_>, context: &mut Context<'_>, out: &mut Emitter<'_>) -> bool {
    if !fields.has(Key::Legacy) && !fields.get(Key::Tweet).is_object() {
        return false;
    }
    let result = unwrapped(fields.object);
    let status = Fields::of(result.get("legacy"));
    if !status.has(Key::FullText) {
        return false;
    }
    let mut tweet = twitter_v1::status(&status);
    tweet.object = result;
    tweet.id = tweet.id.or_else(|| result.get("rest_id"));
    tweet.text = fullest_text(result);
    tweet.private = is_private(result);
    let edits = result.get("edit_control");
    tweet.versions = edits.get("edit_control_initial").or_else(|| edits).get("edit_tweet_ids");

    let original = unwrapped(status.object.get("retweeted_status_result").get("result"));
    let original_id = original.get("rest_id").or_else(|| original.get("legacy").get("id_str"));
    if original_id.is_string() {
        tweet.retweeted = Some((original_id, fullest_text(original)));
        tweet.private |= is_private(original);
    }
    tweet.emit(context, out);
    true
}

/// A tweet whose reach X has limited lies one level down, in a `TweetWithVisibilityResults`.
fn unwrapped(result: Value<'_>) -> Value<'_> {
    result.get("tweet").or_else(|| result)
}

fn fullest_text(result: Value<'_>) -> Value<'_> {
    result
        .named("note_tweet.note_tweet_results.result.text")
        .or_else(|| result.get("legacy").get("full_text"))
}

fn is_private(result: Value<'_>) -> bool {
    let user = result.named("core.user_results.result");
    [user.get("legacy"), user.get("privacy"), result.get("user")].into_iter().any(audience::is_protected)
        || result.entries().any(|(name, value)| LIMITED.contains(&name) && value.is_object())
}
