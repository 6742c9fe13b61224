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

use serde_json::{Value, json};

use super::{LabelEncoder, LabelWriter, Names, OutputOptions};
use crate::Result;
use crate::error::Doing;

const STAGING: &str = ".senseflow-staging-";
const READY: &str = ".senseflow-ready";
/// In a hidden folder: locked for as long as its run lives.
const ALIVE: &str = ".alive";
/// Its `outputs` list the files of its run, so that the next run knows which are not the user's.
const SUMMARY: &str = "summary.json";

/// Results on their way into a folder. Dropping them leaves the folder as it was.
#[derive(Debug)]
pub struct Staged {
    out: PathBuf,
    folder: PathBuf,
    /// Whether `out` was made for these results.
    made_out: bool,
    /// The files of these results, those that other processes write included.
    outputs: BTreeSet<String>,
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

    /// Writes a file of indented JSON.
    pub(super) fn json(&mut self, name: &str, value: &impl serde::Serialize) -> Result<()> {
        self.file(name, |out| {
            serde_json::to_writer_pretty(&mut *out, value)?;
            out.write_all(b"\n")
        })
    }

    /// Writes the last file: the fields of `facts`, and the names of the other files.
    pub(super) fn summary(&mut self, facts: &Value) -> Result<()> {
        let mut summary = json!({ "version": 1, "senseflow": env!("CARGO_PKG_VERSION") });
        for (key, value) in facts.as_object().into_iter().flatten() {
            summary[key] = value.clone();
        }
        summary["outputs"] = json!(self.outputs);
        self.json(SUMMARY, &summary)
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Results whose files all hold `text`.
    fn staged(out: &Path, names: &[&str], text: &str) -> Staged {
        let mut staged = Staged::begin(out).unwrap();
        for name in names {
            staged.file(name, |out| out.write_all(text.as_bytes())).unwrap();
        }
        staged.summary(&Value::Null).unwrap();
        staged
    }

    /// Everything in the folder but the summary, as `name=text`.
    fn contents(out: &Path) -> Vec<String> {
        let paths = fs::read_dir(out).unwrap().map(|entry| entry.unwrap().path());
        let show = |path: PathBuf| {
            format!(
                "{}={}",
                path.file_name().unwrap().display(),
                fs::read_to_string(&path).unwrap_or_default()
            )
        };
        BTreeSet::from_iter(paths.filter(|path| !path.ends_with(SUMMARY)).map(show)).into_iter().collect()
    }

    /// Ends as a killed process does: the lock goes and the files stay.
    fn kill(staged: Staged) {
        staged._alive.unlock().unwrap();
        std::mem::forget(staged);
    }

    #[test]
    fn stale_files_go_and_the_users_stay() {
        let out = tempfile::tempdir().unwrap();
        fs::write(out.path().join("labels.jsonl"), "mine").unwrap();
        staged(out.path(), &["labels.csv", "trends.csv"], "old").publish().unwrap();
        staged(out.path(), &["labels.parquet"], "new").publish().unwrap();
        assert_eq!(contents(out.path()), ["labels.jsonl=mine", "labels.parquet=new"]);
    }

    #[test]
    fn a_run_that_fails_or_is_killed_changes_nothing() {
        let parent = tempfile::tempdir().unwrap();
        let out = parent.path().join("out");
        drop(staged(&out, &["a"], "failed"));
        assert!(!out.exists());
        staged(&out, &["a"], "old").publish().unwrap();
        kill(staged(&out, &["a", "b"], "killed"));
        drop(staged(&out, &["a"], "failed"));
        assert_eq!(contents(&out), ["a=old"]);
    }

    #[test]
    fn a_commit_that_is_cut_short_is_completed() {
        let folder = tempfile::tempdir().unwrap();
        let out = folder.path();
        staged(out, &["a", "b", "c"], "old").publish().unwrap();
        let cut = staged(out, &["a", "b"], "new");
        fs::rename(&cut.folder, out.join(READY)).unwrap();
        fs::rename(out.join(READY).join("a"), out.join("a")).unwrap();
        kill(cut);
        drop(Staged::begin(out).unwrap());
        assert_eq!(contents(out), ["a=new", "b=new"]);
    }

    #[test]
    fn of_two_runs_at_once_the_later_to_finish_wins_whole() {
        let out = tempfile::tempdir().unwrap();
        let (slow, quick) = (staged(out.path(), &["a"], "slow"), staged(out.path(), &["a", "b"], "quick"));
        quick.publish().unwrap();
        slow.publish().unwrap();
        assert_eq!(contents(out.path()), ["a=slow"]);
    }

    #[test]
    fn parts_of_the_labels_stay_until_a_run_has_fewer() {
        let (out, options) = (tempfile::tempdir().unwrap(), OutputOptions::default());
        for parts in [3, 2] {
            let mut first = Staged::begin(out.path()).unwrap();
            for part in 0..parts {
                let mut other = Staged::begin(out.path()).unwrap();
                other.labels(&options, &Names::default(), Some(part)).unwrap().finish().unwrap();
                other.publish().unwrap();
            }
            first.expect_parts(&options, parts);
            first.summary(&Value::Null).unwrap();
            first.publish().unwrap();
            assert_eq!(contents(out.path()).len(), parts);
        }
    }
}
