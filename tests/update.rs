//! Growing corpora: `update`, and the state folder under faults.

mod sandbox;

use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use sandbox::{DEMO, Sandbox, deletion, id_of, post};
use serde_json::{Value, json};

const STATE: &str = "--state state --out out";

fn dated(id: usize, day: usize, text: &str) -> Value {
    json!({"id": id.to_string(), "text": text, "created_at": jiff::Timestamp::constant(1_577_836_800 + day as i64 * 86_400 + id as i64 % 100, 0).to_string()})
}

fn holds(sandbox: &Sandbox, folder: &str, text: &str) -> bool {
    sandbox.files(folder).values().any(|bytes| memchr::memmem::find(bytes, text.as_bytes()).is_some())
}

fn demo_state() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.put("demo.jsonl", DEMO);
    sandbox.ok(&format!("update demo.jsonl --target jaguar {STATE}"));
    sandbox
}

#[test]
fn steps_give_the_partition_of_one_run_whatever_the_method() {
    let sandbox = Sandbox::new();
    let records = sandbox.generate("--posts 5000 --targets 3");
    sandbox.write("0.jsonl", &records[..3000]);
    sandbox.write("1.jsonl", records.iter().step_by(7).map(|record| deletion(id_of(record))));
    sandbox.write("2.jsonl", &records[2500..]);
    sandbox
        .write("left.jsonl", records.iter().enumerate().filter(|(at, _)| at % 7 != 0).map(|record| record.1));
    sandbox.ok(&format!("update 0.jsonl --targets-file targets.txt --workers 1 {STATE}"));
    sandbox.ok(&format!("update 1.jsonl --workers 3 {STATE}"));
    sandbox.ok(&format!("update 2.jsonl --workers 2 {STATE}"));
    for method in ["refined", "aggregative", "hyperlex", "pagerank", "chinese-whispers", "maxmax"] {
        sandbox.ok(&format!("update --refit --method {method} --max-nodes 200 {STATE}"));
        sandbox.ok(&format!(
            "run left.jsonl --targets-file targets.txt --method {method} --max-nodes 200 --out once"
        ));
        assert!(sandbox.partition("out") == sandbox.partition("once"), "{method}");
    }
}

#[test]
fn the_same_file_again_changes_nothing() {
    let sandbox = demo_state();
    sandbox.copy("out", "before");
    let state = sandbox.files("state");
    sandbox.ok(&format!("update demo.jsonl --workers 3 {STATE}"));
    sandbox.assert_same_results("before", "out");
    assert_eq!(sandbox.read("before/events.jsonl"), sandbox.read("out/events.jsonl"));
    assert!(state == sandbox.files("state"));
}

#[test]
fn targets_come_and_go_without_the_original_files() {
    let sandbox = demo_state();
    let jaguar = sandbox.labels("out");
    sandbox.ok(&format!("update --target mars {STATE}"));
    let both = sandbox.labels("out");
    assert!(both.len() > jaguar.len() && jaguar.iter().all(|(post, sense)| both[post] == *sense));
    sandbox.ok(&format!("update --drop-target jaguar {STATE}"));
    assert!(sandbox.labels("out").keys().all(|(target, _)| target == "mars"));
}

#[test]
fn a_copy_takes_over_from_a_deleted_post() {
    let sandbox = Sandbox::new();
    sandbox.write("0.jsonl", [post(1, "mars bar"), post(2, "mars bar"), post(3, "mars bar")]);
    sandbox.ok(&format!("update 0.jsonl --target mars {STATE}"));
    for (id, distinct) in [(1, 1), (2, 1), (3, 0)] {
        sandbox.write("ids.txt", [id]);
        sandbox.ok(&format!("update --remove ids.txt {STATE}"));
        let posts = &sandbox.json("out/summary.json")["posts"];
        assert_eq!((&posts["live"], &posts["distinct"]), (&json!(3 - id), &json!(distinct)));
    }
}

#[test]
fn a_post_with_no_id_is_removed_by_its_name() {
    let sandbox = Sandbox::new();
    sandbox.write("my posts.txt", ["mars bar", "mars rover"]);
    sandbox.ok(&format!("update . --target mars {STATE}"));
    sandbox.write("ids", ["\"my posts.txt:1\"", "'404"]);
    sandbox.expect(&format!("update --remove ids {STATE}"), 0, "named 2 ids, and 1 posts were deleted");
    assert_eq!(sandbox.labels("out").into_keys().map(|post| post.1).collect::<Vec<_>>(), ["my posts.txt:2"]);
    for line in ["1.59E+18", "1 2", "{\"delete\":1}"] {
        sandbox.write("ids", [line]);
        sandbox.expect(&format!("update --remove ids {STATE}"), 1, "is no id");
    }
}

#[test]
fn deleted_text_leaves_the_folder_and_stays_out() {
    let sandbox = demo_state();
    let secret = post(7, "jaguar zanzibarish whereabouts");
    sandbox.write("secret.jsonl", [&secret]);
    sandbox.ok(&format!("update secret.jsonl {STATE}"));
    // A dead duplicate among many live posts holds the text too.
    sandbox.write("more.jsonl", (100..200).map(|id| post(id, &format!("filler {id}"))).chain([secret]));
    sandbox.ok(&format!("update more.jsonl {STATE}"));
    assert!(holds(&sandbox, "state", "zanzibarish"));
    sandbox.write("delete.jsonl", [deletion(7)]);
    for input in ["delete.jsonl", "secret.jsonl"] {
        sandbox.ok(&format!("update {input} {STATE}"));
        assert!(
            !holds(&sandbox, "state", "zanzibarish") && !holds(&sandbox, "out", "zanzibarish"),
            "{input}"
        );
    }
}

#[test]
fn a_window_follows_the_posts_and_keeps_the_folder_flat() {
    let sandbox = Sandbox::new();
    let mut sizes = Vec::new();
    for day in 0..60 {
        let posts = (0..50).map(|n| dated(day * 100 + n, day, &format!("mars bar w{}x", day * 100 + n)));
        let stray = (day == 5).then(|| dated(99_999, 900, "mars later"));
        sandbox.write("day.jsonl", posts.chain(stray).chain([deletion(1_000_000 + day)]));
        sandbox.ok(&format!("update day.jsonl --target mars --window 36h --workers 1 {STATE}"));
        assert_eq!(sandbox.labels("out").len(), 50 * (day + 1).min(2) + usize::from(day >= 5), "day {day}");
        sizes.push(sandbox.files("state").values().map(Vec::len).sum::<usize>());
    }
    assert!(sizes[50..].iter().max().unwrap() * 10 < sizes[10..20].iter().max().unwrap() * 12, "{sizes:?}");
    assert!(!holds(&sandbox, "state", "1000010"), "an old tombstone is kept");

    let state = sandbox.read("state/state.json");
    sandbox.write("undated.jsonl", [post(1, "mars")]);
    sandbox.expect(&format!("update undated.jsonl {STATE}"), 1, "1 posts have no time");
    sandbox.expect(&format!("update --window 9d {STATE}"), 2, "contradict");
    sandbox.expect(&format!("update --window 10s {STATE}"), 1, "--force");
    sandbox.write("wrong-year.jsonl", (0..90).map(|n| dated(50_000 + n, 425, "mars")));
    sandbox.expect(&format!("update wrong-year.jsonl {STATE}"), 1, "--force");
    assert_eq!(state, sandbox.read("state/state.json"));
    sandbox.ok(&format!("update --window 10s --force {STATE}"));
    assert_eq!(sandbox.labels("out").len(), 12);
}

#[test]
fn options_that_contradict_the_state_are_refused() {
    let sandbox = demo_state();
    for option in ["--lang de", "--since 2020-01-01", "--target-column target"] {
        sandbox.expect(&format!("update demo.jsonl {option} {STATE}"), 2, "contradict the state");
    }
    sandbox.expect("update demo.jsonl --state state --out state/out", 2, "--out");
    sandbox.expect("update demo.jsonl --target mars --state out --out other", 1, "not empty");
}

#[test]
fn remembered_options_are_named_and_can_be_unset() {
    let sandbox = demo_state();
    sandbox.ok(&format!("update --senses 3 --with-text {STATE}"));
    sandbox.expect(&format!("update --granularity fine {STATE}"), 2, "the state remembers --senses 3");
    sandbox.ok(&format!("update --granularity fine --unset senses --unset with-text {STATE}"));
    assert!(sandbox.read("out/labels.csv").starts_with("id,target,sense,confidence,topic\n"));
    sandbox.expect(&format!("update --drop-target mars {STATE}"), 2, "no such target");
}

#[test]
fn any_damage_is_refused_and_left_untouched() {
    let sandbox = demo_state();
    sandbox.write("copy.jsonl", [post(1, "jaguar"), post(2, "jaguar")]);
    sandbox.ok(&format!("update copy.jsonl {STATE}"));
    let (results, files) = (sandbox.files("out"), sandbox.files("state"));
    for (name, whole) in files.iter().filter(|(_, bytes)| !bytes.is_empty()) {
        let flipped = |at: usize| {
            let mut bytes = whole.clone();
            bytes[at] ^= 1;
            Some(bytes)
        };
        for bytes in [
            flipped(whole.len() / 3),
            flipped(whole.len() - 1),
            Some(whole[..whole.len() / 2].to_vec()),
            None,
        ] {
            let path = sandbox.path("state").join(name);
            bytes.map_or_else(|| fs::remove_file(&path), |bytes| fs::write(&path, bytes)).unwrap();
            let damaged = sandbox.files("state");
            sandbox.expect(&format!("update demo.jsonl {STATE}"), 1, "damaged");
            assert!(damaged == sandbox.files("state") && results == sandbox.files("out"), "{name:?}");
            fs::write(&path, whole).unwrap();
        }
    }
    sandbox.write(
        "state/state.json",
        [sandbox.read("state/state.json").replacen("\"format\":2", "\"format\":3", 1)],
    );
    sandbox.expect(&format!("update {STATE}"), 1, "newer senseflow");
}

#[test]
fn there_is_one_writer_at_a_time() {
    let sandbox = demo_state();
    let lock = fs::File::open(sandbox.path("state/lock")).unwrap();
    lock.lock().unwrap();
    sandbox.expect(&format!("update {STATE}"), 1, "is locked");
}

#[test]
fn a_full_disk_leaves_the_last_commit() {
    let sandbox = demo_state();
    sandbox.generate("--posts 3000");
    let (state, results) = (sandbox.read("state/state.json"), sandbox.files("out"));
    let files = sandbox.files("state");
    // Past the limit on a file's size, writes fail as they do on a full disk.
    for (blocks, command) in [
        (100, "update posts.jsonl --state state"),
        (2, "update --target mars --state state"),
        (2, "run demo.jsonl --target mars"),
    ] {
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" {command} --out out");
        let output = Command::new("sh")
            .args(["-c", &script, env!("CARGO_BIN_EXE_senseflow")])
            .current_dir(sandbox.path(""))
            .output()
            .unwrap();
        assert!(
            output.status.code() == Some(1) && output.stderr.starts_with(b"senseflow: cannot write"),
            "{output:?}"
        );
        assert!(state == sandbox.read("state/state.json") && results == sandbox.files("out"));
        assert!(sandbox.files("state").keys().eq(files.keys()), "{command}");
    }
    sandbox.ok(&format!("update posts.jsonl {STATE}"));
}

#[test]
fn a_killed_update_resumes_with_other_workers() {
    let sandbox = Sandbox::new();
    sandbox.generate("--posts 300000 --targets 2 --retweets 0.1");
    let update = "update posts.jsonl --targets-file targets.txt";
    let mut child = sandbox
        .command(&format!("{update} --workers 2 --memory 128MiB {STATE}"))
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let is_note = |entry: fs::DirEntry| {
        entry.path().extension().is_some_and(|kind| kind == "staged") && entry.metadata().unwrap().len() > 0
    };
    let deadline = Instant::now() + Duration::from_secs(120);
    while !fs::read_dir(sandbox.path("state/data")).into_iter().flatten().flatten().any(is_note) {
        assert!(Instant::now() < deadline && child.try_wait().unwrap().is_none(), "nothing was staged");
        std::thread::sleep(Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    sandbox.expect(&format!("{update} --workers 3 {STATE}"), 0, "resumed");
    sandbox.ok(&format!("{update} --state clean --out clean-out"));
    sandbox.assert_same_results("out", "clean-out");
    assert_eq!(sandbox.json("out/summary.json")["input"], sandbox.json("clean-out/summary.json")["input"]);
}

#[test]
fn a_name_stays_with_its_sense() {
    let sandbox = Sandbox::new();
    let records = sandbox.generate("--posts 6000 --targets 1 --share 0.3");
    sandbox.write("0.jsonl", &records[..4000]);
    sandbox.ok(&format!("update 0.jsonl --targets-file targets.txt {STATE}"));
    let before = sandbox.labels("out");
    sandbox.write("names.toml", [format!("[{}]", sandbox.read("targets.txt").trim()), "2 = 'second'".into()]);
    sandbox.ok(&format!("update --names names.toml {STATE}"));
    sandbox.ok("update posts.jsonl --state state --out elsewhere");
    let after = sandbox.labels("elsewhere");
    assert!(before.iter().filter(|(post, sense)| after[*post] == **sense).count() * 10 > before.len() * 9);
    assert!(sandbox.read("elsewhere/senses.json").contains("\"second\""));
}

#[test]
fn stored_instances_serve_only_their_own_targets() {
    let sandbox = Sandbox::new();
    sandbox.generate("--posts 20000 --targets 3");
    let targets = sandbox.read("targets.txt");
    let [a, b, c] = targets.lines().collect::<Vec<_>>()[..] else { panic!("three targets") };
    sandbox.ok(&format!("update posts.jsonl --target {a} --target {b} --workers 1 {STATE}"));
    assert!(sandbox.files("state/data").keys().any(|path| path.to_string_lossy().ends_with(".instances")));
    for (change, now) in [(String::new(), [a, b]), (format!("--drop-target {a} --target {c}"), [b, c])] {
        sandbox.ok(format!("update {STATE} {change}").trim());
        sandbox.ok(&format!("run posts.jsonl --target {} --target {} --out once", now[0], now[1]));
        assert_eq!(sandbox.partition("out"), sandbox.partition("once"));
    }
}
