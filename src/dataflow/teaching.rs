//! Lays what the user has taught over the senses that were found.
//!
//! An answered post need not be in its target's sample, so every worker looks for it in its shard.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use timely::dataflow::operators::Concat;

use super::collection::Collection;
use super::instances::{Activity, Instances};
use super::operator::Operator;
use super::{Analysis, Context, Found, Stream};
use crate::corpus::LIVE;
use crate::corpus::sampling::Drawn;
use crate::induce::Gathered;
use crate::senses::taught::{Material, teach};
use crate::teach::matching::{Candidate, Search};
use crate::text::{Analyzer, Reading};

/// Whether a target must learn its lesson in this epoch, and so needs its evidence.
pub fn is_due(instances: &Instances, target: usize) -> bool {
    let request = &instances.request;
    let Some(lesson) = &request.lessons[target] else { return false };
    let Some(taught) = request.taught[target].as_ref().and_then(|senses| senses.taught.as_ref()) else {
        return true;
    };
    // A post that is a copy of another comes and goes with no activity.
    let may_have_come = !taught.unknown_answers.is_empty() && instances.live.changed(request.since(target));
    taught.lesson != lesson.key || instances.activity[target] != Activity::Quiet || may_have_come
}

/// The senses that changed, with those of taught targets as their lessons make them.
pub fn apply<'s>(
    context: &Context<'s>,
    instances: &Stream<'s, Rc<Instances>>,
    found: Stream<'s, Arc<Found>>,
    evidence: Stream<'s, (usize, Gathered)>,
    samples: &Collection<'s, usize, Drawn>,
    reading: Reading,
    analysis: &Analysis,
) -> Stream<'s, Arc<Found>> {
    let (evidence, wanted) = of_taught_targets(context, instances.clone(), evidence);
    let candidates = search(context, instances.clone(), wanted);

    let (index, encoder) = (context.index, analysis.encoder.clone());
    let mut operator = Operator::new("teaching", context);
    let (mut instances, mut found) = (operator.input(instances.clone()), operator.input(found));
    let (mut evidence, mut candidates) = (operator.input(evidence), operator.input(candidates));
    let mut samples = operator.reader(samples.clone());
    let (mut untaught_output, untaught) = operator.output();
    let (mut taught_output, taught) = operator.exchange();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let instances = instances.one().await;
            let request = &instances.request;
            samples.update().await;
            let mut news = BTreeMap::new();
            while let Some(found) = found.next().await {
                if request.lessons[found.target].is_none() && request.taught[found.target].is_none() {
                    untaught_output.give(found);
                } else if instances.owner(found.target) == index {
                    news.insert(found.target, found);
                }
            }
            let mut evidence: BTreeMap<usize, Gathered> = evidence.all().await.into_iter().collect();
            let mut by_target = BTreeMap::<usize, Vec<Candidate>>::new();
            while let Some((target, candidates)) = candidates.next().await {
                by_target.entry(target).or_default().extend(candidates);
            }
            for target in instances.owned() {
                let (previous, news) = (request.taught[target].as_deref(), news.remove(&target));
                let newest = news.as_ref().map(|found| &found.senses).or(request.senses[target].as_ref());
                let Some(found) = newest else { continue };
                let senses = match (&request.lessons[target], evidence.remove(&target)) {
                    (Some(lesson), Some(gathered)) => {
                        let material = Material {
                            lesson,
                            candidates: &by_target.remove(&target).unwrap_or_default(),
                            gathered: &gathered,
                            encoder: encoder.as_deref(),
                            drawn: samples.get(target).expect("every owned target has a sample"),
                        };
                        Arc::new(teach(found, previous, &material, &mut Analyzer::new(&reading))?)
                    }
                    (None, _) if previous.is_some() => found.clone(),
                    _ => continue,
                };
                if previous != Some(&senses) {
                    let mut events = news.map(|found| found.events.clone()).unwrap_or_default();
                    events.extend(senses.taught_events(previous));
                    taught_output.broadcast(Arc::new(Found { target, senses, events }));
                }
                epochs.pause().await;
            }
        }
    });
    untaught.concat(taught)
}

/// The evidence of the targets that have a lesson, and their numbers at every worker.
fn of_taught_targets<'s>(
    context: &Context<'s>,
    instances: Stream<'s, Rc<Instances>>,
    evidence: Stream<'s, (usize, Gathered)>,
) -> (Stream<'s, (usize, Gathered)>, Stream<'s, usize>) {
    let mut operator = Operator::new("teaching", context);
    let (mut instances, mut evidence) = (operator.input(instances), operator.input(evidence));
    let (mut evidence_output, taught_evidence) = operator.output();
    let (mut wanted_output, wanted) = operator.exchange();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let instances = instances.one().await;
            while let Some((target, gathered)) = evidence.next().await {
                if instances.request.lessons[target].is_some() {
                    evidence_output.give((target, gathered));
                    wanted_output.broadcast(target);
                }
            }
        }
    });
    (taught_evidence, wanted)
}

/// Sends the owner of each `wanted` target the live posts that its answers may mean.
fn search<'s>(
    context: &Context<'s>,
    instances: Stream<'s, Rc<Instances>>,
    wanted: Stream<'s, usize>,
) -> Stream<'s, (usize, Vec<Candidate>)> {
    let mut operator = Operator::new("teaching", context);
    let (mut instances, mut wanted) = (operator.input(instances), operator.input(wanted));
    let (mut output, candidates) = operator.exchange();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let (instances, wanted) = (instances.one().await, wanted.all().await);
            if wanted.is_empty() {
                continue;
            }
            let lesson = |target: usize| instances.request.lessons[target].as_deref().expect("it is taught");
            let mut searches: Vec<Search<'_>> =
                wanted.iter().map(|&target| Search::new(lesson(target))).collect();
            for segment in instances.segments() {
                let (all, opened) = (instances.rows_in(segment)?, segment.segment.open()?);
                let view = opened.view();
                for (&target, search) in wanted.iter().zip(&mut searches) {
                    let rows = all.of(target).iter().map(|&row| row as usize);
                    for row in rows.filter(|&row| segment.marks()[row] & LIVE != 0) {
                        search.offer(&view, row)?;
                    }
                }
            }
            for (target, search) in wanted.into_iter().zip(searches) {
                output.send(instances.owner(target), (target, search.candidates));
            }
        }
    });
    candidates
}
