//! Writing and checking the files of a state's `data` folder.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{SegmentEntry, manifest};
use crate::corpus::{Memory, Segment, SegmentFile};
use crate::disk::{Access, check_close, sync_file};
use crate::error::Doing;
use crate::{Error, Result};

pub(super) const MISMATCH: &str = "it does not match its checksum";
const DATA: &str = "data";
const KINDS: [&str; 8] = ["segment", "marks", "instances", "pack", "targets", "senses", "events", "staged"];

/// A file that is read whole.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileEntry {
    pub(super) name: String,
    checksum: u64,
}

/// A file that has been written, but may not have reached the disk.
#[must_use]
pub(super) struct Unsynced(pub File);

impl Unsynced {
    /// Waits until it has, and reports any write error that the file system has held back.
    pub fn sync_all(self) -> io::Result<()> {
        sync_file(&self.0)
    }
}

/// A state's `data` folder.
#[derive(Clone, Debug)]
pub struct Data {
    pub(super) folder: PathBuf,
    /// What the data files allowed when the state was opened.
    access: Access,
}

impl Data {
    /// The `data` folder of the state in `state`, which need not exist yet.
    pub(super) fn of(state: &Path) -> Data {
        let data = Data { folder: state.join(DATA), access: Access::default() };
        let access = Access::of(data.names().unwrap_or_default().iter().map(|name| data.path(name)));
        Data { access, ..data }
    }

    /// The permissions for a new file of the state: no wider than those of any that it has.
    pub fn access(&self) -> Access {
        self.access.and(self.folder.with_file_name(manifest::NAME))
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub(super) fn damaged(&self, name: &str, cause: &str) -> Error {
        Error::damaged_state(&self.path(name), cause)
    }

    /// The names of all files of our kinds.
    pub(super) fn names(&self) -> Result<BTreeSet<String>> {
        let list = || -> io::Result<Vec<_>> {
            fs::read_dir(&self.folder)?.map(|entry| Ok(entry?.file_name())).collect()
        };
        let names = list()
            .doing("read the folder", &self.folder)?
            .into_iter()
            .filter_map(|name| name.into_string().ok());
        Ok(names
            .filter(|name| name.rsplit_once('.').is_some_and(|(_, kind)| KINDS.contains(&kind)))
            .collect())
    }

    /// Makes a file with a new name. If `fill` fails, as on a full disk, the file is removed.
    pub(super) fn create<T>(
        &self,
        kind: &str,
        fill: impl FnOnce(&mut File) -> io::Result<T>,
    ) -> Result<(String, Unsynced, T)> {
        let name = format!(
            "{:016x}.{kind}",
            getrandom::u64().map_err(io::Error::other).doing("name a file in", &self.folder)?
        );
        let path = self.path(&name);
        let mut file = self.access().create(&path).doing("create", &path)?;
        let filled = fill(&mut file).and_then(|filled| check_close(&file).map(|()| filled));
        if filled.is_err() {
            let _ = fs::remove_file(&path);
        }
        Ok((name, Unsynced(file), filled.doing("write", &path)?))
    }

    /// A synced file with these bytes: `old` if it has them, else a new one.
    pub(super) fn write(&self, bytes: &[u8], kind: &str, old: Option<&FileEntry>) -> Result<FileEntry> {
        let checksum = xxhash_rust::xxh3::xxh3_64(bytes);
        if let Some(old) = old.filter(|old| old.checksum == checksum) {
            return Ok(old.clone());
        }
        let (name, ..) = self.create(kind, |file| file.write_all(bytes).and_then(|()| sync_file(file)))?;
        Ok(FileEntry { name, checksum })
    }

    pub(super) fn read(&self, entry: &FileEntry) -> Result<Vec<u8>> {
        let bytes = self.present(&entry.name, fs::read(self.path(&entry.name)))?;
        if xxhash_rust::xxh3::xxh3_64(&bytes) != entry.checksum {
            return Err(self.damaged(&entry.name, MISMATCH));
        }
        Ok(bytes)
    }

    pub(super) fn present<T>(&self, name: &str, result: io::Result<T>) -> Result<T> {
        match result {
            Err(error) if error.kind() == ErrorKind::NotFound => Err(self.damaged(name, "it is missing")),
            result => result.doing("read", self.path(name)),
        }
    }

    /// Writes a segment, and returns it as read from its file. The caller must sync the file.
    pub(super) fn write_segment(
        &self,
        segment: &Segment,
        memory: &Arc<Memory>,
    ) -> Result<(Segment, Unsynced)> {
        let (name, file, checksum) = self.create("segment", |file| segment.write(file))?;
        let modified = file.0.metadata().and_then(|metadata| metadata.modified()).ok();
        Ok((segment.moved_to(SegmentFile { path: self.path(&name), checksum, modified }, memory), file))
    }

    /// Fails unless a segment's file is there, with its length.
    pub(super) fn require_segment(&self, entry: &SegmentEntry) -> Result<fs::Metadata> {
        let metadata = self.present(&entry.name, fs::metadata(self.path(&entry.name)))?;
        if metadata.len() != entry.bytes as u64 {
            return Err(self.damaged(
                &entry.name,
                &format!("it has {} bytes instead of {}", metadata.len(), entry.bytes),
            ));
        }
        Ok(metadata)
    }

    /// Opens a segment. All of it is checked at once if its file has been touched since it was written.
    pub(super) fn read_segment(&self, entry: &SegmentEntry, memory: &Arc<Memory>) -> Result<Segment> {
        let (path, modified) = (self.path(&entry.name), self.require_segment(entry)?.modified().ok());
        let touched = modified.is_none() || modified != entry.modified;
        Segment::read(
            SegmentFile { path, checksum: entry.checksum, modified },
            entry.rows,
            entry.bytes,
            touched,
            memory,
        )
    }
}
