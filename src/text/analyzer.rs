//! Text to tokens, with all work on a piece of text done the first time that it is met.

use std::ops::Range;
use std::sync::Arc;

use super::entries::{Entries, Vocabulary};
use super::lexeme::{self, Kind, Lexeme};
use super::memo::{Found, Key, Memo};
use super::pieces::{self, Cutter, Sort};
use super::stopwords::{Reasons, StopList};
use super::tagger::{Scores, Tag, TagSet, Tagger};
use super::{Reading, Token};

/// Turns texts into tokens over a growing [`Vocabulary`].
pub struct Analyzer {
    cutter: Cutter,
    padded: Vec<u8>,
    /// What the current post's pieces came to.
    post: Vec<Found>,
    known: Known,
}

/// What has been worked out since the vocabulary was last taken, and the means to work out more.
struct Known {
    memo: Memo,
    entries: Entries,
    stop: StopList,
    lemmatiser: Option<Arc<Tagger>>,
    tagging: Option<Tagging>,
    normal: String,
}

/// The tagger reads punctuation and letter case too. So under it every lexeme is [`Found`], and
/// what stands in place of a token is the number of its written form here.
struct Tagging {
    tagger: Arc<Tagger>,
    kept: TagSet,
    scores: Vec<Scores>,
    tokens: Vec<Token>,
    /// The current post's tags.
    tags: Vec<Tag>,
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
        let tagging = reading.tags.map(|kept| Tagging {
            tagger: reading.tagger(),
            kept: kept.with_possessives(),
            scores: Vec::new(),
            tokens: Vec::new(),
            tags: Vec::new(),
        });
        let known = Known {
            memo: Memo::with_capacity(0),
            entries: Entries::default(),
            stop: StopList::new(reading.stopwords.as_ref()),
            lemmatiser: reading.lemmas.then(|| reading.tagger()),
            tagging,
            normal: String::new(),
        };
        Analyzer { cutter: Cutter::default(), padded: Vec::new(), post: Vec::new(), known }
    }

    /// Appends a token for each word of `text`, stop words included, in order.
    pub fn analyze(&mut self, text: &str, tokens: &mut Vec<Token>) {
        pieces::pad(text, &mut self.padded);
        self.post.clear();
        if self.known.tagging.is_some() {
            self.look_up::<true>(text);
        } else {
            self.look_up::<false>(text);
        }
        let Known { tagging, stop, entries, .. } = &mut self.known;
        if let Some(tagging) = tagging {
            tagging.tag(&mut self.post);
        }
        let rule = stop.rule(self.post.iter().map(|found| found.reasons));
        entries.keep_once(self.post.iter().map(|found| (found.token, rule.passes(found.reasons))), tokens);
    }

    #[inline]
    fn look_up<const TAGGING: bool>(&mut self, text: &str) {
        let Analyzer { cutter, padded, post, known } = self;
        let padded = &padded[..];
        cutter.cut::<TAGGING>(
            padded,
            #[inline(always)]
            |sort, piece| {
                // Links and mentions are each one of a kind, and to the tagger all alike.
                let alike = matches!(sort, Sort::Link | Sort::Mention);
                let own = Key::of_piece(padded, piece.start..if alike { piece.start } else { piece.end });
                let key = if sort == Sort::Link { Key::LINK } else { own };
                match known.memo.get_at_once(key) {
                    Some(found) => push::<TAGGING>(post, found),
                    None => known.meet::<TAGGING>(key, sort, text, piece, post),
                }
            },
        );
    }

    /// The entries so far.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.known.entries.vocabulary
    }

    /// Hands over the vocabulary and starts an empty one, with room for as much again.
    pub fn take_vocabulary(&mut self) -> Vocabulary {
        let known = &mut self.known;
        known.memo = Memo::with_capacity(known.memo.len());
        if let Some(tagging) = &mut known.tagging {
            tagging.scores.clear();
            tagging.tokens.clear();
        }
        let empty = Entries::with_capacity(known.entries.vocabulary.surfaces.len());
        std::mem::replace(&mut known.entries, empty).vocabulary
    }

    /// Every lexeme of `text`, those that are no tokens too, with the tag that `tagger` gives it.
    pub fn explain(&mut self, text: &str, tagger: &Tagger) -> Vec<Explained> {
        let mut tokens = Vec::new();
        self.analyze(text, &mut tokens);
        let mut tokens = tokens.into_iter();
        let lexemes = lexeme::lexemes(text);
        let explain = |(lexeme, tag): (&Lexeme, Tag)| Explained {
            written: [lexeme.stem, lexeme.clitic].concat(),
            kind: lexeme.kind,
            tag: tag.letter(),
            token: lexeme.kind.is_token().then(|| tokens.next()).flatten(),
        };
        lexemes.iter().zip(tagger.tag_lexemes(&lexemes)).map(explain).collect()
    }
}

/// Without the tagger, a piece that is no token leaves nothing. This takes no branch to decide.
#[inline(always)]
fn push<const TAGGING: bool>(post: &mut Vec<Found>, found: Found) {
    post.push(found);
    if !TAGGING {
        post.truncate(post.len() - usize::from(found.reasons.any(Reasons::NO_TOKEN)));
    }
}

impl Known {
    /// Adds to the post a piece that is new, away from its first slot, or more than one lexeme.
    #[inline(never)]
    fn meet<const TAGGING: bool>(
        &mut self,
        key: Key,
        sort: Sort,
        text: &str,
        piece: Range<usize>,
        post: &mut Vec<Found>,
    ) {
        if let Some(found) = self.memo.get(key) {
            return push::<TAGGING>(post, found);
        }
        let (mut last, mut several) = (None, false);
        lexeme::split(sort, &text[piece], &mut |lexeme| {
            if (TAGGING || lexeme.kind.is_token())
                && let Some(earlier) = last.replace(lexeme)
            {
                several = true;
                post.push(self.recall(&earlier));
            }
        });
        match last {
            Some(lexeme) if several => post.push(self.recall(&lexeme)),
            Some(lexeme) => post.push(self.learn(key, &lexeme)),
            None if TAGGING => {}
            None => self.memo.insert(key, Found { token: Token(0), reasons: Reasons::NO_TOKEN }),
        }
    }

    /// A piece of several lexemes, such as a Chinese sentence, seldom comes twice: its parts are remembered.
    #[inline]
    fn recall(&mut self, lexeme: &Lexeme) -> Found {
        let clitic = if lexeme.clitic.is_empty() { 0 } else { super::Word::of(lexeme.clitic).0 };
        let seed = clitic ^ (1 + 2 * lexeme.kind as u64 + u64::from(lexeme.hashtag));
        let key = Key::of(lexeme.stem.as_bytes(), seed);
        self.memo.get(key).unwrap_or_else(|| self.learn(key, lexeme))
    }

    fn learn(&mut self, key: Key, lexeme: &Lexeme) -> Found {
        lexeme.spell(&mut self.normal);
        let mut found = Found { token: Token(0), reasons: Reasons::NO_TOKEN };
        if lexeme.kind.is_token() {
            let (index, reasons) = self.entries.enter(&self.normal, &self.stop, self.lemmatiser.as_deref());
            let flags =
                u32::from(lexeme.capital()) * Token::CAPITAL + u32::from(lexeme.hashtag) * Token::HASHTAG;
            found.token = Token::new(index as usize, flags);
            found.reasons = reasons.with(Reasons::ALWAYS, lexeme.kind == Kind::Character);
        }
        if let Some(tagging) = &mut self.tagging {
            tagging.scores.push(tagging.tagger.scores(lexeme, &self.normal));
            tagging.tokens.push(found.token);
            found.token = Token(tagging.tokens.len() as u32 - 1);
            found.reasons = found.reasons.with(Reasons::UNTAGGED, lexeme.is_foreign(&self.normal));
        }
        self.memo.insert(key, found);
        found
    }
}

impl Tagging {
    /// Leaves only the post's tokens, with those marked whose tags are not kept.
    fn tag(&mut self, post: &mut Vec<Found>) {
        self.tagger.tag(&self.scores, post.iter().map(|found| found.token.0), &mut self.tags);
        let mut length = 0;
        for (at, &tag) in self.tags.iter().enumerate() {
            let Found { token: form, reasons } = post[at];
            let unwanted = !self.kept.contains(tag) & !reasons.any(Reasons::UNTAGGED);
            post[length] =
                Found { token: self.tokens[form.0 as usize], reasons: reasons.with(Reasons::TAG, unwanted) };
            length += usize::from(!reasons.any(Reasons::NO_TOKEN));
        }
        post.truncate(length);
    }
}
