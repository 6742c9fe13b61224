//! The innermost layer: a stream of text, cut into chunks of whole records.

use std::io::{self, Cursor, Read};
use std::sync::Arc;

use bytes::Bytes;
use xxhash_rust::xxh3::Xxh3Default;

use super::sniff::{self, Sniffed};
use super::xml::XmlSource;
use super::{FileKey, Load, Piece, Place, Source, Step, cause_of, unread};
use crate::Result;
use crate::input::account::Cause;
use crate::input::container::{self, Content, Stream};
use crate::input::format::{Format, Layout, long_list};
use crate::input::frame::{Buffer, Framer, Framing};
use crate::input::limits;
use crate::input::lineage::Opening;

/// Small enough to stay in a core's own cache from reading to parsing.
const CHUNK_BYTES: usize = 1 << 19;

/// Tells the format of decoded text, and leaves all of it to be read. Also returns the bytes that it looked at.
pub fn sniff_text(text: &mut Content, place: &Place) -> (Sniffed, Bytes) {
    let mut look = |length| {
        let head = text.peek(length);
        (sniff::sniff(&head, head.len() < length, place), head)
    };
    match look(limits::HEAD_BYTES) {
        // Only a day above 12 shows the order of day and month. In a file sorted by time, the first
        // may be far down.
        (Sniffed::Records(start), head) if start.is_undecided => (look(limits::RECORD_BYTES).0, head),
        sniffed => sniffed,
    }
}

pub fn open(content: Content, place: Arc<Place>) -> Result<Box<dyn Source>> {
    let mut text = container::decode_document(content, place.rules.encoding);
    let (sniffed, head) = sniff_text(&mut text, &place);
    if matches!(sniffed, Sniffed::Senseval) {
        return Ok(Box::new(XmlSource::new(text.into_stream(), place)));
    }
    let (mut stream, admitted) = (text.into_stream(), sniffed.admit(&place));
    // A damaged file may seem to be in some other format. If its first bytes cannot be read, report
    // the damage.
    if !matches!(admitted, Ok(Ok(_)))
        && let Err(error) = io::copy(&mut (&mut stream).take(limits::HEAD_BYTES as u64), &mut io::sink())
    {
        return Ok(unread(&place, cause_of(&error), error));
    }
    let start = match admitted? {
        Ok(start) => start,
        Err((cause, detail)) => return Ok(unread(&place, cause, detail)),
    };
    // These bytes were peeked at, so they are there.
    let _ = io::copy(&mut (&mut stream).take(start.preamble as u64), &mut io::sink());
    Ok(Box::new(TextSource::new(
        stream,
        start.framer,
        Arc::new(start.layout),
        Opening::new(head, None),
        place,
    )))
}

/// A text, read in chunks. Each ends at the last record that fits a window of fixed size, so the
/// chunks do not depend on how many bytes each read returns.
pub struct TextSource {
    stream: Stream,
    framer: Framer,
    layout: Arc<Layout>,
    place: Arc<Place>,
    /// The start of the next record.
    carry: Vec<u8>,
    pieces: u64,
    opening: Arc<Opening>,
    /// For a pipe into a state of format 1, which knew its posts by a hash of all that had been read.
    hasher: Option<Box<Xxh3Default>>,
    /// Whether a list too long for one record has been taken apart. An item of it that is too long is not.
    is_unwrapped: bool,
    state: State,
}

enum State {
    Reading,
    Failed(io::Error),
    Ended,
}

impl TextSource {
    fn new(
        stream: Stream,
        framer: Framer,
        layout: Arc<Layout>,
        opening: Opening,
        place: Arc<Place>,
    ) -> TextSource {
        let needs_hash = place.origin.path.is_none() && place.known.began_in_format_1;
        let hasher = if needs_hash { Some(Box::default()) } else { None };
        TextSource {
            stream,
            framer,
            layout,
            place,
            carry: Vec::new(),
            pieces: 0,
            opening: Arc::new(opening),
            hasher,
            is_unwrapped: false,
            state: State::Reading,
        }
    }

    /// Fills `bytes[filled..window]` as far as the stream goes, and returns how far that is.
    fn fill(&mut self, bytes: &mut Vec<u8>, mut filled: usize, window: usize) -> usize {
        bytes.resize(window.max(bytes.len()), 0);
        while filled < window && matches!(self.state, State::Reading) {
            match self.stream.read(&mut bytes[filled..window]) {
                Ok(0) => self.state = State::Ended,
                Ok(length) => filled += length,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => self.state = State::Failed(error),
            }
        }
        filled
    }

    fn note(&self, cause: Cause, detail: impl ToString) -> Step {
        Step::Piece(Piece::note(&self.place, self.pieces, cause, self.framer.lines + 1, detail))
    }

    /// Goes on with the items of the record that starts with `window`, if that is a JSON object around a list of posts.
    fn unwrap_list(&mut self, window: &[u8]) -> bool {
        if self.is_unwrapped
            || !matches!(self.layout.format, Format::Json(_))
            || !long_list::has_items(window)
        {
            return false;
        }
        let rest = std::mem::replace(&mut self.stream, Box::new(io::empty()));
        self.stream = Box::new(long_list::Items::new(Cursor::new(window.to_vec()).chain(rest)));
        (self.framer.framing, self.is_unwrapped) = (Framing::Objects, true);
        true
    }

    /// Passes over the rest of a record that is too large.
    fn drop_record(&mut self, bytes: &mut Vec<u8>) -> Step {
        let tries =
            if self.framer.framing == Framing::Objects { 0 } else { limits::RESYNC_BYTES / CHUNK_BYTES };
        for _ in 0..tries {
            let filled = self.fill(bytes, 0, CHUNK_BYTES);
            let line_end = memchr::memchr(self.framer.line_end, &bytes[..filled]);
            if line_end.is_some() || filled < CHUNK_BYTES {
                self.carry = line_end.map_or(Vec::new(), |at| bytes[at + 1..filled].to_vec());
                let note = self.note(Cause::LongRecord, "");
                self.framer.lines += 1;
                self.framer.records += 1;
                return note;
            }
        }
        self.state = State::Ended;
        self.note(Cause::LongRecord, "the rest of the file is not read")
    }
}

impl Source for TextSource {
    fn step(&mut self, Buffer { bytes, spans }: &mut Buffer) -> Result<Step> {
        self.pieces += 1;
        let mut filled = self.carry.len();
        bytes.resize(filled.max(bytes.len()), 0);
        bytes[..filled].copy_from_slice(&self.carry);
        self.carry.clear();
        let records_before = self.framer.records;
        let taken = loop {
            let window = (2 * filled).clamp(CHUNK_BYTES, limits::RECORD_BYTES);
            filled = self.fill(bytes, filled, window);
            let taken = self.framer.cut(&bytes[..filled], matches!(self.state, State::Ended), spans);
            match &self.state {
                _ if taken > 0 => break taken,
                State::Ended => return Ok(Step::End),
                State::Failed(error) => {
                    let note = self.note(cause_of(error), error);
                    self.state = State::Ended;
                    return Ok(note);
                }
                State::Reading if filled == limits::RECORD_BYTES => {
                    if !self.unwrap_list(&bytes[..filled]) {
                        return Ok(self.drop_record(bytes));
                    }
                    filled = 0;
                }
                State::Reading => {}
            }
        };
        self.carry.extend_from_slice(&bytes[taken..filled]);
        let file_key = match &mut self.hasher {
            None => FileKey::Opening(self.opening.clone()),
            Some(hasher) => {
                hasher.update(&bytes[..taken]);
                FileKey::Hash(hasher.digest())
            }
        };
        let (place, load) = (self.place.clone(), Load::Text(self.layout.clone()));
        Ok(Step::Piece(Piece { place, index: self.pieces, records_before, file_key, load }))
    }
}
