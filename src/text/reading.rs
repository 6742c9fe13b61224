//! The user's choices about text, and the settled form in which results and state keep them.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Stemmer;
use super::stopwords::Chosen;
use super::tagger::{TagSet, Tagger};
use crate::{Error, Result};

/// Counts the changes to the tokeniser, the lists and the built-in tagger that alter any token.
const REVISION: u32 = 2;

/// The tokeniser's rules. A state is tokenised again when they change, but a saved model has no texts,
/// and must be given the tokens that it was fitted on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rules {
    /// Those of revision 1: letter pairs for unspaced scripts, no folding, no numbers, and markup left in.
    First,
    Current,
}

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

impl Default for TextDefaults {
    /// Stop words for a filter, and under `pos` nouns, proper nouns, verbs and hashtags.
    fn default() -> Self {
        TextDefaults { filter: Filter::Stopwords, tags: "N^V#", lemmas: false }
    }
}

/// The user's choices about text. A field left unset takes the method's default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(rename_all = "kebab-case", default)]
#[command(next_help_heading = "Words")]
pub struct TextOptions {
    /// How context words are chosen [default: by method]
    #[arg(long)]
    pub filter: Option<Filter>,
    /// Language codes such as en,de, files of words, or none [default: each post's own language]
    #[arg(long, value_name = "LISTS", value_delimiter = ',')]
    pub stopwords: Vec<String>,
    /// The ARK tags that the pos filter keeps, such as 'N^VA' [default: by method]
    #[arg(long)]
    pub tags: Option<String>,
    /// Tag with a file from `senseflow train-tagger` [default: the built-in English tagger]
    #[arg(long, value_name = "FILE", value_parser = crate::plain_text::utf8_path)]
    pub tagger: Option<PathBuf>,
    /// Count an English plural as its singular [default: by method]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub lemmas: Option<bool>,
    /// Match the inflected forms of targets too; give a language such as es if they are not English
    #[arg(long, value_name = "LANG", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub inflections: Option<String>,
}

impl TextOptions {
    /// Fills in the defaults and reads any files that the options name.
    pub fn resolve(&self, defaults: TextDefaults) -> Result<Reading> {
        let about_tags = self.tags.is_some() || self.tagger.is_some();
        let tags = match self.filter.unwrap_or(if about_tags { Filter::Pos } else { defaults.filter }) {
            Filter::Pos => Some(self.tags.as_deref().unwrap_or(defaults.tags).parse().map_err(Error::Usage)?),
            Filter::Stopwords if about_tags => {
                return Err(Error::Usage(
                    "--tags and --tagger are for --filter pos; drop them or change the filter".into(),
                ));
            }
            Filter::Stopwords => None,
        };
        Ok(Reading {
            revision: REVISION,
            tags,
            lemmas: self.lemmas.unwrap_or(defaults.lemmas),
            stopwords: if self.stopwords.is_empty() { None } else { Some(Chosen::read(&self.stopwords)?) },
            own_tagger: match &self.tagger {
                Some(path) => Some(Arc::new(Tagger::read(path)?)),
                None => None,
            },
            inflections: match self.inflections.as_deref() {
                None | Some("false") => None,
                Some("true") => Some(Stemmer::default()),
                Some(code) => Some(Stemmer::of_language(code)?),
            },
        })
    }
}

/// Everything that decides a text's tokens, and which of them a target matches. Equal readings give
/// equal tokens on any machine.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub(crate) revision: u32,
    /// The tags that are kept, if the filter is `pos`.
    pub(crate) tags: Option<TagSet>,
    pub(crate) lemmas: bool,
    pub(crate) stopwords: Option<Chosen>,
    pub(crate) own_tagger: Option<Arc<Tagger>>,
    /// The stemmer for the inflected forms of targets, under `--inflections`.
    pub(crate) inflections: Option<Stemmer>,
}

impl Reading {
    pub(super) fn rules(&self) -> Rules {
        if self.revision == 1 { Rules::First } else { Rules::Current }
    }

    /// The same choices under today's tokeniser. If that differs from `self`, the stored tokens
    /// must be made again.
    pub fn current(&self) -> Reading {
        Reading { revision: REVISION, ..self.clone() }
    }

    /// The user's tagger, or else the built-in one.
    pub fn tagger(&self) -> Arc<Tagger> {
        self.own_tagger.clone().unwrap_or_else(Tagger::built_in)
    }

    /// The settings as senses.json shows them.
    pub fn settings(&self) -> serde_json::Map<String, serde_json::Value> {
        let settings = [
            ("filter", Some(json!(if self.tags.is_some() { Filter::Pos } else { Filter::Stopwords }))),
            ("stopwords", Some(self.stopwords.as_ref().map_or(json!("auto"), |chosen| json!(chosen)))),
            ("tags", self.tags.map(|tags| json!(tags.to_string()))),
            (
                "tagger",
                self.own_tagger.as_ref().map(|tagger| json!(format!("{:016x}", tagger.fingerprint()))),
            ),
            ("lemmas", Some(json!(self.lemmas))),
            (
                "inflections",
                self.inflections.map(|stemmer| stemmer.language().map_or(json!(true), |code| json!(code))),
            ),
            ("tokeniser", Some(json!(self.revision))),
        ];
        settings.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
    }
}
