//! A deletion reaches a post under whichever name its input gave it, and leaves none of its text.

mod sandbox;

use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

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

/// A state whose one segment is large enough to have rows erased where they lie, and that segment's name.
fn with_a_large_segment(options: &str) -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    let post = |id: u32| {
        let secret = if id % 1000 == 7 { format!("zqxwvut{id} Zqxwvuts @kiwi") } else { String::new() };
        let text = format!("{} w{} and w{} {secret}", ["kiwi", "pear"][id as usize % 2], id % 97, id % 89);
        json!({"id": id, "text": text, "author": secret})
    };
    sandbox.write("posts.jsonl", (0..20_000).map(post));
    sandbox.write("left.jsonl", (0..20_000).filter(|id| id % 1000 != 7).map(post));
    sandbox.write("ids", (7..20_000).step_by(1000));
    sandbox.ok(&format!("update posts.jsonl --target pear {options} --workers 1 --state state --out out"));
    let name = sandbox.json("state/state.json")["state"]["segments"][0]["name"].as_str().unwrap().to_owned();
    (sandbox, name)
}

fn holds_the_secret(sandbox: &Sandbox, folder: &str) -> bool {
    sandbox.files(folder).values().any(|bytes| memchr::memmem::find(bytes, b"qxwvut").is_some())
}

#[test]
fn scattered_deletions_are_erased_from_a_large_segment_where_they_lie() {
    let options = "--method aggregative --no-pca --lemmas --carry author --with-text";
    let (sandbox, segment) = with_a_large_segment(options);
    assert!(holds_the_secret(&sandbox, "state"));
    sandbox.ok("update --remove ids --workers 2 --state state --out out");
    assert!(sandbox.path("state/data").join(&segment).exists());
    assert!(!holds_the_secret(&sandbox, "state") && !holds_the_secret(&sandbox, "out"));

    // A copy is checked in full, and a handle is sought in every row's text.
    sandbox.copy("state", "copy");
    sandbox.ok("update --target kiwi --target @kiwi --state copy --out steps");
    sandbox.ok(&format!("run left.jsonl --target pear --target kiwi --target @kiwi {options} --out once"));
    assert_eq!(sandbox.partition("steps"), sandbox.partition("once"));
}

#[test]
fn an_erasure_that_was_cut_short_is_finished_by_the_next_call() {
    let (sandbox, segment) = with_a_large_segment("");
    let file = format!("state/data/{segment}");
    let before = std::fs::read(sandbox.path(&file)).unwrap();
    sandbox.ok("update --remove ids --state state --out out");
    let after = std::fs::read(sandbox.path(&file)).unwrap();

    let mut state = sandbox.json("state/state.json")["state"].clone();
    let mut segments = state["segments"].as_array_mut().unwrap().iter_mut();
    segments.find(|entry| entry["name"] == segment).unwrap()["erasing"] = true.into();
    let manifest =
        json!({"format": 2, "checksum": crc32fast::hash(state.to_string().as_bytes()), "state": state});
    // Any of the pages may have reached the disk.
    for written in [|_| false, |page: usize| page.is_multiple_of(2), |page: usize| page % 2 == 1] {
        let pages = before.chunks(4096).zip(after.chunks(4096)).enumerate();
        let torn: Vec<&[u8]> =
            pages.map(|(page, (old, new))| if written(page) { new } else { old }).collect();
        sandbox.put(&file, torn.concat());
        sandbox.copy("state", "stopped");
        sandbox.put("stopped/state.json", manifest.to_string());
        sandbox.ok("update --state stopped --out again");
        assert!(std::fs::read(sandbox.path("stopped/data").join(&segment)).unwrap() == after);
        assert!(!sandbox.read("stopped/state.json").contains("\"erasing\": true"));
        assert_eq!(sandbox.labels("again"), sandbox.labels("out"));
        std::fs::remove_dir_all(sandbox.path("stopped")).unwrap();
    }
}

#[test]
fn a_segment_that_a_backup_links_to_is_written_anew() {
    let (sandbox, segment) = with_a_large_segment("");
    std::fs::hard_link(sandbox.path("state/data").join(&segment), sandbox.path("backup")).unwrap();
    let before = std::fs::read(sandbox.path("backup")).unwrap();
    sandbox.ok("update --remove ids --state state --out out");
    assert!(std::fs::read(sandbox.path("backup")).unwrap() == before);
    assert!(!holds_the_secret(&sandbox, "state"));
}

#[test]
fn watch_erases_rows_commit_after_commit() {
    let (sandbox, _) = with_a_large_segment("");
    let mut command = sandbox.command("watch - --refresh 1ms --commit-every 1ms --state state --out out");
    let mut watch =
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let mut input = watch.stdin.take().unwrap();
    for (ids, live) in [(7..10_000, 19_990), (10_007..20_000, 19_980)] {
        ids.step_by(1000).for_each(|id| writeln!(input, "{}", sandbox::deletion(id)).unwrap());
        while sandbox.json("state/state.json")["state"]["live_posts"] != live {
            assert!(watch.try_wait().unwrap().is_none());
            std::thread::sleep(Duration::from_millis(10));
        }
    }
    writeln!(input, "{}", sandbox::post(20_000, "a pear")).unwrap();
    drop(input);
    assert!(watch.wait().unwrap().success());
    assert!(!holds_the_secret(&sandbox, "state"));
    sandbox.copy("state", "copy");
    sandbox.ok("update --state copy --out again");
    assert_eq!(sandbox.labels("again"), sandbox.labels("out"));
}
