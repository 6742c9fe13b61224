//! `senseflow tune`.

use super::Outcome;
use crate::Result;

/// Search a method's parameters and write the best as a config file
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Result<Outcome> {
    todo!()
}
