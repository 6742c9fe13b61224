//! `senseflow eval`.

use super::Outcome;
use crate::Result;

/// Score labels against gold senses
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Result<Outcome> {
    todo!()
}
