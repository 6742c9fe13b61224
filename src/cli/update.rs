//! `senseflow update`.

use std::path::PathBuf;

use super::Outcome;
use super::run::{JobArgs, close};
use crate::Result;
use crate::job::StateOptions;

/// Add posts and deletions to a stored corpus, and bring the results up to date
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  senseflow update years/ --state corpus --target jaguar --window 365d --out out
  senseflow update today.jsonl --state corpus --out out
  senseflow update --remove deleted-ids.txt --target mars --state corpus --out out")]
pub struct Args {
    /// Files or folders of posts and deletion notices, or - for standard input
    input: Vec<PathBuf>,
    #[command(flatten)]
    job: JobArgs,
    #[command(flatten)]
    state: StateOptions,
}

pub fn run(args: Args) -> Result<Outcome> {
    Ok(close(&args.job.on(args.input).update(&args.state)?))
}
