//! Files that appear, grow and are rotated while they are followed.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use senseflow::input::{Follower, Polled, Positions};

use super::*;

struct Watcher {
    folder: TempDir,
    positions: Positions,
    account: Account,
}

impl Watcher {
    fn new() -> Watcher {
        Watcher {
            folder: TempDir::new().unwrap(),
            positions: Positions::default(),
            account: Account::default(),
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Adds to a file, as if that were `seconds` ago.
    fn append(&self, name: &str, bytes: impl AsRef<[u8]>, seconds: u64) {
        let mut file = File::options().create(true).append(true).open(self.path(name)).unwrap();
        file.write_all(bytes.as_ref()).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(seconds)).unwrap();
    }

    /// Starts from the stored positions, takes up to `batches` batches, and stores the positions again.
    fn take(&mut self, batches: usize) -> Vec<Seen> {
        let positions = serde_json::from_str(&serde_json::to_string(&self.positions).unwrap()).unwrap();
        let mut follower =
            Follower::open(self.folder.path(), &ReadOptions::default(), &[], positions).unwrap();
        let mut seen = Vec::new();
        for _ in 0..batches {
            let Polled::Arrived(chunk, _) = follower.poll(Duration::ZERO).unwrap() else { break };
            chunk.parse(&mut self.account, &mut |record| seen.push(record.into())).unwrap();
        }
        self.positions = follower.positions();
        seen
    }

    fn texts(&mut self) -> Vec<String> {
        self.take(usize::MAX).into_iter().map(|seen| seen.text).collect()
    }
}

#[test]
fn a_file_written_in_random_bits_gives_each_post_once() {
    let mut random = fastrand::Rng::with_seed(8);
    let texts: Vec<_> = (0..60).map(|post| format!("é {post}")).collect();
    let spelled = |spell: fn(&String) -> String| texts.iter().map(spell).collect::<String>();
    let files = [
        ("a.txt", spelled(|text| format!("{text}\r\n"))),
        ("a.jsonl", "\u{FEFF}".to_owned() + &spelled(|text| format!("{{\"text\":\"{text}\",\"x\":{{}}}}\n"))),
        ("a.csv", "note,text\n".to_owned() + &spelled(|text| format!("\"two\nlines\",{text}\n"))),
        ("a.json", "[\n".to_owned() + &spelled(|text| format!(" {{\n  \"text\": \"{text}\"\n }},\n")) + "]"),
    ];
    for (name, file) in files {
        let (mut watcher, mut seen, mut rest) = (Watcher::new(), Vec::new(), file.as_bytes());
        while let Some(bit) =
            rest.split_off(..random.usize(1..20).min(rest.len())).filter(|bit| !bit.is_empty())
        {
            watcher.append(name, bit, 0);
            seen.extend(watcher.take(9));
        }
        let expected: Vec<_> =
            texts.iter().zip(1..).map(|(text, record)| (format!("{name}:{record}"), text.clone())).collect();
        assert_eq!(seen.into_iter().map(|seen| (seen.name, seen.text)).collect::<Vec<_>>(), expected);
        assert!(!watcher.account.damaged());
    }
}

#[test]
fn a_last_line_without_an_end_waits_until_the_file_is_left_alone() {
    let mut watcher = Watcher::new();
    watcher.append("a.txt", "one\ntw", 0);
    assert_eq!(watcher.texts(), ["one"]);
    watcher.append("a.txt", "o", 100);
    assert_eq!(watcher.texts(), ["two"]);
}

#[test]
fn rotation_truncation_and_compression_neither_lose_nor_repeat_a_post() {
    let (mut watcher, mut posts) = (Watcher::new(), BTreeMap::new());
    let mut collect = |watcher: &mut Watcher| {
        posts.extend(watcher.take(99).into_iter().map(|seen| (seen.position, seen.text)))
    };
    watcher.append("log", "one\n", 0);
    collect(&mut watcher);
    watcher.append("log", "two\n", 0);
    fs::rename(watcher.path("log"), watcher.path("log.1")).unwrap();
    watcher.append("log", "three\n", 0);
    collect(&mut watcher);
    watcher.append("log.1.gz", gzip("one\ntwo\n"), 5);
    fs::remove_file(watcher.path("log.1")).unwrap();
    fs::write(watcher.path("log"), "four, which is longer\n").unwrap();
    collect(&mut watcher);
    let mut texts: Vec<_> = posts.into_values().collect();
    texts.sort();
    assert_eq!(texts, ["four, which is longer", "one", "three", "two"]);
}

#[test]
fn posts_without_ids_are_those_of_a_run_and_resume_between_batches() {
    let prose: String = (0..100_000).map(|post| format!("post {post}\n")).collect();
    for (name, bytes) in [("a.txt", prose.clone().into_bytes()), ("a.zip", zip(&[("a.txt", prose.into())]))] {
        let mut watcher = Watcher::new();
        watcher.append(name, &bytes, 5);
        let batches: Vec<_> =
            std::iter::repeat_with(|| watcher.take(1)).take_while(|batch| !batch.is_empty()).collect();
        assert!(batches.len() > 1 && batches.concat() == read_as(name, bytes).records, "{name}");
    }
}

#[test]
fn a_compressed_file_is_not_called_damaged_while_it_may_be_arriving() {
    let (mut watcher, packed) = (Watcher::new(), gzip(json_lines(0..300)));
    watcher.append("a.gz", &packed[..packed.len() / 2], 5);
    let mut texts = watcher.texts();
    watcher.append("a.gz", &packed[packed.len() / 2..], 4);
    texts.extend(watcher.texts());
    texts.sort();
    texts.dedup();
    assert_eq!((texts.len(), watcher.account.damaged(), watcher.texts().len()), (300, false, 0));
    watcher.append("b.gz", &packed[..packed.len() / 2], 100);
    assert!(!watcher.texts().is_empty() && watcher.account.damaged());
}

#[test]
fn a_line_in_a_pipe_is_handed_on_before_the_next_comes() {
    let mut watcher = Watcher::new();
    let path = watcher.path("pipe");
    assert!(std::process::Command::new("mkfifo").arg(&path).status().unwrap().success());
    let mut follower = Follower::open(&path, &ReadOptions::default(), &[], Positions::default()).unwrap();
    let mut pipe = File::create(&path).unwrap();
    let mut poll = || {
        let mut texts = Vec::new();
        let polled = follower.poll(Duration::from_secs(60)).unwrap();
        let has_ended = matches!(polled, Polled::Ended);
        if let Polled::Arrived(chunk, _) = polled {
            chunk.parse(&mut watcher.account, &mut |record| texts.push(Seen::from(record).text)).unwrap();
        }
        (has_ended, texts.join("+"))
    };
    pipe.write_all(b"one\ntw").unwrap();
    assert_eq!(poll(), (false, "one".into()));
    pipe.write_all(b"o").unwrap();
    drop(pipe);
    assert_eq!([poll(), poll()], [(false, "two".into()), (true, String::new())]);
}
