//! Saves the targets' evidence with a commit, and gives it back to the operators of a later call.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use super::collection::Collection;
use super::graphs::Graph;
use super::instances::{self, Instances};
use super::labels::KeyedTally;
use super::nodes::Counts;
use super::operator::Operator;
use super::{Context, Request, Stream};
use crate::corpus::sampling::Drawn;
use crate::graph::EgoGraph;
use crate::store::{PackFile, StoredTarget};

/// The evidence as it was at the last commit, at each target's owner, in an epoch that opens a wave.
pub struct Stored<'s> {
    pub samples: Stream<'s, (usize, Arc<Drawn>)>,
    pub word_counts: Stream<'s, Counts>,
    pub graphs: Stream<'s, (usize, EgoGraph)>,
}

/// Where one worker has saved the evidence of a wave.
pub struct Saved {
    /// Its targets by name, as yet without their labels and spellings.
    pub targets: Vec<(String, StoredTarget)>,
    /// The file, which must reach the disk before the commit.
    pub file: PackFile,
}

/// Reads the stored evidence of this worker's targets.
pub fn restore<'s>(context: &Context<'s>, requests: Stream<'s, Rc<Request>>) -> Stored<'s> {
    let (index, peers) = (context.index, context.peers);
    let mut operator = Operator::new("loading", context);
    let mut requests = operator.input(requests);
    let (mut sample_output, samples) = operator.output();
    let (mut count_output, word_counts) = operator.output();
    let (mut graph_output, graphs) = operator.output();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let request = requests.one().await;
            let (true, Some(checkpoint)) = (request.opens_wave, &request.checkpoint) else { continue };
            for target in instances::owned(&request.wave.owners(peers), index) {
                let Some(stored) = request.stored(target) else { continue };
                sample_output
                    .give((target, Arc::new(checkpoint.read_if(&stored.sample, Drawn::is_consistent)?)));
                if let Some(graph) = &stored.graph
                    && !request.wants_only_nodes()
                {
                    graph_output.give((target, checkpoint.read_if(graph, EgoGraph::is_consistent)?));
                }
                for counts in &stored.word_counts {
                    count_output.give((target, checkpoint.read(counts)?));
                    epochs.pause().await;
                }
            }
        }
    });
    Stored { samples, word_counts, graphs }
}

/// In an epoch that saves, writes the evidence and the tallies of this worker's targets to a new file of the state.
pub fn save<'s>(
    context: &Context<'s>,
    instances: &Stream<'s, Rc<Instances>>,
    samples: Collection<'s, usize, Drawn>,
    word_counts: Stream<'s, Counts>,
    graphs: Collection<'s, usize, Graph>,
    tallies: Stream<'s, KeyedTally>,
) -> Stream<'s, Saved> {
    let mut operator = Operator::new("saving", context);
    let (mut instances, mut word_counts) = (operator.input(instances.clone()), operator.input(word_counts));
    let (mut samples, mut graphs, mut tallies) =
        (operator.reader(samples), operator.reader(graphs), operator.input(tallies));
    let (mut output, saved) = operator.output();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let instances = instances.one().await;
            let request = &instances.request;
            let mut pack = match &request.checkpoint {
                Some(checkpoint) if request.saves() && instances.owned().next().is_some() => {
                    Some(checkpoint.new_pack()?)
                }
                _ => None,
            };
            let mut counts_of = BTreeMap::<usize, Vec<_>>::new();
            while let Some((target, counts)) = word_counts.next().await {
                if let Some(pack) = &mut pack {
                    counts_of.entry(target).or_default().push(pack.append(&counts)?);
                }
            }
            samples.update().await;
            graphs.update().await;
            let Some(mut pack) = pack else { continue };
            let mut targets = Vec::new();
            while let Some((target, labels_key, tally)) = tallies.next().await {
                let stored = StoredTarget {
                    evidence_key: request.wave.evidence_keys[target],
                    sample: pack.append(samples.get(target).expect("every owned target has a sample"))?,
                    word_counts: counts_of.remove(&target).unwrap_or_default(),
                    graph: graphs.get(target).map(|graph| pack.append(&graph.ego)).transpose()?,
                    tally: pack.append(&tally)?,
                    labels_key: Some(labels_key),
                    labels: Vec::new(),
                    spellings: None,
                };
                targets.push((instances.target(target).name.clone(), stored));
            }
            output.give(Saved { targets, file: pack.finish()? });
        }
    });
    saved
}
