//! `senseflow train-tagger`.

use std::io::Write;
use std::path::PathBuf;

use super::{Outcome, print};
use crate::error::Doing;
use crate::input::{Account, Inputs, ReadOptions, Record, Share};
use crate::output::Destination;
use crate::text::TextDefaults;
use crate::text::tagger::{TagSet, Tagged, Tagger, Unlabelled};
use crate::{Error, Result};

/// Train a part-of-speech tagger on tagged posts, for --tagger
#[derive(Debug, clap::Args)]
#[command(after_help = concat!(
    "Example:\n  senseflow train-tagger tagged.conll archive/ --test held-out.conll --out my.tagger\n\n",
    include_str!("../text/tagger/NOTICE")
))]
pub struct Args {
    /// Tagged posts: a token, a tab and an ARK tag on each line, and an empty line after each post
    tagged: PathBuf,
    /// Files or folders of posts without tags, from which word classes are learnt
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Where to write the tagger
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Report the accuracy on these other tagged posts
    #[arg(long, value_name = "FILE")]
    test: Option<PathBuf>,
    /// The tags whose keep-or-drop decisions the report counts
    #[arg(long, default_value = TextDefaults::default().tags)]
    tags: TagSet,
    #[command(flatten)]
    read: ReadOptions,
}

pub fn run(args: Args) -> Result<Outcome> {
    let tagged = Tagged::read(&args.tagged)?;
    let test = args.test.as_deref().map(Tagged::read).transpose()?;
    if Tagger::is_other_file(&args.out) {
        return Err(Error::Usage(format!(
            "{} exists and is no tagger; choose another --out",
            args.out.display()
        )));
    }
    let (destination, mut file) = Destination::open(&args.out)?;

    let (mut unlabelled, mut account) = (Unlabelled::default(), Account::default());
    if !args.inputs.is_empty() {
        let share = Share { exclude: vec![args.out.clone()], ..Share::default() };
        let inputs = Inputs::open(&args.inputs, &args.read, &share)?;
        let mut reader = inputs.reader();
        while let Some(chunk) = reader.next_chunk()? {
            chunk.parse(&mut account, &mut |record| {
                if let Record::Post(post) = record {
                    unlabelled.add(post.text);
                }
            })?;
        }
        account.require_posts()?;
    }
    let tagger = Tagger::train(&tagged, &unlabelled)?;
    file.write_all(tagger.file()).and_then(|()| file.flush()).doing("write", &args.out)?;
    destination.commit()?;

    if let Some(accuracy) = test.map(|test| test.test(&tagger, args.tags)) {
        let percent = |right: usize| 100.0 * right as f64 / accuracy.tokens as f64;
        print(format!(
            "{} tokens: {:.2}% of tags right, {:.2}% of decisions to keep {}\n",
            accuracy.tokens,
            percent(accuracy.tags),
            percent(accuracy.decisions),
            args.tags
        ))?;
    }
    Ok(Outcome::of(&account))
}
