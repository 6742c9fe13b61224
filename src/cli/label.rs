//! `senseflow label`.

use super::Outcome;
use crate::Result;

/// Label new posts with the senses of an earlier run
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Result<Outcome> {
    todo!()
}
