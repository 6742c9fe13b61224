//! A target's posts as methods see them.

use crate::columns::{Lists, Strings};
use crate::encoder::Passage;
use crate::text::{Token, Word};

/// One post as the context of one target.
///
/// The target's own tokens have [`Token::TARGET`], and none of its forms has [`Token::KEPT`].
#[derive(Clone, Copy, Debug)]
pub struct Context<'a> {
    /// Every word of the post, in order.
    pub tokens: &'a [Token],
    /// What the tokens' indices point into. Its order is private: never let it decide anything.
    pub words: &'a [Word],
}

impl Context<'_> {
    /// The context words, each once, in the order of the text.
    #[inline]
    pub fn kept(&self) -> impl Iterator<Item = Word> {
        self.tokens.iter().filter(|token| token.kept()).map(|token| self.words[token.index()])
    }
}

/// A target's distinct posts, or a bounded number of them chosen by hash.
///
/// It depends only on the set of live posts: words are sorted by hash, and so are posts, which
/// makes any prefix of the posts a uniform sample too.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Sample {
    /// The words of these posts, stop words included.
    pub words: Vec<Word>,
    /// Their spellings.
    pub spellings: Strings,
    /// The posts, as tokens over `words`, flagged as in a [`Context`].
    pub posts: Lists<Token>,
    /// What an encoder reads of each post; none if the method needs no vectors.
    pub passages: Vec<Passage>,
}

impl Sample {
    /// The sample of its first posts. It keeps the words of the others.
    #[must_use]
    pub fn first(&self, posts: usize) -> Sample {
        let mut first = self.clone();
        first.passages.truncate(posts);
        first.posts.ends.truncate(posts);
        first.posts.values.truncate(first.posts.ends.last().map_or(0, |&end| end as usize));
        first
    }

    /// Each post as a context.
    pub fn contexts(&self) -> impl ExactSizeIterator<Item = Context<'_>> + Clone {
        self.posts.iter().map(|tokens| Context { tokens, words: &self.words })
    }
}
