//! Labels every post, writes the results, commits the state, and puts the results in place, in that order.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::Report;
use super::driver::Driver;
use super::plan::Plan;
use crate::Result;
use crate::corpus::{COUNTED, NO_TIME, spelling};
use crate::dataflow::{Engine, Labelling, Ledger, Meter};
use crate::induce::Sense;
use crate::input::{Account, Positions};
use crate::label::TargetFindings;
use crate::output::RowLabeller;
use crate::output::{Results, Staged, closing_table};
use crate::senses::{Names, Senses};
use crate::store::{Manifest, SegmentEntry, Stager};

/// Near spellings are sought for this many of the targets that never occur.
const MOST_MISSING: usize = 100;

/// What worker 0 knows of the work that led up to these results.
#[derive(Default)]
pub struct Occasion {
    pub account: Account,
    /// How far `watch` has read.
    pub positions: Option<Positions>,
    /// More for summary.json.
    pub summary: Map<String, Value>,
}

/// What one worker contributes.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct Part {
    segments: Vec<SegmentEntry>,
    live: u64,
    distinct: u64,
    ledger: Ledger,
    meter: Meter,
}

/// Returns the report at worker 0, and an empty one elsewhere.
pub fn publish(
    driver: &mut Driver<'_>,
    occasion: Occasion,
    stager: &mut Stager,
    show: &dyn Fn(usize, usize),
) -> Result<Report> {
    let plan = driver.plan;
    let index = driver.engine.local().index;
    let names = driver.engine.share(&driver.names)?.swap_remove(0);
    let writer = if plan.parts { plan.shape.process * plan.shape.workers } else { 0 };
    let (mut staged, mut unwritten) = (None, None);
    match plan.out.as_deref().filter(|_| index == writer).map(Staged::begin).transpose() {
        Ok(begun) => staged = begun,
        // Posts from a stream cannot be read again, so they are stored even if the results cannot be.
        Err(error) if occasion.positions.is_some() => unwritten = Some(error.to_string()),
        Err(error) => return Err(error),
    }
    label(driver, &names, writer, staged.as_mut(), show)?;
    let mut targets = std::mem::take(&mut driver.engine.local().findings);
    targets.sort_by(|a, b| a.senses.target.name.cmp(&b.senses.target.name));
    suggest_spellings(&mut driver.engine, &mut targets)?;

    let part = {
        let (since, local) = (Meter::clock(), &mut *driver.engine.local());
        stager.finish()?;
        let segments =
            driver.keeper.as_mut().map(|keeper| keeper.save(&mut local.shard, &plan.reading)).transpose()?;
        let (live, distinct) = (local.shard.live_posts()?, local.shard.count(COUNTED));
        local.meter.charge("saving", since, 0);
        Part {
            segments: segments.unwrap_or_default(),
            live,
            distinct,
            ledger: local.ledger.clone(),
            meter: local.meter.clone(),
        }
    };
    if !driver.engine.local().shard.resident {
        // Unmapping gigabytes takes as long as writing and syncing the results, so the two overlap.
        let done_with = std::mem::take(&mut driver.engine.local().shard.held);
        std::thread::spawn(move || drop(done_with));
    }
    if let Some(staged) = &mut staged
        && index > 0
    {
        // Worker 0 must not commit before it knows that every part of the labels is whole.
        staged.sync()?;
    }
    let parts = driver.engine.report(&part)?;
    let events = std::mem::take(&mut driver.engine.local().events);
    let mut report = Report::default();
    if index == 0 {
        report = Report { targets, account: occasion.account, unwritten, ..report };
        let mut summary = summarise(driver, &parts, &mut report);
        summary.extend(occasion.summary);
        report
            .notes
            .extend(names.unused(report.targets.iter().map(|target| &*target.senses)).into_iter().take(10));

        let mut store = plan.state.as_ref().map(|state| state.store());
        let mut commit = None;
        if let Some(store) = &store {
            let mut local = driver.engine.local();
            forget_dropped(&mut local.known, &report.targets);
            let mut settings = plan.settings.clone();
            settings.output.names = None;
            let mut next = Manifest {
                settings: Some(settings),
                reading: Some(plan.reading.clone()),
                names: names.clone(),
                window_end: Some(local.window_end).filter(|end| *end != NO_TIME),
                live_posts: parts.iter().map(|part| part.live).sum(),
                positions: occasion.positions.unwrap_or_else(|| store.manifest.positions.clone()),
                segments: parts.into_iter().flat_map(|part| part.segments).collect(),
                ..Manifest::default()
            };
            next.positions.remember(&report.account);
            commit = Some((store.prepare(&mut next, &local.known, &events)?, next));
        }
        let results = Results {
            settings: plan.shown_settings(),
            reading: &plan.reading,
            target_column: plan.settings.read.target_column.as_deref(),
            targets: &report.targets,
            names: &names,
            options: &plan.settings.output,
            summary: summary.into(),
            events: commit.as_ref().map(|(events, _)| events.as_str()),
            ranked: plan.analysis.top.is_some(),
        };
        staged.as_mut().map(|staged| staged.write(&results)).transpose()?;
        report.table = closing_table(&results);
        driver.engine.check()?;
        store.as_mut().zip(commit).map(|(store, (_, next))| store.commit(next)).transpose()?;
    }
    // No part of the labels is put in place before the commit.
    driver.engine.share(&())?;
    staged.map(Staged::publish).transpose()?;
    Ok(report)
}

/// Keeps the ids of targets that are no longer followed, but not their words, which no deletion would reach.
fn forget_dropped(known: &mut BTreeMap<String, Arc<Senses>>, current: &[TargetFindings]) {
    for (name, senses) in known {
        if current.binary_search_by_key(&name, |target| &target.senses.target.name).is_err() {
            Arc::make_mut(senses).model.senses.fill(Sense::default());
        }
    }
}

/// Labels all targets. The `writer` has the staged results, and writes the labels there.
fn label(
    driver: &mut Driver<'_>,
    names: &Names,
    writer: usize,
    staged: Option<&mut Staged>,
    show: &dyn Fn(usize, usize),
) -> Result<()> {
    let Plan { settings, shape, parts, .. } = driver.plan;
    let mut file = None;
    if let Some(staged) = staged {
        file = Some(staged.labels(&settings.output, names, parts.then_some(shape.process))?);
        staged.expect_parts(&settings.output, if *parts { shape.processes } else { 0 });
    }
    let labelling = Labelling { rows: Arc::new(RowLabeller::new(&settings.output, names)), writer };
    let targets = driver.targets()?;
    show(0, targets.len());
    driver.analyse(&targets, Some(&labelling), |engine, done| {
        let (since, labels) = (Meter::clock(), engine.local().labels.take());
        if let Some((labels, file)) = labels.zip(file.as_mut()) {
            labels.write(shape.workers, |rows| file.write_encoded(rows))?;
            engine.local().meter.charge("writing", since, 0);
        }
        show(done, targets.len());
        Ok(())
    })?;
    file.map_or(Ok(()), |file| file.finish())
}

fn suggest_spellings(engine: &mut Engine<'_>, targets: &mut [TargetFindings]) -> Result<()> {
    let mut missing: Vec<_> =
        targets.iter_mut().filter(|target| target.posts == 0).take(MOST_MISSING).collect();
    let names: Vec<String> = missing.iter().map(|target| target.senses.target.name.clone()).collect();
    let names = engine.share(&names)?.swap_remove(0);
    let near = spelling::near_words(&engine.local().shard, &names)?;
    let near = engine.report(&near)?;
    missing
        .iter_mut()
        .enumerate()
        .for_each(|(name, target)| target.near_spellings = spelling::commonest(&near, name));
    Ok(())
}

/// Adds to `report` what the ledger has to say.
pub fn note_ledger(ledger: &Ledger, report: &mut Report) {
    report.refused += ledger.refused_deletions;
    if ledger.refused_deletions > 0 {
        report.notes.push(format!(
            "{} deletions were refused, as each matches several different posts: {}; give those posts ids of their own",
            ledger.refused_deletions,
            ledger.refused_ids.join(", ")
        ));
    }
    if ledger.kept_out > 0 {
        report
            .notes
            .push(format!("{} posts were kept out, as their ids were deleted earlier", ledger.kept_out));
    }
    if ledger.sharing_an_id > 0 {
        report.notes.push(format!(
            "{} different posts share an id with another, and are all kept; if that is not meant, see --id-column",
            ledger.sharing_an_id
        ));
    }
}

fn summarise(driver: &Driver<'_>, parts: &[Part], report: &mut Report) -> Map<String, Value> {
    let Driver { plan, resumed_chunks, .. } = *driver;
    let window_end = driver.engine.local().window_end;
    let ledger = Ledger::sum(parts.iter().map(|part| part.ledger.clone()));
    report.notes.extend(plan.notes.iter().cloned());
    note_ledger(&ledger, report);
    if let Some(ids) = plan.state.as_ref().map(|state| state.removed.len()).filter(|ids| *ids > 0) {
        report.notes.push(format!("--remove named {ids} ids, and {} posts were deleted", ledger.deleted));
    }
    if let Some(span) = plan.settings.window.filter(|_| ledger.expired > 0) {
        let end =
            jiff::Timestamp::from_second(window_end).map_or(String::new(), |end| format!(" up to {end}"));
        report.notes.push(format!(
            "{} posts are older than the window of {span}{end}, and were left out",
            ledger.expired
        ));
    }
    report.notes.extend(
        (resumed_chunks > 0).then(|| "resumed from the input that an earlier try had staged".to_owned()),
    );
    report.meters = parts.iter().map(|part| part.meter.clone()).collect();
    let seconds = |time: std::time::Duration| Value::from(time.as_millis() as f64 / 1000.0);
    let stages = Meter::sum(&report.meters).0;
    let mut posts = Map::new();
    posts.insert("live".into(), parts.iter().map(|part| part.live).sum::<u64>().into());
    posts.insert("distinct".into(), parts.iter().map(|part| part.distinct).sum::<u64>().into());
    posts.extend(crate::induce::given(&ledger));
    posts.retain(|name, _| !["undated", "retracted"].contains(&name.as_str()));
    let timings = json!({
        "seconds": seconds(plan.started.elapsed()),
        "workers": parts.len(),
        "resumed_chunks": resumed_chunks,
        "bytes_exchanged": stages.values().map(|cost| cost.bytes).sum::<u64>(),
        "processor_seconds": stages.iter().map(|(stage, cost)| (stage.clone(), seconds(cost.busy))).collect::<Map<_, _>>(),
    });
    Map::from_iter([
        ("input".into(), report.account.summary()),
        ("posts".into(), posts.into()),
        ("timings".into(), timings),
    ])
}
