//! Moves one worker's segments between the state folder and its shard, and compacts them.

use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;

use super::{Data, SegmentEntry};
use crate::Result;
use crate::balance::share_out;
use crate::corpus::instances::Instances;
use crate::corpus::{
    COUNTED, LEADS, LIVE, LiveSegment, Memory, NO_TIME, Place, Row, Rows, Segment, SegmentBuilder,
    SegmentFile, Shard, Since, erase_dead_rows,
};
use crate::error::Doing;
use crate::text::Reading;

const ALL_MARKS: u8 = LIVE | COUNTED | LEADS;
/// A worker may have this many segments of about one size before they are merged.
const FAN_IN: usize = 4;
/// A segment with fewer rows is searched for targets, or written anew, in less time than one more file takes to sync.
const LARGE_ROWS: usize = 1 << 14;

/// One worker's even share of `entries`, largest first.
pub fn share_of(entries: &[SegmentEntry], worker: usize, workers: usize) -> Vec<SegmentEntry> {
    let mut entries = entries.to_vec();
    entries.sort_by_key(|entry| std::cmp::Reverse(entry.bytes));
    let sizes: Vec<u64> = entries.iter().map(|entry| entry.bytes as u64).collect();
    let holders = entries.into_iter().zip(share_out(&sizes, workers));
    holders.filter(|(_, holder)| *holder == worker).map(|(entry, _)| entry).collect()
}

/// Whether a segment's dead rows can be erased where they lie. A file with another name may be part of a backup.
fn can_be_erased(live: &LiveSegment) -> bool {
    let Some(SegmentFile { path, .. }) = live.segment.file() else { return false };
    let metadata = File::options().write(true).open(path).and_then(|file| file.metadata());
    live.segment.rows() >= LARGE_ROWS && metadata.is_ok_and(|metadata| metadata.nlink() == 1)
}

/// One worker's segments in the state folder.
pub struct Segments {
    data: Data,
    memory: Arc<Memory>,
    reading: Reading,
    /// Its entries in the last commit, each with the key of the instances in its file.
    committed: Vec<(SegmentEntry, Option<u64>)>,
    /// The names and marks of the segments whose dead rows are to be erased after the next commit.
    to_erase: Vec<(String, Vec<u8>)>,
}

impl Segments {
    /// No segments yet. Those that it writes anew are tokenised by `reading`.
    pub fn new(data: Data, memory: Arc<Memory>, reading: Reading) -> Segments {
        Segments { data, memory, reading, committed: Vec::new(), to_erase: Vec::new() }
    }

    /// Opens a committed segment. If an earlier call was stopped while it erased rows there, that is finished first.
    pub fn load(&mut self, mut entry: SegmentEntry) -> Result<LiveSegment> {
        if entry.rows > Place::ROWS {
            return Err(self
                .data
                .damaged(&entry.name, "the state gives it more rows than a segment can have"));
        }
        let mut marks = vec![ALL_MARKS; entry.rows];
        if let Some(file) = &entry.marks {
            marks = zstd::bulk::decompress(&self.data.read(file)?, entry.rows)
                .doing("read", self.data.path(&file.name))?;
            if marks.len() != entry.rows || marks.iter().fold(0, |all, marks| all | marks) > ALL_MARKS {
                return Err(self.data.damaged(&file.name, "it does not hold the marks of its segment"));
            }
        }
        if entry.erasing {
            self.data.require_segment(&entry)?;
            entry.found_whole(&erase_dead_rows(&self.data.path(&entry.name), &marks)?);
        }
        let segment = self.data.read_segment(&entry, &self.memory)?;
        entry.found_whole(segment.file().expect("it was read from one"));
        let mut live = LiveSegment::committed(segment, marks);
        live.arrived = entry.arrived.unwrap_or(NO_TIME);
        if let Some(file) = &entry.instances {
            let has_rows =
                |found: &Instances| found.rows.values.iter().all(|row| (*row as usize) < entry.rows);
            match bincode::deserialize(&self.data.read(file)?) {
                Ok(instances) if has_rows(&instances) => live.remember_instances(Arc::new(instances)),
                _ => return Err(self.data.damaged(&file.name, "it does not list rows of its segment")),
            }
        }
        self.committed.push((entry, live.known_instances().map(|instances| instances.key)));
        Ok(live)
    }

    /// Opens a segment whose rows have yet to be settled, and tokenises it again if it is `stale`.
    pub fn load_unsettled(&self, entry: &SegmentEntry, stale: bool) -> Result<Vec<LiveSegment>> {
        let fresh = LiveSegment::fresh(self.data.read_segment(entry, &self.memory)?)?;
        if !stale {
            return Ok(vec![fresh]);
        }
        self.rewrite(vec![fresh])?.into_iter().map(|(segment, _)| LiveSegment::fresh(segment)).collect()
    }

    /// Writes a segment whose rows have yet to be settled.
    pub fn save_unsettled(&self, segment: &Segment) -> Result<SegmentEntry> {
        Ok(SegmentEntry::of(&self.write(segment)?))
    }

    /// New segments with the live rows of `old`, tokenised again.
    pub fn retokenise(&self, old: Vec<LiveSegment>) -> Result<Vec<LiveSegment>> {
        Ok(self
            .rewrite(old)?
            .into_iter()
            .map(|(segment, marks)| LiveSegment::committed(segment, marks))
            .collect())
    }

    /// Compacts a shard and writes what the folder lacks. Returns it as the next commit has it, with its entries.
    pub fn save(&mut self, mut shard: Shard) -> Result<(Shard, Vec<SegmentEntry>)> {
        shard.segments.retain(|live| live.count(LIVE) > 0);
        let small = self.size_to_merge(&shard);
        let is_due = |live: &mut LiveSegment| {
            (live.holds_withdrawn_text && !can_be_erased(live))
                || live.count(LIVE) * 4 < live.segment.rows() * 3
                || live.segment.bytes() <= small
        };
        let due = shard.segments.extract_if(.., is_due).collect();
        self.retokenise(due)?.into_iter().try_for_each(|live| shard.add(live))?;
        let mut committed = Vec::new();
        for live in &mut shard.segments {
            if live.segment.file().is_none() {
                live.segment = Arc::new(self.write(&live.segment)?);
            }
            let (mut entry, key) = self.save_beside(live)?;
            if std::mem::take(&mut live.holds_withdrawn_text) {
                // Erasing gives it new checksums, so it must be known to match the old ones.
                live.segment.open()?;
                self.to_erase.push((entry.name.clone(), live.marks().to_vec()));
                entry.erasing = true;
            }
            committed.push((entry, key));
            live.commit();
        }
        let entries = committed.iter().map(|(entry, _)| entry.clone()).collect();
        self.committed = committed;
        Ok((shard, entries))
    }

    /// Erases the dead rows of the segments that the commit just made says are being erased. Returns their new entries.
    pub fn erase(&mut self) -> Result<Vec<SegmentEntry>> {
        let mut erased = Vec::new();
        for (name, marks) in std::mem::take(&mut self.to_erase) {
            let (entry, _) =
                self.committed.iter_mut().find(|(entry, _)| entry.name == name).expect("it was saved");
            entry.found_whole(&erase_dead_rows(&self.data.path(&name), &marks)?);
            erased.push(entry.clone());
        }
        Ok(erased)
    }

    /// Writes a segment's marks and instances, unless the last commit has the same.
    fn save_beside(&self, live: &LiveSegment) -> Result<(SegmentEntry, Option<u64>)> {
        let mut entry = SegmentEntry::of(&live.segment);
        let last = self.committed.iter().find(|(last, _)| last.name == entry.name);
        if let Some((last, _)) = last {
            // The file may have had rows erased since it was opened.
            (entry.checksum, entry.modified) = (last.checksum, last.modified);
        }
        entry.arrived = Some(live.arrived).filter(|time| *time != NO_TIME);
        if let Some((last, _)) = last
            && !live.changed(Since::Commit)
        {
            entry.marks.clone_from(&last.marks);
        } else if live.count(COUNTED).min(live.count(LEADS)) < entry.rows {
            let packed = zstd::bulk::compress(live.marks(), 1).doing("compress the marks of", &entry.name)?;
            entry.marks = Some(self.data.write(&packed, "marks", None)?);
        }
        let instances = live.known_instances();
        let key = instances.as_ref().map(|instances| instances.key);
        if let Some((last, _)) = last.filter(|(_, last_key)| *last_key == key) {
            entry.instances.clone_from(&last.instances);
        } else if let Some(instances) = instances
            && entry.rows >= LARGE_ROWS
        {
            entry.instances = Some(self.data.write(
                &bincode::serialize(&instances).expect("plain data"),
                "instances",
                None,
            )?);
        }
        Ok((entry, key))
    }

    fn write(&self, segment: &Segment) -> Result<Segment> {
        let (written, file) = self.data.write_segment(segment, &self.memory)?;
        file.sync_all().doing("write", self.data.path(&SegmentEntry::of(&written).name))?;
        Ok(written)
    }

    /// Writes the live rows of `old` as new segments, and returns those with their marks.
    /// No trace of a dead row is left, in the vocabulary either.
    fn rewrite(&self, old: Vec<LiveSegment>) -> Result<Vec<(Segment, Vec<u8>)>> {
        if old.is_empty() {
            return Ok(Vec::new());
        }
        let mut builder = SegmentBuilder::new(Some(&self.reading), self.memory.scratch());
        let (mut new, mut marks) = (Vec::new(), Vec::new());
        for live in old {
            let opened = live.segment.open()?;
            let (view, mut rows) = (opened.view(), live.rows(LIVE).peekable());
            while rows.peek().is_some() {
                let (mut batch, mut batch_marks) = (Rows::default(), Vec::new());
                while let Some(at) = rows.next_if(|_| !batch.is_full_batch()) {
                    let mut row = view.row(at)?;
                    if row.flags & Row::NOTICE != 0 && row.time == NO_TIME {
                        row.time = live.arrived;
                    }
                    batch.push(row);
                    batch_marks.push(live.marks()[at]);
                }
                if !builder.has_room_for(&batch) {
                    new.push((self.write(&builder.seal())?, std::mem::take(&mut marks)));
                }
                builder.add(&batch);
                marks.extend(batch_marks);
            }
        }
        if !builder.is_empty() {
            new.push((self.write(&builder.seal())?, marks));
        }
        Ok(new)
    }

    /// The size up to which segments are to be merged. A row is merged again only into a segment half as large again.
    fn size_to_merge(&self, shard: &Shard) -> usize {
        let full = SegmentBuilder::largest(self.memory.scratch());
        let mut sizes: Vec<usize> = shard.segments.iter().map(|live| live.segment.bytes()).collect();
        sizes.retain(|bytes| *bytes < full / 3);
        sizes.sort_unstable();
        let (mut smaller, mut to_merge) = (0, 0);
        for (at, bytes) in sizes.into_iter().enumerate() {
            if at >= FAN_IN && bytes <= 2 * smaller {
                to_merge = bytes;
            }
            smaller += bytes;
        }
        to_merge
    }
}
