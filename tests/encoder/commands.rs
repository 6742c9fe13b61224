//! `run`, `update`, `watch` and `label` with an encoder.

use std::collections::BTreeSet;

use crate::posts;
use crate::sandbox::{Ran, Sandbox, deletion};
use crate::tiny::Tiny;

const JAGUAR: &str = "--target jaguar --encoder tiny";

fn sandbox(count: usize) -> Sandbox {
    let sandbox = Sandbox::with(&posts(0..count));
    Tiny::new(1).save(&sandbox.path("tiny"));
    sandbox
}

fn encoded(sandbox: &Sandbox, out: &str) -> u64 {
    sandbox.json(&format!("{out}/summary.json"))["timings"]["encoded_posts"].as_u64().unwrap()
}

/// How many posts of each meaning have each sense.
fn meanings_by_sense(sandbox: &Sandbox, out: &str) -> Vec<[usize; 2]> {
    let count = |posts: &BTreeSet<(String, String)>| {
        [0, 1].map(|meaning| {
            posts.iter().filter(|post| post.1.parse::<usize>().unwrap() % 2 == meaning).count()
        })
    };
    let mut counts: Vec<_> = sandbox.partition(out).iter().map(count).collect();
    counts.sort_unstable();
    counts
}

#[test]
fn one_meaning_in_two_languages_is_one_sense() {
    let sandbox = sandbox(200);
    sandbox.ok(&format!("run posts.jsonl {JAGUAR} --out out"));
    assert_eq!(meanings_by_sense(&sandbox, "out"), [[0, 100], [100, 0]]);
}

#[test]
fn results_and_vectors_are_the_same_for_any_workers_and_processes() {
    let sandbox = sandbox(300);
    let run = format!("run posts.jsonl {JAGUAR} --scores --encoder-share 1");
    sandbox.ok(&format!("{run} --workers 1 --out one"));
    for (shape, out) in [("--workers 3", "threads"), ("--workers 2 --processes 2", "processes")] {
        sandbox.ok(&format!("{run} {shape} --out {out}"));
        sandbox.assert_same_results("one", out);
        let [one, other] =
            ["one", out].map(|out| std::fs::read(sandbox.path(out).join("vectors.bin")).unwrap());
        assert!(one == other && one.len() > 300 * 88);
    }
}

#[test]
fn a_second_run_and_label_give_the_same_rows_and_the_run_encodes_nothing() {
    let sandbox = sandbox(300);
    let run = format!("run posts.jsonl {JAGUAR} --scores --encoder-share 1 --out out");
    sandbox.ok(&run);
    assert_eq!(encoded(&sandbox, "out"), 300);
    sandbox.copy("out", "first");
    sandbox.ok(&format!("{run} --processes 2"));
    assert_eq!(encoded(&sandbox, "out"), 0);
    sandbox.assert_same_results("first", "out");

    std::fs::remove_file(sandbox.path("out/vectors.bin")).unwrap();
    sandbox.ok("label posts.jsonl --model out --scores --out again.csv");
    let [run, again] = ["out/labels.csv", "again.csv"].map(|name| BTreeSet::from_iter(sandbox.rows(name)));
    assert_eq!(run, again);
}

#[test]
fn beyond_the_sample_only_the_doubtful_share_is_encoded() {
    // Most of these posts have nothing but words that no other post has.
    let sandbox = sandbox(800);
    let mut random = fastrand::Rng::with_seed(1);
    let mut word = || -> String { (0..8).map(|_| random.lowercase()).collect() };
    sandbox.write(
        "vague.jsonl",
        (800..2400).map(|id| crate::sandbox::post(id, &format!("{} jaguar {}", word(), word()))),
    );
    let counts = [0.2, 1.0].map(|share| {
        sandbox.ok(&format!("run posts.jsonl vague.jsonl {JAGUAR} --encoder-share {share} --out {share}"));
        encoded(&sandbox, &share.to_string())
    });
    assert!((900..1250).contains(&counts[0]) && counts[1] == 2400, "{counts:?}");
    sandbox.expect(&format!("run posts.jsonl {JAGUAR} --encoder-share 30 --out out"), 2, "from 0 to 1");
    sandbox.expect("run posts.jsonl --target jaguar --encoder-share 1 --out out", 2, "--encoder");
}

#[test]
fn an_update_encodes_only_new_posts_and_a_deleted_post_takes_its_vectors() {
    let sandbox = sandbox(200);
    let vectors = || std::fs::read(sandbox.path("state/vectors.bin")).unwrap();
    sandbox.ok(&format!("update posts.jsonl {JAGUAR} --encoder-share 1 --state state --out out"));
    let first = vectors();
    sandbox.put("new.jsonl", posts(200..230));
    sandbox.ok("update new.jsonl --state state --out out");
    assert!(encoded(&sandbox, "out") == 30 && vectors().len() > first.len());

    sandbox.write("gone.jsonl", (200..230).map(deletion));
    sandbox.ok("update gone.jsonl --state state --out out --processes 2");
    assert!(encoded(&sandbox, "out") == 0 && vectors() == first);
    sandbox.ok("update --state state --out out --unset encoder --unset encoder-share");
    assert!(!sandbox.path("state/vectors.bin").exists());
}

#[test]
fn answers_in_one_language_teach_the_other_on_any_workers_and_processes() {
    let sandbox = sandbox(1200);
    let name_of = |id: usize| ["car", "cat"][id % 2];
    // These posts are all in English.
    let answers = (0..24).filter(|id| id / 2 % 2 == 0).map(|id| format!("{id},jaguar,{}", name_of(id)));
    sandbox.write("mine.csv", ["id,target,sense".to_owned()].into_iter().chain(answers));
    let run = format!("run posts.jsonl {JAGUAR} --examples mine.csv");
    sandbox.ok(&format!("{run} --workers 1 --out one"));
    let rows = sandbox.rows("one/labels.csv");
    let right = rows.iter().filter(|row| row["name"] == name_of(row["id"].parse().unwrap())).count();
    assert!(right >= 1180, "{right} of 1200");

    sandbox.ok(&format!("{run} --workers 2 --processes 2 --out many"));
    sandbox.assert_same_results("one", "many");
    assert!(sandbox.read("one/questions.csv") == sandbox.read("many/questions.csv"));
    sandbox.ok("label posts.jsonl --model many --out again.csv");
    assert_eq!(BTreeSet::from_iter(sandbox.rows("again.csv")), BTreeSet::from_iter(rows));
    sandbox.ok(&format!("{run} --out one"));
    assert_eq!(encoded(&sandbox, "one"), 0);
}

#[test]
fn watch_labels_arrivals_as_label_would() {
    let sandbox = sandbox(200);
    sandbox.ok(&format!("update posts.jsonl {JAGUAR} --encoder-share 1 --state state --out out"));
    let expected = sandbox.ok_on("label - --model out", &posts(200..201));
    assert_eq!(sandbox.ok_on("watch - --state state --out out", &posts(200..201)), expected);
}

#[test]
fn another_model_than_the_saved_one_is_refused() {
    let sandbox = sandbox(100);
    sandbox.ok(&format!("update posts.jsonl {JAGUAR} --state state --out out"));
    sandbox.copy("tiny", "moved");
    Tiny::new(2).save(&sandbox.path("tiny"));
    let before = sandbox.files("state");
    sandbox.expect("label posts.jsonl --model out", 1, "whose files have changed");
    sandbox.expect("update --state state --out out", 1, "--refit");
    assert!(before == sandbox.files("state"));

    sandbox.ok("label posts.jsonl --model out --encoder moved");
    sandbox.ok("update --state state --out out --encoder moved");
    assert_eq!(encoded(&sandbox, "out"), 0);
    sandbox.ok("update --state state --out out --encoder tiny --refit");
    assert!(encoded(&sandbox, "out") > 0);
    sandbox.ok("label posts.jsonl --model out");
}

#[test]
fn peers_may_keep_the_model_anywhere_but_must_have_the_same() {
    let sandbox = sandbox(100);
    sandbox.copy("tiny", "copy");
    Tiny::new(2).save(&sandbox.path("other"));
    for (second, status) in [("copy", 0), ("other", 1)] {
        sandbox.write("hosts", crate::hosts::free_addresses(2));
        let run = |process, model| {
            let mut command = sandbox.command(&format!("run posts.jsonl --target jaguar --encoder {model} --hosts hosts --process {process} --out out"));
            Ran::from(command.env("SENSEFLOW_SECRET", "a secret for this test only").output().unwrap())
        };
        std::thread::scope(|scope| {
            scope.spawn(|| run(1, second));
            let ran = run(0, "tiny");
            assert!(
                ran.status == status && ran.errors.contains("the model of --encoder") == (status == 1),
                "{ran:?}"
            );
        });
    }
}

#[test]
fn the_model_counts_against_the_memory() {
    let run = "run posts.jsonl --target jaguar --workers 1 --memory 112MiB --out out";
    let sandbox = sandbox(50);
    sandbox.ok(run);
    sandbox.expect(&format!("{run} --encoder tiny"), 2, "as the encoder takes");
}

#[test]
fn long_posts_and_posts_without_their_target_are_labelled() {
    let sandbox = sandbox(0);
    let mut records: Vec<serde_json::Value> =
        posts(0..100).lines().map(|line| line.parse().unwrap()).collect();
    records.push(crate::sandbox::post(100, &format!("{} jaguar engine wheel", "road diesel ".repeat(4_000))));
    records.push(crate::sandbox::post(101, "the wild cat is with this prey in the jungle"));
    records.iter_mut().for_each(|record| record["target"] = "jaguar".into());
    sandbox.write("posts.jsonl", records);
    sandbox.ok("run posts.jsonl --target-column target --encoder tiny --encoder-share 1 --out out");
    assert_eq!(meanings_by_sense(&sandbox, "out"), [[0, 51], [51, 0]]);
}

/// CI runs this, as it downloads a model.
#[test]
#[ignore = "it needs the network"]
fn a_real_model_finds_the_demos_senses() {
    let sandbox = Sandbox::with(crate::sandbox::DEMO);
    sandbox.ok(
        "run posts.jsonl --target-column target --encoder sentence-transformers/all-MiniLM-L6-v2 --out out",
    );
    let gold: std::collections::BTreeMap<String, String> = crate::sandbox::DEMO
        .lines()
        .map(|line| {
            (crate::sandbox::id_of(line), line.parse::<serde_json::Value>().unwrap()["sense"].to_string())
        })
        .collect();
    let senses = sandbox.partition("out");
    let commonest = |posts: &BTreeSet<(String, String)>| {
        let share = |meaning| posts.iter().filter(|post| &gold[&post.1] == meaning).count();
        gold.values().map(share).max().unwrap()
    };
    let right: usize = senses.iter().map(commonest).sum();
    assert!(
        senses.len() <= 12 && right * 100 >= gold.len() * 93,
        "{right} of {} in {} senses",
        gold.len(),
        senses.len()
    );
}
