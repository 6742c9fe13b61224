//! One way to write a target: a word, a phrase, or something with numbers and symbols.

use serde::{Deserialize, Serialize};

use super::literal::Literal;
use super::pattern::Pattern;
use crate::text::letters::{Class, class, is_hyphen};
use crate::text::{Kind, Lemma, Lexeme, Stemmer, Token, Word, WordTable, clean, is_space, lexemes};

/// What a post must have to hold one form of a target.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Form {
    /// What its consecutive tokens match. A handle or a link has none.
    pub patterns: Vec<Pattern>,
    /// Whether its first token must be a hashtag.
    pub is_hashtag: bool,
    /// What the text must also contain, for a form with numbers or symbols, which tokens do not
    /// record.
    pub literal: Option<Literal>,
}

impl Form {
    /// Parses a form as the user wrote it. With a stemmer, its words also match their inflected
    /// forms.
    pub fn parse(written: &str, inflections: Option<Stemmer>) -> Form {
        let written = clean(written);
        let mut form = Form::default();
        let mut is_literal = false;
        for (position, part) in written.split(is_space).filter(|part| !part.is_empty()).enumerate() {
            let (part, is_prefix) = without_star(part);
            let lexemes = lexemes(part);
            let is_plain_hashtag = position == 0 && is_plain_hashtag(&lexemes);
            form.is_hashtag |= is_plain_hashtag;
            is_literal |= !is_plain_hashtag && !is_plain_words(&lexemes);
            // A hashtag is one fixed spelling.
            let inflections = if is_plain_hashtag { None } else { inflections };
            add_patterns(&lexemes, is_prefix, inflections, &mut form.patterns);
        }
        if is_literal {
            let (text, is_prefix) = without_star(written.trim());
            form.literal = Some(Literal::new(text, is_prefix));
        }
        form
    }

    /// The form that is just these words.
    pub fn of_words(words: impl IntoIterator<Item = Word>) -> Form {
        Form { patterns: words.into_iter().map(Pattern::Exact).collect(), ..Form::default() }
    }

    /// How many tokens it matches at the head of `tokens`, if it matches there. Its literal is not checked.
    #[inline]
    pub fn length_at(&self, tokens: &[Token], table: &impl WordTable) -> Option<usize> {
        if self.is_hashtag && !tokens.first()?.is(Token::HASHTAG) {
            return None;
        }
        self.patterns
            .iter()
            .try_fold(0, |length, pattern| Some(length + pattern.length_at(&tokens[length..], table)?))
    }
}

/// A part without its final `*`, and whether it had one.
fn without_star(part: &str) -> (&str, bool) {
    part.strip_suffix('*').map_or((part, false), |rest| (rest, true))
}

/// Whether the lexemes are one hashtag that is one token in any post.
fn is_plain_hashtag(lexemes: &[Lexeme]) -> bool {
    matches!(lexemes, [word] if word.hashtag && word.kind == Kind::Word && first_class(word) == Class::Letter)
}

/// Whether the lexemes are only words. A hyphen between two is optional, as writers disagree on it.
fn is_plain_words(lexemes: &[Lexeme]) -> bool {
    let is_word = |at: usize| {
        lexemes.get(at).is_some_and(|word| {
            !word.hashtag && matches!(word.kind, Kind::Word | Kind::Character | Kind::Emoji)
        })
    };
    let is_inner_hyphen = |at: usize| {
        lexemes[at].stem.parse().is_ok_and(is_hyphen) && at > 0 && is_word(at - 1) && is_word(at + 1)
    };
    (0..lexemes.len()).all(|at| is_word(at) || is_inner_hyphen(at))
}

fn first_class(lexeme: &Lexeme) -> Class {
    lexeme.stem.chars().next().map_or(Class::Other, class)
}

fn is_unspaced(lexeme: &Lexeme) -> bool {
    matches!(first_class(lexeme), Class::Han | Class::Hiragana | Class::Katakana | Class::SoutheastAsian)
}

/// Adds the patterns for lexemes that have no space between them. With `is_prefix`, the last
/// matches as a prefix.
fn add_patterns(
    lexemes: &[Lexeme],
    is_prefix: bool,
    inflections: Option<Stemmer>,
    patterns: &mut Vec<Pattern>,
) {
    let mut groups = lexemes.chunk_by(|a, b| is_unspaced(a) && is_unspaced(b)).peekable();
    while let Some(group) = groups.next() {
        let is_prefix = is_prefix && groups.peek().is_none();
        let text: String = group.iter().map(Lexeme::spelling).collect();
        patterns.push(match group[0].kind {
            // `15*` may match a number (150) or a word (15pro), so no token is required and the
            // literal decides.
            Kind::Number if is_prefix => continue,
            Kind::Number => Pattern::Exact(Word::of(Word::NUMBER)),
            Kind::Symbol | Kind::Emoticon | Kind::Mention | Kind::Link => continue,
            _ if is_unspaced(&group[0]) => Pattern::Unspaced { text, is_prefix },
            _ if is_prefix => Pattern::Prefix(text),
            _ => word_pattern(text, inflections),
        });
    }
}

/// The pattern for a whole word in its normal spelling.
pub fn word_pattern(spelling: String, inflections: Option<Stemmer>) -> Pattern {
    if spelling.starts_with(|first| class(first) == Class::Hangul) {
        Pattern::Korean(spelling)
    } else if let Some(lemma) = inflections.and_then(|stemmer| Lemma::new(&spelling, stemmer)) {
        Pattern::Inflected(lemma)
    } else {
        Pattern::Exact(Word::of(&spelling))
    }
}
