//! `senseflow tokens` and `senseflow train-tagger`, as a user runs them.

use std::path::Path;
use std::process::{Command, Output};

use serde_json::{Value, json};

fn senseflow(folder: &Path, arguments: &str, input: &[u8]) -> Output {
    std::fs::write(folder.join("input"), input).unwrap();
    let input = std::fs::File::open(folder.join("input")).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_senseflow"));
    command.args(arguments.split(' ')).current_dir(folder).stdin(input).output().unwrap()
}

fn printed(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn tokens_shows_each_lexeme_and_no_control_code() {
    let folder = tempfile::tempdir().unwrap();
    let shown = printed(senseflow(folder.path(), "tokens --json --lemmas", b"@ann the Banks\r\n"));
    let expected = json!([
        {"text": "@ann", "kind": "mention", "tag": "@", "token": null, "kept": null},
        {"text": "the", "kind": "word", "tag": "D", "token": "the", "kept": null},
        {"text": "Banks", "kind": "word", "tag": "N", "token": "banks", "kept": "bank"},
    ]);
    assert_eq!(serde_json::from_str::<Value>(&shown).unwrap(), expected);

    let table =
        printed(senseflow(folder.path(), "tokens", "red\u{1b}[31m\u{9b}\u{7f}\u{202e}pie".as_bytes()));
    assert!(
        table.contains("pie") && !table.contains(['\u{1b}', '\u{9b}', '\u{7f}', '\u{202e}']),
        "{table:?}"
    );
}

/// In the made-up language `ka` precedes nouns and `zo` verbs. Only the untagged posts show which `wug` and `dax` are.
#[test]
fn a_trained_tagger_learns_from_untagged_posts_in_any_order() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: String| std::fs::write(folder.path().join(name), text).unwrap();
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

    let report =
        printed(senseflow(folder.path(), "train-tagger tagged forward.txt --test test --out a", b""));
    assert!(report.starts_with("2 tokens: 100.00% of tags right"), "{report}");
    printed(senseflow(folder.path(), "train-tagger tagged backward.txt --out b", b""));
    assert!(
        std::fs::read(folder.path().join("a")).unwrap() == std::fs::read(folder.path().join("b")).unwrap()
    );
    let shown = printed(senseflow(folder.path(), "tokens --json --tagger a --tags V", b"wug\ndax"));
    assert!(shown.contains(r#""token":"wug","kept":null"#) && shown.contains(r#""kept":"dax""#), "{shown}");
}

#[test]
fn mistakes_are_named_and_no_file_is_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let files = [("good", "cats\tN\n"), ("penn", "the\tD\ncats\tNNS\n"), ("bare", "cats\n"), ("empty", "\n")];
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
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
        let output = senseflow(folder.path(), arguments, b"");
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(status) && said.contains(message), "{arguments}: {said}");
    }
    assert_eq!(std::fs::read_to_string(folder.path().join("good")).unwrap(), files[0].1);
    assert!(!folder.path().join("new").exists());
}
