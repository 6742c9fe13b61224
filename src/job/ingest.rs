//! Reads this process's share of the input into its workers' shards.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::Job;
use crate::cluster::Shape;
use crate::corpus::{Held, Segment, SegmentBuilder};
use crate::dataflow::{Engine, Meter};
use crate::input::{Account, Inputs, Positions, ReadOptions, Share};
use crate::text::Reading;
use crate::{Error, Result};

/// The input of one process, and the bar that shows how far the job has come.
pub struct Source {
    /// None for an update that only removes posts or changes options.
    inputs: Option<Inputs>,
    local: bool,
    bar: ProgressBar,
}

/// A sealed segment, the chunks that it completes, and what became of their records.
pub struct Sealed {
    pub segment: Segment,
    pub chunks: Vec<u64>,
    pub account: Account,
}

impl Sealed {
    /// Adds the segment to a shard that is not stored.
    pub fn keep(self, engine: &Engine<'_>) -> Result<()> {
        engine.local().shard.add(Held::fresh(self.segment)?)
    }
}

impl Source {
    /// Lists and checks the job's input, leaving out its `--out` and `state`.
    pub fn open(job: &Job, read: &ReadOptions, shape: Shape, state: Option<&Path>) -> Result<Source> {
        let local = job.resources.local_input;
        let exclude: Vec<PathBuf> = job.out.as_deref().into_iter().chain(state).map(Path::to_owned).collect();
        let (process, processes) = if local { (0, 1) } else { (shape.process, shape.processes) };
        // No wave of targets has its quarter of the memory yet.
        let share = Share { process, processes, exclude, window_room: job.resources.limit(shape)? / 4 };
        if job.inputs.is_empty() && state.is_none() {
            return Err(Error::Usage("no input: name files or folders, or - for standard input".into()));
        }
        let inputs = (!job.inputs.is_empty()).then(|| Inputs::open(&job.inputs, read, &share)).transpose()?;
        let mut bar = ProgressBar::hidden();
        if job.progress && shape.process == 0 {
            let length = inputs.as_ref().and_then(|inputs| inputs.progress().1);
            let template = length.map_or(
                "{spinner} {msg} {bytes}",
                |_| "{msg} [{wide_bar}] {bytes} of {total_bytes}, {eta} left",
            );
            let style =
                ProgressStyle::with_template(template).expect("a valid template").progress_chars("=> ");
            bar = ProgressBar::new(length.unwrap_or(0)).with_style(style).with_message("reading");
        }
        Ok(Source { inputs, local, bar: bar.with_finish(ProgressFinish::AndClear) })
    }

    /// Makes posts without ids count once if a state with these positions has read their file before.
    pub fn after(self, positions: &Positions) -> Source {
        Source { inputs: self.inputs.map(|inputs| inputs.after(positions)), ..self }
    }

    /// What the processes of a cluster must agree on about their input.
    pub fn agreement(&self) -> (String, String) {
        let listing =
            self.inputs.iter().flat_map(Inputs::listing).map(|(name, size)| format!("{name} ({size} bytes)"));
        let listing =
            if self.local { "--local-input".to_owned() } else { listing.collect::<Vec<_>>().join("\n") };
        ("the shared input (if each machine has its own files, give all --local-input)".into(), listing)
    }

    /// A hash of the input's files, if they can be read again.
    pub fn fingerprint(&self) -> Option<u64> {
        self.inputs.as_ref()?.fingerprint()
    }

    /// Shows what the job is doing now that the input is read.
    pub fn show(&self, doing: String) {
        if !self.bar.is_hidden() {
            self.bar.set_style(
                ProgressStyle::with_template("{spinner} {msg} ({elapsed})").expect("a valid template"),
            );
            self.bar.set_message(doing);
            self.bar.enable_steady_tick(Duration::from_millis(120));
        }
    }

    /// Reads chunks, but for those that are `done`, until no worker has any left.
    pub fn read(
        &self,
        engine: &Engine<'_>,
        reading: Option<&Reading>,
        done: &HashSet<u64>,
        mut keep: impl FnMut(Sealed) -> Result<()>,
    ) -> Result<Account> {
        let since = Meter::clock();
        let mut builder = SegmentBuilder::new(reading, engine.local().shard.memory.scratch());
        let (mut total, mut account, mut chunks) = (Account::default(), Account::default(), Vec::new());
        let mut full = Vec::new();

        let mut reader = self.inputs.as_ref().map(Inputs::reader);
        loop {
            let chunk = reader.as_mut().map(|reader| reader.next_chunk()).transpose()?.flatten();
            let (mut last, mut latest) = (None, Account::default());
            let ended = chunk.is_none();
            if let Some(chunk) = chunk.filter(|chunk| !done.contains(&chunk.key())) {
                last = Some(chunk.key());
                chunk.parse(&mut latest, &mut |record| builder.add(record, &mut full))?;
            }
            full.extend((ended && builder.rows() > 0).then(|| builder.seal()));
            // The chunk that fills a segment spills into the next, so it is noted with that one.
            for segment in full.drain(..) {
                total.merge(account.clone());
                keep(Sealed {
                    segment,
                    chunks: std::mem::take(&mut chunks),
                    account: std::mem::take(&mut account),
                })?;
            }
            chunks.extend(last);
            account.merge(latest);
            engine.check()?;
            if ended {
                total.merge(account);
                engine.local().meter.charge("reading", since, 0);
                return Ok(total);
            }
            self.bar.set_position(self.inputs.as_ref().map_or(0, |inputs| inputs.progress().0));
        }
    }
}

/// At worker 0, all workers' accounts together. It fails if the input held records but no post.
pub fn total_account(engine: &mut Engine<'_>, account: &Account) -> Result<Account> {
    let mut total = Account::default();
    let accounts = engine.report(account)?;
    let is_ours = !accounts.is_empty();
    accounts.into_iter().for_each(|account| total.merge(account));
    if is_ours {
        total.require_posts()?;
    }
    Ok(total)
}
