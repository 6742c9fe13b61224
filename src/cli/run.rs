//! `senseflow run`.

use std::path::PathBuf;

use super::{Outcome, print, say};
use crate::job::{Resources, Settings};
use crate::terminal::is_closed_output;
use crate::{Job, Report, Result};

/// Find each target's senses and label every post that has it
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  senseflow run tweets/ --target jaguar --target mars --out out
  senseflow run archive.tar --top 1000 --lang en --out vocabulary
  senseflow run --config jobs/demo.toml")]
pub struct Args {
    /// Files or folders of posts, or - for standard input
    #[arg(required = true)]
    input: Vec<PathBuf>,
    #[command(flatten)]
    job: JobArgs,
}

/// What `run`, `update` and `watch` all take.
#[derive(Debug, clap::Args)]
pub struct JobArgs {
    /// The folder for labels.csv, senses.json, report.html and the rest
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    options: JobOptions,
}

/// All of that but the folder, which Python does without.
#[derive(Debug, clap::Args)]
pub struct JobOptions {
    /// Find all senses afresh, instead of keeping those that are stored or named
    #[arg(long, help_heading = "Choice of method")]
    refit: bool,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    resources: Resources,
}

impl JobArgs {
    pub fn on(self, inputs: Vec<PathBuf>) -> Job {
        Job { out: Some(self.out), progress: super::progress::bar(), ..self.options.on(inputs) }
    }
}

impl JobOptions {
    pub fn on(self, inputs: Vec<PathBuf>) -> Job {
        let JobOptions { refit, settings, resources } = self;
        Job { inputs, settings, resources, refit, ..Job::default() }
    }
}

/// Prints a job's messages and its table.
pub fn close(report: &Report) -> Outcome {
    let outcome = Outcome::of_report(report);
    // The results are in place by now, so this is no failure of the job.
    if let Err(error) = print(&report.table)
        && !is_closed_output(&error)
    {
        say(error.and("the results are written"));
    }
    outcome
}

pub fn run(args: Args) -> Result<Outcome> {
    Ok(close(&args.job.on(args.input).run()?))
}
