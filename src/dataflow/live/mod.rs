//! Which rows are live, and which of the live ones count.
//!
//! Each worker's shard goes round a loop, one trip an epoch. On the way it takes in the new segments,
//! and loses the rows that are repeated, edited or deleted (`ids`), too old (`window`), or copies of
//! another row's text (`copies`).

mod collisions;
mod copies;
mod ids;
mod ledger;
mod window;

use std::rc::Rc;
use std::sync::Arc;

pub use ledger::Ledger;
use timely::dataflow::operators::vec::{Filter, Map};
use timely::dataflow::operators::{Concat, ConnectLoop, Feedback};

use super::operator::Operator;
use super::{Context, Stream};
use crate::corpus::window::Span;
use crate::corpus::{COUNTED, LiveSegment, Row, Segment, Shard, Since};

/// What the driver says of the corpus at the start of an epoch.
#[derive(Clone, Default)]
pub struct CorpusEdit {
    /// A shard that takes the place of the worker's own, as when a state has been loaded or compacted.
    pub replacement: Option<Shard>,
    /// New segments that did not come as chunks, such as the notices of `--remove`.
    pub segments: Vec<LiveSegment>,
    /// Whether to settle which rows are live. It is needed whenever any worker has new rows.
    pub settle: bool,
}

/// The corpus as one worker has it at the end of an epoch.
pub struct LivePosts {
    /// This worker's rows.
    pub shard: Shard,
    /// How many distinct posts all workers have.
    pub distinct: u64,
    changed_in_epoch: bool,
    changed_since_commit: bool,
}

impl LivePosts {
    /// Whether any row of any worker has gained or lost a mark.
    pub fn changed(&self, since: Since) -> bool {
        match since {
            Since::Start => true,
            Since::Commit => self.changed_since_commit,
            Since::LastEpoch => self.changed_in_epoch,
        }
    }
}

/// The outputs of [`posts`].
pub struct Live<'s> {
    /// One record in every epoch.
    pub posts: Stream<'s, Rc<LivePosts>>,
    /// What became of the rows that ended.
    pub ledgers: Stream<'s, Ledger>,
    /// Notices that follow from this epoch's, and must enter in a later one.
    pub implied: Stream<'s, Row<'static>>,
    /// In a resident dataflow, the segments as they came, before they were settled.
    pub arrived: Stream<'s, Arc<Segment>>,
}

/// Keeps the live posts current as segments arrive.
pub fn posts<'s>(
    context: &Context<'s>,
    segments: Stream<'s, LiveSegment>,
    edits: Stream<'s, CorpusEdit>,
    window: Option<Span>,
) -> Live<'s> {
    let resident = context.resident;
    let arrived = segments.clone().filter(move |_| resident).map(|live| live.segment);
    let (next_epoch, last_epoch) = context.scope.feedback(1);
    let (unsettled, unchanged) = gather(context, last_epoch, segments, edits);
    let (mut shards, mut ledgers, implied) = ids::settle(context, unsettled);
    if let Some(span) = window {
        let (recent, expired) = window::slide(context, shards, span);
        (shards, ledgers) = (recent, ledgers.concat(expired));
    }
    let shards = copies::elect(context, shards).concat(unchanged);
    shards.clone().map(Shard::into_next_epoch).connect_loop(next_epoch);
    Live { posts: with_totals(context, shards), ledgers, implied, arrived }
}

/// Adds an epoch's new segments to the shard. It leaves by the first output if it is to be settled.
fn gather<'s>(
    context: &Context<'s>,
    last_epoch: Stream<'s, Shard>,
    segments: Stream<'s, LiveSegment>,
    edits: Stream<'s, CorpusEdit>,
) -> (Stream<'s, Shard>, Stream<'s, Shard>) {
    let mut operator = Operator::new("ids", context);
    let (mut last_epoch, mut segments) = (operator.input(last_epoch), operator.input(segments));
    let mut edits = operator.input(edits);
    let (mut unsettled_output, unsettled) = operator.output();
    let (mut unchanged_output, unchanged) = operator.output();
    operator.run(async move |epochs| {
        let (mut shard, mut arrived) = (Shard::default(), Vec::new());
        loop {
            epochs.next().await;
            shard = last_epoch.next().await.unwrap_or(shard);
            arrived.extend(segments.all().await);
            let Some(edit) = edits.next().await else { continue };
            let mut next = edit.replacement.unwrap_or(std::mem::take(&mut shard));
            arrived.extend(edit.segments);
            if edit.settle {
                arrived.drain(..).try_for_each(|segment| next.add(segment))?;
                unsettled_output.give(next);
            } else {
                unchanged_output.give(next);
            }
        }
    });
    (unsettled, unchanged)
}

fn with_totals<'s>(context: &Context<'s>, shards: Stream<'s, Shard>) -> Stream<'s, Rc<LivePosts>> {
    let totals = context.broadcast("copies", shards.clone(), |shard| {
        Ok((shard.count(COUNTED), shard.changed(Since::LastEpoch), shard.changed(Since::Commit)))
    });
    let mut operator = Operator::new("copies", context);
    let (mut shards, mut totals) = (operator.input(shards), operator.input(totals));
    let (mut output, posts) = operator.output();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let (shard, totals) = (shards.one().await, totals.all().await);
            output.give(Rc::new(LivePosts {
                shard,
                distinct: totals.iter().map(|total| total.0).sum(),
                changed_in_epoch: totals.iter().any(|total| total.1),
                changed_since_commit: totals.iter().any(|total| total.2),
            }));
        }
    });
    posts
}
