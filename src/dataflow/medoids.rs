//! Algorithm 1 of Cecchini et al. as a differential loop, with one pass a trip.
//!
//! A record is a space, which is a graph's distances with the loop's settings, and its clusters so
//! far. A space whose distances changed is retracted and inserted anew, so it starts cold and ends as
//! in a fresh run. The others make no trips at all.

use std::collections::BTreeMap;

use differential_dataflow::VecCollection;
use differential_dataflow::operators::Iterate;
use differential_dataflow::operators::arrange::arrangement::arrange_core;
use differential_dataflow::trace::implementations::{ValBatcher, ValBuilder, ValSpine};
use timely::dataflow::channels::pact::Pipeline;
use timely::order::Product;

use super::collection::{Collection, Version};
use super::operator::Operator;
use super::{Context, Stream};
use crate::induce::medoids::{Clusters, Space};

/// A target's number, and which of its spaces.
pub type SpaceKey = (usize, usize);

type Round = (Version<Space>, Clusters);
type Rounds<'s> = VecCollection<'s, Product<u64, u64>, (SpaceKey, Round)>;

/// For each target with new spaces, the final clusters of each, in order.
pub fn find<'s>(
    context: &Context<'s>,
    spaces: Collection<'s, SpaceKey, Space>,
) -> Stream<'s, (usize, Vec<Clusters>)> {
    let ends = spaces
        .map(|(key, space)| (key, (space.clone(), space.start())))
        .iterate(|_, rounds| map_cached(rounds, pass))
        .map(|(key, (_, clusters))| (key, clusters))
        .filter(|(_, clusters)| clusters.done);
    by_target(context, ends)
}

/// One pass. A round that is done stays as it is, so the loop ends when all are.
fn pass((space, clusters): &Round) -> Round {
    (space.clone(), if clusters.done { clusters.clone() } else { space.pass(clusters) })
}

/// Maps each round with a `reduce`, which remembers its output, and so retracts it without computing it again.
/// Every space is at its target's owner already, so nothing is exchanged.
fn map_cached(rounds: Rounds<'_>, logic: fn(&Round) -> Round) -> Rounds<'_> {
    arrange_core::<_, _, _, ValSpine<SpaceKey, Round, _, isize>>(
        rounds.inner,
        Pipeline,
        "Rounds",
        ValBatcher::new,
    )
    .reduce_abelian::<_, ValBuilder<_, _, _, _>, ValSpine<SpaceKey, Round, _, isize>, _, _>(
        "Pass",
        move |_, rounds, next| next.extend(rounds.iter().map(|(round, count)| (logic(round), *count))),
        |batch, key, updates| {
            batch.clear();
            batch.extend(updates.drain(..).map(|(round, time, diff)| ((*key, round), time, diff)));
        },
    )
    .as_collection(|key, round| (*key, round.clone()))
}

fn by_target<'s>(
    context: &Context<'s>,
    ends: VecCollection<'s, u64, (SpaceKey, Clusters)>,
) -> Stream<'s, (usize, Vec<Clusters>)> {
    let mut operator = Operator::new("medoids", context);
    let mut ends = operator.input(ends.inner);
    let (mut output, clusters) = operator.output();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let mut inserted = ends.all().await;
            inserted.retain(|(_, _, diff)| *diff > 0);
            inserted.sort_by_key(|((key, _), ..)| *key);
            let mut targets = BTreeMap::<usize, Vec<Clusters>>::new();
            for (((target, _), clusters), ..) in inserted {
                epochs.count(clusters.passes as usize);
                targets.entry(target).or_default().push(clusters);
            }
            targets.into_iter().for_each(|target| output.give(target));
        }
    });
    clusters
}
