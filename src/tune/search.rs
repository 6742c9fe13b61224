//! Scores many settings on many targets, and shares what settings have in common.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicI64, AtomicUsize, Ordering::Relaxed};

use hashbrown::HashMap;

use super::Criterion;
use super::gather::Corpus;
use super::trial::{Contexts, Trial};
use crate::induce::hubs::{Hubs, Ties};
use crate::induce::{Gathered, Method, MethodOptions};
use crate::text::Analyzer;
use crate::{Error, Result};

/// Scores are summed in fixed point, with this many units to 1, so the order in which threads add
/// does not matter.
const SCALE: f64 = (1_u64 << 30) as f64;

/// One setting of the grid.
struct Candidate {
    number: usize,
    method: std::sync::Arc<dyn Method>,
    hubs: Option<Hubs>,
}

/// Each setting's score by each criterion: the mean over the trials' scored instances.
pub fn search(
    corpus: &mut Corpus,
    trials: &[Trial],
    settings: &[MethodOptions],
    criteria: &[Criterion],
) -> Result<Vec<Vec<f64>>> {
    // Settings are grouped by the evidence that they need, and then by how they thin its graph.
    let mut families = BTreeMap::<String, BTreeMap<String, Vec<Candidate>>>::new();
    for (number, setting) in settings.iter().enumerate() {
        let (method, hubs) = (setting.build()?, setting.hub_method());
        let family = families.entry(format!("{:?}", method.needs())).or_default();
        let batch = family.entry(format!("{:?}", hubs.map(|hubs| hubs.thinning))).or_default();
        batch.push(Candidate { number, method, hubs });
    }
    let sums: Vec<Vec<AtomicI64>> =
        settings.iter().map(|_| criteria.iter().map(|_| 0.into()).collect()).collect();
    for family in families.into_values() {
        let batches: Vec<Vec<Candidate>> = family.into_values().collect();
        let needs = batches[0][0].method.needs();
        let gathered = corpus.gather(&batches[0][0].method)?;
        if let Some(trial) = trials.iter().find(|trial| !gathered.contains_key(&trial.target.name)) {
            let (file, name) = (corpus.inputs[0].display(), &trial.target.name);
            return Err(Error::Failed(format!(
                "{file}: no instance of {name:?} has a text; add some, or drop its rows"
            )));
        }
        let mut analyzer = Analyzer::new(&corpus.text.resolve(needs.text)?);
        let contexts: Vec<Contexts> = trials.iter().map(|trial| trial.read(&mut analyzer)).collect();
        in_parallel(corpus.workers, trials.len() * batches.len(), |task| {
            let (target, batch) = (task / batches.len(), &batches[task % batches.len()]);
            let trial = &trials[target];
            let weight = trial.scored().count() as f64 * SCALE;
            let scores =
                score_batch(batch, &gathered[&trial.target.name], trial, &contexts[target], criteria);
            for (candidate, scores) in batch.iter().zip(scores) {
                for (sum, score) in sums[candidate.number].iter().zip(scores) {
                    sum.fetch_add((score * weight).round() as i64, Relaxed);
                }
            }
        });
    }
    let weight = trials.iter().flat_map(Trial::scored).count() as f64 * SCALE;
    Ok(sums
        .into_iter()
        .map(|sums| sums.into_iter().map(|sum| sum.into_inner() as f64 / weight).collect())
        .collect())
}

/// The scores of settings that need the same evidence, and thin its graph alike.
fn score_batch(
    batch: &[Candidate],
    gathered: &Gathered,
    trial: &Trial,
    contexts: &Contexts,
    criteria: &[Criterion],
) -> Vec<Vec<f64>> {
    let score = |model| trial.score(&model, contexts, criteria);
    if let (Some(first), Some(graph)) = (batch[0].hubs, &gathered.graph) {
        let ties = Ties::new(graph, first.thinning);
        // Many settings choose the same hubs.
        let mut known = HashMap::new();
        let choices = batch.iter().filter_map(|candidate| candidate.hubs).map(|method| method.choose(&ties));
        let mut score_once = |hubs| {
            known
                .entry(hubs)
                .or_insert_with_key(|hubs: &Vec<u16>| score(Hubs::model(graph.nodes(), &ties, hubs)))
                .clone()
        };
        return choices.map(&mut score_once).collect();
    }
    // Distances are computed once and cached in the evidence. Working on a copy frees them when the
    // batch ends.
    let own = gathered.clone();
    batch.iter().map(|candidate| score(candidate.method.induce(own.evidence()).complete())).collect()
}

fn in_parallel(workers: usize, tasks: usize, work: impl Fn(usize) + Sync) {
    let next = AtomicUsize::new(0);
    let take_tasks = || {
        loop {
            let task = next.fetch_add(1, Relaxed);
            if task >= tasks {
                break;
            }
            work(task);
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..workers.min(tasks) {
            scope.spawn(take_tasks);
        }
    });
}
