//! The targets that the dataflow is working on, and what each one's owner knows of it.
//!
//! Targets are taken in waves that fit in memory. A wave's first epoch counts everything; while the
//! wave stands, later epochs count only what changed.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::engine::Local;
use super::stage::Signal;
use crate::corpus::census::Census;
use crate::corpus::changes::Change;
use crate::corpus::instances::Targets;
use crate::corpus::sampling::Draw;
use crate::graph::{Edges, EgoGraph, Nodes, Sample};
use crate::induce::{EdgeScope, Method, Needs};
use crate::output::RowLabeller;
use crate::senses::Senses;

/// The PCA filter looks at this many of a target's posts at most.
const PCA_SAMPLE: usize = 50_000;
/// A method that wants no sample still gets one, to match its senses with earlier ones and to draw them.
const MATCHING_SAMPLE: usize = 1000;

/// How senses are found.
#[derive(Clone)]
pub struct Analysis {
    /// The method.
    pub method: Arc<dyn Method>,
    /// Whether records name their targets in a column.
    pub in_column: bool,
    /// How many of the commonest words [`Local::commonest`] is to know.
    pub top: Option<usize>,
}

impl Analysis {
    pub(super) fn draw(&self) -> Draw {
        match self.method.needs() {
            Needs { sample: Some(size), .. } => Draw { size, by_word_set: true },
            Needs { graph: Some(graph), .. } if graph.pca => Draw { size: PCA_SAMPLE, by_word_set: false },
            _ => Draw { size: MATCHING_SAMPLE, by_word_set: false },
        }
    }

    /// About how much memory one target takes while it is worked on.
    pub fn bytes_per_target(&self) -> usize {
        let graph = self.method.needs().graph.map_or(0, |graph| {
            let cells = (graph.max_nodes / if graph.pca { 2 } else { 1 }).pow(2);
            // Distances take a byte a cell, and so do the workers' counts of global edges.
            if graph.edges == EdgeScope::Global { 2 * cells } else { cells }
        });
        graph + self.draw().size.min(10_000) * 150 + (1 << 20)
    }
}

/// How posts are to be labelled in an epoch.
#[derive(Clone)]
pub struct Labelling {
    /// What labels and encodes the rows.
    pub rows: Arc<RowLabeller>,
    /// The worker that gets this worker's rows.
    pub writer: usize,
}

/// What a target's owner keeps of it.
#[derive(Default)]
pub struct Owned {
    /// Whether this epoch changed its evidence.
    pub touched: bool,
    pub sample: Arc<Sample>,
    /// How many of its posts have each word.
    pub census: Census,
    /// Its nodes as last chosen.
    pub nodes: Nodes,
    /// Changes that the graph has yet to take.
    pub edges: Vec<Edges>,
    pub graph: Option<EgoGraph>,
}

#[derive(Default)]
pub struct Wave {
    pub targets: Arc<Targets>,
    /// Whether this is the wave's first epoch.
    pub cold: bool,
    /// Whether other waves come before or after it.
    pub one_of_many: bool,
    pub labelling: Option<Labelling>,
    /// What this epoch changed for the targets in this worker's shard, by segment.
    pub changes: Vec<Change>,
    /// The targets that this worker owns, by number.
    pub owned: BTreeMap<usize, Owned>,
    /// Every target's current senses.
    pub senses: Vec<Option<Arc<Senses>>>,
}

impl Wave {
    pub fn new(targets: Targets, one_of_many: bool, index: usize, peers: usize) -> Wave {
        let count = targets.list.len();
        Wave {
            targets: Arc::new(targets),
            cold: true,
            one_of_many,
            owned: (index..count).step_by(peers).map(|target| (target, Owned::default())).collect(),
            senses: vec![None; count],
            ..Wave::default()
        }
    }

    pub fn own(&mut self, target: usize) -> &mut Owned {
        self.owned.get_mut(&target).expect("mail about a target goes to its owner")
    }

    /// The targets that this epoch changed in this worker's shard, in order.
    pub fn changed_targets(&self) -> Vec<usize> {
        let mut targets: Vec<usize> = self.changes.iter().map(|change| change.target).collect();
        targets.sort_unstable();
        targets.dedup();
        targets
    }
}

impl Local {
    /// The worker that finds a target's senses.
    pub fn owner(&self, target: usize) -> usize {
        target % self.peers
    }

    /// Whether the wave is to be kept current through many small epochs.
    pub(super) fn wave_stands(&self) -> bool {
        self.shard.resident && !self.wave.one_of_many
    }
}

/// Finds the rows that began or ceased to count for each target.
pub fn instances(settled: Signal<'_>) -> Signal<'_> {
    settled.gather("instances", |Local { wave, shard, .. }, _, _| {
        wave.changes.clear();
        wave.owned.values_mut().for_each(|owned| owned.touched = wave.cold);
        for (segment, held) in shard.held.iter_mut().enumerate().filter(|_| !wave.targets.list.is_empty()) {
            wave.changes.extend(wave.targets.changes(segment, held, wave.cold)?);
        }
        Ok(())
    })
}
