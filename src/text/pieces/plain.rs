//! The rules for pieces, a byte at a time: for what no block holds, and for testing the kernels.
//!
//! Every function reads a padded text, so looking ahead is always in bounds.

use std::ops::Range;

use super::Sort;

/// Calls `emit` with each piece in `range`, whose ends are not inside a run without spaces.
#[inline(never)]
pub fn cut(text: &[u8], range: Range<usize>, emit: &mut dyn FnMut(Sort, Range<usize>)) {
    let mut at = range.start;
    while at < range.end {
        let run = |belongs: &dyn Fn(usize) -> bool| (at + 1..).find(|&next| !belongs(next)).unwrap_or(at);
        let (sort, end) = if text[at] <= b' ' {
            at += 1;
            continue;
        } else if starts_link(text, at) {
            (Sort::Link, link_end(text, at))
        } else if starts_mention(text, at) {
            (Sort::Mention, run(&|next| in_name(text, next) || is_joiner(text, next)))
        } else if in_word(text, at) {
            let end = word_end(text, at);
            match host_start(text, at..end) {
                Some(host) if host == at => (Sort::Link, link_end(text, at)),
                host => (Sort::Letters, host.unwrap_or(end)),
            }
        } else {
            (Sort::Marks, run(&|next| in_marks(text, next)))
        };
        emit(sort, at..end);
        at = end;
    }
}

/// The bytes before the first space.
pub fn unspaced_length(text: &[u8]) -> usize {
    text.iter().take_while(|&&byte| byte > b' ').count()
}

/// `://`, or before it `http`, `https` or as many other letters from `h` on.
fn starts_link(text: &[u8], at: usize) -> bool {
    let slashes = |at: usize| text[at..].starts_with(b"://");
    let scheme = |length| slashes(at + length) && text[at..at + length].iter().all(u8::is_ascii_alphabetic);
    match text[at] {
        b'h' | b'H' => scheme(4) || scheme(5),
        _ => slashes(at),
    }
}

/// A link ends with its ASCII, as Japanese and emoji follow links without a space.
fn link_end(text: &[u8], at: usize) -> usize {
    at + text[at..].iter().take_while(|&&byte| byte > b' ' && byte.is_ascii()).count()
}

/// Where the host name starts, if the word ends in one that has a path, such as `bit.ly/`.
fn host_start(text: &[u8], word: Range<usize>) -> Option<usize> {
    let back =
        |belongs: fn(&u8) -> bool| text[word.clone()].iter().rev().take_while(|byte| belongs(byte)).count();
    if text[word.end] != b'/' {
        return None;
    }
    let (ending, host) = (back(u8::is_ascii_alphabetic), back(u8::is_ascii));
    let start = (word.end - host..word.end).find(|&at| text[at].is_ascii_alphanumeric())?;
    (ending >= 2 && start + ending < word.end && text[word.end - ending - 1] == b'.').then_some(start)
}

fn starts_mention(text: &[u8], at: usize) -> bool {
    text[at] == b'@' && in_name(text, at + 1)
}

fn in_name(text: &[u8], at: usize) -> bool {
    (text[at].is_ascii_alphanumeric() || text[at] == b'_') && !starts_link(text, at)
}

fn is_letter(text: &[u8], at: usize) -> bool {
    !text[at].is_ascii() || in_name(text, at)
}

fn is_joiner(text: &[u8], at: usize) -> bool {
    matches!(text[at], b'.' | b'@' | b'&' | b'\'')
        && at > 0
        && is_letter(text, at - 1)
        && is_letter(text, at + 1)
}

fn in_word(text: &[u8], at: usize) -> bool {
    is_letter(text, at) || is_joiner(text, at) || text[at] == b'#' && is_letter(text, at + 1)
}

fn word_end(text: &[u8], mut at: usize) -> usize {
    while !text[at].is_ascii() || in_word(text, at) {
        at += 1;
    }
    at
}

fn in_marks(text: &[u8], at: usize) -> bool {
    let after_eyes = matches!(text[..at], [.., b':' | b';'] | [.., b':' | b';', b'-']);
    let is_mouth = after_eyes && text[at].is_ascii_alphabetic() && !in_word(text, at + 1);
    text[at] > b' ' && (is_mouth || !(in_word(text, at) || starts_link(text, at) || starts_mention(text, at)))
}
