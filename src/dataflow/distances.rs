//! Keeps the Jaccard distances between each graph's nodes current.

use std::collections::BTreeMap;
use std::rc::Rc;

use timely::dataflow::operators::generic::operator::empty;

use super::collection::Collection;
use super::evidence::has_changed;
use super::graphs::Graph;
use super::instances::Instances;
use super::operator::Operator;
use super::{Analysis, Context, Stream};
use crate::graph::{Distances, Maintained};

/// The distances in each target's graph, at its owner.
///
/// While a wave stands, the intersections of the nodes' neighbourhoods are kept, and a changed weight
/// adjusts only those of its two nodes. They are computed afresh where many weights change at once,
/// and for the graphs whose intersections do not fit in memory.
pub fn maintain<'s>(
    context: &Context<'s>,
    instances: &Stream<'s, Rc<Instances>>,
    graphs: &Collection<'s, usize, Graph>,
    analysis: &Analysis,
) -> Collection<'s, usize, Distances> {
    if !analysis.needs.graph.is_some_and(|graph| graph.distances) {
        return Collection::new(empty(context.scope));
    }
    let analysis = analysis.clone();
    let room = 2 * context.memory.scratch();
    let mut operator = Operator::new("distances", context);
    let (mut instances, mut graphs) = (operator.input(instances.clone()), operator.reader(graphs.clone()));
    let (mut output, distances) = operator.writer();
    operator.run(async move |epochs| {
        let mut maintained = BTreeMap::<usize, Maintained>::new();
        loop {
            epochs.next().await;
            let instances = instances.one().await;
            let request = &instances.request;
            if request.opens_wave {
                output.clear();
                maintained.clear();
            }
            for target in graphs.update().await {
                // A stored graph that stays as it was is not clustered again.
                if !request.wave.standing && !has_changed(&instances, target, &analysis, false) {
                    continue;
                }
                let Graph { ego, changes } = &**graphs.get(target).expect("it has just been inserted");
                let (nodes, mut kept) = (ego.weights().nodes(), maintained.remove(&target));
                let in_use: usize = maintained.values().map(|other| Maintained::bytes(other.nodes())).sum();
                let is_kept = request.wave.standing && in_use + Maintained::bytes(nodes) <= room;
                let adjusted = match (&mut kept, changes) {
                    (Some(kept), Some(changes)) if is_kept => kept.update(ego.nodes(), changes),
                    _ => None,
                };
                if adjusted.is_none() {
                    drop(kept);
                    kept = if is_kept { Maintained::new(ego) } else { None };
                }
                output.set(
                    target,
                    kept.as_ref().map_or_else(|| Distances::of(ego.weights()), Maintained::distances),
                );
                maintained.extend(kept.map(|kept| (target, kept)));
                epochs.count(adjusted.unwrap_or(nodes));
                epochs.pause().await;
            }
        }
    });
    distances
}
