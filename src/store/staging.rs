//! Keeps what an update has read, so that running it again after a failure goes on from there.
//!
//! A segment is staged with a note of the input chunks that it completes. Notes only save work:
//! a chunk that is read twice gives duplicates, and those are dropped like any others.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::io::Write;
use std::sync::Arc;
use std::thread::JoinHandle;

use serde::{Deserialize, Serialize};

use super::{Data, SegmentEntry};
use crate::Result;
use crate::corpus::{Memory, Segment};
use crate::error::Doing;
use crate::input::Account;

/// What one staged segment covers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Staging {
    /// A hash of the input, the settings and the commit that the update started from.
    job: u64,
    /// The segment.
    pub segment: SegmentEntry,
    /// The earlier segments that hold the start of these chunks.
    needs: Vec<String>,
    /// The keys of the chunks.
    pub chunks: Vec<u64>,
    /// What became of their records.
    pub account: Account,
}

impl Staging {
    /// The notes that earlier tries of these jobs left, but for those that were cut short.
    pub fn find(data: &Data, jobs: &[u64]) -> Result<Vec<Staging>> {
        let mut notes: Vec<Staging> = Staging::all(data)?.into_iter().map(|(_, note)| note).collect();
        let is_whole = |entry: &SegmentEntry| {
            fs::metadata(data.path(&entry.name))
                .is_ok_and(|file| file.len() == entry.bytes as u64 && file.modified().ok() == entry.modified)
        };
        notes.retain(|note| jobs.contains(&note.job) && is_whole(&note.segment));
        let present: HashSet<String> = notes.iter().map(|note| note.segment.name.clone()).collect();
        notes.retain(|note| note.needs.iter().all(|name| present.contains(name)));
        Ok(notes)
    }

    /// The names of all notes, and of their segments.
    pub(super) fn files(data: &Data) -> Result<BTreeSet<String>> {
        Ok(Staging::all(data)?.into_iter().flat_map(|(name, note)| [name, note.segment.name]).collect())
    }

    /// Every note that is whole, with the name of its file.
    fn all(data: &Data) -> Result<Vec<(String, Staging)>> {
        let read = |name: String| {
            let bytes = fs::read(data.path(&name)).ok()?;
            let (checksum, note) = bytes.split_first_chunk()?;
            if crc32fast::hash(note).to_le_bytes() != *checksum {
                return None;
            }
            Some((name, bincode::deserialize(note).ok()?))
        };
        Ok(data.names()?.into_iter().filter(|name| name.ends_with(".staged")).filter_map(read).collect())
    }
}

/// Where an update's segments are staged.
#[derive(Clone)]
pub struct StagingArea {
    /// The state's folder of data files.
    pub data: Data,
    /// A hash of the input, the settings and the last commit. None where the input cannot be read again,
    /// and notes would be of no use.
    pub job: Option<u64>,
}

/// Stages one worker's segments. Each is synced in the background while the next is read.
pub struct Stager {
    area: StagingArea,
    written: Vec<String>,
    syncing: Option<JoinHandle<Result<()>>>,
}

impl Stager {
    /// A stager that has written nothing yet.
    pub fn new(area: StagingArea) -> Stager {
        Stager { area, written: Vec::new(), syncing: None }
    }

    /// Writes `segment`, which completes `chunks`, and returns it as read from its file.
    pub fn stage(
        &mut self,
        segment: &Segment,
        chunks: Vec<u64>,
        account: Account,
        memory: &Arc<Memory>,
    ) -> Result<Segment> {
        let data = self.area.data.clone();
        let (segment, file) = data.write_segment(segment, memory)?;
        let entry = SegmentEntry::of(&segment);
        self.finish()?;
        let needs = self.written.clone();
        self.written.push(entry.name.clone());
        let note = self.area.job.map(|job| Staging { job, segment: entry.clone(), needs, chunks, account });
        let path = data.path(&entry.name);
        self.syncing = Some(std::thread::spawn(move || {
            file.sync_all().doing("write", path)?;
            let Some(note) = note else { return Ok(()) };
            let note = bincode::serialize(&note).expect("plain data");
            data.create("staged", |file| {
                file.write_all(&[&crc32fast::hash(&note).to_le_bytes(), &note[..]].concat())
            })
            .map(drop)
        }));
        Ok(segment)
    }

    /// Waits until all that was staged is on disk.
    pub fn finish(&mut self) -> Result<()> {
        self.syncing.take().map_or(Ok(()), |thread| thread.join().expect("syncing does not panic"))
    }
}

impl Drop for Stager {
    fn drop(&mut self) {
        // Whatever stopped the update early is the error to report.
        let _ = self.finish();
    }
}
