//! Draws from the whole corpus's graph what the samples' words mean, at a bounded cost.
//!
//! It is counted only in an epoch in which some target needs new senses, and kept until the corpus changes.

use std::rc::Rc;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use super::instances::Instances;
use super::operator::Operator;
use super::vocabulary::{self, Query};
use super::{Analysis, Context, Stream};
use crate::columns::{Flat, Lists, list};
use crate::corpus::census::WordCounts;
use crate::corpus::translation::Translation;
use crate::corpus::{LiveSegment, Since, View};
use crate::graph::pairs::Id;
use crate::induce::Gathered;
use crate::induce::thesaurus::{Classes, Lexicon, POOL, Profiles, Prose, StemVectors, Thesaurus};
use crate::sync::lock;

/// A place for the latest thesaurus, which the workers of a process share and which may outlast their job.
pub type KeptThesaurus = Arc<Mutex<Option<Arc<Thesaurus>>>>;

/// The lexicon, and the posts that it was counted over.
struct Pool {
    query: Query,
    lexicon: Arc<Lexicon>,
}

/// Posts on their way to the worker that profiles some of their words.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Routed {
    posts: Lists<u16>,
    draws: Flat<u32>,
}

/// The same evidence with a thesaurus, if the method needs one.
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
    let recounts = decide(context, instances.clone(), demand, lock(&analysis.thesaurus).is_some());
    let words = vocabulary::commonest(context, "lexicon", recounts.clone());
    let pools = number(context, recounts, words);
    let (routed, prose) = route(context, pools.clone());
    let vectors = embed(context, pools.clone(), profile(context, pools.clone(), routed));
    attach(context, pools, vectors, classify(context, prose), evidence, analysis.thesaurus.clone())
}

/// How often a corpus of `posts` must be halved to have at most `most`.
fn halvings(posts: u64, most: u64) -> u32 {
    (0..).find(|halvings| posts >> halvings <= most).expect("it ends at 0")
}

/// Calls for a recount if any worker has evidence, and the corpus has changed since the last one.
/// With `has_kept`, an earlier job has left the thesaurus of the state's last commit.
fn decide<'s>(
    context: &Context<'s>,
    instances: Stream<'s, Rc<Instances>>,
    demand: Stream<'s, ()>,
    has_kept: bool,
) -> Stream<'s, Query> {
    let mut operator = Operator::new("thesaurus", context);
    let (mut instances, mut demand) = (operator.input(instances), operator.input(demand));
    let (mut output, recounts) = operator.output();
    operator.run(async move |epochs| {
        let mut is_current = false;
        loop {
            epochs.next().await;
            let live = instances.one().await.live.clone();
            is_current &= !live.changed(Since::LastEpoch);
            is_current |= has_kept && !live.changed(Since::Commit);
            if demand.next().await.is_some() && !is_current {
                is_current = true;
                let halvings = halvings(live.distinct, POOL);
                output.give(Query {
                    live,
                    halvings,
                    most: Lexicon::SIZE,
                    min_count: Lexicon::MIN_COUNT.into(),
                });
            }
        }
    });
    recounts
}

/// Makes the lexicon of the commonest words.
fn number<'s>(
    context: &Context<'s>,
    recounts: Stream<'s, Query>,
    words: Stream<'s, Rc<WordCounts>>,
) -> Stream<'s, Rc<Pool>> {
    let mut operator = Operator::new("lexicon", context);
    let (mut recounts, mut words) = (operator.input(recounts), operator.input(words));
    let (mut output, pools) = operator.output();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let Some(query) = recounts.next().await else { continue };
            let WordCounts { words, counts, spellings } = &*words.one().await;
            let lexicon = Lexicon::new(words, spellings, counts, query.live.distinct >> query.halvings);
            output.give(Rc::new(Pool { query, lexicon: Arc::new(lexicon) }));
        }
    });
    pools
}

/// The worker that profiles a stem.
fn owner(id: u16, peers: usize) -> usize {
    id.at() % peers
}

/// Sends each post to the workers whose stems it is drawn for, and a sample of whole posts to the last worker.
fn route<'s>(context: &Context<'s>, pools: Stream<'s, Rc<Pool>>) -> (Stream<'s, Routed>, Stream<'s, Prose>) {
    let peers = context.peers;
    let mut operator = Operator::new("profiles", context);
    let mut pools = operator.input(pools);
    let (mut output, routed) = operator.exchange();
    let (mut prose_output, prose) = operator.exchange();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let pool = pools.one().await;
            // For each stem: its worker, and one more than the greatest draw that it takes.
            let route = |(threshold, id): (u32, u16)| (owner(id, peers) as u16, u64::from(threshold) + 1);
            let routes: Vec<_> = pool.lexicon.thresholds().into_iter().zip(0..).map(route).collect();
            // The classes are found anew even if there are no posts.
            prose_output.send(peers - 1, Prose::default());
            for segment in &pool.query.live.shard.segments {
                let opened = segment.segment.open()?;
                let view = opened.view();
                output.send_each(route_segment(segment, &view, &pool, &routes, peers), |routed| {
                    routed.posts.is_empty()
                });
                let rows = segment.counted_rows(&view, halvings(pool.query.live.distinct, Prose::POSTS));
                let posts = rows.iter().map(|&row| list(view.tokens, view.token_ends, row as usize));
                prose_output.send(peers - 1, Prose::new(view.words, posts));
                epochs.pause().await;
            }
        }
    });
    (routed, prose)
}

fn route_segment(
    segment: &LiveSegment,
    view: &View<'_>,
    pool: &Pool,
    routes: &[(u16, u64)],
    peers: usize,
) -> Vec<Routed> {
    let rows = segment.counted_rows(view, pool.query.halvings);
    let mut posts = Lists::default();
    Translation::new(view, rows.len(), |word| pool.lexicon.id(word)).add_posts(view, &rows, &mut posts);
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
    routed
}

/// Sends worker 0 the profiles of the stems that this worker owns.
fn profile<'s>(
    context: &Context<'s>,
    pools: Stream<'s, Rc<Pool>>,
    routed: Stream<'s, Routed>,
) -> Stream<'s, Profiles> {
    let (index, peers) = (context.index, context.peers);
    let mut operator = Operator::new("profiles", context);
    let (mut pools, mut routed) = (operator.input(pools), operator.input(routed));
    let (mut output, profiles) = operator.exchange();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let lexicon = pools.one().await.lexicon.clone();
            let ours: Vec<u16> =
                (0..lexicon.stems() as u16).filter(|&id| owner(id, peers) == index).collect();
            let mut all = Routed::default();
            while let Some(Routed { posts, draws }) = routed.next().await {
                all.posts.append(&posts);
                all.draws.extend(draws.0);
            }
            output.send(0, Profiles::count(&lexicon, &ours, &all.posts, &all.draws));
        }
    });
    profiles
}

/// Tells every worker the stems' vectors, from the worker that has the profiles.
fn embed<'s>(
    context: &Context<'s>,
    pools: Stream<'s, Rc<Pool>>,
    profiles: Stream<'s, Profiles>,
) -> Stream<'s, Arc<StemVectors>> {
    let mut operator = Operator::new("thesaurus", context);
    let (mut pools, mut profiles) = (operator.input(pools), operator.input(profiles));
    let (mut output, vectors) = operator.exchange();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let (pool, parts) = (pools.one().await, profiles.all().await);
            if !parts.is_empty() {
                output.broadcast(Arc::new(StemVectors::new(&pool.lexicon, &parts)));
            }
        }
    });
    vectors
}

/// Tells every worker the words' classes, from the worker that has the prose.
fn classify<'s>(context: &Context<'s>, prose: Stream<'s, Prose>) -> Stream<'s, Arc<Classes>> {
    let mut operator = Operator::new("word classes", context);
    let mut prose = operator.input(prose);
    let (mut output, classes) = operator.exchange();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let pieces = prose.all().await;
            if !pieces.is_empty() {
                output.broadcast(Arc::new(Classes::new(&pieces)));
            }
        }
    });
    classes
}

fn attach<'s>(
    context: &Context<'s>,
    pools: Stream<'s, Rc<Pool>>,
    vectors: Stream<'s, Arc<StemVectors>>,
    classes: Stream<'s, Arc<Classes>>,
    evidence: Stream<'s, (usize, Gathered)>,
    kept: KeptThesaurus,
) -> Stream<'s, (usize, Gathered)> {
    let mut operator = Operator::new("thesaurus", context);
    let (mut pools, mut evidence) = (operator.input(pools), operator.input(evidence));
    let (mut vectors, mut classes) = (operator.input(vectors), operator.input(classes));
    let (mut output, complete) = operator.output();
    operator.run(async move |epochs| {
        let mut thesaurus = lock(&kept).clone();
        loop {
            epochs.next().await;
            if let Some(pool) = pools.next().await {
                let (vectors, classes) = (vectors.one().await, classes.one().await);
                thesaurus = Some(Arc::new(Thesaurus { lexicon: pool.lexicon.clone(), vectors, classes }));
                lock(&kept).clone_from(&thesaurus);
            }
            while let Some((target, gathered)) = evidence.next().await {
                output.give((target, Gathered { thesaurus: thesaurus.clone(), ..gathered }));
            }
        }
    });
    complete
}
