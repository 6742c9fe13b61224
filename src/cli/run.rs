//! `senseflow run`.

use super::Outcome;
use crate::Result;

/// Find each target's senses and label every post that has it
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Result<Outcome> {
    todo!()
}
