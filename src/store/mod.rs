//! The state folder.
//!
//! ```text
//! state.json       the manifest: settings, and every file of the last commit with its checksum
//! lock             held by the one writer
//! data/*.segment   posts, tokens and vocabulary
//! data/*.marks     which rows of a segment are live
//! data/*.instances which of them have each target
//! data/*.senses    every target's senses and ids
//! data/*.events    their births, deaths, splits and merges
//! data/*.staged    what an unfinished update has already read
//! ```
//!
//! Files in `data` are written once, under new names, and synced. Renaming a new manifest into place
//! is the commit; only then are the files that it does not name removed.

mod files;
mod keeper;
mod lock;
mod manifest;
mod staging;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use files::Data;
pub use keeper::Keeper;
pub use manifest::{Manifest, SegmentEntry};
use serde::Serialize;
use serde::de::DeserializeOwned;
pub use staging::{Stager, Staging};

use self::lock::{LOCK, Lock, busy};
use crate::disk::{create_folder, sync_folder};
use crate::error::Doing;
use crate::senses::Senses;
use crate::senses::matching::Event;
use crate::{Error, Result};

const DATA: &str = "data";

/// An open state folder, which remembers settings of type `S`.
pub struct Store<S> {
    folder: PathBuf,
    /// The folder of data files.
    pub data: Data,
    /// The last commit.
    pub manifest: Manifest<S>,
    writer: bool,
    lock: Option<Lock>,
}

impl<S: Default + PartialEq + Serialize + DeserializeOwned> Store<S> {
    /// Opens a state folder, which need not exist yet. The `writer` locks it; a cluster's other processes follow it.
    pub fn open(folder: &Path, writer: bool) -> Result<Self> {
        // Read before the lock is made, so that a folder that is refused is left untouched.
        let mut manifest = Manifest::read(folder)?;
        let mut held = None;
        if manifest.is_none() {
            require_unused(folder)?;
        } else if writer {
            held = Some(Lock::take(folder)?);
            manifest = Manifest::read(folder)?;
        }
        let data = Data(folder.join(DATA));
        Ok(Store {
            folder: folder.to_owned(),
            data,
            manifest: manifest.unwrap_or_default(),
            writer,
            lock: held,
        })
    }

    /// Makes the folder if it is new. From then on, data files without a manifest mean damage.
    pub fn begin(&mut self) -> Result<()> {
        create_folder(&self.data.0).doing("create the folder", &self.data.0)?;
        if self.writer && self.lock.is_none() {
            self.lock = Some(Lock::take(&self.folder)?);
            match Manifest::<S>::read(&self.folder)? {
                None => self.manifest.write(&self.folder)?,
                Some(_) => return Err(busy(&self.folder)),
            }
        }
        Ok(())
    }

    /// Has what this call staged removed if it ends without a commit, as input that was refused is not worth resuming.
    pub fn forget_staged(&mut self) {
        self.lock.iter_mut().for_each(|lock| lock.keeps_staged = false);
    }

    /// The senses of every target that the state has had, by name.
    pub fn senses(&self) -> Result<BTreeMap<String, Arc<Senses>>> {
        let Some(entry) = &self.manifest.senses else { return Ok(BTreeMap::new()) };
        let bytes = self.data.read(entry)?;
        let senses = if self.manifest.format == 1 {
            crate::format1::stored_senses(&bytes)
        } else {
            bincode::deserialize(&bytes)
        };
        senses.map_err(|_| self.data.damaged(&entry.name, "it holds no senses"))
    }

    /// The lines of events.jsonl so far.
    pub fn events(&self) -> Result<String> {
        let Some(entry) = &self.manifest.events else { return Ok(String::new()) };
        String::from_utf8(self.data.read(entry)?)
            .map_err(|_| self.data.damaged(&entry.name, "it is not text"))
    }

    /// Writes the senses and the events for `next`, and returns all the events.
    pub fn prepare(
        &self,
        next: &mut Manifest<S>,
        senses: &BTreeMap<String, Arc<Senses>>,
        new: &[Event],
    ) -> Result<String> {
        let mut events = self.events()?;
        events.extend(new.iter().map(|event| event.line(self.manifest.commit + 1)));
        let senses = bincode::serialize(senses).expect("plain data");
        next.senses = Some(self.data.write(&senses, "senses", self.manifest.senses.as_ref())?);
        next.events = Some(self.data.write(events.as_bytes(), "events", self.manifest.events.as_ref())?);
        Ok(events)
    }

    /// Makes `next` the state, unless it says nothing new, and removes the files that it does not need.
    pub fn commit(&mut self, mut next: Manifest<S>) -> Result<()> {
        next.segments.sort_by(|a, b| a.name.cmp(&b.name));
        let needed: BTreeSet<String> = next.files().map(str::to_owned).collect();
        if let Some(missing) = needed.iter().find(|name| !self.data.path(name).exists()) {
            return Err(Error::Failed(format!(
                "{} is missing: every process of a cluster must see the same --state folder",
                self.data.path(missing).display()
            )));
        }
        next.format = manifest::FORMAT;
        next.commit = self.manifest.commit;
        if next != self.manifest {
            next.commit += 1;
            sync_folder(&self.data.0).doing("sync the folder", &self.data.0)?;
            next.write(&self.folder)?;
            self.manifest = next;
        }
        for name in self.data.names()?.difference(&needed) {
            fs::remove_file(self.data.path(name)).doing("remove", self.data.path(name))?;
        }
        Ok(())
    }
}

/// Refuses a folder without a manifest that holds more than the beginnings of a state.
fn require_unused(folder: &Path) -> Result<()> {
    if !folder.exists() {
        return Ok(());
    }
    for entry in fs::read_dir(folder).doing("read the folder", folder)? {
        let path = entry.doing("read the folder", folder)?.path();
        let is_empty = || fs::read_dir(&path).is_ok_and(|mut entries| entries.next().is_none());
        if !(path.ends_with(LOCK)
            || path.ends_with(manifest::DRAFT)
            || path.ends_with(manifest::NAME)
            || is_empty())
        {
            return Err(Error::Failed(format!(
                "{} has no {} but is not empty, so it is a damaged state or none at all; \
                 restore it from a backup, or give --state a new folder",
                folder.display(),
                manifest::NAME
            )));
        }
    }
    Ok(())
}
