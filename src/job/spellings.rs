//! Finds the forms that each named target took, and the spellings beside it.

use super::driver::Driver;
use crate::Result;
use crate::corpus::Since;
use crate::corpus::spelling::{Counts, Survey};
use crate::label::TargetFindings;

/// Misspellings are sought for this many of the targets that never occur.
const MOST_MISSING: usize = 100;

/// Adds their spellings to worker 0's `findings`, which are those of the named targets if there are any,
/// and returns all the counts for a state to keep. Where it has them, only what has changed is counted.
pub fn survey(driver: &mut Driver<'_>, findings: &mut [TargetFindings]) -> Result<Vec<Counts>> {
    let Driver { plan, engine, known, .. } = driver;
    let targets = &plan.named;
    if targets.is_empty() {
        return Ok(Vec::new());
    }
    let mut missing = vec![false; targets.len()];
    for at in (0..findings.len()).filter(|&at| findings[at].posts == 0).take(MOST_MISSING) {
        missing[at] = true;
    }
    let missing = engine.announce(&missing)?;
    let stored = |at: usize| {
        let stored = known.checkpoint.as_ref()?.targets.get(&targets[at].name)?;
        let counts = stored.spellings.as_ref()?;
        let is_alike =
            stored.evidence_key == plan.evidence_key(&targets[at]) && counts.is_missing == missing[at];
        if is_alike { Some(counts) } else { None }
    };

    let (amended, new): (Vec<usize>, Vec<usize>) = (0..targets.len()).partition(|&at| stored(at).is_some());
    let mut ours = vec![Counts::default(); targets.len()];
    for (chosen, since) in [(amended, Since::Commit), (new, Since::Start)] {
        let survey = Survey::new(targets, &chosen, &missing);
        for segment in &engine.live().shard.segments {
            survey.count(segment, since, &mut ours)?;
        }
    }

    let mut totals: Vec<Counts> =
        (0..findings.len()).map(|at| stored(at).cloned().unwrap_or_default()).collect();
    for theirs in engine.report(&ours)? {
        totals.iter_mut().zip(theirs).for_each(|(total, counts)| total.add(counts));
    }
    for ((found, total), is_missing) in findings.iter_mut().zip(&mut totals).zip(missing) {
        (found.spellings, total.is_missing) = (total.spellings(), is_missing);
    }
    Ok(totals)
}
