//! The whole co-occurrence graph.
//!
//! Words are numbered from the commonest, and an edge belongs to its rarer word, whose row is then
//! short. Rows are cut into passes that fit in memory, and dealt to the workers in stripes. Each post
//! is sent once, to the owners of its words, who keep it for the passes that those words are in.

use std::collections::BTreeMap;
use std::ops::Range;

use super::census::pool;
use super::engine::Local;
use super::stage::{Flow, Outbox, Signal};
use crate::Result;
use crate::columns::{Flat, Lists};
use crate::corpus::census::WordCounts;
use crate::corpus::pairs::{Id, Reach, Translation, for_each_row};
use crate::corpus::{Held, Parked};
use crate::text::WordMap;

/// Consecutive rows with one owner.
const STRIPE: usize = 64;
/// What counting a row takes for each of its posts: the post's words, a posting, and some edges.
const BYTES_PER_POSTING: usize = 48;

/// How the graph is counted.
pub struct GraphPlan {
    numbers: WordMap<u32>,
    /// The rows that each epoch counts.
    passes: Vec<Range<usize>>,
    /// For each row, its pass times the number of workers, plus its owner.
    bins: Vec<u32>,
    min_weight: u32,
    /// How many passes are through.
    done: usize,
}

impl GraphPlan {
    /// A plan for `words`, commonest first, whose passes take about `room` bytes on `peers` workers together.
    pub fn new(words: &WordCounts, min_weight: u32, room: usize, peers: usize) -> GraphPlan {
        let (mut passes, mut bins, mut bytes) = (Vec::<Range<usize>>::new(), Vec::new(), 0);
        for (row, &posts) in words.counts.iter().enumerate() {
            let needs = posts as usize * BYTES_PER_POSTING;
            match passes.last_mut() {
                Some(pass) if bytes + needs <= room => (pass.end, bytes) = (row + 1, bytes + needs),
                _ => {
                    passes.push(row..row + 1);
                    bytes = needs;
                }
            }
            bins.push(((passes.len() - 1) * peers + row / STRIPE % peers) as u32);
        }
        GraphPlan {
            numbers: words.words.iter().copied().zip(0..).collect(),
            passes,
            bins,
            min_weight,
            done: 0,
        }
    }

    /// How many epochs it takes.
    pub fn passes(&self) -> usize {
        self.passes.len()
    }
}

/// A stripe's number, and its edges as the commoner word, the rarer word and the weight, sorted by row.
pub type GraphRows = (usize, Flat<[u32; 3]>);

/// The posts that wait for each pass, as their words' numbers in order.
type Waiting = BTreeMap<usize, Vec<Parked<Lists<u32>>>>;

/// In each epoch with a [`GraphPlan`], leaves the edges of one pass with worker 0. The first uses up the shard.
pub fn graph(settled: Signal<'_>) -> Signal<'_> {
    let plan = |local: &mut Local, _| {
        Ok(if local.graph_plan.is_some() { std::mem::take(&mut local.shard.held) } else { Vec::new() })
    };
    let keep = |local: &mut Local, waiting: &mut Waiting, (pass, posts)| {
        local.shard.stash.park(posts).map(|posts| waiting.entry(pass).or_default().push(posts))
    };
    settled.in_steps("posts to rows", plan, route).fold("rows", Waiting::new(), keep, count).apply(
        "rows",
        |local, rows| {
            local.graph_rows.push(rows);
            Ok(())
        },
    )
}

fn route(local: &mut Local, held: Held, out: &mut Outbox<(usize, Lists<u32>)>) -> Result<()> {
    let GraphPlan { numbers, passes, bins, .. } =
        local.graph_plan.as_ref().expect("only then are there tasks");
    let opened = held.segment.open()?;
    let view = opened.view();
    let translation = Translation::new(&view, held.segment.rows(), |word| numbers.get(&word).copied());
    let mut posts = vec![Lists::default(); passes.len() * local.peers];
    let (mut numbered, mut sorted, mut lengths) = (Lists::default(), Vec::new(), vec![0; posts.len()]);
    translation.add_posts(&view, &pool(&held, &view, 0), &mut numbered);
    for ids in numbered.iter() {
        sort_distinct(ids, &mut sorted);
        // A bin needs the post only as far as the last word that it has.
        for (at, id) in sorted.iter().enumerate().skip(1) {
            lengths[bins[id.at()].at()] = at + 1;
        }
        let few_bins = lengths.len() <= 8;
        let mut send = |bin: usize| match std::mem::take(&mut lengths[bin]) {
            0 => {}
            length => posts[bin].push(&sorted[..length]),
        };
        if few_bins {
            (0..passes.len() * local.peers).for_each(send);
        } else {
            sorted.iter().skip(1).for_each(|id| send(bins[id.at()].at()));
        }
    }
    for (bin, posts) in posts.into_iter().enumerate().filter(|(_, posts)| !posts.is_empty()) {
        out.send(bin % local.peers, (bin / local.peers, posts));
    }
    Ok(())
}

/// Sorts distinct numbers. A few are placed by counting the smaller ones, which takes no branch.
#[inline]
fn sort_distinct(ids: &[u32], sorted: &mut Vec<u32>) {
    sorted.clear();
    sorted.extend_from_slice(ids);
    let mut padded = [i32::MAX; 16];
    if ids.len() > padded.len() {
        return sorted.sort_unstable();
    }
    padded.iter_mut().zip(ids).for_each(|(slot, id)| *slot = *id as i32);
    for &id in ids {
        sorted[padded.iter().map(|other| u32::from(*other < id as i32)).sum::<u32>() as usize] = id;
    }
}

fn count(local: &mut Local, waiting: &mut Waiting, out: &mut Outbox<GraphRows>) -> Result<Flow> {
    let Some(GraphPlan { passes, bins, min_weight, done, .. }) = &mut local.graph_plan else {
        return Ok(Flow::Done);
    };
    let pass = std::mem::replace(done, *done + 1);
    let batches: Vec<_> =
        waiting.remove(&pass).into_iter().flatten().map(|batch| batch.fetch()).collect::<Result<_>>()?;
    let mut posts = Lists::default();
    posts.values.reserve_exact(batches.iter().map(|batch| batch.values.len()).sum());
    posts.ends.reserve_exact(batches.iter().map(|batch| batch.len()).sum());
    batches.into_iter().for_each(|batch| posts.append(&batch));
    let ours = |row: usize| bins[row].at() == pass * local.peers + local.index;
    let mut stripes: Vec<GraphRows> = Vec::new();
    for_each_row(&posts, passes[pass].end, Reach::Earlier, ours, |row, neighbours| {
        if stripes.last().is_none_or(|stripe| stripe.0 != row / STRIPE) {
            stripes.push((row / STRIPE, Flat::default()));
        }
        let edges = &mut stripes.last_mut().expect("just made").1;
        neighbours.drain_heavy(row, *min_weight, |column, weight| edges.push([column, row as u32, weight]));
        true
    });
    stripes.into_iter().for_each(|stripe| out.send(0, stripe));
    Ok(Flow::Done)
}
