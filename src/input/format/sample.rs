//! The first rows of a text, split by each separator that it might have as a table.

use crate::input::cells::{Dialect, Quoted, Quoting};
use crate::input::frame::{Framer, Framing};
use crate::input::limits::HEAD_BYTES;

pub const SEPARATORS: [u8; 4] = *b",\t;|";
/// For a table of one column, whose commas are text.
pub const NO_SEPARATOR: u8 = 0x1F;
const SAMPLE_ROWS: usize = 60;

/// The first rows of a text, if it is taken to have one separator.
pub struct Sample {
    pub dialect: Dialect,
    pub rows: Vec<Vec<String>>,
    /// Where each row ends.
    pub ends: Vec<usize>,
}

impl Sample {
    /// A sample for each separator that occurs, and one for a single column.
    pub fn all(head: &[u8], whole: bool) -> Vec<Sample> {
        let (head, whole) =
            if head.len() > HEAD_BYTES { (&head[..HEAD_BYTES], false) } else { (head, whole) };
        let present = SEPARATORS.into_iter().filter(|separator| head.contains(separator));
        present.chain([NO_SEPARATOR]).map(|separator| Sample::new(head, whole, separator)).collect()
    }

    fn new(head: &[u8], whole: bool, separator: u8) -> Sample {
        let dialect = Dialect { separator, quoting: quoting(head, separator) };
        let (mut spans, mut sample) = (Vec::new(), Sample { dialect, rows: Vec::new(), ends: Vec::new() });
        Framer::new(Framing::Rows(dialect), head).cut(head, whole, &mut spans);
        for span in spans.iter().take(SAMPLE_ROWS) {
            let (row, mut cells) = (String::from_utf8_lossy(&head[span.range()]), Vec::new());
            dialect.split(&row, &mut cells);
            sample
                .rows
                .push(cells.iter().map(|cell| cell.text_in(&mut String::new()).trim().to_owned()).collect());
            sample.ends.push(span.range().end);
        }
        sample
    }

    /// A framer that has passed the first `rows` rows, and the bytes that they take.
    pub fn after(&self, rows: usize, head: &[u8]) -> (Framer, usize) {
        let mut framer = Framer::new(Framing::Rows(self.dialect), head);
        let end = rows.checked_sub(1).map_or(0, |last| self.ends[last]);
        framer.lines = memchr::memchr_iter(framer.line_end, &head[..end]).count() as u64;
        (framer, end)
    }

    /// How many of the rows below `row` are as wide as it is.
    pub fn agreeing(&self, row: usize) -> usize {
        self.rows[row + 1..].iter().filter(|below| below.len() == self.rows[row].len()).count()
    }

    /// Whether most rows below `row` are as wide as it is.
    pub fn is_regular(&self, row: usize) -> bool {
        2 * self.agreeing(row) >= self.rows.len() - row - 1
    }
}

/// The first way of quoting under which no quote that opens a cell is stray.
fn quoting(head: &[u8], separator: u8) -> Quoting {
    let fits = |&quoting: &Quoting| {
        let opens = memchr::memchr_iter(b'"', head)
            .filter(|&at| at == 0 || [separator, b'\n'].contains(&head[at - 1]));
        let mut passed = 0;
        for open in opens {
            if open >= passed {
                match (Dialect { separator, quoting }).close(head, open) {
                    Quoted::Closed { at, .. } => passed = at + 1,
                    Quoted::Stray(_) => return false,
                    // The head may end inside a cell, but not inside the first.
                    Quoted::Open => return quoting == Quoting::Doubled || passed > 0,
                }
            }
        }
        true
    };
    let otherwise = if separator == b'\t' { Quoting::Never } else { Quoting::Doubled };
    [Quoting::Doubled, Quoting::Backslashed].into_iter().find(fits).unwrap_or(otherwise)
}
