//! `senseflow graph`.

use super::Outcome;
use crate::Result;

/// Write the co-occurrence graph, or one target's ego graph
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Result<Outcome> {
    todo!()
}
