//! `senseflow label`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::ValueEnum;

use super::{Outcome, say};
use crate::input::{Inputs, ReadOptions, Share};
use crate::label::{Keep, Labeller};
use crate::output::{
    Destination, LabelEncoder, LabelFormat, LabelStream, LabelWriter, OutputOptions, Streamed,
};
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
    /// The format of the labels [default: by the name of --out, or csv]
    #[arg(long, value_name = "FORMAT")]
    labels_format: Option<LabelFormat>,
    #[command(flatten)]
    options: LabelOptions,
}

/// Which posts are labelled, and what is told of each.
#[derive(Debug, Default, clap::Args)]
pub struct LabelOptions {
    /// Write only the posts of this sense, with their text; SENSE is an id or a name (repeatable)
    #[arg(long, value_name = "TARGET=SENSE")]
    keep: Vec<String>,
    /// With --keep, leave out the posts whose confidence is below this, from 0 to 1
    #[arg(long, value_name = "P", requires = "keep")]
    min_confidence: Option<f32>,
    /// Add a `because` column: the words that decided each label, with their shares of the evidence
    #[arg(long)]
    pub explain: bool,
    /// Add a `scores` column of SENSE:SCORE pairs
    #[arg(long)]
    scores: bool,
    /// Add each post's time and text
    #[arg(long)]
    with_text: bool,
    /// Copy this column or JSON field of the input, such as user.name, into the labels (repeatable)
    #[arg(long, value_name = "COLUMN")]
    carry: Vec<String>,
    /// A file that names and merges senses [default: names.toml in the model's folder]
    #[arg(long, value_name = "FILE")]
    pub names: Option<PathBuf>,
    /// Where the model of the run's --encoder is now [default: its name or folder at the time]
    #[arg(long, value_name = "MODEL")]
    pub encoder: Option<String>,
    /// Look for the targets in the text, though the model was made with --target-column
    #[arg(long, conflicts_with = "target_column")]
    match_text: bool,
    /// Threads that label [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    workers: Option<u16>,
    #[command(flatten)]
    read: ReadOptions,
}

impl LabelOptions {
    /// The only senses whose posts are wanted, if any are named.
    pub fn keep(&self, labeller: &Labeller) -> Result<Option<Keep>> {
        if self.keep.is_empty() {
            return Ok(None);
        }
        Keep::parse(&self.keep, labeller)?.at_least(self.min_confidence.unwrap_or(0.0)).map(Some)
    }

    /// How to read posts for a model that was made with this `--target-column`.
    pub fn read_options(&self, target_column: Option<&str>) -> ReadOptions {
        let mut read = ReadOptions { extra_columns: self.output(None).carried(), ..self.read.clone() };
        if !self.match_text && read.target_column.is_none() {
            read.target_column = target_column.map(str::to_owned);
        }
        read
    }

    /// What encodes the rows, and knows their columns.
    pub fn row_encoder(&self, format: Option<LabelFormat>, names: &Names) -> LabelEncoder {
        let encoder = LabelEncoder::new(&self.output(format), names);
        if self.explain { encoder.explaining() } else { encoder }
    }

    pub fn workers(&self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        self.workers.map_or_else(cores, usize::from)
    }

    fn output(&self, labels_format: Option<LabelFormat>) -> OutputOptions {
        OutputOptions {
            scores: self.scores,
            with_text: self.with_text || !self.keep.is_empty(),
            carry: self.carry.clone(),
            labels_format,
            ..OutputOptions::default()
        }
    }
}

/// What to say of the notices in the input, if it had any.
pub fn note_on_notices(streamed: &Streamed) -> Option<String> {
    if streamed.notices == 0 {
        return None;
    }
    Some(format!(
        "notices of deletions and edits were passed over ({}), as `label` takes each post as it comes; \
         `senseflow posts INPUT | senseflow label - ...` applies them first",
        streamed.notices
    ))
}

/// What to say if no record has a target in the `--target-column`.
pub fn note_on_column(column: &str) -> String {
    format!("no record names a target of the model in its column `{column}`; --match-text looks in the text")
}

pub fn run(args: Args) -> Result<Outcome> {
    let (options, format) = (&args.options, format_of(&args)?);
    let model = SavedModel::read(&args.model)?;
    let names = Names::find(options.names.as_deref(), &args.model)?.unwrap_or(model.names);
    names.unused(model.senses.iter().map(|senses| &**senses)).iter().take(10).for_each(say);
    let labeller = Labeller::new(model.senses, &model.reading, names);
    let labeller = labeller.with_own_encoder(Some(&args.model), options.encoder.as_deref(), true)?;
    let (keep, read) = (options.keep(&labeller)?, options.read_options(model.target_column.as_deref()));
    let share = Share { exclude: vec![args.model.clone(), args.out.clone()], ..Share::default() };
    let inputs = Inputs::open(&args.input, &read, &share)?.in_order();

    let (destination, out) = Destination::open(&args.out)?;
    let encoder = options.row_encoder(format, labeller.names());
    let mut writer = LabelWriter::new(encoder, out, destination.name.clone())?;
    let stream = LabelStream {
        labeller: &labeller,
        keep: keep.as_ref(),
        named_only: read.target_column.is_some(),
        workers: options.workers(),
    };
    let streamed = stream.run(&inputs, &mut writer)?;
    let outcome = Outcome::of(&streamed.account);
    streamed.account.require_posts()?;
    writer.finish()?;
    destination.commit()?;

    note_on_notices(&streamed).iter().for_each(say);
    if streamed.rows == 0 && streamed.posts > 0 {
        say(match (&read.target_column, &keep) {
            _ if options.min_confidence.is_some() => {
                "no post passes both --keep and --min-confidence".to_owned()
            }
            (_, Some(_)) => "no post has a sense that --keep asks for".to_owned(),
            (Some(column), _) => note_on_column(column),
            _ => "no post has a target of the model".to_owned(),
        });
    }
    Ok(outcome)
}

fn format_of(args: &Args) -> Result<Option<LabelFormat>> {
    let by_name = || match args.out.extension()?.to_str()?.to_lowercase().as_str() {
        "json" | "ndjson" => Some(LabelFormat::Jsonl),
        other => LabelFormat::from_str(other, true).ok(),
    };
    let format = args.labels_format.or_else(by_name);
    if format == Some(LabelFormat::Key) && args.options.explain {
        return Err(Error::Usage("a key file has no place for --explain; choose another format".into()));
    }
    Ok(format)
}
