//! Words as their posts write them, for showing to people.
//!
//! Words are counted in a folded spelling, which is not fit to print: Turkish `sıkıntı` is counted
//! as `sikinti`, and Greek `οδός` as `οδοσ`. Also, a dictionary cuts the compounds and names that
//! it lacks into parts. A few of a target's posts are enough to undo both for its commonest words.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::folding::is_foldable;
use super::letters::{Class, class, normalise};
use super::lexeme::{Kind, Lexeme, lexemes};
use super::markup::clean;

/// Two words are one if they stand together in this many posts, and never apart.
const COMPOUND_POSTS: usize = 2;
/// The most parts of a compound on each side of a word.
const MOST_PARTS: usize = 3;

/// What some posts tell of one word.
#[derive(Default)]
struct Uses {
    /// How often it has each spelling, in lower case.
    spellings: BTreeMap<String, usize>,
    /// For each use in unspaced text, the words that touch it on the left and on the right.
    neighbours: Vec<[Option<String>; 2]>,
    posts: usize,
    last_post: usize,
}

/// How some posts write their words.
#[derive(Default)]
pub struct Written {
    words: BTreeMap<String, Uses>,
}

impl Written {
    /// Reads the posts, which must be distinct.
    pub fn new<'a>(texts: impl Iterator<Item = &'a str>) -> Written {
        let mut written = Written::default();
        let is_telling = |letter: char| !letter.is_ascii() && (is_foldable(letter) || is_unspaced(letter));
        for (post, text) in (1..).zip(texts.filter(|text| !text.is_ascii() && text.contains(is_telling))) {
            let text = clean(text);
            let lexemes = lexemes(&text);
            for (at, lexeme) in lexemes.iter().enumerate().filter(|(_, lexeme)| is_word(lexeme)) {
                let uses = written.words.entry(lexeme.spelling()).or_default();
                if uses.last_post != post {
                    uses.last_post = post;
                    uses.posts += 1;
                }
                if lexeme.stem.starts_with(is_unspaced) {
                    let left = lexemes[..at].last().filter(|left| touch(left, lexeme));
                    let right = lexemes.get(at + 1).filter(|right| touch(lexeme, right));
                    uses.neighbours.push([left, right].map(|side| side.map(Lexeme::spelling)));
                } else if let Some(spelling) = in_lower_case(lexeme) {
                    *uses.spellings.entry(spelling).or_default() += 1;
                }
            }
        }
        written
    }

    /// Whether the posts have no word whose spelling needs restoring.
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// A word in its normal spelling as the posts most often write it, or the compound that it is part of.
    /// `is_target` words are no part of a compound, as every post has them.
    pub fn spell<'a>(&'a self, word: &'a str, is_target: impl Fn(&str) -> bool) -> Cow<'a, str> {
        let Some(uses) = self.words.get(word) else { return word.into() };
        if let Some((spelling, _)) = uses.spellings.iter().max_by_key(|(_, count)| **count) {
            return spelling.into();
        }
        let [mut left, right] = [0, 1].map(|side| -> Vec<&str> {
            let parts = std::iter::successors(Some(word), |part| self.partner(part, side)).skip(1);
            parts.take(MOST_PARTS).take_while(|part| !is_target(part)).collect()
        });
        left.reverse();
        [left.concat(), word.to_owned(), right.concat()].concat().into()
    }

    /// The word that always touches this one on a side, and is never without it.
    fn partner(&self, word: &str, side: usize) -> Option<&str> {
        let constant = |word: &str, side: usize| {
            let uses = self.words.get(word)?;
            let first = uses.neighbours.first()?[side].as_deref()?;
            let is_constant = uses.neighbours.iter().all(|sides| sides[side].as_deref() == Some(first));
            if is_constant && uses.posts >= COMPOUND_POSTS { Some(first) } else { None }
        };
        constant(word, side).filter(|&partner| constant(partner, 1 - side) == Some(word))
    }
}

fn is_word(lexeme: &Lexeme) -> bool {
    matches!(lexeme.kind, Kind::Word | Kind::Character)
}

/// Whether a dictionary cuts this letter's script into words.
fn is_unspaced(letter: char) -> bool {
    matches!(class(letter), Class::Han | Class::Hiragana | Class::SoutheastAsian)
}

/// Whether two lexemes are adjacent parts of unspaced text, which only the dictionary cut apart.
fn touch(left: &Lexeme, right: &Lexeme) -> bool {
    let is_part = |lexeme: &Lexeme| is_word(lexeme) && lexeme.stem.starts_with(is_unspaced);
    is_part(left) && is_part(right) && left.stem.as_bytes().as_ptr_range().end == right.stem.as_ptr()
}

/// A word's spelling in lower case, unless its capitals hide it: they lose Greek accents, and I may be ı.
fn in_lower_case(lexeme: &Lexeme) -> Option<String> {
    if lexeme.upper() || lexeme.stem.starts_with('I') {
        return None;
    }
    let mut spelling = String::new();
    normalise(lexeme.stem, &mut spelling);
    if lexeme.stem.ends_with('ς') {
        spelling.pop();
        spelling.push('ς');
    }
    Some(spelling)
}
