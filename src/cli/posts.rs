//! `senseflow posts`.

use std::path::PathBuf;

use super::Outcome;
use crate::input::ReadOptions;
use crate::job::{Resources, Settings};
use crate::terminal::standard_output;
use crate::{Job, Result};

/// Print the live posts as JSON lines
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  senseflow posts twitter-archive.zip --since 2020-01-01 > posts.jsonl")]
pub struct Args {
    /// Files or folders of posts, or - for standard input
    #[arg(required = true)]
    input: Vec<PathBuf>,
    #[command(flatten)]
    read: ReadOptions,
    #[command(flatten)]
    resources: Resources,
}

pub fn run(args: Args) -> Result<Outcome> {
    let settings = Settings { read: args.read, ..Settings::default() };
    let job = Job { settings, resources: args.resources, ..Job::new(args.input) };
    Ok(Outcome::of_report(&job.posts(standard_output())?))
}
