//! The state folder.
//!
//! ```text
//! state.json       the manifest: settings, and every file of the last commit with its checksum
//! lock             locked by the one writer
//! .lease           names that writer to other machines, while it is at work
//! data/*.segment   posts, tokens and vocabulary
//! data/*.marks     which rows of a segment are live
//! data/*.instances which of them have each target
//! data/*.senses    every target's senses and ids
//! data/*.events    their births, deaths, splits and merges
//! data/*.staged    what an unfinished update has already read
//! ```
//!
//! Files in `data` are written once, under new names, and synced. Renaming a new manifest into place
//! is the commit; only then are the files that it does not name removed. A commit first makes
//! sure that the lease is still its own, and that the manifest is the one that it started from.

mod files;
mod keeper;
mod lock;
mod manifest;
mod staging;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use files::Data;
pub use keeper::Keeper;
pub use manifest::{Manifest, SegmentEntry};
use serde::Serialize;
use serde::de::DeserializeOwned;
pub use staging::{Stager, Staging};

use self::lock::{LEASE, LOCK, Lock, busy};
use crate::disk::{Access, create_folder, sync_folder};
use crate::error::Doing;
use crate::senses::Senses;
use crate::senses::matching::Event;
use crate::{Error, Result};

/// An open state folder, which remembers settings of type `S`.
pub struct Store<S> {
    folder: PathBuf,
    /// The folder of data files.
    pub data: Data,
    /// The last commit.
    pub manifest: Manifest<S>,
    writer: bool,
    lock: Option<Lock>,
    /// The stamp of the manifest that this writer last read or wrote.
    stamp: Option<u64>,
}

impl<S: Default + PartialEq + Serialize + DeserializeOwned> Store<S> {
    /// Opens a state folder, which need not exist yet. The `writer` locks it; a cluster's other processes follow it.
    pub fn open(folder: &Path, writer: bool) -> Result<Self> {
        // Read before the lock is made, so that a folder that is refused is left untouched.
        let mut manifest = Manifest::read(folder)?;
        let data = Data::of(folder);
        let (mut held, mut stamp) = (None, None);
        if manifest.is_none() {
            require_unused(folder)?;
        } else if writer {
            held = Some(Lock::take(folder, &data)?);
            stamp = Manifest::<S>::stamp(folder)?;
            manifest = Manifest::read(folder)?;
        }
        Ok(Store {
            folder: folder.to_owned(),
            data,
            manifest: manifest.unwrap_or_default(),
            writer,
            lock: held,
            stamp,
        })
    }

    /// Makes the folder if it is new. From then on, data files without a manifest mean damage.
    pub fn begin(&mut self) -> Result<()> {
        create_folder(&self.data.folder).doing("create the folder", &self.data.folder)?;
        if self.writer && self.lock.is_none() {
            self.lock = Some(Lock::take(&self.folder, &self.data)?);
            if Manifest::<S>::stamp(&self.folder)?.is_some() {
                return Err(busy(&self.folder));
            }
            self.manifest.write(&self.folder, self.data.access())?;
            self.stamp = Manifest::<S>::stamp(&self.folder)?;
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
        self.require_unchanged()?;
        // Listed now, so that nothing that a later writer adds can be among them.
        let present = self.data.names()?;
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
            // The user may have made files private since the state was opened, as under `watch`.
            let old: BTreeSet<&str> = self.manifest.files().collect();
            let access = old.iter().map(|name| self.data.path(name)).fold(self.data.access(), Access::and);
            for path in next.files().filter(|name| !old.contains(name)).map(|name| self.data.path(name)) {
                File::open(&path).and_then(|file| access.restrict(&file)).doing("write", &path)?;
            }
            sync_folder(&self.data.folder).doing("sync the folder", &self.data.folder)?;
            self.require_unchanged()?;
            next.write(&self.folder, access)?;
            self.stamp = Manifest::<S>::stamp(&self.folder)?;
            self.manifest = next;
        }
        for name in present.difference(&needed) {
            fs::remove_file(self.data.path(name)).doing("remove", self.data.path(name))?;
        }
        Ok(())
    }

    /// Fails if another writer has been at the state, whose work a commit would undo.
    fn require_unchanged(&self) -> Result<()> {
        if self.lock.as_ref().is_some_and(Lock::is_held) && Manifest::<S>::stamp(&self.folder)? == self.stamp
        {
            return Ok(());
        }
        Err(Error::Failed(format!(
            "another writer has changed or taken over {} while this command ran; \
             its work is kept, and nothing was committed; run this command again",
            self.folder.display()
        )))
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
        let is_ours = [LOCK, LEASE, manifest::DRAFT, manifest::NAME].iter().any(|name| path.ends_with(name));
        if !is_ours && !is_empty() {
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
