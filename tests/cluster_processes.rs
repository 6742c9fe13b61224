//! Clusters of real processes, and what signals do to them.
#![cfg(target_os = "linux")]

mod hosts;
mod sandbox;

use std::io::Write;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use sandbox::{Ran, Sandbox};

const SECRET: &str = "a secret for these tests only";

/// Starts a process whose standard input stays open.
fn spawn(sandbox: &Sandbox, arguments: &str) -> Child {
    let mut command = sandbox.command(arguments);
    command
        .env("SENSEFLOW_SECRET", SECRET)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped());
    command.spawn().unwrap()
}

/// An archive, whole and in three batches, and in `alone` what one process makes of it.
fn archive() -> Sandbox {
    let sandbox = Sandbox::new();
    let generate = "generate --total 6000 --retweets 0.1 --deletions 0.05 --targets 3 --targets-file targets";
    sandbox.ok(&format!("{generate} --posts 6000 --out posts.jsonl"));
    for batch in 0..3 {
        sandbox.ok(&format!("{generate} --posts 2000 --first {} --out {batch}.jsonl", batch * 2000));
    }
    sandbox.ok("run posts.jsonl --targets-file targets --out alone");
    sandbox
}

/// Starts a cluster with a process for each command line.
fn start<const N: usize>(sandbox: &Sandbox, commands: [impl AsRef<str>; N]) -> (Vec<String>, Vec<Child>) {
    let addresses = hosts::free_addresses(N);
    sandbox.write("hosts", &addresses);
    let start = |process: usize| {
        spawn(
            sandbox,
            &format!("{} --hosts hosts --process {process} --workers 1", commands[process].as_ref()),
        )
    };
    (addresses, (0..N).map(start).collect())
}

fn assert_succeeds(process: Child) {
    let ran = Ran::from(process.wait_with_output().unwrap());
    assert_eq!(ran.status, 0, "{ran:?}");
}

fn assert_fails_with(process: Child, words: &str) {
    let ran = Ran::from(process.wait_with_output().unwrap());
    assert!(ran.status == 1 && ran.errors.contains(words), "{ran:?}");
    assert!(!ran.errors.contains(SECRET) && !ran.errors.contains("panicked"), "{ran:?}");
}

/// Asserts that `out` has the senses of `alone`, whatever their ids, and no row twice.
fn assert_partition_is_alones(sandbox: &Sandbox) {
    assert!(sandbox.partition("out") == sandbox.partition("alone"));
    assert_eq!(sandbox.rows("out/labels.csv").len(), sandbox.labels("alone").len());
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

#[test]
fn clusters_write_the_bytes_of_one_process() {
    let sandbox = archive();
    sandbox.ok("run posts.jsonl --targets-file targets --out children --processes 3");
    let shared = ["run 0.jsonl 1.jsonl 2.jsonl --targets-file targets --out shared"; 3].map(String::from);
    let local =
        [2, 0, 1].map(|batch| format!("run {batch}.jsonl --local-input --targets-file targets --out local"));
    for commands in [shared, local] {
        start(&sandbox, commands).1.into_iter().for_each(assert_succeeds);
    }
    for out in ["children", "shared", "local"] {
        sandbox.assert_same_results("alone", out);
    }
}

#[test]
fn parts_hold_every_label_once() {
    let sandbox = archive();
    sandbox.ok("run 0.jsonl 1.jsonl 2.jsonl --targets-file targets --out out --processes 3 --parts");
    let files = std::fs::read_dir(sandbox.path("out"))
        .unwrap()
        .map(|file| file.unwrap().file_name().into_string().unwrap());
    let parts: Vec<String> = files
        .filter(|name| name.starts_with("labels"))
        .map(|name| sandbox.read(&format!("out/{name}")))
        .collect();
    let sorted_rows = |files: &[String]| {
        let mut rows: Vec<String> =
            files.iter().flat_map(|file| file.lines().skip(1)).map(String::from).collect();
        rows.sort();
        rows
    };
    assert_eq!(parts.len(), 3);
    assert!(sorted_rows(&parts) == sorted_rows(&[sandbox.read("alone/labels.csv")]));
}

#[test]
fn processes_that_disagree_say_about_what() {
    let sandbox = archive();
    let job = "run posts.jsonl --targets-file targets --out out";
    for (odd, words) in [(job.replace("posts", "1"), "1.jsonl"), (format!("{job} --method maxmax"), "maxmax")]
    {
        start(&sandbox, [job, job, &odd]).1.into_iter().for_each(|process| assert_fails_with(process, words));
    }
}

#[test]
fn updates_may_change_the_number_of_processes() {
    let sandbox = archive();
    for (batch, processes) in [(0, 3), (1, 1), (2, 2)] {
        let update = format!("update {batch}.jsonl --targets-file targets --state state --out out");
        sandbox.ok(&format!("{update} --processes {processes}"));
        sandbox.ok(&format!("update {batch}.jsonl --targets-file targets --state one --out steady"));
    }
    assert!(sandbox.labels("out") == sandbox.labels("steady"));
    sandbox.ok("update --refit --state state --out out --processes 2");
    assert_partition_is_alones(&sandbox);
}

#[test]
fn a_killed_update_resumes_on_fewer_processes() {
    let sandbox = archive();
    let update =
        |input| format!("update {input} --local-input --targets-file targets --state state --out out");
    // The last process waits for input that never comes, so the update cannot end before the kill.
    let (addresses, mut processes) = start(&sandbox, ["0.jsonl", "1.jsonl", "-"].map(update));
    let is_staged = |file: &walkdir::DirEntry| file.path().extension().is_some_and(|kind| kind == "staged");
    await_that(|| {
        walkdir::WalkDir::new(sandbox.path("state")).into_iter().flatten().filter(is_staged).count() >= 2
    });
    let mut victim = processes.pop().unwrap();
    victim.kill().and_then(|()| victim.wait()).unwrap();
    processes.into_iter().for_each(|process| assert_fails_with(process, &addresses[2]));
    start(&sandbox, ["0.jsonl", "1.jsonl 2.jsonl"].map(update)).1.into_iter().for_each(assert_succeeds);
    assert_partition_is_alones(&sandbox);
    let (resumed, whole) = (sandbox.json("out/summary.json"), sandbox.json("alone/summary.json"));
    assert!(resumed["timings"]["resumed_chunks"].as_u64().unwrap() > 0);
    assert_eq!(resumed["input"]["read"].as_u64().unwrap(), whole["input"]["read"]);
}

#[test]
fn a_killed_or_frozen_process_is_named_by_the_others() {
    for fault in ["KILL", "STOP"] {
        let sandbox = archive();
        let (addresses, mut processes) =
            start(&sandbox, ["run - --targets-file targets --out out --peer-timeout 2"; 3]);
        let _open: Vec<_> = processes.iter_mut().map(|process| process.stdin.take()).collect();
        let mut victim = processes.pop().unwrap();
        await_workers(victim.id());
        signal(fault, victim.id());
        processes.into_iter().for_each(|process| assert_fails_with(process, &addresses[2]));
        victim.kill().and_then(|()| victim.wait()).unwrap();
        assert!(!sandbox.path("out/labels.csv").exists());
    }
}

/// A local cluster in mid-job: the parent, its open input and its two children.
fn family(sandbox: &Sandbox) -> (Child, impl Sized, Vec<u32>) {
    let job = "run - --targets-file targets --out out --processes 3 --peer-timeout 2";
    let mut parent = spawn(sandbox, job);
    let mut input = parent.stdin.take().unwrap();
    input.write_all(sandbox.read("posts.jsonl").as_bytes()).unwrap();
    await_workers(parent.id());
    let children: Vec<u32> =
        of_threads(parent.id(), "children").split_whitespace().map(|id| id.parse().unwrap()).collect();
    assert_eq!(children.len(), 2);
    (parent, input, children)
}

#[test]
fn children_end_with_a_killed_parent() {
    let sandbox = archive();
    let (mut parent, _input, children) = family(&sandbox);
    parent.kill().and_then(|()| parent.wait()).unwrap();
    children.into_iter().for_each(await_end);
}

#[test]
fn a_parent_ends_a_frozen_child() {
    let sandbox = archive();
    let (parent, _input, children) = family(&sandbox);
    signal("STOP", children[0]);
    assert_fails_with(parent, "does not answer");
    children.into_iter().for_each(await_end);
}
