//! Text to tokens, with all work on a piece of text done the first time that it is met.

use std::borrow::Cow;

use super::entries::{Entries, Vocabulary};
use super::lexeme::{self, Kind, Lexeme};
use super::memo::{Found, Key, Memo};
use super::pieces::{Cutter, Piece};
use super::stopwords::Reasons;
use super::tagger::{Tag, Tagger};
use super::tagging::Tagging;
use super::{Reading, Rules, Stemmer, Token, Word, markup};

/// What an entry takes, with its lemma, in columns that grow by doubling.
const ENTRY_BYTES: usize = 128;

/// Turns texts into tokens over a growing [`Vocabulary`].
pub struct Analyzer {
    cutter: Cutter,
    /// What the current post's pieces came to.
    post: Vec<Found>,
    known: Known,
    inflections: Option<Stemmer>,
}

/// What has been worked out since the vocabulary was last taken.
struct Known {
    entries: Entries,
    tagging: Option<Tagging>,
    normal: String,
}

/// A lexeme and what became of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Explained {
    /// The text as written, without `#`.
    pub written: String,
    /// What it is.
    pub kind: Kind,
    /// Its ARK part-of-speech tag, were the text English.
    pub tag: char,
    /// Its token, if it is one.
    pub token: Option<Token>,
}

impl Analyzer {
    /// An analyzer with an empty vocabulary.
    pub fn new(reading: &Reading) -> Self {
        let tagging = reading.tags.map(|kept| Tagging::new(reading.tagger(), kept));
        let known = Known { entries: Entries::new(reading), tagging, normal: String::new() };
        Analyzer { cutter: Cutter::default(), post: Vec::new(), known, inflections: reading.inflections }
    }

    /// What finds the inflected forms of targets, if its reading asks for them.
    pub fn inflections(&self) -> Option<Stemmer> {
        self.inflections
    }

    /// Appends a token for each word of `text`, stop words included, in order.
    pub fn analyze(&mut self, text: &str, tokens: &mut Vec<Token>) {
        if self.known.tagging.is_some() {
            self.read::<true>(text);
        } else {
            self.read::<false>(text);
        }
        if let Some(tagging) = &mut self.known.tagging {
            tagging.tag(&mut self.post);
        }
        self.known.entries.keep(&self.post, tokens);
    }

    #[inline(always)]
    fn read<const TAGGING: bool>(&mut self, text: &str) {
        let may_have_markup = self.cut::<TAGGING>(text.as_bytes()) || markup::starts_as_bytes(text);
        if may_have_markup
            && self.known.entries.rules == Rules::Current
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
        self.cutter.cut::<TAGGING>(text, self.known.memo::<TAGGING>())
    }

    #[inline(never)]
    fn look_up<const TAGGING: bool>(&mut self, text: &str) {
        let Analyzer { cutter, post, known, .. } = self;
        let (mut rest, mut length) = (cutter.pieces(), 0);
        // The flag that the last piece leaves to the next token. Under the tagger, it is passed on later.
        let mut pending = 0;
        while !rest.is_empty() {
            // This loop calls nothing, and takes no branch to skip what is no token.
            post.resize(post.len().max(length + rest.len()), Found::nothing(false));
            let (memo, room) = (known.memo::<TAGGING>(), &mut post[..]);
            while let [piece, others @ ..] = rest
                && let Some(found) = memo.get_at_once(piece.key)
            {
                room[length] = found.flagged(piece.flags | pending);
                pending = if TAGGING { 0 } else { found.reasons.break_flag() };
                length += usize::from(TAGGING || !found.reasons.any(Reasons::NO_TOKEN));
                rest = others;
            }
            if let [piece, others @ ..] = rest {
                pending |= piece.flags & Token::BREAK;
                known.meet::<TAGGING>(piece, text, &mut |found| {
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
        &self.known.entries.vocabulary
    }

    /// About how much memory it has taken since the vocabulary was last handed over.
    #[inline]
    pub fn bytes(&self) -> usize {
        let Known { entries, tagging, .. } = &self.known;
        let vocabulary = entries.vocabulary.surface_words.len() * ENTRY_BYTES;
        vocabulary + entries.memo.bytes() + tagging.as_ref().map_or(0, Tagging::bytes)
    }

    /// Hands over the vocabulary and starts an empty one, with room for as much again.
    pub fn take_vocabulary(&mut self) -> Vocabulary {
        self.known.tagging.iter_mut().for_each(Tagging::clear);
        self.known.entries.take()
    }

    /// Every lexeme of `text`, those that are no tokens too, with the tag that `tagger` gives it.
    pub fn explain(&mut self, text: &str, tagger: &Tagger) -> Vec<Explained> {
        let mut tokens = Vec::new();
        self.analyze(text, &mut tokens);
        let mut tokens = tokens.into_iter();
        let text = markup::clean(text);
        let lexemes = lexeme::lexemes(&text);
        let explain = |(lexeme, tag): (&Lexeme, Tag)| Explained {
            written: [lexeme.stem, lexeme.clitic].concat(),
            kind: lexeme.kind,
            tag: tag.letter(),
            token: if lexeme.kind.is_token(Rules::Current) { tokens.next() } else { None },
        };
        lexemes.iter().zip(tagger.tag_lexemes(&lexemes)).map(explain).collect()
    }
}

impl Known {
    #[inline(always)]
    fn memo<const TAGGING: bool>(&mut self) -> &mut Memo {
        match &mut self.tagging {
            Some(tagging) if TAGGING => &mut tagging.memo,
            _ => &mut self.entries.memo,
        }
    }

    /// Emits what comes of a piece that is new, away from its first slot, or more than one lexeme.
    #[inline(never)]
    fn meet<const TAGGING: bool>(&mut self, piece: &Piece, text: &str, emit: &mut impl FnMut(Found)) {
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
                emit(self.recall::<TAGGING>(&earlier).with_breaks(after_break, false));
            }
        });
        let Some((lexeme, after_break)) = last else {
            // A piece that is mere white space is not remembered, as it would hide a break before it.
            if broken {
                self.entries.memo.insert(piece.key, Found::nothing(true));
                emit(Found::nothing(true));
            }
            return;
        };
        // A first letter that starts no token would lend its case to the wrong word.
        let misleads =
            written.as_bytes()[0].is_ascii_alphabetic() && lexeme.stem.as_ptr() != written.as_ptr();
        if several || misleads {
            return emit(self.recall::<TAGGING>(&lexeme).with_breaks(after_break, broken));
        }
        let found = self.learn(&lexeme).with_breaks(after_break, broken);
        self.memo::<TAGGING>().insert(piece.key, Found { token: Token(found.token.0 & !capital), ..found });
        emit(found);
    }

    /// A piece of several lexemes, such as a Chinese sentence, seldom comes twice: its parts are remembered.
    #[inline]
    fn recall<const TAGGING: bool>(&mut self, lexeme: &Lexeme) -> Found {
        let clitic = if lexeme.clitic.is_empty() { 0 } else { Word::of(lexeme.clitic).0 };
        let key = Key::of(
            lexeme.stem.as_bytes(),
            clitic ^ (1 + 2 * lexeme.kind as u64 + u64::from(lexeme.hashtag)),
        );
        self.memo::<TAGGING>().get(key).unwrap_or_else(|| {
            let found = self.learn(lexeme);
            self.memo::<TAGGING>().insert(key, found);
            found
        })
    }

    fn learn(&mut self, lexeme: &Lexeme) -> Found {
        lexeme.spell(self.entries.rules, &mut self.normal);
        let found = self.entries.find(lexeme, &self.normal);
        self.tagging.as_mut().map_or(found, |tagging| tagging.add(lexeme, &self.normal, found))
    }
}
