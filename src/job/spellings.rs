//! Finds what the user may have meant by a target that never occurs.

use crate::Result;
use crate::corpus::{COUNTED, spelling};
use crate::dataflow::Engine;
use crate::label::TargetFindings;

/// Near spellings are sought for this many of the targets that never occur.
const MOST_MISSING: usize = 100;

/// Gives those of worker 0's `targets` that have no posts the words of the corpus that are spelled much like them.
pub fn suggest<R: Clone>(engine: &mut Engine<'_, R>, targets: &mut [TargetFindings]) -> Result<()> {
    let mut missing: Vec<_> =
        targets.iter_mut().filter(|target| target.posts == 0).take(MOST_MISSING).collect();
    let names: Vec<String> = missing.iter().map(|target| target.senses.target.name.clone()).collect();
    let names = engine.announce(&names)?;
    if names.is_empty() {
        return Ok(());
    }
    let mut near = Vec::new();
    for live in &engine.live().shard.segments {
        near.push(spelling::near_words_in(&live.segment.open()?.view(), live.rows(COUNTED), &names));
    }
    let near = engine.report(&near)?.concat();
    for (name, target) in missing.iter_mut().enumerate() {
        target.near_spellings = spelling::commonest(&near, name);
    }
    Ok(())
}
