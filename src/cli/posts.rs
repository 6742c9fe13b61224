//! `senseflow posts`.

use std::io::ErrorKind;
use std::path::PathBuf;

use super::Outcome;
use crate::input::ReadOptions;
use crate::job::{Resources, Settings};
use crate::terminal::standard_output;
use crate::{Error, Job, Result};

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
    match job.posts(standard_output()) {
        // A reader such as `head` has had all that it wants.
        Err(Error::Io { action, source })
            if action.starts_with("write") && source.kind() == ErrorKind::BrokenPipe =>
        {
            Ok(Outcome::Done)
        }
        report => Ok(Outcome::of_report(&report?)),
    }
}
