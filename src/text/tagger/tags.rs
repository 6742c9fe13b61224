//! The 25 part-of-speech tags for tweets of Gimpel et al. 2011, known as the ARK tags.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

const LETTERS: &str = "NO^SZVARLM!DP&TXY#@~UE$,G";

/// The number of tags.
pub const TAGS: usize = LETTERS.len();

/// One tag, by its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tag(pub(super) u8);

impl Tag {
    /// The tag that is written so.
    pub fn of(letter: char) -> Option<Tag> {
        LETTERS.find(letter).map(|number| Tag(number as u8))
    }

    /// How it is written.
    pub fn letter(self) -> char {
        LETTERS.as_bytes()[usize::from(self.0)].into()
    }

    /// The message for something that should have been a tag.
    pub(super) fn unknown(text: impl fmt::Debug) -> String {
        format!(
            "{text:?} is no ARK tag; the tags are {LETTERS}, with N for nouns, ^ for names, V for verbs and A for adjectives"
        )
    }
}

/// Some of the tags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TagSet(u32);

impl TagSet {
    /// Whether it has the tag.
    #[inline]
    pub fn contains(self, tag: Tag) -> bool {
        self.0 >> tag.0 & 1 != 0
    }

    /// A token has lost its clitic, so `book's` (S) goes with the nouns and `Milan's` (Z or M) with the names.
    pub fn with_possessives(self) -> TagSet {
        let bit = |letter| Tag::of(letter).map_or(0, |tag| 1 << tag.0);
        let implied =
            [('N', 'S'), ('^', 'Z'), ('^', 'M')].into_iter().filter(|&(bare, _)| self.0 & bit(bare) != 0);
        TagSet(implied.fold(self.0, |set, (_, letter)| set | bit(letter)))
    }
}

impl FromStr for TagSet {
    type Err = String;

    fn from_str(letters: &str) -> Result<TagSet, String> {
        // The names of other tag sets would pass for lists of ARK tags.
        let is_name =
            |part: &str| ["NOUN", "PROPN", "ADV", "NN", "NNS", "NNP"].contains(&part.to_uppercase().as_str());
        if let Some(name) = letters.split([',', ' ']).find(|part| is_name(part)) {
            return Err(Tag::unknown(name));
        }
        let mut set = 0;
        for letter in letters.chars().filter(|letter| !letter.is_whitespace()) {
            let tag = Tag::of(letter.to_ascii_uppercase()).ok_or_else(|| Tag::unknown(letter))?;
            // The comma is the tag of punctuation, which is never a token. Here it is a separator
            // that the user typed.
            set |= u32::from(letter != ',') << tag.0;
        }
        if set == 0 { Err(Tag::unknown(letters)) } else { Ok(TagSet(set)) }
    }
}

impl fmt::Display for TagSet {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        (0..TAGS as u8)
            .map(Tag)
            .filter(|&tag| self.contains(tag))
            .try_for_each(|tag| write!(out, "{}", tag.letter()))
    }
}
