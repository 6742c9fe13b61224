//! Each sample in tests/inputs gives the posts and the exit status that expected.json lists.

use std::path::Path;
use std::process::Command;

use serde::Deserialize;

#[derive(Deserialize)]
struct Case {
    file: String,
    exit: i32,
    posts: Vec<Expected>,
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    message: String,
}

#[derive(Deserialize)]
struct Expected {
    #[serde(flatten)]
    post: Post,
    /// Whether it lies in damage from which it may or may not be recovered.
    #[serde(default)]
    optional: bool,
}

#[derive(Debug, PartialEq, Deserialize)]
struct Post {
    id: Option<String>,
    text: String,
    retweet: bool,
}

fn faults(folder: &Path, case: &Case) -> Vec<String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_senseflow"));
    let output = command.arg("posts").arg(folder.join(&case.file)).args(&case.args).output().unwrap();
    let printed = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
    let (mut posts, mut faults): (Vec<Post>, _) = (printed.map(Result::unwrap).collect(), Vec::new());
    for Expected { post, optional } in &case.posts {
        match posts.iter().position(|printed| printed == post) {
            Some(at) => drop(posts.remove(at)),
            None if *optional => {}
            None => faults.push(format!("missing {post:?}")),
        }
    }
    faults.extend(posts.iter().map(|post| format!("extra {post:?}")));
    let messages = String::from_utf8_lossy(&output.stderr);
    if output.status.code() != Some(case.exit) || !messages.contains(&case.message) {
        faults.push(format!("{}: {messages}", output.status));
    }
    faults.iter().map(|fault| format!("{}: {fault}", case.file)).collect()
}

#[test]
fn every_sample_gives_its_posts() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/inputs");
    let cases: Vec<Case> =
        serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    let faults: Vec<_> = cases.iter().flat_map(|case| faults(&folder, case)).collect();
    assert!(!cases.is_empty() && faults.is_empty(), "{}", faults.join("\n"));
}
