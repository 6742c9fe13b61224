//! Finds the forms that each named target took, and the spellings beside it.

use crate::Result;
use crate::corpus::LIVE;
use crate::corpus::spelling::{Counts, Survey};
use crate::dataflow::Engine;
use crate::label::TargetFindings;
use crate::target::Target;

/// Adds their spellings to worker 0's `findings`, which are those of the `named` targets if there are any.
pub fn survey<R: Clone>(
    engine: &mut Engine<'_, R>,
    named: &[Target],
    findings: &mut [TargetFindings],
) -> Result<()> {
    if named.is_empty() {
        return Ok(());
    }
    let missing: Vec<usize> = (0..findings.len()).filter(|&at| findings[at].posts == 0).collect();
    let (survey, mut counts) = (Survey::new(named, &engine.announce(&missing)?), Counts::default());
    for live in &engine.live().shard.segments {
        survey.count(&live.segment.open()?.view(), |row| live.marks()[row] & LIVE != 0, &mut counts)?;
    }
    let parts = engine.report(&counts)?;
    for (target, found) in findings.iter_mut().enumerate() {
        found.spellings = Counts::spellings(&parts, target);
    }
    Ok(())
}
