//! Feeds mutated samples to one parser until the time is up, and stops at a panic or a hang.
//!
//!     cargo run --profile test --example fuzz -- json 600
//!
//! The test profile checks for overflow. Mutations follow from the seed, so a failure can be replayed, and its
//! input is left in a folder whose name is printed at the start.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use clap::{Parser, ValueEnum};
use fastrand::Rng;
use senseflow::input::{self, Account, Inputs, ReadOptions, Record, Share};
use senseflow::text::{Analyzer, Filter, TextDefaults, TextOptions};

const HANG: Duration = Duration::from_secs(60);
const LONGEST: usize = 1 << 14;

/// Pieces of syntax, split by `|`, that random bytes would seldom spell.
const SYNTAX: &str = "\"|\"\"|\\|\\u|\\ud83d|{|}|[|]|,|;|\t|:|\n|\r\n|\r|null|<|>|</|&|&amp;|&#|RT @a: |\u{FEFF}|é|🍎|\u{200D}|\
    \u{301}|語|ﬃ|İ|’s|#|@|http://|:-)|-|/|.|+|99999999999999999999|1e+9|\"data\":|\"text\":|\"tweet\":|<lexelt>|PM|Feb";
const XML: [&str; 2] = [
    "<corpus><lexelt item=\"bank.n\"><instance id=\"1\"><context>a <head>bank</head> &amp; <![CDATA[b]]></context></instance></lexelt></corpus>",
    "<?xml version=\"1.0\"?><bank.n.test><bank.n.1>a<TargetSentence>bank</TargetSentence></bank.n.1></bank.n.test>",
];
const TIMES: &str =
    "2022-11-28T15:16:00.5+05:30|Mon Nov 28 15:16:00 +0000 2022|11/28/22 3:16 PM|44893.6|20221128T151600Z";

#[derive(Clone, Copy, ValueEnum)]
enum Target {
    Json,
    Csv,
    /// Compression, tar and zip.
    Containers,
    Parquet,
    Xml,
    Time,
    Tokeniser,
}

#[derive(Parser)]
struct Options {
    target: Target,
    seconds: u64,
    #[arg(default_value_t = 0)]
    seed: u64,
}

/// The target's first inputs, each with the extension under which it is read.
fn samples(target: Target) -> std::io::Result<Vec<(&'static str, Vec<u8>)>> {
    let extensions: &[&str] = match target {
        Target::Json => &["jsonl", "js", "json"],
        Target::Csv => &["csv", "txt"],
        Target::Containers => &["tar", "zip", "gz", "bz2", "zst"],
        Target::Parquet => &["parquet"],
        Target::Tokeniser => &["txt"],
        Target::Xml => return Ok(XML.map(|xml| ("xml", xml.into())).into()),
        Target::Time => return Ok(TIMES.split('|').map(|time| ("txt", time.into())).collect()),
    };
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/inputs"))?;
    let mut paths = files.map(|file| Ok(file?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.sort();
    let sample = |path: PathBuf| {
        let extension =
            extensions.iter().find(|&extension| path.extension().is_some_and(|found| found == *extension))?;
        Some(fs::read(&path).map(|bytes| (*extension, bytes)))
    };
    paths.into_iter().filter_map(sample).collect()
}

fn mutate(bytes: &mut Vec<u8>, other: &[u8], random: &mut Rng) {
    let mut range = |length: usize| {
        let (start, scale) = (random.usize(..=length), random.u32(..9));
        start..length.min(start + random.usize(..=1 << scale))
    };
    let (here, there) = (range(bytes.len()), range(other.len()));
    let syntax: Vec<_> = SYNTAX.split('|').collect();
    let piece = syntax[random.usize(..syntax.len())];
    match random.u8(..8) {
        0 => drop(bytes.splice(here, other[there].iter().copied())),
        1 => drop(bytes.splice(here, piece.bytes())),
        2 => drop(bytes.splice(here.start..here.start, piece.repeat(random.usize(1..70)).into_bytes())),
        3 => drop(bytes.splice(here.start..here.start, piece.bytes())),
        4 if random.bool() => bytes.truncate(here.start),
        4 => drop(bytes.drain(here)),
        5 => bytes[here].iter_mut().take(4).for_each(|byte| *byte = [0, 0x7F, 0xFF][random.usize(..3)]),
        _ => bytes[here].iter_mut().take(1).for_each(|byte| *byte ^= 1 << random.u8(..8)),
    }
    bytes.truncate(LONGEST);
}

/// Reads a file as posts and as labels. Errors are fine; an account that differs from the records is not.
fn read(path: &Path, random: &mut Rng) -> senseflow::Result<()> {
    let mut maybe = |name: &str| (random.u8(..8) == 0).then(|| name.to_owned());
    let options = ReadOptions {
        text_column: maybe("user.id"),
        target_column: maybe("lang"),
        since: maybe("2020"),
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

fn fuzz(
    options: &Options,
    folder: &Path,
    alive: &mpsc::Sender<()>,
) -> Result<u64, Box<dyn Error + Send + Sync>> {
    let (samples, mut random, started) =
        (samples(options.target)?, Rng::with_seed(options.seed), Instant::now());
    let mut analyzers = Vec::new();
    for filter in [Filter::Stopwords, Filter::Pos] {
        analyzers.push(Analyzer::new(
            &TextOptions { filter: Some(filter), ..TextOptions::default() }
                .resolve(TextDefaults::default())?,
        ));
    }
    let mut rounds = 0;
    while started.elapsed().as_secs() < options.seconds {
        let (extension, mut bytes) = samples[random.usize(..samples.len())].clone();
        for _ in 0..1 << random.u8(..5) {
            mutate(&mut bytes, &samples[random.usize(..samples.len())].1, &mut random);
        }
        let (path, text) = (folder.join("input").with_extension(extension), String::from_utf8_lossy(&bytes));
        fs::write(&path, &bytes)?;
        match options.target {
            Target::Time => drop(input::parse_time(&text)),
            Target::Tokeniser => {
                analyzers.iter_mut().for_each(|analyzer| analyzer.analyze(&text, &mut Vec::new()))
            }
            _ => drop(read(&path, &mut random)),
        }
        fs::remove_file(path)?;
        rounds += 1;
        alive.send(())?;
    }
    Ok(rounds)
}

fn main() -> Result<(), Box<dyn Error + Send + Sync>> {
    let (options, folder, (alive, beats)) = (Options::parse(), tempfile::tempdir()?.keep(), mpsc::channel());
    println!("working in {}", folder.display());
    let worker = std::thread::spawn(move || fuzz(&options, &folder, &alive).map(|rounds| (rounds, folder)));
    if std::iter::repeat_with(|| beats.recv_timeout(HANG)).find_map(Result::err)
        == Some(RecvTimeoutError::Timeout)
    {
        return Err("the parser hangs".into());
    }
    let (rounds, folder) = worker.join().map_err(|_| "the parser panicked")??;
    println!("{rounds} inputs, no panic and no hang");
    Ok(fs::remove_dir(folder)?)
}
