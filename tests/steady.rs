//! Updates that cost what changed, and senses and names that stay put.

mod sandbox;

use std::collections::BTreeMap;

use sandbox::{Sandbox, deletion, id_of, post};
use serde_json::Value;

const STATE: &str = "--state state --out out";

/// Writes four steps that add, delete and repeat posts, and for each the posts that are live after it.
fn write_steps(sandbox: &Sandbox) {
    let records = sandbox.generate("--posts 4000 --targets 3 --share 0.2");
    let is_deleted = |at: &usize| at.is_multiple_of(9) && *at < 3000;
    sandbox.write("0.jsonl", &records[..3000]);
    sandbox.write("1.jsonl", &records[3000..3050]);
    sandbox.write("2.jsonl", (0..3000).filter(is_deleted).map(|at| deletion(id_of(&records[at]))));
    sandbox.write("3.jsonl", &records[2900..]);
    for (step, end) in [3000, 3050, 3050, 4000].into_iter().enumerate() {
        let live = (0..end).filter(|at| step < 2 || !is_deleted(at));
        sandbox.write(&format!("live-{step}.jsonl"), live.map(|at| &records[at]));
    }
}

#[test]
fn the_papers_methods_go_on_from_their_stored_evidence_to_what_a_run_finds() {
    let sandbox = Sandbox::new();
    write_steps(&sandbox);
    let methods = [
        "aggregative --no-pca --max-nodes 150",
        "aggregative --edges local",
        "aggregative --depth 2 --max-nodes 400",
        "hyperlex",
    ];
    for (number, method) in methods.into_iter().enumerate() {
        let options = format!("--targets-file targets.txt --filter stopwords --method {method}");
        for step in 0..4 {
            sandbox.ok(&format!(
                "update {step}.jsonl {options} --workers {} --state {number} --out out",
                step % 3 + 1
            ));
            if step > 0 {
                sandbox.ok(&format!("run live-{step}.jsonl {options} --out once"));
                assert!(sandbox.partition("out") == sandbox.partition("once"), "{method} at step {step}");
            }
        }
    }
}

#[test]
fn amended_results_are_those_of_labelling_everything_and_changes_lead_to_them() {
    let sandbox = Sandbox::new();
    write_steps(&sandbox);
    let mut database = BTreeMap::new();
    for step in 0..4 {
        sandbox.ok(&format!("update {step}.jsonl --targets-file targets.txt --with-text {STATE}"));
        let changes = sandbox.rows("out/changes.csv");
        assert!(step != 1 || (1..50).contains(&changes.len()), "50 new posts change no old row");
        for mut row in changes {
            let (key, change) = ((row["target"].clone(), row["id"].clone()), row.remove("change").unwrap());
            assert_eq!(database.contains_key(&key), change != "added", "{row:?}");
            if change == "removed" {
                assert_eq!(row["text"], "");
                database.remove(&key);
            } else {
                database.insert(key, row);
            }
        }
        let labels = sandbox.rows("out/labels.csv").into_iter();
        assert!(
            database == labels.map(|row| ((row["target"].clone(), row["id"].clone()), row)).collect(),
            "step {step}"
        );

        // Other columns make it label every post again, with the same senses.
        sandbox.copy("state", &format!("copy-{step}"));
        for options in ["--scores", "--unset scores"] {
            sandbox.ok(&format!("update {options} --state copy-{step} --out whole"));
        }
        sandbox.assert_same_results("out", "whole");
        assert_eq!(sandbox.read("out/trends.csv"), sandbox.read("whole/trends.csv"));
    }
    sandbox.ok(&format!("update --refit {STATE}"));
    sandbox.ok("run live-3.jsonl --targets-file targets.txt --out once");
    assert!(sandbox.partition("out") == sandbox.partition("once"));
}

/// Posts about `jaguar` on one subject, which has 30 words of its own and a few that stand beside the target.
fn posts_on(subject: &str, ids: std::ops::Range<u64>) -> Vec<Value> {
    let text = |id: u64| {
        let mut random = fastrand::Rng::with_seed(id);
        let mut word =
            |kind: char, choices: u8| format!("{kind}{}{subject}", (b'a' + random.u8(..choices)) as char);
        let (before, after) = (word('x', 6), word('y', 6));
        let others: Vec<String> = (0..7).map(|at| word(['k', 'z'][at % 2], 15)).collect();
        format!("{} {before} jaguar {after} {}", others[..3].join(" "), others[3..].join(" "))
    };
    ids.map(|id| post(id, &text(id))).collect()
}

fn two_subjects(sandbox: &Sandbox, file: &str, cars: u64, cats: u64) {
    sandbox.write(file, [posts_on("car", 0..cars), posts_on("pet", 1000..1000 + cats)].concat());
}

/// The name of each post, by its id.
fn names(sandbox: &Sandbox) -> BTreeMap<u64, String> {
    sandbox
        .rows("out/labels.csv")
        .into_iter()
        .map(|row| (row["id"].parse().unwrap(), row["name"].clone()))
        .collect()
}

fn name_the_subjects(sandbox: &Sandbox) {
    let labels = sandbox.labels("out");
    let [car, cat] = ["0", "1000"].map(|id| &labels[&("jaguar".into(), id.into())]);
    assert_ne!(car, cat);
    sandbox.put("out/names.toml", format!("[jaguar]\n{car} = 'car'\n{cat} = 'cat'\n"));
}

#[test]
fn a_new_meaning_gets_a_new_sense_and_the_others_stay() {
    let sandbox = Sandbox::new();
    two_subjects(&sandbox, "old.jsonl", 300, 200);
    sandbox.ok(&format!("update old.jsonl --target jaguar {STATE}"));
    let before = sandbox.labels("out");
    sandbox.write("new.jsonl", posts_on("nfl", 2000..2100));
    let table = sandbox.ok(&format!("update new.jsonl {STATE}"));
    let after = sandbox.labels("out");
    assert!(before.iter().all(|(post, sense)| after[post] == *sense));
    let born: Vec<_> =
        after.iter().filter(|(post, _)| !before.contains_key(post)).map(|(_, sense)| sense).collect();
    assert!(
        born.iter().all(|sense| *sense == born[0]) && !before.values().any(|sense| sense == born[0]),
        "{born:?}"
    );
    assert!(table.contains(&format!("sense {} was born", born[0])), "{table}");
    sandbox.ok("label new.jsonl --model out --out again.csv");
    assert!(sandbox.rows("again.csv").iter().all(|row| row["sense"] == *born[0]));
}

#[test]
fn a_deleted_word_leaves_senses_that_are_kept() {
    let sandbox = Sandbox::new();
    let mut posts = posts_on("car", 0..200);
    posts.extend(
        (500..530)
            .map(|id| {
                post(id, &format!("zqxwvut jaguar zqxwvut {}", posts[id - 500]["text"].as_str().unwrap()))
            })
            .collect::<Vec<_>>(),
    );
    sandbox.write("posts.jsonl", posts);
    sandbox.ok(&format!("update posts.jsonl --target jaguar {STATE}"));
    let (before, holds) = (sandbox.labels("out"), |folder| {
        sandbox.files(folder).values().any(|bytes| memchr::memmem::find(bytes, b"zqxwvut").is_some())
    });
    assert!(sandbox.read("out/senses.json").contains("zqxwvut"));
    sandbox.write("gone.jsonl", (500..530).map(deletion));
    sandbox.ok(&format!("update gone.jsonl {STATE}"));
    assert!(!holds("state") && !holds("out"));
    assert!(sandbox.labels("out").iter().all(|(post, sense)| before[post] == *sense));
}

#[test]
fn names_stay_with_their_posts_through_a_run_for_another_target() {
    let sandbox = Sandbox::new();
    two_subjects(&sandbox, "first.jsonl", 300, 100);
    two_subjects(&sandbox, "second.jsonl", 100, 300);
    sandbox.ok("run first.jsonl --target jaguar --out out");
    name_the_subjects(&sandbox);
    sandbox.ok("run first.jsonl --target kacar --out out");
    for options in ["", " --refit"] {
        sandbox.ok(&format!("run second.jsonl --target jaguar --out out{options}"));
        assert!(
            names(&sandbox).iter().all(|(id, name)| name == if *id < 1000 { "car" } else { "cat" }),
            "{options}"
        );
    }
}

#[test]
fn a_name_passes_to_what_splits_off_and_not_to_what_is_merged() {
    let sandbox = Sandbox::new();
    two_subjects(&sandbox, "posts.jsonl", 300, 200);
    sandbox.ok(&format!("update posts.jsonl --target jaguar {STATE}"));
    name_the_subjects(&sandbox);
    sandbox.ok(&format!("update --senses 4 {STATE}"));
    assert!(names(&sandbox).iter().all(|(id, name)| name == if *id < 1000 { "car" } else { "cat" }));
    sandbox.expect(&format!("update --senses 1 {STATE}"), 0, "the name \"car\" is unused");
    assert!(names(&sandbox).values().all(String::is_empty));
}
