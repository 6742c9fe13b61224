//! `senseflow train-tagger`.

use super::Outcome;
use crate::Result;

/// Train the part-of-speech tagger on a tagged file
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Result<Outcome> {
    todo!()
}
