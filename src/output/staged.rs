//! The `--out` folder, changed all at once or not at all.
//!
//! A run writes into a hidden folder of its own inside `--out`. Renaming that folder to
//! [`READY`] commits it, and then its files move into place. Whoever next opens `--out` removes
//! the hidden folders of runs that died before their commit, and finishes the move of one that
//! died after it.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::{LabelEncoder, LabelWriter, Names, OutputOptions};
use crate::Result;
use crate::error::Doing;

const STAGING: &str = ".senseflow-staging-";
const READY: &str = ".senseflow-ready";
/// In a hidden folder: locked for as long as its run lives.
const ALIVE: &str = ".alive";
/// Its `outputs` list the files of its run, so that the next run knows which are not the user's.
pub(super) const SUMMARY: &str = "summary.json";

/// Results on their way into a folder. Dropping them leaves the folder as it was.
#[derive(Debug)]
pub struct Staged {
    out: PathBuf,
    folder: PathBuf,
    /// Whether `out` was made for these results.
    made_out: bool,
    /// The files of these results, those that other processes write included.
    pub(super) outputs: BTreeSet<String>,
    _alive: File,
}

impl Staged {
    /// Makes room for new results in `out`, and fails if it cannot be written.
    pub fn begin(out: &Path) -> Result<Staged> {
        let made_out = !out.exists();
        fs::create_dir_all(out).doing("create the folder", out)?;
        let start = || -> io::Result<(PathBuf, File)> {
            let _turn = take_turn(out)?;
            move_into_place(out)?;
            clear_leftovers(out)?;
            let folder = tempfile::Builder::new().prefix(STAGING).tempdir_in(out)?;
            // Locked before it has its name, as on a network file system turns hold only within a machine.
            let alive = tempfile::NamedTempFile::new_in(&folder)?;
            alive.as_file().lock()?;
            let alive = alive.persist(folder.path().join(ALIVE))?;
            Ok((folder.keep(), alive))
        };
        let (folder, _alive) = start().doing("write in", out)?;
        Ok(Staged { out: out.to_owned(), folder, made_out, outputs: BTreeSet::new(), _alive })
    }

    /// Starts the labels, or the part of them that one process of a cluster writes.
    pub fn labels(
        &mut self,
        options: &OutputOptions,
        names: &Names,
        part: Option<usize>,
    ) -> Result<LabelWriter> {
        let name = labels_name(options, part);
        let file = self.create(&name)?;
        LabelWriter::new(LabelEncoder::new(options, names), Box::new(file), self.out.join(name))
    }

    /// Says that this many processes each write a part of the labels, so that none is taken for stale.
    pub fn expect_parts(&mut self, options: &OutputOptions, parts: usize) {
        self.outputs.extend((0..parts).map(|part| labels_name(options, Some(part))));
    }

    /// Writes one whole file.
    pub(super) fn file(
        &mut self,
        name: &str,
        fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<()> {
        let mut out = BufWriter::with_capacity(1 << 16, self.create(name)?);
        fill(&mut out).and_then(|()| out.flush()).doing("write", self.out.join(name))
    }

    fn create(&mut self, name: &str) -> Result<File> {
        let path = self.out.join(name);
        if path.is_dir() {
            return Err(io::ErrorKind::IsADirectory).doing("write", path);
        }
        self.outputs.insert(name.to_owned());
        File::create(self.folder.join(name)).doing("write", path)
    }

    /// Puts the files in place, and removes those of the last run that they do not replace.
    pub fn publish(mut self) -> Result<()> {
        self.made_out = false;
        let publish = || {
            let _turn = take_turn(&self.out)?;
            if !self.folder.join(SUMMARY).exists() {
                // Only a part of the labels, which needs no commit.
                return move_files(&self.folder, &self.out);
            }
            move_into_place(&self.out)?;
            fs::rename(&self.folder, self.out.join(READY))?;
            move_into_place(&self.out)
        };
        publish().doing("put the results in", &self.out)
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        // What cannot be removed now is removed by the next run.
        let _ = fs::remove_dir_all(&self.folder);
        if self.made_out {
            let _ = fs::remove_dir(&self.out);
        }
    }
}

fn labels_name(options: &OutputOptions, part: Option<usize>) -> String {
    let part = part.map(|part| format!("-{part}")).unwrap_or_default();
    format!("labels{part}.{}", options.labels_format.unwrap_or_default().extension())
}

/// Waits until no other run is rearranging the folder.
fn take_turn(out: &Path) -> io::Result<File> {
    let folder = File::open(out)?;
    folder.lock()?;
    Ok(folder)
}

fn clear_leftovers(out: &Path) -> io::Result<()> {
    for entry in fs::read_dir(out)? {
        let entry = entry?;
        if entry.file_name().as_encoded_bytes().starts_with(STAGING.as_bytes())
            && let Ok(alive) = File::options().write(true).open(entry.path().join(ALIVE))
            && alive.try_lock().is_ok()
        {
            // Leftovers waste space but mislead nobody, so they are no reason to stop.
            let _ = fs::remove_dir_all(entry.path());
        }
    }
    Ok(())
}

/// Completes the commit in `out`, if there is one. It can be cut short and repeated.
fn move_into_place(out: &Path) -> io::Result<()> {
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
    // On a network file system the open lock can keep the folder for a while.
    let _ = fs::remove_dir_all(ready);
    Ok(())
}

fn move_files(from: &Path, to: &Path) -> io::Result<()> {
    let mut names =
        fs::read_dir(from)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
    names.retain(|name| !name.as_encoded_bytes().starts_with(b"."));
    names.sort_by_key(|name| name == SUMMARY);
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
