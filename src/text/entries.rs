//! The vocabulary as it grows, with what is worked out once for each entry.

use std::sync::Arc;

use super::lemma::lemma;
use super::lexeme::{Kind, Lexeme, spells_itself};
use super::memo::{Candidate, Key, Memo};
use super::stopwords::{Reasons, StopList};
use super::tagger::Tagger;
use super::{Reading, Rules, Token, Word, WordMap};
use crate::columns::Strings;

/// The distinct tokens that an [`super::Analyzer`] has met, which [`Token::index`] points into.
#[derive(Clone, Debug, Default)]
pub struct Vocabulary {
    /// Each entry as written, normalised and case-folded: what a target matches.
    pub surfaces: Strings,
    /// `Word::of` each surface.
    pub surface_words: Vec<Word>,
    /// The spelling that each entry counts as in a graph. Empty when that is always its surface.
    pub lemmas: Strings,
    /// `Word::of` each lemma. Empty when `lemmas` is.
    pub lemma_words: Vec<Word>,
}

impl Vocabulary {
    /// The word that each entry counts as in a graph.
    #[inline]
    pub fn words(&self) -> &[Word] {
        if self.lemma_words.is_empty() { &self.surface_words } else { &self.lemma_words }
    }
}

/// The entries that tokens point into: a growing [`Vocabulary`], or that of a stored segment.
pub trait WordTable {
    /// An entry as written, in its normal spelling.
    fn surface(&self, entry: usize) -> &str;
    /// The hash of each entry's surface.
    fn surface_words(&self) -> &[Word];
    /// The word that each entry counts as in a graph.
    fn words(&self) -> &[Word];
}

impl WordTable for Vocabulary {
    #[inline]
    fn surface(&self, entry: usize) -> &str {
        self.surfaces.get(entry)
    }

    #[inline]
    fn surface_words(&self) -> &[Word] {
        &self.surface_words
    }

    #[inline]
    fn words(&self) -> &[Word] {
        Vocabulary::words(self)
    }
}

/// A vocabulary, and the means to add to it.
pub struct Entries {
    /// The entries so far.
    pub vocabulary: Vocabulary,
    /// Finds an entry by its surface. Most pieces are spelled as their surface is, so the analyzer
    /// uses this table as its cache of pieces too. A new word then costs one miss of the
    /// processor's cache instead of two.
    pub memo: Memo,
    /// The stop words.
    pub stop: StopList,
    /// The rules by which text is read.
    pub rules: Rules,
    /// Tells names from plurals, if entries get lemmas.
    lemmatiser: Option<Arc<Tagger>>,
    by_lemma: WordMap<u32>,
    /// For each entry, the first with the same lemma. Empty without lemmas.
    first_of_lemma: Vec<u32>,
    /// For each entry, the last post that kept it.
    stamps: Vec<u16>,
    post: u16,
}

impl Entries {
    /// An empty vocabulary.
    pub fn new(reading: &Reading) -> Entries {
        Entries {
            vocabulary: Vocabulary::default(),
            memo: Memo::default(),
            stop: StopList::new(reading.stopwords.as_ref(), reading.rules()),
            rules: reading.rules(),
            lemmatiser: if reading.lemmas { Some(reading.tagger()) } else { None },
            by_lemma: WordMap::default(),
            first_of_lemma: Vec::new(),
            stamps: Vec::new(),
            post: 0,
        }
    }

    /// Hands over the vocabulary and starts an empty one.
    pub fn take(&mut self) -> Vocabulary {
        self.memo.clear();
        self.by_lemma = WordMap::with_capacity(self.by_lemma.len());
        self.first_of_lemma.clear();
        self.stamps.clear();
        std::mem::take(&mut self.vocabulary)
    }

    /// The token for a lexeme with this normal spelling. A new word gets an entry.
    #[inline]
    pub fn find(&mut self, lexeme: &Lexeme, surface: &str) -> Candidate {
        if !lexeme.kind.is_token(self.rules) {
            return Candidate::nothing(lexeme.breaks());
        }
        let surface = if lexeme.kind == Kind::Number { Word::NUMBER } else { surface };
        let key = if spells_itself(surface) {
            Key::of_spelling(surface)
        } else {
            Key::of(surface.as_bytes(), u64::MAX)
        };
        let Candidate { token, reasons } = self.memo.get(key).unwrap_or_else(|| self.add(key, surface));
        let flags = u32::from(lexeme.capital()) * Token::CAPITAL
            + u32::from(lexeme.upper()) * Token::UPPER
            + u32::from(lexeme.hashtag) * Token::HASHTAG;
        let is_emoji = lexeme.kind == Kind::Emoji;
        let reasons = reasons.with(Reasons::ALWAYS, matches!(lexeme.kind, Kind::Character | Kind::Number));
        Candidate { token: Token(token.0 | flags), reasons }.with_breaks(is_emoji, is_emoji)
    }

    #[inline]
    fn add(&mut self, key: Key, surface: &str) -> Candidate {
        let (index, word) = (self.stamps.len(), Word::of(surface));
        assert!(index <= Token::INDEX as usize, "a vocabulary is taken before it has 2^26 entries");
        let found = Candidate { token: Token::new(index, 0), reasons: self.stop.reasons(surface, word) };
        self.memo.insert(key, found);
        self.stamps.push(0);
        self.vocabulary.surfaces.push(surface);
        self.vocabulary.surface_words.push(word);
        if let Some(tagger) = &self.lemmatiser {
            let stays = found.reasons.is_stop_word() || surface.ends_with('s') && tagger.is_name(surface);
            let lemma = if stays { surface.into() } else { lemma(surface) };
            let word = Word::of(&lemma);
            self.vocabulary.lemmas.push(&lemma);
            self.vocabulary.lemma_words.push(word);
            self.first_of_lemma.push(*self.by_lemma.entry(word).or_insert(index as u32));
        }
        found
    }

    /// Appends a post's tokens. Of those that pass the filter, the first of each lemma is marked as kept.
    #[inline(always)]
    pub fn keep(&mut self, post: &[Candidate], tokens: &mut Vec<Token>) {
        let rule = self.stop.rule(post.iter().map(|found| found.reasons));
        if self.post == u16::MAX {
            self.stamps.fill(0);
            self.post = 0;
        }
        self.post += 1;
        let (stamps, first_of_lemma) = (&mut self.stamps[..], &self.first_of_lemma[..]);
        let first_of_lemma = |entry: usize| first_of_lemma.get(entry).map_or(entry, |&first| first as usize);
        match rule.as_reasons() {
            // Nearly all posts of most jobs take this shorter loop.
            Some(drops) if self.lemmatiser.is_none() => {
                mark_kept(post, stamps, self.post, |reasons| !reasons.any(drops), |entry| entry, tokens);
            }
            _ => mark_kept(post, stamps, self.post, |reasons| rule.passes(reasons), first_of_lemma, tokens),
        }
    }
}

/// Appends the tokens of post number `now`. One is flagged as kept if it passes the filter and its
/// word's stamp is not yet `now`, which means that this post has not kept the word already.
#[inline(always)]
fn mark_kept(
    post: &[Candidate],
    stamps: &mut [u16],
    now: u16,
    passes: impl Fn(Reasons) -> bool,
    stamp_of: impl Fn(usize) -> usize,
    tokens: &mut Vec<Token>,
) {
    tokens.extend(post.iter().map(move |&Candidate { token, reasons }| {
        let stamp = &mut stamps[stamp_of(token.index())];
        let before = *stamp;
        *stamp = std::hint::select_unpredictable(passes(reasons), now, before);
        Token(token.0 | (u32::from(*stamp != before) * Token::KEPT))
    }));
}
