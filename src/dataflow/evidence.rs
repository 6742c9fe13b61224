//! Decides which targets' senses must be found again, and puts their evidence together.

use std::rc::Rc;
use std::sync::Arc;

use super::collection::Collection;
use super::graphs::Graph;
use super::instances::{Activity, Instances};
use super::operator::Operator;
use super::{Analysis, Context, Found, Stream, teaching};
use crate::corpus::Since;
use crate::corpus::sampling::Drawn;
use crate::graph::Distances;
use crate::induce::{EdgeScope, Gathered};
use crate::senses::steady;

/// The evidence of each target that needs new senses, at its owner. The thesaurus is not among it yet.
/// Also, at every worker, the senses that stay but have to be amended.
pub fn of_changed_targets<'s>(
    context: &Context<'s>,
    instances: &Stream<'s, Rc<Instances>>,
    samples: &Collection<'s, usize, Drawn>,
    graphs: &Collection<'s, usize, Graph>,
    distances: Collection<'s, usize, Distances>,
    analysis: &Analysis,
) -> (Stream<'s, (usize, Gathered)>, Stream<'s, Arc<Found>>) {
    let analysis = analysis.clone();
    let mut operator = Operator::new("senses", context);
    let (mut instances, mut samples) = (operator.input(instances.clone()), operator.reader(samples.clone()));
    let (mut graphs, mut distances) = (operator.reader(graphs.clone()), operator.reader(distances));
    let (mut output, evidence) = operator.output();
    let (mut kept_output, kept) = operator.exchange();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let instances = instances.one().await;
            samples.update().await;
            distances.update().await;
            let new_graphs = graphs.update().await;
            if instances.request.wants_only_nodes() {
                continue;
            }
            for target in instances.owned() {
                let (request, drawn) =
                    (&instances.request, samples.get(target).expect("every owned target has a sample"));
                let activity = instances.activity[target];
                if teaching::is_due(&instances, target) {
                    // A lesson is learned from the evidence, even where the found senses stay.
                } else if let Some(senses) = analysis.steady(request, target) {
                    if activity == Activity::Quiet && !request.opens_wave {
                        continue;
                    }
                    if !steady::need_a_fit(senses, drawn, request.is_named(target, senses)) {
                        // Without the evidence of the last commit, there is no telling what has been lost since.
                        let lost = activity == Activity::Lost
                            || (request.checkpoint.is_some() && request.since(target) == Since::Start);
                        if let Some(senses) = steady::kept(senses, drawn, lost) {
                            kept_output.broadcast(Arc::new(Found {
                                target,
                                senses: Arc::new(senses),
                                events: Vec::new(),
                            }));
                        }
                        continue;
                    }
                } else if !has_changed(
                    &instances,
                    target,
                    &analysis,
                    new_graphs.binary_search(&target).is_ok(),
                ) {
                    continue;
                }
                let graph = graphs.get(target).map(|graph| match distances.get(target) {
                    Some(distances) => graph.ego.with_distances(distances.clone()),
                    None => graph.ego.clone(),
                });
                let sample = drawn.sample.clone();
                output.give((target, Gathered { graph, sample, thesaurus: None, vectors: None }));
            }
        }
    });
    (evidence, kept)
}

/// Whether a target's evidence may be other than what its senses were found in.
pub fn has_changed(instances: &Instances, target: usize, analysis: &Analysis, has_new_graph: bool) -> bool {
    let (request, needs) = (&instances.request, analysis.needs);
    if request.refit[target]
        || request.senses[target].as_ref().is_none_or(|senses| senses.basis.settings != analysis.settings_key)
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
