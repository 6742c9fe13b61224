//! Values to cells, such that a post's text is never taken for anything but text.

/// Appends `text` as one CSV cell, after an apostrophe if a spreadsheet would run it as a formula.
#[inline]
pub fn push_cell(text: &str, out: &mut Vec<u8>) {
    let bytes = text.as_bytes();
    // Every byte that needs quoting sorts before the hyphen.
    if bytes.first().is_some_and(u8::is_ascii_alphanumeric) && !any_below_hyphen(bytes) {
        out.extend_from_slice(bytes);
    } else {
        push_awkward_cell(text, out);
    }
}

/// Appends a CSV row of these cells.
pub fn push_row<'a>(cells: impl IntoIterator<Item = &'a str>, out: &mut Vec<u8>) {
    for (position, cell) in cells.into_iter().enumerate() {
        if position > 0 {
            out.push(b',');
        }
        push_cell(cell, out);
    }
    out.push(b'\n');
}

/// Tests eight bytes at a time, as most cells are ids of about twenty digits.
#[inline]
fn any_below_hyphen(bytes: &[u8]) -> bool {
    const ONES: u64 = u64::MAX / 255;
    let Some(last) = bytes.last_chunk::<8>() else { return bytes.iter().any(|&byte| byte < b'-') };
    let borrows = |chunk: &[u8; 8]| {
        let lanes = u64::from_le_bytes(*chunk);
        lanes.wrapping_sub(ONES * u64::from(b'-')) & !lanes
    };
    bytes.as_chunks::<8>().0.iter().fold(borrows(last), |all, chunk| all | borrows(chunk)) & (ONES << 7) != 0
}

fn push_awkward_cell(text: &str, out: &mut Vec<u8>) {
    let bytes = text.as_bytes();
    // Semicolons and tabs are quoted too, as some spreadsheets split at them.
    let quoted = bytes.iter().fold(false, |any, byte| any | matches!(byte, b',' | b';' | b'"' | ..b' '));
    if quoted {
        out.push(b'"');
    }
    if looks_like_formula(text) {
        out.push(b'\'');
    }
    let mut from = 0;
    for at in memchr::memchr2_iter(b'"', 0, bytes) {
        out.extend_from_slice(&bytes[from..at]);
        // R and pandas end a cell at a zero byte.
        out.extend_from_slice(if bytes[at] == 0 { "\u{fffd}" } else { "\"\"" }.as_bytes());
        from = at + 1;
    }
    out.extend_from_slice(&bytes[from..]);
    if quoted {
        out.push(b'"');
    }
}

/// Leading apostrophes are looked past, so that [`unescape_cell`] can undo the escape.
fn looks_like_formula(text: &str) -> bool {
    let rest = text.trim_start_matches(['\'', ' ', '\n']);
    let negative_number = rest
        .strip_prefix('-')
        .is_some_and(|digits| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()));
    rest.starts_with(['=', '+', '-', '@', '\t', '\r']) && !negative_number
}

/// The text of a cell that [`push_cell`] wrote and a CSV reader has read.
pub fn unescape_cell(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| looks_like_formula(rest)).unwrap_or(cell)
}

/// A fraction from 0 to 1, rounded.
#[inline]
pub(crate) fn thousandths(fraction: f32) -> u32 {
    ((fraction * 1000.0 + 0.5) as u32).min(1000)
}

/// A fraction from 0 to 1 as a cell.
#[inline]
pub(super) fn three_decimals(fraction: f32) -> [u8; 5] {
    let value = thousandths(fraction);
    let digit = |place: u32| b'0' + (value / place % 10) as u8;
    [digit(1000), b'.', digit(100), digit(10), digit(1)]
}

/// Appends `value` as JSON.
pub(super) fn push_json(value: &(impl serde::Serialize + ?Sized), out: &mut Vec<u8>) {
    serde_json::to_writer(out, value).expect("plain data is valid JSON, and memory takes any write");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_comes_back_through_a_csv_reader_and_is_no_formula() {
        let letters: Vec<char> = "aaaa1111,;\"' =+-@\t\r\né".chars().collect();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let mut text: Vec<char> = vec!['7'; random.usize(..26)];
            for _ in 0..random.usize(..4) {
                text.insert(
                    random.usize(..=text.len()) / random.usize(1..9),
                    *random.choice(&letters).unwrap(),
                );
            }
            let (text, mut row) = (String::from_iter(text), b"x,".to_vec());
            push_cell(&text, &mut row);
            let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(&row[..]);
            let rows: Vec<_> = reader.records().map(Result::unwrap).collect();
            assert_eq!((rows.len(), rows[0].len(), unescape_cell(&rows[0][1])), (1, 2, &*text));
            let cell = rows[0][1].trim_start();
            let number = cell.strip_prefix('-').is_some_and(|rest| rest.parse::<u128>().is_ok());
            assert!(number || !cell.starts_with(['=', '+', '-', '@']), "{cell:?}");
        }
    }
}
