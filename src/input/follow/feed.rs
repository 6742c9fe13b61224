//! Cuts a text into records while it is still arriving, in reads of any size.

use std::sync::Arc;

use crate::input::account::Cause;
use crate::input::format::{Format, Layout};
use crate::input::frame::{Buffer, Framer, Framing};
use crate::input::lineage::Opening;
use crate::input::source::sniff::{self, Sniffed};
use crate::input::source::{FileKey, Load, Piece, Place};
use crate::input::{Chunk, json, limits};

const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

/// Hands on a text's records as they become whole.
pub struct Feed {
    place: Arc<Place>,
    layout: Arc<Layout>,
    pub framer: Framer,
    /// What has come and is not handed on yet.
    buffer: Buffer,
    /// Whether the rest of a record that is too large is being passed over.
    dropping: bool,
}

/// Whether a text can be followed record by record, judged by its first bytes.
pub enum Detected {
    /// Its first line is not whole yet.
    Wait,
    /// It can. The feed is to be given the text from this offset on, after any header.
    Feed(Box<Feed>, usize),
    /// It cannot be read record by record.
    Other,
}

/// Whether `bytes` are one whole JSON object, which needs no line end to be known as complete.
fn is_object(bytes: &[u8]) -> bool {
    bytes.starts_with(b"{\"") && bytes.ends_with(b"}") && json::nested_length(bytes) == Ok(bytes.len())
}

impl Feed {
    /// Tells the format from `head`, which is in UTF-8. With `ended`, no more is expected.
    pub fn open(head: &[u8], ended: bool, place: &Arc<Place>) -> Detected {
        let text = head.strip_prefix(BYTE_ORDER_MARK).unwrap_or(head);
        let lines = memchr::memrchr2(b'\n', b'\r', text).map_or(&text[..0], |at| &text[..=at]);
        let is_begun = lines.iter().any(|byte| !b"[{ \t\r\n".contains(byte));
        let sample = if ended || text.len() >= limits::HEAD_BYTES / 2 || is_object(text) {
            text
        } else if is_begun {
            lines
        } else {
            return Detected::Wait;
        };
        match sniff::sniff(sample, ended, place) {
            sniffed @ Sniffed::Records(_) => match sniffed.admit(place) {
                Ok(Ok(start)) => {
                    let (place, layout, buffer) = (place.clone(), Arc::new(start.layout), Buffer::default());
                    let feed = Feed { place, layout, framer: start.framer, buffer, dropping: false };
                    Detected::Feed(Box::new(feed), head.len() - text.len() + start.preamble)
                }
                _ => Detected::Other,
            },
            _ => Detected::Other,
        }
    }

    /// The bytes that wait for the end of their record.
    pub fn pending(&mut self) -> &mut Vec<u8> {
        &mut self.buffer.bytes
    }

    /// Takes the whole records that are pending, and with `ended` the rest too, if there are any.
    pub fn flush(&mut self, ended: bool, opening: &Arc<Opening>) -> Option<Chunk> {
        let Buffer { bytes, spans } = &mut self.buffer;
        if self.dropping {
            let line_end = memchr::memchr(self.framer.line_end, bytes);
            bytes.drain(..line_end.unwrap_or(bytes.len()));
            self.dropping = line_end.is_none();
        }
        let last_line = &bytes[memchr::memrchr(self.framer.line_end, bytes).map_or(0, |at| at + 1)..];
        let is_json_lines =
            matches!((&self.layout.format, self.framer.framing), (Format::Json(_), Framing::Lines));
        let (records_before, place) = (self.framer.records, self.place.clone());
        let mut taken = self.framer.cut(bytes, ended || is_json_lines && is_object(last_line), spans);
        if !ended && taken > 0 && is_json_lines && bytes[taken - 1] != self.framer.line_end {
            self.framer.lines -= 1; // Its line end is still to come.
        }
        let piece = if !spans.is_empty() {
            Some(Piece {
                place,
                index: 0,
                records_before,
                file_key: FileKey::Opening(opening.clone()),
                load: Load::Text(self.layout.clone()),
            })
        } else if bytes.len() - taken >= limits::RECORD_BYTES {
            (taken, self.dropping, self.framer.records) = (bytes.len(), true, records_before + 1);
            Some(Piece::note(&place, 0, Cause::LongRecord, self.framer.lines + 1, ""))
        } else {
            None
        };
        let Some(piece) = piece else {
            bytes.drain(..taken);
            return None;
        };
        let rest = Buffer { bytes: bytes.split_off(taken), spans: Vec::new() };
        Some(Chunk::new(piece, std::mem::replace(&mut self.buffer, rest), None))
    }
}
