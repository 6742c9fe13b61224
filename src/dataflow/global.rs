//! The whole co-occurrence graph.
//!
//! Words are numbered from the commonest, and an edge belongs to its rarer word, whose row is then
//! short. Rows are dealt to the workers in stripes, and each post goes to the owners of its words.

use std::ops::Range;
use std::sync::Arc;

use super::census::pool;
use super::engine::Local;
use super::stage::{Flow, Outbox, Signal};
use crate::Result;
use crate::columns::{Flat, Lists};
use crate::corpus::pairs::{Id, Reach, Translation, for_each_row};
use crate::text::WordMap;

/// Consecutive rows with one owner.
const STRIPE: usize = 64;

/// The rows of the graph that one epoch is to count.
#[derive(Clone)]
pub struct GraphPlan {
    /// Each word's number.
    pub numbers: Arc<WordMap<u32>>,
    /// The numbers of the rows.
    pub rows: Range<usize>,
    /// The least weight of an edge that is kept.
    pub min_weight: u32,
}

/// A stripe's number, and its edges as the commoner word, the rarer word and the weight, sorted by row.
pub type GraphRows = (usize, Flat<[u32; 3]>);

/// In an epoch with a [`GraphPlan`], leaves the edges of its rows with worker 0.
pub fn graph(settled: Signal<'_>) -> Signal<'_> {
    let plan =
        |local: &mut Local, _| Ok(local.graph_plan.iter().flat_map(|_| 0..local.shard.held.len()).collect());
    let collect = |_: &mut Local, all: &mut Lists<u32>, posts: Lists<u32>| {
        all.append(&posts);
        Ok(())
    };
    settled.in_steps("posts to rows", plan, route).fold("rows", Lists::default(), collect, count).apply(
        "rows",
        |local, rows| {
            local.graph_rows.push(rows);
            Ok(())
        },
    )
}

fn route(local: &mut Local, segment: usize, out: &mut Outbox<Lists<u32>>) -> Result<()> {
    let GraphPlan { numbers, rows, .. } = local.graph_plan.as_ref().expect("only then are there tasks");
    let held = &local.shard.held[segment];
    let opened = held.segment.open()?;
    let view = opened.view();
    let number = |word| numbers.get(&word).copied().filter(|number| number.at() < rows.end);
    let translation = Translation::new(&view, held.segment.rows(), number);
    let owners: Vec<u16> =
        (0..rows.end.div_ceil(STRIPE)).map(|stripe| (stripe % local.peers) as u16).collect();
    let mut posts = vec![Lists::default(); local.peers];
    let (mut numbered, mut sorted, mut lengths) = (Lists::default(), Vec::new(), vec![0; local.peers]);
    translation.add_posts(&view, &pool(held, &view, 0), &mut numbered);
    for ids in numbered.iter() {
        sort_distinct(ids, &mut sorted);
        let first = sorted.partition_point(|id| id.at() < rows.start).max(1);
        // A worker needs the post only as far as the last word that it owns.
        for (at, id) in sorted.iter().enumerate().skip(first) {
            lengths[owners[id.at() / STRIPE].at()] = at + 1;
        }
        let mut send = |worker: usize| match std::mem::take(&mut lengths[worker]) {
            0 => {}
            length => posts[worker].push(&sorted[..length]),
        };
        if local.peers <= 8 {
            (0..local.peers).for_each(send);
        } else {
            sorted.iter().skip(first).for_each(|id| send(owners[id.at() / STRIPE].at()));
        }
    }
    posts.into_iter().enumerate().for_each(|(worker, posts)| out.send(worker, posts));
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

fn count(local: &mut Local, posts: &mut Lists<u32>, out: &mut Outbox<GraphRows>) -> Result<Flow> {
    let Some(GraphPlan { rows, min_weight, .. }) = &local.graph_plan else { return Ok(Flow::Done) };
    let ours = |row: usize| row >= rows.start && row / STRIPE % local.peers == local.index;
    let mut stripes: Vec<GraphRows> = Vec::new();
    for_each_row(&std::mem::take(posts), rows.end, Reach::Earlier, ours, |row, neighbours| {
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
