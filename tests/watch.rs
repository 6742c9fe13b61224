//! The resident dataflow, through the binary.

mod sandbox;

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use sandbox::{Sandbox, deletion, id_of};

fn start(sandbox: &Sandbox, arguments: &str) -> Child {
    let mut command = sandbox.command(&format!("watch {arguments} --state state --out out"));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn signal(child: &Child, name: &str) {
    assert!(
        Command::new("sh").args(["-c", &format!("kill -{name} {}", child.id())]).status().unwrap().success()
    );
}

#[test]
fn a_stream_with_deletions_ends_like_one_run() {
    let methods = [
        "refined",
        "aggregative --no-pca --max-nodes 150",
        "aggregative --edges local --processes 2",
        "aggregative --depth 2 --max-nodes 400",
        "hyperlex",
    ];
    for method in methods {
        let sandbox = Sandbox::new();
        let records = sandbox.generate("--posts 3000 --targets 3 --retweets 0.1 --deletions 0.1");
        let options = format!("--targets-file targets.txt --method {method}");
        let mut child =
            start(&sandbox, &format!("- {options} --workers 2 --refresh 1ms --commit-every 150ms"));
        let mut input = child.stdin.take().unwrap();
        let feeding = std::thread::spawn(move || {
            for batch in records.chunks(100) {
                writeln!(input, "{}", batch.join("\n")).unwrap();
                std::thread::sleep(Duration::from_millis(15));
            }
        });
        let output = child.wait_with_output().unwrap();
        feeding.join().unwrap();
        assert!(
            output.status.success() && String::from_utf8_lossy(&output.stderr).contains("p99"),
            "{output:?}"
        );
        if method == "refined" {
            sandbox.ok("update --refit --state state --out out");
        }
        sandbox.ok(&format!("run posts.jsonl {options} --out once"));
        assert!(sandbox.partition("out") == sandbox.partition("once"), "{method}");
        assert!(output.stdout.lines().count() > sandbox.labels("out").len());
    }
}

#[test]
fn a_post_is_labelled_at_once_and_a_signal_commits_it() {
    for name in ["INT", "TERM"] {
        let sandbox = Sandbox::new();
        let records = sandbox.generate("--posts 3000 --targets 1 --share 0.5");
        sandbox.ok("update posts.jsonl --targets-file targets.txt --state state --out out");
        let ((target, id), sense) = sandbox.labels("out").pop_first().unwrap();
        let copy = records.iter().find(|record| id_of(record) == id).unwrap().replace(&id, "7");
        let mut child = start(&sandbox, "- --refresh 1h");
        let mut input = child.stdin.take().unwrap();
        writeln!(input, "{}\n{copy}", deletion(&id)).unwrap();
        let mut rows = BufReader::new(child.stdout.take().unwrap()).lines();
        assert!(rows.nth(1).unwrap().unwrap().starts_with(&format!("7,{target},{sense},")));
        sandbox.expect("update --state state --out out", 1, "is locked");
        signal(&child, name);
        assert!(child.wait().unwrap().success());
        let labels = sandbox.labels("out");
        assert!(labels.contains_key(&(target.clone(), "7".into())) && !labels.contains_key(&(target, id)));
    }
}

#[test]
fn a_growing_file_is_followed_across_restarts() {
    let sandbox = Sandbox::new();
    sandbox.write("in/live.txt", ["mars bar"]);
    let mut file = std::fs::File::options().append(true).open(sandbox.path("in/live.txt")).unwrap();
    for round in 1..=2 {
        let child = start(&sandbox, "in --target mars --refresh 1ms --commit-every 1ms");
        write!(file, "mars ro").unwrap();
        std::thread::sleep(Duration::from_millis(200));
        writeln!(file, "ver {round}").unwrap();
        let deadline = Instant::now() + Duration::from_secs(60);
        while !sandbox.path("out/labels.csv").exists() || sandbox.labels("out").len() < 1 + round {
            assert!(Instant::now() < deadline, "the new line was never committed");
            std::thread::sleep(Duration::from_millis(20));
        }
        signal(&child, "TERM");
        assert!(child.wait_with_output().unwrap().status.success());
        assert_eq!(sandbox.json("out/summary.json")["posts"]["live"], 1 + round);
    }
}

#[test]
fn a_signal_commits_while_nothing_reads_the_labels() {
    let sandbox = Sandbox::new();
    sandbox.generate("--posts 20000 --targets 1 --share 0.8");
    let mut command =
        sandbox.command("watch - --targets-file targets.txt --with-text --state state --out out");
    let posts = std::fs::File::open(sandbox.path("posts.jsonl")).unwrap();
    let mut child = command.stdin(posts).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut rows = BufReader::new(child.stdout.take().unwrap()).lines();
    rows.nth(1).unwrap().unwrap();
    signal(&child, "TERM");
    child.wait().unwrap();
    assert!(sandbox.json("out/summary.json")["posts"]["live"].as_u64().unwrap() > 0);
}

#[test]
fn bad_input_is_told_at_once_and_its_own_output_is_not_read() {
    let sandbox = Sandbox::new();
    sandbox.write("in/posts.jsonl", [sandbox::post(1, "mars bar").to_string(), "{bad".into()]);
    let mut command = sandbox.command("watch in --target mars --with-text --state state --out out");
    let labels = std::fs::File::create(sandbox.path("in/live.csv")).unwrap();
    let mut child = command.stdout(labels).stderr(Stdio::piped()).spawn().unwrap();
    let mut messages = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(messages.next().unwrap().unwrap().contains("posts.jsonl"));
    signal(&child, "HUP");
    assert_eq!(child.wait().unwrap().code(), Some(3));
    assert_eq!(sandbox.read("in/live.csv").lines().count(), 2);
}

#[test]
fn live_rows_follow_the_names_file() {
    let sandbox = Sandbox::with(sandbox::DEMO);
    let name = |name: &str| sandbox.put("out/names.toml", format!("[jaguar]\n1 = '{name}'\n2 = '{name}'"));
    name("old");
    sandbox.ok("update posts.jsonl --target jaguar --state state --out out");
    let mut child = start(&sandbox, "- --refresh 1ms");
    let mut input = child.stdin.take().unwrap();
    let mut rows = BufReader::new(child.stdout.take().unwrap()).lines().skip(1);
    let mut row = |id: u32| {
        writeln!(input, "{}", sandbox::post(id, "my jaguar is an electric car")).unwrap();
        std::thread::sleep(Duration::from_millis(20));
        rows.next().unwrap().unwrap()
    };
    assert!(row(1).contains(",old,"));
    name("new");
    assert!((2..900).any(|id| row(id).contains(",new,")));
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn under_nohup_a_closed_terminal_stops_nothing() {
    let sandbox = Sandbox::new();
    let mut command = Command::new("nohup");
    command.arg(env!("CARGO_BIN_EXE_senseflow")).current_dir(sandbox.path(""));
    command.args("watch - --target mars --state state --out out".split(' '));
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut rows = BufReader::new(child.stdout.take().unwrap()).lines().skip(1);
    for id in 1..=2 {
        writeln!(input, "{}", sandbox::post(id, "mars bar")).unwrap();
        assert!(rows.next().unwrap().unwrap().starts_with(&format!("{id},mars")));
        signal(&child, "HUP");
        std::thread::sleep(Duration::from_millis(200));
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn posts_are_committed_when_the_results_cannot_be_written() {
    let sandbox = Sandbox::new();
    let records = sandbox.generate("--posts 300 --targets 1 --share 0.5");
    let mut child = start(&sandbox, "- --targets-file targets.txt");
    let (mut input, mut rows) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    writeln!(input, "{}", records.join("\n")).unwrap();
    rows.nth(1).unwrap().unwrap();
    // A folder under a result's name is never replaced.
    std::fs::create_dir_all(sandbox.path("out/senses.json")).unwrap();
    drop(input);
    rows.for_each(drop);
    let output = child.wait_with_output().unwrap();
    assert!(
        output.status.code() == Some(1)
            && String::from_utf8_lossy(&output.stderr).contains("the state is committed")
    );
    sandbox.ok("update --state state --out other");
    assert_eq!(sandbox.json("other/summary.json")["posts"]["live"], 300);
}
