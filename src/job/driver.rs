//! One worker's part in a job that finds senses: it loads the state, and asks the dataflow for epochs.

mod waves;

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use timely::worker::Worker;

use super::known::Known;
use super::plan::Plan;
use super::run::NamedEvidence;
use super::settings::MAX_TARGETS;
use super::{Progress, removal};
use crate::cluster::Abort;
use crate::corpus::{Columns, LIVE, NO_TIME, Shard};
use crate::dataflow::program::{self, Outputs};
use crate::dataflow::{
    CorpusEdit, Engine, FirstLabels, Goal, Intake, Ledger, Meter, Request, Wave, Workspace,
};
use crate::input::Account;
use crate::senses::Senses;
use crate::store::{Segments, Staging, StagingArea, share_of};
use crate::target::Target;
use crate::teach::Teaching;
use crate::text::Analyzer;
use crate::{Error, Result};

/// A wave that is worked on once takes at most this much memory a worker; larger ones are no faster.
const MAX_WAVE_BYTES: usize = 1 << 29;
/// A state of up to this many posts is an experiment, and may be emptied without `--force`.
const TRIAL_POSTS: u64 = 10;

pub struct Driver<'a> {
    pub plan: &'a Plan,
    pub engine: Engine<'a, Rc<Request>>,
    pub outputs: Outputs,
    pub known: Known,
    /// With a state, this worker's segments there.
    pub segments: Option<Segments>,
    /// What the next epoch is to do to the corpus.
    pub edit: CorpusEdit,
    /// At worker 0, what the user teaches.
    pub teaching: Teaching,
    /// What became of this worker's share of the records, and of the posts.
    pub account: Account,
    pub ledger: Ledger,
    /// How many chunks of input an earlier try had staged.
    pub resumed_chunks: usize,
    /// The evidence of this worker's targets, if the plan is to show it.
    pub evidence: NamedEvidence,
    /// Whether the dataflow stays up for many batches.
    pub resident: bool,
    /// The memory that a wave may take in each process.
    wave_room: usize,
    /// The targets of `--top`, as they were last counted.
    top: Vec<Target>,
}

impl<'a> Driver<'a> {
    /// A driver for one batch of input. With a state, segments are staged under `staging_key` as they are made.
    pub fn for_files(
        plan: &'a Plan,
        worker: &'a mut Worker,
        abort: &Abort,
        staging_key: Option<u64>,
    ) -> Result<Driver<'a>> {
        let staging = plan
            .state
            .as_ref()
            .map(|state| StagingArea { data: state.store().data.clone(), job: staging_key });
        Driver::start(plan, worker, abort, Intake { staging, ..plan.intake() }, false, None)
    }

    /// A driver that stays up for many batches of files.
    pub fn for_batches(plan: &'a Plan, worker: &'a mut Worker, abort: &Abort) -> Result<Driver<'a>> {
        Driver::start(plan, worker, abort, plan.intake(), true, None)
    }

    /// A driver for a stream that process 0 reads, whose posts are labelled as they come.
    pub fn for_stream(
        plan: &'a Plan,
        worker: &'a mut Worker,
        abort: &Abort,
        first_labels: FirstLabels,
    ) -> Result<Driver<'a>> {
        let intake = Intake { dated_only: plan.settings.window.is_some(), dealt: true, ..plan.intake() };
        Driver::start(plan, worker, abort, intake, true, Some(first_labels))
    }

    fn start(
        plan: &'a Plan,
        worker: &'a mut Worker,
        abort: &Abort,
        intake: Intake,
        resident: bool,
        first_labels: Option<FirstLabels>,
    ) -> Result<Driver<'a>> {
        let workspace = Workspace { memory: plan.memory.clone(), resident };
        let (mut engine, outputs) = Engine::new(worker, abort, workspace, |context, inputs| {
            program::senses(context, inputs, intake, &plan.analysis, first_labels)
        });
        let mut room = plan.memory.scratch() * plan.shape.workers * 2;
        if !resident {
            room = room.min(MAX_WAVE_BYTES * plan.shape.workers.max(2));
        }
        let least_room = engine.share(&room)?.into_iter().min().unwrap_or(room);
        let mut known = Known::new(plan);
        if plan.shape.processes > 1 && known.checkpoint.as_ref().is_none_or(|last| last.targets.is_empty()) {
            // Senses that a names file speaks of are in process 0's folder alone.
            known.senses = engine.announce(&known.senses)?;
        }
        let (names, lessons) = engine.announce(&(plan.names.clone(), plan.teaching.lessons.clone()))?;
        (known.names, known.lessons) = (Rc::new(names), lessons);
        let mut driver = Driver {
            plan,
            engine,
            outputs,
            known,
            segments: None,
            edit: CorpusEdit::default(),
            teaching: plan.teaching.clone(),
            account: Account::default(),
            ledger: Ledger::default(),
            resumed_chunks: 0,
            evidence: Vec::new(),
            resident,
            wave_room: least_room,
            top: Vec::new(),
        };
        driver.load()?;
        Ok(driver)
    }

    /// Loads this worker's share of the state, tokenises it again if the reading changed, and takes `--remove`.
    fn load(&mut self) -> Result<()> {
        let Driver { plan, engine, .. } = self;
        let Some(state) = &plan.state else { return Ok(()) };
        let (since, store) = (Meter::clock(), state.store());
        let (manifest, data) = (store.manifest.clone(), store.data.clone());
        drop(store);
        let mut segments = Segments::new(data, plan.memory.clone(), plan.reading.clone());
        let ours = share_of(&manifest.segments, engine.index(), engine.peers());
        let mut loaded = ours.into_iter().map(|entry| segments.load(entry)).collect::<Result<Vec<_>>>()?;
        // Nothing is written until every worker has found its segments whole.
        engine.share(&())?;
        let stale = manifest.reading.as_ref() != Some(&plan.reading);
        if stale {
            loaded = segments.retokenise(loaded)?;
        }
        for entry in share_of(&manifest.unsettled, engine.index(), engine.peers()) {
            self.edit.segments.extend(segments.load_unsettled(&entry, stale)?);
        }
        engine.meter().charge("loading", since);
        let notices = removal::notices(engine, loaded.iter().chain(&self.edit.segments), &state.removed)?;
        self.edit.segments.extend(notices);
        let (has_history, window_end) =
            (!manifest.segments.is_empty(), manifest.window_end.unwrap_or(NO_TIME));
        self.edit.replacement = Some(Shard { segments: loaded, has_history, window_end });
        self.segments = Some(segments);
        Ok(())
    }

    /// Takes over what earlier tries of this update have staged, and returns the chunks that need not be read again.
    pub fn resume(&mut self, staging_key: Option<u64>) -> Result<HashSet<u64>> {
        let (Some(state), Some(segments)) = (&self.plan.state, &self.segments) else {
            return Ok(HashSet::new());
        };
        let keys: Vec<u64> = self.engine.share(&staging_key)?.into_iter().flatten().collect();
        let mut staged = Vec::new();
        if self.engine.index() == 0 {
            staged = Staging::find(&state.store().data, &keys)?;
            staged.iter().for_each(|note| self.account.merge(note.account.clone()));
        }
        let staged = self.engine.announce(&staged)?;
        let entries: Vec<_> = staged.iter().map(|note| note.segment.clone()).collect();
        for entry in share_of(&entries, self.engine.index(), self.engine.peers()) {
            self.edit.segments.extend(segments.load_unsettled(&entry, false)?);
        }
        let done: HashSet<u64> = staged.into_iter().flat_map(|note| note.chunks).collect();
        self.resumed_chunks = done.len();
        Ok(done)
    }

    /// Tells the job's owner how far it has come.
    pub fn show(&self, progress: Progress) {
        if let (0, Some(hook)) = (self.engine.index(), &self.plan.progress) {
            hook(progress);
        }
    }

    /// Takes in the chunks so far, and brings a standing wave up to date.
    /// If `guarded`, it fails where that would lose most of the state.
    pub fn settle(&mut self, guarded: bool) -> Result<()> {
        let Driver { plan, engine, outputs, known, edit, .. } = self;
        engine.close_batch();
        let ledger = engine.settle(std::mem::take(edit), || {
            known.learn(outputs);
            Rc::new(known.request(Goal::Senses))
        })?;
        known.learn(outputs);
        self.account.merge(engine.take_account());
        self.ledger = Ledger::sum([std::mem::take(&mut self.ledger), ledger.clone()]);
        if !guarded {
            return Ok(());
        }
        let Ledger { undated, retracted, .. } = Ledger::sum(engine.share(&ledger)?);
        if undated > 0 {
            return Err(plan.refuse(format!(
                "{undated} posts have no time, so --window cannot place them; nothing was changed; \
                 name their time with --time-column, leave them out with --since, or do without a window"
            )));
        }
        let Some(state) = plan.state.as_ref().filter(|state| !state.force) else { return Ok(()) };
        let before = state.store().manifest.live_posts;
        if before > TRIAL_POSTS && retracted * 2 > before {
            return Err(plan.refuse(format!(
                "this would retract {retracted} of the state's {before} posts; nothing was changed; \
                 if that is meant, add --force"
            )));
        }
        Ok(())
    }

    /// In a resident dataflow, takes in the chunks so far and brings all senses up to date.
    pub fn refresh(&mut self, is_first: bool) -> Result<()> {
        // Only changed options can take most of the state at once; a stream moves the window as it must.
        self.settle(is_first)?;
        let targets = self.targets(is_first)?;
        self.analyse(&targets, &Goal::Senses, |_, _| Ok(()))
    }

    /// Indexes the segments that lack it, so that the next batch finds its duplicates without a scan.
    pub fn index_keys(&self) -> Result<()> {
        self.engine.live().shard.segments.iter().try_for_each(|segment| segment.index_keys())
    }

    /// Runs an epoch that takes in no posts.
    pub fn ask(&mut self, request: Request) -> Result<()> {
        self.engine.epoch(std::mem::take(&mut self.edit), Rc::new(request))?;
        self.known.learn(&self.outputs);
        let name = |target: usize| self.known.wave.targets.list[target].name.clone();
        self.evidence
            .extend(self.outputs.evidence.take().into_iter().map(|(target, found)| (name(target), found)));
        Ok(())
    }

    /// The targets as the live posts now have them, sorted by name. Those of `--top` change only on a `recount`.
    pub fn targets(&mut self, recount: bool) -> Result<Vec<Target>> {
        if let Some(most) = self.plan.settings.targets.top {
            if recount {
                self.ask(Request { top: Some(most as usize), ..self.known.request(Goal::Senses) })?;
                let words = self.outputs.commonest.take().pop().unwrap_or_default();
                self.top = words.spellings.iter().map(Target::of_word).collect();
                self.top.sort_by(|a, b| a.name.cmp(&b.name));
            }
            return Ok(self.top.clone());
        }
        if self.plan.settings.read.target_column.is_none() {
            return Ok(self.plan.named.clone());
        }
        let ours = named_in_column(&self.engine.live().shard)?;
        let names: BTreeSet<String> = self.engine.share(&ours)?.into_iter().flatten().collect();
        if names.len() > MAX_TARGETS {
            return Err(Error::Failed(format!(
                "the --target-column names more than {MAX_TARGETS} targets; is it the right column?"
            )));
        }
        self.plan.require_room_for(names.len())?;
        let mut analyzer = Analyzer::new(&self.plan.reading);
        Ok(names.iter().map(|name| Target::of_column(name, &mut analyzer)).collect())
    }

    /// Lets go of the corpus. Unmapping gigabytes takes as long as writing the results, so another thread does it.
    pub fn release_corpus(&mut self, shard: Shard) -> Result<()> {
        self.edit.replacement = Some(Shard::default());
        let request = self.known.open(Wave::default(), Goal::Senses);
        self.ask(request)?;
        std::thread::spawn(move || drop(shard));
        Ok(())
    }

    /// The current senses of `targets`.
    pub fn senses_of(&self, targets: &[Target]) -> Vec<Arc<Senses>> {
        targets.iter().filter_map(|target| self.known.senses.get(&target.name)).cloned().collect()
    }
}

/// The targets that the shard's live rows name.
fn named_in_column(shard: &Shard) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for live in &shard.segments {
        let opened = live.segment.open_only(Columns::Keys)?;
        let view = opened.view();
        let mut used = vec![false; view.target_names.len()];
        live.rows(LIVE).filter_map(|row| view.target_of(row)).for_each(|target| used[target] = true);
        names.extend(view.target_names.iter().zip(used).filter(|name| name.1).map(|name| name.0.to_owned()));
    }
    Ok(names)
}
