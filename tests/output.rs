//! The files of the `--out` folder, on the demo sample and on generated posts.

mod sandbox;

use std::collections::BTreeMap;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use parquet::file::reader::SerializedFileReader;
use parquet::record::Field;
use sandbox::{DEMO, Sandbox};
use senseflow::output::senses_file::SensesFile;
use serde_json::{Value, json};

const RUN: &str = "run posts.jsonl --target jaguar --target mars --target python --senses 2 --out out";

#[test]
fn the_demo_job_finds_its_senses_and_its_shift() {
    let sandbox = Sandbox::with("");
    std::fs::create_dir_all(sandbox.path("jobs/demo")).unwrap();
    sandbox.put("jobs/demo/posts.jsonl", DEMO);
    sandbox.put("jobs/demo.toml", include_str!("../jobs/demo.toml"));
    assert!(sandbox.exits(0, "run --config jobs/demo.toml").contains("jaguar shifted between 2024-1"));
    let scores = sandbox.exits(0, "eval --gold jobs/demo/posts.jsonl --labels out/demo/labels.csv --json");
    let scores: Value = serde_json::from_str(&scores).unwrap();
    assert!(scores["mean"]["ami"].as_f64().unwrap() > 0.5, "{scores}");
}

#[test]
fn labels_senses_and_trends_count_the_same_posts() {
    let sandbox = Sandbox::with(DEMO);
    sandbox.exits(0, &format!("{RUN} --period week"));
    let (mut labels, mut trends, mut senses) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
    for row in sandbox.rows("out/labels.csv") {
        *labels.entry((row["target"].clone(), row["sense"].clone())).or_default() += 1;
    }
    for row in sandbox.rows("out/trends.csv") {
        assert_eq!(
            row["period"].parse::<jiff::civil::Date>().unwrap().weekday(),
            jiff::civil::Weekday::Monday
        );
        let posts: u64 = row["posts"].parse().unwrap();
        *trends.entry((row["target"].clone(), row["sense"].clone())).or_default() += posts;
    }
    for target in SensesFile::read(&sandbox.path("out")).unwrap().targets {
        let counts = target.senses.iter().map(|sense| (sense.id.to_string(), sense.posts));
        let counts = counts.chain([(String::new(), target.unlabelled)]).filter(|count| count.1 > 0);
        senses.extend(counts.map(|(id, posts)| ((target.target.clone(), id), posts)));
    }
    assert_eq!(labels.values().sum::<u64>(), DEMO.lines().count() as u64);
    assert_eq!((&trends, &senses), (&labels, &labels));
}

#[test]
fn labels_topics_and_their_trends_count_the_same_posts() {
    let sandbox = Sandbox::with(DEMO);
    sandbox.exits(0, RUN);
    let count = |file: &str| {
        let mut counts = BTreeMap::new();
        for row in sandbox.rows(file).into_iter().filter(|row| !row["sense"].is_empty()) {
            let ids: [u32; 2] = ["sense", "topic"].map(|column| row[column].parse().unwrap());
            let posts: u64 = row.get("posts").map_or(1, |posts| posts.parse().unwrap());
            *counts.entry((row["target"].clone(), ids)).or_default() += posts;
        }
        counts
    };
    let mut described = BTreeMap::<_, u64>::new();
    for target in SensesFile::read(&sandbox.path("out")).unwrap().targets {
        for sense in &target.senses {
            for topic in sense.topics.iter().filter(|topic| topic.posts > 0) {
                described.insert((target.target.clone(), [sense.id, topic.id]), topic.posts);
            }
        }
    }
    assert!(described.len() >= 6);
    assert_eq!((&count("out/labels.csv"), &count("out/topic_trends.csv")), (&described, &described));
}

#[test]
fn a_planted_shift_ranks_first_on_its_day() {
    let sandbox = Sandbox::with("");
    sandbox.exits(
        0,
        "generate --posts 40000 --share 0.15 --start 2024-01-01 --days 30 --shift 2024-01-21 \
         --targets-file targets.txt --out posts.jsonl",
    );
    sandbox.exits(0, "run posts.jsonl --targets-file targets.txt --out out");
    let (targets, shifts) = (sandbox.read("targets.txt"), sandbox.rows("out/shifts.csv"));
    assert_eq!(shifts[0]["target"], targets.lines().next().unwrap());
    assert_eq!(shifts[0]["period"], "2024-01-21");
    assert!(shifts[1..].iter().all(|row| row["change"].parse::<f64>().unwrap() < 0.05), "{shifts:?}");
}

#[test]
fn every_format_holds_the_same_labels_and_only_csv_alters_text() {
    let text = "=HYPERLINK(\"x\"), a jaguar;\r\nin the \u{1b}[2J rainforest";
    let sandbox = Sandbox::with(&format!("{DEMO}{}\n", json!({ "id": "@1 a", "text": text })));
    let run =
        |format: &str| sandbox.exits(0, &format!("{RUN} --with-text --scores --labels-format {format}"));
    run("csv");
    let csv = sandbox.rows("out/labels.csv");
    run("jsonl");
    assert!(!sandbox.path("out/labels.csv").exists());
    let lines: Vec<Value> =
        sandbox.read("out/labels.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    run("parquet");
    let parquet = SerializedFileReader::try_from(sandbox.path("out/labels.parquet").as_path()).unwrap();
    let parquet: Vec<_> = parquet.into_iter().map(Result::unwrap).collect();
    assert_eq!((csv.len(), parquet.len()), (lines.len(), lines.len()));

    for ((csv, line), parquet) in csv.iter().zip(&lines).zip(parquet) {
        for (column, field) in parquet.get_column_iter() {
            let value = match field {
                Field::Str(text) => json!(text),
                Field::Int(number) => json!(number),
                Field::Double(number) => json!(number),
                Field::TimestampMillis(time) => {
                    json!(jiff::Timestamp::from_millisecond(*time).unwrap().to_string())
                }
                _ => Value::Null,
            };
            assert_eq!(value, line[column]);
            match value {
                Value::String(text) if text.starts_with(['=', '@']) => {
                    assert_eq!(csv[column], format!("'{text}"))
                }
                Value::String(text) => assert_eq!(csv[column], text),
                other => assert_eq!(csv[column].parse().ok(), other.as_f64()),
            }
        }
    }
    assert!(lines.iter().any(|line| line["id"] == "@1 a" && line["text"] == text));

    sandbox.exits(0, &format!("{RUN} --labels-format key"));
    let key = |row: &BTreeMap<String, String>| {
        format!("{0} {1} {0}.{2}\n", row["target"], row["id"].replace("'@1 a", "@1_a"), row["sense"])
    };
    let labelled = csv.iter().filter(|row| !row["sense"].is_empty());
    assert_eq!(sandbox.read("out/labels.key"), labelled.map(key).collect::<String>());
}

#[test]
fn a_name_stays_with_its_sense_when_a_new_run_reverses_the_shares() {
    let fewer = |sense: &str| -> String {
        let dropped =
            |(index, line): &(usize, &str)| index % 2 == 0 && line.ends_with(&format!("\"{sense}\"}}"));
        DEMO.lines().enumerate().filter(|line| !dropped(line)).map(|(_, line)| format!("{line}\n")).collect()
    };
    let sandbox = Sandbox::with(&fewer("car"));
    let sense_with = |word: &str| {
        sandbox.exits(0, RUN);
        let mut senses = SensesFile::read(&sandbox.path("out")).unwrap().targets.remove(0).senses.into_iter();
        senses.find(|sense| sense.words.iter().any(|(other, _)| other == word)).unwrap()
    };
    let before = sense_with("car");
    sandbox.put("out/names.toml", format!("[jaguar]\n{} = 'the car'", before.id));
    sandbox.put("posts.jsonl", fewer("animal"));
    let after = sense_with("car");
    assert!(before.share < 0.5 && after.share > 0.5);
    assert_eq!((after.id, &*after.name), (before.id, "the car"));
}

#[test]
fn a_target_that_never_occurs_is_told_with_near_spellings() {
    let printed = Sandbox::with(DEMO).exits(0, "run posts.jsonl --target jagaur --out out");
    assert!(printed.contains("jagaur: It never occurs") && printed.contains("jaguar ("), "{printed}");
}

#[test]
fn the_commonest_words_are_ranked_by_ambiguity() {
    let sandbox = Sandbox::with(DEMO);
    sandbox.exits(0, "run posts.jsonl --top 12 --out out");
    let mut first: Vec<_> =
        sandbox.rows("out/ambiguity.csv")[..3].iter().map(|row| row["target"].clone()).collect();
    first.sort();
    assert_eq!(first, ["jaguar", "mars", "python"]);
}

#[test]
fn senses_of_a_newer_format_are_refused() {
    let sandbox = Sandbox::with("");
    sandbox.put("senses.json", r#"{"version": 2, "targets": "changed"}"#);
    assert!(SensesFile::read(&sandbox.path("")).unwrap_err().to_string().contains("has format 2"));
}

#[test]
fn a_signal_leaves_no_temporary_file() {
    let sandbox = Sandbox::with(DEMO);
    sandbox.ok(RUN);
    let entries = || walkdir::WalkDir::new(sandbox.path("")).into_iter().count();
    let before = entries();
    for arguments in [
        "run - --target mars --out new",
        "label - --model out --out new.csv",
        "graph - --out graph.csv",
        "bench --posts 100000000",
    ] {
        let mut command = sandbox.command(arguments);
        let mut child = command.env("TMPDIR", sandbox.path("")).stdin(Stdio::piped()).spawn().unwrap();
        let (_open, deadline) = (child.stdin.take(), Instant::now() + Duration::from_secs(60));
        while entries() == before && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(5));
        }
        let had_begun = entries() > before;
        Command::new("sh").args(["-c", &format!("kill {}", child.id())]).status().unwrap();
        assert_eq!(
            (had_begun, child.wait().unwrap().signal(), entries()),
            (true, Some(15), before),
            "{arguments}"
        );
    }
}
