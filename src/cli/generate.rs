//! `senseflow generate`.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::Outcome;
use crate::disk::resolved;
use crate::error::Doing;
use crate::generate::{Archive, GenerateOptions};
use crate::output::Destination;
use crate::{Error, Result};

/// Write a synthetic archive with planted senses
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  senseflow generate --posts 1000000 --out posts.jsonl --gold gold.jsonl --targets-file targets.txt
  senseflow run posts.jsonl --targets-file targets.txt --out out
  senseflow eval --gold gold.jsonl --labels out/labels.csv")]
pub struct Args {
    /// Write the records to this file, as JSON lines [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write the planted sense of each live post to this file, as JSON lines for `eval`
    #[arg(long, value_name = "FILE")]
    gold: Option<PathBuf>,
    /// Write the planted words to this file, one a line, before any record
    #[arg(long, value_name = "FILE")]
    targets_file: Option<PathBuf>,
    #[command(flatten)]
    options: GenerateOptions,
}

pub fn run(args: Args) -> Result<Outcome> {
    let archive = Archive::new(args.options)?;
    let out = args.out.as_deref().unwrap_or(Path::new("-"));
    let paths = [Some(out), args.gold.as_deref(), args.targets_file.as_deref()];
    let paths: Vec<PathBuf> = paths.into_iter().flatten().map(resolved).collect();
    if (1..paths.len()).any(|index| paths[..index].contains(&paths[index])) {
        return Err(Error::Usage("--out, --gold and --targets-file must be different files".into()));
    }
    let (destination, mut records) = Destination::open(out)?;
    let gold = args.gold.as_deref().map(Destination::open).transpose()?;
    if let Some(path) = &args.targets_file {
        Destination::write(path, (archive.targets().join("\n") + "\n").as_bytes())?;
    }
    if let Some((gold_destination, mut gold)) = gold {
        // Here a closed pipe is a failure, as the gold file would be incomplete.
        let written = archive.write(&mut records, Some(&mut gold as &mut dyn Write));
        written.doing("write", "the archive and its --gold")?;
        gold_destination.commit()?;
    } else {
        archive.write(&mut records, None).doing("write", &destination.name)?;
    }
    destination.commit().map(|()| Outcome::Done)
}
