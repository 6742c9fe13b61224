//! state.json: the one file that says what the state is.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::files::{self, FileEntry};
use crate::corpus::{Segment, SegmentFile};
use crate::disk::{Access, sync_file, sync_folder};
use crate::error::Doing;
use crate::input::Positions;
use crate::senses::Names;
use crate::teach::Rules;
use crate::text::Reading;
use crate::{Error, Result};

pub(super) const NAME: &str = "state.json";
pub(super) const DRAFT: &str = "state.json.new";
/// The version of the whole folder's format.
pub(super) const FORMAT: u32 = 2;

/// One commit, of a job whose settings are an `S`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest<S> {
    /// The format of the folder that it was read from; 0 if it was not read.
    #[serde(skip)]
    pub format: u32,
    /// How many commits there have been.
    pub commit: u64,
    /// The last commit that had results, from which changes.csv goes on. One that only stores posts has none.
    #[serde(default)]
    pub labels_commit: u64,
    /// The options that later calls need not repeat; none before the first commit.
    pub settings: Option<S>,
    /// How the segments were tokenised.
    pub reading: Option<Reading>,
    /// The user's names and merges.
    pub names: Names,
    /// The words and topics that the user gave to senses.
    #[serde(default)]
    pub rules: Rules,
    /// Where the window ends.
    pub window_end: Option<i64>,
    /// How many posts are live.
    pub live_posts: u64,
    /// How far `watch` has read.
    pub positions: Positions,
    /// The segments, by name.
    pub segments: Vec<SegmentEntry>,
    /// Segments whose rows are stored, but have yet to be settled and counted.
    #[serde(default)]
    pub unsettled: Vec<SegmentEntry>,
    /// Where each target's evidence and labels lie in the packs.
    #[serde(default)]
    pub targets: Option<FileEntry>,
    /// The names of the packs.
    #[serde(default)]
    pub packs: Vec<String>,
    /// The senses.
    pub senses: Option<FileEntry>,
    /// The events.
    pub events: Option<FileEntry>,
}

/// A segment's file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SegmentEntry {
    pub(super) name: String,
    pub(super) rows: usize,
    pub(super) bytes: usize,
    pub(super) checksum: u32,
    /// Its time of change when it was last known to be whole. If that differs, all of it is checked.
    pub(super) modified: Option<std::time::SystemTime>,
    /// The window's end when it arrived.
    pub(super) arrived: Option<i64>,
    /// Its marks, compressed; none if every row has them all.
    pub(super) marks: Option<FileEntry>,
    /// Where its targets are, which spares the next call a search.
    #[serde(default)]
    pub(super) instances: Option<FileEntry>,
    /// Whether its dead rows are being erased. Until that is done, its checksums may be the old ones or the new.
    #[serde(default)]
    pub(super) erasing: bool,
}

impl SegmentEntry {
    /// The entry for a segment that lies in the state folder, with no marks or instances.
    pub(super) fn of(segment: &Segment) -> SegmentEntry {
        let file = segment.file().expect("the segment has been written");
        SegmentEntry {
            name: file.path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            rows: segment.rows(),
            bytes: segment.bytes(),
            checksum: file.checksum,
            modified: file.modified,
            arrived: None,
            marks: None,
            instances: None,
            erasing: false,
        }
    }

    /// Takes note that the segment's file has been checked, or has had its dead rows erased.
    pub(super) fn found_whole(&mut self, file: &SegmentFile) {
        (self.checksum, self.modified, self.erasing) = (file.checksum, file.modified, false);
    }
}

#[derive(Deserialize)]
struct Version {
    format: u32,
}

#[derive(Serialize, Deserialize)]
struct Envelope<'a> {
    format: u32,
    checksum: u32,
    #[serde(borrow)]
    state: &'a RawValue,
}

impl<S> Manifest<S> {
    /// The manifest in `folder`, if there is one.
    pub(super) fn read(folder: &Path) -> Result<Option<Self>>
    where
        S: DeserializeOwned,
    {
        let path = folder.join(NAME);
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            bytes => bytes.doing("read", &path)?,
        };
        let damaged = |cause: serde_json::Error| Error::damaged_state(&path, &cause.to_string());
        let Version { format } = serde_json::from_slice(&bytes).map_err(damaged)?;
        if !(1..=FORMAT).contains(&format) {
            return Err(Error::Failed(format!(
                "{} has format {format}, and this senseflow knows format {FORMAT}; open it with a newer senseflow",
                folder.display()
            )));
        }
        let Envelope { checksum, state, .. } = serde_json::from_slice(&bytes).map_err(damaged)?;
        if crc32fast::hash(state.get().as_bytes()) != checksum {
            return Err(Error::damaged_state(&path, files::MISMATCH));
        }
        let manifest = serde_json::from_str(state.get()).map_err(damaged)?;
        Ok(Some(Manifest { format, ..manifest }))
    }

    /// Replaces the manifest in `folder`, all at once and durably.
    pub(super) fn write(&self, folder: &Path, access: Access) -> Result<()>
    where
        S: Serialize,
    {
        let draft = folder.join(DRAFT);
        let write = || -> std::io::Result<()> {
            let state = RawValue::from_string(serde_json::to_string_pretty(self)?)?;
            let envelope =
                Envelope { format: FORMAT, checksum: crc32fast::hash(state.get().as_bytes()), state: &state };
            // A draft that a killed writer left has the permissions of its time.
            let _ = fs::remove_file(&draft);
            let mut file = access.create(&draft)?;
            file.write_all(&serde_json::to_vec(&envelope)?)?;
            sync_file(&file)?;
            fs::rename(&draft, folder.join(NAME))
        };
        write().doing("write", folder.join(NAME))?;
        sync_folder(folder).doing("sync the folder", folder)
    }

    /// A hash of the manifest in `folder` as it stands on disk, which every commit changes.
    pub(super) fn stamp(folder: &Path) -> Result<Option<u64>> {
        let path = folder.join(NAME);
        match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            bytes => Ok(Some(xxhash_rust::xxh3::xxh3_64(&bytes.doing("read", &path)?))),
        }
    }

    /// The name of every data file that it needs.
    pub(super) fn files(&self) -> impl Iterator<Item = &str> {
        let notes = self.segments.iter().flat_map(|segment| segment.marks.iter().chain(&segment.instances));
        let small = notes
            .chain(&self.senses)
            .chain(&self.events)
            .chain(&self.targets)
            .map(|entry| entry.name.as_str());
        let segments = self.segments.iter().chain(&self.unsettled).map(|segment| segment.name.as_str());
        small.chain(segments).chain(self.packs.iter().map(String::as_str))
    }
}
