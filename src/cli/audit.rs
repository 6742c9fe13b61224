//! `senseflow audit`.

use std::path::PathBuf;

use super::{Outcome, print, say};
use crate::audit::{Report, draw};
use crate::output::Destination;
use crate::terminal::for_terminal;
use crate::{Error, Result};

/// Measure how right the labels are, on a random sample that you check
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  senseflow audit out/labels.csv --draw 100 --out audit.csv
  senseflow audit out/labels.csv --answers audit.csv")]
#[command(group = clap::ArgGroup::new("step").required(true).args(["draw", "answers"]))]
pub struct Args {
    /// The labels; for --draw, written with --with-text
    labels: PathBuf,
    /// Write a sheet of N random posts of each target, with a column `sense` for you to fill in
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    draw: Option<u32>,
    /// The file for the sheet, which must not exist yet, or - for standard output
    #[arg(long, value_name = "FILE", default_value = "-", conflicts_with = "answers")]
    out: PathBuf,
    /// Draw only for this target (repeatable)
    #[arg(long, value_name = "WORD", conflicts_with = "answers")]
    target: Vec<String>,
    /// Another number draws another sample
    #[arg(long, value_name = "N", default_value_t = 0, conflicts_with = "answers")]
    seed: u64,
    /// The filled-in sheet: print each sense's corrected share, precision and recall
    #[arg(long, value_name = "FILE")]
    answers: Option<PathBuf>,
    /// Print JSON in place of a table
    #[arg(long, conflicts_with = "draw")]
    json: bool,
}

pub fn run(args: Args) -> Result<Outcome> {
    if let Some(size) = args.draw {
        if args.out.is_file() {
            return Err(Error::Usage(format!(
                "{} exists, and may hold answers; give --out another name",
                args.out.display()
            )));
        }
        Destination::write(&args.out, &draw(&args.labels, &args.target, size as usize, args.seed)?)?;
    }
    if let Some(sheet) = &args.answers {
        let report = Report::new(&args.labels, sheet)?;
        report.notes.iter().for_each(say);
        if args.json {
            print(serde_json::to_string_pretty(&report).expect("a report is plain data") + "\n")?;
        } else {
            print(for_terminal(&report.to_string()).as_bytes())?;
        }
    }
    Ok(Outcome::Done)
}
