//! What each stage costs one worker.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The cost of one stage.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct StageCost {
    /// Processor time.
    pub busy: Duration,
    /// Bytes sent to other workers, as they would cross a network.
    pub bytes: u64,
    /// What it worked on: rows counted or labelled, neighbourhoods compared anew, or passes of the medoid loop.
    pub items: u64,
}

/// The cost of each stage, by its name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Meter(pub BTreeMap<String, StageCost>);

impl Meter {
    /// The processor time that this thread has used, which other threads on its core do not inflate.
    pub fn clock() -> Duration {
        cpu_time::ThreadTime::now().as_duration()
    }

    /// Charges a stage with the time since the [`Meter::clock`] showed `since`.
    pub fn charge(&mut self, stage: &str, since: Duration) {
        self.add(stage, StageCost { busy: Meter::clock() - since, ..StageCost::default() });
    }

    /// Adds to a stage's cost.
    pub fn add(&mut self, stage: &str, cost: StageCost) {
        let sum = self.0.entry(stage.to_owned()).or_default();
        sum.busy += cost.busy;
        sum.bytes += cost.bytes;
        sum.items += cost.items;
    }

    /// The processor time of all stages.
    pub fn busy(&self) -> Duration {
        self.0.values().map(|cost| cost.busy).sum()
    }

    /// The meters of several workers together.
    pub fn sum(meters: &[Meter]) -> Meter {
        let mut sum = Meter::default();
        meters.iter().flat_map(|meter| &meter.0).for_each(|(stage, cost)| sum.add(stage, *cost));
        sum
    }
}
