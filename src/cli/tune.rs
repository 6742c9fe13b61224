//! `senseflow tune`.

use std::io::Write;
use std::num::NonZero;
use std::path::PathBuf;

use super::{Outcome, print};
use crate::Result;
use crate::error::Doing;
use crate::induce::MethodOptions;
use crate::output::Destination;
use crate::text::TextOptions;
use crate::tune::{Criterion, Tuning};

/// Search a method's parameters and write the best as a config file
///
/// Settings are scored on some words, and the best is reported on others. Instances whose `split`
/// is `test` never take part in the choice.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  senseflow tune gold.jsonl --method hyperlex --out best.toml
  senseflow tune gold.jsonl --method aggregative --grid sigma=0.9,0.95,0.97 --grid edges=global,local --by ami
  senseflow run posts.jsonl --target jaguar --config best.toml --out senses")]
pub struct Args {
    /// Labelled instances: JSON lines, CSV or Parquet with the columns id, target, text and sense
    gold: PathBuf,
    /// An option and the values to try; repeat for more options [default: a grid for the method]
    #[arg(long, value_name = "OPTION=VALUES")]
    grid: Vec<String>,
    /// What to make best; with several, each gets its winner and --out takes the first's
    #[arg(long, value_name = "CRITERIA", value_delimiter = ',', default_value = "recall")]
    by: Vec<Criterion>,
    /// Report on these instances and tune on every target of GOLD [default: hold out every third target]
    #[arg(long, value_name = "FILE")]
    test: Option<PathBuf>,
    /// Unlabelled posts that count as part of the corpus; may be repeated
    #[arg(long, value_name = "INPUT")]
    background: Vec<PathBuf>,
    /// Write the best setting here, for --config
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Print JSON, with every setting's scores, in place of a table
    #[arg(long)]
    json: bool,
    /// Threads [default: all cores]
    #[arg(long, value_name = "N")]
    workers: Option<NonZero<usize>>,
    #[command(flatten)]
    method: MethodOptions,
    #[command(flatten)]
    text: TextOptions,
}

pub fn run(args: Args) -> Result<Outcome> {
    let Args { gold, grid, by, test, background, out, json, workers, method, text } = args;
    // Opened first, so that a long search is not lost to a folder that cannot be written.
    let config = out.as_deref().map(Destination::open).transpose()?;
    let workers = workers.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZero::get);
    let tuned = Tuning { gold, test, background, method, text, axes: grid, criteria: by, workers }.run()?;
    if let Some((destination, mut file)) = config {
        file.write_all(tuned.config().as_bytes())
            .and_then(|()| file.flush())
            .doing("write", &destination.name)?;
        destination.commit()?;
    }
    match json {
        true => print(format!("{:#}\n", tuned.json()))?,
        false => print(tuned.to_string())?,
    }
    Ok(Outcome::of(&tuned.account))
}
