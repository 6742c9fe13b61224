//! Rows whose writer put quotes around a cell and did not escape those inside: `1,"They said "no", and left",x`.
//!
//! Such a cell may end at any quote before a separator. The table's width decides which, and a row that no choice
//! fits is rejected.

use super::cells::{Cell, Dialect, Quoted};

/// About how many ends are tried in a row, which bounds the work on a hostile row.
const ENDS_TRIED: usize = 16;

/// Whether the lone quote at `stray` opens a quotation inside the cell that opens at `open`. In `"so" true` it
/// closes one instead, and the cell is not quoted at all.
pub fn opens_quotation(bytes: &[u8], open: usize, stray: usize) -> bool {
    stray == open + 1 || b" ([:".contains(&bytes[stray - 1])
}

/// The places from `from` on of the quotes that could end a cell.
pub fn possible_ends(bytes: &[u8], from: usize, separator: u8) -> impl Iterator<Item = usize> {
    let quotes = memchr::memchr_iter(b'"', &bytes[from..]).map(move |at| from + at);
    quotes.filter(move |at| bytes.get(at + 1).is_none_or(|next| [separator, b'\n', b'\r'].contains(next)))
}

/// The `width` cells of `row`, if one of them has unescaped quotes and can end so that there are that many.
/// `fits_plainly` says whether [`Dialect::split`] finds that many too.
pub fn split<'a>(row: &'a str, dialect: Dialect, width: usize, fits_plainly: bool) -> Option<Vec<Cell<'a>>> {
    let bytes = row.as_bytes();
    let (mut cells, mut start, mut tries) = (Vec::new(), 0, 0);
    while start <= bytes.len() && cells.len() < width && tries < ENDS_TRIED {
        if let Some(open) = opening_quote(bytes, start)
            && is_doubtful(bytes, open, dialect, fits_plainly)
        {
            for end in possible_ends(bytes, open + 1, dialect.separator).take(ENDS_TRIED) {
                tries += 1;
                let rest = split_greedily(row, end + 2, dialect);
                if cells.len() + 1 + rest.len() == width {
                    cells.push(Cell { raw: &row[open + 1..end], doubled: false });
                    cells.extend(rest);
                    return Some(cells);
                }
            }
        }
        let cell;
        (cell, start) = next_cell(row, start, dialect);
        cells.push(cell);
    }
    None
}

/// The place of the quote that opens the cell at `start`, if one does. Some writers put a space before it.
fn opening_quote(bytes: &[u8], start: usize) -> Option<usize> {
    match bytes.get(start..)? {
        [b'"', ..] => Some(start),
        [b' ', b'"', ..] => Some(start + 1),
        _ => None,
    }
}

/// Whether the quoted cell that opens at `open` shows signs of unescaped quotes.
fn is_doubtful(bytes: &[u8], open: usize, dialect: Dialect, fits_plainly: bool) -> bool {
    match dialect.close(bytes, open) {
        Quoted::Open => true,
        Quoted::Stray(stray) => {
            let cell = bytes[open..].split(|&byte| byte == dialect.separator).next().unwrap_or_default();
            let is_unpaired = memchr::memchr_iter(b'"', cell).count() % 2 == 1;
            !fits_plainly || is_unpaired || opens_quotation(bytes, open, stray)
        }
        // In `"he is 6", tall"` the cell seems to close, and the next has a quote without having opened one.
        Quoted::Closed { at, .. } => {
            let after = bytes.get(at + 2..).unwrap_or_default();
            let Some(quote) = memchr::memchr(b'"', after) else { return false };
            let cell = memchr::memrchr(dialect.separator, &after[..quote]).map_or(0, |at| at + 1);
            !fits_plainly && opening_quote(after, cell) != Some(quote)
        }
    }
}

fn split_greedily(row: &str, mut start: usize, dialect: Dialect) -> Vec<Cell<'_>> {
    let mut cells = Vec::new();
    while start <= row.len() {
        let cell;
        (cell, start) = next_cell(row, start, dialect);
        cells.push(cell);
    }
    cells
}

/// The cell at `start`, ended at the first quote that can end it, and where the next starts.
fn next_cell(row: &str, start: usize, dialect: Dialect) -> (Cell<'_>, usize) {
    let bytes = row.as_bytes();
    if let Some(open) = opening_quote(bytes, start) {
        let (end, doubled) = match dialect.close(bytes, open) {
            Quoted::Closed { at, doubled } => (Some(at), doubled),
            _ => (possible_ends(bytes, open + 1, dialect.separator).next(), false),
        };
        // With no end, the rest is one cell, so that no part of the row is searched twice.
        let Some(end) = end else { return (Cell { raw: &row[start..], doubled }, row.len() + 1) };
        return (Cell { raw: &row[open + 1..end], doubled }, end + 2);
    }
    let end = memchr::memchr(dialect.separator, &bytes[start..]).map_or(row.len(), |at| start + at);
    (Cell { raw: &row[start..end], doubled: false }, end + 1)
}
