//! `senseflow watch`.

use super::Outcome;
use crate::Result;

/// Label posts as they arrive and keep the senses current
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Result<Outcome> {
    todo!()
}
