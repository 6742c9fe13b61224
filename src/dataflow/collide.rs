//! Finds the rows, on any worker, that share a key with a row that this epoch touched.
//!
//! Only keys travel, and no table of them outlives the epoch: older rows are found by asking every
//! shard for the new keys. So the segments are the only state, and they can be dealt out afresh.

use std::rc::Rc;
use std::sync::Arc;

use hashbrown::HashSet;
use serde::{Deserialize, Serialize};

use super::engine::Local;
use super::pile::{Batch, Pile};
use super::stage::{Mail, Outbox, Signal};
use crate::Result;
use crate::columns::Flat;
use crate::corpus::keys::{Entry, KeyFilter, Keying, part_of, prize};
use crate::corpus::{COUNTED, Held, LEADS, LIVE, Place};

/// A worker with more new rows than this asks for all keys, which is cheaper than telling everyone its own.
const MOST_PROBES: usize = 1 << 20;

impl Batch for Flat<Entry> {
    type Item = Entry;

    fn items(&self) -> &[Entry] {
        self
    }

    fn key(entry: &Entry) -> u64 {
        entry.key
    }

    /// Should they all collide, the entries are copied twice.
    fn weight(&self) -> usize {
        3 * size_of_val(self.items())
    }
}

/// Which keys of older rows are wanted.
#[derive(Clone, Serialize, Deserialize)]
enum Probe {
    Keys(Arc<Flat<u64>>),
    All,
}

/// The keys that all workers want, and a filter that rules out most others quickly; none if they want all.
///
/// The set must be exact: a row that stood for election by mistake might find no rival, and count twice.
type Wanted = Option<(HashSet<u64>, KeyFilter)>;

/// Sends to their workers those entries that `choose` picks from each sorted group with one key.
pub fn collisions<'s>(
    start: Signal<'s>,
    name: &'static str,
    keying: Keying,
    choose: fn(&[Entry]) -> &[Entry],
) -> Mail<'s, Flat<Entry>> {
    start
        .gather(name, move |local, _, out| probe(local, keying, out))
        .in_steps(name, plan, move |local, (segments, wanted), out| {
            let mut entries = vec![Flat::default(); local.peers];
            segments
                .into_iter()
                .try_for_each(|segment| enter(local, keying, segment, &wanted, &mut entries))?;
            out.send_each(entries, |entries| entries.is_empty());
            Ok(())
        })
        .fold(
            name,
            Pile::default(),
            |local, pile, entries| pile.add(&mut local.shard, entries),
            move |local, pile, out| {
                let mut chosen = vec![Flat::default(); local.peers];
                let (slice, flow) = pile.take_slice(&mut local.shard)?;
                let mut suspects = suspects(slice);
                suspects.sort_unstable_by_key(|entry| (entry.key, entry.rank, entry.place, entry.worker));
                for group in suspects.chunk_by(|a, b| a.key == b.key).filter(|group| group.len() > 1) {
                    choose(group).iter().for_each(|entry| chosen[usize::from(entry.worker)].push(*entry));
                }
                out.send_each(chosen, |entries| entries.is_empty());
                Ok(flow)
            },
        )
}

fn probe(local: &mut Local, keying: Keying, out: &mut Outbox<Probe>) -> Result<()> {
    if !local.has_past {
        return Ok(());
    }
    if local.shard.held.iter().filter(|held| held.fresh).map(|held| held.count(LIVE)).sum::<usize>()
        > MOST_PROBES
    {
        out.broadcast(Probe::All);
        return Ok(());
    }
    let mut keys = Vec::new();
    for held in local.shard.held.iter().filter(|held| held.changed()) {
        let opened = held.segment.open()?;
        let view = opened.view();
        let [born, _] = held.changes(LIVE);
        // When the row that stood for a text is gone, one of its copies must take over.
        let lost = [COUNTED, LEADS].into_iter().filter(|_| keying == Keying::Texts && !held.fresh);
        for row in born.into_iter().chain(lost.flat_map(|mark| held.changes(mark)[1].clone())) {
            keying.keys(&view, row as usize, |key, _| keys.push(key));
        }
    }
    if !keys.is_empty() {
        out.broadcast(Probe::Keys(Arc::new(Flat(keys))));
    }
    Ok(())
}

fn plan(local: &mut Local, probes: Vec<Probe>) -> Result<Vec<(Vec<usize>, Rc<Wanted>)>> {
    let keys = probes.iter().try_fold(Vec::new(), |mut all, probe| {
        let Probe::Keys(keys) = probe else { return None };
        all.extend(keys.iter());
        Some(all)
    });
    let wanted = Rc::new(keys.map(|keys: Vec<u64>| (keys.iter().copied().collect(), KeyFilter::of(&keys))));
    let held = &local.shard.held;
    let (whole, probed): (Vec<_>, Vec<_>) =
        (0..held.len()).partition(|&at| held[at].fresh || wanted.is_none());
    let tasks = whole.into_iter().map(|segment| vec![segment]).chain((!probes.is_empty()).then_some(probed));
    Ok(tasks.map(|segments| (segments, wanted.clone())).collect())
}

fn enter(
    local: &mut Local,
    keying: Keying,
    segment: usize,
    wanted: &Wanted,
    entries: &mut [Flat<Entry>],
) -> Result<()> {
    let (worker, peers) = (local.index as u16, local.peers);
    let held: &Held = &local.shard.held[segment];
    let opened = held.segment.open()?;
    let view = opened.view();
    let mut candidates = Vec::new();
    let mut names_the_dead = wanted.is_none() && held.count(LIVE) < held.segment.rows();
    let mut enter = |row: usize, key: u64, rank: u16| {
        entries[part_of(key, peers)].push(Entry { key, rank, worker, place: Place::new(segment, row) });
        if keying == Keying::Texts && !held.fresh {
            candidates.push((row, prize(key, view.target_of(row).is_some())));
        }
    };
    match wanted.as_ref().filter(|_| !held.fresh) {
        None => held.rows(LIVE).for_each(|row| keying.keys(&view, row, |key, rank| enter(row, key, rank))),
        Some((keys, filter)) => {
            let rows = match local.shard.resident && keys.len() * 16 < held.segment.rows() {
                true => held.rows_with_keys(&view, keying, keys.iter().copied()),
                false => keying.scan(&view, filter),
            };
            for row in rows.into_iter().map(|row| row as usize) {
                keying.keys(&view, row, |key, rank| match held.marks()[row] & LIVE {
                    _ if !keys.contains(&key) => {}
                    0 => names_the_dead = true,
                    _ => enter(row, key, rank),
                });
            }
        }
    }
    drop(opened);
    let held = &mut local.shard.held[segment];
    // A dead duplicate takes no part, but it holds the text of a post that may now be deleted.
    held.holds_withdrawn_text |= names_the_dead && keying == Keying::Ids && !held.fresh;
    // Every row that stands for election is taken to win until it hears otherwise.
    candidates.into_iter().for_each(|(row, prize)| held.set(row, held.marks()[row] | prize));
    Ok(())
}

/// The entries that may share their key.
fn suspects(batches: Vec<Arc<Flat<Entry>>>) -> Vec<Entry> {
    let mut seen = KeyFilter::new(batches.iter().map(|entries| entries.len()).sum());
    let (mut repeated, mut suspects) = (Vec::new(), Vec::new());
    for entries in &batches {
        repeated.extend(entries.iter().map(|entry| entry.key).filter(|key| seen.insert(*key)));
    }
    let repeated = KeyFilter::of(&repeated);
    for entries in batches {
        suspects.extend(entries.iter().filter(|entry| repeated.contains(entry.key)));
    }
    suspects
}
