//! The innermost layer: a stream of text, cut into chunks of whole records.

use std::io::{self, Read};
use std::sync::Arc;

use xxhash_rust::xxh3::Xxh3Default;

use super::{Content, Stream, cause_of};
use crate::Result;
use crate::input::account::Cause;
use crate::input::format::{Layout, senseval};
use crate::input::frame::{Framer, Framing};
use crate::input::limits;
use crate::input::options::Rules;
use crate::input::sniff::{self, Sniffed};
use crate::input::source::{Buffer, Load, Piece, Place, Source, Step, unread};

/// Small enough to stay in a core's own cache from reading to parsing.
const CHUNK_BYTES: usize = 1 << 19;

/// The same text in UTF-8, without a byte order mark. Text that is taken for UTF-8 passes unchecked.
pub fn decode(stream: Stream, rules: &Rules) -> Stream {
    let mut builder = encoding_rs_io::DecodeReaderBytesBuilder::new();
    Box::new(
        builder.encoding(rules.encoding).bom_override(true).utf8_passthru(true).strip_bom(true).build(stream),
    )
}

/// Tells the format of decoded text, and leaves all of it to be read.
pub fn sniff_text(text: &mut Content, place: &Place) -> Sniffed {
    let mut look = |length| {
        let head = text.peek(length);
        sniff::sniff(&head, head.len() < length, place)
    };
    match look(sniff::HEAD_BYTES) {
        // In a file sorted by time, the first thirteenth of a month may be far down.
        Sniffed::Records(start) if start.is_undecided => look(limits::RECORD_BYTES),
        sniffed => sniffed,
    }
}

pub fn open(content: Content, place: Arc<Place>) -> Result<Box<dyn Source>> {
    let mut text = Content::Stream(decode(content.into_stream(), &place.rules));
    let sniffed = sniff_text(&mut text, &place);
    if matches!(sniffed, Sniffed::Senseval) {
        return Ok(Box::new(senseval::Document::new(text.into_stream(), place)));
    }
    let (mut stream, admitted) = (text.into_stream(), sniffed.admit(&place));
    // A file that breaks off in its first lines only looks like something else.
    if !matches!(admitted, Ok(Ok(_)))
        && let Err(error) = io::copy(&mut (&mut stream).take(sniff::HEAD_BYTES as u64), &mut io::sink())
    {
        return Ok(unread(&place, cause_of(&error), error));
    }
    let start = match admitted? {
        Ok(start) => start,
        Err((cause, detail)) => return Ok(unread(&place, cause, detail)),
    };
    // These bytes were peeked at, so they are there.
    let _ = io::copy(&mut (&mut stream).take(start.preamble as u64), &mut io::sink());
    Ok(Box::new(TextSource::new(stream, start.framer, Arc::new(start.layout), place)))
}

/// Chunks end at the last record that fits a window of fixed size, however the reads fall.
pub struct TextSource {
    stream: Stream,
    framer: Framer,
    layout: Arc<Layout>,
    place: Arc<Place>,
    /// The start of the next record.
    carry: Vec<u8>,
    pieces: u64,
    hasher: Option<Box<Xxh3Default>>,
    state: State,
}

enum State {
    Reading,
    Failed(io::Error),
    Ended,
}

impl TextSource {
    fn new(stream: Stream, framer: Framer, layout: Arc<Layout>, place: Arc<Place>) -> TextSource {
        let hasher = place.origin.path.is_none().then(Box::default);
        TextSource {
            stream,
            framer,
            layout,
            place,
            carry: Vec::new(),
            pieces: 0,
            hasher,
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
                State::Reading if filled == limits::RECORD_BYTES => return Ok(self.drop_record(bytes)),
                State::Reading => {}
            }
        };
        self.carry.extend_from_slice(&bytes[taken..filled]);
        let running_hash = self.hasher.as_mut().map(|hasher| {
            hasher.update(&bytes[..taken]);
            hasher.digest()
        });
        let (place, load) = (self.place.clone(), Load::Text(self.layout.clone()));
        Ok(Step::Piece(Piece { place, index: self.pieces, records_before, running_hash, load }))
    }
}
