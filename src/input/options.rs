//! The user's choices about input, as given and as checked.

use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};

use super::time::{DateOrder, parse_option};
use crate::{Error, Result};

/// The user's choices about input.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(rename_all = "kebab-case", default)]
#[command(next_help_heading = "Input")]
pub struct ReadOptions {
    /// The column or field that holds the text; a number, from 1, in a table with no header
    #[arg(long, value_name = "NAME", help_heading = None)]
    pub text_column: Option<String>,
    /// The column or field that holds the id
    #[arg(long, value_name = "NAME")]
    pub id_column: Option<String>,
    /// The column or field that holds the time
    #[arg(long, value_name = "NAME")]
    pub time_column: Option<String>,
    /// How to read a date such as 01/02/2024 [default: as the file's other dates show]
    #[arg(long, value_name = "ORDER")]
    pub date_order: Option<DateOrder>,
    /// Each record is one instance of the target named in this column; records without it are background
    #[arg(long, value_name = "NAME")]
    pub target_column: Option<String>,
    /// The text encoding, such as windows-1252 [default: UTF-8, or what a byte order mark says]
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// Keep only posts in these languages, such as en,de: by their tag, or else by their text
    #[arg(long, value_name = "CODES", help_heading = None)]
    pub lang: Option<String>,
    /// Keep only posts from this time on
    #[arg(long, value_name = "TIME")]
    pub since: Option<String>,
    /// Keep only posts before this time
    #[arg(long, value_name = "TIME")]
    pub until: Option<String>,
    /// Further columns whose values each post carries, in [`Post::extra`](super::Post::extra): a table's columns,
    /// JSON fields such as `user.name`, or the keys of a partitioned data set's folders
    #[arg(skip)]
    #[serde(skip)]
    pub extra_columns: Vec<String>,
}

/// [`ReadOptions`] after checking.
#[derive(Debug, Default)]
pub(super) struct Rules {
    pub given: ReadOptions,
    /// None for UTF-8, which is validated record by record instead of being repaired.
    pub encoding: Option<&'static Encoding>,
    pub languages: Vec<String>,
    pub period: Option<std::ops::Range<i64>>,
}

impl Rules {
    pub fn new(options: &ReadOptions) -> Result<Rules> {
        let encoding = options.encoding.as_deref().map(encoding_named).transpose()?;
        let bound = |time: &Option<String>, open| {
            time.as_deref().map_or(Ok(open), |time| parse_option(time, options.date_order))
        };
        let period = bound(&options.since, i64::MIN)?..bound(&options.until, i64::MAX)?;
        if period.is_empty() {
            return Err(Error::Usage("--since must be earlier than --until".into()));
        }
        let languages = options.lang.iter().flat_map(|codes| codes.split(','));
        Ok(Rules {
            given: options.clone(),
            encoding: encoding.filter(|&encoding| encoding != encoding_rs::UTF_8),
            languages: languages.map(|code| code.trim().to_owned()).filter(|code| !code.is_empty()).collect(),
            period: if period == (i64::MIN..i64::MAX) { None } else { Some(period) },
        })
    }

    /// Whether `--lang` lets a tag through: `en` covers `en-GB`, and `id` covers X's `in`.
    pub fn wants_language(&self, tag: &str) -> bool {
        let (language, region) = language_and_region(tag);
        self.languages.iter().map(|code| language_and_region(code)).any(|(wanted, wanted_region)| {
            let is_norwegian = |code: &str| ["nb", "nn"].iter().any(|form| form.eq_ignore_ascii_case(code));
            let is_same = wanted.eq_ignore_ascii_case(language)
                || wanted.eq_ignore_ascii_case("no") && is_norwegian(language)
                || language.eq_ignore_ascii_case("no") && is_norwegian(wanted);
            is_same && (wanted_region.is_empty() || wanted_region.eq_ignore_ascii_case(region))
        })
    }
}

/// Codes that platforms use, with the ones that took their place or that others use for the same language.
const LANGUAGE_ALIASES: [(&str, &str); 6] =
    [("in", "id"), ("iw", "he"), ("ji", "yi"), ("jw", "jv"), ("mo", "ro"), ("fil", "tl")];

/// A tag's language under its usual code, and what follows it.
fn language_and_region(tag: &str) -> (&str, &str) {
    let (language, region) = tag.split_once(['-', '_']).unwrap_or((tag, ""));
    let alias = LANGUAGE_ALIASES.iter().find(|(alias, _)| alias.eq_ignore_ascii_case(language));
    (alias.map_or(language, |&(_, usual)| usual), region)
}

fn encoding_named(name: &str) -> Result<&'static Encoding> {
    // Python's spellings, such as latin-1 and utf_16_le, differ from the WHATWG's only in punctuation.
    let labels = [name.to_owned(), name.replace(['-', '_'], ""), name.replace('_', "-")];
    labels.iter().find_map(|label| Encoding::for_label_no_replacement(label.as_bytes())).ok_or_else(|| {
        Error::Usage(format!("unknown --encoding {name:?}; try utf-8, utf-16le, windows-1252 or shift_jis"))
    })
}
