//! `senseflow watch`.

use std::path::PathBuf;

use super::interruptible::Interruptible;
use super::run::JobArgs;
use super::{Outcome, say, signals};
use crate::job::{StateOptions, WatchOptions};
use crate::terminal::standard_output;
use crate::{Job, Result};

/// Label posts as they arrive and keep the senses current
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  collector | senseflow watch - --state corpus --target jaguar --window 30d --out out
  senseflow watch incoming/ --state corpus --refresh 10s --out out > live.csv")]
pub struct Args {
    /// A folder whose files appear and grow, or - for standard input
    source: PathBuf,
    #[command(flatten)]
    job: JobArgs,
    #[command(flatten)]
    state: StateOptions,
    #[command(flatten)]
    cadence: WatchOptions,
}

pub fn run(args: Args) -> Result<Outcome> {
    let stop = signals::stop_flag()?;
    let labels = Box::new(Interruptible::new(standard_output(), stop.clone()));
    let job = Job { progress: None, ..args.job.on(vec![args.source]) };
    let (report, latencies) =
        job.watch(&args.state, &args.cadence, labels, &stop, &|message| say(message))?;
    if job.resources.cluster.shape()?.process == 0 {
        say(format_args!("committed\n{}", report.table));
        say(latencies);
    }
    Ok(Outcome::of_report(&report))
}
