//! The `--out` folder, changed all at once or not at all.

mod hidden;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use self::hidden::{
    READY, STAGING, SUMMARY, clear_leftovers, mark_alive, move_files, move_into_place, sync_files, take_turn,
};
use super::{LabelEncoder, LabelWriter, OutputOptions};
use crate::Result;
use crate::disk::sync_folder;
use crate::error::Doing;
use crate::scratch::{Kind, Scratch};
use crate::senses::Names;

/// Results on their way into a folder. Dropping them leaves the folder as it was.
#[derive(Debug)]
pub struct Staged {
    out: PathBuf,
    /// The files of these results, those that other processes write included.
    outputs: BTreeSet<String>,
    /// Closed before the folder goes, as NFS cannot remove a folder with an open file.
    alive: File,
    folder: Scratch,
    /// `out`, if it was made for these results.
    _made_out: Option<Scratch>,
}

impl Staged {
    /// Makes room for new results in `out`, and fails if it cannot be written.
    pub fn begin(out: &Path) -> Result<Staged> {
        let make_out =
            || Scratch::new(Kind::EmptyFolder, || fs::create_dir_all(out).map(|()| out.to_owned()));
        let _made_out = (!out.is_dir()).then(make_out).transpose().doing("create the folder", out)?;
        let start = || -> io::Result<(Scratch, File)> {
            let _turn = take_turn(out)?;
            move_into_place(out)?;
            clear_leftovers(out)?;
            let make = || Ok(tempfile::Builder::new().prefix(STAGING).tempdir_in(out)?.keep());
            let folder = Scratch::new(Kind::Folder, make)?;
            let alive = folder.undisturbed(mark_alive)?;
            Ok((folder, alive))
        };
        let (folder, alive) = start().doing("write in", out)?;
        Ok(Staged { out: out.to_owned(), outputs: BTreeSet::new(), alive, folder, _made_out })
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
        self.folder.undisturbed(|folder| File::create(folder.join(name))).doing("write", path)
    }

    /// Puts the files in place, and removes those of the last run that they do not replace.
    pub fn publish(self) -> Result<()> {
        let Staged { out, outputs, alive, folder, .. } = self;
        let publish = || {
            // A power cut must not leave empty files in place of good ones. A first run has none to lose.
            let replaces = outputs.iter().any(|name| out.join(name).exists());
            if replaces {
                sync_files(folder.path())?;
            }
            let _turn = take_turn(&out)?;
            folder.undisturbed(|folder| {
                if !folder.join(SUMMARY).exists() {
                    // Only a part of the labels, which needs no commit.
                    return move_files(folder, &out);
                }
                move_into_place(&out)?;
                fs::rename(folder, out.join(READY))?;
                drop(alive);
                if replaces {
                    sync_folder(&out)?;
                }
                move_into_place(&out)
            })
        };
        publish().doing("put the results in", &out)
    }
}

fn labels_name(options: &OutputOptions, part: Option<usize>) -> String {
    let part = part.map(|part| format!("-{part}")).unwrap_or_default();
    format!("labels{part}.{}", options.labels_format.unwrap_or_default().extension())
}
