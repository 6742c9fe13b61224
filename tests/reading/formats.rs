//! What the sample files do not show of each format.

use serde_json::{Value, json};

use super::*;

fn read_json(records: &[Value]) -> Outcome {
    read_as("posts.jsonl", records.iter().map(|record| format!("{record}\n")).collect::<String>())
}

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
    assert_eq!(outcome.records[2].origin.as_deref(), Some("1"));
}

#[test]
fn only_twitters_own_records_get_a_time_from_their_id() {
    let id = "1590000004194304001";
    let outcome = read_json(&[json!({"id_str": id, "text": "a"}), json!({"id": id, "text": "b"})]);
    assert_eq!((outcome.records[0].time, outcome.records[1].time), (Some(1_667_920_516), None));
}

#[test]
fn private_messages_are_never_posts() {
    let status =
        |visibility| json!({"uri": "u", "account": {}, "content": "<p>secret</p>", "visibility": visibility});
    let outcome = read_json(&[
        status("direct"),
        json!({"uri": "b", "account": {}, "content": "", "reblog": status("private")}),
        json!({"event": "update", "payload": status("direct").to_string()}),
        json!({"id_str": "1", "text": "secret", "recipient_id": 5}),
        json!({"direct_message": {"id_str": "1", "text": "secret"}}),
        json!({"data": [{"id": "1", "text": "secret", "event_type": "MessageCreate"}]}),
    ]);
    assert_eq!((outcome.records.len(), outcome.count("skipped", "private")), (0, 6));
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
    let rows = "id,text,lang,date\n1,a,en-GB,2024-01-01\n2,b,de,2024-01-01\n3,c,,2024-01-01\n4,d,en,2024-01-02\n5,e,en,\n";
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
