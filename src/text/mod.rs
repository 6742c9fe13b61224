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

use std::io::Read;
use std::path::Path;

pub use analyzer::{Analyzer, Explained};
pub use entries::Vocabulary;
pub use lexeme::Kind;
pub use reading::{Filter, Reading, TextDefaults, TextOptions};
pub use word::{Token, Word, WordMap, WordSet};

use crate::Result;
use crate::error::Doing;

/// The text of a source in UTF-8, or in what its byte order mark says.
pub fn decoded(source: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(source)
}

fn read_text(path: &Path) -> Result<String> {
    std::fs::File::open(path).map(decoded).and_then(std::io::read_to_string).doing("read", path)
}
