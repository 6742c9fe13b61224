//! Labels every post, writes the results, commits the state, and puts the results in place, in that order.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::driver::Driver;
use super::folder::ResultsFolder;
use super::{Report, commit, labels, spellings, summary, vectors};
use crate::Result;
use crate::input::{Account, Positions};
use crate::label::TargetFindings;
use crate::output::{Ranking, Results, Staged, closing_table};
use crate::senses::Senses;
use crate::teach::{ExamplesFile, questions};

/// What worker 0 of a `watch` knows of the stream.
#[derive(Default)]
pub struct Streamed {
    /// How far it has been read.
    pub positions: Positions,
    /// More for summary.json.
    pub summary: Map<String, Value>,
}

/// Returns the report at worker 0, which has the whole `account`, and an empty one elsewhere.
pub fn publish(driver: &mut Driver<'_>, account: Account, streamed: Option<Streamed>) -> Result<Report> {
    let (plan, index) = (driver.plan, driver.engine.index());
    let names = driver.known.names.clone();
    let is_writer = index == labels::writer(driver);
    let (out, memory) = if is_writer { (plan.out.as_deref(), plan.in_memory.clone()) } else { (None, None) };
    let mut folder = ResultsFolder::begin(out, memory, driver.resident)?;
    let mut labelled = labels::label_all(driver, &names, &mut folder)?;
    labelled.spellings = spellings::survey(driver, &mut labelled.findings)?;
    vectors::settle(driver)?;
    if index > 0 {
        // Worker 0 must not commit before it knows that every part of the labels is whole.
        folder.write(Staged::sync)?;
    }
    let share = commit::save_share(driver, &mut labelled)?;
    let shares = driver.engine.report(&share)?;

    let (mut report, mut prepared) = (Report::default(), None);
    if index == 0 {
        let vector_store = plan.analysis.encoder.as_ref().map(|encoder| &encoder.store);
        if let Some(state) = &plan.state {
            vectors::save(vector_store, &state.folder, state.store().data.access())?;
        }
        let stored =
            || plan.state.as_ref().map(|state| state.store().manifest.positions.clone()).unwrap_or_default();
        let Streamed { mut positions, summary: more } =
            streamed.unwrap_or_else(|| Streamed { positions: stored(), ..Default::default() });
        positions.remember(&account);
        if let (Some(out), Some(_)) = (out, &plan.state) {
            // The state remembers the examples file, so that must be there by now.
            folder.write(|_| questions::keep_answers(out))?;
        }
        prepared = commit::prepare(driver, &shares, &mut labelled, &names, positions)?;
        let shown_names = names.in_force(labelled.findings.iter().map(|target| &*target.senses));
        report = Report {
            names: shown_names.clone(),
            settings: plan.settings.clone(),
            targets: labelled.findings,
            labels: labelled.columns.unwrap_or_default(),
            account,
            ..report
        };
        let mut summary = summary::summarise(driver, &shares, &mut report);
        summary.extend(summary::of_commit(driver, prepared.as_ref(), labelled.changes.as_ref()));
        summary.extend(more);
        report
            .notes
            .extend(names.unused(report.targets.iter().map(|target| &*target.senses)).into_iter().take(10));
        report.notes.extend(summary::of_names(driver, &report.targets));
        report.notes.extend(driver.teaching.unused(report.targets.iter().map(|target| &*target.senses)));
        let results = Results {
            dormant: dormant(driver, &report.targets),
            settings: plan.shown_settings(),
            reading: &plan.reading,
            target_column: plan.settings.read.target_column.as_deref(),
            targets: &report.targets,
            ranking: Ranking::new(&report.targets),
            names: &shown_names,
            options: &plan.settings.output,
            summary: summary.into(),
            events: prepared.as_ref().map(|prepared| prepared.events.as_str()),
            vectors: if plan.state.is_none() { vector_store } else { None },
            ranked: plan.settings.targets.top.is_some(),
        };
        plan.memory.relieve();
        folder.write(|staged| staged.write(&results))?;
        // This comes last, as the user may have answered questions while the job ran.
        if let Some(out) = out
            && let Some(kept @ 1..) = folder.write(|_| questions::keep_answers(out))?
        {
            let file = out.join(ExamplesFile::NAME);
            report.notes.push(format!(
                "the answers in {} ({kept}) are now in {}",
                questions::FILE,
                file.display()
            ));
        }
        report.table = closing_table(&results) + &summary::changes_table(driver, labelled.changes.as_ref());
    }
    commit::commit(driver, prepared)?;
    folder.publish()?;
    if driver.resident {
        report.unwritten = driver.engine.report(&folder.failure)?.into_iter().flatten().next();
    }
    Ok(report)
}

/// The named senses that an earlier run into the same folder had of other targets. A state keeps its own.
fn dormant(driver: &Driver<'_>, current: &[TargetFindings]) -> Vec<Arc<Senses>> {
    if driver.plan.state.is_some() {
        return Vec::new();
    }
    let is_current =
        |name: &String| current.binary_search_by_key(&name, |target| &target.senses.target.name).is_ok();
    driver
        .known
        .senses
        .iter()
        .filter(|(name, _)| !is_current(name))
        .map(|(_, senses)| senses.clone())
        .collect()
}
