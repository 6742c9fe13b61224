//! The `pos` filter: the tagger's scores for each written form, and the tags of a post.
//!
//! The tagger reads punctuation and letter case too. So here every lexeme is a [`Candidate`], even one
//! that is no token. Until its post is tagged, its `token` field holds the index of its written
//! form.

use std::sync::Arc;

use super::Token;
use super::lexeme::Lexeme;
use super::memo::{Candidate, Memo};
use super::stopwords::Reasons;
use super::tagger::{Scores, Tag, TagSet, Tagger};
use crate::columns::prefetch;

/// The written forms met since the vocabulary was last taken.
pub struct Tagging {
    /// Each form by its piece.
    pub memo: Memo,
    tagger: Arc<Tagger>,
    kept: TagSet,
    scores: Vec<Scores>,
    tokens: Vec<Token>,
    /// The current post's tags.
    tags: Vec<Tag>,
}

impl Tagging {
    /// A filter that keeps these tags.
    pub fn new(tagger: Arc<Tagger>, kept: TagSet) -> Tagging {
        let (memo, kept) = (Memo::default(), kept.with_possessives());
        Tagging { memo, tagger, kept, scores: Vec::new(), tokens: Vec::new(), tags: Vec::new() }
    }

    /// About how much memory the forms take.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.memo.bytes() + 2 * size_of_val(&self.scores[..])
    }

    /// Forgets every form.
    pub fn clear(&mut self) {
        self.memo.clear();
        self.scores.clear();
        self.tokens.clear();
    }

    /// Adds a new written form, whose token is `found`, and returns the value to cache for it.
    pub fn add(&mut self, lexeme: &Lexeme, normal: &str, found: Candidate) -> Candidate {
        self.scores.push(self.tagger.scores(lexeme, normal));
        self.tokens.push(found.token);
        let reasons = found.reasons.with(Reasons::UNTAGGED, lexeme.is_foreign(normal));
        Candidate { token: Token(self.tokens.len() as u32 - 1), reasons }
    }

    /// Turns a post's forms into its tokens, with those marked whose tags are not kept.
    #[inline]
    pub fn tag(&mut self, post: &mut Vec<Candidate>) {
        for form in post.iter().map(|found| found.token.index()) {
            let scores = self.scores.as_ptr().wrapping_add(form);
            prefetch(scores);
            prefetch(scores.wrapping_byte_add(size_of::<Scores>() - 1));
            prefetch(self.tokens.as_ptr().wrapping_add(form));
        }
        self.tagger.tag(&self.scores, post.iter().map(|found| found.token.index() as u32), &mut self.tags);
        let (mut length, mut pending) = (0, 0);
        for (at, &tag) in self.tags.iter().enumerate() {
            let Candidate { token: form, reasons } = post[at];
            let unwanted = !self.kept.contains(tag) & !reasons.any(Reasons::UNTAGGED);
            let is_token = !reasons.any(Reasons::NO_TOKEN);
            pending |= form.flags();
            let token = Token(self.tokens[form.index()].0 | pending);
            post[length] = Candidate { token, reasons: reasons.with(Reasons::TAG, unwanted) };
            pending = if is_token { 0 } else { pending } | reasons.break_flag();
            length += usize::from(is_token);
        }
        post.truncate(length);
    }
}
