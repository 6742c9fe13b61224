//! The escapes that R, Python and JSON leave in exported text.

use super::{Edit, span};

/// What one escape stands for.
#[derive(Clone, Copy)]
enum Unit {
    /// A byte of UTF-8, or else a character of Latin-1.
    Byte(u8),
    /// A character, or half of a surrogate pair.
    Code(u32),
}

/// Decodes the run of escapes that starts at `at`. A character may take several: `\xf0\x9f\x98\x82`.
pub fn decode(text: &str, at: usize) -> Option<Edit> {
    let (mut units, mut end) = (Vec::new(), at);
    while let Some((unit, length)) = backslash_escape(&text[end..]).or_else(|| r_escape(&text[end..])) {
        units.push(unit);
        end += length;
    }
    if units.is_empty() {
        return None;
    }
    let (mut utf16, mut rest) = (Vec::new(), &units[..]);
    while !rest.is_empty() {
        let (code, length) = first_code(rest);
        match char::from_u32(code) {
            Some(letter) => utf16.extend_from_slice(letter.encode_utf16(&mut [0; 2])),
            None => utf16.push(u16::try_from(code).unwrap_or(0xfffd)),
        }
        rest = &rest[length..];
    }
    Some(Edit { start: at, end, replacement: String::from_utf16_lossy(&utf16) })
}

/// The first code point of some units, and how many of them it takes.
///
/// R writes an emoji as the UTF-8 of its two surrogates, which no UTF-8 decoder accepts, and writes
/// each byte after the first as a character: `<ed><U+00A0><U+00BD><ed><U+00B8><U+0082>`.
fn first_code(units: &[Unit]) -> (u32, usize) {
    let value = |unit: &Unit| match *unit {
        Unit::Byte(byte) => u32::from(byte),
        Unit::Code(code) => code,
    };
    let Unit::Byte(lead @ 0xc2..=0xf4) = units[0] else { return (value(&units[0]), 1) };
    let length = lead.leading_ones() as usize;
    let trail = units[1..].iter().map(value).take(length - 1).take_while(|byte| (0x80..0xc0).contains(byte));
    match 1 + trail.clone().count() {
        found if found == length => {
            (trail.fold(u32::from(lead & (0x7f >> length)), |code, byte| code << 6 | byte & 0x3f), length)
        }
        // A lone byte is a letter of Latin-1, as in `caf<e9>`.
        1 => (lead.into(), 1),
        found => (char::REPLACEMENT_CHARACTER.into(), found),
    }
}

/// The value of the first `digits` characters, if they are all hexadecimal.
fn hexadecimal(text: &str, digits: usize) -> Option<u32> {
    let digits = text.get(..digits).filter(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
    u32::from_str_radix(digits, 16).ok()
}

/// `\u002c`, `\U0001f602`, `\xe2`, `\n` and the like, with the length. Each export doubles the backslashes.
fn backslash_escape(text: &str) -> Option<(Unit, usize)> {
    let slashes = span(text, |byte| byte == b'\\');
    if slashes == 0 {
        return None;
    }
    let (kind, rest) = text[slashes..].split_at_checked(1)?;
    let (unit, digits) = match kind {
        "u" => (Unit::Code(hexadecimal(rest, 4)?), 4),
        "U" => (Unit::Code(hexadecimal(rest, 8)?), 8),
        "x" => (Unit::Byte(hexadecimal(rest, 2)? as u8), 2),
        "n" => (Unit::Code('\n'.into()), 0),
        // Before a lower-case letter, the backslash is more often a mistyped slash, as in
        // `this\that`.
        "r" | "t" if !rest.starts_with(char::is_lowercase) => (Unit::Code(' '.into()), 0),
        "'" | "/" | "_" => (Unit::Code(kind.as_bytes()[0].into()), 0),
        _ => return None,
    };
    Some((unit, slashes + 1 + digits))
}

/// R's `<U+1F602>` for a character and `<f0>` for a byte outside ASCII, with the length.
fn r_escape(text: &str) -> Option<(Unit, usize)> {
    let inside = text.strip_prefix('<')?;
    let (prefix, digits) = inside.strip_prefix("U+").map_or((0, inside), |digits| (2, digits));
    let count = span(digits, |byte| byte.is_ascii_hexdigit());
    if !digits[count..].starts_with('>') {
        return None;
    }
    let unit = match (prefix, count, hexadecimal(digits, count)?) {
        (2, 4..=8, code) => Unit::Code(code),
        (0, 2, byte @ 0x80..) => Unit::Byte(byte as u8),
        _ => return None,
    };
    Some((unit, prefix + count + 2))
}
