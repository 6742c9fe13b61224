//! `senseflow generate`.

use super::Outcome;
use crate::Result;

/// Write a synthetic archive with planted senses
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Result<Outcome> {
    todo!()
}
