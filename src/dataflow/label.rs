//! Labels every live post where it lies, and brings the rows and the findings to their writers.

use std::collections::BTreeMap;

use super::engine::Local;
use super::stage::{Outbox, Signal};
use crate::Result;
use crate::label::{Block, Tally};
use crate::label::{Picture, TargetFindings};

/// In an epoch that labels: leaves [`Labels`] with each writer, and the findings with worker 0.
pub fn labels(senses: Signal<'_>) -> Signal<'_> {
    let plan = |local: &mut Local, _| {
        local.tallies = vec![Tally::default(); local.wave.senses.len()];
        Ok(local.wave.labelling.iter().flat_map(|_| 0..local.shard.held.len()).collect())
    };
    let labelled = senses.in_steps("labels", plan, label).apply(
        "labels",
        |local, (target, run): (usize, Vec<Block>)| {
            local.labels.get_or_insert_default().add(target, run, &mut local.shard.stash)
        },
    );
    labelled
        .gather("findings", |local, _, out| {
            let tallies = std::mem::take(&mut local.tallies).into_iter().enumerate();
            tallies
                .filter(|(_, tally)| !tally.is_empty())
                .for_each(|letter| out.send(local.owner(letter.0), letter));
            Ok(())
        })
        .gather("findings", |Local { wave, .. }, tallies, out| {
            let mut merged = BTreeMap::<usize, Tally>::new();
            tallies.into_iter().for_each(|(target, tally)| merged.entry(target).or_default().merge(tally));
            for (target, owned) in wave.owned.iter().filter(|_| wave.labelling.is_some()) {
                let senses = wave.senses[*target].clone().expect("a wave's first epoch finds all its senses");
                let picture = Picture::new(&senses, &owned.sample);
                out.send(0, merged.remove(target).unwrap_or_default().findings(senses, picture));
            }
            Ok(())
        })
        .apply("findings", |local, findings: TargetFindings| {
            local.findings.push(findings);
            Ok(())
        })
}

fn label(local: &mut Local, segment: usize, out: &mut Outbox<(usize, Vec<Block>)>) -> Result<()> {
    let Local { wave, shard, tallies, .. } = local;
    let labelling = wave.labelling.as_ref().expect("only then are there tasks");
    let held = &shard.held[segment];
    let opened = held.segment.open()?;
    let mut view = opened.view();
    view.ids.expect_reads(held.instances.as_ref().map_or(0, |instances| instances.rows.values.len()));
    for (target, (senses, tally)) in wave.senses.iter().flatten().zip(tallies).enumerate() {
        let run = labelling.rows.label(senses, held, &view, held.instances_of(target), tally)?;
        if !run.is_empty() {
            out.send(labelling.writer, (target, run));
        }
    }
    Ok(())
}
