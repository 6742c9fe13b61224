//! The cells of a CSV row.
//!
//! A quote opens a quoted cell only at the cell's start, and only if its closing quote ends the cell.
//! Otherwise it is text. So one stray quote spoils at most its own row, where a strict reader would swallow
//! the rows after it. Some writers quote a cell and leave the quotes inside it as they are: `quotes` reads those.

use super::simd;

/// How a table is punctuated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dialect {
    pub separator: u8,
    pub quoting: Quoting,
}

/// How a quote is written inside a quoted cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quoting {
    Doubled,
    /// After a backslash, as Spark and MySQL do.
    Backslashed,
    /// No cell is quoted, as in many tab-separated files.
    Never,
}

/// What follows a quote at the start of a cell.
pub enum Quoted {
    /// The cell closes at this quote, and `doubled` says whether it has quotes inside.
    Closed { at: usize, doubled: bool },
    /// The next lone quote is at this place, in the middle of a cell.
    Stray(usize),
    /// No lone quote follows.
    Open,
}

/// One cell as it is spelled, without its outer quotes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cell<'a> {
    pub raw: &'a str,
    pub doubled: bool,
}

impl<'a> Cell<'a> {
    /// The cell's text. `scratch` is used only if it has doubled quotes.
    #[inline]
    pub fn text_in<'s>(self, scratch: &'s mut String) -> &'s str
    where
        'a: 's,
    {
        if !self.doubled {
            return self.raw;
        }
        scratch.clear();
        let mut from = 0;
        while let Some(at) = simd::find(self.raw.as_bytes(), from, [b'"']) {
            scratch.push_str(&self.raw[from..=at]);
            from = at + 2;
        }
        scratch.push_str(&self.raw[from..]);
        scratch
    }
}

impl Dialect {
    /// Follows the quoted cell that opens at `open`.
    #[inline(always)]
    pub fn close(self, bytes: &[u8], open: usize) -> Quoted {
        let (mut from, mut doubled) = (open + 1, false);
        while let Some(at) = simd::find(bytes, from, [b'"']) {
            match bytes.get(at + 1) {
                _ if self.quoting == Quoting::Backslashed && is_escaped(&bytes[from..at]) => from = at + 1,
                Some(b'"') if self.quoting == Quoting::Doubled => (from, doubled) = (at + 2, true),
                Some(&next) if next != self.separator && next != b'\n' && next != b'\r' => {
                    return Quoted::Stray(at);
                }
                _ => return Quoted::Closed { at, doubled },
            }
        }
        Quoted::Open
    }

    /// Splits `row` into `cells`. False if a quote is left open.
    #[inline]
    pub fn split<'a>(self, row: &'a str, cells: &mut Vec<Cell<'a>>) -> bool {
        let bytes = row.as_bytes();
        cells.clear();
        let mut start = 0;
        while start <= bytes.len() {
            // Some writers put a space after each separator.
            let open = start + usize::from(bytes.get(start) == Some(&b' '));
            if self.quoting != Quoting::Never && bytes.get(open) == Some(&b'"') {
                match self.close(bytes, open) {
                    Quoted::Closed { at, doubled }
                        if bytes.get(at + 1).is_none_or(|&b| b == self.separator) =>
                    {
                        cells.push(Cell { raw: &row[open + 1..at], doubled });
                        start = at + 2;
                        continue;
                    }
                    Quoted::Open if self.separator != b'\t' => return false,
                    _ => {}
                }
            }
            let end = simd::find(bytes, start, [self.separator]).unwrap_or(bytes.len());
            cells.push(Cell { raw: &row[start..end], doubled: false });
            start = end + 1;
        }
        true
    }
}

/// Whether `before` ends in an odd run of backslashes.
fn is_escaped(before: &[u8]) -> bool {
    before.iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1
}
