//! `senseflow posts`.

use super::Outcome;
use crate::Result;

/// Print the live posts as JSON lines
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Result<Outcome> {
    todo!()
}
