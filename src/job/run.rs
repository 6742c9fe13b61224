//! `run` and `update`: load, read, settle, then publish.

use timely::worker::Worker;

use super::driver::Driver;
use super::plan::{Plan, hash_of};
use super::publish::publish;
use super::source::{Source, total_account};
use super::{Job, Progress, Report, StateOptions};
use crate::Result;
use crate::cluster::{Abort, execute};
use crate::dataflow::Goal;
use crate::induce::{Gathered, Needs};
use crate::input::Account;

/// The evidence of some targets, by name.
pub type NamedEvidence = Vec<(String, Gathered)>;

/// Runs `work` on every worker, waits for all processes, and returns what this one's workers did.
pub fn on_workers<T: Send + 'static>(
    job: &Job,
    agreement: Vec<(String, String)>,
    work: impl Fn(&mut Worker, &Abort) -> Result<T> + Send + Sync + 'static,
) -> Result<Vec<T>> {
    let cancel = job.cancel.clone();
    let (results, session) = execute(&job.resources.cluster, agreement, move |worker, abort| {
        cancel.attach(abort);
        work(worker, abort)
    })?;
    session.finish(&Ok(()))?;
    Ok(results)
}

/// Runs a job, with a state folder or without. If it is to show some `evidence`, that of this process is returned too.
pub fn run(
    job: &Job,
    state: Option<&StateOptions>,
    evidence: Option<Needs>,
) -> Result<(Report, NamedEvidence)> {
    with_settled_corpus(job, state, evidence, |driver, account| publish(driver, account, None))
}

/// Gathers the evidence of every target, and finds no senses.
pub fn gather(job: &Job, evidence: Needs) -> Result<(Account, NamedEvidence)> {
    with_settled_corpus(job, None, Some(evidence), |driver, account| {
        let targets = driver.targets(true)?;
        driver.analyse(&targets, &Goal::Evidence, |_, _| Ok(()))?;
        Ok(account)
    })
}

/// Reads and settles the input, then calls `finish` on each worker, with the whole account at worker 0.
pub fn with_settled_corpus<T: Send + 'static>(
    job: &Job,
    state: Option<&StateOptions>,
    evidence: Option<Needs>,
    finish: impl Fn(&mut Driver<'_>, Account) -> Result<T> + Send + Sync + 'static,
) -> Result<(T, NamedEvidence)> {
    let folder = state.map(|state| state.state.as_path());
    let (mut plan, mut source) =
        Plan::new(job, state, |settings, shape| Source::open(job, &settings.read, shape, folder))?;
    if let Some(needs) = evidence {
        (plan.analysis.needs, plan.analysis.shows_evidence) = (needs, true);
    }
    let mut staging_key = None;
    if let Some(state) = &plan.state {
        let manifest = &state.store().manifest;
        source = source.after(&manifest.positions);
        let read = &plan.settings.read;
        staging_key = source
            .fingerprint()
            .map(|input| hash_of(&(input, manifest.commit, read, &read.extra_columns, &plan.reading)));
    }
    let agreement = plan.agreement().into_iter().chain([source.agreement()]).collect();
    let results = on_workers(job, agreement, move |worker, abort| {
        let mut driver = Driver::for_files(&plan, worker, abort, staging_key)?;
        let done = driver.resume(staging_key)?;
        source.feed(&mut driver.engine, &done)?;
        driver.show(Progress::Settling);
        driver.settle(true)?;
        let account = total_account(&mut driver.engine, &driver.account)?;
        require_a_target(&mut driver, &account)?;
        Ok((finish(&mut driver, account)?, std::mem::take(&mut driver.evidence)))
    })?;
    let (mut results, evidence): (Vec<T>, Vec<NamedEvidence>) = results.into_iter().unzip();
    Ok((results.swap_remove(0), evidence.concat()))
}

/// Refuses a first input in which the target column is empty throughout.
fn require_a_target(driver: &mut Driver<'_>, account: &Account) -> Result<()> {
    let plan = driver.plan;
    let is_new = plan.state.as_ref().is_none_or(|state| state.store().manifest.commit == 0);
    if let Some(column) = &plan.settings.read.target_column
        && is_new
        && driver.targets(true)?.is_empty()
        && account.kept() > 0
    {
        return Err(plan.refuse(format!("no post names a target in {column:?}; see --target-column")));
    }
    Ok(())
}
