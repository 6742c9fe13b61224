//! `senseflow tokens`.

use serde::Serialize;

use super::{Outcome, print};
use crate::Result;
use crate::plain_text::for_each_line;
use crate::terminal::for_terminal;
use crate::text::{Analyzer, Explained, Kind, TextDefaults, TextOptions, Vocabulary};

/// The words met so far are forgotten when they take this much memory.
const KNOWN_BYTES: usize = 64 << 20;

/// Show how text on standard input is tokenised, tagged and filtered
///
/// Each line is a post. Without options it is read with stop words for a filter.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  echo \"Milan's #fashion week opens\" | senseflow tokens --filter pos")]
pub struct Args {
    /// Print a JSON array for each line, in place of a table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    text: TextOptions,
}

/// What is shown of one lexeme.
#[derive(Serialize)]
struct Row<'a> {
    text: &'a str,
    kind: Kind,
    tag: char,
    /// What a target matches.
    token: Option<&'a str>,
    /// The context word that it adds to the post.
    kept: Option<&'a str>,
}

impl<'a> Row<'a> {
    fn new(lexeme: &'a Explained, vocabulary: &'a Vocabulary) -> Self {
        let counted = if vocabulary.lemmas.is_empty() { &vocabulary.surfaces } else { &vocabulary.lemmas };
        Row {
            text: &lexeme.written,
            kind: lexeme.kind,
            tag: lexeme.tag,
            token: lexeme.token.map(|token| vocabulary.surfaces.get(token.index())),
            kept: lexeme.token.filter(|token| token.kept()).map(|token| counted.get(token.index())),
        }
    }

    fn line(&self) -> String {
        let kind = format!("{:?}", self.kind).to_lowercase();
        line([self.text, &kind, &self.tag.to_string(), self.token.unwrap_or("-"), self.kept.unwrap_or("-")])
    }
}

fn line(cells: [&str; 5]) -> String {
    let [text, kind, tag, token, kept] = cells.map(for_terminal);
    format!("{text:<20} {kind:<10} {tag:<4} {token:<20} {kept}\n")
}

pub fn run(args: Args) -> Result<Outcome> {
    let reading = args.text.resolve(TextDefaults::default())?;
    let (mut analyzer, tagger) = (Analyzer::new(&reading), reading.tagger());
    if !args.json {
        print(line(["TEXT", "KIND", "TAG", "TOKEN", "KEPT AS"]))?;
    }
    for_each_line(std::io::stdin(), "standard input".as_ref(), |text, _| {
        if analyzer.bytes() > KNOWN_BYTES {
            analyzer.take_vocabulary();
        }
        let lexemes = analyzer.explain(text, &tagger);
        let rows: Vec<Row> = lexemes.iter().map(|lexeme| Row::new(lexeme, analyzer.vocabulary())).collect();
        let shown: String = if args.json {
            serde_json::to_string(&rows).expect("plain data")
        } else {
            rows.iter().map(Row::line).collect()
        };
        print(shown + "\n")
    })?;
    Ok(Outcome::Done)
}
