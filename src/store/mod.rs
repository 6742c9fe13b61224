//! The state folder.
//!
//! ```text
//! state.json       the manifest: settings, and every file of the last commit with its checksum
//! lock             locked by the one writer
//! .lease           names that writer to other machines, while it is at work
//! data/*.segment   posts, tokens and vocabulary
//! data/*.marks     which rows of a segment are live
//! data/*.instances which of them have each target
//! data/*.pack      the targets' evidence, and their labels
//! data/*.targets   where in the packs each target has its own
//! data/*.senses    every target's senses and ids
//! data/*.events    their births, deaths, splits and merges
//! data/*.staged    what an unfinished update has already read
//! ```
//!
//! Files in `data` are written once, under new names, and synced. Renaming a new manifest into place
//! is the commit; only then are the files that it does not name removed. A commit first makes
//! sure that the lease is still its own, and that the manifest is the one that it started from.
//!
//! The one change to a file is the erasing of a large segment's dead rows. The commit that ends their lives says
//! that it is under way, so that a later call finishes it if this one is stopped.

mod checkpoint;
mod files;
mod lock;
mod manifest;
mod segments;
mod staging;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use checkpoint::{Checkpoint, Extent, Pack, PackFile, StoredTarget};
pub use files::Data;
pub use manifest::{Manifest, SegmentEntry};
pub use segments::{Segments, share_of};
use serde::Serialize;
use serde::de::DeserializeOwned;
pub use staging::{Stager, Staging, StagingArea};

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

    /// What the last commit has of each target.
    pub fn checkpoint(&self) -> Result<Checkpoint> {
        let mut checkpoint = Checkpoint::new(self.data.clone(), BTreeMap::new());
        if let Some(entry) = &self.manifest.targets {
            let targets = bincode::deserialize(&self.data.read(entry)?);
            checkpoint.targets =
                targets.map_err(|_| self.data.damaged(&entry.name, "it lists no targets"))?;
        }
        let committed = fs::metadata(self.folder.join(manifest::NAME)).and_then(|file| file.modified());
        checkpoint.check_touched(committed.ok())?;
        Ok(checkpoint)
    }

    /// Writes the senses, the events and the list of stored targets for `next`, and returns all the events.
    /// It also gives `next` its number, which is the last commit's if it says nothing new.
    pub fn prepare(
        &self,
        next: &mut Manifest<S>,
        senses: &BTreeMap<String, Arc<Senses>>,
        senses_changed: bool,
        new: &[Event],
        checkpoint: &Checkpoint,
    ) -> Result<String> {
        let last = &self.manifest;
        let mut events = self.events()?;
        events.extend(new.iter().map(|event| event.line(last.commit + 1)));
        next.events = Some(self.data.write(events.as_bytes(), "events", last.events.as_ref())?);
        next.senses.clone_from(&last.senses);
        if senses_changed || last.senses.is_none() || last.format != manifest::FORMAT {
            let senses = bincode::serialize(senses).expect("plain data");
            next.senses = Some(self.data.write(&senses, "senses", last.senses.as_ref())?);
        }
        let targets = bincode::serialize(&checkpoint.targets).expect("plain data");
        next.targets = Some(self.data.write(&targets, "targets", last.targets.as_ref())?);
        next.packs = checkpoint.packs();
        next.labels_commit = last.labels_commit;
        self.number(next);
        next.labels_commit = if next.commit == last.commit { last.labels_commit } else { next.commit };
        Ok(events)
    }

    /// Gives `next` the number after the last commit's, or the same if it says nothing new.
    fn number(&self, next: &mut Manifest<S>) {
        next.segments.sort_by(|a, b| a.name.cmp(&b.name));
        (next.format, next.commit) = (manifest::FORMAT, self.manifest.commit);
        next.commit += u64::from(*next != self.manifest);
    }

    /// Makes `next` the state, unless it says nothing new, and removes the files that it does not need.
    pub fn commit(&mut self, next: Manifest<S>) -> Result<()> {
        self.require_unchanged()?;
        // Listed now, so that nothing that a later writer adds can be among them.
        let present = self.data.names()?;
        self.commit_without_tidying(next)?;
        let needed: BTreeSet<String> = self.manifest.files().map(str::to_owned).collect();
        for name in present.difference(&needed) {
            fs::remove_file(self.data.path(name)).doing("remove", self.data.path(name))?;
        }
        Ok(())
    }

    /// Makes `next` the state, unless it says nothing new, and leaves the files that a later commit may need.
    pub fn commit_without_tidying(&mut self, mut next: Manifest<S>) -> Result<()> {
        if let Some(missing) = next.files().find(|name| !self.data.path(name).exists()) {
            return Err(Error::Failed(format!(
                "{} is missing: every process of a cluster must see the same --state folder",
                self.data.path(missing).display()
            )));
        }
        self.number(&mut next);
        if next.commit > self.manifest.commit {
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
        Ok(())
    }

    /// Ends a commit whose segments had dead rows to erase, by recording their new checksums.
    pub fn record_erased(&mut self, erased: Vec<SegmentEntry>) -> Result<()> {
        if erased.is_empty() {
            return Ok(());
        }
        self.require_unchanged()?;
        for entry in erased {
            let at = self.manifest.segments.binary_search_by(|other| other.name.cmp(&entry.name));
            self.manifest.segments[at.expect("it was committed")] = entry;
        }
        self.manifest.write(&self.folder, self.data.access())?;
        self.stamp = Manifest::<S>::stamp(&self.folder)?;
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
