//! Teaching, through the binary.

mod sandbox;

use std::collections::BTreeMap;

use sandbox::{DEMO, Sandbox, deletion, post};
use serde_json::Value;

const RUN: &str = "run posts.jsonl --target jaguar --out out";

/// The true sense of each post with `target`, by id.
fn truth(posts: &str, target: &str) -> BTreeMap<String, String> {
    let records = posts.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let field = |record: &Value, name: &str| record[name].as_str().unwrap().to_owned();
    let ours = records.filter(|record| record["target"] == target);
    ours.map(|record| (field(&record, "id"), field(&record, "sense"))).collect()
}

/// The `name` of each id in a file of labels.
fn names(sandbox: &Sandbox, file: &str) -> BTreeMap<String, String> {
    sandbox.rows(file).into_iter().map(|row| (row["id"].clone(), row["name"].clone())).collect()
}

/// Fills in questions.csv as a spreadsheet would, with each id changed by `spell`. Returns the ids.
fn answer_questions(sandbox: &Sandbox, spell: fn(&str) -> &str) -> Vec<String> {
    let (rows, truth) = (sandbox.rows("out/questions.csv"), truth(DEMO, "jaguar"));
    let mut file =
        csv::WriterBuilder::new().delimiter(b';').from_path(sandbox.path("out/questions.csv")).unwrap();
    file.write_record(["id", "target", "text", "sense"]).unwrap();
    for row in &rows {
        file.write_record([spell(&row["id"]), &row["target"], &row["text"], &truth[&row["id"]]]).unwrap();
    }
    rows.into_iter().map(|row| row["id"].clone()).collect()
}

fn accuracy(found: &BTreeMap<String, String>) -> f64 {
    let truth = truth(DEMO, "jaguar");
    truth.iter().filter(|(id, sense)| found.get(*id) == Some(sense)).count() as f64 / truth.len() as f64
}

#[test]
fn filled_in_questions_are_kept_and_teach_even_with_rounded_ids() {
    let sandbox = Sandbox::with(DEMO);
    sandbox.ok(RUN);
    sandbox.put("out/examples.csv", "Note;ID;Target;Sense\r\nmine, all mine;1003;Ｊaguar;car\r\n");
    let mut asked = answer_questions(&sandbox, |id| id);
    sandbox.expect(RUN, 0, "the answers in questions.csv (10) are now in");
    asked.extend(answer_questions(&sandbox, |_| "1.59E+18"));
    sandbox.ok(RUN);
    let (labels, kept) = (sandbox.read("out/labels.csv"), sandbox.rows("out/examples.csv"));
    assert_eq!((kept.len(), &*kept[0]["Note"]), (21, "mine, all mine"));

    assert_eq!(sandbox.run(&format!("{RUN} --workers 3")).errors, "");
    assert!(labels == sandbox.read("out/labels.csv"));
    assert!(accuracy(&names(&sandbox, "out/labels.csv")) > 0.95);
    for row in sandbox.rows("out/labels.csv").iter().filter(|row| asked.contains(&row["id"])) {
        assert_eq!(row["confidence"], "1.000");
    }
    let next = sandbox.rows("out/questions.csv");
    assert!(
        next.len() == 10 && next.iter().all(|row| !asked.contains(&row["id"]) && row["sense"].is_empty())
    );
}

#[test]
fn questions_that_cannot_be_read_are_left_alone() {
    let sandbox = Sandbox::with(DEMO);
    sandbox.ok(RUN);
    let filled = "id,target,text,my answer\n1003,jaguar,The Jaguar E-Type,car\n";
    sandbox.put("out/questions.csv", filled);
    sandbox.expect(RUN, 2, "out/questions.csv has no column `sense`");
    assert_eq!(sandbox.read("out/questions.csv"), filled);
}

#[test]
fn an_answered_post_gets_its_answer_under_any_method_and_outside_the_sample() {
    let sandbox = Sandbox::new();
    sandbox.generate("--posts 2500 --targets 1 --share 0.9");
    for method in ["refined", "hyperlex"] {
        let run = format!("run posts.jsonl --targets-file targets.txt --method {method}");
        sandbox.ok(&format!("{run} --out first"));
        // Answers that no learner would agree with, in more senses than a found model can have.
        let rows = sandbox.rows("first/labels.csv");
        let answers: Vec<_> = rows.iter().step_by(50).zip((0..20).cycle()).collect();
        let lines = answers.iter().map(|(row, n)| format!("{},{},s{n}", row["id"], row["target"]));
        sandbox.write("mine.csv", ["id,target,sense".to_owned()].into_iter().chain(lines));
        sandbox.ok(&format!("{run} --examples mine.csv --workers 1 --out one"));
        sandbox.ok(&format!("{run} --examples mine.csv --workers 3 --out three"));
        sandbox.assert_same_results("one", "three");
        assert!(sandbox.read("one/questions.csv") == sandbox.read("three/questions.csv"));
        let found = names(&sandbox, "one/labels.csv");
        assert!(rows.len() > 2000 && answers.iter().all(|(row, n)| found[&row["id"]] == format!("s{n}")));
        sandbox.ok("label posts.jsonl --model one --out again.csv");
        assert!(names(&sandbox, "again.csv") == found);
    }
}

#[test]
fn several_processes_learn_and_ask_as_one_does() {
    let sandbox = Sandbox::with(DEMO);
    sandbox.ok(RUN);
    answer_questions(&sandbox, |id| id);
    sandbox.put("out/names.toml", "[jaguar]\nteam = { words = ['nfl', 'jacksonville'] }\n");
    sandbox.copy("out", "many");
    sandbox.copy("out", "updated");
    sandbox.ok(RUN);
    sandbox.ok("run posts.jsonl --target jaguar --processes 3 --out many");
    sandbox.ok("update posts.jsonl --target jaguar --processes 2 --state state --out updated");
    sandbox.assert_same_results("out", "many");
    assert_eq!(sandbox.rows("out/examples.csv").len(), 10);
    for out in ["many", "updated"] {
        assert!(names(&sandbox, &format!("{out}/labels.csv")) == names(&sandbox, "out/labels.csv"), "{out}");
        for file in ["questions.csv", "examples.csv"] {
            assert_eq!(sandbox.read(&format!("{out}/{file}")), sandbox.read(&format!("out/{file}")));
        }
    }
}

#[test]
fn one_correction_does_not_give_a_whole_sense_away() {
    let sandbox = Sandbox::with(DEMO);
    sandbox.put("out/examples.csv", "target,sense,id\njaguar,other,1003\n");
    sandbox.ok(RUN);
    let found = names(&sandbox, "out/labels.csv");
    assert_eq!(found["1003"], "other");
    let others = found.values().filter(|name| *name == "other").count();
    assert!(others < 15, "{others}");
}

#[test]
fn texts_of_your_own_define_a_sense_that_was_not_found() {
    let sandbox = Sandbox::with(DEMO);
    let texts = ["Fender Jaguar guitar with new pickups", "my Jaguar guitar and a Fender amp"];
    sandbox.write(
        "mine.jsonl",
        texts.map(|text| serde_json::json!({"target": "jaguar", "sense": "guitar", "text": text})),
    );
    sandbox.ok(&format!("{RUN} --examples mine.jsonl"));
    let kept = sandbox.ok_on(
        "label - --model out --keep jaguar=guitar",
        "He plays a Fender Jaguar guitar\nA jaguar hunts by the river\n",
    );
    assert!(kept.contains("Fender") && !kept.contains("river"), "{kept}");
}

#[test]
fn slips_are_reported_with_file_and_line() {
    let sandbox = Sandbox::with(DEMO);
    for (rows, status, message) in [
        (
            "jaguar,car,1003\njaguar,cat,1003",
            2,
            "mine.csv:3: this post is \"cat\" here, and \"car\" in mine.csv:2",
        ),
        ("jaguar,car,1003\njaguar,Car,1004", 2, "mine.csv:3: the sense \"Car\" is \"car\" in mine.csv:2"),
        ("jaguar,car,", 2, "mine.csv:2: the row has a sense but neither"),
        ("jaguar,,7\njaguar,car,99", 0, "mine.csv:3: no post with \"jaguar\" has the id \"99\""),
        ("jagaur,car,1003", 0, "mine.csv:2: \"jagaur\" is not a target"),
    ] {
        sandbox.put("mine.csv", format!("target,sense,id\n{rows}\n"));
        sandbox.expect(&format!("{RUN} --examples mine.csv"), status, message);
    }
}

#[test]
fn rules_give_words_and_topics_to_senses() {
    let sandbox = Sandbox::with(DEMO);
    sandbox.ok(&format!("{RUN} --with-text"));
    let before = sandbox.rows("out/labels.csv");
    let has = |row: &BTreeMap<String, String>, word| {
        row["text"].to_lowercase().split(|letter: char| !letter.is_alphanumeric()).any(|other| other == word)
    };
    let electric = before.iter().find(|row| has(row, "electric")).unwrap();
    let cubs = before.iter().find(|row| has(row, "cubs")).unwrap();
    let rules = format!(
        "[jaguar]\n{} = 'car'\ncar = {{ not = ['logo'] }}\nev = {{ words = ['Electric'] }}\nyoung = {{ topics = [{}, 99] }}",
        electric["sense"], cubs["topic"]
    );
    sandbox.put("out/names.toml", rules);
    sandbox.expect(RUN, 0, "moves topic 99 of jaguar");
    let found = names(&sandbox, "out/labels.csv");
    for row in &before {
        let name = &found[&row["id"]];
        if has(row, "electric") {
            assert_eq!(name, "ev");
        } else if row["topic"] == cubs["topic"] {
            assert_eq!(name, "young");
        }
        assert!(!has(row, "logo") || name != "car");
    }
    assert!(found.values().filter(|name| *name == "car").count() > 15, "{found:?}");
    let mut sense_of_topic = BTreeMap::new();
    for row in sandbox.rows("out/labels.csv") {
        assert_eq!(*sense_of_topic.entry(row["topic"].clone()).or_insert(row["sense"].clone()), row["sense"]);
    }
}

#[test]
fn teaching_holds_through_updates_and_forgets_deleted_posts() {
    let sandbox = Sandbox::with(DEMO);
    sandbox.ok("update posts.jsonl --target jaguar --state state --out out");
    let untaught = sandbox.labels("out");
    let texts = sandbox.rows("out/questions.csv");
    let asked = answer_questions(&sandbox, |id| id);
    sandbox.ok("update --state state --out out");
    assert!(accuracy(&names(&sandbox, "out/labels.csv")) > 0.9);
    std::fs::rename(sandbox.path("out/examples.csv"), sandbox.path("aside.csv")).unwrap();
    sandbox.expect("update --state state --out elsewhere", 1, "examples.csv");
    sandbox.ok("update --state state --out out");
    assert!(sandbox.labels("out") == untaught);
    std::fs::rename(sandbox.path("aside.csv"), sandbox.path("out/examples.csv")).unwrap();
    sandbox.ok("update --state state --out out");

    let waiting = sandbox.rows("out/questions.csv").remove(0);
    let news = [deletion(&asked[0]), deletion(&waiting["id"]), post(1, "My Jaguar is an electric car")];
    sandbox.write("news.jsonl", news);
    sandbox.expect("update news.jsonl --state state --out elsewhere", 0, "examples.csv:2: no post with");
    sandbox.ok("update --state state --out out");
    assert_eq!(names(&sandbox, "out/labels.csv")["1"], "car");
    for (name, bytes) in sandbox.files("out").into_iter().chain(sandbox.files("state")) {
        for text in [&texts[0]["text"], &waiting["text"]] {
            assert!(memchr::memmem::find(&bytes, text.as_bytes()).is_none(), "{name:?} has {text}");
        }
    }

    let line = post(2, "A jaguar and her cubs crossed the river").to_string() + "\n";
    let printed = sandbox.ok_on("watch - --state state --out out", &line);
    let name = &names(&sandbox, "out/labels.csv")["2"];
    assert!(!["car", ""].contains(&name.as_str()) && printed.contains(name), "{printed}");
}
