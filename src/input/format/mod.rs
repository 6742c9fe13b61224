//! Turns records into posts, with one file for each format.
//!
//! A new platform's JSON needs one file with a `read` function, its keys in `fields`, and a line in
//! `json::PLATFORMS`. A new table usually needs only its column names in `columns`.
//!
//! `envelope`, `wrappers` and `long_list` find JSON records that are nested in something else.
//! `header` works out how `csv` is to read a table, from a `sample` of its first rows.

mod activitypub;
mod audience;
mod bluesky;
pub mod columns;
pub mod csv;
pub mod envelope;
mod fields;
mod gnip;
pub mod header;
mod json;
pub mod long_list;
mod mastodon;
pub mod memory;
mod named;
pub mod parquet;
pub mod personal;
mod plain;
mod reddit;
pub mod sample;
pub mod senseval;
mod snscrape;
mod telegram;
mod twitter_graphql;
mod twitter_v1;
mod twitter_v2;
mod wrappers;

use std::sync::Arc;

use super::account::Cause;
use super::emit::{Draft, Emitter};
use super::frame::Span;
use super::options::Rules;
use super::time::DateOrder;

/// How a text's records are spelled.
pub enum Format {
    /// JSON. A file of a Twitter personal archive comes with that archive's long texts.
    Json(Option<Arc<personal::LongTexts>>),
    Table(Box<csv::Table>),
    /// A post a line.
    Prose,
    /// An id a line, the form in which tweet data sets are shared.
    Ids,
}

/// All that the first lines of a text said about it.
pub struct Layout {
    pub format: Format,
    pub date_order: Option<DateOrder>,
}

impl Format {
    /// The format of a text that has these first lines and no structure.
    pub fn lines_like(lines: &[&[u8]]) -> Format {
        let below_header = lines.get(usize::from(lines.len() > 1)..).unwrap_or_default();
        if !lines.is_empty() && below_header.iter().all(|line| is_id(line)) {
            Format::Ids
        } else {
            Format::Prose
        }
    }

    /// A record's time as it is spelled.
    pub fn time_of(&self, record: &str, rules: &Rules) -> String {
        match self {
            Format::Json(_) => json::time_of(record, rules),
            Format::Table(table) => table.time_of(record),
            Format::Prose | Format::Ids => String::new(),
        }
    }
}

fn is_id(line: &[u8]) -> bool {
    let id = line.trim_ascii();
    id.len() >= 8 && id.iter().all(|byte| byte.is_ascii_digit() || b"\"',".contains(byte))
}

impl Layout {
    pub fn is_prose(&self) -> bool {
        matches!(self.format, Format::Prose | Format::Ids)
    }

    /// Reads the records at `spans`.
    pub fn parse(&self, bytes: &[u8], spans: &[Span], out: &mut Emitter<'_>) {
        out.date_order = self.date_order;
        match &self.format {
            Format::Json(long_texts) => {
                let mut reader = json::Reader::new(out.rules, long_texts.as_deref());
                each_record(bytes, spans, out, |record, out| reader.read(record, out));
            }
            Format::Table(table) => {
                let mut reader = csv::Reader::new(table);
                each_record(bytes, spans, out, |row, out| reader.read(row, out));
            }
            Format::Prose => {
                each_record(bytes, spans, out, |text, out| out.post(&Draft { text, ..Draft::default() }))
            }
            Format::Ids => each_record(bytes, spans, out, |text, out| {
                let is_header = out.record == 1 && !text.trim().contains(' ');
                if is_header || is_id(text.as_bytes()) {
                    out.note(Cause::BareId);
                } else {
                    out.post(&Draft { text, ..Draft::default() });
                }
            }),
        }
    }
}

/// Validates the chunk as UTF-8 at once, and record by record only if that fails.
#[inline]
fn each_record<'a>(
    bytes: &'a [u8],
    spans: &[Span],
    out: &mut Emitter<'_>,
    mut read: impl FnMut(&'a str, &mut Emitter<'_>),
) {
    let used = spans.last().map_or(0, |span| span.range().end);
    let chunk = simdutf8::basic::from_utf8(&bytes[..used]).unwrap_or_default();
    let first = out.record + 1;
    for span in spans {
        (out.line, out.record) = (span.line, out.record + 1);
        match span.text(chunk, bytes) {
            // Files that were joined keep their byte order marks.
            Some(record) => read(record.strip_prefix('\u{FEFF}').unwrap_or(record), out),
            None => out.note(Cause::Encoding),
        }
    }
    out.add_excerpts(|record| &bytes[spans[(record - first) as usize].range()]);
}
