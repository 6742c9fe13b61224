//! Moves one worker's segments between the state folder and its shard, and compacts them.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Data, SegmentEntry};
use crate::Result;
use crate::corpus::{COUNTED, Held, LEADS, LIVE, Memory, NO_TIME, Row, Segment, SegmentBuilder, Shard};
use crate::error::Doing;
use crate::text::Reading;

const ALL_MARKS: u8 = LIVE | COUNTED | LEADS;
/// A worker may have this many segments of about one size before they are merged.
const FAN_IN: usize = 4;
/// A segment with fewer rows is searched for targets in less time than a file of them takes to sync.
const SEARCHED_ROWS: usize = 1 << 14;

/// One worker's dealings with the state folder.
pub struct Keeper {
    data: Data,
    /// The files of its segments, by name.
    entries: HashMap<String, SegmentEntry>,
}

impl Keeper {
    /// A keeper with no segments yet.
    pub fn new(data: Data) -> Keeper {
        Keeper { data, entries: HashMap::new() }
    }

    /// The folder that it writes to.
    pub fn data(&self) -> &Data {
        &self.data
    }

    /// This worker's share of `entries`: each goes, largest first, to whoever has least.
    pub fn share_of(entries: &[SegmentEntry], worker: usize, workers: usize) -> Vec<SegmentEntry> {
        let mut entries = entries.to_vec();
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.bytes));
        let mut loads = vec![0; workers];
        entries.retain(|entry| {
            let lightest = (0..workers).min_by_key(|at| loads[*at]).expect("there are workers");
            loads[lightest] += entry.bytes;
            lightest == worker
        });
        entries
    }

    /// Checks a committed segment and adds it to the shard.
    pub fn load(&mut self, entry: SegmentEntry, shard: &mut Shard) -> Result<()> {
        let segment = self.data.read_segment(&entry, &shard.memory)?;
        let marks = match &entry.marks {
            Some(marks) => zstd::bulk::decompress(&self.data.read(marks)?, entry.rows)
                .doing("read", self.data.path(&marks.name))?,
            None => vec![ALL_MARKS; entry.rows],
        };
        let mut held = Held::settled(segment, marks);
        held.arrived = entry.arrived.unwrap_or(NO_TIME);
        if let Some(file) = &entry.instances {
            let instances = bincode::deserialize(&self.data.read(file)?);
            held.instances = Some(instances.map_err(|_| self.data.damaged(&file.name, "it holds no rows"))?);
        }
        self.take(entry, held, shard)
    }

    /// Adds to the shard a segment whose file is `entry`.
    pub(super) fn take(&mut self, entry: SegmentEntry, mut held: Held, shard: &mut Shard) -> Result<()> {
        held.stored_as = Some(entry.name.clone());
        self.entries.insert(entry.name.clone(), entry);
        shard.add(held)
    }

    /// Tokenises every segment again.
    pub fn retokenise(&mut self, shard: &mut Shard, reading: &Reading) -> Result<()> {
        let all = std::mem::take(&mut shard.held);
        self.rewrite(all, shard, reading)
    }

    /// Compacts the shard, writes what the folder lacks, and returns the entries for a manifest.
    pub fn save(&mut self, shard: &mut Shard, reading: &Reading) -> Result<Vec<SegmentEntry>> {
        shard.held.retain(|held| held.count(LIVE) > 0);
        let small = small_segments(shard);
        let due = |held: &mut Held| {
            held.holds_withdrawn_text
                || held.count(LIVE) * 4 < held.segment.rows() * 3
                || held.segment.bytes() <= small
        };
        let due = shard.held.extract_if(.., due).collect();
        self.rewrite(due, shard, reading)?;
        let mut entries = Vec::new();
        for held in &mut shard.held {
            let mut entry = match held.stored_as.as_ref().and_then(|name| self.entries.remove(name)) {
                Some(entry) => entry,
                None => self.write(&mut held.segment, &shard.memory)?,
            };
            held.stored_as = Some(entry.name.clone());
            entry.arrived = Some(held.arrived).filter(|time| *time != NO_TIME);
            entry.marks = if held.count(COUNTED).min(held.count(LEADS)) == entry.rows {
                None
            } else {
                let packed =
                    zstd::bulk::compress(held.marks(), 1).doing("compress the marks of", &entry.name)?;
                Some(self.data.write(&packed, "marks", entry.marks.as_ref())?)
            };
            let instances = held.instances.as_ref().filter(|_| entry.rows >= SEARCHED_ROWS);
            let bytes = instances.map(|instances| bincode::serialize(instances).expect("plain data"));
            entry.instances = bytes
                .map(|bytes| self.data.write(&bytes, "instances", entry.instances.as_ref()))
                .transpose()?;
            entries.push(entry);
        }
        self.entries = entries.iter().map(|entry| (entry.name.clone(), entry.clone())).collect();
        Ok(entries)
    }

    fn write(&self, segment: &mut Segment, memory: &Arc<Memory>) -> Result<SegmentEntry> {
        let (entry, file) = self.data.write_segment(segment, memory)?;
        file.sync_all().doing("write", self.data.path(&entry.name))?;
        Ok(entry)
    }

    /// Adds to the shard new segments with the live rows of `old`. No trace of a dead row is left, in the vocabulary either.
    fn rewrite(&mut self, old: Vec<Held>, shard: &mut Shard, reading: &Reading) -> Result<()> {
        if old.is_empty() {
            return Ok(());
        }
        let (mut builder, mut marks) =
            (SegmentBuilder::new(Some(reading), shard.memory.scratch()), Vec::new());
        let mut seal = |builder: &mut SegmentBuilder, marks: &mut Vec<u8>| {
            let mut segment = builder.seal();
            let entry = self.write(&mut segment, &shard.memory)?;
            self.take(entry, Held::settled(segment, std::mem::take(marks)), shard)
        };
        for held in old {
            let opened = held.segment.open()?;
            let view = opened.view();
            for at in held.rows(LIVE) {
                let mut row = view.row(at)?;
                if row.flags & Row::NOTICE != 0 && row.time == NO_TIME {
                    row.time = held.arrived;
                }
                builder.push(row);
                marks.push(held.marks()[at]);
                if builder.is_full() {
                    seal(&mut builder, &mut marks)?;
                }
            }
        }
        if builder.rows() > 0 { seal(&mut builder, &mut marks) } else { Ok(()) }
    }
}

/// The size up to which segments are to be merged. A row is merged again only into a segment half as large again.
fn small_segments(shard: &Shard) -> usize {
    let full = SegmentBuilder::largest(shard.memory.scratch());
    let mut sizes: Vec<usize> =
        shard.held.iter().map(|held| held.segment.bytes()).filter(|bytes| *bytes < full / 3).collect();
    sizes.sort_unstable();
    let mut smaller = 0;
    let joins = |&(at, &bytes): &(usize, &usize)| {
        let joins = at >= FAN_IN && bytes <= 2 * smaller;
        smaller += bytes;
        joins
    };
    sizes.iter().enumerate().filter(joins).last().map_or(0, |(_, bytes)| *bytes)
}
