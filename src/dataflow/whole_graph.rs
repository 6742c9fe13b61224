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
use std::rc::Rc;
use std::sync::Arc;

use super::operator::Operator;
use super::vocabulary::{self, Query};
use super::{Context, LivePosts, Stream};
use crate::Result;
use crate::columns::{Flat, Lists};
use crate::corpus::census::WordCounts;
use crate::corpus::dealing::{Dealer, sort_distinct};
use crate::corpus::translation::Translation;
use crate::corpus::{Memory, Stash, Stashed};
use crate::graph::pairs::{EarlierWords, Neighbours, for_each_row};
use crate::text::WordMap;

/// Consecutive rows with one owner.
const STRIPE: usize = 64;
/// The most lots that some passes are split into at once.
const LOTS: usize = 8;
/// A pass takes at most this much of a worker's memory; larger ones are no faster.
const MAX_PASS_BYTES: usize = 1 << 29;

/// What one epoch is to do.
#[derive(Clone)]
pub enum GraphRequest {
    /// Nothing.
    Idle,
    /// Find the words that are in at least this many distinct posts.
    Words(u32),
    /// Send the posts to the workers that count their words' rows. After this the corpus is not needed.
    Deal(Rc<GraphPlan>),
    /// Count one pass. They must be asked for in order.
    Pass(Rc<GraphPlan>, usize),
}

/// How the graph is counted.
pub struct GraphPlan {
    numbers: WordMap<u32>,
    /// The rows that each epoch counts.
    passes: Vec<Range<usize>>,
    min_weight: u32,
}

impl GraphPlan {
    /// A plan for `words`, commonest first, in this many distinct posts. Each of a process's `workers` has `room` bytes for a pass.
    pub fn new(words: &WordCounts, posts: u64, min_weight: u32, room: usize, workers: usize) -> GraphPlan {
        let room = room.min(MAX_PASS_BYTES) * workers;
        let length = (words.counts.iter().sum::<i64>() as u64 / posts.max(1)) as usize + 1;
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
        GraphPlan { numbers: words.words.iter().copied().zip(0..).collect(), passes, min_weight }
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
type Waiting = BTreeMap<(usize, usize), Vec<Stashed<Lists<u32>>>>;

fn owner(row: usize, peers: usize) -> usize {
    row / STRIPE % peers
}

/// The graph's words at every worker, and the edges of each pass at worker 0, as the requests ask for them.
pub fn count<'s>(
    context: &Context<'s>,
    live: Stream<'s, Rc<LivePosts>>,
    requests: Stream<'s, GraphRequest>,
) -> (Stream<'s, Rc<WordCounts>>, Stream<'s, GraphRows>) {
    let (queries, dealt) = deal(context, live, requests.clone());
    (vocabulary::commonest(context, "words", queries), count_rows(context, requests, dealt))
}

/// Passes on a request for words as a query, and answers one to deal.
fn deal<'s>(
    context: &Context<'s>,
    live: Stream<'s, Rc<LivePosts>>,
    requests: Stream<'s, GraphRequest>,
) -> (Stream<'s, Query>, Stream<'s, Dealt>) {
    let (peers, most_at_once) = (context.peers, context.memory.scratch() / size_of::<u64>());
    let mut operator = Operator::new("posts to rows", context);
    let (mut live, mut requests) = (operator.input(live), operator.input(requests));
    let (mut query_output, queries) = operator.output();
    let (mut post_output, dealt) = operator.exchange();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let live = live.one().await;
            let plan = match requests.one().await {
                GraphRequest::Deal(plan) => plan,
                GraphRequest::Words(min_count) => {
                    query_output.give(Query {
                        live,
                        halvings: 0,
                        most: usize::MAX,
                        min_count: min_count.into(),
                    });
                    continue;
                }
                GraphRequest::Idle | GraphRequest::Pass(..) => continue,
            };
            // The dealer's bins go by lot, and then by worker.
            let (lots, lot_of) = plan.lots(0..plan.passes());
            let bin_of = lot_of.enumerate().map(|(row, lot)| Some(lot? * peers + owner(row, peers)));
            let (mut dealer, mut posts, mut sorted) =
                (Dealer::new(lots.len() * peers, bin_of), Lists::default(), Vec::new());
            for segment in &live.shard.segments {
                let opened = segment.segment.open()?;
                let view = opened.view();
                let translation =
                    Translation::new(&view, segment.segment.rows(), |word| plan.numbers.get(&word).copied());
                posts.clear();
                translation.add_posts(&view, &segment.counted_rows(&view, 0), &mut posts);
                drop(opened);
                let mut copied = 0;
                for (at, post) in posts.iter().enumerate() {
                    sort_distinct(post, &mut sorted);
                    copied += dealer.deal(&sorted);
                    if copied > most_at_once || at + 1 == posts.len() {
                        for (bin, posts) in dealer.take() {
                            post_output.send(bin % peers, (lots[bin / peers].clone(), posts));
                        }
                        copied = 0;
                        epochs.pause().await;
                    }
                }
            }
        }
    });
    (queries, dealt)
}

fn count_rows<'s>(
    context: &Context<'s>,
    requests: Stream<'s, GraphRequest>,
    dealt: Stream<'s, Dealt>,
) -> Stream<'s, GraphRows> {
    let (index, peers, memory) = (context.index, context.peers, context.memory.clone());
    let is_ours = move |row: usize| owner(row, peers) == index;
    let mut operator = Operator::new("rows", context);
    let (mut requests, mut dealt) = (operator.input(requests), operator.input(dealt));
    let (mut output, edges) = operator.exchange();
    operator.run(async move |epochs| {
        let (mut waiting, mut stash) = (Waiting::new(), Stash::new(&memory));
        loop {
            epochs.next().await;
            while let Some(posts) = dealt.next().await {
                wait(&mut waiting, posts, &mut stash)?;
            }
            let GraphRequest::Pass(plan, pass) = requests.one().await else { continue };
            let (posts, rows) =
                (posts_of_pass(&plan, pass, &mut waiting, is_ours, &memory)?, &plan.passes[pass]);
            let is_wanted: Vec<bool> = (0..rows.end).map(|row| row >= rows.start && is_ours(row)).collect();
            let mut stripes: Vec<GraphRows> = Vec::new();
            for_each_row(
                &posts,
                rows.end,
                |_, row| is_wanted[row],
                |row, neighbours: &mut Neighbours<'_, u32, EarlierWords>| {
                    if stripes.last().is_none_or(|stripe| stripe.0 != row / STRIPE) {
                        stripes.push((row / STRIPE, Flat::default()));
                    }
                    let edges = &mut stripes.last_mut().expect("just made").1;
                    neighbours.drain_heavy(row, plan.min_weight, |column, weight| {
                        edges.push([column, row as u32, weight])
                    });
                    true
                },
            );
            stripes.into_iter().for_each(|stripe| output.send(0, stripe));
        }
    });
    edges
}

fn wait(waiting: &mut Waiting, (lot, posts): Dealt, stash: &mut Stash) -> Result<()> {
    waiting.entry((lot.start, lot.end)).or_default().push(stash.keep(posts)?);
    Ok(())
}

/// The posts of a pass, for which its lot is split as often as it takes.
fn posts_of_pass(
    plan: &GraphPlan,
    pass: usize,
    waiting: &mut Waiting,
    is_ours: impl Fn(usize) -> bool,
    memory: &Arc<Memory>,
) -> Result<Lists<u32>> {
    let mut posts = Lists::default();
    while let Some(due) = waiting.first_entry().filter(|lot| lot.key().0 == pass) {
        let ((start, end), batches) = due.remove_entry();
        if end == start + 1 {
            let batches = batches.into_iter().map(|batch| batch.fetch()).collect::<Result<Vec<_>>>()?;
            posts.values.reserve_exact(batches.iter().map(|batch| batch.values.len()).sum());
            posts.ends.reserve_exact(batches.iter().map(|batch| batch.len()).sum());
            batches.into_iter().for_each(|batch| posts.append(&batch));
            break;
        }
        let (lots, lot_of) = plan.lots(start..end);
        let ours = lot_of.enumerate().map(|(row, lot)| if is_ours(row) { lot } else { None });
        // A file of their own, which goes as soon as these lots are through.
        let (mut dealer, mut stash) = (Dealer::new(lots.len(), ours), Stash::new(memory));
        for batch in batches {
            for post in batch.fetch()?.iter() {
                dealer.deal(post);
            }
            dealer
                .take()
                .try_for_each(|(lot, posts)| wait(waiting, (lots[lot].clone(), posts), &mut stash))?;
        }
    }
    Ok(posts)
}
