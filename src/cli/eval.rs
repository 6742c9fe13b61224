//! `senseflow eval`.

use std::path::{Path, PathBuf};

use super::{Outcome, print, say};
use crate::Result;
use crate::eval::{Gold, Labels, Report};
use crate::terminal::for_terminal;

/// Score labels against gold senses
///
/// Files are JSON lines, CSV or Parquet with the columns id, target and sense, or SemEval keys.
/// Any of them may be compressed.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  senseflow eval --gold gold.jsonl --labels out/labels.csv
  senseflow eval --gold test.key --mapping mapping.key --labels ours.key --compare theirs.key --json")]
pub struct Args {
    /// The right senses
    #[arg(long, value_name = "FILE")]
    gold: PathBuf,
    /// The labels to score
    #[arg(long, value_name = "FILE")]
    labels: PathBuf,
    /// Learn supervised recall's mapping from these gold instances, and test on the rest; repeat for several splits
    #[arg(long, value_name = "FILE")]
    mapping: Vec<PathBuf>,
    /// Other labels, to test against the first with McNemar's test
    #[arg(long, value_name = "FILE")]
    compare: Option<PathBuf>,
    /// Also print each gold sense's precision and recall, which the JSON always has
    #[arg(long)]
    by_sense: bool,
    /// Print JSON in place of a table
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Outcome> {
    let gold = Gold::with_mappings(&args.gold, &args.mapping)?;
    let read = |path: &Path| {
        let labels = Labels::read(path, &gold)?;
        labels.messages().iter().for_each(|message| say(format_args!("{}: {message}", path.display())));
        Result::<_>::Ok(labels)
    };
    let labels = read(&args.labels)?;
    let other = args.compare.as_deref().map(read).transpose()?;
    let report = Report::new(&gold, &labels, other.as_ref())?;
    if args.json {
        print(serde_json::to_string_pretty(&report).expect("a report is plain data") + "\n")?;
    } else {
        print(for_terminal(&report.to_string()).as_bytes())?;
        if args.by_sense {
            print(for_terminal(&format!("\n{}", report.by_sense())).as_bytes())?;
        }
    }
    Ok(Outcome::Done)
}
