//! Turns a post into words: the tokeniser, the stop words and the tagger. [`Analyzer`] runs these steps:
//!
//! 1. `pieces` cuts the text into *pieces* by its ASCII bytes, 64 at a time. The few texts that may have
//!    `markup` are cleaned and cut again.
//! 2. `lexeme` splits each piece into *lexemes*: words, emoji, numbers, punctuation and so on. It uses
//!    `unspaced` for the scripts that need a dictionary and `folding` for spellings. `memo` caches the result.
//! 3. The lexemes that are words, emoji or numbers become *tokens*, which point into a [`Vocabulary`].
//! 4. `stopwords` and `tagger` decide which tokens the post *keeps* as its context words.

mod analyzer;
mod entries;
mod explainer;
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

pub use analyzer::Analyzer;
pub use entries::{Vocabulary, WordTable};
pub use explainer::{Explained, Explainer};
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
