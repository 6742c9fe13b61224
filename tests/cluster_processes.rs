//! Clusters of real processes, and what signals do to them.
#![cfg(target_os = "linux")]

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

fn archive() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let generate =
        "generate --posts 5000 --retweets 0.1 --deletions 0.05 --out posts.jsonl --targets-file targets";
    assert!(senseflow(folder.path(), generate).status().unwrap().success());
    folder
}

/// Starts a process for each line of a new host file.
fn start(folder: &Path, arguments: &str) -> (Vec<String>, Vec<Child>) {
    let addresses = hosts::free_addresses(3);
    std::fs::write(folder.join("hosts"), addresses.join("\n")).unwrap();
    let start = |process| {
        let arguments = format!("{arguments} --hosts hosts --process {process} --workers 1");
        senseflow(folder, &arguments).stdin(Stdio::piped()).spawn().unwrap()
    };
    (addresses, (0..3).map(start).collect())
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
    let folder = archive();
    let job = "run posts.jsonl --targets-file targets --out";
    for rest in ["alone", "local --processes 3"] {
        assert!(senseflow(folder.path(), &format!("{job} {rest}")).output().unwrap().status.success());
    }
    for process in start(folder.path(), &format!("{job} hosts-out")).1 {
        assert!(process.wait_with_output().unwrap().status.success());
    }
    for file in ["labels.csv", "senses.json"] {
        let read = |out: &str| std::fs::read(folder.path().join(out).join(file)).unwrap();
        assert!(read("alone") == read("local") && read("alone") == read("hosts-out"), "{file}");
    }
}

#[test]
fn a_killed_or_frozen_process_is_named_by_the_others() {
    for fault in ["KILL", "STOP"] {
        let folder = archive();
        let (addresses, mut processes) =
            start(folder.path(), "run - --targets-file targets --out out --peer-timeout 2");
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
