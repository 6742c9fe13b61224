//! Algorithm 1 as a differential loop: one record for each space, one pass a trip.
//!
//! A space whose evidence changed is retracted and inserted under a new version, so it starts cold
//! and gets the result that a fresh run would. The others make no trips at all. Distances stay with
//! their owner, outside the records, so the loop's operators exchange nothing but progress.

use std::sync::Arc;

use differential_dataflow::operators::arrange::arrangement::arrange_core;
use differential_dataflow::operators::iterate::Variable;
use differential_dataflow::trace::implementations::{ValBatcher, ValBuilder, ValSpine};
use differential_dataflow::{AsCollection, VecCollection};
use serde::{Deserialize, Serialize};
use timely::dataflow::channels::pact::Pipeline;
use timely::dataflow::operators::vec::Map;
use timely::order::Product;

use super::meter::Meter;
use super::stage::{Mail, Parcel, Shared};
use crate::induce::medoids::Clusters;

/// A target's number, and which of its spaces.
pub type SpaceKey = (usize, usize);

/// The epoch in which a space last changed, and its clusters so far.
pub type Round = (u64, Clusters);

/// A space that enters the loop or leaves it.
#[derive(Clone, Serialize, Deserialize)]
pub struct SpaceUpdate {
    pub key: SpaceKey,
    pub start: Round,
    pub epoch: u64,
    pub diff: isize,
}

/// The final clusters of each space that an epoch inserted, addressed to the worker that inserted it.
pub fn cluster(updates: Mail<'_, SpaceUpdate>) -> Mail<'_, (SpaceKey, Clusters)> {
    let Mail { stream, shared, .. } = updates;
    let worker = shared.borrow().index;
    let starts = stream.map(|(_, parcel)| {
        let SpaceUpdate { key, start, epoch, diff } = parcel.open();
        ((key, start), epoch, diff)
    });
    let ends = fixpoint(starts.as_collection(), shared.clone()).inner;
    let letters = ends.flat_map(move |((key, (version, clusters)), epoch, diff)| {
        (version == epoch && diff > 0).then(|| (worker, Parcel::Shared(Arc::new((key, clusters)))))
    });
    Mail::new(letters, shared)
}

fn fixpoint(
    starts: VecCollection<'_, u64, (SpaceKey, Round)>,
    shared: Shared,
) -> VecCollection<'_, u64, (SpaceKey, Round)> {
    let outer = starts.scope();
    outer.iterative::<u32, _, _>(|inner| {
        let (variable, rounds) = Variable::new_from(starts.enter(inner), Product::new(0, 1));
        let next = arrange_core::<_, _, _, ValSpine<SpaceKey, Round, _, isize>>(
            rounds.inner,
            Pipeline,
            "Rounds",
            ValBatcher::new,
        )
        .reduce_abelian::<_, ValBuilder<_, _, _, _>, ValSpine<SpaceKey, Round, _, isize>, _, _>(
            "Pass",
            move |key, rounds, next| {
                let (version, clusters) = rounds[0].0;
                next.push((
                    (*version, if clusters.done { clusters.clone() } else { pass(&shared, *key, clusters) }),
                    1,
                ));
            },
            |batch, key, updates| {
                batch.clear();
                batch.extend(updates.drain(..).map(|(round, time, diff)| ((*key, round), time, diff)));
            },
        )
        .as_collection(|key, round| (*key, round.clone()));
        variable.set(next.clone());
        next.filter(|(_, (_, clusters))| clusters.done).leave(outer)
    })
}

fn pass(shared: &Shared, (target, space): SpaceKey, clusters: &Clusters) -> Clusters {
    let (local, since) = (&mut *shared.borrow_mut(), Meter::clock());
    let next = local.inductions[&target].spaces[space].pass(clusters);
    local.meter.charge("medoids", since, 0);
    next
}
