//! `--carry` and `--group-column`.

mod sandbox;

use std::collections::BTreeMap;

use parquet::file::reader::SerializedFileReader;
use sandbox::{DEMO, Sandbox, deletion, id_of};
use serde_json::{Value, json};

const FOUND: &str = "--target jaguar --senses 2";
const CARRIED: &str = "--carry user.name --carry Sense --group-column party";

/// The demo's posts with authors and parties. Every seventh has no party.
fn posts() -> Vec<Value> {
    let post = |(at, line): (usize, &str)| {
        let mut post: Value = serde_json::from_str(line).unwrap();
        post["user"] = json!({ "name": format!("=author,\"{at}") });
        post["Sense"] = json!(at);
        post["party"] = if at % 7 == 0 { Value::Null } else { json!(["left", "right"][at % 2]) };
        post
    };
    DEMO.lines().enumerate().map(post).collect()
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("posts.jsonl", posts());
    sandbox
}

/// Checks that groups.csv and group_trends.csv count the rows of the labels.
fn assert_groups_count_the_labels(sandbox: &Sandbox) {
    let mut wanted = BTreeMap::<_, u64>::new();
    for row in sandbox.rows("out/labels.csv") {
        *wanted.entry((row["party"].clone(), row["sense"].clone())).or_default() += 1;
    }
    for file in ["out/groups.csv", "out/group_trends.csv"] {
        let mut found = BTreeMap::<_, u64>::new();
        for row in sandbox.rows(file) {
            *found.entry((row["group"].clone(), row["sense"].clone())).or_default() +=
                row["posts"].parse::<u64>().unwrap();
        }
        assert_eq!(found, wanted, "{file}");
    }
}

#[test]
fn labels_carry_columns_in_every_format_and_groups_count_them() {
    let sandbox = sandbox();
    sandbox.ok(&format!("run posts.jsonl {FOUND} {CARRIED} --out out"));
    assert!(
        sandbox
            .read("out/labels.csv")
            .starts_with("id,target,sense,confidence,topic,user.name,input_Sense,party\n")
    );
    let posts = posts();
    for row in sandbox.rows("out/labels.csv") {
        let at: usize = row["input_Sense"].parse().unwrap();
        assert_eq!((&posts[at]["id"], &row["user.name"]), (&json!(row["id"]), &format!("'=author,\"{at}")));
        assert_eq!(row["party"], posts[at]["party"].as_str().unwrap_or(""));
    }
    assert_groups_count_the_labels(&sandbox);
    for row in sandbox.rows("out/groups.csv").iter().filter(|row| !row["sense"].is_empty()) {
        assert!(row["low"] < row["distinct_share"] && row["distinct_share"] < row["high"], "{row:?}");
    }
    // One group that has all the posts shifts as they do.
    sandbox.ok(&format!("run posts.jsonl {FOUND} --group-column target --out whole"));
    let [group, all] =
        ["group_shifts", "shifts"].map(|file| sandbox.rows(&format!("whole/{file}.csv")).remove(0));
    assert!(
        ["change", "sense", "share_after"].iter().all(|column| group[*column] == all[*column]),
        "{group:?}"
    );

    sandbox.put("new.csv", "text,my party,n\nA wild jaguar,green,\n");
    let label = |out| {
        sandbox
            .command("label new.csv --model out --carry n --out")
            .args([out, "--carry", "my party"])
            .status()
    };
    assert!(label("new.jsonl").unwrap().success() && label("new.parquet").unwrap().success());
    let table = SerializedFileReader::try_from(sandbox.path("new.parquet").as_path()).unwrap();
    for row in [sandbox.json("new.jsonl"), table.into_iter().next().unwrap().unwrap().to_json_value()] {
        assert_eq!((row.get("my party"), row.get("n")), (Some(&json!("green")), Some(&Value::Null)));
    }
    sandbox.expect(&format!("run posts.jsonl {FOUND} --carry partty --out out"), 1, "partty");
}

#[test]
fn updates_keep_the_columns_and_forget_those_of_deleted_posts() {
    let sandbox = sandbox();
    sandbox.ok(&format!("update posts.jsonl {FOUND} {CARRIED} --state state --out out"));
    let post = json!({ "id": "new", "text": "A wild jaguar", "created_at": "2025-03-01", "party": "zzyzx", "user": { "name": "a" }, "Sense": 0 });
    for (record, is_there) in [(post.clone(), true), (deletion(id_of(&post.to_string())), false)] {
        sandbox.write("more.jsonl", [record]);
        sandbox.ok("update more.jsonl --state state --out out");
        assert_groups_count_the_labels(&sandbox);
        for folder in ["out", "state"] {
            let holds = |bytes: &Vec<u8>| bytes.windows(5).any(|part| part == b"zzyzx");
            assert_eq!(sandbox.files(folder).values().any(holds), is_there, "{folder}");
        }
    }
    sandbox.expect(
        "update --carry lang --state state --out out",
        2,
        "its posts carry user.name, Sense, party",
    );
}

#[test]
fn repeats_with_other_values_give_the_same_labels_in_any_order() {
    let (sandbox, mut posts) = (Sandbox::new(), posts());
    for mut repeat in posts.clone() {
        repeat["party"] = json!("changed");
        posts.push(repeat);
    }
    for (out, workers) in [("forward", 1), ("backward", 3)] {
        sandbox.write("posts.jsonl", &posts);
        sandbox.ok(&format!("run posts.jsonl {FOUND} {CARRIED} --workers {workers} --out {out}"));
        posts.reverse();
    }
    sandbox.assert_same_results("forward", "backward");
    assert_eq!(sandbox.read("forward/groups.csv"), sandbox.read("backward/groups.csv"));
}
