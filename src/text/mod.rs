//! A post to words: the tokeniser, the stop words and the tagger.
//!
//! `pieces` cuts a text by its ASCII bytes, 64 at a time. `lexeme` reads each distinct piece once,
//! and `memo` remembers what it came to. `stopwords` and `tagger` then say which tokens a post
//! keeps. [`Analyzer`] runs these steps.

mod analyzer;
mod entries;
mod lemma;
mod letters;
mod lexeme;
mod memo;
mod pieces;
mod reading;
mod stopwords;
pub mod tagger;
mod tagging;
#[cfg(test)]
mod tests;
mod word;

pub use analyzer::{Analyzer, Explained};
pub use entries::Vocabulary;
pub use lexeme::Kind;
pub use reading::{Filter, Reading, TextDefaults, TextOptions};
pub use word::{Token, Word, WordMap, WordSet};
