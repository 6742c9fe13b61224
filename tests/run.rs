//! The main job and the graph, through the binary.

mod sandbox;

use std::collections::BTreeMap;

use sandbox::{Sandbox, deletion, post};
use serde_json::json;

const METHODS: [&str; 6] = ["refined", "aggregative", "hyperlex", "pagerank", "chinese-whispers", "maxmax"];

#[test]
fn every_method_gives_the_same_bytes_for_any_workers_and_order() {
    let sandbox = Sandbox::new();
    let mut records = sandbox.generate("--posts 6000 --targets 3 --retweets 0.2 --deletions 0.05");
    fastrand::Rng::with_seed(1).shuffle(&mut records);
    for (part, records) in records.chunks(2000).enumerate() {
        sandbox.write(&format!("shuffled/{part}.jsonl"), records);
    }
    for method in METHODS {
        let options = format!("--targets-file targets.txt --method {method} --max-nodes 300 --scores");
        sandbox.ok(&format!("run posts.jsonl {options} --workers 1 --out one"));
        sandbox.ok(&format!("run shuffled {options} --workers 3 --out three"));
        sandbox.assert_same_results("one", "three");
        assert!(sandbox.partition("one").len() >= 3, "{method}");
    }
}

#[test]
fn a_tight_memory_limit_changes_nothing_and_leaves_nothing() {
    let sandbox = Sandbox::new();
    sandbox.generate("--posts 250000 --targets 3 --retweets 0.2 --deletions 0.05");
    std::fs::create_dir(sandbox.path("temp")).unwrap();
    for job in [
        "run posts.jsonl --targets-file targets.txt",
        "run posts.jsonl posts.jsonl --top 2 --method aggregative --filter stopwords --max-nodes 200",
    ] {
        sandbox.ok(&format!("{job} --out roomy"));
        sandbox.ok(&format!("{job} --workers 2 --memory 128MiB --temp-dir temp --out tight"));
        sandbox.assert_same_results("roomy", "tight");
    }
    sandbox.ok("graph posts.jsonl --min-weight 3 --workers 1 --out roomy.csv");
    sandbox
        .ok("graph posts.jsonl --min-weight 3 --workers 2 --memory 128MiB --temp-dir temp --out tight.csv");
    assert!(sandbox.read("roomy.csv") == sandbox.read("tight.csv"));
    assert!(sandbox.files("temp").is_empty());
}

#[test]
fn waves_of_targets_give_what_one_wave_gives() {
    let sandbox = Sandbox::new();
    sandbox.generate("--posts 4000");
    sandbox.ok("run posts.jsonl --top 60 --out one");
    sandbox.ok("run posts.jsonl --top 60 --workers 2 --memory 128MiB --out many");
    sandbox.assert_same_results("one", "many");
    assert_eq!(sandbox.json("one/senses.json")["targets"].as_array().unwrap().len(), 60);
}

#[test]
fn a_series_of_waves_gives_what_one_wave_gives() {
    let sandbox = Sandbox::new();
    // Enough posts for the graphs to be dense, and enough targets for them to need several waves.
    sandbox.generate("--posts 100000 --targets 2");
    let options = "--top 24 --method aggregative --filter stopwords --no-pca --max-nodes 1000";
    sandbox.ok(&format!("run posts.jsonl {options} --memory 4GiB --out one"));
    let tight = "--workers 2 --memory 128MiB";
    sandbox.ok(&format!("run posts.jsonl {options} {tight} --out many"));
    sandbox.assert_same_results("one", "many");

    // The second update starts from the evidence that the first one's waves have saved.
    let posts = sandbox.read("posts.jsonl");
    let (early, late) = posts.split_at(posts[..posts.len() / 20 * 19].rfind('\n').unwrap() + 1);
    for (name, part) in [("early.jsonl", early), ("late.jsonl", late)] {
        std::fs::write(sandbox.path(name), part).unwrap();
        sandbox.ok(&format!("update {name} {options} {tight} --state state --out steps"));
    }
    assert!(sandbox.partition("steps") == sandbox.partition("one"));
}

#[test]
fn targets_match_whole_tokens_phrases_and_forms() {
    let sandbox = Sandbox::new();
    let texts = [
        "Milan's derby",
        "#milan wins",
        "#milanfashion week",
        "New York pizza",
        "york new",
        "who knows",
        "two apples, one Apple",
    ];
    sandbox.write("posts.jsonl", texts.iter().enumerate().map(|(id, text)| post(id, text)));
    sandbox.write("targets.txt", ["# cities", "MILAN,", "", "\"new york\"", "who", "apple|apples", "milan"]);
    sandbox.ok("run posts.jsonl --targets-file targets.txt --out out");
    let rows: Vec<String> =
        sandbox.labels("out").into_keys().map(|(target, id)| format!("{target} {id}")).collect();
    assert_eq!(rows, ["apple|apples 6", "milan 0", "milan 1", "new york 3", "who 5"]);
}

#[test]
fn a_post_can_be_an_instance_of_several_named_targets() {
    let sandbox = Sandbox::new();
    let named = |id: u32, target: &str| json!({"id": id, "target": target, "text": "river bank mooring"});
    sandbox.write(
        "posts.jsonl",
        [named(1, "bank"), named(1, "river"), named(1, "river"), named(2, "bank"), post(3, "bank")],
    );
    sandbox.ok("run posts.jsonl --target-column target --out out");
    let rows: Vec<String> =
        sandbox.labels("out").into_keys().map(|(target, id)| format!("{target} {id}")).collect();
    assert_eq!(rows, ["bank 1", "bank 2", "river 1"]);
    assert_eq!(sandbox.json("out/summary.json")["posts"]["distinct"], 2);
}

#[test]
fn equal_ids_are_one_post_only_if_their_texts_say_so() {
    let sandbox = Sandbox::new();
    let records = [
        post(1, "a jaguar swam across the river"),
        post(1, "a jaguar swam acr… https://t.co/x"),
        post(1, "a jaguar swam across the river"),
        post(2, "apple"),
        post(2, "apple pie"),
        deletion(2),
        deletion(3),
        post(3, "gone before it came"),
    ];
    sandbox.write("posts.jsonl", records);
    let ran = sandbox.expect("posts posts.jsonl", 3, "1 deletions were refused");
    let mut texts: Vec<String> = ran
        .out
        .lines()
        .map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()["text"].to_string())
        .collect();
    texts.sort();
    assert_eq!(texts, ["\"a jaguar swam across the river\"", "\"apple pie\"", "\"apple\""]);
    assert!(ran.errors.contains("2 different posts share an id"), "{ran:?}");
}

#[test]
fn posts_with_no_id_go_by_file_and_record() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.txt", (1..=10).map(|_| "mars bar"));
    sandbox.write("in/b.txt", ["mars bar", "no match"]);
    sandbox.write("in/copy of b.txt", ["mars bar", "no match"]);
    sandbox.ok("run in --target mars --out in/out");
    sandbox.ok("run in --target mars --out in/out");
    let ids: Vec<String> = sandbox
        .read("in/out/labels.csv")
        .lines()
        .skip(1)
        .map(|row| row.split(',').next().unwrap().to_owned())
        .collect();
    let expected: Vec<String> =
        (1..=10).map(|record| format!("a.txt:{record}")).chain(["b.txt:1".into()]).collect();
    assert_eq!(ids, expected);
}

#[test]
fn the_graph_equals_a_plain_count() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(2));
    let mut word = |spread: u32| format!("w{}x", random.u32(..spread) * random.u32(..spread) / spread);
    let texts: Vec<Vec<String>> =
        (0..3000).map(|post| (0..2 + post % 23).map(|_| word(900)).collect()).collect();
    sandbox.write("posts.txt", texts.iter().chain(&texts[..100]).map(|words| words.join(" ")));
    let mut plain = BTreeMap::<(String, String), u32>::new();
    for words in texts.iter().collect::<std::collections::BTreeSet<_>>() {
        let words: std::collections::BTreeSet<_> = words.iter().collect();
        for (at, a) in words.iter().enumerate() {
            words
                .iter()
                .skip(at + 1)
                .for_each(|b| *plain.entry(((*a).clone(), (*b).clone())).or_default() += 1);
        }
    }
    let edges = |options: &str| -> BTreeMap<(String, String), u32> {
        let edge = |row: &str| {
            let [a, b, weight] = row.split(',').collect::<Vec<_>>()[..] else { panic!("{row}") };
            ((a.min(b).to_owned(), a.max(b).to_owned()), weight.parse().unwrap())
        };
        sandbox
            .ok(&format!("graph posts.txt --filter stopwords --out - {options}"))
            .lines()
            .skip(1)
            .map(edge)
            .collect()
    };
    assert!(edges("--workers 9") == plain);
    let near = |word: &String| {
        plain.contains_key(&(word.as_str().min("w700x").into(), word.as_str().max("w700x").into()))
    };
    let ego: BTreeMap<_, _> = plain.clone().into_iter().filter(|((a, b), _)| near(a) && near(b)).collect();
    assert!(!ego.is_empty() && edges("--target w700x") == ego);
    assert!(edges("--target w700x --depth 2").len() > ego.len());
    plain.retain(|_, weight| *weight >= 3);
    assert!(edges("--workers 2 --min-weight 3") == plain);
}

#[test]
fn wrong_usage_fails_before_any_work() {
    let sandbox = Sandbox::new();
    sandbox.write("posts.txt", ["a jaguar"]);
    sandbox.write("named.jsonl", [json!({"text": "a jaguar", "target": "jaguar"})]);
    sandbox.expect("graph posts.txt --out posts.txt", 2, "would overwrite the input");
    sandbox.write("typo.toml", ["sigmaa = 0.9"]);
    for (arguments, status, message) in [
        ("missing.jsonl --target a", 1, "missing.jsonl"),
        ("posts.txt", 2, "no target"),
        ("posts.txt --target a --top 3", 2, "one way only"),
        ("posts.txt --target *uar", 2, "may only end"),
        ("named.jsonl --target-column word", 1, "no post names a target"),
        ("posts.txt --target a --method best", 2, "best"),
        ("posts.txt --target a --memory 1MiB", 2, "--memory must be at least"),
        ("posts.txt --target a --config typo.toml", 2, "did you mean `sigma`"),
    ] {
        sandbox.expect(&format!("run {arguments} --out out"), status, message);
        assert!(!sandbox.path("out").exists(), "{arguments}");
    }
}

#[test]
fn the_command_line_wins_over_a_config_file() {
    let sandbox = Sandbox::new();
    sandbox.write("posts.txt", ["a jaguar on mars"]);
    sandbox.write(
        "job.toml",
        [
            "input = ['posts.txt']",
            "target = ['jaguar']",
            "method = 'aggregative'",
            "sigma = 0.5",
            "no-pca = true",
            "out = 'out'",
        ],
    );
    sandbox.ok("run --config job.toml --sigma 0.75 --target mars");
    let senses = sandbox.json("out/senses.json");
    assert_eq!(
        (&senses["settings"]["sigma"], &senses["settings"]["method"]),
        (&json!(0.75), &json!("aggregative"))
    );
    assert_eq!(sandbox.labels("out").into_keys().map(|key| key.0).collect::<Vec<_>>(), ["mars"]);
}

#[test]
fn a_state_remembers_that_lemmas_are_off() {
    let sandbox = Sandbox::with(sandbox::DEMO);
    for options in ["--target jaguar --method hyperlex --lemmas=false", ""] {
        sandbox.ok(&format!("update posts.jsonl --state state --out out {options}"));
        assert_eq!(sandbox.json("out/senses.json")["settings"]["lemmas"], false, "{options}");
    }
}

#[test]
fn a_bad_record_is_named_and_a_missing_target_gets_near_spellings() {
    let sandbox = Sandbox::new();
    sandbox.write("posts.jsonl", [post(1, "a jaguar swam").to_string(), "{\"id\": 2, \"te".into()]);
    let ran = sandbox.expect("run posts.jsonl --target jagaur --out out", 3, "posts.jsonl");
    assert!(ran.out.contains("jaguar"), "{ran:?}");
}

#[test]
fn empty_input_gives_empty_results() {
    let sandbox = Sandbox::new();
    sandbox.write("empty.jsonl", [""; 0]);
    for targets in ["--target mars", "--top 5"] {
        sandbox.ok(&format!("run empty.jsonl {targets} --out out"));
        assert!(sandbox.labels("out").is_empty(), "{targets}");
    }
}

#[test]
fn the_manual_pages_completions_and_bench_are_made() {
    let sandbox = Sandbox::new();
    assert!(sandbox.ok("completions bash").contains("--targets-file"));
    sandbox.ok("man pages");
    assert!(sandbox.read("pages/senseflow-run.1").contains("targets"));
    for command in
        "run update watch label posts tokens graph eval tune train-tagger generate bench".split(' ')
    {
        assert!(sandbox.ok(&format!("{command} --help")).contains("Example"), "{command}");
    }
    assert_eq!(sandbox.ok("bench --posts 3000 --targets 2 --workers 1,2 --batches 1,50").lines().count(), 13);
}
