//! Turns text into tokens. Each distinct piece of text is analysed once, and then found in a cache.
//!
//! The constant `TAGGING` says whether the `pos` filter is on. The tagger needs punctuation and
//! letter case too, so it has a cache of its own, and the loops are compiled once for each case.

use std::borrow::Cow;

use super::entries::{Entries, Vocabulary};
use super::lexeme::{self, Lexeme};
use super::memo::{Candidate, Memo};
use super::pieces::{Cutter, Piece};
use super::stopwords::Reasons;
use super::tagging::Tagging;
use super::{Reading, Rules, Stemmer, Token, markup};

/// About the bytes of one vocabulary entry and its lemma, allowing for columns that grow by
/// doubling.
const ENTRY_BYTES: usize = 128;

/// Turns texts into tokens over a growing [`Vocabulary`].
pub struct Analyzer {
    cutter: Cutter,
    /// The current post's tokens, before the filter.
    post: Vec<Candidate>,
    caches: Caches,
    inflections: Option<Stemmer>,
}

/// What has been worked out since the vocabulary was last taken.
struct Caches {
    entries: Entries,
    tagging: Option<Tagging>,
    normal: String,
}

impl Analyzer {
    /// An analyzer with an empty vocabulary.
    pub fn new(reading: &Reading) -> Self {
        let tagging = reading.tags.map(|kept| Tagging::new(reading.tagger(), kept));
        let caches = Caches { entries: Entries::new(reading), tagging, normal: String::new() };
        Analyzer { cutter: Cutter::default(), post: Vec::new(), caches, inflections: reading.inflections }
    }

    /// The stemmer for the inflected forms of targets, under `--inflections`.
    pub fn inflections(&self) -> Option<Stemmer> {
        self.inflections
    }

    /// Appends a token for each word of `text`, stop words included, in order.
    pub fn analyze(&mut self, text: &str, tokens: &mut Vec<Token>) {
        if self.caches.tagging.is_some() {
            self.read::<true>(text);
        } else {
            self.read::<false>(text);
        }
        if let Some(tagging) = &mut self.caches.tagging {
            tagging.tag(&mut self.post);
        }
        self.caches.entries.keep(&self.post, tokens);
    }

    #[inline(always)]
    fn read<const TAGGING: bool>(&mut self, text: &str) {
        let may_have_markup = self.cut::<TAGGING>(text.as_bytes()) || markup::starts_as_bytes(text);
        if may_have_markup
            && self.caches.entries.rules == Rules::Current
            && let Cow::Owned(clean) = markup::clean(text)
        {
            self.cut::<TAGGING>(clean.as_bytes());
            self.look_up::<TAGGING>(&clean);
        } else {
            self.look_up::<TAGGING>(text);
        }
    }

    /// Finds the pieces, and returns whether the text may have markup.
    #[inline(always)]
    fn cut<const TAGGING: bool>(&mut self, text: &[u8]) -> bool {
        self.cutter.cut::<TAGGING>(text, self.caches.memo::<TAGGING>())
    }

    #[inline(never)]
    fn look_up<const TAGGING: bool>(&mut self, text: &str) {
        let Analyzer { cutter, post, caches, .. } = self;
        let (mut rest, mut length) = (cutter.pieces(), 0);
        // `Token::BREAK` if the next token follows a break. With `TAGGING`, `Tagging::tag` sets
        // that flag later.
        let mut pending = 0;
        while !rest.is_empty() {
            // The fast path, for cached pieces. It makes no calls, and drops what is no token
            // without a branch.
            post.resize(post.len().max(length + rest.len()), Candidate::nothing(false));
            let (memo, room) = (caches.memo::<TAGGING>(), &mut post[..]);
            while let [piece, others @ ..] = rest
                && let Some(found) = memo.get_from_first_slot(piece.key)
            {
                room[length] = found.flagged(piece.flags | pending);
                pending = if TAGGING { 0 } else { found.reasons.break_flag() };
                length += usize::from(TAGGING || !found.reasons.any(Reasons::NO_TOKEN));
                rest = others;
            }
            if let [piece, others @ ..] = rest {
                pending |= piece.flags & Token::BREAK;
                caches.resolve_piece::<TAGGING>(piece, text, &mut |found| {
                    if length == post.len() {
                        post.push(found);
                    }
                    post[length] = found.flagged(pending);
                    pending = if TAGGING { 0 } else { found.reasons.break_flag() };
                    length += usize::from(TAGGING || !found.reasons.any(Reasons::NO_TOKEN));
                });
                rest = others;
            }
        }
        post.truncate(length);
    }

    /// The entries so far.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.caches.entries.vocabulary
    }

    /// About how much memory it has taken since the vocabulary was last handed over.
    #[inline]
    pub fn bytes(&self) -> usize {
        let Caches { entries, tagging, .. } = &self.caches;
        let vocabulary = entries.vocabulary.surface_words.len() * ENTRY_BYTES;
        vocabulary + entries.memo.bytes() + tagging.as_ref().map_or(0, Tagging::bytes)
    }

    /// Hands over the vocabulary and starts an empty one, with room for as much again.
    pub fn take_vocabulary(&mut self) -> Vocabulary {
        self.caches.tagging.iter_mut().for_each(Tagging::clear);
        self.caches.entries.take()
    }
}

impl Caches {
    #[inline(always)]
    fn memo<const TAGGING: bool>(&mut self) -> &mut Memo {
        match &mut self.tagging {
            Some(tagging) if TAGGING => &mut tagging.memo,
            _ => &mut self.entries.memo,
        }
    }

    /// The slow path: emits the tokens of a piece that is new, is not in its first slot of the
    /// cache, or has several lexemes.
    #[inline(never)]
    fn resolve_piece<const TAGGING: bool>(
        &mut self,
        piece: &Piece,
        text: &str,
        emit: &mut impl FnMut(Candidate),
    ) {
        let capital = piece.flags & Token::CAPITAL;
        if let Some(found) = self.memo::<TAGGING>().get(piece.key) {
            return emit(found.flagged(capital));
        }
        let (written, rules) = (&text[piece.start..piece.end], self.entries.rules);
        // Each lexeme waits in `last`, with whether a break came before it, until the next is found.
        let (mut last, mut several, mut broken) = (None, false, false);
        lexeme::split(piece.sort, written, rules, &mut |lexeme| {
            if !TAGGING && !lexeme.kind.is_token(rules) {
                broken |= lexeme.breaks();
            } else if let Some((earlier, after_break)) = last.replace((lexeme, std::mem::take(&mut broken))) {
                several = true;
                emit(self.resolve_lexeme::<TAGGING>(&earlier).with_breaks(after_break, false));
            }
        });
        let Some((lexeme, after_break)) = last else {
            // A piece that is mere white space is not remembered, as it would hide a break before it.
            if broken {
                self.entries.memo.insert(piece.key, Candidate::nothing(true));
                emit(Candidate::nothing(true));
            }
            return;
        };
        // If the piece's first letter is not the lexeme's, its capital would be credited to the
        // wrong word.
        let misleads =
            written.as_bytes()[0].is_ascii_alphabetic() && lexeme.stem.as_ptr() != written.as_ptr();
        if several || misleads {
            return emit(self.resolve_lexeme::<TAGGING>(&lexeme).with_breaks(after_break, broken));
        }
        let found = self.add_lexeme(&lexeme).with_breaks(after_break, broken);
        self.memo::<TAGGING>()
            .insert(piece.key, Candidate { token: Token(found.token.0 & !capital), ..found });
        emit(found);
    }

    /// Looks up one lexeme, and caches it. A piece of several lexemes, such as a Chinese sentence,
    /// seldom occurs twice, so its lexemes are cached instead of the piece.
    #[inline]
    fn resolve_lexeme<const TAGGING: bool>(&mut self, lexeme: &Lexeme) -> Candidate {
        let key = lexeme.key();
        self.memo::<TAGGING>().get(key).unwrap_or_else(|| {
            let found = self.add_lexeme(lexeme);
            self.memo::<TAGGING>().insert(key, found);
            found
        })
    }

    fn add_lexeme(&mut self, lexeme: &Lexeme) -> Candidate {
        lexeme.spell(self.entries.rules, &mut self.normal);
        let found = self.entries.find(lexeme, &self.normal);
        self.tagging.as_mut().map_or(found, |tagging| tagging.add(lexeme, &self.normal, found))
    }
}
