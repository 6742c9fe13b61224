//! From evidence to senses: the method's work before the medoid loop, and after it.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::collection::Collection;
use super::instances::Instances;
use super::medoids::SpaceKey;
use super::operator::Operator;
use super::{Analysis, Context, Goal, Stream};
use crate::graph::Sample;
use crate::induce::medoids::{Clusters, Space};
use crate::induce::{Finish, Gathered, Induction};
use crate::senses::Senses;
use crate::senses::matching::{Event, carry_ids};

/// A method's work on a target, waiting for the medoid loop.
pub struct Fit {
    target: usize,
    finish: Finish,
    sample: Arc<Sample>,
}

/// A target's new senses.
#[derive(Serialize, Deserialize)]
pub struct Found {
    /// The target's number.
    pub target: usize,
    /// The senses.
    pub senses: Arc<Senses>,
    /// How they differ from the last.
    pub events: Vec<Event>,
}

/// Starts the method on each target that has new evidence. Returns the spaces to cluster, and the rest of the work.
pub fn start<'s>(
    context: &Context<'s>,
    instances: &Stream<'s, Rc<Instances>>,
    evidence: Stream<'s, (usize, Gathered)>,
    analysis: &Analysis,
) -> (Collection<'s, SpaceKey, Space>, Stream<'s, Fit>) {
    let method = analysis.method.clone();
    let mut operator = Operator::new("senses", context);
    let (mut instances, mut evidence) = (operator.input(instances.clone()), operator.input(evidence));
    let (mut space_output, spaces) = operator.writer();
    let (mut fit_output, fits) = operator.output();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let request = instances.one().await.request.clone();
            if request.opens_wave {
                space_output.clear();
            }
            if matches!(request.goal, Goal::Evidence) {
                continue;
            }
            while let Some((target, gathered)) = evidence.next().await {
                let Induction { spaces, finish } = method.induce(gathered.evidence());
                let mut surplus = spaces.len();
                while space_output.remove((target, surplus)) {
                    surplus += 1;
                }
                for (number, space) in spaces.into_iter().enumerate() {
                    space_output.set((target, number), space);
                }
                fit_output.give(Fit { target, finish, sample: gathered.sample });
                epochs.count(1);
                epochs.pause().await;
            }
        }
    });
    (spaces, fits)
}

/// Makes each target's model from its medoids, carries the ids of its senses over, and tells every worker.
pub fn finish<'s>(
    context: &Context<'s>,
    instances: &Stream<'s, Rc<Instances>>,
    fits: Stream<'s, Fit>,
    medoids: Stream<'s, (usize, Vec<Clusters>)>,
) -> Stream<'s, Arc<Found>> {
    let mut operator = Operator::new("senses", context);
    let (mut instances, mut fits, mut medoids) =
        (operator.input(instances.clone()), operator.input(fits), operator.input(medoids));
    let (mut output, found) = operator.exchange();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let instances = instances.one().await;
            let mut clusters: BTreeMap<usize, Vec<Clusters>> = medoids.all().await.into_iter().collect();
            while let Some(Fit { target, finish, sample }) = fits.next().await {
                let model = finish(&clusters.remove(&target).unwrap_or_default());
                let previous = instances.request.senses[target].as_deref();
                let (senses, events) = carry_ids(previous, instances.target(target).clone(), model, &sample);
                if previous != Some(&senses) {
                    output.broadcast(Arc::new(Found { target, senses: Arc::new(senses), events }));
                }
                epochs.pause().await;
            }
        }
    });
    found
}
