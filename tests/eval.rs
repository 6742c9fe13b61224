//! `senseflow eval` on the files that people bring.

mod sandbox;

use std::collections::BTreeMap;
use std::io::Write;

use sandbox::{Ran, Sandbox};
use serde_json::{Value, json};

const GOLD: &str =
    "id,target,sense\n1,bank,river\n2,bank,river\n3,bank,money\n4,bank,money\n1,mars,bar\n5,mars,planet\n";
const LABELS: &str = "id,target,sense,confidence\n1,bank,1,0.9\n2,bank,1,0.9\n3,bank,1,0.5\n4,bank,2,0.8\n1,mars,1,1\n5,mars,2,1\n";

/// Runs the command with each file, given as an option, a name and its content.
fn eval(files: &[(&str, &str, &[u8])]) -> Ran {
    let (sandbox, mut arguments) = (Sandbox::new(), "eval --json".to_owned());
    for (option, name, content) in files {
        sandbox.put(name, content);
        arguments += &format!(" {option} {name}");
    }
    sandbox.run(&arguments)
}

fn report(files: &[(&str, &str, &[u8])]) -> Value {
    let ran = eval(files);
    assert_eq!(ran.status, 0, "{ran:?}");
    serde_json::from_str(&ran.out).unwrap()
}

fn of_tables(gold: &str, labels: &str) -> Value {
    report(&[("--gold", "gold.csv", gold.as_bytes()), ("--labels", "labels.csv", labels.as_bytes())])
}

#[test]
fn averages_are_over_targets_and_over_instances() {
    let report = of_tables(GOLD, LABELS);
    assert_eq!(report["targets"]["bank"]["purity"], 0.75);
    assert_eq!(report["targets"]["bank"]["paired_f"], 0.4);
    assert_eq!(report["targets"]["mars"]["ami"], 1.0);
    assert_eq!(report["mean"]["purity"], 0.875);
    assert_eq!(report["weighted"]["purity"], 5.0 / 6.0);
    assert_eq!(report["baselines"]["most_frequent_sense"]["weighted"]["purity"], 0.5);
    assert_eq!(report["baselines"]["one_cluster_per_post"]["weighted"]["purity"], 1.0);
}

#[test]
fn every_kind_of_file_gives_the_same_report() {
    let rows = || LABELS.lines().skip(1).map(|line| line.split(',').collect::<Vec<_>>());
    let lines: String = rows()
        .map(|row| format!("{{\"id\":{},\"target\":\"{}\",\"sense\":{}}}\n", row[0], row[1], row[2]))
        .collect();
    let key: String = rows().map(|row| format!("{1} {0} {1}.{2}\r\n", row[0], row[1], row[2])).collect();
    let weighted: String = rows()
        .map(|row| format!("{1}\t{0} unseen/0 s{2}/1 !! a comment\n", row[0], row[1], row[2]))
        .collect();
    let mut zipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    zipped.write_all(key.as_bytes()).unwrap();
    let saved =
        format!("\u{feff}My labels\r\n\r\n{}", LABELS.to_uppercase().replace(',', ";").replace('\n', "\r\n"));
    for (name, content) in [
        ("labels.jsonl", lines.as_bytes()),
        ("labels.key", key.as_bytes()),
        ("answers.txt", key.as_bytes()),
        ("weighted.key", weighted.as_bytes()),
        ("labels.key.gz", &zipped.finish().unwrap()),
        ("saved.csv", saved.as_bytes()),
        ("pandas.csv", LABELS.replace(",bank,", ".0,bank,").as_bytes()),
    ] {
        let report = report(&[("--gold", "gold.csv", GOLD.as_bytes()), ("--labels", name, content)]);
        assert_eq!(report, of_tables(GOLD, LABELS), "{name}");
    }
}

#[test]
fn a_senses_name_may_be_typed_in_any_case() {
    assert_eq!(of_tables(&GOLD.replacen("river", "River ", 1), LABELS), of_tables(GOLD, LABELS));
}

#[test]
fn rows_that_do_not_pair_off_are_counted() {
    let gold = "id,target,sense\n=1,a,x\n2,a,x\n3,a,y\n4,a,y\n4,a,x\n5,a,y\n5,a,y\n6,a,\n";
    let labels = "id,target,sense\n'=1,a,1\n2,a,\n4,a,1\n4,a,2\n5,a,2\n5,a,2\n9,a,1\n1,b,1\n";
    let report = of_tables(gold, labels);
    let expected = json!({
        "gold": 7, "labelled": 3, "missing": 1, "empty": 1, "ambiguous": 2, "unmatched": 2,
        "shared_ids": 2, "gold_without_sense": 1,
    });
    assert_eq!(report["counts"], expected);
    assert_eq!(
        (&report["targets"]["a"]["clusters"], &report["targets"]["a"]["unlabelled"]),
        (&json!(3), &json!(4))
    );
    let ran = eval(&[("--gold", "g.csv", gold.as_bytes()), ("--labels", "l.csv", labels.as_bytes())]);
    assert!(
        ran.errors.contains("1 of 7 gold instances have no row in the labels, such as id `3`"),
        "{ran:?}"
    );
}

#[test]
fn a_split_field_and_a_mapping_key_give_one_recall() {
    let (train, test) = ("w 1 a\nw 2 b\nw 3 b\n", "w 4 a\nw 5 a b\nw 6 a\nw 7 a\n");
    let field: String = [(train, "train"), (test, "test")]
        .iter()
        .flat_map(|(key, split)| key.lines().map(move |line| (line.split(' ').collect::<Vec<_>>(), split)))
        .map(|(row, split)| {
            format!("{}\n", json!({"target": "w", "id": row[1], "senses": row[2..], "split": split}))
        })
        .collect();
    // Instance 6 is right by its label and wrong by its scores; 7 has no label and gets `b`.
    let labels = "id,target,sense,scores\n1,w,1,1:1\n2,w,2,2:1\n3,w,3,3:1\n4,w,1,1:1\n5,w,2,2:1\n6,w,1,1:0.4 2:0.3 3:0.3\n7,w,,\n";
    let labels = ("--labels", "labels.csv", labels.as_bytes());
    let (mapping, whole) = (("--mapping", "mapping.key", train.as_bytes()), format!("{train}{test}"));
    for files in [
        &[("--gold", "gold.jsonl", field.as_bytes()), labels][..],
        &[("--gold", "test.key", test.as_bytes()), labels, mapping],
        &[("--gold", "whole.key", whole.as_bytes()), labels, mapping],
    ] {
        let report = report(files);
        assert_eq!(report["weighted"]["supervised_recall"], 0.5);
        assert_eq!(report["baselines"]["most_frequent_sense"]["weighted"]["supervised_recall"], 0.25);
    }
}

#[test]
fn two_systems_are_compared_on_the_instances_where_they_differ() {
    let key =
        |sense_of: fn(u32) -> u32| (0..30).map(|n| format!("w {n} s{}\n", sense_of(n))).collect::<String>();
    let (gold, blind) = (key(|n| u32::from(n < 6)), key(|_| 0));
    let files = [("--gold", "g.key", &gold), ("--labels", "l.key", &gold), ("--compare", "c.key", &blind)];
    let test = &report(&files.map(|(option, name, key)| (option, name, key.as_bytes())))["mcnemar"];
    assert_eq!((&test["only_labels_right"], &test["only_other_right"]), (&json!(6), &json!(0)));
    assert!((test["p_value"].as_f64().unwrap() - 2.0 / 64.0).abs() < 1e-12);
}

#[test]
fn accuracy_needs_the_texts() {
    assert_eq!(of_tables(GOLD, LABELS)["global_accuracy"], Value::Null);
    let gold = "id,target,sense,text\n1,bank,r,muddy river\n2,bank,r,river reeds\n3,bank,m,loan\n4,bank,m,loan rates\n";
    assert_eq!(of_tables(gold, LABELS)["global_accuracy"], 0.75);
}

#[test]
fn bad_files_are_refused_with_the_place_and_the_cause() {
    for (name, labels, words) in [
        ("l.csv", "id,target,sense,scores\n1,bank,1,1:0.5\n2,bank,1,1:NaN\n", &["l.csv", "3", "1:NaN"][..]),
        ("l.csv", "post,word,meaning\n1,bank,1\n", &["l.csv", "id, target and sense"]),
        ("l.jsonl", "{\"id\":1,\"target\":\"bank\",\"sense\":1}\n{\"id\":2,\"tar", &["l.jsonl", "2"]),
        ("l.key", "bank 1 a\nbank\n", &["l.key", "`bank`", "TARGET ID SENSE"]),
        ("l.csv", "id,sense\n1,1\n", &["`target` column"]),
    ] {
        let ran = eval(&[("--gold", "gold.csv", GOLD.as_bytes()), ("--labels", name, labels.as_bytes())]);
        assert!(ran.status == 1 && words.iter().all(|word| ran.errors.contains(word)), "{ran:?}");
    }
}

#[test]
fn the_table_has_a_column_for_each_measure() {
    let sandbox = Sandbox::new();
    sandbox.put("gold.csv", GOLD);
    sandbox.put("labels.csv", LABELS);
    let table = sandbox.ok("eval --gold gold.csv --labels labels.csv");
    let cells = |line: usize| table.lines().nth(line).unwrap().split_whitespace();
    let bank: BTreeMap<&str, &str> = cells(0).zip(cells(1)).collect();
    assert_eq!(
        [bank["Target"], bank["Posts"], bank["Purity"], bank["Accuracy"]],
        ["bank", "4", "0.750", "-"]
    );
    assert!(!table.contains("-0.000"), "{table}");
}

#[test]
fn a_parquet_file_with_a_damaged_page_is_refused() {
    let mut labels = include_bytes!("inputs/hf_tweets.parquet").to_vec();
    labels[33] = 0;
    let ran = eval(&[("--gold", "gold.csv", GOLD.as_bytes()), ("--labels", "l.parquet", &labels)]);
    assert!(ran.status == 1 && ran.errors.contains("cannot read l.parquet"), "{ran:?}");
}
