//! `senseflow generate`.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::Outcome;
use crate::error::Doing;
use crate::generate::{Archive, GenerateOptions};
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
    let out = args.out.as_deref().filter(|&path| path != "-");
    let paths: Vec<&Path> =
        [out, args.gold.as_deref(), args.targets_file.as_deref()].into_iter().flatten().collect();
    if (1..paths.len()).any(|index| paths[..index].contains(&paths[index])) {
        return Err(Error::Usage("--out, --gold and --targets-file must be different files".into()));
    }
    if let Some(path) = &args.targets_file {
        std::fs::write(path, archive.targets().join("\n") + "\n").doing("write", path)?;
    }
    let create = |path: &Path| File::create(path).doing("create", path);
    let mut gold = args.gold.as_deref().map(create).transpose()?;
    let mut records: Box<dyn Write> = match out {
        Some(path) => Box::new(create(path)?),
        None => Box::new(io::stdout().lock()),
    };
    match archive.write(&mut records, gold.as_mut().map(|file| file as &mut dyn Write)) {
        // A reader such as `head` has had all that it wants.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe && gold.is_none() => Ok(Outcome::Done),
        written => written.doing("write", "the archive").map(|()| Outcome::Done),
    }
}
