//! What a capture of a stream has around its JSON objects: server-sent events, lengths, or a second encoding.

use std::borrow::Cow;

use super::is_id;
use crate::input::account::Cause;
use crate::input::json::Value;

/// Mastodon's statuses have ids at least this long, and its announcements far shorter ones.
const STATUS_ID_BYTES: usize = 15;

/// What a line holds.
pub enum Line<'a> {
    Object(Cow<'a, str>),
    /// A Mastodon server's id of a deleted status.
    Deleted(&'a str),
    Skipped(Cause),
}

/// None if the line is in no known envelope.
pub fn open(line: &str) -> Option<Line<'_>> {
    let line = line.trim_ascii_end();
    if let Some(data) = line.strip_prefix("data:").map(str::trim_ascii_start) {
        Some(event(data))
    } else if is_event_line(line.as_bytes()) {
        Some(Line::Skipped(Cause::Event))
    } else if is_encoded_twice(line.as_bytes()) {
        Some(Line::Object(Value::escaped(line[1..].strip_suffix('"')?).text()))
    } else if !line.is_empty() && line.bytes().all(|byte| byte.is_ascii_digit()) {
        // Twitter's streams can give each record's length on the line above it.
        Some(Line::Skipped(if is_id(line.as_bytes()) { Cause::BareId } else { Cause::Event }))
    } else {
        None
    }
}

/// Classifies a server-sent event by its data alone, as its name is on the line above, which may be
/// in another chunk.
fn event(data: &str) -> Line<'_> {
    let is_status = || Value::object(data).entries().any(|(name, _)| name == "uri");
    if data.starts_with('{') && (!data.ends_with('}') || is_status()) {
        Line::Object(data.into())
    } else if data.len() >= STATUS_ID_BYTES && data.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        Line::Deleted(data)
    } else {
        Line::Skipped(Cause::Event)
    }
}

/// Whether a line is an object that was written as a JSON string.
pub fn is_encoded_twice(line: &[u8]) -> bool {
    line.starts_with(br#""{\""#)
}

/// Whether a text with these first lines is a stream of server-sent events. Unless the text is
/// `whole`, Mastodon's greeting is enough, because a pipe's format is decided before the first
/// event arrives.
pub fn is_event_stream(lines: &[&[u8]], whole: bool) -> bool {
    let are_events = |lines: &[&[u8]]| !lines.is_empty() && lines.iter().all(|line| is_event_line(line));
    // The last line may be cut, and a capture may begin in the middle of one.
    let inner = if lines.len() > 2 { &lines[1..lines.len() - 1] } else { lines };
    are_events(inner) && lines.iter().any(|line| line.starts_with(b"data: {")) || !whole && are_events(lines)
}

fn is_event_line(line: &[u8]) -> bool {
    line.starts_with(b"event: ") || line.starts_with(b"data: ") || matches!(line, b":)" | b":thump")
}
