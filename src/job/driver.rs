//! What each worker does for `run` and `update`: load, read, settle, then publish.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use timely::worker::Worker;

use super::ingest::{Source, total_account};
use super::plan::{Plan, hash_of};
use super::publish::{self, Occasion};
use super::settings::MAX_TARGETS;
use super::{Job, Report, StateOptions, removal};
use crate::cluster::{Abort, execute};
use crate::corpus::{LIVE, NO_TIME, Shard};
use crate::dataflow::{Engine, Labelling, Ledger, Meter, Purpose};
use crate::input::Account;
use crate::senses::{Names, Senses};
use crate::store::{Keeper, Stager, Staging};
use crate::target::Target;
use crate::text::Analyzer;
use crate::{Error, Result};

/// A wave of targets takes at most this much of a process's memory; larger ones are no faster.
const MAX_WAVE_BYTES: usize = 1 << 30;
/// A state of up to this many posts is an experiment, and may be emptied without `--force`.
const TRIAL_POSTS: u64 = 10;

/// Runs a job on this process's workers, with a state folder or without.
pub fn run(job: &Job, state: Option<&StateOptions>) -> Result<Report> {
    let folder = state.map(|state| state.state.as_path());
    let (plan, source) =
        Plan::new(job, state, |settings, shape| Source::open(job, &settings.read, shape, folder))?;
    let source = match &plan.state {
        Some(state) => source.after(&state.store().manifest.positions),
        None => source,
    };
    let agreement = plan.agreement().into_iter().chain([source.agreement()]).collect();
    first_report(job, agreement, move |worker, abort| {
        let mut driver = Driver::start(&plan, worker, abort, false)?;
        let (account, mut stager) = driver.read(&source)?;
        let account = total_account(&mut driver.engine, &account)?;
        source.show("finding duplicates".into());
        driver.settle(true)?;
        let is_new = plan.state.as_ref().is_none_or(|state| state.store().manifest.commit == 0);
        if let Some(column) = plan.settings.read.target_column.as_ref().filter(|_| is_new)
            && driver.targets()?.is_empty()
            && account.kept() > 0
        {
            return Err(plan.refuse(format!("no post names a target in {column:?}; see --target-column")));
        }
        let show = |done, all| source.show(format!("finding senses: {done} of {all} targets"));
        publish::publish(&mut driver, Occasion { account, ..Occasion::default() }, &mut stager, &show)
    })
}

/// Runs `work` on every worker, waits for all processes, and returns what this one's first worker did.
pub fn first_report<T: Send + 'static>(
    job: &Job,
    agreement: Vec<(String, String)>,
    work: impl Fn(&mut Worker, &Abort) -> Result<T> + Send + Sync + 'static,
) -> Result<T> {
    let (mut reports, session) = execute(&job.resources.cluster, agreement, work)?;
    session.finish(&Ok(()))?;
    Ok(reports.swap_remove(0))
}

/// One worker's part in a job that finds senses.
pub struct Driver<'a> {
    pub plan: &'a Plan,
    pub engine: Engine<'a>,
    pub keeper: Option<Keeper>,
    /// The names of senses; worker 0's are the ones that count.
    pub names: Names,
    /// How many targets make a wave.
    wave_size: usize,
    /// How many chunks of input an earlier try had staged.
    pub resumed_chunks: usize,
}

impl<'a> Driver<'a> {
    /// Builds the dataflow, and loads this worker's share of the state.
    pub fn start(
        plan: &'a Plan,
        worker: &'a mut Worker,
        abort: &Abort,
        resident: bool,
    ) -> Result<Driver<'a>> {
        let shard = Shard::new(plan.memory.clone(), resident);
        let purpose = Purpose::Senses(plan.analysis.clone());
        let mut engine = Engine::new(worker, abort, shard, plan.settings.window, &purpose);
        let room = (plan.memory.scratch() * plan.shape.workers * 2).min(MAX_WAVE_BYTES);
        let least_room = engine.share(&room)?.into_iter().min().unwrap_or(room);
        let wave_size = (least_room * plan.shape.processes / plan.analysis.bytes_per_target()).max(1);
        engine.local().known.clone_from(&plan.previous);
        if plan.shape.processes > 1 {
            // Senses that a names file speaks of are in process 0's folder alone.
            let named = (engine.local().index == 0 && plan.state.is_none()).then_some(&plan.previous);
            let named = engine.share(&named.cloned())?.swap_remove(0);
            engine.local().known.extend(named.into_iter().flatten());
        }
        let mut driver =
            Driver { plan, engine, keeper: None, names: plan.names.clone(), wave_size, resumed_chunks: 0 };
        driver.load()?;
        driver.apply_options()?;
        Ok(driver)
    }

    fn load(&mut self) -> Result<()> {
        let Some(state) = &self.plan.state else { return Ok(()) };
        let (since, local) = (Meter::clock(), &mut *self.engine.local());
        let (manifest, mut keeper) = {
            let store = state.store();
            (store.manifest.clone(), Keeper::new(store.data.clone()))
        };
        for entry in Keeper::share_of(&manifest.segments, local.index, local.peers) {
            keeper.load(entry, &mut local.shard)?;
        }
        local.has_past = !manifest.segments.is_empty();
        local.window_end = manifest.window_end.unwrap_or(NO_TIME);
        local.meter.charge("loading", since, 0);
        self.keeper = Some(keeper);
        Ok(())
    }

    /// Once every worker has found its segments whole: tokenises them again if the reading changed, and takes `--remove`.
    fn apply_options(&mut self) -> Result<()> {
        self.engine.share(&())?;
        let stale = self
            .plan
            .state
            .as_ref()
            .is_some_and(|state| state.store().manifest.reading.as_ref() != Some(&self.plan.reading));
        if let Some(keeper) = self.keeper.as_mut().filter(|_| stale) {
            keeper.retokenise(&mut self.engine.local().shard, &self.plan.reading)?;
        }
        self.plan
            .state
            .as_ref()
            .map_or(Ok(()), |state| removal::add_notices(&mut self.engine, &state.removed))
    }

    fn read(&mut self, source: &Source) -> Result<(Account, Stager)> {
        let Driver { plan, engine, keeper, .. } = self;
        let Some((state, keeper)) = plan.state.as_ref().zip(keeper.as_mut()) else {
            let account =
                source.read(engine, Some(&plan.reading), &HashSet::new(), |sealed| sealed.keep(engine))?;
            return Ok((account, Stager::new(None)));
        };
        let commit = state.store().manifest.commit;
        let job =
            source.fingerprint().map(|input| hash_of(&(input, commit, &plan.settings.read, &plan.reading)));
        let jobs: Vec<u64> = engine.share(&job)?.into_iter().flatten().collect();
        let place = {
            let local = engine.local();
            (local.index, local.peers)
        };
        let found = if place.0 == 0 { Staging::find(keeper.data(), &jobs)? } else { Vec::new() };
        let staged = engine.share(&found)?.swap_remove(0);
        Staging::adopt(&staged, place, keeper, &mut engine.local().shard)?;
        let done: HashSet<u64> = staged.iter().flat_map(|note| &note.chunks).copied().collect();
        self.resumed_chunks = done.len();

        let mut stager = Stager::new(job);

        let mut account = source.read(engine, Some(&plan.reading), &done, |sealed| {
            stager.stage(sealed.segment, sealed.chunks, sealed.account, keeper, &mut engine.local().shard)
        })?;
        found.into_iter().for_each(|note| account.merge(note.account));
        Ok((account, stager))
    }

    /// Runs the epoch that takes in the fresh segments. If `guarded`, it fails where that would lose most of the state.
    pub fn settle(&mut self, guarded: bool) -> Result<()> {
        self.engine.epoch(None)?;
        if !guarded {
            return Ok(());
        }
        let ours = self.engine.local().ledger.clone();
        let Ledger { undated, retracted, .. } = Ledger::sum(self.engine.share(&ours)?);
        if undated > 0 {
            return Err(self.plan.refuse(format!(
                "{undated} posts have no time, so --window cannot place them; nothing was changed; \
                 name their time with --time-column, leave them out with --since, or do without a window"
            )));
        }
        let before = self
            .plan
            .state
            .as_ref()
            .filter(|state| !state.force)
            .map_or(0, |state| state.store().manifest.live_posts);
        if before > TRIAL_POSTS && retracted * 2 > before {
            return Err(self.plan.refuse(format!(
                "this would retract {retracted} of the state's {before} posts; nothing was changed; \
                 if that is meant, add --force"
            )));
        }
        Ok(())
    }

    /// The targets as the live posts now have them, sorted by name.
    pub fn targets(&mut self) -> Result<Vec<Target>> {
        let mut targets = self.plan.named.clone();
        if let Some(commonest) = &self.engine.local().commonest {
            targets = commonest.spellings.iter().map(Target::of_word).collect();
            targets.sort_by(|a, b| a.name.cmp(&b.name));
        }
        if self.plan.analysis.in_column {
            let ours = named_in_column(&self.engine.local().shard)?;
            let names: BTreeSet<String> = self.engine.share(&ours)?.into_iter().flatten().collect();
            if names.len() > MAX_TARGETS {
                return Err(Error::Failed(format!(
                    "the --target-column names more than {MAX_TARGETS} targets; is it the right column?"
                )));
            }
            let mut analyzer = Analyzer::new(&self.plan.reading);
            targets = names.iter().map(|name| Target::of_column(name, &mut analyzer)).collect();
        }
        Ok(targets)
    }

    /// Brings the senses of `targets` up to date, wave by wave, and calls `after` with the number done so far.
    pub fn analyse(
        &mut self,
        targets: &[Target],
        labelling: Option<&Labelling>,
        mut after: impl FnMut(&mut Engine<'_>, usize) -> Result<()>,
    ) -> Result<()> {
        let waves = targets.len().div_ceil(self.wave_size);
        let in_column = self.plan.analysis.in_column;
        let mut done = 0;
        for wave in targets.chunks(targets.len().div_ceil(waves.max(1)).max(1)) {
            let stands = self.engine.targets().list == wave;
            if !stands {
                self.engine.start_wave(wave.to_vec(), in_column, waves > 1);
            }
            if !stands || labelling.is_some() {
                self.engine.epoch(labelling.cloned())?;
            }
            done += wave.len();
            after(&mut self.engine, done)?;
        }
        if waves != 1 {
            self.engine.start_wave(Vec::new(), in_column, false);
        }
        Ok(())
    }

    /// The current senses of `targets`.
    pub fn senses_of(&self, targets: &[Target]) -> Vec<Arc<Senses>> {
        let local = self.engine.local();
        targets.iter().filter_map(|target| local.known.get(&target.name)).cloned().collect()
    }
}

/// The targets that the shard's live rows name.
fn named_in_column(shard: &Shard) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for held in &shard.held {
        let opened = held.segment.open()?;
        let view = opened.view();
        let mut used = vec![false; view.target_names.iter().count()];
        held.rows(LIVE).filter_map(|row| view.target_of(row)).for_each(|target| used[target] = true);
        names.extend(view.target_names.iter().zip(used).filter(|name| name.1).map(|name| name.0.to_owned()));
    }
    Ok(names)
}
