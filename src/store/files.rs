//! Writing and checking the files of a state's `data` folder.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::SegmentEntry;
use crate::corpus::{Memory, Segment};
use crate::error::Doing;
use crate::{Error, Result};

pub(super) const MISMATCH: &str = "it does not match its checksum";
const KINDS: [&str; 5] = ["segment", "marks", "senses", "events", "staged"];

/// A file that is read whole.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileEntry {
    pub(super) name: String,
    checksum: u64,
}

/// A state's `data` folder.
#[derive(Clone, Debug)]
pub struct Data(pub(super) PathBuf);

impl Data {
    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    pub(super) fn damaged(&self, name: &str, cause: &str) -> Error {
        damaged(&self.path(name), cause)
    }

    /// The names of all files of our kinds.
    pub(super) fn names(&self) -> Result<BTreeSet<String>> {
        let list =
            || -> io::Result<Vec<_>> { fs::read_dir(&self.0)?.map(|entry| Ok(entry?.file_name())).collect() };
        let names =
            list().doing("read the folder", &self.0)?.into_iter().filter_map(|name| name.into_string().ok());
        Ok(names
            .filter(|name| name.rsplit_once('.').is_some_and(|(_, kind)| KINDS.contains(&kind)))
            .collect())
    }

    /// Makes a file with a new name. If `fill` fails, as on a full disk, the file is removed.
    pub(super) fn create<T>(
        &self,
        kind: &str,
        fill: impl FnOnce(&mut File) -> io::Result<T>,
    ) -> Result<(String, File, T)> {
        let name = format!(
            "{:016x}.{kind}",
            getrandom::u64().map_err(io::Error::other).doing("name a file in", &self.0)?
        );
        let path = self.path(&name);
        let mut file = File::create_new(&path).doing("create", &path)?;
        let filled = fill(&mut file).inspect_err(|_| drop(fs::remove_file(&path))).doing("write", &path)?;
        Ok((name, file, filled))
    }

    /// A synced file with these bytes: `old` if it has them, else a new one.
    pub(super) fn write(&self, bytes: &[u8], kind: &str, old: Option<&FileEntry>) -> Result<FileEntry> {
        let checksum = xxhash_rust::xxh3::xxh3_64(bytes);
        if let Some(old) = old.filter(|old| old.checksum == checksum) {
            return Ok(old.clone());
        }
        let (name, ..) = self.create(kind, |file| file.write_all(bytes).and_then(|()| file.sync_all()))?;
        Ok(FileEntry { name, checksum })
    }

    pub(super) fn read(&self, entry: &FileEntry) -> Result<Vec<u8>> {
        let bytes = self.present(&entry.name, fs::read(self.path(&entry.name)))?;
        let whole = xxhash_rust::xxh3::xxh3_64(&bytes) == entry.checksum;
        whole.then_some(bytes).ok_or_else(|| self.damaged(&entry.name, MISMATCH))
    }

    fn present<T>(&self, name: &str, result: io::Result<T>) -> Result<T> {
        match result {
            Err(error) if error.kind() == ErrorKind::NotFound => Err(self.damaged(name, "it is missing")),
            result => result.doing("read", self.path(name)),
        }
    }

    /// Writes a segment, which is then read from its file. The caller must sync the file.
    pub(super) fn write_segment(
        &self,
        segment: &mut Segment,
        memory: &Arc<Memory>,
    ) -> Result<(SegmentEntry, File)> {
        let (name, file, checksum) = self.create("segment", |file| segment.write(file))?;
        let (rows, bytes) = (segment.rows(), segment.bytes());
        let modified = file.metadata().and_then(|metadata| metadata.modified()).ok();
        *segment = Segment::in_file(self.path(&name), rows, bytes, memory);
        Ok((
            SegmentEntry {
                name,
                rows,
                bytes,
                checksum,
                modified,
                arrived: None,
                marks: None,
                instances: None,
            },
            file,
        ))
    }

    /// Opens a segment and checks it.
    pub(super) fn read_segment(&self, entry: &SegmentEntry, memory: &Arc<Memory>) -> Result<Segment> {
        let path = self.path(&entry.name);
        let metadata = self.present(&entry.name, fs::metadata(&path))?;
        if metadata.len() != entry.bytes as u64 {
            return Err(damaged(
                &path,
                &format!("it has {} bytes instead of {}", metadata.len(), entry.bytes),
            ));
        }
        let segment = Segment::in_file(path, entry.rows, entry.bytes, memory);
        let touched = entry.modified.is_none() || metadata.modified().ok() != entry.modified;
        let whole = segment.verify(entry.checksum, touched)?;
        whole.then_some(segment).ok_or_else(|| self.damaged(&entry.name, MISMATCH))
    }
}

pub(super) fn damaged(path: &Path, cause: &str) -> Error {
    Error::Failed(format!(
        "the state is damaged: {}: {cause}; nothing was changed; restore the folder from a backup, or start a new one",
        path.display()
    ))
}
