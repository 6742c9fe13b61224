//! Clusters of real processes, and what signals do to them.
#![cfg(target_os = "linux")]

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

mod hosts;

const SECRET: &str = "a secret for these tests only";

fn senseflow(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_senseflow"));
    command.current_dir(folder).args(arguments.split(' ')).env("SENSEFLOW_SECRET", SECRET);
    command.stdout(Stdio::null()).stderr(Stdio::piped());
    command
}

/// An archive, whole and in three batches, and in `alone` what one process makes of it.
fn archive() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let generate = "generate --total 6000 --retweets 0.1 --deletions 0.05 --targets 3 --targets-file targets";
    run(folder.path(), &format!("{generate} --posts 6000 --out posts.jsonl"));
    for batch in 0..3 {
        run(folder.path(), &format!("{generate} --posts 2000 --first {} --out {batch}.jsonl", batch * 2000));
    }
    run(folder.path(), "run posts.jsonl --targets-file targets --out alone");
    folder
}

/// Starts a cluster with a process for each command line.
fn start<const N: usize>(folder: &Path, commands: [impl AsRef<str>; N]) -> (Vec<String>, Vec<Child>) {
    let addresses = hosts::free_addresses(N);
    std::fs::write(folder.join("hosts"), addresses.join("\n")).unwrap();
    let start = |process: usize| {
        let arguments =
            format!("{} --hosts hosts --process {process} --workers 1", commands[process].as_ref());
        senseflow(folder, &arguments).stdin(Stdio::piped()).spawn().unwrap()
    };
    (addresses, (0..N).map(start).collect())
}

fn assert_succeeds(process: Child) {
    let output = process.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

fn run(folder: &Path, arguments: &str) {
    assert_succeeds(senseflow(folder, arguments).spawn().unwrap());
}

fn read(folder: &Path, file: &str) -> String {
    std::fs::read_to_string(folder.join(file)).unwrap()
}

/// The posts of each sense, whatever its id.
fn partition(labels: &str) -> BTreeSet<BTreeSet<(&str, &str)>> {
    let mut senses = BTreeMap::<_, BTreeSet<_>>::new();
    for row in labels.lines().skip(1).map(|line| line.split(',').collect::<Vec<_>>()) {
        assert!(senses.entry((row[1], row[2])).or_default().insert((row[0], row[1])));
    }
    senses.into_values().collect()
}

fn signal(name: &str, process: u32) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {process}")]).status().unwrap().success());
}

fn await_that(condition: impl Fn() -> bool) {
    assert!((0..6000).any(|_| condition() || (sleep(Duration::from_millis(10)), false).1));
}

/// A file of each of a process's threads, from /proc.
fn of_threads(process: u32, file: &str) -> String {
    let threads = std::fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    threads.filter_map(|thread| std::fs::read_to_string(thread.path().join(file)).ok()).collect()
}

fn await_workers(process: u32) {
    await_that(|| of_threads(process, "comm").contains("timely:work"));
}

fn await_end(process: u32) {
    await_that(|| of_threads(process, "stat").lines().all(|thread| thread.contains(") Z ")));
}

/// Gives a job some standard input and leaves it open, so that the job cannot end.
fn keep_running(folder: &Path, first: &mut Child) -> std::process::ChildStdin {
    let mut input = first.stdin.take().unwrap();
    input.write_all(&std::fs::read(folder.join("posts.jsonl")).unwrap()).unwrap();
    input
}

fn assert_fails_with(process: Child, words: &str) {
    let output = process.wait_with_output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && message.contains(words), "{}: {message}", output.status);
    assert!(!message.contains(SECRET) && !message.contains("panicked"), "{message}");
}

#[test]
fn clusters_write_the_bytes_of_one_process() {
    let archive = archive();
    let folder = archive.path();
    run(folder, "run posts.jsonl --targets-file targets --out children --processes 3");
    let shared = ["run 0.jsonl 1.jsonl 2.jsonl --targets-file targets --out shared"; 3].map(String::from);
    let local =
        [2, 0, 1].map(|batch| format!("run {batch}.jsonl --local-input --targets-file targets --out local"));
    for commands in [shared, local] {
        start(folder, commands).1.into_iter().for_each(assert_succeeds);
    }
    for out in ["children", "shared", "local"] {
        for file in ["labels.csv", "senses.json"] {
            assert!(
                read(folder, &format!("alone/{file}")) == read(folder, &format!("{out}/{file}")),
                "{out}/{file}"
            );
        }
    }
}

#[test]
fn parts_hold_every_label_once() {
    let archive = archive();
    let folder = archive.path();
    run(folder, "run 0.jsonl 1.jsonl 2.jsonl --targets-file targets --out out --processes 3 --parts");
    let files = std::fs::read_dir(folder.join("out"))
        .unwrap()
        .map(|file| file.unwrap().file_name().into_string().unwrap());
    let parts: Vec<String> = files
        .filter(|name| name.starts_with("labels"))
        .map(|name| read(folder, &format!("out/{name}")))
        .collect();
    let sorted_rows = |files: &[String]| {
        let mut rows: Vec<String> =
            files.iter().flat_map(|file| file.lines().skip(1)).map(String::from).collect();
        rows.sort();
        rows
    };
    assert_eq!(parts.len(), 3);
    assert!(sorted_rows(&parts) == sorted_rows(&[read(folder, "alone/labels.csv")]));
}

#[test]
fn processes_that_disagree_say_about_what() {
    let archive = archive();
    let job = "run posts.jsonl --targets-file targets --out out";
    for (odd, words) in [(job.replace("posts", "1"), "1.jsonl"), (format!("{job} --method maxmax"), "maxmax")]
    {
        start(archive.path(), [job, job, &odd])
            .1
            .into_iter()
            .for_each(|process| assert_fails_with(process, words));
    }
}

#[test]
fn updates_may_change_the_number_of_processes() {
    let archive = archive();
    let folder = archive.path();
    for (batch, processes) in [(0, 3), (1, 1), (2, 2)] {
        run(
            folder,
            &format!(
                "update {batch}.jsonl --targets-file targets --state state --out out --processes {processes}"
            ),
        );
    }
    assert!(partition(&read(folder, "out/labels.csv")) == partition(&read(folder, "alone/labels.csv")));
}

#[test]
fn a_killed_update_resumes_on_fewer_processes() {
    let archive = archive();
    let folder = archive.path();
    let update =
        |input| format!("update {input} --local-input --targets-file targets --state state --out out");
    // The last process waits for input that never comes, so the update cannot end before the kill.
    let (addresses, mut processes) = start(folder, ["0.jsonl", "1.jsonl", "-"].map(update));
    let is_staged = |file: &walkdir::DirEntry| file.path().extension().is_some_and(|kind| kind == "staged");
    await_that(|| {
        walkdir::WalkDir::new(folder.join("state")).into_iter().flatten().filter(is_staged).count() >= 2
    });
    let mut victim = processes.pop().unwrap();
    victim.kill().and_then(|()| victim.wait()).unwrap();
    processes.into_iter().for_each(|process| assert_fails_with(process, &addresses[2]));
    start(folder, ["0.jsonl", "1.jsonl 2.jsonl"].map(update)).1.into_iter().for_each(assert_succeeds);
    assert!(partition(&read(folder, "out/labels.csv")) == partition(&read(folder, "alone/labels.csv")));
    let summary = |file| serde_json::from_str::<serde_json::Value>(&read(folder, file)).unwrap();
    let (resumed, whole) = (summary("out/summary.json"), summary("alone/summary.json"));
    assert!(resumed["timings"]["resumed_chunks"].as_u64().unwrap() > 0);
    assert_eq!(resumed["input"]["read"].as_u64().unwrap(), whole["input"]["read"]);
}

#[test]
fn a_killed_or_frozen_process_is_named_by_the_others() {
    for fault in ["KILL", "STOP"] {
        let folder = archive();
        let (addresses, mut processes) =
            start(folder.path(), ["run - --targets-file targets --out out --peer-timeout 2"; 3]);
        let _open: Vec<_> = processes.iter_mut().map(|process| process.stdin.take()).collect();
        let mut victim = processes.pop().unwrap();
        await_workers(victim.id());
        signal(fault, victim.id());
        processes.into_iter().for_each(|process| assert_fails_with(process, &addresses[2]));
        victim.kill().and_then(|()| victim.wait()).unwrap();
        assert!(!folder.path().join("out/labels.csv").exists());
    }
}

/// A local cluster in mid-job: the parent, its open input and its two children.
fn family(folder: &Path) -> (Child, impl Sized, Vec<u32>) {
    let job = "run - --targets-file targets --out out --processes 3 --peer-timeout 2";
    let mut parent = senseflow(folder, job).stdin(Stdio::piped()).spawn().unwrap();
    let input = keep_running(folder, &mut parent);
    await_workers(parent.id());
    let children: Vec<u32> =
        of_threads(parent.id(), "children").split_whitespace().map(|id| id.parse().unwrap()).collect();
    assert_eq!(children.len(), 2);
    (parent, input, children)
}

#[test]
fn children_end_with_a_killed_parent() {
    let folder = archive();
    let (mut parent, _input, children) = family(folder.path());
    parent.kill().and_then(|()| parent.wait()).unwrap();
    children.into_iter().for_each(await_end);
}

#[test]
fn a_parent_ends_a_frozen_child() {
    let folder = archive();
    let (parent, _input, children) = family(folder.path());
    signal("STOP", children[0]);
    assert_fails_with(parent, "does not answer");
    children.into_iter().for_each(await_end);
}
