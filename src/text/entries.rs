//! The vocabulary as it grows, with what is worked out once for each entry.

use super::lemma::lemma;
use super::stopwords::{Reasons, StopList};
use super::tagger::Tagger;
use super::{Token, Word, WordMap};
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

/// A vocabulary, and the means to add to it.
#[derive(Default)]
pub struct Entries {
    /// The entries so far.
    pub vocabulary: Vocabulary,
    by_surface: WordMap<(u32, Reasons)>,
    by_lemma: WordMap<u32>,
    /// For each entry, the first with the same lemma. Empty without lemmas.
    first_of_lemma: Vec<u32>,
    /// For each entry, the last post that kept it.
    stamps: Vec<u16>,
    post: u16,
}

impl Entries {
    /// An empty vocabulary with room for this many entries.
    pub fn with_capacity(capacity: usize) -> Entries {
        Entries { by_surface: WordMap::with_capacity(capacity), ..Entries::default() }
    }

    /// The entry with this normal spelling, and why it may be dropped. With a `lemmatiser`, entries get lemmas.
    #[inline]
    pub fn enter(&mut self, surface: &str, stop: &StopList, lemmatiser: Option<&Tagger>) -> (u32, Reasons) {
        let word = Word::of(surface);
        *self.by_surface.entry(word).or_insert_with(|| {
            let (index, reasons) = (self.stamps.len() as u32, stop.reasons(surface, word));
            assert!(index <= Token::INDEX, "a vocabulary is taken before it has 2^28 entries");
            self.stamps.push(0);
            self.vocabulary.surfaces.push(surface);
            self.vocabulary.surface_words.push(word);
            if let Some(tagger) = lemmatiser {
                let stays = reasons.is_stop_word() || surface.ends_with('s') && tagger.is_name(surface);
                let lemma = if stays { surface.into() } else { lemma(surface) };
                let word = Word::of(&lemma);
                self.vocabulary.lemmas.push(&lemma);
                self.vocabulary.lemma_words.push(word);
                self.first_of_lemma.push(*self.by_lemma.entry(word).or_insert(index));
            }
            (index, reasons)
        })
    }

    /// Appends a post's tokens. Of those that pass the filter, the first of each lemma is marked as kept.
    #[inline]
    pub fn keep_once(&mut self, post: impl Iterator<Item = (Token, bool)>, tokens: &mut Vec<Token>) {
        if self.post == u16::MAX {
            self.stamps.fill(0);
            self.post = 0;
        }
        self.post += 1;
        let (stamps, first_of_lemma, now) = (&mut self.stamps[..], &self.first_of_lemma[..], self.post);
        tokens.extend(post.map(move |(token, passes)| {
            let stamp =
                &mut stamps[first_of_lemma.get(token.index()).map_or(token.index(), |&at| at as usize)];
            let kept = passes & (*stamp != now);
            *stamp = (*stamp).max(now * u16::from(passes));
            Token(token.0 | (u32::from(kept) * Token::KEPT))
        }));
    }
}
