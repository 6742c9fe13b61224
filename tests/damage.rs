//! A state that is cut short while it is in use, or is wrong behind valid checksums, gives an error and not a crash.

mod sandbox;

use std::fs::{self, File};
use std::process::Command;

use sandbox::{DEMO, Ran, Sandbox, watching};

const STATE: &str = "--target jaguar --state state --out out";
/// A segment's header has an offset of 8 bytes, a length of 4 and a checksum of 4 for each of its 22 columns.
const HEADER_BYTES: usize = 22 * 16;

/// A state of the demo's posts, and the path of its one segment.
fn demo_state() -> (Sandbox, String) {
    let sandbox = Sandbox::with(DEMO);
    sandbox.ok(&format!("update posts.jsonl {STATE} --workers 1"));
    let segment = sandbox.json("state/state.json")["state"]["segments"][0]["name"].clone();
    (sandbox, format!("state/data/{}", segment.as_str().unwrap()))
}

#[test]
fn a_segment_that_is_cut_while_it_is_mapped_is_reported() {
    let (sandbox, segment) = demo_state();
    let watch = watching(sandbox.command(&format!("watch - {STATE}")));
    File::options().write(true).open(sandbox.path(&segment)).unwrap().set_len(100).unwrap();
    let ran = Ran::from(watch.wait_with_output().unwrap());
    assert!(ran.status == 1 && ran.errors.contains("cut short"), "{ran:?}");
}

/// The system sends this signal if a file is cut in the middle of a read, which a test cannot time.
#[test]
fn a_bus_error_is_reported() {
    let (sandbox, _) = demo_state();
    let mut watch = watching(sandbox.command(&format!("watch - {STATE}")));
    let _input = watch.stdin.take();
    assert!(Command::new("kill").args(["-BUS", &watch.id().to_string()]).status().unwrap().success());
    let ran = Ran::from(watch.wait_with_output().unwrap());
    assert!(ran.status == 1 && ran.errors.contains("cut short"), "{ran:?}");
    sandbox.ok(&format!("update {STATE}"));
}

#[test]
fn a_segment_whose_columns_disagree_is_refused_though_its_checksums_are_right() {
    let (sandbox, segment) = demo_state();
    let whole = fs::read(sandbox.path(&segment)).unwrap();
    let number = |at: usize| u32::from_le_bytes(whole[at..at + 4].try_into().unwrap()) as usize;
    let column = |index: usize| number(16 * index)..number(16 * index) + number(16 * index + 8);
    let (ends_of_ids, tokens) = (6, 19);
    let offset_of_tokens = 16 * tokens;
    for at in [column(ends_of_ids).start, column(tokens).start, offset_of_tokens] {
        let mut bytes = whole.clone();
        bytes[at..at + 3].fill(0xff);
        for index in [ends_of_ids, tokens] {
            let checksum = crc32fast::hash(&bytes[column(index)]);
            bytes[16 * index + 12..][..4].copy_from_slice(&checksum.to_le_bytes());
        }
        let mut state = sandbox.json("state/state.json")["state"].clone();
        state["segments"][0]["checksum"] = crc32fast::hash(&bytes[..HEADER_BYTES]).into();
        let checksum = crc32fast::hash(state.to_string().as_bytes());
        sandbox.put("state/state.json", format!(r#"{{"format":2,"checksum":{checksum},"state":{state}}}"#));
        sandbox.put(&segment, bytes);
        sandbox.expect(&format!("update {STATE}"), 1, "its columns do not agree");
    }
}

#[test]
fn no_change_to_a_model_behind_its_checksum_crashes_label() {
    let sandbox = Sandbox::with(DEMO);
    sandbox.ok("run posts.jsonl --target jaguar --method aggregative --no-pca --out out");
    let whole = fs::read(sandbox.path("out/model.bin")).unwrap();
    // A signature and a version stand before the model, and its checksum after it.
    let model = 20..whole.len() - 4;
    let (mut random, mut refused) = (fastrand::Rng::with_seed(3), 0);
    for _ in 0..40 {
        let mut bytes = whole.clone();
        bytes[random.usize(model.clone())] = 0xff;
        let checksum = crc32fast::hash(&bytes[model.clone()]);
        bytes[model.end..].copy_from_slice(&checksum.to_le_bytes());
        sandbox.put("out/model.bin", bytes);
        let ran = sandbox.run("label posts.jsonl --model out --explain");
        assert!(ran.status <= 1 && !ran.errors.contains("panicked"), "{ran:?}");
        refused += ran.status;
    }
    assert!(refused > 0);
}
