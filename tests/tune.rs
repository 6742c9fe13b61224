//! `senseflow tune` on instances whose senses use different words.

mod sandbox;

use std::path::Path;

use sandbox::Sandbox;
use serde_json::{Value, json};

/// Gold instances of three targets. `test_sense` gives the test split's label for a true sense.
fn instances(test_sense: fn(usize) -> usize) -> Vec<Value> {
    const TOPICS: [[&str; 6]; 3] = [
        ["river", "water", "fish", "boat", "mud", "reed"],
        ["money", "loan", "rate", "debt", "cash", "fee"],
        ["plane", "wing", "turn", "pilot", "sky", "angle"],
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let instance = |number: usize| {
        let (target, sense, train) = (["bank", "shore", "vault"][number % 3], number / 3 % 3, number < 180);
        let mut words = TOPICS[sense];
        random.shuffle(&mut words);
        let text = format!("{target} {}", words[..4].join(" "));
        let (sense, split) = if train { (sense, "train") } else { (test_sense(sense), "test") };
        let sense = format!("s{sense}");
        json!({"id": format!("p{number}"), "target": target, "text": text, "sense": sense, "split": split})
    };
    (0..240).map(instance).collect()
}

fn with_gold() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("gold.jsonl", instances(|sense| sense));
    sandbox
}

const HUBS: &str = "--method pagerank --filter stopwords --max-edge-weight 0.9 --grid hubs=1,3 --json";

#[test]
fn it_tunes_on_some_targets_and_reports_on_the_others() {
    let sandbox = with_gold();
    let tuned = sandbox.ok_json(&format!("tune gold.jsonl {HUBS} --by ami,entropy,recall"));
    assert_eq!((&tuned["tuned_on"], &tuned["reported_on"]), (&json!(["bank", "shore"]), &json!(["vault"])));
    for criterion in ["ami", "entropy", "recall"] {
        assert_eq!(tuned["best"][criterion]["options"]["hubs"], 3);
        assert_eq!(tuned["best"][criterion]["held_out"], json!({"ami": 1.0, "entropy": 0.0, "recall": 1.0}));
    }
    assert_eq!(
        sandbox.ok_json(&format!("tune gold.jsonl {HUBS} --by ami,entropy,recall --workers 3")),
        tuned
    );
}

#[test]
fn the_test_split_has_no_say_in_the_choice() {
    let sandbox = with_gold();
    sandbox.write("swapped.jsonl", instances(|sense| (sense + 1) % 3));
    let [right, swapped] = ["gold.jsonl", "swapped.jsonl"]
        .map(|file| sandbox.ok_json(&format!("tune {file} --test {file} {HUBS}")));
    assert_eq!(right["settings"], swapped["settings"]);
    assert_eq!(right["best"]["recall"]["held_out"]["recall"], 1.0);
    assert_eq!(swapped["best"]["recall"]["held_out"]["recall"], 0.0);
}

#[test]
fn the_config_file_gives_a_run_with_the_reported_score() {
    let sandbox = with_gold();
    for method in
        ["refined", "aggregative --grid sigma=0.1,0.2", "hyperlex --grid min-edge-count=9,12", "maxmax"]
    {
        let options = format!("--filter stopwords --by f-score --out best.toml --json --method {method}");
        let tuned = sandbox.ok_json(&format!("tune gold.jsonl --test gold.jsonl {options}"));
        sandbox.ok("run gold.jsonl --target-column target --config best.toml --out out");
        let scored = sandbox.ok_json("eval --gold gold.jsonl --labels out/labels.csv --json");
        let reported = tuned["best"]["f-score"]["held_out"]["f-score"].as_f64().unwrap();
        assert!((reported - scored["weighted"]["f_score"].as_f64().unwrap()).abs() < 1e-6, "{method}");
    }
}

#[test]
fn mistakes_are_named_before_any_work() {
    let sandbox = with_gold();
    sandbox.put("one.csv", "id,target,text,sense\n1,bank,river bank,a\n2,bank,bank loan,b\n");
    sandbox.put("bare.csv", "id,target,sense\n1,bank,a\n");
    for (arguments, status, message) in [
        ("gold.jsonl --method hyperlex --grid sigma=0.5", 2, "hyperlex has no --sigma"),
        ("gold.jsonl --grid sigma=0.5,2", 2, "--sigma must be"),
        ("gold.jsonl --out gold.jsonl", 2, "would overwrite the input"),
        ("bare.csv --grid method=aggregative,maxmax --no-pca", 2, "refined has no --no-pca"),
        ("one.csv", 1, "no target to tune on"),
        ("one.csv --test one.csv", 1, "both tuned on and reported on"),
        ("bare.csv", 1, "needs the columns id, target, text and sense"),
    ] {
        sandbox.expect(&format!("tune {arguments}"), status, message);
    }
}

#[test]
fn every_preset_runs() {
    let sandbox = with_gold();
    sandbox.copy(Path::new(env!("CARGO_MANIFEST_DIR")).join("configs").to_str().unwrap(), "configs");
    for (preset, command) in [
        ("veronis.toml", "run gold.jsonl --target bank --out out"),
        ("aggregative-fast.toml", "run gold.jsonl --target bank --out out"),
        ("tune-pagerank-fixed.toml", "tune gold.jsonl"),
    ] {
        sandbox.ok(&format!("{command} --config configs/{preset}"));
    }
}

#[test]
fn the_config_file_keeps_an_option_that_turns_a_default_off() {
    let sandbox = with_gold();
    sandbox.ok(&format!("tune gold.jsonl {HUBS} --lemmas=false --out best.toml"));
    sandbox.ok("run gold.jsonl --target bank --config best.toml --out out");
    assert_eq!(sandbox.json("out/senses.json")["settings"]["lemmas"], false);
}
