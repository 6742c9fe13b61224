//! Nothing is lost or leaked: to an overwritten input, a failing disk, a second writer or a closed pipe.

mod sandbox;

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};

use sandbox::{DEMO, Ran, Sandbox, post, watching};

const RUN: &str = "run posts.jsonl --target jaguar --out out";
const UPDATE: &str = "update posts.jsonl --target jaguar --state state --out out";
const WATCH: &str = "watch - --target jaguar --state state --out out";

/// Runs a command that must be refused with `message`, and must change no file.
fn assert_refused(sandbox: &Sandbox, command: &str, message: &str) {
    let before = sandbox.files("");
    sandbox.expect(command, 2, message);
    assert!(sandbox.files("") == before, "{command} changed a file");
}

fn live_posts(sandbox: &Sandbox) -> u64 {
    sandbox.ok("update --state state --out counted");
    sandbox.json("counted/summary.json")["posts"]["live"].as_u64().unwrap()
}

#[test]
fn results_never_replace_an_input() {
    let sandbox = Sandbox::with(DEMO);
    sandbox.ok(&format!("{RUN} --with-text"));
    sandbox.put("a/events.jsonl", DEMO);
    sandbox.put("b/trends.csv", "jaguar\n");
    sandbox.put("c/report.html", "");
    sandbox.put("linked/posts.jsonl", DEMO);
    symlink("../out/labels.csv", sandbox.path("linked/more.csv")).unwrap();
    symlink("a", sandbox.path("alias")).unwrap();
    for command in [
        "update a/events.jsonl --target jaguar --state state --out a",
        "update a/events.jsonl --target jaguar --state state --out alias",
        "run out/labels.csv --target jaguar --out out",
        "run out/labels.csv --target jaguar --out out --labels-format jsonl",
        "run linked --target jaguar --out out",
        "run posts.jsonl --targets-file b/trends.csv --out b",
        "run posts.jsonl --target jaguar --names c/report.html --out c",
        "update posts.jsonl --target jaguar --remove b/trends.csv --state state --out b",
    ] {
        assert_refused(&sandbox, command, "would overwrite the input");
    }
    sandbox.ok("run a/events.jsonl --target jaguar --out a");
    assert_eq!(sandbox.read("a/events.jsonl"), DEMO);
}

#[test]
fn results_never_replace_a_file_that_is_not_a_result() {
    let sandbox = Sandbox::with(DEMO);
    sandbox.ok(&format!("{UPDATE} --top 3").replace("--target jaguar", ""));
    let results = sandbox.files("out");
    assert!(results.len() >= 9);
    for name in results.keys().map(|name| name.to_str().unwrap()) {
        sandbox.put(format!("for-{name}/{name}"), "{}");
        // The input is missing, so the refusal comes before any of it is read.
        let command = format!("update missing --state state --out for-{name}");
        assert_refused(&sandbox, &command, &format!("would overwrite for-{name}/{name}"));
    }
}

#[test]
fn a_single_output_never_replaces_what_its_command_reads() {
    let sandbox = Sandbox::with(DEMO);
    sandbox.ok(RUN);
    sandbox.put("in/deep/posts.jsonl", DEMO);
    sandbox.put("empty.toml", "");
    sandbox.put("stop.txt", "the\n");
    symlink("posts.jsonl", sandbox.path("link.csv")).unwrap();
    for command in [
        "label in --model out --out in/deep/posts.jsonl",
        "label posts.jsonl --model out --out link.csv",
        "label posts.jsonl --model out --out out/model.bin",
        "label posts.jsonl --model out --names empty.toml --out empty.toml",
        "graph in --out in/deep/posts.jsonl",
        "graph posts.jsonl --stopwords en,stop.txt --out stop.txt",
        "graph posts.jsonl --config empty.toml --out empty.toml",
        "tune posts.jsonl --background in --out in/deep/posts.jsonl",
        "generate --config empty.toml --gold empty.toml",
    ] {
        assert_refused(&sandbox, command, "would overwrite the input");
    }
    assert_refused(&sandbox, "generate --out new --gold ./new", "must be different files");
    let mut redirected = sandbox.command("label - --model out --out posts.jsonl");
    let ran = Ran::from(redirected.stdin(File::open(sandbox.path("posts.jsonl")).unwrap()).output().unwrap());
    assert_eq!((ran.status, sandbox.read("posts.jsonl").as_str()), (2, DEMO));
}

#[test]
fn a_command_may_replace_its_own_output_in_an_input_folder() {
    let sandbox = Sandbox::with(DEMO);
    sandbox.ok(RUN);
    let (label, graph) = ("label in --model out", "graph in");
    sandbox.put("in/posts.jsonl", DEMO);
    for (command, ending) in
        [(label, "csv"), (label, "jsonl"), (label, "parquet"), (graph, "csv"), (graph, "graphml")]
    {
        (0..2).for_each(|_| drop(sandbox.ok(&format!("{command} --out in/new.{ending}"))));
        fs::remove_file(sandbox.path(&format!("in/new.{ending}"))).unwrap();
    }
}

#[test]
fn private_files_stay_private() {
    let sandbox = Sandbox::with(DEMO);
    sandbox.ok(UPDATE);
    let paths = || {
        let folders =
            ["out", "state"].into_iter().map(|folder| (sandbox.path(folder), sandbox.files(folder)));
        folders.flat_map(|(folder, files)| files.into_keys().map(move |name| folder.join(name)))
    };
    let set_all =
        |mode| paths().for_each(|path| fs::set_permissions(path, Permissions::from_mode(mode)).unwrap());
    let assert_private = || {
        paths()
            .for_each(|path| assert_eq!(path.metadata().unwrap().permissions().mode() & 0o77, 0, "{path:?}"));
    };
    set_all(0o600);
    sandbox.write("more.jsonl", [post("new", "a new jaguar")]);
    sandbox.ok("update more.jsonl --state state --out out --labels-format csv --top 3");
    assert!(sandbox.path("out/ambiguity.csv").exists());
    assert_private();

    sandbox.ok(UPDATE);
    set_all(0o644);
    let watch = watching(sandbox.command(WATCH));
    set_all(0o600);
    assert!(watch.wait_with_output().unwrap().status.success());
    assert_private();
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let sandbox = Sandbox::with(DEMO);
    sandbox.ok(RUN);
    for command in [
        RUN,
        UPDATE,
        "label posts.jsonl --model out",
        "label posts.jsonl --model out --labels-format parquet",
        "posts posts.jsonl",
        "graph posts.jsonl --out -",
        "graph posts.jsonl --out - --processes 2",
        "eval --gold out/labels.csv --labels out/labels.csv",
        "generate --posts 1000",
        "tokens",
        "completions bash",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = Ran::from(sandbox.command(command).stdout(writer).output().unwrap());
        assert!(ran.status == 0 && !ran.errors.contains("pipe"), "{command}: {ran:?}");
    }
}

#[test]
fn watch_commits_what_it_has_read_when_its_reader_goes() {
    let sandbox = Sandbox::new();
    let mut watch = watching(sandbox.command(WATCH));
    drop(watch.stdout.take());
    let mut posts = watch.stdin.take().unwrap();
    // Repeated, as a process that another test is starting may hold the pipe open for a moment.
    let ended = (0..600).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(100));
        writeln!(posts, "{}", post("unseen", "a jaguar on the road")).is_err()
    });
    assert!(ended, "watch goes on without a reader");
    let ran = Ran::from(watch.wait_with_output().unwrap());
    assert!(ran.status == 0 && !ran.errors.contains("pipe"), "{ran:?}");
    assert_eq!(live_posts(&sandbox), 2);
}

#[test]
fn a_process_that_is_killed_while_it_reads_leaves_no_hidden_folder() {
    let sandbox = Sandbox::with(DEMO);
    sandbox.ok(RUN);
    let mut run = sandbox.command("run - --target jaguar --out out").stdin(Stdio::piped()).spawn().unwrap();
    // This is more than a pipe holds, so the run has begun to read when it has been written.
    run.stdin.as_mut().unwrap().write_all(DEMO.repeat(400).as_bytes()).unwrap();
    run.kill().unwrap();
    run.wait().unwrap();
    for entry in fs::read_dir(sandbox.path("out")).unwrap().map(Result::unwrap) {
        assert!(!entry.file_name().to_string_lossy().starts_with('.'), "{entry:?}");
    }
}

/// Faults of network file systems, made by a library that stands between the binary and the system.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod network_file_systems {
    use super::*;

    fn sandbox() -> Sandbox {
        let sandbox = Sandbox::with(DEMO);
        sandbox.put("faults.c", include_str!("faults/file_system.c"));
        let mut compile = Command::new("cc");
        compile
            .args(["-shared", "-fPIC", "-o", "faults.so", "faults.c", "-ldl"])
            .current_dir(sandbox.path(""));
        assert!(compile.status().unwrap().success());
        sandbox
    }

    fn with_faults(sandbox: &Sandbox, arguments: &str, faults: &[(&str, &str)]) -> Command {
        let mut command = sandbox.command(arguments);
        command.env("LD_PRELOAD", sandbox.path("faults.so")).envs(faults.iter().copied());
        command
    }

    #[test]
    fn a_late_write_error_fails_the_command_and_changes_nothing() {
        let sandbox = sandbox();
        sandbox.ok("run posts.jsonl --target jaguar --out model");
        sandbox.write("first.jsonl", [post("first", "a jaguar")]);
        sandbox.ok("update first.jsonl --target jaguar --state earlier --out first");
        for (command, file) in [
            (RUN, "/labels.csv"),
            (RUN, "/summary.json"),
            (UPDATE, "/report.html"),
            (UPDATE, ".segment"),
            (UPDATE, ".senses"),
            (UPDATE, "/state.json"),
            (&format!("{UPDATE} --processes 2 --parts"), "/labels-1.csv"),
            ("label posts.jsonl --model model --out out/new.csv", "/new.csv"),
            ("graph posts.jsonl --out out/new.csv", "/new.csv"),
            ("generate --posts 100 --out out/new.jsonl", "/new.jsonl"),
            ("man out", "/senseflow.1"),
        ] {
            for call in ["fsync", "close"] {
                sandbox.copy("earlier", "state");
                let mut failing = with_faults(&sandbox, command, &[("FAIL_CALL", call), ("FAIL_PATH", file)]);
                let ran = Ran::from(failing.output().unwrap());
                assert!(
                    ran.status == 1 && ran.errors.contains("quota"),
                    "{command}, {call} of {file}: {ran:?}"
                );
                assert!(
                    !sandbox.path("out").exists() || sandbox.files("out").is_empty(),
                    "{command}, {file}"
                );
                assert_eq!(sandbox.read("state/state.json"), sandbox.read("earlier/state.json"));
                fs::remove_dir_all(sandbox.path("state")).unwrap();
            }
        }

        let mut redirected =
            with_faults(&sandbox, "posts posts.jsonl", &[("FAIL_CALL", "close"), ("FAIL_PATH", "/new")]);
        let ran = Ran::from(redirected.stdout(File::create(sandbox.path("new")).unwrap()).output().unwrap());
        assert!(ran.status == 1 && ran.errors.contains("quota"), "{ran:?}");
    }

    #[test]
    fn a_second_writer_is_refused_where_locks_do_not_hold() {
        let sandbox = sandbox();
        let unlocked = |command| with_faults(&sandbox, command, &[("NO_LOCKS", "1")]);
        let mut watch = watching(unlocked(WATCH));
        let ran = Ran::from(unlocked(UPDATE).output().unwrap());
        assert!(ran.status == 1 && ran.errors.contains("is locked"), "{ran:?}");

        watch.kill().unwrap();
        watch.wait().unwrap();
        assert!(unlocked(UPDATE).output().unwrap().status.success(), "a killed writer's lease is taken over");
    }
}
