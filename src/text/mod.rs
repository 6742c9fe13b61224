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

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

pub use analyzer::{Analyzer, Explained};
pub use entries::Vocabulary;
pub use lexeme::Kind;
pub use reading::{Filter, Reading, TextDefaults, TextOptions};
pub use word::{Token, Word, WordMap, WordSet};

use crate::error::Doing;
use crate::{Error, Result};

/// Calls `each` with every line of a source and its number. It is UTF-8, or what its byte order mark says.
pub fn for_each_line(
    source: impl Read,
    name: &Path,
    mut each: impl FnMut(&str, usize) -> Result<()>,
) -> Result<()> {
    let decoded = encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(source);
    let mut number = 0;
    for bytes in BufReader::new(decoded).split(b'\n') {
        let bytes = bytes.doing("read", name)?;
        for line in bytes.strip_suffix(b"\r").unwrap_or(&bytes).split(|&byte| byte == b'\r') {
            number += 1;
            let not_text =
                |_| Error::Failed(format!("{}:{number}: not UTF-8; save the text as UTF-8", name.display()));
            each(str::from_utf8(line).map_err(not_text)?, number)?;
        }
    }
    Ok(())
}
