//! Finds where records begin and end, without reading them.

use std::ops::Range;

use serde::de::IgnoredAny;

use super::cells::{Dialect, Quoted, Quoting};
use super::json::{self, Unclosed};
use super::{limits, quotes, simd};

/// How a stream divides into records.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Framing {
    /// A record a line.
    Lines,
    /// Lines, but for line ends in quoted cells.
    Rows(Dialect),
    /// JSON objects on any number of lines, perhaps in an array.
    Objects,
}

/// One record of a chunk.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    start: u32,
    end: u32,
    /// The line on which it starts, from 1.
    pub line: u64,
}

impl Span {
    pub fn new(range: Range<usize>, line: u64) -> Span {
        Span { start: range.start as u32, end: range.end as u32, line }
    }

    /// Its text, if that is UTF-8. `valid` is as much of `bytes` as is known to be, and saves checking again.
    #[inline]
    pub fn text<'a>(self, valid: &'a str, bytes: &'a [u8]) -> Option<&'a str> {
        valid.get(self.range()).or_else(|| simdutf8::basic::from_utf8(&bytes[self.range()]).ok())
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A worker's buffer for one chunk of text.
#[derive(Default)]
pub struct Buffer {
    /// `spans` says which part is in use. The bytes are overwritten from chunk to chunk, and so
    /// zeroed only once.
    pub(super) bytes: Vec<u8>,
    pub(super) spans: Vec<Span>,
}

/// Cuts a stream into records, a window at a time. Blank lines and empty rows are no records.
#[derive(Clone, Debug)]
pub struct Framer {
    pub framing: Framing,
    /// A line feed, or a carriage return in files that have nothing else.
    pub line_end: u8,
    /// The lines passed so far.
    pub lines: u64,
    /// The records found so far.
    pub records: u64,
    /// The indentation of the current line so far. None once the line has had anything but filler.
    indent: Option<usize>,
}

impl Framer {
    /// Starts at the first line of a stream that opens with `head`.
    pub fn new(framing: Framing, head: &[u8]) -> Framer {
        let count = |byte| memchr::memchr_iter(byte, &head[..head.len().min(1 << 14)]).count();
        let first = simd::find(head, 0, [b'\n', b'\r']);
        let bare_return = first.is_some_and(|at| head[at] == b'\r' && head.get(at + 1) != Some(&b'\n'));
        let line_end = if bare_return && count(b'\r') > count(b'\n') { b'\r' } else { b'\n' };
        Framer { framing, line_end, lines: 0, records: 0, indent: Some(0) }
    }

    /// Lists the whole records that open `bytes`, and returns how many bytes they take. With `last`, the
    /// stream ends here and what is left is a record too.
    pub fn cut(&mut self, bytes: &[u8], last: bool, spans: &mut Vec<Span>) -> usize {
        spans.clear();
        let mut start = 0;
        if self.framing == Framing::Lines {
            simd::each_place(bytes, self.line_end, |at| start = self.pass(bytes, start..at + 1, 1, spans));
        }
        while start < bytes.len() {
            let found = match self.framing {
                Framing::Lines => None,
                Framing::Rows(dialect) => self.row_end(dialect, bytes, start, last),
                Framing::Objects => self.object_end(bytes, start, last),
            };
            let (end, lines) = match found {
                Some(found) => found,
                None if last => (bytes.len(), 1),
                None => break,
            };
            start = self.pass(bytes, start..end, lines, spans);
        }
        self.records += spans.len() as u64;
        start
    }

    /// Lists the record at `range` unless it is blank, and returns where the next starts.
    #[inline(always)]
    fn pass(&mut self, bytes: &[u8], range: Range<usize>, lines: u64, spans: &mut Vec<Span>) -> usize {
        let record = &bytes[range.clone()];
        if !record.iter().all(|&byte| self.is_filler(byte)) {
            let trailing = record.iter().rev().take_while(|byte| matches!(byte, b'\n' | b'\r')).count();
            spans.push(Span::new(range.start..range.end - trailing, self.lines + 1));
        }
        self.lines += lines;
        range.end
    }

    /// Whether `byte` may stand between records: white space, and the punctuation of an empty row
    /// or of an array.
    #[inline(always)]
    fn is_filler(&self, byte: u8) -> bool {
        byte <= b' '
            || match self.framing {
                Framing::Lines => false,
                Framing::Rows(dialect) => byte == dialect.separator || byte == b'"',
                Framing::Objects => matches!(byte, b'[' | b']' | b',' | b';'),
            }
    }

    /// The place after the row that begins at `start`, and its number of lines.
    #[inline]
    fn row_end(&self, dialect: Dialect, bytes: &[u8], start: usize, last: bool) -> Option<(usize, u64)> {
        let opens_cell = |at: usize| at == start || bytes[at - 1] == dialect.separator;
        let (mut from, mut lines) = (start, 1);
        loop {
            let at = simd::find(bytes, from, [self.line_end, b'"'])?;
            from = at + 1;
            if bytes[at] == self.line_end {
                return Some((from, lines));
            } else if dialect.quoting == Quoting::Never
                || !(opens_cell(at) || bytes[at - 1] == b' ' && opens_cell(at - 1))
            {
                continue;
            }
            let quoted = match dialect.close(bytes, at) {
                Quoted::Stray(stray) => self.close_unescaped(dialect, bytes, at, stray, last),
                quoted => quoted,
            };
            match quoted {
                Quoted::Closed { at: close, .. } => {
                    while let Some(inner) = simd::find(&bytes[..close], from, [self.line_end]) {
                        (from, lines) = (inner + 1, lines + 1);
                    }
                    from = close + 1;
                }
                Quoted::Open if !last && bytes.len() - at < 4 * limits::TEXT_BYTES => return None,
                Quoted::Open | Quoted::Stray(_) => {}
            }
        }
    }

    /// Follows a quoted cell that has an unescaped quotation in its first line, as it too may span lines.
    #[cold]
    fn close_unescaped(
        &self,
        dialect: Dialect,
        bytes: &[u8],
        open: usize,
        stray: usize,
        last: bool,
    ) -> Quoted {
        const LONGEST: usize = 4096;
        let is_quoted = dialect.separator != b'\t'
            && quotes::opens_quotation(bytes, open, stray)
            && !bytes[open..stray].contains(&self.line_end);
        if !is_quoted {
            return Quoted::Stray(stray);
        }
        let near = &bytes[..bytes.len().min(stray + LONGEST)];
        match quotes::possible_ends(near, stray + 1, dialect.separator).find(|at| at + 1 < stray + LONGEST) {
            Some(at) if at + 1 == bytes.len() && !last => Quoted::Open,
            // If another quoted cell opens first, or the quotes do not pair, this row was cut short.
            Some(at) if !near[stray..at].windows(2).any(|pair| pair == [dialect.separator, b'"']) => {
                let is_paired = memchr::memchr_iter(b'"', &near[open..=at]).count().is_multiple_of(2);
                if is_paired { Quoted::Closed { at, doubled: false } } else { Quoted::Stray(stray) }
            }
            None if near.len() < stray + LONGEST => Quoted::Open,
            _ => Quoted::Stray(stray),
        }
    }

    /// The place after the object, the filler or the junk that begins at `start`, and its line ends.
    fn object_end(&mut self, bytes: &[u8], start: usize, last: bool) -> Option<(usize, u64)> {
        let rest = &bytes[start..];
        let length = match rest[0] {
            b'{' => self.object_length(rest, last)?,
            b'"' => json::string_length(rest)?,
            byte if self.is_filler(byte) => rest.iter().take_while(|&&byte| self.is_filler(byte)).count(),
            _ => simd::find(rest, 0, [b',', b'{', self.line_end])?,
        };
        let filler =
            rest[..length].iter().rev().take_while(|&&byte| byte != self.line_end && self.is_filler(byte));
        let trailing = filler.count();
        self.indent = if trailing == length {
            self.indent.map(|indent| indent + length)
        } else if rest[length - trailing - 1] == self.line_end {
            Some(trailing)
        } else {
            None
        };
        Some((start + length, memchr::memchr_iter(self.line_end, &rest[..length]).count() as u64))
    }

    /// An object that breaks off ends where a line opens another that is indented no deeper.
    fn object_length(&self, rest: &[u8], last: bool) -> Option<usize> {
        match json::nested_length(rest) {
            Ok(length) => {
                if let Some(sibling) = self.next_sibling(&rest[..length])
                    && serde_json::from_slice::<IgnoredAny>(&rest[..length]).is_err()
                {
                    return Some(sibling);
                }
                Some(length)
            }
            Err(Unclosed::TooDeep) => Some(memchr::memchr(self.line_end, rest).unwrap_or(rest.len())),
            Err(Unclosed::Cut) if last => Some(self.next_sibling(rest).unwrap_or(rest.len())),
            Err(Unclosed::Cut) if rest.len() >= limits::RECORD_BYTES => self.next_sibling(rest),
            Err(Unclosed::Cut) => None,
        }
    }

    /// The line end before the next object that starts a line and is indented no deeper than the
    /// current one.
    fn next_sibling(&self, bytes: &[u8]) -> Option<usize> {
        let indent = self.indent?;
        memchr::memchr_iter(b'{', bytes).skip(1).find_map(|brace| {
            let before =
                bytes[..brace].iter().rev().take(indent + 1).take_while(|&&byte| self.is_filler(byte));
            before.zip((0..brace).rev()).find(|(byte, _)| **byte == self.line_end).map(|(_, at)| at)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The records of `bytes`, and their lines, when they arrive `step` bytes at a time.
    fn records(framing: Framing, bytes: &[u8], step: usize) -> Vec<(&[u8], u64)> {
        let (mut framer, mut spans, mut found) = (Framer::new(framing, b""), Vec::new(), Vec::new());
        let (mut start, mut end) = (0, 0);
        while start < bytes.len() {
            end = bytes.len().min(end + step);
            let window = &bytes[start..end];
            start += framer.cut(window, end == bytes.len(), &mut spans);
            found.extend(spans.iter().map(|span| (&window[span.range()], span.line)));
        }
        found
    }

    const COMMAS: Dialect = Dialect { separator: b',', quoting: Quoting::Doubled };

    #[test]
    fn records_do_not_depend_on_how_bytes_arrive() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..3000 {
            let bytes: Vec<u8> =
                (0..random.usize(..90)).map(|_| b"ab \"\",,\n\r{}[]\\"[random.usize(..14)]).collect();
            for framing in [Framing::Lines, Framing::Rows(COMMAS), Framing::Objects] {
                assert_eq!(records(framing, &bytes, random.usize(1..9)), records(framing, &bytes, 99));
            }
        }
    }

    #[test]
    fn rows_written_by_the_csv_crate_read_back() {
        let mut random = fastrand::Rng::with_seed(4);
        let mut cell =
            || (0..random.usize(..30)).map(|_| ['é', ' ', '"', ',', '\n', '\r'][random.usize(..6)]).collect();
        let table: Vec<[String; 4]> = (0..2000).map(|_| [cell(), "x".into(), cell(), cell()]).collect();
        let mut writer = csv::Writer::from_writer(Vec::new());
        table.iter().for_each(|row| writer.write_record(row).unwrap());
        let bytes = writer.into_inner().unwrap();
        let rows = records(Framing::Rows(COMMAS), &bytes, 1000);
        assert_eq!(rows.len(), table.len());
        for ((row, _), expected) in rows.iter().zip(&table) {
            let mut cells = Vec::new();
            assert!(COMMAS.split(str::from_utf8(row).unwrap(), &mut cells));
            let texts: Vec<_> =
                cells.iter().map(|cell| cell.text_in(&mut String::new()).to_owned()).collect();
            assert_eq!(texts, expected);
        }
    }
}
