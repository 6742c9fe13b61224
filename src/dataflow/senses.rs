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
use crate::corpus::sampling::Drawn;
use crate::induce::medoids::{Clusters, Space};
use crate::induce::taught::first_questions;
use crate::induce::{Finish, Gathered, Induction, Model, Upkeep};
use crate::senses::matching::{Event, carry_ids};
use crate::senses::steady::{self, Basis, Revision};
use crate::senses::{Senses, protect_names};

/// A method's work on a target, waiting for the medoid loop.
pub struct Fit {
    target: usize,
    finish: Finish,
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
                fit_output.give(Fit { target, finish });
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
    samples: &Collection<'s, usize, Drawn>,
    analysis: &Analysis,
) -> Stream<'s, Arc<Found>> {
    let analysis = analysis.clone();
    let mut operator = Operator::new("senses", context);
    let mut samples = operator.reader(samples.clone());
    let (mut instances, mut fits, mut medoids) =
        (operator.input(instances.clone()), operator.input(fits), operator.input(medoids));
    let (mut output, found) = operator.exchange();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let instances = instances.one().await;
            let mut clusters: BTreeMap<usize, Vec<Clusters>> = medoids.all().await.into_iter().collect();
            samples.update().await;
            while let Some(Fit { target, finish }) = fits.next().await {
                let model = finish(&clusters.remove(&target).unwrap_or_default());
                let drawn = samples.get(target).expect("every owned target has a sample");
                let (senses, events) = succeed(&instances, target, model, drawn, &analysis);
                if instances.request.senses[target].as_deref() != Some(&senses) {
                    output.broadcast(Arc::new(Found { target, senses: Arc::new(senses), events }));
                }
                epochs.pause().await;
            }
        }
    });
    found
}

/// A target's senses once a model has been fitted: the old ones with what it adds, or else its own, under lasting ids.
fn succeed(
    instances: &Instances,
    target: usize,
    mut model: Model,
    drawn: &Drawn,
    analysis: &Analysis,
) -> (Senses, Vec<Event>) {
    let (request, upkeep) = (&instances.request, analysis.method.upkeep());
    let previous = request.senses[target].as_deref();
    let named = previous.is_some_and(|senses| request.is_named(target, senses));
    if let Some(senses) = analysis.steady(request, target) {
        match steady::revise(senses, model, drawn, named, upkeep == Upkeep::KeepAndGrow) {
            Revision::Kept(senses, events) => return (*senses, events),
            Revision::Replaced(fresh) => model = *fresh,
        }
    }
    let (mut senses, mut events) =
        carry_ids(previous, instances.target(target).clone(), model, &drawn.sample);
    if let (true, Some(previous)) = (named, previous) {
        protect_names(previous, &mut senses, &mut events, &drawn.sample, &request.names);
    }
    senses.first_questions = first_questions(&senses.model, drawn);
    let remembered = if upkeep == Upkeep::Refit { &Drawn::default() } else { drawn };
    senses.basis = Basis::new(analysis.settings_key, remembered);
    (senses, events)
}
