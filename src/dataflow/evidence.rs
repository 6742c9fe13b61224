//! Decides which targets' senses must be found again, and puts their evidence together.

use std::rc::Rc;

use super::collection::Collection;
use super::edges::Graph;
use super::instances::{Activity, Instances};
use super::operator::Operator;
use super::{Analysis, Context, Stream};
use crate::corpus::sampling::Drawn;
use crate::graph::Distances;
use crate::induce::{EdgeScope, Gathered, Needs};

/// The evidence of each target that needs new senses, at its owner. The thesaurus is not among it yet.
pub fn of_changed_targets<'s>(
    context: &Context<'s>,
    instances: &Stream<'s, Rc<Instances>>,
    samples: &Collection<'s, usize, Drawn>,
    graphs: &Collection<'s, usize, Graph>,
    distances: Collection<'s, usize, Distances>,
    analysis: &Analysis,
) -> Stream<'s, (usize, Gathered)> {
    let needs = analysis.needs;
    let mut operator = Operator::new("senses", context);
    let (mut instances, mut samples) = (operator.input(instances.clone()), operator.reader(samples.clone()));
    let (mut graphs, mut distances) = (operator.reader(graphs.clone()), operator.reader(distances));
    let (mut output, evidence) = operator.output();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let instances = instances.one().await;
            samples.update().await;
            distances.update().await;
            let new_graphs = graphs.update().await;
            for target in instances.owned() {
                if !has_changed(&instances, target, &needs, new_graphs.binary_search(&target).is_ok()) {
                    continue;
                }
                let graph = graphs.get(target).map(|graph| match distances.get(target) {
                    Some(distances) => graph.ego.with_distances(distances.clone()),
                    None => graph.ego.clone(),
                });
                let sample = samples.get(target).expect("every owned target has a sample").sample.clone();
                output.give((target, Gathered { graph, sample, thesaurus: None }));
            }
        }
    });
    evidence
}

/// Whether a target's evidence may be other than what its senses were found in.
fn has_changed(instances: &Instances, target: usize, needs: &Needs, has_new_graph: bool) -> bool {
    let request = &instances.request;
    if request.refit[target]
        || request.senses[target].is_none()
        || instances.activity[target] != Activity::Quiet
    {
        return true;
    }
    let corpus_changed = instances.live.changed(request.since(target));
    if !request.opens_wave {
        return has_new_graph || (needs.thesaurus && corpus_changed);
    }
    // A restored graph is new to this wave, whether or not it has changed.
    let reaches_beyond = needs.graph.is_some_and(|graph| graph.edges == EdgeScope::Global || graph.depth > 1);
    request.stored(target).is_none() || ((reaches_beyond || needs.thesaurus) && corpus_changed)
}
