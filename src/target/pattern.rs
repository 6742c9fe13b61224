//! What one word of a target matches among a post's tokens.

use serde::{Deserialize, Serialize};

use crate::text::{Lemma, Token, Word, WordTable, korean};

/// A test for one word of a target. All but the first read an entry's spelling, and so work with any vocabulary.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Pattern {
    /// This very word.
    Exact(Word),
    /// Any word that starts so.
    Prefix(String),
    /// Any form of this word.
    Inflected(Lemma),
    /// A Korean noun, with or without particles.
    Korean(String),
    /// Unspaced text, however a dictionary cuts it in a post, as long as it starts and ends with a word.
    Unspaced {
        text: String,
        /// Whether the last word may go on.
        is_prefix: bool,
    },
}

impl Pattern {
    /// Whether it matches this entry alone.
    #[inline]
    pub fn accepts(&self, word: Word, spelling: &str) -> bool {
        match self {
            Pattern::Exact(exact) => word == *exact,
            Pattern::Prefix(text) | Pattern::Unspaced { text, is_prefix: true } => spelling.starts_with(text),
            Pattern::Inflected(lemma) => lemma.has_form(spelling),
            Pattern::Korean(noun) => korean::is_form_of(spelling, noun),
            Pattern::Unspaced { text, is_prefix: false } => spelling == text,
        }
    }

    /// How many tokens it matches at the head of `tokens`, if it matches there.
    #[inline]
    pub fn length_at(&self, tokens: &[Token], table: &impl WordTable) -> Option<usize> {
        let entry = tokens.first()?.index();
        let word = table.surface_words()[entry];
        match self {
            Pattern::Exact(exact) if word == *exact => Some(1),
            Pattern::Exact(_) => None,
            Pattern::Unspaced { text, is_prefix } => unspaced_length(text, *is_prefix, tokens, table),
            _ if self.accepts(word, table.surface(entry)) => Some(1),
            _ => None,
        }
    }
}

fn unspaced_length(
    mut text: &str,
    is_prefix: bool,
    tokens: &[Token],
    table: &impl WordTable,
) -> Option<usize> {
    for (at, token) in tokens.iter().enumerate() {
        let surface = table.surface(token.index());
        if at > 0 && token.is(Token::BREAK) {
            return None;
        } else if surface == text || is_prefix && surface.starts_with(text) {
            return Some(at + 1);
        }
        text = text.strip_prefix(surface)?;
    }
    None
}
