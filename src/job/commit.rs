//! Saving each worker's share of the state, and making all shares the next commit.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Settings;
use super::driver::Driver;
use super::labels::Labelled;
use crate::Result;
use crate::corpus::{COUNTED, NO_TIME, Since};
use crate::dataflow::{Goal, Ledger, Meter};
use crate::input::Positions;
use crate::label::TargetFindings;
use crate::senses::Names;
use crate::store::{Manifest, SegmentEntry, StoredTarget};

/// What one worker has to say at the end of a job, or at a commit.
#[derive(Serialize, Deserialize)]
pub struct Share {
    segments: Vec<SegmentEntry>,
    targets: Vec<(String, StoredTarget)>,
    /// Whether any post has come or gone since the last commit, on any worker.
    corpus_changed: bool,
    pub window_end: i64,
    pub live: u64,
    pub distinct: u64,
    pub ledger: Ledger,
    pub meter: Meter,
    /// The passages that its process has put through the encoder, if it is that process's first worker.
    pub encoded: u64,
}

/// The next commit, all written but for its manifest.
pub struct Prepared {
    pub manifest: Manifest<Settings>,
    /// All the lines of events.jsonl.
    pub events: String,
    pub targets: BTreeMap<String, StoredTarget>,
}

/// Compacts and writes this worker's segments, if there is a state, and waits until all that it wrote is on disk.
pub fn save_share(driver: &mut Driver<'_>, labelled: &mut Labelled) -> Result<Share> {
    let (since, live) = (Meter::clock(), driver.engine.live());
    let (mut shard, corpus_changed, mut entries) =
        (live.shard.clone(), live.changed(Since::Commit), Vec::new());
    drop(live);
    if let Some(segments) = &mut driver.segments {
        (shard, entries) = segments.save(shard)?;
        shard.has_history = true;
    }
    let (window_end, live, distinct) = (shard.window_end, shard.live_posts()?, shard.count(COUNTED));
    driver.engine.meter().charge("saving", since);
    if driver.resident {
        driver.edit.replacement = Some(shard);
        driver.ask(driver.known.request(Goal::Senses))?;
        driver.engine.take_arrived();
    } else {
        driver.release_corpus(shard)?;
    }
    let mut targets = Vec::new();
    for saved in labelled.saved.drain(..) {
        saved.file.sync()?;
        targets.extend(saved.targets);
    }
    let (ledger, meter) = (driver.ledger.clone(), driver.engine.meter().clone());
    let is_first = driver.engine.index().is_multiple_of(driver.plan.shape.workers);
    let encoded = match &driver.plan.analysis.encoder {
        Some(encoder) if is_first => encoder.encoded(),
        _ => 0,
    };
    Ok(Share {
        segments: entries,
        targets,
        corpus_changed,
        window_end,
        live,
        distinct,
        ledger,
        meter,
        encoded,
    })
}

/// At worker 0 of a job with a state: writes the senses, the events and the list of targets.
pub fn prepare(
    driver: &mut Driver<'_>,
    shares: &[Share],
    labelled: &mut Labelled,
    names: &Names,
    positions: Positions,
) -> Result<Option<Prepared>> {
    let (Some(state), Some(last)) = (&driver.plan.state, driver.known.checkpoint.clone()) else {
        return Ok(None);
    };
    let mut targets = last.targets.clone();
    if shares[0].corpus_changed || labelled.replaced_any {
        targets = shares.iter().flat_map(|share| share.targets.iter().cloned()).collect();
        for (name, stored) in &mut targets {
            stored.labels = labelled.blocks.remove(name).unwrap_or_default();
            if driver.plan.parts {
                stored.labels_key = None;
            }
        }
    }
    for (target, counts) in driver.plan.named.iter().zip(labelled.spellings.drain(..)) {
        if let Some(stored) = targets.get_mut(&target.name) {
            stored.spellings = Some(counts);
        }
    }
    forget_dropped(driver, &labelled.findings);
    let mut manifest = Manifest {
        settings: Some(driver.plan.settings_to_remember()),
        reading: Some(driver.plan.reading.clone()),
        names: names.clone(),
        rules: driver.teaching.rules.clone(),
        window_end: Some(shares[0].window_end).filter(|end| *end != NO_TIME),
        live_posts: shares.iter().map(|share| share.live).sum(),
        positions,
        segments: shares.iter().flat_map(|share| share.segments.iter().cloned()).collect(),
        ..Manifest::default()
    };
    let (known, checkpoint) = (&driver.known, last.with(targets));
    let events = state.store().prepare(
        &mut manifest,
        &known.senses,
        !known.uncommitted.is_empty(),
        &known.events,
        &checkpoint,
    )?;
    Ok(Some(Prepared { manifest, events, targets: checkpoint.targets }))
}

/// Keeps the ids of targets that are no longer followed, but not their words, which no deletion would reach.
fn forget_dropped(driver: &mut Driver<'_>, current: &[TargetFindings]) {
    for (name, senses) in &mut driver.known.senses {
        let is_dropped = current.binary_search_by_key(&name, |target| &target.senses.target.name).is_err();
        if !is_dropped {
            continue;
        }
        let bare = senses.untaught().bare();
        if bare != **senses {
            *senses = Arc::new(bare);
            driver.known.uncommitted.insert(name.clone());
        }
    }
}

/// Commits at worker 0. Every worker waits for that, erases its deleted rows, and goes on from the new commit.
pub fn commit(driver: &mut Driver<'_>, prepared: Option<Prepared>) -> Result<()> {
    let mut targets = BTreeMap::new();
    if let (Some(state), Some(prepared)) = (&driver.plan.state, prepared) {
        driver.engine.check()?;
        state.store().commit(prepared.manifest)?;
        if driver.resident {
            targets = prepared.targets;
        }
    }
    let targets = driver.engine.announce(&targets)?;
    if let (Some(state), Some(segments)) = (&driver.plan.state, &mut driver.segments) {
        let since = Meter::clock();
        let erased = segments.erase()?;
        driver.engine.meter().charge("saving", since);
        let erased = driver.engine.report(&erased)?.concat();
        state.store().record_erased(erased)?;
    }
    let known = &mut driver.known;
    known.checkpoint = known.checkpoint.as_ref().map(|last| Rc::new(last.with(targets)));
    known.committed_names = known.all_names(&known.names);
    known.uncommitted.clear();
    known.events.clear();
    Ok(())
}

/// Commits only the posts that a stream has brought since the last commit, as they came.
///
/// It takes no longer than writing them, so a process that is told to stop does it first. If the process
/// is then killed before its full commit, the next call settles and counts them.
pub fn store_posts(driver: &mut Driver<'_>, positions: Option<&Positions>) -> Result<()> {
    driver.engine.close_batch();
    driver.ask(driver.known.request(Goal::Senses))?;
    let (Some(state), Some(segments)) = (&driver.plan.state, &driver.segments) else { return Ok(()) };
    let arrived = driver.engine.take_arrived();
    let ours = arrived.iter().map(|segment| segments.save_unsettled(segment)).collect::<Result<Vec<_>>>()?;
    let (all, Some(positions)) = (driver.engine.report(&ours)?, positions) else { return Ok(()) };
    let (mut store, reading) = (state.store(), Some(driver.plan.reading.clone()));
    let mut next = store.manifest.clone();
    // A state that this call has to convert first can only be committed whole.
    if next.commit > 0 && (next.reading != reading || next.format == 1) {
        return Ok(());
    }
    next.unsettled.extend(all.concat());
    (next.settings, next.reading, next.positions) =
        (Some(driver.plan.settings_to_remember()), reading, positions.clone());
    store.commit_without_tidying(next)
}
