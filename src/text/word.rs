//! The two forms of a word: a [`Word`] is a hash that is valid anywhere, and a [`Token`] an index
//! into one vocabulary.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

/// A word, as a hash of its spelling. The hash is stored in state folders, so it never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable, Serialize, Deserialize)]
#[repr(transparent)]
pub struct Word(pub u64);

impl Word {
    /// The spelling of every number's token. Which number it is, only the text tells.
    pub const NUMBER: &str = "0";

    /// The word with this normalised spelling.
    #[inline]
    pub fn of(spelling: &str) -> Word {
        Word(xxhash_rust::xxh3::xxh3_64(spelling.as_bytes()))
    }
}

/// A map from words. Its iteration order differs from run to run.
pub type WordMap<V> = hashbrown::HashMap<Word, V>;

/// A set of words. Its iteration order differs from run to run.
pub type WordSet = hashbrown::HashSet<Word>;

/// One word of a post: an index into some vocabulary, and flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Token(pub u32);

impl Token {
    /// It passes the filter, and no earlier kept token of the post counts as the same word.
    /// A post's kept tokens are therefore a set: its clique in the co-occurrence graph.
    pub const KEPT: u32 = 1 << 31;
    /// It is written with a capital first letter.
    pub const CAPITAL: u32 = 1 << 30;
    /// It is written as a hashtag.
    pub const HASHTAG: u32 = 1 << 29;
    /// It is (part of) the target whose context this is. The analyzer never sets this.
    pub const TARGET: u32 = 1 << 28;
    /// It starts the post, or more than white space or a hyphen parts it from the token before:
    /// punctuation, a link or a mention. An emoji has this flag, and so has the token after one.
    pub const BREAK: u32 = 1 << 27;
    /// Its letters after the first are capitals, as in `NASA` and `iOS`.
    pub const UPPER: u32 = 1 << 26;
    /// The bits that hold the index.
    pub const INDEX: u32 = Self::UPPER - 1;

    /// The token for entry `index` with these flags.
    #[inline]
    pub fn new(index: usize, flags: u32) -> Token {
        debug_assert!(index <= Self::INDEX as usize);
        Token(index as u32 | flags)
    }

    /// Its entry in the vocabulary.
    #[inline]
    pub fn index(self) -> usize {
        (self.0 & Self::INDEX) as usize
    }

    /// Its flags.
    #[inline]
    pub fn flags(self) -> u32 {
        self.0 & !Self::INDEX
    }

    /// Whether it has this flag.
    #[inline]
    pub fn is(self, flag: u32) -> bool {
        self.0 & flag != 0
    }

    /// Whether it is one of the post's context words.
    #[inline]
    pub fn kept(self) -> bool {
        self.is(Self::KEPT)
    }
}
