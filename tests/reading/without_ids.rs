//! Posts without ids count once, however often and in whatever form their file comes.

use std::collections::BTreeSet;
use std::time::Duration;

use senseflow::input::{Follower, Polled, Positions};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::*;

/// What a state keeps between calls.
#[derive(Default)]
struct State {
    positions: Positions,
    posts: BTreeSet<(u64, u64)>,
}

impl State {
    /// Reads files as one `update` does, and returns how many posts there are then.
    fn update(&mut self, files: &[(&str, &[u8])]) -> usize {
        let folder = TempDir::new().unwrap();
        let paths: Vec<_> = files.iter().map(|(name, bytes)| write(folder.path(), name, bytes)).collect();
        let inputs = Inputs::open(&paths, &ReadOptions::default(), &Share::default()).unwrap();
        let outcome = Outcome::of(&inputs.after(&self.positions)).unwrap();
        self.positions.remember(&outcome.account);
        self.positions = serde_json::from_str(&serde_json::to_string(&self.positions).unwrap()).unwrap();
        self.posts.extend(outcome.records.iter().map(|seen| seen.position.unwrap()));
        self.posts.len()
    }

    /// Reads what is new at `path` as `watch` does.
    fn watch(&mut self, path: &Path, patience: Duration) -> usize {
        let mut follower =
            Follower::open(path, &ReadOptions::default(), &[], self.positions.clone()).unwrap();
        let mut keep = |record: Record<'_>| _ = self.posts.insert(Seen::from(record).position.unwrap());
        while let Polled::Arrived(chunk, _) = follower.poll(patience).unwrap() {
            chunk.parse(&mut Account::default(), &mut keep).unwrap();
        }
        self.positions = follower.positions();
        self.posts.len()
    }
}

fn lines(posts: std::ops::Range<usize>) -> Vec<u8> {
    posts.flat_map(|post| format!("this is post {post}\n").into_bytes()).collect()
}

#[test]
fn a_file_that_grows_and_every_copy_of_it_count_once() {
    let spellings: [fn(usize) -> Vec<u8>; 3] = [
        |count| lines(0..count),
        |count| {
            [
                b"\xEF\xBB\xBFtext,note\n".to_vec(),
                (0..count).flat_map(|at| format!("post {at},x\n").into_bytes()).collect(),
            ]
            .concat()
        },
        |count| {
            format!("{:#}", (0..count).map(|at| json!({"text": format!("post {at}")})).collect::<Value>())
                .into()
        },
    ];
    for spell in spellings {
        let (mut state, counts) = (State::default(), [1, 2, 5, 200, 300, 4000, 4100]);
        for count in counts {
            assert_eq!(state.update(&[("log", &spell(count))]), count);
        }
        for count in counts {
            let copies = [("old.gz", gzip(spell(count))), ("old.zip", zip(&[("other", spell(count))]))];
            assert_eq!(
                state.update(&copies.each_ref().map(|(name, bytes)| (*name, &bytes[..]))),
                4100,
                "{count}"
            );
        }
    }
}

#[test]
fn one_run_counts_a_file_and_its_copies_once() {
    for (before, after) in [(3000, 3100), (2, 5), (20, 3100), (200, 300)] {
        let (old, new, mut state) = (lines(0..before), lines(0..after), State::default());
        assert_eq!(state.update(&[("old.gz", &gzip(&old)), ("new", &new), ("new.gz", &gzip(&new))]), after);
        assert_eq!(state.update(&[("new", &lines(0..after + 10))]), after + 10);
    }
}

#[test]
fn files_that_only_open_alike_keep_their_own_posts() {
    let mut state = State::default();
    state.update(&[("log", b"good morning\n")]);
    assert_eq!(state.update(&[("log", b"good morning\none\nthanks\n")]), 3);
    assert_eq!(state.update(&[("other", b"good morning\ntwo\nthanks\n")]), 6);

    // Past a long common start, different posts have different keys, so that each can be removed.
    let (mut state, common) = (State::default(), lines(0..3000));
    state.update(&[("a", &[&common[..], b"one\n"].concat())]);
    assert_eq!(state.update(&[("b", &[&common[..], b"two\n"].concat())]), 3002);
}

#[test]
fn update_and_watch_continue_each_other() {
    let (mut state, folder) = (State::default(), TempDir::new().unwrap());
    for (count, is_watched) in [(1, true), (3, false), (9, true), (500, false), (4000, true), (4100, false)] {
        write(folder.path(), "log", lines(0..count));
        let posts = if is_watched {
            state.watch(folder.path(), Duration::ZERO)
        } else {
            state.update(&[("log", &lines(0..count))])
        };
        assert_eq!(posts, count);
    }

    let (mut state, pipe) = (State::default(), folder.path().join("pipe"));
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    std::thread::scope(|scope| {
        scope.spawn(|| std::fs::write(&pipe, lines(0..9)).unwrap());
        state.watch(&pipe, Duration::from_secs(60));
    });
    assert_eq!(state.update(&[("log", &lines(0..12))]), 12);
}

#[test]
fn a_state_of_format_1_knows_its_files_again() {
    let (plain, packed) = (lines(0..10), zip(&[("inner", lines(50..60))]));
    let stored = |file: &[u8], member| {
        let content = xxh3_64_with_seed(&xxh3_64(file).to_le_bytes(), member);
        (1..=10).map(move |record| (content, record))
    };
    let mut state = State {
        positions: serde_json::from_str(r#"{"files": {}, "lineages": []}"#).unwrap(),
        posts: stored(&plain, 0).chain(stored(&packed, xxh3_64(b"inner"))).collect(),
    };
    assert_eq!(state.update(&[("log", &plain), ("posts.zip", &packed)]), 20);
    assert_eq!(state.update(&[("log.gz", &gzip(lines(0..15))), ("inner", &lines(50..60))]), 25);
}
