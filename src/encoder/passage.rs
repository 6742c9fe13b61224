//! The part of a post that the encoder reads.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::text::{Token, clean, token_ranges};

/// The most bytes that are kept on each side of the target, and of the target itself. The network's
/// window is nearly always narrower.
const REACH: usize = 512;

/// The words around one use of a target, without links and with single spaces.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Passage {
    text: String,
    target: Range<usize>,
    /// The hash of the post's whole text.
    post: u64,
}

impl Passage {
    /// The passage around the bytes of `post` that are the target. Without them it is the post's start.
    pub fn new(post: &str, target: Option<Range<usize>>) -> Passage {
        let target = target.unwrap_or(0..0);
        let end = post.floor_char_boundary(target.end.min(target.start + REACH));
        let before = &post[post.ceil_char_boundary(target.start.saturating_sub(REACH))..target.start];
        let after = &post[end..post.floor_char_boundary(end + REACH)];

        let mut text = String::new();
        push_words(&mut text, before);
        let start = text.len();
        text.push_str(&post[target.start..end]);
        let target = start..text.len();
        push_words(&mut text, after);
        text.truncate(text.trim_end().len().max(target.end));
        Passage { text, target, post: xxh3_64(post.as_bytes()) }
    }

    /// The passage around the first use of a target in a post, whose `tokens` are flagged for that target.
    pub fn of_post(post: &str, tokens: &[Token]) -> Passage {
        let text = clean(post);
        let ranges = token_ranges(&text);
        let from_target = tokens.iter().zip(ranges).skip_while(|(token, _)| !token.is(Token::TARGET));
        let target = from_target.take_while(|(token, _)| token.is(Token::TARGET)).map(|(_, range)| range);
        let target = target.reduce(|first, next| first.start..next.end);
        Passage { post: xxh3_64(post.as_bytes()), ..Passage::new(&text, target) }
    }

    /// Its words.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The bytes of the text that are the target; empty if the post does not have it.
    pub fn target(&self) -> Range<usize> {
        self.target.clone()
    }

    /// The hash of the text of the post that it is from.
    pub fn post_key(&self) -> u64 {
        self.post
    }

    /// A hash that passages with the same words and target share. It is stored with vectors, so it never changes.
    pub fn key(&self) -> u64 {
        let place = (self.target.start as u64) << 32 | self.target.end as u64;
        xxh3_64_with_seed(self.text.as_bytes(), place)
    }
}

/// Appends `words` without their links, with one space for each run of white space.
fn push_words(text: &mut String, words: &str) {
    for (number, word) in words.split(char::is_whitespace).enumerate() {
        if number > 0 && !text.is_empty() && !text.ends_with(' ') {
            text.push(' ');
        }
        let link = ["https://", "http://"].iter().filter_map(|scheme| word.find(scheme)).min();
        text.push_str(&word[..link.unwrap_or(word.len())]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn around(post: &str, target: &str) -> Passage {
        Passage::new(post, post.find(target).map(|start| start..start + target.len()))
    }

    #[test]
    fn links_and_spacing_make_no_difference() {
        let passage = around(" my\n\n(Jaguar)  is:https://t.co/a fast http://t.co/b", "Jaguar");
        assert_eq!((passage.text(), &passage.text()[passage.target()]), ("my (Jaguar) is: fast", "Jaguar"));
        assert_eq!(passage.key(), around("my (Jaguar) is: fast", "Jaguar").key());
        assert_ne!(passage.key(), around("my (Jaguar) is: fast", "fast").key());
    }

    #[test]
    fn a_long_post_is_cut_between_letters() {
        let post = format!("{0} jaguar {0}", "語".repeat(100_000));
        let passage = around(&post, "jaguar");
        assert!(passage.text().len() <= 2 * REACH + 6 && &passage.text()[passage.target()] == "jaguar");
        let passage = around(&post, "absent");
        assert!(post.starts_with(passage.text()) && passage.target().is_empty());
    }
}
