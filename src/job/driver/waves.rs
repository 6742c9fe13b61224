//! Takes the targets through the dataflow in waves, as many at a time as fit in memory.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use super::Driver;
use crate::Result;
use crate::corpus::instances::Targets;
use crate::dataflow::{Goal, Series, Wave};
use crate::target::Target;

/// Choosing the graphs' nodes beforehand costs about as much as one more wave, so it does not pay for this many.
const FEW_WAVES: usize = 2;
/// What each worker keeps of a node of a series: its word, its count and its spelling.
const NODE_BYTES: usize = 32;

impl<'a> Driver<'a> {
    /// Brings `targets` as far as `goal`, wave by wave, and calls `after` with the number done so far.
    pub fn analyse(
        &mut self,
        targets: &[Target],
        goal: &Goal,
        mut after: impl FnMut(&mut Driver<'a>, usize) -> Result<()>,
    ) -> Result<()> {
        let (plan, graph) = (self.plan, self.plan.analysis.needs.graph);
        let bytes = |nodes: usize| plan.analysis.bytes_per_target(nodes, plan.shape);
        let nodes = match graph {
            // Resident graphs change all the time, so their sizes are guessed. The PCA filter seldom leaves half of the nodes.
            Some(graph) if self.resident && graph.pca => graph.max_nodes / 2,
            Some(graph) => graph.max_nodes,
            None => 0,
        };
        let mut runs = self.pack(targets.len(), |_| bytes(nodes));
        let standing = self.resident && runs.len() == 1;
        if standing && self.known.wave.targets.list == targets {
            if matches!(goal, Goal::Labels(_)) {
                self.ask(self.known.request(goal.clone()))?;
            }
            return after(self, targets.len());
        }
        // A graph takes the square of its nodes, and most have far fewer than they may.
        let in_series = graph.is_some() && !self.resident && runs.len() > FEW_WAVES;
        if in_series {
            runs = self.pack(targets.len(), |_| bytes(0) + plan.shape.workers * nodes * NODE_BYTES);
        }
        for run in runs {
            self.close_wave()?;
            let (list, wave) = (&targets[run.clone()], self.wave_of(&targets[run.clone()], standing));
            if list.len() == targets.len() && !self.resident && plan.state.is_none() {
                self.slim_corpus(&wave.targets)?;
            }
            if !in_series {
                self.start_wave(wave, goal.clone())?;
                after(self, run.end)?;
                continue;
            }
            let series = Rc::new(self.choose_nodes(wave)?);
            for part in self.pack(list.len(), |target| bytes(series.nodes[target].words.len())) {
                self.close_wave()?;
                let wave = self.wave_of(&list[part.clone()], false);
                self.start_wave(Wave { series: Some((series.clone(), part.start)), ..wave }, goal.clone())?;
                after(self, run.start + part.end)?;
            }
        }
        if self.resident && !standing {
            self.close_wave()?;
        }
        Ok(())
    }

    fn wave_of(&self, targets: &[Target], standing: bool) -> Wave {
        Wave {
            targets: self.finder_of(targets),
            evidence_keys: targets.iter().map(|target| self.plan.evidence_key(target)).collect(),
            standing,
            series: None,
        }
    }

    /// These targets, with the way to find their posts.
    pub fn finder_of(&self, targets: &[Target]) -> Targets {
        Targets::new(targets.to_vec(), self.plan.settings.read.target_column.is_some())
    }

    fn start_wave(&mut self, wave: Wave, goal: Goal) -> Result<()> {
        let request = self.known.open(wave, goal);
        self.ask(request)
    }

    /// The targets of `wave` as a series.
    fn choose_nodes(&mut self, wave: Wave) -> Result<Series> {
        let targets = self.finder_of(&wave.targets.list);
        self.start_wave(wave, Goal::Nodes)?;
        let mut chosen: Vec<_> =
            self.engine.share(&self.outputs.nodes.take())?.into_iter().flatten().collect();
        chosen.sort_unstable_by_key(|(target, _)| *target);
        Ok(Series { targets, nodes: chosen.into_iter().map(|(_, nodes)| nodes).collect() })
    }

    /// The fewest runs of this many targets that each fit in memory, given the `bytes` that each target takes.
    fn pack(&self, targets: usize, bytes: impl Fn(usize) -> usize) -> Vec<Range<usize>> {
        let (mut runs, mut taken) = (Vec::<Range<usize>>::new(), 0);
        for target in 0..targets {
            match runs.last_mut() {
                Some(run) if taken + bytes(target) <= self.wave_room => run.end += 1,
                _ => {
                    runs.push(target..target + 1);
                    taken = 0;
                }
            }
            taken += bytes(target);
        }
        runs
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
        self.start_wave(Wave::default(), Goal::Senses)
    }
}
