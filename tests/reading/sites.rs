//! The exports and captures of Telegram, X's site and Bluesky, and what several platforms have in common.

use super::*;

fn chat(kind: &str, id: u64, text: Value) -> Value {
    let service = json!({"id": 1, "type": "service", "date": "2024-05-01T09:00:00", "text": ""});
    let message = json!({"id": 2, "type": "message", "date": "2024-05-01T10:00:00", "date_unixtime": "1714554000", "text": text});
    json!({"name": "N", "type": kind, "id": id, "messages": [service, message]})
}

#[test]
fn telegram_gives_the_messages_of_public_chats() {
    let pieces = json!(["a ", {"type": "bold", "text": "crane"}, "!"]);
    let mut chats = vec![chat("public_channel", 7, pieces)];
    let private = [
        "personal_chat",
        "saved_messages",
        "bot_chat",
        "private_group",
        "private_supergroup",
        "private_channel",
    ];
    chats.extend(private.map(|kind| chat(kind, 9, json!("secret"))));
    let left = chat("public_supergroup", 8, json!("b"));
    let account = json!({"about": "…", "chats": {"list": chats}, "left_chats": {"list": [left]}});
    chats.push(left);
    for outcome in [read_json(&chats), read_as("result.json", format!("{account:#}"))] {
        assert_eq!(
            (outcome.names(), outcome.texts()),
            (vec!["telegram:7/2", "telegram:8/2"], vec!["a crane!", "b"])
        );
        assert_eq!((outcome.records[0].time, outcome.count("skipped", "private")), (Some(1_714_554_000), 12));
    }
}

#[test]
fn tweets_of_the_graphql_api_are_read_bare_captured_or_in_a_timeline() {
    let long = json!({"rest_id": "1", "legacy": {"full_text": "cut"}, "note_tweet": {"note_tweet_results": {"result": {"text": "long"}}}});
    let limited = json!({"__typename": "TweetWithVisibilityResults", "tweet": long});
    let retweet = json!({"rest_id": "2", "legacy": {"full_text": "RT @a: c…", "retweeted_status_result": {"result": limited}}});
    let edit = json!({"rest_id": "4", "legacy": {"full_text": "a &amp; b"}, "quoted_status_result": {"result": long},
        "edit_control": {"edit_control_initial": {"edit_tweet_ids": ["3", "4"]}}});
    let tweets = [limited, retweet, edit];
    let captured =
        tweets.each_ref().map(|tweet| json!({"id": 9, "source_platform": "twitter.com", "data": tweet}));
    let entries = tweets
        .each_ref()
        .map(|tweet| json!({"content": {"itemContent": {"tweet_results": {"result": tweet}}}}));
    let timeline = json!({"data": {"home": {"instructions": [{"entries": entries}]}}});
    for outcome in [read_json(&tweets), read_json(&captured), read_json(&[timeline])] {
        assert_eq!(outcome.names(), ["1", "2", "superseded 3", "4"]);
        assert_eq!(outcome.texts(), ["long", "long", "", "a & b"]);
        assert_eq!((outcome.records[1].retweet, outcome.records[1].origin.as_deref()), (true, Some("1")));
    }
}

#[test]
fn blueskys_threads_and_record_lists_give_every_post() {
    let uri = |key: &str| format!("at://d/app.bsky.feed.post/{key}");
    let view = |key| json!({"uri": uri(key), "record": {"text": key}});
    let blocked = json!({"uri": uri("x"), "blocked": true});
    let thread = json!({"post": view("a"), "parent": {"post": view("b"), "parent": blocked},
        "replies": [blocked, {"post": view("c"), "replies": [{"post": view("d")}]}]});
    let keys = ["a", "b", "c", "d"];
    let like = json!({"uri": "at://d/app.bsky.feed.like/1", "value": {"subject": {"uri": uri("a")}}});
    let records = keys.map(|key| json!({"uri": uri(key), "value": {"text": key}}));
    let answers = [
        vec![json!({"thread": thread})],
        vec![thread],
        vec![
            json!({"thread": keys.map(|key| json!({"uri": uri(key), "depth": 0, "value": {"post": view(key)}}))}),
        ],
        vec![json!({"records": records, "cursor": "c"}), like],
        records.to_vec(),
    ];
    for answer in answers {
        let outcome = read_json(&answer);
        assert_eq!((outcome.texts(), outcome.names()[3]), (keys.to_vec(), &*uri("d")), "{}", answer[0]);
    }
}

#[test]
fn a_content_warning_goes_before_its_text() {
    let mut warned = status(1, "public");
    warned["spoiler_text"] = json!("birds");
    let boost = json!({"uri": "b", "account": {}, "content": "", "spoiler_text": "", "reblog": warned});
    let note = json!({"id": "n", "attributedTo": "me", "to": "as:Public", "summary": "birds", "content": "<p>a kiwi</p>"});
    assert_eq!(read_json(&[warned, boost, note]).texts(), ["birds\n\na kiwi"; 3]);
    let table = "uri,visibility,spoiler_text,content\nu,public,birds,<p>a kiwi</p>\nv,public,only birds,\n";
    assert_eq!(read_as("posts.csv", table).texts(), ["birds\n\na kiwi", "only birds"]);
}

#[test]
fn reddits_comments_and_submissions_may_share_a_table() {
    let expected = ["Help\n\nit leaks", "A link", "a gasket"];
    for missing in ["", "NA"] {
        let rows = "title,selftext,body\nHelp,it leaks,_\nA link,_,_\nHelp,_,a gasket\n_,_,[removed]\n";
        assert_eq!(read_as("posts.csv", rows.replace('_', missing)).texts(), expected);
    }
    let row = |title, selftext, body| json!({"id": "a", "subreddit": "r", "title": title, "selftext": selftext, "body": body});
    let outcome = read_json(&[row("Help", "it leaks", ""), row("A link", "", ""), row("", "", "a gasket")]);
    assert_eq!((outcome.texts(), outcome.names()), (expected.to_vec(), vec!["t3_a", "t3_a", "t1_a"]));
}

#[test]
fn a_language_is_found_under_each_of_its_codes() {
    let tags = ["id", "in", "he", "iw", "no", "nb-NO", "nn", "tl", "fil", "en-GB", "en"];
    let posts = tags.map(|tag| json!({"text": tag, "lang": tag}));
    for (wanted, found) in [
        ("id", 0..2),
        ("IN", 0..2),
        ("he", 2..4),
        ("no", 4..7),
        ("nb", 4..6),
        ("fil", 7..9),
        ("en_gb", 9..10),
    ] {
        let options = ReadOptions { lang: Some(wanted.into()), ..ReadOptions::default() };
        assert_eq!(read_json_with(&posts, &options).texts(), tags[found], "{wanted}");
    }
}

#[test]
fn an_outbox_or_a_chat_may_be_larger_than_a_record() {
    let padding = "x".repeat(1 << 20);
    let create = |id: usize| {
        let to = if id == 0 { "a friend" } else { "as:Public" };
        json!({"type": "Create", "padding": padding, "object": {"id": id.to_string(), "to": to, "content": "<p>a</p>"}})
    };
    let outbox = json!({"@context": ["c", {"a": "b"}], "type": "OrderedCollection", "orderedItems": (0..34).map(create).collect::<Value>()});
    let mut public = chat("public_channel", 7, json!("a"));
    let message = |id: usize| json!({"id": id, "date": "2024-05-01", "text": "a", "padding": padding});
    public["messages"] = (1..34).map(message).collect();
    let export = json!({"chats": {"list": [public, chat("personal_chat", 8, json!("secret"))]}});
    for (text, last) in [(outbox.to_string(), "33"), (format!("{export:#}"), "telegram:7/33")] {
        let outcome = read_as("export.json", &text);
        assert_eq!(
            (outcome.texts(), outcome.names()[32], outcome.account.damaged()),
            (vec!["a"; 33], last, false)
        );
        let cut = read_as("export.json", &text[..text.len() - 2]);
        assert_eq!((cut.records.len(), cut.account.damaged()), (33, true));
    }
}

#[test]
fn a_post_with_no_language_tag_is_judged_by_its_text() {
    let (english, german) =
        ("the jaguar sleeps in the forest all day", "Der Jaguar schläft den ganzen Tag im Wald");
    let posts = [(english, ""), (german, ""), (german, "und"), (english, "de"), (german, "en")];
    let posts = posts.map(|(text, tag)| json!({"text": text, "lang": tag}));
    let options = ReadOptions { lang: Some("de".into()), ..ReadOptions::default() };
    assert_eq!(read_json_with(&posts, &options).names(), ["posts.jsonl:2", "posts.jsonl:3", "posts.jsonl:4"]);
}
