//! Keeps the nodes of each target's ego graph current, from changes to the counts of its context words.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use timely::dataflow::operators::Concat;
use timely::dataflow::operators::generic::operator::empty;

use super::collection::Collection;
use super::instances::{Activity, Instances};
use super::operator::Operator;
use super::{Analysis, Context, Stream};
use crate::Result;
use crate::columns::Flat;
use crate::corpus::census::{Census, TokenCounter, WordCounts};
use crate::corpus::sampling::Drawn;
use crate::corpus::{Memory, Stash, View};
use crate::graph::{Nodes, pca};
use crate::induce::GraphNeeds;
use crate::target::Target;
use crate::text::{Token, Word, WordSet};

/// The counts of a target's words are never moved to disk in smaller amounts than this.
const LEAST_CENSUS_BYTES: usize = 1 << 20;

/// A target, and how many of its posts have each word, or a change to that.
pub type Counts = (usize, WordCounts);

/// What [`choose`] gives, each at the target's owner.
pub struct Chosen<'s> {
    /// The nodes of each target.
    pub nodes: Collection<'s, usize, Nodes>,
    /// In an epoch that saves, all the counts that they are chosen from.
    pub word_counts: Stream<'s, Counts>,
    /// In an epoch that asks for nothing else, the nodes, which then stay out of the collection.
    pub only_nodes: Stream<'s, (usize, Nodes)>,
}

/// Chooses each target's commonest context words.
pub fn choose<'s>(
    context: &Context<'s>,
    instances: &Stream<'s, Rc<Instances>>,
    samples: &Collection<'s, usize, Drawn>,
    stored: Stream<'s, Counts>,
    analysis: &Analysis,
) -> Chosen<'s> {
    let Some(needs) = analysis.needs.graph else {
        let nodes = Collection::new(empty(context.scope));
        return Chosen { nodes, word_counts: empty(context.scope), only_nodes: empty(context.scope) };
    };
    let changes = count_contexts(context, instances.clone(), needs);
    let (mut nodes, totals) = commonest(context, instances.clone(), samples.clone(), stored, changes, needs);
    for _ in 1..needs.depth {
        nodes = widen(context, instances, nodes, totals.clone(), needs);
    }
    let (nodes, only_nodes) = as_collection(context, instances.clone(), nodes);
    Chosen { nodes, word_counts: totals, only_nodes }
}

/// Those of `rows` that have enough context words to count for `target`.
pub fn with_enough_context(
    view: &View<'_>,
    mut rows: Vec<u32>,
    target: &Target,
    needs: &GraphNeeds,
) -> Vec<u32> {
    if let Some(last) = needs.min_context.checked_sub(1) {
        let is_context_word = |token: &&Token| token.kept() && !target.owns_entry(token.index(), view);
        rows.retain(|row| view.tokens_of(*row as usize).iter().filter(is_context_word).nth(last).is_some());
    }
    rows
}

/// Sends each target's owner the changes to the counts of its context words.
fn count_contexts<'s>(
    context: &Context<'s>,
    instances: Stream<'s, Rc<Instances>>,
    needs: GraphNeeds,
) -> Stream<'s, Counts> {
    let mut operator = Operator::new("nodes", context);
    let mut instances = operator.input(instances);
    let (mut output, counts) = operator.exchange();
    operator.run(async move |epochs| {
        let mut counter = TokenCounter::default();
        loop {
            epochs.next().await;
            let instances = instances.one().await;
            if instances.request.wave.series.is_some() && !instances.request.saves() {
                // The nodes are chosen, and nothing else needs the counts.
                continue;
            }
            for changes in instances.changes.chunk_by(|a, b| a.segment == b.segment) {
                let opened = instances.segments()[changes[0].segment].segment.open()?;
                let mut view = opened.view();
                view.spellings.expect_reads(changes.iter().map(|change| change.rows.len()).sum());
                for change in changes {
                    let rows = with_enough_context(
                        &view,
                        change.rows.clone(),
                        instances.target(change.target),
                        &needs,
                    );
                    let (mut counts, sign) = (WordCounts::default(), i64::from(change.sign));
                    counter.add(&view, &rows);
                    counter.drain(&view, |word, count, spelling| counts.push(word, sign * count, spelling));
                    output.send(instances.owner(change.target), (change.target, counts));
                    epochs.count(rows.len());
                }
                drop(opened);
                epochs.pause().await;
            }
        }
    });
    counts
}

/// The bytes that the counts of one target's words may take in memory.
fn census_room(instances: &Instances, memory: &Memory) -> usize {
    if instances.request.wave.standing {
        // They are gone through again in every epoch.
        return usize::MAX;
    }
    (memory.scratch() / instances.owned().count().max(1)).max(LEAST_CENSUS_BYTES)
}

/// The commonest context words of each target whose posts changed, and the totals where a later stage needs them.
fn commonest<'s>(
    context: &Context<'s>,
    instances: Stream<'s, Rc<Instances>>,
    samples: Collection<'s, usize, Drawn>,
    stored: Stream<'s, Counts>,
    changes: Stream<'s, Counts>,
    needs: GraphNeeds,
) -> (Stream<'s, (usize, Nodes)>, Stream<'s, Counts>) {
    let memory = context.memory.clone();
    let mut operator = Operator::new("nodes", context);
    let (mut instances, mut samples) = (operator.input(instances), operator.reader(samples));
    let mut counts = operator.input(stored.concat(changes));
    let (mut node_output, nodes) = operator.output();
    let (mut total_output, totals) = operator.output();
    operator.run(async move |epochs| {
        let (mut censuses, mut stash) = (BTreeMap::<usize, Census>::new(), Stash::new(&memory));
        loop {
            epochs.next().await;
            let instances = instances.one().await;
            let (request, room) = (&instances.request, census_room(&instances, &memory));
            if request.opens_wave {
                censuses.clear();
            }
            while let Some((target, counts)) = counts.next().await {
                censuses.entry(target).or_default().add(&counts, room, &mut stash)?;
            }
            samples.update().await;
            for target in instances.owned() {
                let mut census = censuses.remove(&target).unwrap_or_default();
                let may_differ = request.opens_wave
                    || instances.activity[target] != Activity::Quiet
                    || (needs.depth > 1 && instances.live.changed(request.since(target)));
                let is_due = may_differ && request.wave.chosen_nodes(target).is_none();
                if is_due {
                    census.shrink();
                    let drawn = samples.get(target).expect("every owned target has a sample");
                    node_output.give((target, nodes_of(&census, drawn, instances.target(target), &needs)?));
                }
                if request.saves() || (is_due && needs.depth > 1) {
                    census.for_each(|totals| {
                        total_output.give((target, totals.without_zeros()));
                        Ok(())
                    })?;
                    epochs.pause().await;
                }
                if request.wave.standing {
                    censuses.insert(target, census);
                }
            }
        }
    });
    (nodes, totals)
}

fn nodes_of(census: &Census, drawn: &Drawn, target: &Target, needs: &GraphNeeds) -> Result<Nodes> {
    let relevant = if needs.pca { Some(pca::relevant_words(&drawn.sample)) } else { None };
    let chosen = census.commonest(needs.max_nodes, |word, count, spelling| {
        count as u64 >= needs.min_count
            && !target.owns_spelling(word, spelling)
            && relevant.as_ref().is_none_or(|relevant| relevant.contains(&word))
    })?;
    Ok(in_order(chosen.iter().collect()))
}

fn in_order(mut chosen: Vec<(Word, i64, &str)>) -> Nodes {
    chosen.sort_unstable_by_key(|node| node.0);
    Nodes {
        words: chosen.iter().map(|node| node.0).collect(),
        spellings: chosen.iter().map(|node| node.2).collect(),
        counts: chosen.iter().map(|node| node.1 as u64).collect(),
    }
}

/// Fills each graph's spare room with the commonest neighbours of its nodes: one more step from the target.
///
/// `near` has the target's own context words, which have had their chance to be nodes.
fn widen<'s>(
    context: &Context<'s>,
    instances: &Stream<'s, Rc<Instances>>,
    nodes: Stream<'s, (usize, Nodes)>,
    near: Stream<'s, Counts>,
    needs: GraphNeeds,
) -> Stream<'s, (usize, Nodes)> {
    let words =
        context.broadcast("nodes", nodes.clone(), |(target, nodes)| Ok((target, Arc::new(nodes.words))));
    let far = count_neighbours(context, instances.clone(), words, needs);
    let memory = context.memory.clone();
    let mut operator = Operator::new("nodes", context);
    let (mut instances, mut nodes) = (operator.input(instances.clone()), operator.input(nodes));
    let (mut near, mut far) = (operator.input(near), operator.input(far));
    let (mut output, widened) = operator.output();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let instances = instances.one().await;
            let (room, mut stash) = (census_room(&instances, &memory), Stash::new(&memory));
            let mut censuses = BTreeMap::<usize, Census>::new();
            while let Some((target, counts)) = near.next().await {
                // A count below 0 rules a word out.
                let barred = counts.iter().map(|(word, ..)| (word, i64::MIN, "")).collect();
                censuses.entry(target).or_default().add(&barred, room, &mut stash)?;
            }
            while let Some((target, counts)) = far.next().await {
                censuses.entry(target).or_default().add(&counts, room, &mut stash)?;
            }
            while let Some((target, Nodes { words, spellings, counts })) = nodes.next().await {
                let is_new = |word, _, spelling: &str| {
                    words.binary_search(&word).is_err()
                        && !instances.target(target).owns_spelling(word, spelling)
                };
                let new = censuses
                    .remove(&target)
                    .unwrap_or_default()
                    .commonest(needs.max_nodes - words.len(), is_new)?;
                let old =
                    (0..words.len()).map(|node| (words[node], counts[node] as i64, spellings.get(node)));
                let new = new.iter().map(|(word, _, spelling)| (word, 0, spelling));
                output.give((target, in_order(new.chain(old).collect())));
            }
        }
    });
    widened
}

/// For each graph with room to spare, counts the words of all posts that have one of its nodes.
fn count_neighbours<'s>(
    context: &Context<'s>,
    instances: Stream<'s, Rc<Instances>>,
    nodes: Stream<'s, (usize, Arc<Flat<Word>>)>,
    needs: GraphNeeds,
) -> Stream<'s, Counts> {
    let mut operator = Operator::new("nodes", context);
    let (mut instances, mut nodes) = (operator.input(instances), operator.input(nodes));
    let (mut output, neighbours) = operator.exchange();
    operator.run(async move |epochs| {
        let mut counter = TokenCounter::default();
        loop {
            epochs.next().await;
            let instances = instances.one().await;
            for (target, words) in
                nodes.all().await.into_iter().filter(|(_, words)| words.len() < needs.max_nodes)
            {
                let words: WordSet = words.iter().copied().collect();
                for segment in instances.segments() {
                    let opened = segment.segment.open()?;
                    let view = opened.view();
                    let mut counts = WordCounts::default();
                    counter.add(&view, &segment.counted_rows_with(&view, |word| words.contains(&word)));
                    counter.drain(&view, |word, count, spelling| counts.push(word, count, spelling));
                    output.send(instances.owner(target), (target, counts));
                    drop(opened);
                    epochs.pause().await;
                }
            }
        }
    });
    neighbours
}

/// Retracts a target's old nodes whenever it gets others.
fn as_collection<'s>(
    context: &Context<'s>,
    instances: Stream<'s, Rc<Instances>>,
    chosen: Stream<'s, (usize, Nodes)>,
) -> (Collection<'s, usize, Nodes>, Stream<'s, (usize, Nodes)>) {
    let mut operator = Operator::new("nodes", context);
    let (mut instances, mut chosen) = (operator.input(instances), operator.input(chosen));
    let (mut output, nodes) = operator.writer::<usize, Nodes>();
    let (mut only_output, only_nodes) = operator.output();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let instances = instances.one().await;
            let request = &instances.request;
            if request.opens_wave {
                output.clear();
                for target in instances.owned() {
                    if let Some(nodes) = request.wave.chosen_nodes(target) {
                        output.set(target, nodes.clone());
                    }
                }
            }
            while let Some((target, nodes)) = chosen.next().await {
                if request.wants_only_nodes() {
                    only_output.give((target, nodes));
                } else if output.get(target).is_none_or(|old| **old != nodes) {
                    output.set(target, nodes);
                }
            }
        }
    });
    (nodes, only_nodes)
}
