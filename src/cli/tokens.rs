//! `senseflow tokens`.

use super::Outcome;
use crate::Result;

/// Show how text on standard input is tokenised, tagged and filtered
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Result<Outcome> {
    todo!()
}
