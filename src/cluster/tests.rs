//! Clusters on loopback, with each process played by a thread, and faults made by a relay between them.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::SeqCst};
use std::thread::{self, JoinHandle, sleep};
use std::time::Duration;

use crate::cluster::{Abort, ClusterOptions, execute};
use crate::{Error, Result};
use timely::dataflow::operators::{Exchange, Input, Inspect, Probe};
use timely::worker::Worker;

use crate::hosts::free_addresses;

const SECRET: &str = "a secret for these tests only";
/// Enough for many frames between every two workers.
const NUMBERS: u64 = 200_000;

type Job = fn(&mut Worker, &Abort) -> Result<u64>;

/// One process of a cluster, not yet started.
struct Process {
    options: ClusterOptions,
    hosts: Vec<String>,
    secret: &'static str,
    agreement: Vec<(String, String)>,
    job: Job,
    /// Stands for writing the results.
    write: fn() -> Result<()>,
}

impl Process {
    fn new(hosts: &[String], process: usize) -> Process {
        let options = ClusterOptions {
            workers: Some(2),
            process: Some(process),
            connect_timeout: Some(60),
            ..Default::default()
        };
        Process {
            options,
            hosts: hosts.to_vec(),
            secret: SECRET,
            agreement: vec![],
            job: sum,
            write: || Ok(()),
        }
    }

    fn start(mut self) -> JoinHandle<Result<u64>> {
        thread::spawn(move || {
            let folder = tempfile::tempdir().unwrap();
            let save = |name, text: &str| {
                std::fs::write(folder.path().join(name), text).unwrap();
                Some(folder.path().join(name))
            };
            self.options.hosts = save("hosts", &self.hosts.join("\n"));
            self.options.secret_file = save("secret", self.secret);
            let (sums, session) = execute(&self.options, self.agreement, self.job)?;
            session.finish(&(self.write)()).map(|()| sums.iter().sum())
        })
    }
}

/// A cluster's addresses and its processes.
fn cluster(size: usize) -> (Vec<String>, Vec<Process>) {
    let hosts = free_addresses(size);
    let processes = (0..size).map(|process| Process::new(&hosts, process)).collect();
    (hosts, processes)
}

fn start_all(processes: Vec<Process>) -> Vec<JoinHandle<Result<u64>>> {
    processes.into_iter().map(Process::start).collect()
}

/// Deals the numbers out among all workers, and returns the sum of those that reach this one.
fn sum(worker: &mut Worker, abort: &Abort) -> Result<u64> {
    let total = std::rc::Rc::new(std::cell::Cell::new(0));
    let seen = total.clone();
    let (mut input, probe) = worker.dataflow::<u64, _, _>(|scope| {
        let (input, numbers) = scope.new_input::<Vec<u64>>();
        (input, numbers.exchange(|n| n / 7).inspect(move |n| seen.set(seen.get() + n)).probe().0)
    });
    (worker.index() as u64..NUMBERS).step_by(worker.peers()).for_each(|number| input.send(number));
    drop(input);
    abort.step_while(worker, || !probe.done())?;
    Ok(total.get())
}

/// Works with the others once, and then waits for something to go wrong.
fn endless(worker: &mut Worker, abort: &Abort) -> Result<u64> {
    sum(worker, abort)?;
    abort.step_while(worker, || true).map(|()| 0)
}

fn assert_succeed(processes: Vec<JoinHandle<Result<u64>>>) {
    let total: u64 = processes.into_iter().map(|process| process.join().unwrap().unwrap()).sum();
    assert_eq!(total, NUMBERS * (NUMBERS - 1) / 2);
}

fn assert_fail(processes: impl IntoIterator<Item = JoinHandle<Result<u64>>>, words: &[&str]) {
    for process in processes {
        let message = process.join().unwrap().unwrap_err().to_string();
        assert!(words.iter().all(|word| message.contains(word)), "{words:?} not in {message:?}");
        assert!(!message.contains(SECRET));
    }
}

fn call(address: &str) -> TcpStream {
    let attempts =
        (0..3000).map(|_| TcpStream::connect(address).inspect_err(|_| sleep(Duration::from_millis(10))));
    attempts.flatten().next().expect("the process listens")
}

// What a relay does once it has stopped passing bytes on as they are.
const SWALLOW: u8 = 1;
const CLOSE: u8 = 2;
const CORRUPT: u8 = 3;

/// Stands between a caller and a listener.
#[derive(Default)]
struct Relay {
    mode: AtomicU8,
    busy: AtomicBool,
    saw_plain_text: AtomicBool,
}

impl Relay {
    /// Routes `process`'s call to `peer` through the relay.
    fn insert(self: &Arc<Relay>, process: &mut Process, peer: usize) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let target = std::mem::replace(&mut process.hosts[peer], listener.local_addr().unwrap().to_string());
        let relay = Arc::clone(self);
        thread::spawn(move || {
            let (caller, called) = (listener.accept().unwrap().0, call(&target));
            thread::scope(|scope| {
                scope.spawn(|| relay.pump(&caller, &called));
                relay.pump(&called, &caller);
            });
        });
    }

    fn pump(&self, mut from: &TcpStream, mut to: &TcpStream) {
        let (mut buffer, mut passed) = ([0; 1 << 16], 0);
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            passed += length;
            self.busy.fetch_or(passed > 10_000, SeqCst);
            self.saw_plain_text
                .fetch_or(memchr::memmem::find(&buffer[..length], b"workers").is_some(), SeqCst);
            match self.mode.load(SeqCst) {
                SWALLOW => continue,
                CLOSE => break,
                CORRUPT => buffer[length - 1] ^= 1,
                _ => {}
            }
            let _ = to.write_all(&buffer[..length]);
        }
        if self.mode.load(SeqCst) != SWALLOW {
            let _ = to.shutdown(Shutdown::Write);
        }
    }
}

/// Breaks both links of process 2 in mid-job, and expects the others to name it.
fn break_links(mode: u8, cause: &str) {
    let (hosts, mut processes) = cluster(3);
    let relay = Arc::new(Relay::default());
    (0..2).for_each(|peer| relay.insert(&mut processes[2], peer));
    for process in &mut processes {
        (process.job, process.options.peer_timeout) = (endless, Some(2));
    }
    // Only process 0 is quick to give up, so process 1 has the culprit's name from it.
    processes[1].options.peer_timeout = None;
    let mut running = start_all(processes);
    while !relay.busy.load(SeqCst) {
        sleep(Duration::from_millis(10));
    }
    relay.mode.store(mode, SeqCst);
    assert_fail(running.pop(), &["lost process"]);
    assert_fail(running, &[&hosts[2], cause]);
    assert!(!relay.saw_plain_text.load(SeqCst));
}

#[test]
fn a_silent_peer_is_named_by_every_survivor() {
    break_links(SWALLOW, "does not answer");
}

#[test]
fn a_peer_that_hangs_up_is_named_by_every_survivor() {
    break_links(CLOSE, "closed the connection");
}

#[test]
fn altered_data_is_never_used() {
    break_links(CORRUPT, "lost process");
}

#[test]
fn processes_may_start_in_any_order() {
    let (_, processes) = cluster(3);
    let late = |process: Process| {
        sleep(Duration::from_millis(200));
        process.start()
    };
    assert_succeed(processes.into_iter().rev().map(late).collect());
}

#[test]
fn a_busy_peer_is_not_lost() {
    let (_, mut processes) = cluster(2);
    processes.iter_mut().for_each(|process| process.options.peer_timeout = Some(2));
    processes[1].job = |worker, abort| {
        sleep(Duration::from_secs(3));
        sum(worker, abort)
    };
    processes[0].write = || {
        sleep(Duration::from_secs(3));
        Ok(())
    };
    assert_succeed(start_all(processes));
}

#[test]
fn a_panic_ends_every_process() {
    let (hosts, mut processes) = cluster(3);
    processes[1].job =
        |worker, abort| if worker.index() == 3 { panic!("out of luck") } else { sum(worker, abort) };
    let mut running = start_all(processes);
    assert_fail([running.remove(1)], &["worker 3 panicked: out of luck"]);
    assert_fail(running, &[&hosts[1], "out of luck"]);
}

#[test]
fn a_failure_to_write_ends_every_process() {
    let (hosts, mut processes) = cluster(3);
    processes[0].write = || Err(Error::Failed("the disk is full".into()));
    let mut running = start_all(processes);
    assert_fail([running.remove(0)], &["the disk is full"]);
    assert_fail(running, &[&hosts[0], "the disk is full"]);
}

#[test]
fn one_process_returns_a_workers_error_though_another_is_stuck() {
    let options = ClusterOptions { workers: Some(3), ..Default::default() };
    let outcome = execute(&options, vec![], |worker, abort| match worker.index() {
        0 => sum(worker, abort),
        1 => Err(Error::Usage("no such column".into())),
        _ => loop {
            thread::park();
        },
    });
    assert!(matches!(outcome, Err(Error::Usage(message)) if message == "no such column"));
}

#[test]
fn a_peer_that_never_starts_is_named() {
    let (hosts, mut processes) = cluster(3);
    processes.remove(1);
    processes[0].options.connect_timeout = Some(2);
    assert_fail(start_all(processes), &[&hosts[1], "--connect-timeout"]);
}

#[test]
fn differences_are_named_on_every_process() {
    let (hosts, mut processes) = cluster(3);
    let listing =
        |size| (0..20_000).map(|n| format!("{n}.json {}\n", if n == 777 { size } else { 1 })).collect();
    for (process, size) in processes.iter_mut().zip([5, 5, 6]) {
        process.agreement = vec![("the input".into(), listing(size))];
    }
    processes[2].options.workers = Some(1);
    assert_fail(start_all(processes), &[&hosts[2], "--workers", "the input", "`777.json 5`", "`777.json 6`"]);
}

#[test]
fn host_files_of_different_lengths_are_named() {
    let (_, mut processes) = cluster(3);
    processes.pop();
    processes[0].hosts.pop();
    assert_fail(start_all(processes), &["the number of hosts"]);
}

#[test]
fn strangers_change_nothing() {
    let (hosts, mut processes) = cluster(3);
    let real = processes.remove(1);
    let mut running = start_all(processes);
    let silent: Vec<TcpStream> = (0..200).map(|_| call(&hosts[0])).collect();
    for noise in [&b"GET / HTTP/1.1\r\n\r\n"[..], &[0, 48], &[0; 50], &[0xff; 5000], &[]] {
        call(&hosts[0]).write_all(noise).unwrap();
    }
    let impostor = Process { secret: "another secret, just as long", ..Process::new(&hosts, 1) };
    assert_fail([impostor.start()], &[&hosts[0], "another secret"]);
    running.push(real.start());
    assert_succeed(running);
    drop(silent);
}

#[cfg(target_os = "linux")]
#[test]
fn a_process_listens_on_its_own_address_only() {
    let (hosts, mut processes) = cluster(2);
    let first = processes.remove(0).start();
    call(&hosts[0]);
    let port = hosts[0].rsplit(':').next().unwrap();
    TcpListener::bind(format!("127.0.0.2:{port}")).expect("the same port is free at another address");
    assert_succeed(vec![first, processes.remove(0).start()]);
}

#[test]
fn a_short_secret_is_refused() {
    assert_fail([Process { secret: "letmein\n", ..cluster(2).1.remove(0) }.start()], &["at least 16"]);
}

#[test]
fn host_files_are_read_as_people_write_them() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let size = |text: &str, process| {
        std::fs::write(&file, text).unwrap();
        let options =
            ClusterOptions { hosts: Some(file.path().into()), process: Some(process), ..Default::default() };
        options.shape().map(|shape| shape.processes).map_err(|error| error.to_string())
    };
    assert_eq!(size("\u{feff}# ours\r\n localhost:1 \r\n\r\n[::1]:2 # new\r127.0.0.1:3", 2), Ok(3));
    for (text, process, words) in [
        ("localhost:1\nlocalhost\n", 0, ":2: not a host and a port"),
        ("localhost:0", 0, ":1: not a host and a port"),
        ("localhost:1\nLOCALHOST:1", 0, "twice"),
        ("# none\n", 0, "no hosts"),
        ("localhost:1\nlocalhost:2", 2, "no process 2"),
    ] {
        assert!(size(text, process).unwrap_err().contains(words), "{text:?}");
    }
}
