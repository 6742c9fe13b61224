//! A deletion reaches a post under whichever name its input gave it.

mod sandbox;

use sandbox::Sandbox;
use serde_json::{Value, json};

fn live_posts(sandbox: &Sandbox, arguments: &str) -> Value {
    sandbox.ok(&format!("update {arguments} --target kiwi --state state --out out"));
    sandbox.json("out/summary.json")["posts"]["live"].clone()
}

#[test]
fn a_post_without_an_id_keeps_its_name_when_a_copy_of_its_file_comes() {
    let sandbox = Sandbox::new();
    let lines = |count| (1..=count).map(|line| format!("a kiwi in line {line}"));
    for (name, count) in [("log.txt", 5), ("log.txt", 7), ("a.txt", 7)] {
        sandbox.write(name, lines(count));
        assert_eq!(live_posts(&sandbox, name), count);
    }
    sandbox.write("remove", ["log.txt:2", "log.txt:7"]);
    assert_eq!(live_posts(&sandbox, "--remove remove"), 5);
    assert_eq!(live_posts(&sandbox, "a.txt"), 5);
}

#[test]
fn a_deletion_on_one_mastodon_server_takes_the_copies_and_boosts_of_others() {
    let status =
        |id: &str, uri: &str| json!({"id": id, "uri": uri, "account": {}, "content": "<p>a kiwi</p>"});
    let (on_a, on_b) = ("110000000000000001", "110000000000000002");
    let boost = json!({"id": "3", "uri": "boost", "account": {}, "reblog": status(on_b, "gone")});
    for deleted in [on_a, on_b] {
        let sandbox = Sandbox::new();
        sandbox.write("a.jsonl", [status(on_a, "gone"), status("4", "stays")]);
        sandbox.write("b.jsonl", [&status(on_b, "gone"), &boost]);
        sandbox.write("deletion.jsonl", [json!({"event": "delete", "payload": deleted})]);
        assert_eq!(live_posts(&sandbox, "a.jsonl b.jsonl"), 3);
        assert_eq!(live_posts(&sandbox, "deletion.jsonl"), 1, "{deleted}");
        assert_eq!(sandbox.ok("posts a.jsonl b.jsonl deletion.jsonl").lines().count(), 1, "{deleted}");
    }
}

#[test]
fn deleting_any_version_of_an_edited_post_takes_the_retweets_of_all() {
    let tweet = |id: u32, text: &str| serde_json::json!({"id_str": id.to_string(), "text": text, "user": {"screen_name": "a"}});
    let edit = |id: u32, ids: &[&str]| {
        let mut edit = tweet(id, &format!("apple zqxwvut {id}"));
        edit["edit_history"] = serde_json::json!({"initial_tweet_id": "1", "edit_tweet_ids": ids});
        edit
    };
    let retweet = |id: u32, of: &Value| {
        let mut retweet = tweet(id, "RT @a: apple");
        retweet["retweeted_status"] = of.clone();
        retweet
    };
    let versions = [tweet(1, "apple zqxwvut 1"), edit(2, &["1", "2"]), edit(3, &["1", "2", "3"])];
    let retweets = [retweet(11, &versions[0]), retweet(12, &versions[1]), retweet(13, &versions[2])];
    for deleted in 1..=3 {
        let sandbox = Sandbox::new();
        sandbox.write("posts.jsonl", versions.iter().chain(&retweets).chain([&tweet(4, "apple tart")]));
        sandbox.write("ids", [deleted]);
        sandbox.ok("update posts.jsonl --target apple --with-text --state state --out out");
        sandbox.ok("update --remove ids --state state --out out");
        assert_eq!(
            sandbox.labels("out").into_keys().map(|(_, id)| id).collect::<Vec<_>>(),
            ["4"],
            "{deleted}"
        );
        let files = [sandbox.files("state"), sandbox.files("out")];
        assert!(files.iter().flatten().all(|(_, bytes)| memchr::memmem::find(bytes, b"zqxwvut").is_none()));
    }
}

#[test]
fn very_many_posts_under_one_id_are_kept_once_each_and_not_deleted() {
    let sandbox = Sandbox::new();
    let posts = (0..24_000).map(|number| sandbox::post(1, &format!("apple {}", number % 12_000)));
    sandbox.write("posts.jsonl", posts.chain([sandbox::deletion(1)]));
    sandbox.expect(
        "run posts.jsonl --target apple --workers 2 --out out",
        3,
        "12000 different posts share an id",
    );
    assert_eq!(sandbox.json("out/summary.json")["posts"]["live"], 12_000);
}
