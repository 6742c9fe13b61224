//! Temporary files and folders that must have a name.
//!
//! A process that a signal ends runs no destructors, so all of them are on one list, which
//! [`remove_all`] clears. Work on them holds the list's lock, so that half a folder is never put in place.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

static LIVE: Mutex<Vec<Entry>> = Mutex::new(Vec::new());

/// What a temporary path is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    File,
    /// A folder, which goes with all that it holds.
    Folder,
    /// A folder that stays if anything is left in it.
    EmptyFolder,
}

#[derive(Clone, Debug, PartialEq)]
struct Entry(Kind, PathBuf);

impl Entry {
    fn remove(&self) {
        // It may have been put in place, and otherwise there is a better error to report.
        let _ = match self {
            Entry(Kind::File, path) => fs::remove_file(path),
            Entry(Kind::Folder, path) => fs::remove_dir_all(path),
            Entry(Kind::EmptyFolder, path) => fs::remove_dir(path),
        };
    }
}

/// A path that is removed when this is dropped, unless it has been renamed.
#[derive(Debug)]
pub struct Scratch(Entry);

impl Scratch {
    /// Takes charge of the path that `make` creates.
    pub fn new(kind: Kind, make: impl FnOnce() -> io::Result<PathBuf>) -> io::Result<Scratch> {
        let mut live = lock();
        let entry = Entry(kind, make()?);
        live.push(entry.clone());
        Ok(Scratch(entry))
    }

    pub fn path(&self) -> &Path {
        &self.0.1
    }

    /// Adds to it or moves it, while a signal waits. `work` must not use another `Scratch`.
    pub fn undisturbed<T>(&self, work: impl FnOnce(&Path) -> T) -> T {
        let _live = lock();
        work(self.path())
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let mut live = lock();
        self.0.remove();
        live.retain(|entry| *entry != self.0);
    }
}

/// Removes every temporary path, the newest first. The process must then end, as any further use of one waits for ever.
pub fn remove_all() {
    let live = lock();
    live.iter().rev().for_each(Entry::remove);
    std::mem::forget(live);
}

fn lock() -> MutexGuard<'static, Vec<Entry>> {
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}
