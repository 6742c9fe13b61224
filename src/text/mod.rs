//! A post to words: the tokeniser, the stop words and the tagger.

mod letters;
mod lexeme;
mod word;

use serde::{Deserialize, Serialize};
pub use word::{Token, Word, WordMap, WordSet};

use crate::Result;
use crate::columns::Strings;

/// How context words are chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Filter {
    /// Every word but the stop words.
    Stopwords,
    /// Words with one of the kept part-of-speech tags, less the stop words.
    Pos,
}

/// What a method reads when the user does not say.
#[derive(Clone, Copy, Debug)]
pub struct TextDefaults {
    /// The filter.
    pub filter: Filter,
    /// The ARK tags that `Filter::Pos` keeps, one character each.
    pub tags: &'static str,
    /// Whether an English noun counts as its lemma.
    pub lemmas: bool,
}

/// The user's choices about text. A field left unset takes the method's default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(rename_all = "kebab-case", default)]
#[command(next_help_heading = "Words")]
pub struct TextOptions {
    /// How context words are chosen [default: by method]
    #[arg(long)]
    pub filter: Option<Filter>,
}

impl TextOptions {
    /// Fills in the defaults and reads any files that the options name.
    pub fn resolve(&self, defaults: TextDefaults) -> Result<Reading> {
        Ok(Reading { filter: self.filter.unwrap_or(defaults.filter), lemmas: defaults.lemmas })
    }
}

/// Everything that decides a text's tokens. Equal readings give equal tokens on any machine.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    filter: Filter,
    lemmas: bool,
}

impl Reading {
    /// The settings as senses.json shows them.
    pub fn settings(&self) -> serde_json::Map<String, serde_json::Value> {
        serde_json::Map::from_iter([("filter".into(), serde_json::json!(self.filter))])
    }
}

/// The distinct tokens that an [`Analyzer`] has met, which [`Token::index`] points into.
#[derive(Clone, Debug, Default)]
pub struct Vocabulary {
    /// Each entry as written, normalised and case-folded: what a target matches.
    pub surfaces: Strings,
    /// `Word::of` each surface.
    pub surface_words: Vec<Word>,
    /// The spelling that each entry counts as in a graph. Empty when that is always its surface.
    pub lemmas: Strings,
    /// `Word::of` each lemma. Empty when `lemmas` is.
    pub lemma_words: Vec<Word>,
}

/// Turns texts into tokens over a growing [`Vocabulary`].
pub struct Analyzer {
    vocabulary: Vocabulary,
    entries: WordMap<u32>,
    stamps: Vec<u64>,
    stop: WordSet,
    post: u64,
}

impl Analyzer {
    /// An analyzer with an empty vocabulary.
    pub fn new(_reading: &Reading) -> Self {
        let stop =
            include_str!("stopwords/en.txt").split_whitespace().chain(["rt", "s"]).map(Word::of).collect();
        Analyzer {
            vocabulary: Vocabulary::default(),
            entries: WordMap::default(),
            stamps: Vec::new(),
            stop,
            post: 0,
        }
    }

    /// Appends a token for each word of `text`, stop words included, in order.
    pub fn analyze(&mut self, text: &str, tokens: &mut Vec<Token>) {
        self.post += 1;
        let mut normal = String::new();
        for piece in text.split_whitespace().filter(|piece| !piece.contains("://")) {
            lexeme::split(piece, &mut |lexeme| {
                if !lexeme.kind.is_token() {
                    return;
                }
                lexeme.spell(&mut normal);
                let word = Word::of(&normal);
                let index = *self.entries.entry(word).or_insert_with(|| {
                    self.vocabulary.surfaces.push(&normal);
                    self.vocabulary.surface_words.push(word);
                    self.stamps.push(if self.stop.contains(&word) { u64::MAX } else { 0 });
                    self.stamps.len() as u32 - 1
                }) as usize;
                let mut flags = u32::from(lexeme.capital()) * Token::CAPITAL;
                flags |= u32::from(lexeme.hashtag) * Token::HASHTAG;
                if lexeme.kind != lexeme::Kind::Character && self.stamps[index] < self.post {
                    self.stamps[index] = self.post;
                    flags |= Token::KEPT;
                }
                tokens.push(Token::new(index, flags));
            });
        }
    }

    /// The entries so far.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    /// Hands over the vocabulary and starts an empty one.
    pub fn take_vocabulary(&mut self) -> Vocabulary {
        self.entries.clear();
        self.stamps.clear();
        std::mem::take(&mut self.vocabulary)
    }
}
