//! `senseflow label`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::ValueEnum;

use super::{Outcome, say};
use crate::input::{Inputs, ReadOptions, Share};
use crate::label::{Keep, Labeller};
use crate::output::{Destination, LabelEncoder, LabelFormat, LabelStream, LabelWriter, OutputOptions};
use crate::senses::{Names, SavedModel};
use crate::{Error, Result};

/// Label new posts with the senses of an earlier run
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  senseflow label new.jsonl --model out --out new-labels.csv
  senseflow label new.jsonl --model out --keep jaguar=2 --out cars.parquet
  echo 'A jaguar swam across the river' | senseflow label - --model out --explain")]
pub struct Args {
    /// Files or folders of posts, or - for standard input
    #[arg(required = true)]
    input: Vec<PathBuf>,
    /// The --out folder of an earlier run or update
    #[arg(long, value_name = "DIR")]
    model: PathBuf,
    /// The file to write, or - for standard output
    #[arg(long, value_name = "FILE", default_value = "-")]
    out: PathBuf,
    /// Write only the posts of this sense, with their text; SENSE is an id or a name (repeatable)
    #[arg(long, value_name = "TARGET=SENSE")]
    keep: Vec<String>,
    /// With --keep, leave out the posts whose confidence is below this, from 0 to 1
    #[arg(long, value_name = "P", requires = "keep")]
    min_confidence: Option<f32>,
    /// Add a `because` column: the words that decided each label, with their shares of the evidence
    #[arg(long)]
    explain: bool,
    /// Add a `scores` column of SENSE:SCORE pairs
    #[arg(long)]
    scores: bool,
    /// Add each post's time and text
    #[arg(long)]
    with_text: bool,
    /// Copy this column or JSON field of the input, such as user.name, into the labels (repeatable)
    #[arg(long, value_name = "COLUMN")]
    carry: Vec<String>,
    /// The format of the labels [default: by the name of --out, or csv]
    #[arg(long, value_name = "FORMAT")]
    labels_format: Option<LabelFormat>,
    /// A file that names and merges senses [default: names.toml in the model's folder]
    #[arg(long, value_name = "FILE")]
    names: Option<PathBuf>,
    /// Where the model of the run's --encoder is now [default: its name or folder at the time]
    #[arg(long, value_name = "MODEL")]
    encoder: Option<String>,
    /// Look for the targets in the text, though the model was made with --target-column
    #[arg(long, conflicts_with = "target_column")]
    match_text: bool,
    /// Threads that label [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    workers: Option<u16>,
    #[command(flatten)]
    read: ReadOptions,
}

pub fn run(mut args: Args) -> Result<Outcome> {
    let options = output_options(&args)?;
    let model = SavedModel::read(&args.model)?;
    let names = Names::find(options.names.as_deref(), &args.model)?.unwrap_or(model.names);
    names.unused(model.senses.iter().map(|senses| &**senses)).iter().take(10).for_each(say);
    let labeller = Labeller::new(model.senses, &model.reading, names).with_own_encoder(
        &args.model,
        args.encoder.as_deref(),
        true,
    )?;
    let mut keep = None;
    if !args.keep.is_empty() {
        keep = Some(Keep::parse(&args.keep, &labeller)?.at_least(args.min_confidence.unwrap_or(0.0))?);
    }
    if !args.match_text {
        args.read.target_column = args.read.target_column.or(model.target_column);
    }
    args.read.extra_columns = options.carried();
    let share = Share { exclude: vec![args.model.clone(), args.out.clone()], ..Share::default() };
    let inputs = Inputs::open(&args.input, &args.read, &share)?.in_order();

    let encoder = LabelEncoder::new(&options, labeller.names());
    let encoder = if args.explain { encoder.explaining() } else { encoder };
    let (destination, out) = Destination::open(&args.out)?;
    let mut writer = LabelWriter::new(encoder, out, destination.name.clone())?;
    let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let stream = LabelStream {
        labeller: &labeller,
        keep: keep.as_ref(),
        named_only: args.read.target_column.is_some(),
        workers: args.workers.map_or(cores, usize::from),
    };
    let streamed = stream.run(&inputs, &mut writer)?;
    let outcome = Outcome::of(&streamed.account);
    streamed.account.require_posts()?;
    writer.finish()?;
    destination.commit()?;

    if streamed.notices > 0 {
        say(format_args!(
            "notices of deletions and edits were passed over ({}), as `label` takes each post as it comes; \
             `senseflow posts INPUT | senseflow label - ...` applies them first",
            streamed.notices
        ));
    }
    if streamed.rows == 0 && streamed.posts > 0 {
        say(match (&args.read.target_column, &keep) {
            _ if args.min_confidence.is_some() => {
                "no post passes both --keep and --min-confidence".to_owned()
            }
            (_, Some(_)) => "no post has a sense that --keep asks for".to_owned(),
            (Some(column), _) => format!(
                "no record names a target of the model in its column `{column}`; --match-text looks in the text"
            ),
            _ => "no post has a target of the model".to_owned(),
        });
    }
    Ok(outcome)
}

fn output_options(args: &Args) -> Result<OutputOptions> {
    let by_name = || match args.out.extension()?.to_str()?.to_lowercase().as_str() {
        "json" | "ndjson" => Some(LabelFormat::Jsonl),
        other => LabelFormat::from_str(other, true).ok(),
    };
    let labels_format = args.labels_format.or_else(by_name);
    if labels_format == Some(LabelFormat::Key) && args.explain {
        return Err(Error::Usage("a key file has no place for --explain; choose another format".into()));
    }
    let with_text = args.with_text || !args.keep.is_empty();
    Ok(OutputOptions {
        no_proper_names: false,
        scores: args.scores,
        with_text,
        carry: args.carry.clone(),
        labels_format,
        names: args.names.clone(),
        ..OutputOptions::default()
    })
}
