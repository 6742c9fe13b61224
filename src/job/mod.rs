//! The library's front door: describe a [`Job`], then run it.
//!
//! Every command drives the same dataflow. Each worker of each process runs the same driver, which
//! feeds it chunks and asks for epochs; worker 0 writes the results.

mod batches;
mod commit;
mod control;
mod driver;
mod folder;
mod graph;
mod known;
mod labels;
mod plan;
mod posts;
mod publish;
mod removal;
mod resources;
#[cfg(feature = "cli")]
mod review;
mod run;
mod settings;
mod source;
mod spellings;
mod summary;
mod vectors;
mod warm;
mod watch;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use control::{Cancel, Progress, ProgressHook};
pub use graph::GraphOptions;
pub use resources::Resources;
#[cfg(feature = "cli")]
pub(crate) use review::Texts;
pub(crate) use run::gather;
pub use settings::{Settings, TargetOptions};
pub use warm::Warm;
pub use watch::{Latencies, WatchOptions};

pub use crate::cluster::ClusterOptions;
pub use crate::corpus::window::Span;
pub use crate::dataflow::{Meter, StageCost};

use crate::Result;
use crate::induce::Method;
use crate::input::{Account, Table};
use crate::label::{LabelColumns, TargetFindings};
use crate::output::MemoryFolder;

/// Input, and what to do with it.
///
/// ```
/// let mut job = senseflow::Job::new(["jobs/demo/posts.jsonl"]);
/// job.settings.targets.target = vec!["jaguar".into()];
/// let report = job.run()?;
/// let jaguar = &report.targets[0];
/// assert!(jaguar.counts.len() >= 2, "a car and a cat");
/// for example in &jaguar.examples {
///     println!("sense {}: {}", example.sense, example.text);
/// }
/// # Ok::<(), senseflow::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Job {
    /// Files, folders, or `-` for standard input.
    pub inputs: Vec<PathBuf>,
    /// Posts in memory, in place of `inputs`.
    pub table: Option<Arc<dyn Table>>,
    /// What decides the results.
    pub settings: Settings,
    /// The threads, machines and memory to use, which never change the results.
    pub resources: Resources,
    /// The folder for the results. Without one, there is only the [`Report`].
    pub out: Option<PathBuf>,
    /// Takes the files of the results if there is no `out`.
    pub in_memory: Option<MemoryFolder>,
    /// A method of your own, in place of the one that the settings name.
    pub method: Option<Arc<dyn Method>>,
    /// Whether to find all senses afresh, where the default method would keep those of the state or the named ones.
    pub refit: bool,
    /// Whether the [`Report`] is to have the labels.
    pub keep_labels: bool,
    /// What to tell of the job's progress.
    pub progress: Option<ProgressHook>,
    /// Stops the job from another thread.
    pub cancel: Cancel,
    /// What need not be loaded or counted again. It never changes the results.
    pub warm: Warm,
}

/// What only a job with a state folder can be asked.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "State")]
pub struct StateOptions {
    /// The folder that keeps the corpus, its senses and these options between calls
    #[arg(long, value_name = "DIR")]
    pub state: PathBuf,
    /// Delete the posts whose ids are in this file, one a line
    #[arg(long, value_name = "IDS")]
    pub remove: Vec<PathBuf>,
    /// Delete the posts with these ids too.
    #[arg(skip)]
    pub remove_ids: Vec<String>,
    /// Stop following this target
    #[arg(long, value_name = "WORD")]
    pub drop_target: Vec<String>,
    /// Return an option that the state remembers, such as `encoding` or `with-text`, to its default
    #[arg(long, value_name = "OPTION")]
    pub unset: Vec<String>,
    /// Allow deletions or the window to take most of the stored posts at once
    #[arg(long)]
    pub force: bool,
}

/// What a job found. In a cluster only process 0 has it; the others get an empty one.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// Each target's findings, sorted by name.
    pub targets: Vec<TargetFindings>,
    /// The settings in force: the job's, over those that a state remembers.
    pub settings: Settings,
    /// The names that senses go by, taught ones included.
    pub names: crate::senses::Names,
    /// The labels, if the job was to keep them.
    pub labels: LabelColumns,
    /// What became of every record.
    pub account: Account,
    /// How many deletions or posts were refused after they were read.
    pub refused: u64,
    /// Things that the user should be told.
    pub notes: Vec<String>,
    /// Why `watch` could not write the results of a commit.
    unwritten: Option<String>,
    /// The senses, as a table for a terminal.
    pub table: String,
    /// What each worker spent on each stage.
    pub meters: Vec<Meter>,
}

impl Job {
    /// A job on these inputs, with the default settings.
    pub fn new(inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Job {
        Job { inputs: inputs.into_iter().map(|input| input.as_ref().to_owned()).collect(), ..Job::default() }
    }

    /// A job on posts in memory, whose report has the labels.
    ///
    /// ```
    /// let posts = ["a jaguar hunts by the river", "nothing here", "my Jaguar needs new tyres"];
    /// let mut job = senseflow::Job::on_table(posts.map(String::from).to_vec());
    /// job.settings.targets.target = vec!["jaguar".into()];
    /// let labels = job.run()?.labels;
    /// assert_eq!(labels.ids.iter().collect::<Vec<_>>(), ["0", "2"]);
    /// # Ok::<(), senseflow::Error>(())
    /// ```
    pub fn on_table(table: impl Table + 'static) -> Job {
        Job { table: Some(Arc::new(table)), keep_labels: true, ..Job::default() }
    }

    /// Finds each target's senses and labels every post that has it.
    pub fn run(&self) -> Result<Report> {
        Ok(run::run(self, None, None)?.0)
    }

    /// Adds the input to a stored corpus, and labels all its live posts.
    ///
    /// The papers' methods, and any method under [`Job::refit`], give what [`Job::run`] would on those posts.
    ///
    /// ```
    /// use senseflow::job::{Job, StateOptions};
    ///
    /// let folder = tempfile::tempdir().unwrap();
    /// let state = StateOptions { state: folder.path().join("state"), ..Default::default() };
    /// let mut job = Job::new(["jobs/demo/posts.jsonl"]);
    /// job.settings.targets.target = vec!["mars".into()];
    /// let first = job.update(&state)?;
    /// // The state remembers the target, and knows these posts already.
    /// let second = Job::new(["jobs/demo/posts.jsonl"]).update(&state)?;
    /// assert_eq!(first.targets, second.targets);
    /// # Ok::<(), senseflow::Error>(())
    /// ```
    pub fn update(&self, state: &StateOptions) -> Result<Report> {
        Ok(run::run(self, Some(state), None)?.0)
    }
}
