//! Moving results from their hidden folder into `--out`.
//!
//! Renaming the hidden folder to [`READY`] commits it, and then its files move into place.
//! If a run dies in between, whoever next opens `--out` finishes the move.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::Path;

use crate::disk::{Access, Lease};

pub const READY: &str = ".senseflow-ready";
const TURN: &str = ".senseflow-lock";
/// Its `outputs` list the files of its run, so that the next run knows which are not the user's.
pub const SUMMARY: &str = "summary.json";

/// Waits until no other run is rearranging the folder.
pub fn take_turn(out: &Path, access: Access) -> io::Result<Lease> {
    Lease::take(&out.join(TURN), access)
}

/// The names of the files in a hidden folder, the summary last.
fn files_in(folder: &Path) -> io::Result<Vec<OsString>> {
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
    let new = results_of(&ready);
    if !new.is_empty() {
        for stale in results_of(out).difference(&new).map(|name| out.join(name)) {
            if stale.is_file() {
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
    let names = files_in(from)?;
    // While the old files are open, replacing them frees nothing, so the moves follow within microseconds.
    let old = names.iter().map(|name| to.join(name)).filter(|path| path.is_file());
    let _old: Vec<_> = old.map(File::open).collect();
    names.iter().try_for_each(|name| fs::rename(from.join(name), to.join(name)))
}

/// The summary in `folder` and the files that it lists; none if it is not one of ours.
pub fn results_of(folder: &Path) -> BTreeSet<String> {
    #[derive(serde::Deserialize)]
    struct Summary {
        #[serde(rename = "senseflow")]
        _version: String,
        outputs: BTreeSet<String>,
    }
    let summary = fs::read(folder.join(SUMMARY)).unwrap_or_default();
    let Ok(Summary { mut outputs, .. }) = serde_json::from_slice(&summary) else { return BTreeSet::new() };
    outputs.retain(|name| !name.contains('/'));
    outputs.insert(SUMMARY.to_owned());
    outputs
}
