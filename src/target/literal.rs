//! Targets that match as written: `covid-19`, `c++`, `$tsla`, `@acme`.
//!
//! Tokens do not record which number or symbol stood where, as nearly no job needs that. So the few
//! posts that may have such a target are tokenised again, this time keeping their numbers and
//! symbols.

use serde::{Deserialize, Serialize};

use crate::text::letters::{is_apostrophe, is_hyphen, normalise};
use crate::text::{Kind, Lexeme, clean, fold, is_space, lexemes};

/// A text in its normal spelling, with single spaces, and the places where a match may start or end.
#[derive(Default)]
pub struct NormalText {
    text: String,
    /// Ascending offsets in `text`: both ends of each word, number, handle and symbol.
    edges: Vec<usize>,
}

impl NormalText {
    /// Normalises a post or a target.
    pub fn new(text: &str) -> NormalText {
        let (text, mut spelled, mut end) = (clean(text), NormalText::default(), 0);
        for lexeme in lexemes(&text) {
            let range = lexeme.range_in(&text);
            // What lies between two lexemes is white space, a hashtag's sign, or a word's underscores.
            text.get(end..range.start)
                .unwrap_or_default()
                .chars()
                .for_each(|symbol| spelled.push_symbol(symbol));
            end = range.end;
            spelled.push_lexeme(&lexeme);
        }
        text[end..].chars().for_each(|symbol| spelled.push_symbol(symbol));
        spelled
    }

    fn push_lexeme(&mut self, lexeme: &Lexeme) {
        match lexeme.kind {
            Kind::Symbol | Kind::Emoticon if !lexeme.stem.starts_with(char::is_alphanumeric) => {
                lexeme.stem.chars().for_each(|symbol| self.push_symbol(symbol));
            }
            Kind::Mention | Kind::Link => {
                let (name, clitic) = lexeme.stem.split_at(name_length(lexeme));
                self.push(&normal(name));
                clitic.chars().for_each(|symbol| self.push_symbol(symbol));
            }
            Kind::Emoji => self.push(&lexeme.spelling()),
            _ => self.push(&normal(lexeme.stem)),
        }
    }

    fn push_symbol(&mut self, symbol: char) {
        if is_space(symbol) || symbol.is_control() {
            if !self.text.ends_with(' ') {
                self.text.push(' ');
            }
        } else if is_hyphen(symbol) || matches!(symbol, '–' | '−') {
            self.push("-");
        } else {
            self.push(&normal(symbol.encode_utf8(&mut [0; 4])));
        }
    }

    fn push(&mut self, part: &str) {
        self.edges.push(self.text.len());
        self.text += part;
        self.edges.push(self.text.len());
    }

    /// The first edge at or after an offset.
    fn edge_from(&self, offset: usize) -> Option<usize> {
        self.edges.get(self.edges.partition_point(|&edge| edge < offset)).copied()
    }
}

fn normal(written: &str) -> String {
    let mut normal = String::new();
    normalise(written, &mut normal);
    fold(&mut normal);
    normal
}

/// The bytes of a mention or link before a clitic, or before a next sentence that lacks its space: `@acme.Thanks`.
fn name_length(lexeme: &Lexeme) -> usize {
    let name = lexeme.stem.split(is_apostrophe).next().unwrap_or_default();
    match name.split_once('.') {
        Some((handle, next))
            if lexeme.kind == Kind::Mention
                && next.starts_with(char::is_uppercase)
                && !next.contains('.') =>
        {
            handle.len()
        }
        _ => name.len(),
    }
}

/// A form of a target as it must be written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Literal {
    /// NormalText as a post is.
    text: String,
    /// Whether its last word matches as a prefix.
    is_prefix: bool,
}

impl Literal {
    /// The literal for a form as the user wrote it, less any final `*`.
    pub fn new(written: &str, is_prefix: bool) -> Literal {
        Literal { text: NormalText::new(written).text.trim().to_owned(), is_prefix }
    }

    /// Its normal spelling.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// A substring for a quick search: every post that has this literal contains it, ignoring ASCII
    /// case, once markup is cleaned. That holds for any post if the literal is a handle or a link,
    /// and otherwise for posts in ASCII.
    pub fn needle(&self) -> &str {
        self.text.split([' ', '@', '\'']).max_by_key(|part| part.len()).unwrap_or_default()
    }

    /// Its first match in a post.
    pub fn find<'a>(&self, post: &'a NormalText) -> Option<&'a str> {
        // A rejected match may overlap a good one, so every start is tried.
        let starts = post.edges.iter().filter(|&&start| post.text[start..].starts_with(&self.text));
        starts.copied().find_map(|start| self.match_at(post, start))
    }

    fn match_at<'a>(&self, post: &'a NormalText, start: usize) -> Option<&'a str> {
        let (first, last) = (self.text.chars().next()?, self.text.chars().next_back()?);
        let mut end = start + self.text.len();
        if self.is_prefix {
            // In `gpt-*` the prefix ends in a symbol, so the match takes in the word after it.
            let goes_on = !last.is_alphanumeric() && post.text[end..].starts_with(char::is_alphanumeric);
            end = post.edge_from(end + usize::from(goes_on))?;
        } else if post.edge_from(end) != Some(end) {
            return None;
        }
        let (before, after) = (post.text[..start].chars().rev(), post.text[end..].chars());
        let is_part_of_more = match first {
            // 9/11 is not in 1/9/11.
            '0'..='9' => continues_number(before),
            // A hashtag runs on to the next space or symbol, though a dictionary finds words in it.
            '#' => {
                last.is_alphanumeric()
                    && post.text[end..].starts_with(char::is_alphanumeric)
                    && !self.is_prefix
            }
            // .net is not in ...net.
            _ => !first.is_alphanumeric() && post.text[..start].ends_with(first),
        };
        // 100 is not in 100,000.
        let runs_on = last.is_ascii_digit() && !self.is_prefix && continues_number(after);
        if is_part_of_more || runs_on { None } else { Some(&post.text[start..end]) }
    }
}

/// Whether the characters beside a digit make it part of a longer number, date or time.
fn continues_number(mut beside: impl Iterator<Item = char>) -> bool {
    matches!((beside.next(), beside.next()), (Some('.' | ',' | ':' | '/'), Some('0'..='9')))
}
