//! Has the encoder read the posts of each sample.
//!
//! Encoding costs far more than sending, so passages are dealt out to all workers by their hashes,
//! and even a single target keeps every core of every process busy.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::operator::Operator;
use super::{Analysis, Context, Stream};
use crate::encoder::{CachedEncoder, Passage, Vectors};
use crate::induce::{Gathered, SampleVectors};

/// Some posts of one target's sample, as passages on their way out or as vectors on their way back.
#[derive(Clone, Serialize, Deserialize)]
struct Batch<T> {
    owner: usize,
    target: usize,
    /// Each post's position in the sample.
    positions: Vec<usize>,
    posts: Vec<T>,
}

/// The same evidence with the vectors of its sample's first posts, if the method needs them.
pub fn add<'s>(
    context: &Context<'s>,
    evidence: Stream<'s, (usize, Gathered)>,
    analysis: &Analysis,
) -> Stream<'s, (usize, Gathered)> {
    let (Some(posts), Some(encoder)) = (analysis.needs.vectors, &analysis.encoder) else { return evidence };
    let passages = deal(context, evidence.clone(), posts);
    let vectors = encode(context, passages, encoder.clone());
    attach(context, evidence, vectors, encoder.clone())
}

fn deal<'s>(
    context: &Context<'s>,
    evidence: Stream<'s, (usize, Gathered)>,
    posts: usize,
) -> Stream<'s, Batch<Passage>> {
    let (owner, peers) = (context.index, context.peers);
    let mut operator = Operator::new("encoder", context);
    let mut evidence = operator.input(evidence);
    let (mut output, passages) = operator.exchange();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            while let Some((target, gathered)) = evidence.next().await {
                let mut batches =
                    vec![Batch { owner, target, positions: Vec::new(), posts: Vec::new() }; peers];
                for (position, passage) in gathered.sample.passages.iter().take(posts).enumerate() {
                    let batch = &mut batches[(passage.key() % peers as u64) as usize];
                    batch.positions.push(position);
                    batch.posts.push(passage.clone());
                }
                output.send_each(batches, |batch| batch.posts.is_empty());
            }
        }
    });
    passages
}

fn encode<'s>(
    context: &Context<'s>,
    passages: Stream<'s, Batch<Passage>>,
    encoder: Arc<CachedEncoder>,
) -> Stream<'s, Batch<Vectors>> {
    let mut operator = Operator::new("encoder", context);
    let mut passages = operator.input(passages);
    let (mut output, vectors) = operator.exchange();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            while let Some(Batch { owner, target, positions, posts }) = passages.next().await {
                output.send(owner, Batch { owner, target, positions, posts: encoder.vectors(&posts)? });
                epochs.count(posts.len());
                epochs.pause().await;
            }
        }
    });
    vectors
}

fn attach<'s>(
    context: &Context<'s>,
    evidence: Stream<'s, (usize, Gathered)>,
    vectors: Stream<'s, Batch<Vectors>>,
    encoder: Arc<CachedEncoder>,
) -> Stream<'s, (usize, Gathered)> {
    let mut operator = Operator::new("encoder", context);
    let (mut evidence, mut vectors) = (operator.input(evidence), operator.input(vectors));
    let (mut output, with_vectors) = operator.output();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let mut by_target = BTreeMap::<usize, BTreeMap<usize, Vectors>>::new();
            while let Some(Batch { target, positions, posts, .. }) = vectors.next().await {
                by_target.entry(target).or_default().extend(positions.into_iter().zip(posts));
            }
            while let Some((target, gathered)) = evidence.next().await {
                let posts = by_target.remove(&target).unwrap_or_default().into_values().collect();
                let vectors = Arc::new(SampleVectors { model: encoder.model.id().clone(), posts });
                output.give((target, Gathered { vectors: Some(vectors), ..gathered }));
            }
        }
    });
    with_vectors
}
