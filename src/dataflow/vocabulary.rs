//! The commonest words of the corpus, or of a part of it chosen by hash.

use std::rc::Rc;
use std::sync::Arc;

use timely::dataflow::operators::vec::Map;

use super::instances::Instances;
use super::operator::Operator;
use super::{Context, LivePosts, Stream};
use crate::corpus::Stash;
use crate::corpus::census::{Census, TokenCounter, WordCounts};
use crate::corpus::keys::part_of;

/// Which words are wanted. If one worker asks in an epoch, all must.
#[derive(Clone)]
pub struct Query {
    /// The posts to count in.
    pub live: Rc<LivePosts>,
    /// The corpus is halved this many times.
    pub halvings: u32,
    /// At most this many words.
    pub most: usize,
    /// Each in at least this many distinct posts.
    pub min_count: i64,
}

/// The words that `--top` makes targets of, in each epoch that asks for them.
pub fn for_top<'s>(
    context: &Context<'s>,
    instances: &Stream<'s, Rc<Instances>>,
) -> Stream<'s, Rc<WordCounts>> {
    let queries = instances.clone().flat_map(|instances| {
        Some(Query { live: instances.live.clone(), halvings: 0, most: instances.request.top?, min_count: 1 })
    });
    commonest(context, "words", queries)
}

/// Answers each query at every worker, with the commonest word first. Equally common words go by their bytes.
pub fn commonest<'s>(
    context: &Context<'s>,
    name: &'static str,
    queries: Stream<'s, Query>,
) -> Stream<'s, Rc<WordCounts>> {
    let counts = count(context, name, queries.clone());
    let shares = sum(context, name, queries.clone(), counts);
    let mut operator = Operator::new(name, context);
    let (mut queries, mut shares) = (operator.input(queries), operator.input(shares));
    let (mut output, words) = operator.output();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let (most, shares) = (queries.one().await.most, shares.all().await);
            let all: WordCounts = shares.iter().flat_map(|share| share.iter()).collect();
            output.give(Rc::new(all.commonest(most, |_, _, _| true).ranked()));
        }
    });
    words
}

/// Sends the counts of each segment's words to the words' owners.
fn count<'s>(
    context: &Context<'s>,
    name: &'static str,
    queries: Stream<'s, Query>,
) -> Stream<'s, WordCounts> {
    let peers = context.peers;
    let mut operator = Operator::new(name, context);
    let mut queries = operator.input(queries);
    let (mut output, counts) = operator.exchange();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let (Query { live, halvings, .. }, mut counter) = (queries.one().await, TokenCounter::default());
            for segment in &live.shard.segments {
                let opened = segment.segment.open()?;
                let mut view = opened.view();
                view.spellings.expect_reads(segment.segment.rows() >> halvings);
                counter.add(&view, &segment.counted_rows(&view, halvings));
                let mut by_owner = vec![WordCounts::default(); peers];
                counter.drain(&view, |word, count, spelling| {
                    by_owner[part_of(word.0, peers)].push(word, count, spelling)
                });
                output.send_each(by_owner, |counts| counts.words.is_empty());
                drop(opened);
                epochs.pause().await;
            }
        }
    });
    counts
}

/// Tells every worker the commonest of the words that this one owns.
fn sum<'s>(
    context: &Context<'s>,
    name: &'static str,
    queries: Stream<'s, Query>,
    counts: Stream<'s, WordCounts>,
) -> Stream<'s, Arc<WordCounts>> {
    let memory = context.memory.clone();
    let mut operator = Operator::new(name, context);
    let (mut queries, mut counts) = (operator.input(queries), operator.input(counts));
    let (mut output, shares) = operator.exchange();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let Query { most, min_count, .. } = queries.one().await;
            let (mut census, mut stash) = (Census::default(), Stash::new(&memory));
            while let Some(counts) = counts.next().await {
                census.add(&counts, 2 * memory.scratch(), &mut stash)?;
            }
            output.broadcast(Arc::new(census.commonest(most, |_, count, _| count >= min_count)?));
        }
    });
    shares
}
