//! The hidden folders inside `--out`.
//!
//! A run writes into a hidden folder of its own inside `--out`. Renaming that folder to
//! [`READY`] commits it, and then its files move into place. Whoever next opens `--out` removes
//! the hidden folders of runs that died before their commit, and finishes the move of one that
//! died after it.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::Duration;

use crate::disk::sync_folder;

pub const STAGING: &str = ".senseflow-staging-";
pub const READY: &str = ".senseflow-ready";
/// In a hidden folder: locked for as long as its run lives.
const ALIVE: &str = ".alive";
/// A hidden folder that has lacked [`ALIVE`] for this long was only half made, or half removed.
const UNMARKED: Duration = Duration::from_secs(3600);
/// Its `outputs` list the files of its run, so that the next run knows which are not the user's.
pub const SUMMARY: &str = "summary.json";

/// Waits until no other run is rearranging the folder. A file system without locks has no turns.
pub fn take_turn(out: &Path) -> io::Result<File> {
    let folder = File::open(out)?;
    let _ = folder.lock();
    Ok(folder)
}

pub fn mark_alive(folder: &Path) -> io::Result<File> {
    // Locked before it has its name, as on a network file system turns hold only within a machine.
    let alive = tempfile::NamedTempFile::new_in(folder)?;
    // Where there are no locks, nobody can take the folder for a leftover either.
    let _ = alive.as_file().lock();
    Ok(alive.persist(folder.join(ALIVE))?)
}

pub fn clear_leftovers(out: &Path) -> io::Result<()> {
    let is_dead = |folder: &Path| match File::options().write(true).open(folder.join(ALIVE)) {
        Ok(alive) => alive.try_lock().is_ok(),
        Err(error) => {
            let age = folder.metadata().and_then(|folder| folder.modified()).map(|time| time.elapsed());
            error.kind() == io::ErrorKind::NotFound && matches!(age, Ok(Ok(age)) if age > UNMARKED)
        }
    };
    for entry in fs::read_dir(out)? {
        let entry = entry?;
        if entry.file_name().as_encoded_bytes().starts_with(STAGING.as_bytes()) && is_dead(&entry.path()) {
            // Leftovers waste space but mislead nobody, so they are no reason to stop.
            let _ = fs::remove_dir_all(entry.path());
        }
    }
    Ok(())
}

pub fn sync_files(folder: &Path) -> io::Result<()> {
    results_in(folder)?.iter().try_for_each(|name| File::open(folder.join(name))?.sync_all())?;
    sync_folder(folder)
}

/// The names of the files in a hidden folder, the summary last.
fn results_in(folder: &Path) -> io::Result<Vec<OsString>> {
    let mut names =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
    names.retain(|name| !name.as_encoded_bytes().starts_with(b"."));
    names.sort_by_key(|name| name == SUMMARY);
    Ok(names)
}

/// Completes the commit in `out`, if there is one. It can be cut short and repeated.
pub fn move_into_place(out: &Path) -> io::Result<()> {
    let ready = out.join(READY);
    if !ready.exists() {
        return Ok(());
    }
    if ready.join(SUMMARY).exists() {
        for stale in outputs_in(out).difference(&outputs_in(&ready)).map(|name| out.join(name)) {
            if stale.parent() == Some(out) && stale.is_file() {
                fs::remove_file(stale)?;
            }
        }
    }
    move_files(&ready, out)?;
    // The results are in place, and the next run tries again.
    let _ = fs::remove_dir_all(ready);
    Ok(())
}

pub fn move_files(from: &Path, to: &Path) -> io::Result<()> {
    let names = results_in(from)?;
    // While the old files are open, replacing them frees nothing, so the moves follow within microseconds.
    let old = names.iter().map(|name| to.join(name)).filter(|path| path.is_file());
    let _old: Vec<_> = old.map(File::open).collect();
    names.iter().try_for_each(|name| fs::rename(from.join(name), to.join(name)))
}

/// The files that the summary in `folder` lists; none if it is not one of ours.
fn outputs_in(folder: &Path) -> BTreeSet<String> {
    #[derive(serde::Deserialize)]
    struct Summary {
        #[serde(rename = "senseflow")]
        _version: String,
        outputs: BTreeSet<String>,
    }
    let summary = fs::read(folder.join(SUMMARY)).unwrap_or_default();
    serde_json::from_slice(&summary).map(|summary: Summary| summary.outputs).unwrap_or_default()
}
