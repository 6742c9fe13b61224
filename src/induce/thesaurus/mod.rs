//! What the whole corpus says of words: what each is about, and how it is used.
//!
//! A stem's profile is its strongest neighbours in the corpus's graph. The leading singular vectors of
//! all profiles give each stem a short vector, so that words which never meet can still be alike.

mod classes;
mod svd;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(super) use self::classes::{CLASS_AXES, EDGE};
pub use self::classes::{Classes, Prose};
use self::svd::word_vectors;
use crate::columns::{Flat, Lists, Strings};
use crate::graph::pairs::{Id, Neighbours, WholePost, for_each_row};
use crate::text::{Stemmer, Word, WordMap};
use crate::top::select_first;

/// The length of a vector that says what a word or a post is about.
pub const AXES: usize = 64;
/// The most letters of a stem.
const STEM: usize = 6;
/// The thesaurus is drawn from the corpus's distinct posts, halved by hash until at most this many are left.
pub const POOL: u64 = 1 << 21;
/// The posts that all profiles together are counted over. A corpus with fewer words is counted exactly.
const VISITS: u64 = 3_000_000;
/// A post with more words than this is counted in pieces, as its pairs grow with the square of its length.
const LONGEST: usize = 128;
/// The neighbours in a profile.
const NEIGHBOURS: usize = 128;
/// The part of chance that is taken off a count. The rest keeps the common words through which
/// the topics of one sense are linked.
const CHANCE: f32 = 0.8;

/// What a word's inflections share. Cutting the stem short serves the languages that the stemmer mistakes for English.
pub fn stem(spelling: &str) -> Word {
    let stem = Stemmer::default().stem(spelling);
    Word::of(&stem[..stem.char_indices().nth(STEM).map_or(stem.len(), |(end, _)| end)])
}

/// The stems of the pool's commonest kept words. A stem's id is its place among them, commonest first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lexicon {
    /// Each word's stem.
    by_word: WordMap<u16>,
    by_stem: WordMap<u16>,
    /// How many of the pool's posts have a form of each stem.
    pub(super) counts: Vec<u32>,
    /// How many posts the pool has.
    pub posts: u64,
}

impl Lexicon {
    /// The most words; at most 65,535.
    pub const SIZE: usize = 1 << 15;
    /// The least count of a word.
    pub const MIN_COUNT: u32 = 1;

    /// The lexicon of these words, in any order, which are in `counts` of the pool's `posts`.
    pub fn new(words: &[Word], spellings: &Strings, counts: &[i64], posts: u64) -> Lexicon {
        let stems: Vec<Word> = spellings.iter().map(stem).collect();
        let mut totals = WordMap::<i64>::with_capacity(words.len());
        stems.iter().zip(counts).for_each(|(&stem, count)| *totals.entry(stem).or_default() += count);
        // A stem that is in one post says nothing about any other.
        let mut ranked: Vec<(Word, i64)> = totals.into_iter().filter(|&(_, count)| count > 1).collect();
        ranked.sort_unstable_by_key(|&(stem, count)| (std::cmp::Reverse(count), stem));
        let by_stem: WordMap<u16> = ranked.iter().map(|&(stem, _)| stem).zip(0..).collect();
        let by_word = words.iter().zip(&stems).filter_map(|(&word, stem)| Some((word, *by_stem.get(stem)?)));
        let counts = ranked.iter().map(|&(_, count)| count as u32).collect();
        Lexicon { by_word: by_word.collect(), by_stem, counts, posts }
    }

    /// The number of stems.
    pub fn stems(&self) -> usize {
        self.counts.len()
    }

    /// The id of a word's stem, if the word is one of the lexicon's.
    #[inline]
    pub fn id(&self, word: Word) -> Option<u16> {
        self.by_word.get(&word).copied()
    }

    /// Something that all forms of a word's stem share, and the stem's id if it has one.
    pub(super) fn stem_of(&self, word: Word, spelling: &str) -> (Word, Option<u16>) {
        let numbered = |id: u16| (Word(id.into()), Some(id));
        if let Some(id) = self.id(word) {
            return numbered(id);
        }
        let stem = stem(spelling);
        self.by_stem.get(&stem).map_or((stem, None), |&id| numbered(id))
    }

    /// For each stem, the posts that its profile is counted over: those of its posts whose
    /// uniform 32-bit draw is at most this.
    pub fn thresholds(&self) -> Vec<u32> {
        // Rare words take all their posts, and the others share what is left equally.
        let (mut left, mut cap) = (VISITS, u64::from(u32::MAX));
        for (commoner, &count) in self.counts.iter().enumerate().rev() {
            let share = left / (commoner as u64 + 1);
            if u64::from(count) > share {
                cap = share;
                break;
            }
            left -= u64::from(count);
        }
        let threshold = |count: u64| u64::from(u32::MAX) * cap.min(count) / count;
        self.counts.iter().map(|&count| threshold(count.max(1).into()) as u32).collect()
    }
}

/// A neighbour in a profile.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Neighbour {
    /// The neighbour's stem, as a lexicon id.
    id: u16,
    /// Its weight, in units of 1 / 65,535.
    weight: u16,
}

/// The profiles of some stems: one worker's part of the thesaurus.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Profiles {
    ids: Flat<u16>,
    neighbours: Lists<Neighbour>,
}

impl Profiles {
    /// Profiles the stems `wanted` from `posts`: the stem ids of each post and its draw, in any
    /// order. A post counts for those of its wanted stems whose threshold its draw meets.
    pub fn count(lexicon: &Lexicon, wanted: &[u16], posts: &Lists<u16>, draws: &[u32]) -> Profiles {
        let counts = &lexicon.counts;
        let all = counts.iter().map(|&count| u64::from(count)).sum::<u64>() as f32;
        let root_shares: Vec<f32> = counts.iter().map(|&count| (count as f32 / all).sqrt()).collect();
        let has_long_posts = posts.iter().any(|post| post.len() > LONGEST);
        let pieces = if has_long_posts { Some(in_pieces(posts, draws)) } else { None };
        let (posts, draws) = pieces.as_ref().map_or((posts, draws), |(posts, draws)| (posts, draws));
        // For each stem, one more than the greatest draw that it takes.
        let (thresholds, mut bounds) = (lexicon.thresholds(), vec![0; counts.len()]);
        wanted.iter().for_each(|id| bounds[id.at()] = u64::from(thresholds[id.at()]) + 1);
        let (mut profiles, mut ranked) = (Profiles::default(), Vec::new());
        let takes = |post: usize, stem: usize| u64::from(draws[post]) < bounds[stem];
        for_each_row(posts, counts.len(), takes, |stem, neighbours: &mut Neighbours<'_, u16, WholePost>| {
            neighbours.counts[stem] = 0;
            let met = neighbours.drain();
            let pairs: u32 = met.iter().map(|(_, seen)| seen).sum();
            let (root_pairs, scale) = ((pairs as f32).sqrt(), profile_scale(pairs));
            ranked.clear();
            ranked.extend(met.iter().map(|&(other, seen)| {
                let weight = excess(seen, root_pairs * root_shares[other.at()]) * scale;
                u32::from(weight as u16) << 16 | u32::from(other)
            }));
            profiles.ids.push(stem as u16);
            profiles.push_strongest(&mut ranked);
            true
        });
        profiles
    }

    /// Adds a profile from neighbours given as a weight above an id.
    fn push_strongest(&mut self, ranked: &mut Vec<u32>) {
        select_first(ranked, NEIGHBOURS, |a, b| b.cmp(a));
        // Sums over a profile need one order, whatever that of the posts.
        ranked.sort_unstable();
        let neighbours =
            ranked.iter().map(|&entry| Neighbour { id: entry as u16, weight: (entry >> 16) as u16 });
        self.neighbours.values.extend(neighbours.filter(|neighbour| neighbour.weight > 0));
        self.neighbours.close();
    }
}

/// How far a pair's count is above chance. Roots give rare and common pairs the same noise, and
/// blunt the counts of repeated posts.
#[inline]
fn excess(seen: u32, root_expected: f32) -> f32 {
    (seen as f32).sqrt() - CHANCE * root_expected
}

/// What turns the excesses of a word with this many `pairs` into weights. A profile's length is
/// then near 1 for a word with company of its own, and near 0 for one that goes with anything.
#[inline]
fn profile_scale(pairs: u32) -> f32 {
    f32::from(u16::MAX) / (pairs.max(1) as f32).sqrt()
}

/// The posts and their draws, with each long post dealt into pieces by its words' ids.
fn in_pieces(posts: &Lists<u16>, draws: &[u32]) -> (Lists<u16>, Vec<u32>) {
    let (mut pieces, mut piece_draws, mut sorted) = (Lists::default(), Vec::new(), Vec::new());
    for (post, &draw) in posts.iter().zip(draws) {
        post.clone_into(&mut sorted);
        sorted.sort_unstable();
        let count = post.len().div_ceil(LONGEST);
        for first in 0..count {
            pieces.values.extend(sorted[first..].iter().step_by(count));
            pieces.close();
            piece_draws.push(draw);
        }
    }
    (pieces, piece_draws)
}

/// What each stem of a lexicon is about, as a vector of length 1.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct StemVectors(pub(super) Flat<[f32; AXES]>);

impl StemVectors {
    /// The vectors of a lexicon whose stems have their profiles in `parts`, in any order.
    pub fn new(lexicon: &Lexicon, parts: &[Profiles]) -> StemVectors {
        let mut profiles = vec![&[][..]; lexicon.stems()];
        for part in parts {
            for (&id, profile) in part.ids.iter().zip(part.neighbours.iter()) {
                profiles[usize::from(id)] = profile;
            }
        }
        let mut rows = Lists::default();
        for profile in profiles {
            rows.values.extend(profile.iter().map(|neighbour| (neighbour.id, neighbour.weight)));
            rows.close();
        }
        let vectors = word_vectors(&rows, lexicon.stems(), &lexicon.counts);
        StemVectors(vectors.into_iter().map(|vector| vector.0).collect())
    }
}

/// What the whole corpus says of words.
#[derive(Default)]
pub struct Thesaurus {
    /// The stems, and how common they are.
    pub lexicon: Arc<Lexicon>,
    /// What they are about.
    pub vectors: Arc<StemVectors>,
    /// How words are used.
    pub classes: Arc<Classes>,
}
