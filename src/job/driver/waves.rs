//! Takes the targets through the dataflow in waves, as many at a time as fit in memory.

use std::sync::Arc;

use super::Driver;
use crate::Result;
use crate::corpus::instances::Targets;
use crate::dataflow::{Goal, Wave};
use crate::target::Target;

/// Counting the graphs' nodes costs about as much as one more wave, so it does not pay for this many.
const FEW_WAVES: usize = 2;

impl<'a> Driver<'a> {
    /// Brings `targets` as far as `goal`, wave by wave, and calls `after` with the number done so far.
    pub fn analyse(
        &mut self,
        targets: &[Target],
        goal: &Goal,
        mut after: impl FnMut(&mut Driver<'a>, usize) -> Result<()>,
    ) -> Result<()> {
        let waves = self.waves(targets)?;
        let standing = self.resident && waves.len() == 1;
        if standing && self.known.wave.targets.list == targets {
            if matches!(goal, Goal::Labels(_)) {
                self.ask(self.known.request(goal.clone()))?;
            }
            return after(self, targets.len());
        }
        let mut done = 0;
        for list in &waves {
            self.close_wave()?;
            let wave = self.wave_of(list, standing);
            if waves.len() == 1 && !self.resident && self.plan.state.is_none() {
                self.slim_corpus(&wave.targets)?;
            }
            let request = self.known.open(wave, goal.clone());
            self.ask(request)?;
            done += list.len();
            after(self, done)?;
        }
        if self.resident && !standing {
            self.close_wave()?;
        }
        Ok(())
    }

    fn wave_of(&self, targets: &[Target], standing: bool) -> Wave {
        Wave {
            targets: Targets::new(targets.to_vec(), self.plan.settings.read.target_column.is_some()),
            evidence_keys: targets.iter().map(|target| self.plan.evidence_key(target)).collect(),
            standing,
        }
    }

    /// Cuts `targets` into waves that fit in memory.
    ///
    /// A graph takes the square of its nodes, and most have far fewer than they may. Every wave reads
    /// the whole corpus, so where there would be many, the nodes are counted first.
    fn waves<'t>(&mut self, targets: &'t [Target]) -> Result<Vec<&'t [Target]>> {
        let Some(graph) = self.plan.analysis.needs.graph else { return Ok(self.pack(targets, |_| 0)) };
        if self.resident {
            // Its graphs change all the time. The PCA filter seldom leaves half of the nodes.
            return Ok(self.pack(targets, |_| graph.max_nodes / if graph.pca { 2 } else { 1 }));
        }
        let cautious = self.pack(targets, |_| graph.max_nodes);
        if cautious.len() <= FEW_WAVES {
            return Ok(cautious);
        }
        let mut sizes = Vec::new();
        for list in self.pack(targets, |_| 0) {
            let request = self.known.open(self.wave_of(list, false), Goal::Sizes);
            self.ask(request)?;
            let mut counted = self.engine.share(&self.outputs.sizes.take())?.concat();
            counted.sort_unstable();
            sizes.extend(counted.into_iter().map(|(_, nodes)| nodes));
            self.close_wave()?;
        }
        Ok(self.pack(targets, |target| sizes[target]))
    }

    /// The fewest runs of `targets` that each fit in memory, given how many `nodes` each target's graph has.
    fn pack<'t>(&self, targets: &'t [Target], nodes: impl Fn(usize) -> usize) -> Vec<&'t [Target]> {
        let (mut waves, mut first, mut bytes) = (Vec::new(), 0, 0);
        for target in 0..targets.len() {
            let needs = self.plan.analysis.bytes_per_target(nodes(target), self.plan.shape);
            if bytes + needs > self.wave_room && target > first {
                waves.push(&targets[first..target]);
                (first, bytes) = (target, 0);
            }
            bytes += needs;
        }
        if first < targets.len() {
            waves.push(&targets[first..]);
        }
        waves
    }

    /// Lets go of the ids and texts of the posts that have none of `targets`. A job that takes in no more
    /// posts has no further use for them, and they are often half of its memory.
    fn slim_corpus(&mut self, targets: &Targets) -> Result<()> {
        let mut shard = self.engine.live().shard.clone();
        for live in &mut shard.segments {
            let instances = live.instances(targets)?;
            // The slim segment is a copy for a moment, which must not outweigh what it saves.
            if instances.rows.values.len() * 2 > live.segment.rows() {
                continue;
            }
            let mut has_target = vec![false; live.segment.rows()];
            instances.rows.values.iter().for_each(|row| has_target[*row as usize] = true);
            if let Some(slim) = live.segment.slimmed(&has_target, &self.plan.memory) {
                live.segment = Arc::new(slim);
            }
        }
        self.edit.replacement = Some(shard);
        Ok(())
    }

    /// Retracts all evidence of the current wave, so that it need not share the memory with the next.
    pub fn close_wave(&mut self) -> Result<()> {
        if self.known.wave.targets.list.is_empty() {
            return Ok(());
        }
        let request = self.known.open(Wave::default(), Goal::Senses);
        self.ask(request)
    }
}
