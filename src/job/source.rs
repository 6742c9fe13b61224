//! This process's share of the input, and feeding it to the dataflow.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{Job, Progress, ProgressHook};
use crate::cluster::Shape;
use crate::dataflow::{Engine, Meter};
use crate::input::{Account, Inputs, Positions, ReadOptions, Share};
use crate::{Error, Result};

/// The input of one process.
pub struct Source {
    /// None for an update that only removes posts or changes options.
    inputs: Option<Inputs>,
    local: bool,
    progress: Option<ProgressHook>,
}

impl Source {
    /// Lists and checks the job's input, leaving out its `--out` and `state`.
    pub fn open(job: &Job, read: &ReadOptions, shape: Shape, state: Option<&Path>) -> Result<Source> {
        let local = job.resources.local_input;
        let exclude: Vec<PathBuf> = job.out.as_deref().into_iter().chain(state).map(Path::to_owned).collect();
        let (process, processes) = if local { (0, 1) } else { (shape.process, shape.processes) };
        // Reading may use the quarter of --memory that is later kept for ego graphs.
        let share = Share { process, processes, exclude, window_room: job.resources.limit(shape)? / 4 };
        let inputs = match &job.table {
            Some(_) if !job.inputs.is_empty() => {
                return Err(Error::Usage("give either files or a table, not both".into()));
            }
            Some(_) if processes > 1 => {
                return Err(Error::Usage("a table in memory is read by one process".into()));
            }
            Some(table) => Some(Inputs::of_table(table.clone(), read)?),
            None if !job.inputs.is_empty() => Some(Inputs::open(&job.inputs, read, &share)?),
            None if state.is_some() => None,
            None => {
                return Err(Error::Usage("no input: name files or folders, or - for standard input".into()));
            }
        };
        Ok(Source { inputs, local, progress: job.progress.clone() })
    }

    /// Makes posts without ids count once if a state with these positions has read their file before.
    pub fn after(self, positions: &Positions) -> Source {
        Source { inputs: self.inputs.map(|inputs| inputs.after(positions)), ..self }
    }

    /// What the processes of a cluster must agree on about their input.
    pub fn agreement(&self) -> (String, String) {
        let mut listing = "--local-input".to_owned();
        if !self.local {
            let files = self.inputs.iter().flat_map(Inputs::listing);
            listing =
                files.map(|(name, size)| format!("{name} ({size} bytes)")).collect::<Vec<_>>().join("\n");
        }
        ("the shared input (if each machine has its own files, give all --local-input)".into(), listing)
    }

    /// A hash of the input's files, if they can be read again.
    pub fn fingerprint(&self) -> Option<u64> {
        self.inputs.as_ref()?.fingerprint()
    }

    /// Feeds chunks to the dataflow, but for those that are `done`, until no worker of this process has any left.
    pub fn feed<R: Clone>(&self, engine: &mut Engine<'_, R>, done: &HashSet<u64>) -> Result<()> {
        let Some(inputs) = &self.inputs else { return Ok(()) };
        let mut reader = inputs.reader();
        loop {
            let since = Meter::clock();
            let chunk = reader.next_chunk()?;
            engine.meter().charge("reading", since);
            let Some(chunk) = chunk else { return engine.end_feeding() };
            if !done.contains(&chunk.key()) {
                engine.feed(chunk.key(), chunk)?;
            }
            if let (0, Some(progress)) = (engine.index(), &self.progress) {
                let (done, total) = inputs.progress();
                progress(Progress::Reading { done, total });
            }
        }
    }
}

/// At worker 0, all workers' accounts together.
pub fn sum_accounts<R: Clone>(engine: &mut Engine<'_, R>, account: &Account) -> Result<Account> {
    let mut total = Account::default();
    engine.report(account)?.into_iter().for_each(|account| total.merge(account));
    Ok(total)
}

/// As [`sum_accounts`], but it fails if the input held records but no post.
pub fn total_account<R: Clone>(engine: &mut Engine<'_, R>, account: &Account) -> Result<Account> {
    let total = sum_accounts(engine, account)?;
    if engine.index() == 0 {
        total.require_posts()?;
    }
    Ok(total)
}
