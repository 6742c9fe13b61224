//! `senseflow label`.

mod desk;

use std::collections::BTreeSet;

use desk::{DEMO, Desk};

const RUN: &str = "run posts.jsonl --target jaguar --target mars --target python --senses 2 --out out";

fn demo() -> Desk {
    let desk = Desk::with(DEMO);
    desk.run(RUN);
    desk
}

#[test]
fn a_post_of_the_run_gets_the_label_that_it_had() {
    let desk = Desk::with(DEMO);
    desk.write(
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
        desk.run(&format!("run posts.jsonl {options} --scores --with-text --out out"));
        let inputs = if options.starts_with("plain") { "posts.jsonl plain.txt" } else { "posts.jsonl" };
        desk.run(&format!("label {inputs} --model out --scores --with-text --out again.csv"));
        let [run, again] = ["out/labels.csv", "again.csv"].map(|name| BTreeSet::from_iter(desk.rows(name)));
        assert!(run.len() >= DEMO.lines().count());
        assert_eq!(run.symmetric_difference(&again).next(), None, "{options}");
    }
}

#[test]
fn rows_keep_the_order_of_the_input_on_many_threads() {
    let desk = demo();
    let post =
        |id| format!("{{\"id\": \"{id}\", \"text\": \"a wild jaguar in the rainforest {:80}\"}}\n", "");
    desk.write("a.jsonl", (0..30_000).map(post).collect::<String>());
    desk.write(
        "b.jsonl.zst",
        zstd::encode_all((30_000..60_000).map(post).collect::<String>().as_bytes(), 1).unwrap(),
    );
    desk.write("c.jsonl", (60_000..70_000).map(post).collect::<String>());
    desk.run("label a.jsonl b.jsonl.zst c.jsonl --model out --workers 4 --out new.csv");
    assert!(desk.rows("new.csv").iter().map(|row| row["id"].parse::<u32>().unwrap()).eq(0..70_000));
}

#[test]
fn keep_writes_one_sense_by_id_or_by_a_name_given_after_the_run() {
    let desk = demo();
    let ids = |name: &str, senses: &[&str]| -> BTreeSet<String> {
        let rows = desk.rows(name).into_iter();
        let wanted = rows.filter(|row| row["target"] == "jaguar" && senses.contains(&&*row["sense"]));
        wanted.map(|row| row["id"].clone()).collect()
    };
    desk.run("label posts.jsonl --model out --keep jaguar=2 --out kept.csv");
    assert_eq!(ids("kept.csv", &["2"]), ids("out/labels.csv", &["2"]));
    let kept = desk.rows("kept.csv");
    assert!(kept.len() > 20 && kept.iter().all(|row| row["sense"] == "2" && row["text"].contains("aguar")));

    desk.write("out/names.toml", "[jaguar]\n2 = 'both'\n1 = 'both'");
    desk.run("label posts.jsonl --model out --keep Jaguar=Both --out kept.csv");
    assert_eq!(ids("kept.csv", &["1"]), ids("out/labels.csv", &["1", "2"]));
    assert!(desk.rows("kept.csv").iter().all(|row| row["name"] == "both"));

    assert!(desk.exits(2, "label posts.jsonl --model out --keep jaguar=99").contains("   2  both"));
    assert!(desk.exits(2, "label posts.jsonl --model out --keep jagaur=1").contains("nearest is \"jaguar\""));
}

#[test]
fn explain_names_the_words_that_decided() {
    let desk = demo();
    desk.write("new.txt", "my pet python is a snake, a reptile\nI debug python code and data\n");
    desk.run("label new.txt --model out --explain --out new.csv");
    let rows = desk.rows("new.csv");
    assert_ne!(rows[0]["sense"], rows[1]["sense"]);
    assert!(rows[0]["because"].contains("snake:") && rows[1]["because"].contains("code:"), "{rows:?}");
}

#[test]
fn a_damaged_or_newer_model_is_refused_and_the_output_left_alone() {
    let desk = demo();
    let model = std::fs::read(desk.path("out/model.bin")).unwrap();
    let flipped = |at: usize| [&model[..at], &[model[at] ^ 2], &model[at + 1..]].concat();
    desk.write("new.csv", "earlier");
    for (bytes, cause) in [
        (model[..model.len() / 2].to_vec(), "damaged"),
        (flipped(model.len() / 2), "damaged"),
        (flipped(16), "has format 3"),
        (Vec::new(), "not a senseflow model"),
    ] {
        desk.write("out/model.bin", bytes);
        assert!(desk.exits(1, "label posts.jsonl --model out --out new.csv").contains(cause));
    }
    assert_eq!(desk.read("new.csv"), "earlier");
}

#[test]
fn bad_input_is_reported_and_no_input_is_overwritten() {
    let desk = demo();
    desk.write("cut.jsonl", format!("{DEMO}{{\"id\": \"9\", \"text\": \"a jag"));
    assert!(desk.exits(3, "label cut.jsonl --model out --out new.csv").contains("cut.jsonl:351"));
    assert_eq!(desk.rows("new.csv").len(), DEMO.lines().count());
    desk.exits(2, "label posts.jsonl --model out --out ./posts.jsonl");
    assert_eq!(desk.read("posts.jsonl"), DEMO);
}
