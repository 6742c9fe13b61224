//! Takes out of a text what a platform or an export put there: markup and escapes.
//!
//! Only the tokeniser sees the result. A post's text is stored and shown as it came.

mod escapes;

use std::borrow::Cow;

/// The most bytes of a handle or of a Markdown link's address that are looked at.
const LONGEST: usize = 256;

/// Escapes may hide further escapes, as `\u0026amp;#39;` does. This many layers are undone.
const LAYERS: usize = 3;

/// A stretch of a text, and what is read in its place.
struct Edit {
    start: usize,
    end: usize,
    replacement: String,
}

/// Whether a text starts as Python prints a string of bytes.
#[inline]
pub fn starts_as_bytes(text: &str) -> bool {
    matches!(text.as_bytes(), [b'b', b'\'' | b'"', ..])
}

/// The text as its author meant it to be read.
///
/// Most posts skip this function, because `pieces::masks` finds no sign of markup in them. So a new
/// rule here needs a matching test there.
pub fn clean(text: &str) -> Cow<'_, str> {
    let mut text = match text.get(1..) {
        Some(quoted)
            if starts_as_bytes(text)
                && (quoted.trim_end().ends_with(&quoted[..1]) || text.contains('\\')) =>
        {
            Cow::Owned(quoted.to_owned())
        }
        _ => Cow::Borrowed(text),
    };
    for _ in 0..LAYERS {
        match clean_once(&text) {
            Some(cleaner) => text = Cow::Owned(cleaner),
            None => break,
        }
    }
    text
}

/// The text with one layer of markup undone, if it has any.
fn clean_once(text: &str) -> Option<String> {
    static IS_SIGN: [bool; 256] = {
        let (mut table, signs, mut at) = ([false; 256], b"\\<&]/@", 0);
        while at < signs.len() {
            table[signs[at] as usize] = true;
            at += 1;
        }
        table
    };
    let (mut cleaner, mut copied, mut at) = (String::new(), 0, 0);
    while let Some(skipped) = text.as_bytes()[at..].iter().position(|&byte| IS_SIGN[usize::from(byte)]) {
        at += skipped;
        // An edit may reach back, but not into the one before it.
        let (rest, sign) = (&text[copied..], at - copied);
        let edit = match text.as_bytes()[at] {
            b'\\' | b'<' => escapes::decode(rest, sign),
            b'&' => entity(rest, sign),
            b']' => markdown_link(rest, sign),
            b'/' => reddit_name(rest, sign),
            _ => hyphenated_handle(rest, sign),
        };
        at += 1;
        if let Some(Edit { start, end, replacement }) = edit {
            cleaner += &rest[..start];
            cleaner += &replacement;
            copied += end;
            at = copied;
        }
    }
    if copied == 0 { None } else { Some(cleaner + &text[copied..]) }
}

/// How many leading bytes satisfy `belongs`, up to [`LONGEST`]. It must be false for bytes outside
/// ASCII.
fn span(text: &str, belongs: impl Fn(u8) -> bool) -> usize {
    text.bytes().take(LONGEST).take_while(|&byte| belongs(byte)).count()
}

fn in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// `&nbsp;` or `&#x200B;`, which text that was escaped twice still has after it is read.
fn entity(text: &str, at: usize) -> Option<Edit> {
    let end = at + 1 + span(&text[at + 1..], |byte| byte.is_ascii_alphanumeric() || byte == b'#');
    if !text[end..].starts_with(';') {
        return None;
    }
    match html_escape::decode_html_entities(&text[at..=end]) {
        Cow::Owned(replacement) => Some(Edit { start: at, end: end + 1, replacement }),
        Cow::Borrowed(_) => None,
    }
}

/// The address of `[words](address)`, and all of Reddit's `![gif](giphy|id)`.
fn markdown_link(text: &str, at: usize) -> Option<Edit> {
    let address = text[at + 1..].strip_prefix('(')?;
    let length = span(address, |byte| byte.is_ascii_graphic() && byte != b')');
    // In `[VIDEO](funny)` the brackets hold a word.
    if !address[length..].starts_with(')') || !address[..length].contains(['/', '|', '#', ':']) {
        return None;
    }
    let before = ["![gif", "![img"].iter().find_map(|image| text[..at].strip_suffix(image));
    Some(Edit { start: before.map_or(at, str::len), end: at + length + 3, replacement: "] ".into() })
}

/// `r/cars` and `u/name` become the mentions `@r.cars` and `@u.name`.
fn reddit_name(text: &str, at: usize) -> Option<Edit> {
    let before = text[..at].strip_suffix(['r', 'u'])?;
    let start = before.strip_suffix('/').unwrap_or(before);
    let starts_word = start.bytes().next_back().is_none_or(|byte| byte <= b' ' || b"([\"*".contains(&byte));
    let end = at + 1 + span(&text[at + 1..], |byte| in_name(byte) || byte == b'-');
    let name = &text[at + 1..end];
    if !starts_word || name.len() < 3 || name.starts_with('-') {
        return None;
    }
    let replacement = format!("@{}.{}", &text[before.len()..at], name.replace('-', "_"));
    Some(Edit { start: start.len(), end, replacement })
}

/// Hyphens become `_` in a handle with a host name, as on Bluesky and Mastodon, so that it stays
/// one piece. A Twitter handle has no hyphens, and `@acme-great job` is left alone.
fn hyphenated_handle(text: &str, at: usize) -> Option<Edit> {
    let length = span(&text[at..], |byte| in_name(byte) || b"@.-".contains(&byte));
    let handle = text[at..at + length].trim_end_matches(['.', '-']);
    let (_, ending) = handle.rsplit_once('.')?;
    let is_host = ending.len() >= 2 && ending.bytes().all(|byte| byte.is_ascii_lowercase());
    if !is_host || !handle.contains('-') || handle[1..].split(['@', '.', '-']).any(str::is_empty) {
        return None;
    }
    Some(Edit { start: at, end: at + handle.len(), replacement: handle.replace('-', "_") })
}
