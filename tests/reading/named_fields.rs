//! Naming a field replaces one value, and leaves the platform's rules in force.

use super::*;

fn naming(text: &str, id: &str, time: &str) -> ReadOptions {
    let name = |name: &str| (!name.is_empty()).then(|| name.to_owned());
    ReadOptions {
        text_column: name(text),
        id_column: name(id),
        time_column: name(time),
        ..ReadOptions::default()
    }
}

#[test]
fn a_named_time_leaves_ids_texts_and_deletions_alone() {
    let commit = |operation| json!({"operation": operation, "collection": "app.bsky.feed.post", "rkey": "1", "record": {"text": "a", "createdAt": "2011-03-01"}});
    let mut records = [
        json!({"did": "d", "commit": commit("create")}),
        json!({"did": "d", "commit": commit("delete")}),
        json!({"id_str": "1", "text": "cut…", "extended_tweet": {"full_text": "a &amp; b"}}),
        json!({"id": "a", "subreddit": "r", "body": "[removed]"}),
        status(1, "public"),
        status(2, "direct"),
    ];
    records.iter_mut().for_each(|record| record["seen"] = json!(1_700_000_000));
    let (mut expected, named) =
        (read_json(&records).records, read_json_with(&records, &naming("", "", "seen")));
    expected.iter_mut().filter(|seen| !seen.text.is_empty()).for_each(|seen| seen.time = Some(1_700_000_000));
    assert_eq!(named.texts(), ["a", "", "a & b", "a kiwi"]);
    assert_eq!(named.records, expected);
}

#[test]
fn a_named_text_is_cleaned_as_the_platform_would() {
    let submission = |id, text| json!({"id": id, "subreddit": "r", "title": "T", "selftext": text});
    let mut deleted = submission("c", "regretted");
    deleted["_meta"] = json!({"was_deleted_later": true});
    let records = [submission("a", "x &amp; y"), submission("b", "[removed]"), deleted];
    let outcome = read_json_with(&records, &naming("selftext", "", ""));
    assert_eq!((outcome.names(), outcome.texts()), (vec!["t3_a"], vec!["x & y"]));

    let mut translated = status(1, "public");
    translated["english"] = json!({"text": "<p>a &amp; b</p>"});
    let records = [
        translated,
        json!({"id": "a", "subreddit": "r", "body": "[deleted]", "english": {"text": "gone"}}),
        json!({"data": [{"id": "1", "author_id": "5", "text": "c", "english": {"text": "RT @a: d"}}]}),
    ];
    assert_eq!(read_json_with(&records, &naming("english.text", "", "")).texts(), ["a & b", "d"]);
}

#[test]
fn naming_the_platforms_own_text_still_gives_the_whole_of_it() {
    let tweet = json!({"id_str": "1", "text": "cut…", "extended_tweet": {"full_text": "whole"}});
    assert_eq!(read_json_with(&[tweet], &naming("text", "", "")).texts(), ["whole"]);
    let table = "text,extended_tweet.full_text,notes\ncut…,whole,mine\n";
    for (column, text) in [("text", "whole"), ("notes", "mine")] {
        assert_eq!(try_read_as("posts.csv", table, &naming(column, "", "")).unwrap().texts(), [text]);
    }
}

#[test]
fn a_post_under_a_named_id_goes_with_the_deletion_of_its_own() {
    let outcome = read_json_with(&[json!({"id_str": "1", "text": "a", "row": 7})], &naming("", "row", ""));
    assert_eq!((outcome.names(), outcome.records[0].origin.as_deref()), (vec!["7"], Some("1")));
}
