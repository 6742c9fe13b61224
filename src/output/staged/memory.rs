//! The files of an `--out` folder, in memory.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use crate::sync::lock;

/// The bytes of files, by name.
pub type Files = BTreeMap<String, Vec<u8>>;

/// Takes the files of a job that has no folder. Its clones are the same folder.
///
/// ```
/// let folder = senseflow::output::MemoryFolder::default();
/// let mut job = senseflow::Job::new(["jobs/demo/posts.jsonl"]);
/// job.settings.targets.target = vec!["jaguar".into()];
/// job.in_memory = Some(folder.clone());
/// job.run()?;
/// assert!(folder.take()["labels.csv"].starts_with(b"id,target,sense"));
/// # Ok::<(), senseflow::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct MemoryFolder(Arc<Mutex<Files>>);

impl MemoryFolder {
    /// Starts a file, in place of any with that name.
    pub fn create(&self, name: &str) -> impl Write + Send + use<> {
        lock(&self.0).insert(name.to_owned(), Vec::new());
        MemoryFile { folder: self.clone(), name: name.to_owned() }
    }

    /// Takes all the files out. They are whole only if the job succeeded.
    pub fn take(&self) -> Files {
        std::mem::take(&mut lock(&self.0))
    }
}

struct MemoryFile {
    folder: MemoryFolder,
    name: String,
}

impl Write for MemoryFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        lock(&self.folder.0).get_mut(&self.name).ok_or(io::ErrorKind::NotFound)?.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
