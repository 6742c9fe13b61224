//! A post to words: the tokeniser, the stop words and the tagger.
//!
//! `pieces` cuts a text by its ASCII bytes, 64 at a time, and sends the few that may have `markup`
//! to be cleaned first. `lexeme` reads each distinct piece once, with `unspaced` for the scripts
//! that need a dictionary and `folding` for spellings, and `memo` remembers what it came to.
//! `stopwords` and `tagger` then say which tokens a post keeps. [`Analyzer`] runs these steps.

mod analyzer;
mod entries;
mod folding;
pub(crate) mod korean;
mod language;
mod lemma;
mod letter_pairs;
pub(crate) mod letters;
mod lexeme;
mod markup;
mod memo;
mod pieces;
mod reading;
mod stem;
mod stopwords;
pub mod tagger;
mod tagging;
#[cfg(test)]
pub(crate) mod tests;
mod unspaced;
mod word;
mod written;

pub use analyzer::{Analyzer, Explained};
pub use entries::{Vocabulary, WordTable};
pub(crate) use folding::{bare_letters, fold};
pub use language::detect_language;
pub(crate) use language::looks_english;
pub(crate) use letter_pairs::comparable_parts;
pub use lexeme::{Kind, token_ranges};
pub(crate) use lexeme::{Lexeme, is_space, lexemes};
pub use markup::clean;
use reading::Rules;
pub use reading::{Filter, Reading, TextDefaults, TextOptions};
pub use stem::{Lemma, Stemmer};
pub(crate) use stopwords::Chosen;
pub use word::{Token, Word, WordMap, WordSet};
pub(crate) use written::Written;
