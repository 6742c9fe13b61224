//! The `--out` folder, changed all at once or not at all.

mod commit;
mod guard;
mod memory;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use self::commit::{READY, SUMMARY, move_files, move_into_place, results_of, take_turn};
use self::guard::require_replaceable;
pub use self::memory::{Files, MemoryFolder};
use super::{LabelEncoder, LabelWriter, OutputOptions};
use crate::Result;
use crate::disk::{Access, HiddenFolder, Syncing, sync_folder};
use crate::error::Doing;
use crate::scratch::{Kind, Scratch};

/// Results on their way into a folder. Dropping them leaves the folder as it was.
#[derive(Debug, Default)]
pub struct Staged {
    out: PathBuf,
    /// The files of these results, those that other processes write included.
    outputs: BTreeSet<String>,
    /// What all the earlier results allow, and so a file that replaces none of them.
    access: Access,
    /// The files that may not be on disk yet, by name.
    syncing: Vec<(String, Syncing)>,
    /// Made with the first file, so that a process that is killed before then leaves nothing.
    folder: Option<HiddenFolder>,
    /// Removes the hidden folders of peers that were lost meanwhile.
    _tidy: Option<Scratch>,
    /// `out`, if it was made for these results.
    _made_out: Option<Scratch>,
    /// Takes the files in place of `out`.
    memory: Option<MemoryFolder>,
}

/// A staged file that has yet to be written.
pub(super) struct EmptyFile {
    writer: Box<dyn Write + Send>,
    /// Where it will be, for messages.
    path: PathBuf,
}

impl EmptyFile {
    pub fn fill(
        self,
        fill: impl FnOnce(&mut BufWriter<Box<dyn Write + Send>>) -> io::Result<()>,
    ) -> Result<()> {
        let mut out = BufWriter::with_capacity(1 << 16, self.writer);
        fill(&mut out).and_then(|()| out.flush()).doing("write", self.path)
    }
}

impl Staged {
    /// Makes room for new results in `out`, and fails if it cannot be written.
    pub fn begin(out: &Path) -> Result<Staged> {
        let mut _made_out = None;
        if !out.is_dir() {
            let make = || fs::create_dir_all(out).map(|()| out.to_owned());
            _made_out = Some(Scratch::new(Kind::EmptyFolder, make).doing("create the folder", out)?);
        }
        let access = Access::of(results_of(out).iter().map(|name| out.join(name)));
        let start = || {
            let _turn = take_turn(out, access)?;
            move_into_place(out)?;
            HiddenFolder::clear_abandoned(out)?;
            Scratch::new(Kind::Tidied(HiddenFolder::clear_abandoned), || Ok(out.to_owned()))
        };
        Ok(Staged {
            out: out.to_owned(),
            access,
            _tidy: Some(start().doing("write in", out)?),
            _made_out,
            ..Staged::default()
        })
    }

    /// Results that go into memory, and touch no disk.
    pub fn in_memory(folder: MemoryFolder) -> Staged {
        Staged { memory: Some(folder), ..Staged::default() }
    }

    /// The names of the files that the last run wrote in `out`.
    pub fn results_in(out: &Path) -> BTreeSet<String> {
        results_of(out)
    }

    /// Starts the labels, or the part of them that one process of a cluster writes.
    pub fn labels(
        &mut self,
        options: &OutputOptions,
        encoder: LabelEncoder,
        part: Option<usize>,
    ) -> Result<LabelWriter> {
        let name = labels_name(options, part);
        let file = self.create(&name)?;
        LabelWriter::new(encoder, file, self.out.join(name))
    }

    /// Says that this many processes each write a part of the labels, so that none is taken for stale.
    pub fn expect_parts(&mut self, options: &OutputOptions, parts: usize) {
        self.outputs.extend((0..parts).map(|part| labels_name(options, Some(part))));
    }

    /// Writes one whole file.
    pub(super) fn file(
        &mut self,
        name: &str,
        fill: impl FnOnce(&mut BufWriter<Box<dyn Write + Send>>) -> io::Result<()>,
    ) -> Result<()> {
        self.start_file(name)?.fill(fill)
    }

    /// Starts a file that any thread can fill.
    pub(super) fn start_file(&mut self, name: &str) -> Result<EmptyFile> {
        Ok(EmptyFile { writer: self.create(name)?, path: self.out.join(name) })
    }

    /// Writes a file of indented JSON.
    pub(super) fn json(&mut self, name: &str, value: &impl serde::Serialize) -> Result<()> {
        self.file(name, |out| {
            serde_json::to_writer_pretty(&mut *out, value)?;
            out.write_all(b"\n")
        })
    }

    /// Writes the last file: the fields of `facts`, and the names of the other files. Then it syncs them all.
    pub(super) fn summary(&mut self, facts: &Value) -> Result<()> {
        let mut summary = json!({ "version": 1, "senseflow": env!("CARGO_PKG_VERSION") });
        for (key, value) in facts.as_object().into_iter().flatten() {
            summary[key] = value.clone();
        }
        summary["outputs"] = json!(self.outputs);
        self.json(SUMMARY, &summary)?;
        self.sync()
    }

    /// Starts a file that the caller writes.
    pub fn create(&mut self, name: &str) -> Result<Box<dyn Write + Send>> {
        self.outputs.insert(name.to_owned());
        if let Some(folder) = &self.memory {
            return Ok(Box::new(folder.create(name)));
        }
        require_replaceable(&self.out, name)?;
        let path = self.out.join(name);
        let access = if path.exists() { Access::of([&path]) } else { self.access };
        let folder = match &mut self.folder {
            Some(folder) => folder,
            none => none.insert(HiddenFolder::new(&self.out, self.access).doing("write in", &self.out)?),
        };
        let (syncing, writer) = folder.create(name, access).doing("write", path)?;
        self.syncing.push((name.to_owned(), syncing));
        Ok(Box::new(writer))
    }

    /// Waits until the files so far, which must be complete, are on disk. Some file systems report
    /// a write error only now, so a process that writes a part of the labels calls it before the commit.
    pub fn sync(&mut self) -> Result<()> {
        for (name, syncing) in self.syncing.drain(..) {
            syncing.finish().doing("write", self.out.join(name))?;
        }
        Ok(())
    }

    /// Puts the files in place, and removes those of the last run that they do not replace.
    pub fn publish(mut self) -> Result<()> {
        self.sync()?;
        let Some(folder) = self.folder.take() else { return Ok(()) };
        let out = &self.out;
        let _turn = take_turn(out, self.access).doing("write in", out)?;
        let moved = folder.move_out(|folder| {
            if !folder.join(SUMMARY).exists() {
                // Only a part of the labels, which needs no commit.
                return move_files(folder, out);
            }
            move_into_place(out)?;
            // A power cut must not leave a mix of two runs' files. A first run has none to mix with.
            let replaces = out.join(SUMMARY).exists();
            if replaces {
                sync_folder(folder)?;
            }
            fs::rename(folder, out.join(READY))?;
            if replaces {
                sync_folder(out)?;
            }
            move_into_place(out)
        });
        moved.doing("put the results in", out)
    }
}

fn labels_name(options: &OutputOptions, part: Option<usize>) -> String {
    let part = part.map(|part| format!("-{part}")).unwrap_or_default();
    format!("labels{part}.{}", options.labels_format.unwrap_or_default().extension())
}
