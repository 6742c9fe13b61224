//! Finds the forms that each named target took, and the spellings beside it.

use super::plan::Plan;
use crate::Result;
use crate::corpus::spelling::{Counts, Survey};
use crate::dataflow::Engine;
use crate::label::TargetFindings;

/// Adds their spellings to worker 0's `findings`, which are those of the named targets if there are any.
pub fn survey<R: Clone>(
    engine: &mut Engine<'_, R>,
    plan: &Plan,
    findings: &mut [TargetFindings],
) -> Result<()> {
    if plan.named.is_empty() {
        return Ok(());
    }
    let missing: Vec<usize> = (0..findings.len()).filter(|&at| findings[at].posts == 0).collect();
    let had_no_posts = plan.state.as_ref().is_none_or(|state| state.store().manifest.live_posts == 0);
    let (missing, is_thorough) = engine.announce(&(missing, had_no_posts))?;
    let (survey, mut counts) = (Survey::new(&plan.named, &missing, is_thorough), Counts::default());
    if survey.is_empty() {
        return Ok(());
    }
    for live in &engine.live().shard.segments {
        survey.count(live, &mut counts)?;
    }
    let parts = engine.report(&counts)?;
    for (target, found) in findings.iter_mut().enumerate() {
        found.spellings = Counts::spellings(&parts, target);
    }
    Ok(())
}
