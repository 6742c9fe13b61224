//! `senseflow bench`.

use super::Outcome;
use crate::Result;

/// Measure how the main job scales with workers
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Result<Outcome> {
    todo!()
}
