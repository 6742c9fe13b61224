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
