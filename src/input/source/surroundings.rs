//! Tells whether a folder or container holds structured posts or plain text. Beside structured
//! posts, a plain text file is taken for documentation and skipped.

use super::sniff::{self, Sniffed};
use super::text::sniff_text;
use super::{Place, Surroundings};
use crate::input::container::{self, Content, Magic};

/// How many files of a folder or container are looked into to learn what it holds.
pub const SAMPLED: usize = 64;

/// Judges a folder or container by its files' `names`, and then by the content of a `sample` of
/// them.
pub fn of<'a>(
    mut names: impl Iterator<Item = &'a str>,
    mut sample: impl Iterator<Item = (Content, Place)>,
) -> Surroundings {
    if names.any(has_structured_name) || sample.any(|(content, place)| is_structured(content, place)) {
        Surroundings::Structured
    } else {
        Surroundings::Prose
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
