//! From evidence to senses: starts the method on each touched target, runs the medoid loop,
//! and tells every worker the new senses.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use super::engine::Local;
use super::medoids::{self, Round, SpaceUpdate};
use super::stage::{Outbox, Signal};
use super::wave::{self, Analysis};
use super::{edges, ego, sample, thesaurus};
use crate::corpus::census::Census;
use crate::induce::Evidence;
use crate::senses::Senses;
use crate::senses::matching::{Event, carry_ids};

/// Brings the senses of the wave's targets up to date with a settled corpus.
pub fn senses<'s>(settled: Signal<'s>, analysis: &Analysis) -> Signal<'s> {
    let needs = analysis.method.needs();
    let instances = wave::instances(settled.clone());
    let sample_is_evidence = needs.sample.is_some() || needs.graph.is_some_and(|graph| graph.pca);
    let sampled = sample_is_evidence.then(|| sample::samples(instances.clone(), analysis.draw()));

    let mut gathered = sampled.clone().unwrap_or(instances.clone());
    if let Some(graph) = needs.graph {
        gathered = gathered.after(&edges::edges(ego::nodes(instances, sampled.as_ref(), graph), graph));
    }
    if needs.thesaurus {
        gathered = thesaurus::thesaurus(settled, &gathered);
    }

    let (for_start, mut looping) = (analysis.clone(), BTreeMap::new());
    let starts = gathered.gather("graphs", move |local, _, out| {
        start(local, &for_start, &mut looping, out);
        Ok(())
    });
    let modelled = medoids::cluster(starts).gather("models", |local, mut clusters, _| {
        local.clustered_at = Some(Instant::now());
        clusters.sort_by_key(|(key, _)| *key);
        let mut clusters = clusters.into_iter().map(|(_, clusters)| clusters);
        for (target, induction) in std::mem::take(&mut local.inductions) {
            let clusters: Vec<_> = clusters.by_ref().take(induction.spaces.len()).collect();
            local.models.push((target, (induction.finish)(&clusters)));
        }
        Ok(())
    });
    // A sample that only serves to match ids need not hold up the loop.
    let matchable = if sample_is_evidence { modelled } else { sample::samples(modelled, analysis.draw()) };
    matchable
        .gather("sense ids", |local, _, out| {
            for (number, model) in std::mem::take(&mut local.models) {
                let target = local.wave.targets.list[number].clone();
                let previous = local.known.get(&target.name).map(Arc::as_ref);
                let (senses, events) = carry_ids(previous, target, model, &local.wave.owned[&number].sample);
                out.broadcast((number, Arc::new(senses), events));
            }
            Ok(())
        })
        .gather("sense ids", |local, mut news: Vec<(usize, Arc<Senses>, Vec<Event>)>, _| {
            news.sort_by_key(|news| news.0);
            for (number, senses, events) in news {
                local.known.insert(senses.target.name.clone(), senses.clone());
                local.wave.senses[number] = Some(senses);
                local.events.extend(events);
            }
            Ok(())
        })
}

/// Starts the method on each touched target, and swaps its spaces for those that `looping` has in the loop.
fn start(
    local: &mut Local,
    analysis: &Analysis,
    looping: &mut BTreeMap<usize, Vec<Round>>,
    out: &mut Outbox<SpaceUpdate>,
) {
    let (needs, resident) = (analysis.method.needs(), local.keeps_intersections());
    let Local { index, epoch, wave, meanings, shard, inductions, .. } = local;
    let mut update = |target: usize, rounds: &[Round], diff| {
        for (space, start) in rounds.iter().enumerate() {
            out.send(*index, SpaceUpdate { key: (target, space), start: start.clone(), epoch: *epoch, diff });
        }
    };
    if wave.cold {
        std::mem::take(looping).into_iter().for_each(|(target, rounds)| update(target, &rounds, -1));
    }
    for (&target, owned) in wave.owned.iter_mut().filter(|(_, owned)| owned.touched) {
        if needs.graph.is_some() {
            owned.update_graph(resident);
        }
        let induction = analysis.method.induce(Evidence {
            graph: owned.graph.as_mut(),
            sample: needs.sample.map(|_| owned.sample.clone()),
            thesaurus: meanings.thesaurus.clone(),
        });
        if !shard.resident {
            (owned.graph, owned.census) = (None, Census::default());
        }
        let rounds: Vec<Round> = induction.spaces.iter().map(|space| (*epoch, space.start())).collect();
        update(target, &rounds, 1);
        update(target, &looping.insert(target, rounds).unwrap_or_default(), -1);
        inductions.insert(target, induction);
    }
}
