//! Finds the rows, on any worker, that share a key with a row that this epoch touched.
//!
//! Only keys travel, and no table of them outlives the epoch: older rows are found by asking every
//! shard for the new keys. So the segments are the only state, and they can be dealt out afresh.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::columns::Flat;
use crate::corpus::keys::{self, KeyFilter, Keying, RowKey, part_of};
use crate::corpus::partition::Partitioner;
use crate::corpus::{COUNTED, Columns, LEADS, LIVE, LiveSegment, Place, Shard, Since, Stashed};
use crate::dataflow::operator::Operator;
use crate::dataflow::{Context, Stream};

/// A worker with more new rows than this asks for all keys, which is cheaper than telling everyone its own.
const MOST_PROBES: usize = 1 << 20;

/// Which keys of older rows a worker asks for.
#[derive(Clone, Serialize, Deserialize)]
enum Probe {
    Keys(Arc<Flat<u64>>),
    All,
}

/// The keys that any worker asks for.
///
/// The set must be exact: a row that stood for election by mistake might find no rival, and count twice.
struct Wanted {
    keys: HashSet<u64>,
    /// Rules out most other keys quickly.
    filter: KeyFilter,
}

/// What the probes found in one older segment.
pub struct Matches {
    /// The segment's position in the shard.
    pub segment: usize,
    /// Under [`Keying::Texts`], its live rows that stand for election, with the marks that each would win.
    pub candidates: Vec<(u32, u8)>,
    /// Whether a key may be that of a row that is no longer live.
    pub names_the_dead: bool,
}

/// The older rows that were asked for, and the keys of this worker's rows that are in dispute.
///
/// Under [`Keying::Ids`] those are the rows that a judgement could end. Under [`Keying::Texts`] they
/// are the rows that lost the election among the copies of their text.
pub fn find<'s>(
    context: &Context<'s>,
    name: &'static str,
    shards: Stream<'s, Shard>,
    keying: Keying,
) -> (Stream<'s, Matches>, Stream<'s, Flat<RowKey>>) {
    let probes = context.broadcast(name, shards.clone(), move |shard| probe(&shard, keying));
    let (matches, keys) = send_keys(context, name, shards, probes, keying);
    (matches, choose_disputed(context, name, keys, keying))
}

fn probe(shard: &Shard, keying: Keying) -> Result<Probe> {
    let mut keys = Flat::default();
    if !shard.has_history {
        return Ok(Probe::Keys(keys.into()));
    }
    let fresh = shard.segments.iter().filter(|segment| segment.is_fresh());
    if fresh.map(|segment| segment.count(LIVE)).sum::<usize>() > MOST_PROBES {
        return Ok(Probe::All);
    }
    for segment in shard.segments.iter().filter(|segment| segment.changed(Since::LastEpoch)) {
        let [mut rows, _] = segment.changes(LIVE, Since::LastEpoch);
        if keying == Keying::Texts && !segment.is_fresh() {
            // When the row that stood for a text is gone, one of its copies must take over.
            for mark in [COUNTED, LEADS] {
                let [_, lost] = segment.changes(mark, Since::LastEpoch);
                rows.extend(lost);
            }
        }
        let opened = segment.segment.open_only(Columns::Keys)?;
        let view = opened.view();
        rows.into_iter().for_each(|row| keying.keys(&view, row as usize, |key| keys.push(key)));
    }
    Ok(Probe::Keys(keys.into()))
}

impl Wanted {
    /// None if all keys are wanted.
    fn by(probes: &[Probe]) -> Option<Wanted> {
        let mut all = Vec::new();
        for probe in probes {
            let Probe::Keys(keys) = probe else { return None };
            all.extend_from_slice(keys);
        }
        Some(Wanted { filter: KeyFilter::of(&all), keys: all.into_iter().collect() })
    }

    /// The rows that have a wanted key, live or not. Where many small epochs follow, an index pays.
    fn rows_in(&self, segment: &LiveSegment, keying: Keying, indexed: bool) -> Result<Vec<u32>> {
        let opened = segment.segment.open_only(Columns::Keys)?;
        let view = opened.view();
        let mut rows = if indexed && self.keys.len() * 16 < segment.segment.rows() {
            segment.rows_with_keys(&view, keying, self.keys.iter().copied())
        } else {
            keying.scan(&view, &self.filter)
        };
        rows.retain(|row| {
            let mut is_wanted = false;
            keying.keys(&view, *row as usize, |key| is_wanted |= self.keys.contains(&key));
            is_wanted
        });
        Ok(rows)
    }
}

/// Sends to each key's owner all keys of the new rows, and the wanted keys of the older ones.
fn send_keys<'s>(
    context: &Context<'s>,
    name: &'static str,
    shards: Stream<'s, Shard>,
    probes: Stream<'s, Probe>,
    keying: Keying,
) -> (Stream<'s, Matches>, Stream<'s, Flat<RowKey>>) {
    let (worker, peers, resident) = (context.index as u16, context.peers, context.resident);
    let mut operator = Operator::new(name, context);
    let (mut shards, mut probes) = (operator.input(shards), operator.input(probes));
    let (mut match_output, matches) = operator.output();
    let (mut key_output, keys) = operator.exchange();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let (shard, wanted) = (shards.one().await, Wanted::by(&probes.all().await));
            for (position, segment) in shard.segments.iter().enumerate() {
                let wanted = if segment.is_fresh() { None } else { wanted.as_ref() };
                let mut rows = match wanted {
                    None => (0..segment.segment.rows() as u32).collect(),
                    Some(wanted) if wanted.keys.is_empty() => continue,
                    Some(wanted) => wanted.rows_in(segment, keying, resident)?,
                };
                if rows.is_empty() {
                    continue;
                }
                let found = rows.len();
                rows.retain(|row| segment.marks()[*row as usize] & LIVE != 0);
                let mut matches =
                    Matches { segment: position, candidates: Vec::new(), names_the_dead: rows.len() < found };
                let is_election = keying == Keying::Texts && !segment.is_fresh();
                let opened = segment.segment.open_only(Columns::Times)?;
                let (view, mut by_owner) = (opened.view(), vec![Flat::default(); peers]);
                let share = rows.len() / peers;
                by_owner.iter_mut().for_each(|keys| keys.reserve_exact(share + share / 16));
                for row in rows.into_iter().map(|row| row as usize) {
                    keying.keys(&view, row, |key| {
                        if wanted.is_some_and(|wanted| !wanted.keys.contains(&key)) {
                            return;
                        }
                        let (rank, place) = (keying.rank(&view, row, key), Place::new(position, row));
                        by_owner[part_of(key, peers)].push(RowKey { key, rank, worker, place });
                        if is_election {
                            matches
                                .candidates
                                .push((row as u32, keys::elected_marks(key, view.target_of(row).is_some())));
                        }
                    });
                }
                drop(opened);
                key_output.send_each(by_owner, |keys| keys.is_empty());
                if !segment.is_fresh() {
                    match_output.give(matches);
                }
                epochs.pause().await;
            }
        }
    });
    (matches, keys)
}

/// What is known of the rows that share a key. It is the same size however many they are.
#[derive(Default)]
struct Rivals {
    first: Option<(u16, Place, u16)>,
    own_ids: u64,
    has_notice: bool,
    rows: u64,
}

impl Rivals {
    fn add(&mut self, row: RowKey) {
        let standing = (row.rank, row.place, row.worker);
        self.first = Some(self.first.map_or(standing, |first| first.min(standing)));
        self.own_ids += u64::from(row.rank == keys::OWN);
        self.has_notice |= row.rank == keys::NOTICE;
        self.rows += 1;
    }

    fn disputes(&self, row: RowKey, keying: Keying) -> bool {
        match keying {
            // Retweets matter only beside a notice.
            Keying::Ids => self.rows > 1 && (self.has_notice || (self.own_ids > 1 && row.rank == keys::OWN)),
            Keying::Texts => self.first != Some((row.rank, row.place, row.worker)),
        }
    }
}

/// The keys that may occur more than once in these batches, with a filter that rules out most others.
fn rivals(batches: &[Stashed<Flat<RowKey>>], most_keys: usize) -> Result<(HashMap<u64, Rivals>, KeyFilter)> {
    let keys = batches.iter().map(Stashed::bytes).sum::<usize>() / size_of::<RowKey>();
    let (mut seen, mut rivals) = (KeyFilter::new(keys.min(most_keys)), HashMap::<u64, Rivals>::new());
    for batch in batches {
        for key in batch.fetch()?.iter().map(|row| row.key).filter(|key| seen.insert(*key)) {
            rivals.entry(key).or_default();
        }
    }
    let repeated = KeyFilter::of(&rivals.keys().copied().collect::<Vec<_>>());
    for batch in batches {
        for &row in batch.fetch()?.iter().filter(|row| repeated.contains(row.key)) {
            if let Some(rivals) = rivals.get_mut(&{ row.key }) {
                rivals.add(row);
            }
        }
    }
    Ok((rivals, repeated))
}

/// Sends the keys that are in dispute back to the workers that hold their rows.
fn choose_disputed<'s>(
    context: &Context<'s>,
    name: &'static str,
    keys: Stream<'s, Flat<RowKey>>,
    keying: Keying,
) -> Stream<'s, Flat<RowKey>> {
    let (peers, memory) = (context.peers, context.memory.clone());
    let mut operator = Operator::new(name, context);
    let mut keys = operator.input(keys);
    let (mut output, disputed) = operator.exchange();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let mut partitioner = Partitioner::new(&memory);
            while let Some(batch) = keys.next().await {
                partitioner.add(batch)?;
            }
            for batches in partitioner.finish()? {
                let (rivals, repeated) = rivals(&batches, memory.scratch() / size_of::<u64>())?;
                let is_disputed = |row: &&RowKey| {
                    repeated.contains(row.key)
                        && rivals.get(&{ row.key }).is_some_and(|rivals| rivals.disputes(**row, keying))
                };
                for batch in batches {
                    let mut by_holder = vec![Flat::default(); peers];
                    for row in batch.fetch()?.iter().filter(is_disputed) {
                        by_holder[usize::from(row.worker)].push(*row);
                    }
                    output.send_each(by_holder, |keys| keys.is_empty());
                    epochs.pause().await;
                }
            }
        }
    });
    disputed
}
