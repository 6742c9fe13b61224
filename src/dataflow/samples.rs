//! Keeps each target's sample current.
//!
//! Candidates travel first, as hashes, and only the posts that enter the sample follow. While a
//! target only gains posts, only those are candidates. When it loses one, all its posts stand again.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use super::collection::Collection;
use super::instances::{Activity, Instances};
use super::operator::Operator;
use super::{Context, Stream};
use crate::columns::Flat;
use crate::corpus::sampling::{Candidates, Draw, Drawn, Piece, Rank};
use crate::corpus::{LEADS, Place};

/// The posts that one worker is to send for a target, each with its position in the sample.
type Order = (usize, Vec<(Place, u32)>);

/// The sample of each target, at its owner.
pub fn draw<'s>(
    context: &Context<'s>,
    instances: &Stream<'s, Rc<Instances>>,
    stored: Stream<'s, (usize, Arc<Drawn>)>,
    draw: Draw,
) -> Collection<'s, usize, Drawn> {
    let candidates = offer(context, instances.clone(), draw);
    let (ranks, orders) = choose(context, instances.clone(), stored.clone(), candidates, draw);
    let pieces = fetch(context, instances.clone(), orders, draw);
    assemble(context, instances.clone(), stored, ranks, pieces)
}

fn offer<'s>(
    context: &Context<'s>,
    instances: Stream<'s, Rc<Instances>>,
    draw: Draw,
) -> Stream<'s, (usize, Candidates)> {
    let worker = context.index;
    let mut operator = Operator::new("samples", context);
    let mut instances = operator.input(instances);
    let (mut output, candidates) = operator.exchange();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let instances = instances.one().await;
            let has_lost = |target: usize| instances.activity[target] == Activity::Lost;
            let redrawn: Vec<usize> =
                (0..instances.activity.len()).filter(|target| has_lost(*target)).collect();
            let mut candidates = BTreeMap::<usize, Candidates>::new();
            for changes in instances.changes.chunk_by(|a, b| a.segment == b.segment) {
                let position = changes[0].segment;
                let opened = instances.segments()[position].segment.open()?;
                let view = opened.view();
                for change in changes.iter().filter(|change| !has_lost(change.target)) {
                    candidates.entry(change.target).or_default().offer(
                        draw,
                        (worker, position),
                        &view,
                        &change.rows,
                    );
                }
            }
            if !redrawn.is_empty() {
                for (position, segment) in instances.segments().iter().enumerate() {
                    let (all, opened) = (instances.rows_in(segment)?, segment.segment.open()?);
                    let view = opened.view();
                    for &target in &redrawn {
                        let mut rows = all.of(target).to_vec();
                        rows.retain(|row| segment.marks()[*row as usize] & LEADS != 0);
                        candidates.entry(target).or_default().offer(draw, (worker, position), &view, &rows);
                    }
                }
            }
            for (target, mut candidates) in candidates {
                candidates.chosen(draw);
                output.send(instances.owner(target), (target, candidates));
            }
        }
    });
    candidates
}

/// The ranks of each sample that changes, and orders for the posts that it lacks.
fn choose<'s>(
    context: &Context<'s>,
    instances: Stream<'s, Rc<Instances>>,
    stored: Stream<'s, (usize, Arc<Drawn>)>,
    candidates: Stream<'s, (usize, Candidates)>,
    draw: Draw,
) -> (Stream<'s, (usize, Flat<Rank>)>, Stream<'s, Order>) {
    let peers = context.peers;
    let mut operator = Operator::new("samples", context);
    let (mut instances, mut stored) = (operator.input(instances), operator.input(stored));
    let mut candidates = operator.input(candidates);
    let (mut rank_output, ranks) = operator.output();
    let (mut order_output, orders) = operator.exchange();
    operator.run(async move |epochs| {
        let mut sampled = BTreeMap::<usize, Flat<Rank>>::new();
        loop {
            epochs.next().await;
            let instances = instances.one().await;
            if instances.request.opens_wave {
                sampled = stored
                    .all()
                    .await
                    .into_iter()
                    .map(|(target, drawn)| (target, drawn.ranks.clone()))
                    .collect();
            }
            let mut offered = BTreeMap::<usize, Candidates>::new();
            while let Some((target, candidates)) = candidates.next().await {
                offered.entry(target).or_default().merge(candidates);
            }
            for target in instances.owned().filter(|target| instances.activity[*target] != Activity::Quiet) {
                let (mut candidates, old) =
                    (offered.remove(&target).unwrap_or_default(), sampled.entry(target).or_default());
                if instances.activity[target] == Activity::Grew {
                    candidates.offer_sampled(old);
                }
                let chosen = candidates.chosen(draw);
                let ranks: Flat<Rank> = chosen.iter().map(|candidate| candidate.rank).collect();
                if ranks == *old {
                    continue;
                }
                let mut orders = vec![(target, Vec::new()); peers];
                for (candidate, position) in chosen.iter().zip(0..) {
                    if old.binary_search(&candidate.rank).is_err() {
                        orders[candidate.worker as usize].1.push((candidate.place, position));
                    }
                }
                order_output.send_each(orders, |(_, places)| places.is_empty());
                rank_output.give((target, ranks.clone()));
                *old = ranks;
            }
        }
    });
    (ranks, orders)
}

fn fetch<'s>(
    context: &Context<'s>,
    instances: Stream<'s, Rc<Instances>>,
    orders: Stream<'s, Order>,
    draw: Draw,
) -> Stream<'s, (usize, Piece)> {
    let mut operator = Operator::new("samples", context);
    let (mut instances, mut orders) = (operator.input(instances), operator.input(orders));
    let (mut output, pieces) = operator.exchange();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let (instances, mut orders): (_, Vec<Order>) = (instances.one().await, orders.all().await);
            orders.iter_mut().for_each(|(_, places)| places.sort_unstable());
            let mut pieces = vec![Piece::default(); orders.len()];
            for (position, segment) in instances.segments().iter().enumerate() {
                let reads: usize = orders.iter().map(|(_, places)| in_segment(places, position).len()).sum();
                if reads == 0 {
                    continue;
                }
                let opened = segment.segment.open()?;
                let mut view = opened.view();
                view.spellings.expect_reads(reads);
                for ((target, places), piece) in orders.iter().zip(&mut pieces) {
                    let here = in_segment(places, position).iter();
                    let (rows, positions): (Vec<u32>, Vec<u32>) =
                        here.map(|(place, at)| (place.row() as u32, *at)).unzip();
                    piece.add(instances.target(*target), &view, &rows, &positions);
                    if draw.passages {
                        piece.add_passages(&view, &rows)?;
                    }
                }
                epochs.count(reads);
            }
            for ((target, _), piece) in orders.into_iter().zip(pieces) {
                output.send(instances.owner(target), (target, piece.finished()));
            }
        }
    });
    pieces
}

/// Those of the sorted `places` that lie in one segment.
fn in_segment(places: &[(Place, u32)], segment: usize) -> &[(Place, u32)] {
    let before = |segment| places.partition_point(|(place, _)| place.segment() < segment);
    &places[before(segment)..before(segment + 1)]
}

fn assemble<'s>(
    context: &Context<'s>,
    instances: Stream<'s, Rc<Instances>>,
    stored: Stream<'s, (usize, Arc<Drawn>)>,
    ranks: Stream<'s, (usize, Flat<Rank>)>,
    pieces: Stream<'s, (usize, Piece)>,
) -> Collection<'s, usize, Drawn> {
    let mut operator = Operator::new("samples", context);
    let (mut instances, mut stored) = (operator.input(instances), operator.input(stored));
    let (mut ranks, mut pieces) = (operator.input(ranks), operator.input(pieces));
    let (mut output, samples) = operator.writer();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let (instances, mut next) = (instances.one().await, BTreeMap::<usize, Arc<Drawn>>::new());
            if instances.request.opens_wave {
                output.clear();
                next.extend(instances.owned().map(|target| (target, Arc::default())));
                next.extend(stored.all().await);
            }
            let mut arrived = BTreeMap::<usize, Vec<Piece>>::new();
            while let Some((target, piece)) = pieces.next().await {
                arrived.entry(target).or_default().push(piece);
            }
            while let Some((target, ranks)) = ranks.next().await {
                let old = next.get(&target).or(output.get(target)).expect("every owned target has a sample");
                next.insert(
                    target,
                    Arc::new(old.redrawn(ranks, arrived.remove(&target).unwrap_or_default())),
                );
            }
            next.into_iter().for_each(|(target, drawn)| output.set(target, drawn));
        }
    });
    samples
}
