//! What libFuzzer runs on each input: the parser that `--parser=NAME` names. See scripts/fuzz.sh.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use fastrand::Rng;
use senseflow::input::{self, Account, Inputs, ReadOptions, Record, Share};
use senseflow::text::{Analyzer, Filter, Reading, TextDefaults, TextOptions};

static PARSER: LazyLock<String> = LazyLock::new(|| {
    input::silence_decoder_panics();
    std::env::args().find_map(|word| Some(word.strip_prefix("--parser=")?.to_owned())).expect("a --parser")
});

static READINGS: LazyLock<[Reading; 2]> = LazyLock::new(|| {
    [Filter::Stopwords, Filter::Pos].map(|filter| {
        let options = TextOptions { filter: Some(filter), ..TextOptions::default() };
        options.resolve(TextDefaults::default()).expect("no file is named")
    })
});

thread_local! {
    static ANALYZERS: std::cell::RefCell<[Analyzer; 2]> = READINGS.each_ref().map(Analyzer::new).into();
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let extensions: &[&str] = match PARSER.as_str() {
        "json" => &["jsonl", "js", "json"],
        "csv" => &["csv", "tsv", "txt"],
        "containers" | "parquet" | "xml" => &["dat"],
        "time" => return drop(input::parse_time(&String::from_utf8_lossy(bytes))),
        "tokeniser" => return tokenise(&String::from_utf8_lossy(bytes)),
        other => panic!("there is no parser called {other}"),
    };
    // The length chooses the options, so that an input is a plain file and a failure can be replayed.
    let mut random = Rng::with_seed(bytes.len() as u64);
    let suffix = format!(".{}", extensions[random.usize(..extensions.len())]);
    let file = tempfile::NamedTempFile::with_suffix(suffix).expect("a temporary file");
    std::fs::write(&file, bytes).expect("room for it");
    drop(read(file.path(), &mut random));
});

/// Every token must be in the vocabulary, and a text must give the same tokens when its pieces are known.
fn tokenise(text: &str) {
    ANALYZERS.with_borrow_mut(|analyzers| {
        for analyzer in analyzers {
            let (mut first, mut second) = (Vec::new(), Vec::new());
            analyzer.analyze(text, &mut first);
            analyzer.analyze(text, &mut second);
            assert_eq!(first, second);
            let entries = analyzer.take_vocabulary().surface_words.len();
            assert!(first.iter().all(|token| token.index() < entries));
        }
    });
}

/// Reads a file as posts and as labels. Errors are fine; an account that differs from the records is not.
fn read(path: &Path, random: &mut Rng) -> senseflow::Result<()> {
    let mut maybe = |name: &str| (random.u8(..8) == 0).then(|| name.to_owned());
    let options = ReadOptions {
        text_column: maybe("user.id"),
        target_column: maybe("lang"),
        since: maybe("2020"),
        extra_columns: Vec::from_iter(maybe("id")),
        ..ReadOptions::default()
    };
    if random.u8(..8) == 0 {
        let _ = input::read_fields(path, &["id", "text"], &mut |_| Ok(()));
    }
    let inputs = Inputs::open(&[path.into()], &options, &Share::default())?;
    let (mut reader, mut account, mut posts) = (inputs.reader(), Account::default(), 0);
    while let Some(chunk) = reader.next_chunk()? {
        chunk.parse(&mut account, &mut |record| {
            if let Record::Post(post) = record {
                assert!(!post.text.trim().is_empty());
                posts += 1;
            }
        })?;
    }
    assert_eq!(account.summary()["causes"]["kept"]["posts"].as_u64().unwrap_or(0), posts);
    Ok(())
}
