//! The whole co-occurrence graph.
//!
//! Words are numbered from the commonest, and an edge belongs to its rarer word, whose row is then
//! short. Rows are cut into passes that fit in memory, and dealt to the workers in stripes. Each post
//! is sent once to the owners of its words, and waits there for the passes that those words are in.
//!
//! A copy for every pass would fill the disk with long posts, and reading all posts in every pass would
//! take quadratic time. So posts wait in a few lots of passes, and a lot is split when its turn comes.

use std::collections::BTreeMap;
use std::ops::Range;

use super::census::pool;
use super::engine::Local;
use super::stage::{Flow, Outbox, Signal};
use crate::Result;
use crate::columns::{Flat, Lists};
use crate::corpus::census::WordCounts;
use crate::corpus::dealing::{Dealer, sort_distinct};
use crate::corpus::pairs::{Reach, Translation, for_each_row};
use crate::corpus::{Parked, Stash};
use crate::text::WordMap;

/// Consecutive rows with one owner.
const STRIPE: usize = 64;
/// The most lots that some passes are split into at once.
const LOTS: usize = 8;
/// A pass takes at most this much of a worker's memory; larger ones are no faster.
const MAX_PASS_BYTES: usize = 1 << 29;

/// How the graph is counted.
pub struct GraphPlan {
    numbers: WordMap<u32>,
    /// The rows that each epoch counts.
    passes: Vec<Range<usize>>,
    min_weight: u32,
    /// How many passes are through.
    done: usize,
}

impl GraphPlan {
    /// A plan for `words`, commonest first. Each worker has `room` bytes for a pass.
    pub fn new(local: &Local, words: &WordCounts, min_weight: u32, room: usize) -> GraphPlan {
        let room = room.min(MAX_PASS_BYTES) * local.shard.memory.workers();
        let length = (words.counts.iter().sum::<i64>() as u64 / local.totals.distinct.max(1)) as usize + 1;
        // For each of a row's posts: a posting, the post's words, and the edges that they may become.
        let bytes_per_post = 8 + 4 * length + 12 * length / min_weight as usize;
        let (mut passes, mut bytes) = (Vec::<Range<usize>>::new(), 0);
        for (row, needs) in words.counts.iter().map(|posts| *posts as usize * bytes_per_post).enumerate() {
            match passes.last_mut() {
                Some(pass) if bytes + needs <= room => (pass.end, bytes) = (row + 1, bytes + needs),
                _ => {
                    passes.push(row..row + 1);
                    bytes = needs;
                }
            }
        }
        GraphPlan { numbers: words.words.iter().copied().zip(0..).collect(), passes, min_weight, done: 0 }
    }

    /// How many epochs it takes.
    pub fn passes(&self) -> usize {
        self.passes.len()
    }

    /// Splits `passes` into lots, and gives each row up to their last its lot, if it is in one.
    fn lots(&self, passes: Range<usize>) -> (Vec<Range<usize>>, impl Iterator<Item = Option<usize>>) {
        let (Range { start, end }, size) = (passes.clone(), passes.len().div_ceil(LOTS).max(1));
        let lots = passes.step_by(size).map(|first| first..end.min(first + size)).collect();
        let lot_of = move |pass: usize| Some(pass.checked_sub(start)? / size);
        let rows = self.passes[..end].iter().enumerate();
        (lots, rows.flat_map(move |(pass, rows)| rows.clone().map(move |_| lot_of(pass))))
    }
}

/// A stripe's number, and its edges as the commoner word, the rarer word and the weight, sorted by row.
pub type GraphRows = (usize, Flat<[u32; 3]>);

/// Posts for a lot of passes.
type Dealt = (Range<usize>, Lists<u32>);

/// The posts that wait, by the first pass of their lot and the one after its last.
type Waiting = BTreeMap<(usize, usize), Vec<Parked<Lists<u32>>>>;

fn owner(row: usize, peers: usize) -> usize {
    row / STRIPE % peers
}

/// In each epoch with a [`GraphPlan`], leaves the edges of one pass with worker 0. The first uses up the shard.
pub fn graph(settled: Signal<'_>) -> Signal<'_> {
    let keep = |local: &mut Local, waiting: &mut Waiting, dealt| wait(waiting, dealt, &mut local.shard.stash);
    settled
        .fold("posts to rows", None, |_, _, ()| Ok(()), send)
        .fold("rows", Waiting::new(), keep, count)
        .apply("rows", |local, rows| {
            local.graph_rows.push(rows);
            Ok(())
        })
}

fn wait(waiting: &mut Waiting, (lot, posts): Dealt, stash: &mut Stash) -> Result<()> {
    stash.park(posts).map(|posts| waiting.entry((lot.start, lot.end)).or_default().push(posts))
}

/// A worker that is sending its posts.
struct Sending {
    lots: Vec<Range<usize>>,
    /// Its bins go by lot, and then by worker.
    dealer: Dealer,
    /// The posts of one segment, and those of them that are still to go.
    posts: Lists<u32>,
    left: Range<usize>,
}

/// Sends as many posts as there is room for at once.
fn send(local: &mut Local, state: &mut Option<Sending>, out: &mut Outbox<Dealt>) -> Result<Flow> {
    let Local { graph_plan: Some(plan @ GraphPlan { done: 0, .. }), shard, peers, .. } = local else {
        return Ok(Flow::Done);
    };
    let Sending { lots, dealer, posts, left } = state.get_or_insert_with(|| {
        let (lots, lot_of) = plan.lots(0..plan.passes());
        let bin_of = lot_of.enumerate().map(|(row, lot)| Some(lot? * *peers + owner(row, *peers)));
        Sending {
            dealer: Dealer::new(lots.len() * *peers, bin_of),
            lots,
            posts: Lists::default(),
            left: 0..0,
        }
    });
    if left.start == left.end {
        let Some(held) = shard.held.pop() else {
            *state = None;
            return Ok(Flow::Done);
        };
        let opened = held.segment.open()?;
        let view = opened.view();
        let translation =
            Translation::new(&view, held.segment.rows(), |word| plan.numbers.get(&word).copied());
        posts.clear();
        translation.add_posts(&view, &pool(&held, &view, 0), posts);
        *left = 0..posts.len();
    }
    let (mut sorted, mut copied, most) = (Vec::new(), 0, shard.memory.scratch() / size_of::<u64>());
    while copied <= most
        && let Some(post) = left.next()
    {
        sort_distinct(posts.get(post), &mut sorted);
        copied += dealer.deal(&sorted);
    }
    dealer.take().for_each(|(bin, posts)| out.send(bin % *peers, (lots[bin / *peers].clone(), posts)));
    Ok(Flow::Again)
}

/// The posts of the next pass, for which its lot is split as often as it takes.
fn next_posts(local: &Local, plan: &GraphPlan, waiting: &mut Waiting) -> Result<Lists<u32>> {
    let mut posts = Lists::default();
    while let Some(due) = waiting.first_entry().filter(|lot| lot.key().0 == plan.done) {
        let ((start, end), batches) = due.remove_entry();
        if end == start + 1 {
            let batches = batches.into_iter().map(|batch| batch.fetch()).collect::<Result<Vec<_>>>()?;
            posts.values.reserve_exact(batches.iter().map(|batch| batch.values.len()).sum());
            posts.ends.reserve_exact(batches.iter().map(|batch| batch.len()).sum());
            batches.into_iter().for_each(|batch| posts.append(&batch));
            break;
        }
        let (lots, lot_of) = plan.lots(start..end);
        let ours =
            lot_of.enumerate().map(|(row, lot)| lot.filter(|_| owner(row, local.peers) == local.index));
        // A file of their own, which goes as soon as these lots are through.
        let (mut dealer, mut stash) = (Dealer::new(lots.len(), ours), Stash::new(&local.shard.memory));
        for batch in batches {
            batch.fetch()?.iter().for_each(|post| _ = dealer.deal(post));
            dealer
                .take()
                .try_for_each(|(lot, posts)| wait(waiting, (lots[lot].clone(), posts), &mut stash))?;
        }
    }
    Ok(posts)
}

fn count(local: &mut Local, waiting: &mut Waiting, out: &mut Outbox<GraphRows>) -> Result<Flow> {
    let Some(plan) = &local.graph_plan else { return Ok(Flow::Done) };
    let (posts, rows) = (next_posts(local, plan, waiting)?, &plan.passes[plan.done]);
    let ours = |row: usize| row >= rows.start && owner(row, local.peers) == local.index;
    let mut stripes: Vec<GraphRows> = Vec::new();
    for_each_row(&posts, rows.end, Reach::Earlier, ours, |row, neighbours| {
        if stripes.last().is_none_or(|stripe| stripe.0 != row / STRIPE) {
            stripes.push((row / STRIPE, Flat::default()));
        }
        let edges = &mut stripes.last_mut().expect("just made").1;
        neighbours
            .drain_heavy(row, plan.min_weight, |column, weight| edges.push([column, row as u32, weight]));
        true
    });
    stripes.into_iter().for_each(|stripe| out.send(0, stripe));
    local.graph_plan.iter_mut().for_each(|plan| plan.done += 1);
    Ok(Flow::Done)
}
