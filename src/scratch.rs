//! Temporary files and folders that must have a name.
//!
//! Each is removed when it is dropped, which is all that the library relies on. A process that a
//! signal ends runs no destructors, so they are also on one list, for the command line to clear
//! with [`remove_all`]. Work on them holds the list's lock, so that half a folder is never put in place.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

static LIVE: Mutex<Vec<Arc<Entry>>> = Mutex::new(Vec::new());

/// What a temporary path is.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    File,
    /// A folder, which goes with all that it holds.
    Folder,
    /// A folder that stays if anything is left in it.
    EmptyFolder,
    /// A folder that stays, and that this function tidies. The function must not use a `Scratch`.
    Tidied(fn(&Path) -> io::Result<()>),
}

#[derive(Debug)]
struct Entry {
    kind: Kind,
    path: PathBuf,
}

impl Entry {
    fn remove(&self) {
        // It may have been put in place, and otherwise there is a better error to report.
        let _ = match self.kind {
            Kind::File => fs::remove_file(&self.path),
            Kind::Folder => fs::remove_dir_all(&self.path),
            Kind::EmptyFolder => fs::remove_dir(&self.path),
            Kind::Tidied(tidy) => tidy(&self.path),
        };
    }
}

/// A path that is removed when this is dropped, unless it has been renamed.
#[derive(Debug)]
pub struct Scratch(Arc<Entry>);

impl Scratch {
    /// Takes charge of the path that `make` creates.
    pub fn new(kind: Kind, make: impl FnOnce() -> io::Result<PathBuf>) -> io::Result<Scratch> {
        let mut live = lock();
        let entry = Arc::new(Entry { kind, path: make()? });
        live.push(entry.clone());
        Ok(Scratch(entry))
    }

    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// Adds to it or moves it, while a signal waits. `work` must not use another `Scratch`.
    pub fn undisturbed<T>(&self, work: impl FnOnce(&Path) -> T) -> T {
        let _live = lock();
        work(self.path())
    }

    /// Gives up the path without removing it.
    pub fn keep(&self) {
        lock().retain(|entry| !Arc::ptr_eq(entry, &self.0));
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let mut live = lock();
        if let Some(at) = live.iter().position(|entry| Arc::ptr_eq(entry, &self.0)) {
            live.remove(at).remove();
        }
    }
}

/// Removes every temporary path, the newest first. It is for the command line alone: the process
/// must then end, as any further use of a `Scratch` waits for ever.
#[cfg(feature = "cli")]
pub fn remove_all() {
    let live = lock();
    live.iter().rev().for_each(|entry| entry.remove());
    std::mem::forget(live);
}

fn lock() -> MutexGuard<'static, Vec<Arc<Entry>>> {
    crate::sync::lock(&LIVE)
}
