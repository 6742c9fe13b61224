//! How words are used: a short vector for each, from the common words that stand directly beside it.
//!
//! These are soft word classes. *My* comes out near *your*, *says* near *claims*, and first names near each other.

use serde::{Deserialize, Serialize};

use super::svd::{Entry, word_vectors};
use crate::columns::{Flat, Lists};
use crate::induce::lanes::Lanes;
use crate::text::{Token, Word, WordMap};
use crate::top::keep_first;

/// The length of a class vector.
pub const CLASS_AXES: usize = 32;
/// The edge of a clause, which counts as a word.
pub const EDGE: Word = Word(0);
/// The most tokens of a post that are read.
const LONGEST: usize = 64;
/// The most words that have a class.
const WORDS: usize = 16_384;
/// The commonest words, whose company tells a word's class.
const MARKERS: usize = 256;
/// A word that is seen this often gets a vector of half the full length.
const DOUBT: f32 = 3.0;
/// Classes from this many posts are half as trustworthy as can be.
const HALF_TRUST: f32 = 50_000.0;

/// Some of the corpus's posts as runs of words, stop words included.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Prose {
    /// The words, after [`EDGE`].
    words: Flat<Word>,
    /// The text as indices into `words`, with [`EDGE`] before each clause.
    text: Flat<u32>,
    posts: u64,
}

impl Prose {
    /// Classes are drawn from the corpus's distinct posts, halved by hash until at most this many are left.
    pub const POSTS: u64 = 1 << 19;

    /// These posts, whose tokens point into `words`.
    pub fn new<'a>(words: &[Word], posts: impl IntoIterator<Item = &'a [Token]>) -> Prose {
        let (mut prose, mut places) =
            (Prose { words: Flat(vec![EDGE]), ..Prose::default() }, vec![0; words.len()]);
        for post in posts {
            prose.posts += 1;
            for (position, token) in post.iter().take(LONGEST).enumerate() {
                if position == 0 || token.is(Token::BREAK) {
                    prose.text.push(0);
                }
                let place = &mut places[token.index()];
                if *place == 0 {
                    *place = prose.words.len() as u32;
                    prose.words.push(words[token.index()]);
                }
                prose.text.push(*place);
            }
        }
        prose
    }
}

/// The classes of a corpus's commonest words.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Classes {
    ids: WordMap<u16>,
    vectors: Flat<[f32; CLASS_AXES]>,
    /// From 0 to 1: more for classes from more text.
    pub(in crate::induce) trust: f32,
}

impl Classes {
    /// The classes that these posts show, however they are divided and ordered.
    pub fn new(pieces: &[Prose]) -> Classes {
        let (words, counts) = commonest(pieces);
        let ids: WordMap<u16> = words.into_iter().zip(0..).collect();
        // For each word, how often each marker is on its left, and then on its right.
        let mut company = vec![[[0_u32; MARKERS]; 2]; counts.len()];
        for piece in pieces {
            let id = |word| ids.get(word).map_or(usize::MAX, |&id| usize::from(id));
            let piece_ids: Vec<usize> = piece.words.iter().map(id).collect();
            let mut text =
                piece.text.iter().chain(piece.text.first()).map(|&place| piece_ids[place as usize]);
            let Some(mut left) = text.next() else { continue };
            for right in text {
                for (word, side, marker) in [(right, 0, left), (left, 1, right)] {
                    if marker < MARKERS && word < company.len() {
                        company[word][side][marker] += 1;
                    }
                }
                left = right;
            }
        }
        let all = pieces.iter().map(|piece| piece.text.len()).sum::<usize>() as f32;
        let vectors = word_vectors(&associations(&company, &counts, all), 2 * MARKERS, &counts);
        let shrunk = |(vector, &count): (&Lanes<CLASS_AXES>, &u32)| {
            (*vector * (count as f32 / (count as f32 + DOUBT))).0
        };
        let posts = pieces.iter().map(|piece| piece.posts).sum::<u64>() as f32;
        Classes {
            ids,
            vectors: vectors.iter().zip(&counts).map(shrunk).collect(),
            trust: posts / (posts + HALF_TRUST),
        }
    }

    /// A word's class, or zeros if it is too rare.
    pub(in crate::induce) fn of(&self, word: Word) -> [f32; CLASS_AXES] {
        self.ids.get(&word).map_or([0.0; CLASS_AXES], |&id| self.vectors[usize::from(id)])
    }
}

/// The words that get a class, commonest first, and their counts.
fn commonest(pieces: &[Prose]) -> (Vec<Word>, Vec<u32>) {
    let mut totals = WordMap::<u32>::default();
    for piece in pieces {
        let mut counts = vec![0; piece.words.len()];
        piece.text.iter().for_each(|&place| counts[place as usize] += 1);
        piece.words.iter().zip(counts).for_each(|(&word, count)| *totals.entry(word).or_default() += count);
    }
    let mut ranked: Vec<(Word, u32)> = totals.into_iter().filter(|&(_, count)| count > 1).collect();
    keep_first(&mut ranked, WORDS, |a, b| b.1.cmp(&a.1).then(a.0.cmp(&b.0)));
    ranked.into_iter().unzip()
}

/// Each word's positive pointwise mutual information with the markers, as a row of length 1.
/// The words are `counts` of `all` tokens.
fn associations(company: &[[[u32; MARKERS]; 2]], counts: &[u32], all: f32) -> Lists<Entry> {
    let (mut rows, mut row) = (Lists::default(), Vec::new());
    for (company, &count) in company.iter().zip(counts) {
        row.clear();
        for (column, &seen) in company.as_flattened().iter().enumerate().filter(|&(_, &seen)| seen > 0) {
            let expected = count as f32 * counts[column % MARKERS] as f32 / all;
            let information = libm::logf((seen as f32 + 0.5) / (expected + 0.5));
            if information > 0.0 {
                row.push((column as u16, information));
            }
        }
        let scale = f32::from(u16::MAX) / row.iter().map(|(_, value)| value * value).sum::<f32>().sqrt();
        rows.values.extend(row.iter().map(|&(column, value)| (column, (value * scale) as u16)));
        rows.close();
    }
    rows
}
