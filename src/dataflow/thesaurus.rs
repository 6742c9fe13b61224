//! Draws from the whole corpus's graph what the samples' words mean, at a bounded cost.
//!
//! It is counted only in an epoch in which some target needs new senses, and kept until the corpus changes.

use std::rc::Rc;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use timely::dataflow::operators::vec::Map;

use super::instances::Instances;
use super::operator::Operator;
use super::vocabulary::{self, Query};
use super::{Analysis, Context, Stream};
use crate::Result;
use crate::columns::{Flat, Lists};
use crate::corpus::census::WordCounts;
use crate::corpus::pairs::{Id, Translation};
use crate::corpus::{LiveSegment, Since};
use crate::induce::Gathered;
use crate::induce::refined::{Lexicon, POOL, Profiles, Thesaurus};
use crate::text::WordMap;

/// A call for a new thesaurus.
#[derive(Clone)]
struct Recount {
    query: Query,
    /// Whether it is to have every word of the lexicon, so that it serves later waves too.
    whole: bool,
}

/// The lexicon, as one worker needs it to count.
struct Numbered {
    query: Query,
    lexicon: Arc<Lexicon>,
    ids: WordMap<u16>,
}

/// Posts on their way to the worker that profiles some of their words.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Routed {
    posts: Lists<u16>,
    draws: Flat<u32>,
}

/// The same evidence with a thesaurus that covers its sample, if the method needs one.
pub fn add<'s>(
    context: &Context<'s>,
    instances: &Stream<'s, Rc<Instances>>,
    evidence: Stream<'s, (usize, Gathered)>,
    analysis: &Analysis,
) -> Stream<'s, (usize, Gathered)> {
    if !analysis.needs.thesaurus {
        return evidence;
    }
    let demand = context.broadcast("thesaurus", evidence.clone(), |_| Ok(()));
    let recounts = decide(context, instances.clone(), demand);
    let words = vocabulary::commonest(context, "lexicon", recounts.clone().map(|recount| recount.query));
    let (lexicons, wanted) = number(context, recounts, words, evidence.clone());
    let routed = route(context, lexicons.clone(), wanted.clone());
    let profiles = profile(context, lexicons.clone(), wanted, routed);
    attach(context, lexicons, profiles, evidence)
}

/// Calls for a recount if any worker has evidence that the last thesaurus may not serve.
fn decide<'s>(
    context: &Context<'s>,
    instances: Stream<'s, Rc<Instances>>,
    demand: Stream<'s, ()>,
) -> Stream<'s, Recount> {
    let mut operator = Operator::new("thesaurus", context);
    let (mut instances, mut demand) = (operator.input(instances), operator.input(demand));
    let (mut output, recounts) = operator.output();
    operator.run(async move |epochs| {
        let mut last_is_whole_and_current = false;
        loop {
            epochs.next().await;
            let instances = instances.one().await;
            let live = instances.live.clone();
            last_is_whole_and_current &= !live.changed(Since::LastEpoch);
            if demand.next().await.is_some() && !last_is_whole_and_current {
                let halvings =
                    (0..).find(|halvings| live.distinct >> halvings <= POOL).expect("it ends at 0");
                let query =
                    Query { live, halvings, most: Lexicon::SIZE, min_count: Lexicon::MIN_COUNT.into() };
                last_is_whole_and_current = instances.request.wave.one_of_many;
                output.give(Recount { query, whole: last_is_whole_and_current });
            }
        }
    });
    recounts
}

/// Numbers the lexicon, and tells every worker which of its entries this worker's samples need profiles of.
fn number<'s>(
    context: &Context<'s>,
    recounts: Stream<'s, Recount>,
    words: Stream<'s, Rc<WordCounts>>,
    evidence: Stream<'s, (usize, Gathered)>,
) -> (Stream<'s, Rc<Numbered>>, Stream<'s, Arc<Flat<u16>>>) {
    let mut operator = Operator::new("lexicon", context);
    let (mut recounts, mut words, mut evidence) =
        (operator.input(recounts), operator.input(words), operator.input(evidence));
    let (mut lexicon_output, lexicons) = operator.output();
    let (mut wanted_output, wanted) = operator.exchange();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let Some(Recount { query, whole }) = recounts.next().await else { continue };
            let WordCounts { words, counts, spellings } = Rc::unwrap_or_clone(words.one().await);
            let ids: WordMap<u16> = words.iter().copied().zip(0..).collect();
            let mut is_wanted = vec![whole; ids.len()];
            while let Some((_, Gathered { sample, .. })) = evidence.next().await {
                sample.words.iter().filter_map(|word| ids.get(word)).for_each(|id| is_wanted[id.at()] = true);
            }
            wanted_output
                .broadcast(Arc::new((0..ids.len() as u16).filter(|id| is_wanted[id.at()]).collect()));
            let counts = counts.iter().map(|count| *count as u32).collect();
            let lexicon =
                Arc::new(Lexicon { words, spellings, counts, posts: query.live.distinct >> query.halvings });
            lexicon_output.give(Rc::new(Numbered { query, lexicon, ids }));
        }
    });
    (lexicons, wanted)
}

/// The entries that any worker wants, in order.
fn union(wanted: Vec<Arc<Flat<u16>>>) -> Vec<u16> {
    let mut all: Vec<u16> = wanted.iter().flat_map(|ids| ids.iter().copied()).collect();
    all.sort();
    all.dedup();
    all
}

/// The worker that profiles an entry.
fn owner(id: u16, peers: usize) -> usize {
    id.at() % peers
}

/// Sends each post to the workers whose wanted words it is drawn for.
fn route<'s>(
    context: &Context<'s>,
    lexicons: Stream<'s, Rc<Numbered>>,
    wanted: Stream<'s, Arc<Flat<u16>>>,
) -> Stream<'s, Routed> {
    let peers = context.peers;
    let mut operator = Operator::new("profiles", context);
    let (mut lexicons, mut wanted) = (operator.input(lexicons), operator.input(wanted));
    let (mut output, routed) = operator.exchange();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let numbered = lexicons.one().await;
            let thresholds = numbered.lexicon.thresholds();
            // For each entry: its worker, and one more than the greatest draw that it takes.
            let mut routes = vec![(0, 0); thresholds.len()];
            for id in union(wanted.all().await) {
                routes[id.at()] = (owner(id, peers) as u16, u64::from(thresholds[id.at()]) + 1);
            }
            for segment in &numbered.query.live.shard.segments {
                output.send_each(route_segment(segment, &numbered, &routes, peers)?, |routed| {
                    routed.posts.is_empty()
                });
                epochs.pause().await;
            }
        }
    });
    routed
}

fn route_segment(
    segment: &LiveSegment,
    numbered: &Numbered,
    routes: &[(u16, u64)],
    peers: usize,
) -> Result<Vec<Routed>> {
    let opened = segment.segment.open()?;
    let view = opened.view();
    let rows = segment.counted_rows(&view, numbered.query.halvings);
    let mut posts = Lists::default();
    Translation::new(&view, rows.len(), |word| numbered.ids.get(&word).copied())
        .add_posts(&view, &rows, &mut posts);
    let draws: Vec<u32> = rows.iter().map(|row| (view.text_keys[*row as usize] >> 32) as u32).collect();
    let mut routed = vec![Routed::default(); peers];
    let (mut workers, mut last_sent) = (Vec::new(), vec![usize::MAX; peers]);
    for (row, (ids, draw)) in posts.iter().zip(draws).enumerate() {
        // The list grows only where a word takes the post, with no branch on whether it does.
        workers.resize(workers.len().max(ids.len()), 0);
        let mut takers = 0;
        for id in ids {
            let (worker, bar) = routes[id.at()];
            workers[takers] = worker;
            takers += usize::from(u64::from(draw) < bar);
        }
        for worker in workers[..takers].iter().map(|worker| worker.at()) {
            if std::mem::replace(&mut last_sent[worker], row) != row {
                routed[worker].posts.push(ids);
                routed[worker].draws.push(draw);
            }
        }
    }
    Ok(routed)
}

/// Tells every worker the profiles of the wanted words that this one owns.
fn profile<'s>(
    context: &Context<'s>,
    lexicons: Stream<'s, Rc<Numbered>>,
    wanted: Stream<'s, Arc<Flat<u16>>>,
    routed: Stream<'s, Routed>,
) -> Stream<'s, Arc<Profiles>> {
    let (index, peers) = (context.index, context.peers);
    let mut operator = Operator::new("profiles", context);
    let (mut lexicons, mut wanted, mut routed) =
        (operator.input(lexicons), operator.input(wanted), operator.input(routed));
    let (mut output, profiles) = operator.exchange();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let (numbered, mut ours) = (lexicons.one().await, union(wanted.all().await));
            ours.retain(|id| owner(*id, peers) == index);
            let mut all = Routed::default();
            while let Some(Routed { posts, draws }) = routed.next().await {
                all.posts.append(&posts);
                all.draws.extend(draws.0);
            }
            output.broadcast(Arc::new(Profiles::count(&numbered.lexicon, &ours, &all.posts, &all.draws)));
        }
    });
    profiles
}

fn attach<'s>(
    context: &Context<'s>,
    lexicons: Stream<'s, Rc<Numbered>>,
    profiles: Stream<'s, Arc<Profiles>>,
    evidence: Stream<'s, (usize, Gathered)>,
) -> Stream<'s, (usize, Gathered)> {
    let mut operator = Operator::new("thesaurus", context);
    let (mut lexicons, mut profiles, mut evidence) =
        (operator.input(lexicons), operator.input(profiles), operator.input(evidence));
    let (mut output, complete) = operator.output();
    operator.run(async move |epochs| {
        let mut thesaurus = None;
        loop {
            epochs.next().await;
            if let Some(numbered) = lexicons.next().await {
                drop(thesaurus.take());
                thesaurus =
                    Some(Arc::new(Thesaurus::assemble(numbered.lexicon.clone(), profiles.all().await)));
            }
            while let Some((target, gathered)) = evidence.next().await {
                output.give((target, Gathered { thesaurus: thesaurus.clone(), ..gathered }));
            }
        }
    });
    complete
}
