//! What users stored in format 1 opens, whole. The files were made once from the demo sample, and are never made again.

mod sandbox;

use std::path::Path;

use sandbox::{DEMO, Sandbox};
use senseflow::output::senses_file::SensesFile;

fn stored() -> Sandbox {
    let sandbox = Sandbox::with(DEMO);
    sandbox.copy(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1").to_str().unwrap(), "");
    sandbox
}

#[test]
fn a_state_of_format_1_opens_with_its_posts_deletions_ids_and_names() {
    let sandbox = stored();
    // The sample again: its posts are all known, and the deleted ones stay out.
    sandbox.expect("update posts.jsonl --state state --out new", 0, "3 posts were kept out");
    let (before, after) = (sandbox.labels("out"), sandbox.labels("new"));
    assert!(before.keys().eq(after.keys()));
    assert!(before.iter().filter(|(post, sense)| after[*post] == **sense).count() * 10 >= before.len() * 9);
    assert!(sandbox.read("new/events.jsonl").starts_with(&sandbox.read("out/events.jsonl")));
    assert!(sandbox.read("new/labels.csv").contains(",the car,"));
}

#[test]
fn results_of_format_1_are_read_and_label_as_they_did() {
    let sandbox = stored();
    assert_eq!(SensesFile::read(&sandbox.path("out")).unwrap().targets.len(), 3);
    std::fs::create_dir(sandbox.path("again")).unwrap();
    sandbox.ok("label posts.jsonl --model out --out again/labels.csv");
    let again = sandbox.labels("again");
    assert!(sandbox.labels("out").iter().all(|(post, sense)| again[post] == *sense));
}
