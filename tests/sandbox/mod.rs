//! Runs the binary in a folder of its own.

#![allow(dead_code, reason = "each test file uses a part")]

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use serde_json::{Value, json};

/// The demo's posts.
pub const DEMO: &str = include_str!("../../jobs/demo/posts.jsonl");

pub struct Sandbox(tempfile::TempDir);

/// What a command did.
#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub out: String,
    pub errors: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Ran {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran { status: output.status.code().unwrap(), out: text(output.stdout), errors: text(output.stderr) }
    }
}

impl Sandbox {
    pub fn new() -> Sandbox {
        Sandbox(tempfile::tempdir().unwrap())
    }

    /// A folder that holds `posts` as posts.jsonl.
    pub fn with(posts: &str) -> Sandbox {
        let sandbox = Sandbox::new();
        sandbox.put("posts.jsonl", posts);
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// The rows of a CSV file, by column name.
    pub fn rows(&self, name: &str) -> Vec<BTreeMap<String, String>> {
        csv::Reader::from_path(self.path(name)).unwrap().deserialize().map(Result::unwrap).collect()
    }

    pub fn put(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn write(&self, name: &str, lines: impl IntoIterator<Item = impl ToString>) {
        self.put(name, lines.into_iter().map(|line| line.to_string() + "\n").collect::<String>());
    }

    /// The binary with these arguments, which are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_senseflow"));
        command.args(arguments.split(' ').filter(|word| !word.is_empty())).current_dir(self.0.path());
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.command(arguments).output().unwrap().into()
    }

    /// Runs a command that must succeed on this standard input, and returns what it printed.
    pub fn ok_on(&self, arguments: &str, input: &str) -> String {
        self.put("standard input", input);
        let input = fs::File::open(self.path("standard input")).unwrap();
        let ran = Ran::from(self.command(arguments).stdin(input).output().unwrap());
        assert_eq!(ran.status, 0, "{arguments}: {ran:?}");
        ran.out
    }

    /// Runs a command that must succeed, and returns the JSON that it printed.
    pub fn ok_json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.ok(arguments)).unwrap()
    }

    /// Runs a command that must succeed, and returns what it printed.
    pub fn ok(&self, arguments: &str) -> String {
        self.expect(arguments, 0, "").out
    }

    /// Runs a command that must end with `status` and say `message`.
    pub fn expect(&self, arguments: &str, status: i32, message: &str) -> Ran {
        let ran = self.run(arguments);
        assert!(ran.status == status && ran.errors.contains(message), "{arguments}: {ran:?}");
        ran
    }

    /// Runs a command that must end with `status`, and returns all that it printed and said.
    pub fn exits(&self, status: i32, arguments: &str) -> String {
        let ran = self.expect(arguments, status, "");
        ran.out + &ran.errors
    }

    /// Generates `posts.jsonl` and `targets.txt`, and returns the records.
    pub fn generate(&self, options: &str) -> Vec<String> {
        self.ok(&format!("generate --out posts.jsonl --targets-file targets.txt {options}"));
        self.read("posts.jsonl").lines().map(str::to_owned).collect()
    }

    /// The sense of each target and id in a folder's labels.
    pub fn labels(&self, out: &str) -> BTreeMap<(String, String), String> {
        let row = |row: &str| {
            let cells: Vec<&str> = row.split(',').collect();
            ((cells[1].to_owned(), cells[0].to_owned()), cells[2].to_owned())
        };
        self.read(&format!("{out}/labels.csv")).lines().skip(1).map(row).collect()
    }

    /// The groups that a folder's labels form, whatever they are called.
    pub fn partition(&self, out: &str) -> BTreeSet<BTreeSet<(String, String)>> {
        let mut groups = BTreeMap::<_, BTreeSet<_>>::new();
        for (post, sense) in self.labels(out) {
            groups.entry((post.0.clone(), sense)).or_default().insert(post);
        }
        assert!(!groups.is_empty(), "{out} has no labels");
        groups.into_values().collect()
    }

    pub fn assert_same_results(&self, a: &str, b: &str) {
        for name in ["labels.csv", "senses.json"] {
            assert!(
                self.read(&format!("{a}/{name}")) == self.read(&format!("{b}/{name}")),
                "{name} differs in {a} and {b}"
            );
        }
    }

    /// Every file under a folder, with its bytes.
    pub fn files(&self, folder: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        let root = self.path(folder);
        let files = walkdir::WalkDir::new(&root)
            .into_iter()
            .map(Result::unwrap)
            .filter(|entry| entry.path().is_file());
        files
            .map(|file| (file.path().strip_prefix(&root).unwrap().to_owned(), fs::read(file.path()).unwrap()))
            .collect()
    }

    pub fn copy(&self, from: &str, to: &str) {
        for (name, bytes) in self.files(from) {
            self.put(Path::new(to).join(name), bytes);
        }
    }
}

/// Starts `watch`, and waits until it has labelled one post.
pub fn watching(mut command: Command) -> Child {
    let mut watch =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    writeln!(watch.stdin.as_mut().unwrap(), "{}", post("watched", "a jaguar in the river")).unwrap();
    let mut labels = BufReader::new(watch.stdout.as_mut().unwrap()).lines();
    assert!(labels.any(|line| line.unwrap().starts_with("watched,")));
    watch
}

pub fn post(id: impl ToString, text: &str) -> Value {
    json!({"id": id.to_string(), "text": text})
}

pub fn deletion(id: impl ToString) -> Value {
    json!({"delete": {"status": {"id_str": id.to_string()}}})
}

pub fn id_of(record: &str) -> String {
    serde_json::from_str::<Value>(record).unwrap()["id"].as_str().unwrap().to_owned()
}
