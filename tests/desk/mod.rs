//! An empty folder to run senseflow in.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::{Command, Output};

/// The demo's posts.
pub const DEMO: &str = include_str!("../../jobs/demo/posts.jsonl");

pub struct Desk(tempfile::TempDir);

impl Desk {
    /// A folder that holds `posts` as posts.jsonl.
    pub fn with(posts: &str) -> Desk {
        let desk = Desk(tempfile::tempdir().unwrap());
        desk.write("posts.jsonl", posts);
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// The rows of a CSV file, by column name.
    pub fn rows(&self, name: &str) -> Vec<BTreeMap<String, String>> {
        csv::Reader::from_path(self.path(name)).unwrap().deserialize().map(Result::unwrap).collect()
    }

    /// Runs senseflow with these arguments, split at spaces, and checks its exit status.
    pub fn exits(&self, status: i32, arguments: &str) -> String {
        let mut command = Command::new(env!("CARGO_BIN_EXE_senseflow"));
        let Output { status: ended, stdout, stderr } =
            command.args(arguments.split(' ')).current_dir(&self.0).output().unwrap();
        let printed = String::from_utf8([stdout, stderr].concat()).unwrap();
        assert_eq!(ended.code(), Some(status), "{arguments}: {printed}");
        printed
    }

    /// Runs senseflow, which must succeed, and returns all that it printed.
    pub fn run(&self, arguments: &str) -> String {
        self.exits(0, arguments)
    }
}
