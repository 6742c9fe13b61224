//! `senseflow label`.

mod sandbox;

use std::collections::BTreeSet;

use sandbox::{DEMO, Sandbox};

const RUN: &str = "run posts.jsonl --target jaguar --target mars --target python --senses 2 --out out";

fn demo() -> Sandbox {
    let sandbox = Sandbox::with(DEMO);
    sandbox.exits(0, RUN);
    sandbox
}

#[test]
fn a_post_of_the_run_gets_the_label_that_it_had() {
    let sandbox = Sandbox::with(DEMO);
    sandbox.put(
        "plain.txt",
        "A JAGUAR's cub, a #python and a Mars bar\n\nmars\nballs of pythons, ball python\n",
    );
    let methods = ["refined", "aggregative", "hyperlex", "pagerank", "chinese-whispers", "maxmax"];
    let words = methods.map(|method| {
        format!(
            "plain.txt --target jaguar --target mars --target ball-python|python|pythons --method {method}"
        )
    });
    for options in words.iter().map(String::as_str).chain(["--target-column target"]) {
        sandbox.exits(0, &format!("run posts.jsonl {options} --scores --with-text --out out"));
        let inputs = if options.starts_with("plain") { "posts.jsonl plain.txt" } else { "posts.jsonl" };
        sandbox.exits(0, &format!("label {inputs} --model out --scores --with-text --out again.csv"));
        let [run, again] =
            ["out/labels.csv", "again.csv"].map(|name| BTreeSet::from_iter(sandbox.rows(name)));
        assert!(run.len() >= DEMO.lines().count());
        assert_eq!(run.symmetric_difference(&again).next(), None, "{options}");
    }
}

#[test]
fn rows_keep_the_order_of_the_input_on_many_threads() {
    let sandbox = demo();
    let post =
        |id| format!("{{\"id\": \"{id}\", \"text\": \"a wild jaguar in the rainforest {:80}\"}}\n", "");
    sandbox.put("a.jsonl", (0..30_000).map(post).collect::<String>());
    sandbox.put(
        "b.jsonl.zst",
        zstd::encode_all((30_000..60_000).map(post).collect::<String>().as_bytes(), 1).unwrap(),
    );
    sandbox.put("c.jsonl", (60_000..70_000).map(post).collect::<String>());
    sandbox.exits(0, "label a.jsonl b.jsonl.zst c.jsonl --model out --workers 4 --out new.csv");
    assert!(sandbox.rows("new.csv").iter().map(|row| row["id"].parse::<u32>().unwrap()).eq(0..70_000));
}

#[test]
fn keep_writes_one_sense_by_id_or_by_a_name_given_after_the_run() {
    let sandbox = demo();
    let ids = |name: &str, senses: &[&str]| -> BTreeSet<String> {
        let rows = sandbox.rows(name).into_iter();
        let wanted = rows.filter(|row| row["target"] == "jaguar" && senses.contains(&&*row["sense"]));
        wanted.map(|row| row["id"].clone()).collect()
    };
    sandbox.exits(0, "label posts.jsonl --model out --keep jaguar=2 --out kept.csv");
    assert_eq!(ids("kept.csv", &["2"]), ids("out/labels.csv", &["2"]));
    let kept = sandbox.rows("kept.csv");
    assert!(kept.len() > 20 && kept.iter().all(|row| row["sense"] == "2" && row["text"].contains("aguar")));

    sandbox.put("out/names.toml", "[jaguar]\n2 = 'both'\n1 = 'both'");
    sandbox.exits(0, "label posts.jsonl --model out --keep Jaguar=Both --out kept.csv");
    assert_eq!(ids("kept.csv", &["1"]), ids("out/labels.csv", &["1", "2"]));
    assert!(sandbox.rows("kept.csv").iter().all(|row| row["name"] == "both"));

    assert!(sandbox.exits(2, "label posts.jsonl --model out --keep jaguar=99").contains("   2  both"));
    assert!(
        sandbox.exits(2, "label posts.jsonl --model out --keep jagaur=1").contains("nearest is \"jaguar\"")
    );
}

#[test]
fn explain_names_the_words_that_decided() {
    let sandbox = demo();
    sandbox.put("new.txt", "my pet python is a snake, a reptile\nI debug python code and data\n");
    sandbox.exits(0, "label new.txt --model out --explain --out new.csv");
    let rows = sandbox.rows("new.csv");
    assert_ne!(rows[0]["sense"], rows[1]["sense"]);
    assert!(rows[0]["because"].contains("snake:") && rows[1]["because"].contains("code:"), "{rows:?}");
}

#[test]
fn a_damaged_or_newer_model_is_refused_and_the_output_left_alone() {
    let sandbox = demo();
    let model = std::fs::read(sandbox.path("out/model.bin")).unwrap();
    let flipped = |at: usize| [&model[..at], &[model[at] ^ 1], &model[at + 1..]].concat();
    sandbox.put("new.csv", "earlier");
    for (bytes, cause) in [
        (model[..model.len() / 2].to_vec(), "damaged"),
        (flipped(model.len() / 2), "damaged"),
        (flipped(16), "has format 3"),
        (Vec::new(), "not a senseflow model"),
    ] {
        sandbox.put("out/model.bin", bytes);
        assert!(sandbox.exits(1, "label posts.jsonl --model out --out new.csv").contains(cause));
    }
    assert_eq!(sandbox.read("new.csv"), "earlier");
}

#[test]
fn bad_input_is_reported_and_no_input_is_overwritten() {
    let sandbox = demo();
    sandbox.put("cut.jsonl", format!("{DEMO}{{\"id\": \"9\", \"text\": \"a jag"));
    assert!(sandbox.exits(3, "label cut.jsonl --model out --out new.csv").contains("cut.jsonl:351"));
    assert_eq!(sandbox.rows("new.csv").len(), DEMO.lines().count());
    sandbox.exits(2, "label posts.jsonl --model out --out ./posts.jsonl");
    assert_eq!(sandbox.read("posts.jsonl"), DEMO);
}

#[test]
fn a_least_confidence_keeps_the_surer_posts() {
    let sandbox = Sandbox::with(sandbox::DEMO);
    sandbox.ok("run posts.jsonl --target jaguar --out out");
    let keep = "label posts.jsonl --model out --keep jaguar=1";
    sandbox.ok(&format!("{keep} --out all.csv"));
    let mut rows = sandbox.rows("all.csv");
    let mut confidences: Vec<String> = rows.iter().map(|row| row["confidence"].clone()).collect();
    confidences.sort();
    let middle = &confidences[rows.len() / 2];
    sandbox.ok(&format!("{keep} --min-confidence {middle} --out sure.csv"));
    rows.retain(|row| row["confidence"] >= *middle);
    assert!(rows.len() < confidences.len() && sandbox.rows("sure.csv") == rows);
    sandbox.expect(&format!("{keep} --min-confidence 90"), 2, "from 0 to 1");
}
