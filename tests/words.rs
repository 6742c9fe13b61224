//! `senseflow tokens` and `senseflow train-tagger`, as a user runs them.

mod sandbox;

use sandbox::{Ran, Sandbox};
use serde_json::{Value, json};

#[test]
fn tokens_keeps_the_order_of_many_lines() {
    let words: Vec<String> = (0..5000).map(|line| format!("word{line}")).collect();
    let shown = Sandbox::new().ok_on("tokens --json", &words.join("\n"));
    let first_text = |line: &str| serde_json::from_str::<serde_json::Value>(line).unwrap()[0]["text"].clone();
    assert_eq!(shown.lines().map(first_text).collect::<Vec<_>>(), words);
}

#[test]
fn tokens_shows_each_lexeme_and_no_control_code() {
    let sandbox = Sandbox::new();
    let shown = sandbox.ok_on("tokens --json --lemmas", "@ann the Banks\r\n");
    let expected = json!([
        {"text": "@ann", "kind": "mention", "tag": "@", "token": null, "kept": null},
        {"text": "the", "kind": "word", "tag": "D", "token": "the", "kept": null},
        {"text": "Banks", "kind": "word", "tag": "N", "token": "banks", "kept": "bank"},
    ]);
    assert_eq!(serde_json::from_str::<Value>(&shown).unwrap(), expected);

    let table = sandbox.ok_on("tokens", "red\u{1b}[31m\u{9b}\u{7f}\u{202e}pie");
    assert!(
        table.contains("pie") && !table.contains(['\u{1b}', '\u{9b}', '\u{7f}', '\u{202e}']),
        "{table:?}"
    );
}

/// In the made-up language `ka` precedes nouns and `zo` verbs. Only the untagged posts show which `wug` and `dax` are.
#[test]
fn a_trained_tagger_learns_from_untagged_posts_in_any_order() {
    let sandbox = Sandbox::new();
    let write = |name: &str, text: String| sandbox.put(name, text);
    let spell = |number: usize| -> String {
        (0..3).map(|at| char::from(b'b' + (number / 20usize.pow(at) % 20) as u8)).collect()
    };
    let mut random = fastrand::Rng::with_seed(3);
    let mut words: Vec<String> = (0..8_000).map(spell).collect();
    random.shuffle(&mut words);
    let (nouns, verbs) = (&words[..400], &words[400..800]);
    write(
        "tagged",
        nouns.iter().zip(verbs).map(|(noun, verb)| format!("{noun}\tN\n\n{verb}\tV\n\n")).collect(),
    );
    write("test", "wug\tN\n\ndax\tV\n".into());
    let mut posts = Vec::new();
    for _ in 0..6 {
        for (noun, verb) in nouns.iter().zip(verbs) {
            posts.push(format!("ka {noun} zo {} .\n", verbs[random.usize(..400)]));
            posts.push(format!("ka {} zo {verb} .\n", nouns[random.usize(..400)]));
        }
        posts.push(format!(
            "ka wug zo {} .\nka {} zo dax .\n",
            verbs[random.usize(..400)],
            nouns[random.usize(..400)]
        ));
    }
    write("forward.txt", posts.concat());
    posts.reverse();
    write("backward.txt", posts.concat());

    let report = sandbox.ok("train-tagger tagged forward.txt --test test --out a");
    assert!(report.starts_with("2 tokens: 100.00% of tags right"), "{report}");
    sandbox.ok("train-tagger tagged backward.txt --out b");
    assert!(std::fs::read(sandbox.path("a")).unwrap() == std::fs::read(sandbox.path("b")).unwrap());
    let shown = sandbox.ok_on("tokens --json --tagger a --tags V", "wug\ndax");
    assert!(shown.contains(r#""token":"wug","kept":null"#) && shown.contains(r#""kept":"dax""#), "{shown}");
}

#[test]
fn mistakes_are_named_and_no_file_is_overwritten() {
    let sandbox = Sandbox::new();
    let files = [("good", "cats\tN\n"), ("penn", "the\tD\ncats\tNNS\n"), ("bare", "cats\n"), ("empty", "\n")];
    files.iter().for_each(|(name, text)| sandbox.put(name, text));
    let cases = [
        ("train-tagger penn --out new", 1, "penn:2: \"NNS\" is no ARK tag"),
        ("train-tagger bare --out new", 1, "bare:1: expected a token"),
        ("train-tagger empty --out new", 1, "no tagged tokens"),
        ("train-tagger good --out good", 2, "is no tagger"),
        ("tokens --tagger good", 1, "not a tagger"),
        ("tokens --tags NOUN,VERB", 2, "no ARK tag"),
        ("tokens --tags NOUN", 2, "no ARK tag"),
        ("tokens --tags N --filter stopwords", 2, "are for --filter pos"),
        ("tokens --stopwords klingon", 2, "no such file or language"),
    ];
    for (arguments, status, message) in cases {
        sandbox.expect(arguments, status, message);
    }
    assert_eq!(sandbox.read("good"), files[0].1);
    assert!(!sandbox.path("new").exists());
}

#[test]
#[cfg(unix)]
fn a_tagger_whose_name_is_not_utf8_is_refused() {
    let name: &std::ffi::OsStr = std::os::unix::ffi::OsStrExt::from_bytes(b"\xff");
    let sandbox = Sandbox::with(sandbox::DEMO);
    sandbox.put(name, senseflow::text::tagger::Tagger::built_in().file());
    let ran =
        Ran::from(sandbox.command("run posts.jsonl --top 1 --out out --tagger").arg(name).output().unwrap());
    assert!(ran.status == 2 && ran.errors.contains("UTF-8"), "{ran:?}");
}
