//! Whether a folder or container holds structured posts or plain text, which decides what its text files are.

use super::sniff::{self, Sniffed};
use super::text::sniff_text;
use super::{Company, Place};
use crate::input::container::{self, Content, Magic};

/// How many files of a folder or container are looked into to learn what it holds.
pub const SAMPLED: usize = 64;

/// The company of files with these names, a `sample` of which is at hand.
pub fn of<'a>(
    mut names: impl Iterator<Item = &'a str>,
    mut sample: impl Iterator<Item = (Content, Place)>,
) -> Company {
    if names.any(has_structured_name) || sample.any(|(content, place)| is_structured(content, place)) {
        Company::Structured
    } else {
        Company::Prose
    }
}

fn has_structured_name(name: &str) -> bool {
    ["json", "jsonl", "ndjson", "parquet", "xlsx", "xml", "js"].contains(&&*sniff::extension(name))
}

fn is_structured(content: Content, mut place: Place) -> bool {
    let content = match place.decompress(content) {
        Ok((Magic::Text, content)) => content,
        other => return matches!(other, Ok((Magic::Parquet, _))),
    };
    let mut text = container::decode_document(content, place.rules.encoding);
    match sniff_text(&mut text, &place).0 {
        // An empty file says nothing about its neighbours.
        Sniffed::Records(start) => {
            !start.layout.is_prose() && !text.peek(Magic::BYTES).trim_ascii().is_empty()
        }
        other => matches!(other, Sniffed::Senseval),
    }
}
