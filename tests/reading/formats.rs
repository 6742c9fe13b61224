//! What the sample files do not show of each format.

use super::*;

#[test]
fn an_indented_array_reads_as_its_lines_do() {
    for sample in ["v1_stream", "v2_pages", "v2_flat", "snscrape", "mastodon"] {
        let lines =
            std::fs::read_to_string(format!("{}/tests/inputs/{sample}.jsonl", env!("CARGO_MANIFEST_DIR")))
                .unwrap();
        let records: Vec<Value> =
            serde_json::Deserializer::from_str(&lines).into_iter().map(Result::unwrap).collect();
        let expected = read_json(&records);
        let indented = records.iter().map(|record| format!("{record:#}\n")).collect();
        for text in [format!("{:#}", json!(records)), json!(records).to_string(), indented] {
            let outcome = read_as("posts", text);
            assert_eq!((&outcome.records, outcome.account.damaged()), (&expected.records, false), "{sample}");
        }
    }
}

#[test]
fn an_edit_retracts_earlier_versions_and_keeps_its_origin() {
    let outcome =
        read_json(&[json!({"id": "3", "text": "third", "edit_history_tweet_ids": ["1", "2", "3"]})]);
    assert_eq!(outcome.names(), ["superseded 1", "superseded 2", "3"]);
    assert!(outcome.records.iter().map(|seen| seen.origin.as_deref().unwrap()).eq(["2", "1", "1"]));
}

#[test]
fn only_twitters_own_records_get_a_time_from_their_id() {
    let id = "1590000004194304001";
    let outcome = read_json(&[json!({"id_str": id, "text": "a"}), json!({"id": id, "text": "b"})]);
    assert_eq!((outcome.records[0].time, outcome.records[1].time), (Some(1_667_920_516), None));
}

#[test]
fn a_reddit_submission_is_its_title_and_text() {
    let submission = |text, edited| json!({"id": "a", "subreddit": "r", "title": "Q &amp; A", "selftext": text, "edited": edited});
    let outcome =
        read_json(&[submission("[removed]", json!(false)), submission("more", json!(1_700_000_000.0))]);
    assert_eq!((outcome.names(), outcome.texts()), (vec!["t3_a"; 2], vec!["Q & A", "Q & A\n\nmore"]));
    assert!(outcome.records[0].revision < outcome.records[1].revision);
}

#[test]
fn plain_json_has_usual_or_chosen_names_and_is_taken_as_it_is() {
    let usual =
        read_json(&[json!({"Tweet Id": 5, "Text": "RT @a: b &amp; c", "timestamp": 1_700_000_000_000_u64})]);
    assert_eq!(
        (usual.names(), usual.texts(), usual.records[0].time),
        (vec!["5"], vec!["RT @a: b &amp; c"], Some(1_700_000_000))
    );
    let wrapped = read_json(&[json!({"tweets": [{"text": "a"}, {"text": "a"}]})]);
    assert_eq!(wrapped.names(), ["posts.jsonl:1", "posts.jsonl:2"]);
    let options = ReadOptions {
        text_column: Some("a.b".into()),
        target_column: Some("word".into()),
        ..ReadOptions::default()
    };
    let chosen =
        try_read_as("posts", r#"{"a": {"b": "nested"}, "text": "no", "word": "bank"}"#, &options).unwrap();
    assert_eq!((chosen.texts(), chosen.records[0].target.as_deref()), (vec!["nested"], Some("bank")));
}

#[test]
fn filters_account_for_what_they_leave_out() {
    let rows = "id,text,lang,date\n1,a,en-GB,2024-01-01\n2,b,de,2024-01-01\n3,👍,,2024-01-01\n4,d,en,2024-01-02\n5,e,en,\n";
    let (since, until) = (Some("2024-01-01".into()), Some("2024-01-02".into()));
    let outcome = try_read_as(
        "posts.csv",
        rows,
        &ReadOptions { lang: Some("fr,en".into()), since, until, ..ReadOptions::default() },
    )
    .unwrap();
    assert_eq!(outcome.names(), ["1"]);
    let skipped = json!({"other_language": 1, "no_language": 1, "outside_period": 1, "undated": 1});
    assert_eq!(outcome.account.summary()["causes"]["skipped"], skipped);
}

#[test]
fn long_texts_of_one_second_find_their_own_tweets_in_a_folder() {
    let texts = ["the first part of a long thread goes on", "the second part of a long thread goes on"];
    let tweet = |at: usize| json!({"tweet": {"id_str": at.to_string(), "full_text": format!("@zq {}…", &texts[at][..25]), "created_at": "Tue May 02 10:11:12 +0000 2023"}});
    let note = |at: usize| json!({"noteTweet": {"createdAt": "2023-05-02T10:11:12.000Z", "core": {"text": texts[at]}}});
    let folder = TempDir::new().unwrap();
    write(
        folder.path(),
        "data/tweets.js",
        format!("window.YTD.tweets.part0 = {}", json!([tweet(0), tweet(1)])),
    );
    write(
        folder.path(),
        "data/note-tweet.js",
        format!("window.YTD.note_tweet.part0 = {}", json!([note(1), note(0)])),
    );
    write(
        folder.path(),
        "data/deleted-tweets.js",
        format!("window.YTD.deleted_tweets.part0 = {}", json!([tweet(0)])),
    );
    write(folder.path(), "Your archive.html", "<!doctype html>");
    let outcome = try_read(&[folder.path().into()], &ReadOptions::default()).unwrap();
    assert_eq!((outcome.texts(), outcome.account.damaged()), (texts.to_vec(), false));
}

#[test]
fn senseval_and_semeval_instances_name_their_targets() {
    let senseval = "<corpus><lexelt item=\"bank.n\">\n<instance id=\"b.1\"><answer senseid=\"2\"/>\
        <context>\nR&D at the <head>bank</head>s &amp; caf&eacute;s\n</context></instance></lexelt></corpus>";
    let semeval = "<?xml version=\"1.0\"?><bank.n.test><bank.n.1>One.<TargetSentence>A bank.</TargetSentence>Two.</bank.n.1></bank.n.test>";
    for (xml, id, text) in
        [(senseval, "b.1", "R&D at the banks & cafés"), (semeval, "bank.n.1", "One. A bank. Two.")]
    {
        let expected =
            Seen { name: id.into(), text: text.into(), target: Some("bank.n".into()), ..Seen::default() };
        assert_eq!(read_as("sample", xml).records, [expected]);
        assert_eq!(read_as("sample", &xml[..xml.len() - 30]).count("rejected", "invalid_xml"), 1);
    }
}

#[test]
fn mastodons_events_read_alike_from_a_socket_and_from_http() {
    let events = [
        ("update", status(1, "public").to_string()),
        ("update", status(2, "direct").to_string()),
        ("announcement", json!({"id": "7", "content": "<p>downtime</p>"}).to_string()),
        ("announcement.delete", "7".into()),
        ("delete", "110000000000000001".into()),
    ];
    let socket =
        read_json(&events.each_ref().map(|(event, payload)| json!({"event": event, "payload": payload})));
    let http = events.map(|(event, data)| format!("event: {event}\ndata: {data}\n\n:thump\n")).concat();
    let http = read_as("capture.txt", format!(":)\n{http}"));
    assert_eq!((&http.records, http.account.damaged()), (&socket.records, false));
    let deletion = format!("deleted {}", http.records[0].origin.as_deref().unwrap());
    assert_eq!(http.names(), ["https://a.invalid/1", &deletion]);
    assert_eq!(read_as("posts", ":)\nevent: tonight\n").texts(), [":)", "event: tonight"]);
}

#[test]
fn an_outbox_gives_its_public_and_unlisted_notes() {
    let everyone = "https://www.w3.org/ns/activitystreams#Public";
    let note = |id, to, cc| json!({"id": id, "attributedTo": "me", "to": [to], "cc": [cc], "content": "<p>a &amp; b</p>"});
    let create = |note| json!({"type": "Create", "object": note});
    let items = [
        json!({"type": "Announce", "object": "https://a.invalid/9"}),
        create(note("1", everyone, "followers")),
        create(note("2", "followers", everyone)),
        create(note("3", "followers", "a friend")),
    ];
    let outcome = read_json(&[json!({"orderedItems": items}), note("4", "a friend", "")]);
    assert_eq!((outcome.names(), outcome.texts()), (vec!["1", "2"], vec!["a & b"; 2]));
    assert_eq!(outcome.count("skipped", "private"), 2);
}

#[test]
fn gnip_gives_tweets_under_their_own_ids() {
    let tag = |id| format!("tag:search.twitter.com,2005:{id}");
    let post = json!({"id": tag(1), "verb": "post", "body": "cut…", "long_object": {"body": "a &amp; b"}, "object": {"id": tag(1)}});
    let share = json!({"id": tag(2), "verb": "share", "body": "RT @a: cut…", "object": post});
    let outcome = read_json(&[post, share, json!({"verb": "delete", "object": {"id": tag(1)}})]);
    assert_eq!((outcome.names(), outcome.texts()), (vec!["1", "2", "deleted 1"], vec!["a & b", "a & b", ""]));
    assert_eq!(outcome.records[1].origin.as_deref(), Some("1"));
}

#[test]
fn a_stream_may_have_lengths_or_be_encoded_twice() {
    let tweet = r#"{"id_str": "1", "text": "a \"b\"", "score": -Infinity}"#;
    for text in [format!("{}\r\n{tweet}\r\n", tweet.len()), format!("{}\n", json!(tweet))] {
        let outcome = read_as("stream.txt", text);
        assert_eq!((outcome.texts(), outcome.account.damaged()), (vec!["a \"b\""], false));
    }
    assert!(read_as("stream.txt", "{'text': 'a post'}\n").account.messages()[0].contains("json.dumps"));
}

#[test]
fn a_data_frame_reads_alike_in_each_orientation() {
    let rows =
        [json!({"id_str": "5", "text": "a \"b\"", "n": null}), json!({"id_str": "6", "text": "c", "n": [1]})];
    let frames = [
        json!({"id_str": {"0": "5", "1": "6"}, "text": {"0": "a \"b\"", "1": "c"}, "n": {"0": null, "1": [1]}}),
        json!({"0": rows[0], "1": rows[1]}),
        json!({"columns": ["id_str", "text", "n"], "index": [0, 1], "data": [["5", "a \"b\"", null], ["6", "c", [1]]]}),
        json!({"schema": {}, "data": rows}),
        json!({"posts": [rows[0]], "comments": [rows[1]]}),
    ];
    for frame in frames {
        assert_eq!(read_as("frame.json", format!("{frame:#}")).records, read_json(&rows).records, "{frame}");
    }
}

#[test]
fn edits_are_known_under_each_of_their_names() {
    let outcome = read_json(&[
        json!({"tweet_edit": {"id": "2", "edit_tweet_ids": ["1", "2"]}}),
        json!({"_type": "snscrape.modules.twitter.Tweet", "id": 4, "rawContent": "a", "editState": {"editTweetIds": [3, 4]}}),
        json!({"id": "6", "text": "cut", "note_post": {"text": "long"}, "edit_history_post_ids": ["5", "6"]}),
    ]);
    assert_eq!(outcome.names(), ["superseded 1", "superseded 3", "4", "superseded 5", "6"]);
    assert_eq!(outcome.records[4].text, "long");
}

#[test]
fn a_list_of_posts_with_usernames_is_no_page_of_users() {
    let outcome = read_json(&[json!({"data": [{"username": "a", "tweet": "a post"}]})]);
    assert_eq!(outcome.texts(), ["a post"]);
}

#[test]
fn bluesky_has_views_and_early_deletions() {
    let uri = "at://d/app.bsky.feed.post/1";
    let view = json!({"uri": uri, "record": {"text": "a post"}});
    let outcome = read_json(&[
        json!({"feed": [{"post": view}]}),
        json!({"posts": [view]}),
        json!({"did": "d", "commit": {"type": "d", "collection": "app.bsky.feed.post", "rkey": "1"}}),
    ]);
    assert_eq!(outcome.names(), [uri, uri, &format!("deleted {uri}")]);
}

#[test]
fn reddits_removed_texts_and_subreddits_are_no_posts() {
    let outcome = read_json(&[
        json!({"id": "a", "subreddit": "r", "body": "gone", "_meta": {"was_deleted_later": true}}),
        json!({"id": "b", "subreddit": "r", "body": "[ Removed by moderator ]"}),
        json!({"id": "c", "display_name": "r", "title": "All about r", "created_utc": 1_700_000_000}),
        json!({"id": "t1_d", "subreddit": "r", "body": "kept", "date": "2023-11-14T22:13:20+00:00"}),
    ]);
    assert_eq!((outcome.names(), outcome.records[0].time), (vec!["t1_d"], Some(1_700_000_000)));
}

#[test]
fn an_object_that_breaks_off_costs_only_itself() {
    let record = |id: usize| json!({"id": id, "text": "a } b", "tags": [{"text": "no post"}]});
    let spellings: [fn(&Value) -> serde_json::Result<String>; 2] =
        [serde_json::to_string, serde_json::to_string_pretty];
    for spell in spellings {
        let mut records = [0, 1, 2, 3].map(|id| spell(&record(id)).unwrap());
        for cut in (1..records[1].len() - 1).rev() {
            records[1].truncate(cut);
            let outcome = read_as("posts.json", format!("[\n{}\n]", records.join(",\n")));
            assert_eq!(
                (outcome.names(), outcome.account.damaged()),
                (vec!["0", "2", "3"], true),
                "{}",
                records[1]
            );
        }
    }
}

#[test]
fn reddits_listings_give_their_replies_too() {
    let listing =
        |thing: Value| json!({"kind": "Listing", "data": {"children": [{"kind": "t1", "data": thing}]}});
    let reply = listing(json!({"id": "b", "body": "below", "subreddit": "x", "replies": ""}));
    let page = listing(json!({"id": "a", "body": "above", "subreddit": "x", "replies": reply}));
    assert_eq!(read_json(&[page]).names(), ["t1_a", "t1_b"]);
}

#[test]
fn xml_is_read_in_the_encoding_that_it_declares() {
    let document = |encoding: &str, cafe: &[u8]| {
        let start =
            format!("<?xml version='1.0' encoding='{encoding}'?><lexelt item=\"a\"><instance id=\"1\">");
        [start.as_bytes(), cafe, b"</instance></lexelt>"].concat()
    };
    for (encoding, cafe) in
        [("ISO-8859-1", b"caf\xE9".as_slice()), ("macintosh", b"caf\x8E"), ("UTF-16", "café".as_bytes())]
    {
        assert_eq!(read_as("sample.xml.gz", gzip(document(encoding, cafe))).texts(), ["café"], "{encoding}");
    }
}
