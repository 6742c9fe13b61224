//! The rules for pieces, a byte at a time. They serve for text that the kernels cannot take, and to
//! test the kernels.

use std::ops::Range;

use super::PieceKind;

/// The pieces in `range`, whose ends are not inside a run without spaces.
pub fn cut(text: &[u8], range: Range<usize>) -> impl Iterator<Item = (PieceKind, Range<usize>)> {
    let mut at = range.start;
    std::iter::from_fn(move || {
        let start = (at..range.end).find(|&at| byte(text, at) > b' ')?;
        let sort;
        (sort, at) = piece(text, start);
        Some((sort, start..at))
    })
}

/// The sort and the end of the piece that starts here.
#[inline(never)]
fn piece(text: &[u8], at: usize) -> (PieceKind, usize) {
    let run = |belongs: fn(&[u8], usize) -> bool| {
        (at + 1..text.len()).find(|&next| !belongs(text, next)).unwrap_or(text.len())
    };
    if starts_link(text, at) {
        (PieceKind::Link, link_end(text, at))
    } else if starts_mention(text, at) {
        (PieceKind::Mention, run(|text, at| in_name(text, at) || is_joiner(text, at)))
    } else if in_word(text, at) {
        let end = word_end(text, at);
        match host_start(text, at..end) {
            Some(host) if host == at => (PieceKind::Link, link_end(text, at)),
            host => (PieceKind::Letters, host.unwrap_or(end)),
        }
    } else {
        (PieceKind::Marks, run(in_marks))
    }
}

/// A byte of the text, or a space past its end.
fn byte(text: &[u8], at: usize) -> u8 {
    text.get(at).copied().unwrap_or(b' ')
}

/// The bytes before the first space.
pub fn unspaced_length(text: &[u8]) -> usize {
    text.iter().take_while(|&&next| next > b' ').count()
}

/// `://`, or before it `http`, `https` or as many other letters from `h` on.
fn starts_link(text: &[u8], at: usize) -> bool {
    let slashes = |at: usize| text.get(at..at + 3) == Some(b"://");
    let scheme = |length| slashes(at + length) && text[at..at + length].iter().all(u8::is_ascii_alphabetic);
    match byte(text, at) {
        b'h' | b'H' => scheme(4) || scheme(5),
        _ => slashes(at),
    }
}

/// A link ends with its ASCII, as Japanese and emoji follow links without a space.
fn link_end(text: &[u8], at: usize) -> usize {
    at + text[at..].iter().take_while(|&&next| next > b' ' && next.is_ascii()).count()
}

/// Where the host name starts, if the word ends in one that has a path, such as `bit.ly/`.
fn host_start(text: &[u8], word: Range<usize>) -> Option<usize> {
    let back =
        |belongs: fn(&u8) -> bool| text[word.clone()].iter().rev().take_while(|byte| belongs(byte)).count();
    if byte(text, word.end) != b'/' {
        return None;
    }
    let (ending, host) = (back(u8::is_ascii_lowercase), back(u8::is_ascii));
    let start = (word.end - host..word.end).find(|&at| byte(text, at).is_ascii_alphanumeric())?;
    let is_host =
        (2..=6).contains(&ending) && start + ending < word.end && text[word.end - ending - 1] == b'.';
    if is_host { Some(start) } else { None }
}

fn starts_mention(text: &[u8], at: usize) -> bool {
    byte(text, at) == b'@' && in_name(text, at + 1)
}

fn in_name(text: &[u8], at: usize) -> bool {
    (byte(text, at).is_ascii_alphanumeric() || byte(text, at) == b'_') && !starts_link(text, at)
}

fn is_letter(text: &[u8], at: usize) -> bool {
    !byte(text, at).is_ascii() || in_name(text, at)
}

fn is_joiner(text: &[u8], at: usize) -> bool {
    matches!(byte(text, at), b'.' | b'@' | b'&' | b'\'')
        && at > 0
        && is_letter(text, at - 1)
        && is_letter(text, at + 1)
}

/// Whether the byte is a hyphen between two letters.
pub fn is_hyphen(text: &[u8], at: usize) -> bool {
    byte(text, at) == b'-' && at > 0 && is_letter(text, at - 1) && is_letter(text, at + 1)
}

fn in_word(text: &[u8], at: usize) -> bool {
    is_letter(text, at) || is_joiner(text, at) || byte(text, at) == b'#' && is_letter(text, at + 1)
}

fn word_end(text: &[u8], mut at: usize) -> usize {
    while !byte(text, at).is_ascii() || in_word(text, at) {
        at += 1;
    }
    at
}

fn in_marks(text: &[u8], at: usize) -> bool {
    let after_eyes = matches!(text[..at], [.., b':' | b';'] | [.., b':' | b';', b'-']);
    let is_mouth = after_eyes && byte(text, at).is_ascii_alphabetic() && !in_word(text, at + 1);
    byte(text, at) > b' '
        && (is_mouth || !(in_word(text, at) || starts_link(text, at) || starts_mention(text, at)))
}
