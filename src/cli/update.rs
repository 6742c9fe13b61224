//! `senseflow update`.

use super::Outcome;
use crate::Result;

/// Add posts and deletions to a stored corpus, then write what `run` would
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Result<Outcome> {
    todo!()
}
