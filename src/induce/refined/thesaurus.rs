//! What words mean: each word's strongest neighbours in the whole corpus's graph.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::terms::stem;
use crate::columns::{Flat, Lists, Strings, gather};
use crate::text::{Word, WordMap};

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

/// The commonest kept words of the pool, commonest first; ties go by [`Word`]. An entry's index is its id.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lexicon {
    /// The words.
    pub words: Flat<Word>,
    /// Their spellings.
    pub spellings: Strings,
    /// How many of the pool's posts have each.
    pub counts: Flat<u32>,
    /// How many posts the pool has.
    pub posts: u64,
}

impl Lexicon {
    /// The most entries; at most 65,535.
    pub const SIZE: usize = 1 << 15;
    /// The least count of an entry.
    pub const MIN_COUNT: u32 = 2;

    /// For each entry, the posts that its profile is counted over: those of its posts whose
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

    /// Each entry's stem, as the id of the stem's commonest form, and the count of each such stem.
    fn stems(&self) -> (Vec<u16>, Vec<u32>) {
        let mut firsts = WordMap::with_capacity(self.words.len());
        let mut counts = vec![0_u32; self.words.len()];
        let stems = self.spellings.iter().zip(0..).map(|(spelling, id)| {
            let first: u16 = *firsts.entry(stem(spelling)).or_insert(id);
            counts[usize::from(first)] += self.counts[usize::from(id)];
            first
        });
        (stems.collect(), counts)
    }
}

/// A neighbour in a profile.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Neighbour {
    /// The neighbour's stem, as a lexicon id.
    pub id: u16,
    /// Its weight, in units of 1 / 65,535.
    pub weight: u16,
}

/// What some words of the lexicon mean: one worker's part of the thesaurus.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Profiles {
    ids: Flat<u16>,
    neighbours: Lists<Neighbour>,
}

impl Profiles {
    /// Profiles the entries `wanted` from `posts`: the lexicon ids of each post and its draw, in any
    /// order. A post counts for those of its wanted words whose threshold its draw meets.
    pub fn count(lexicon: &Lexicon, wanted: &[u16], posts: &Lists<u16>, draws: &[u32]) -> Profiles {
        let (stems, counts) = lexicon.stems();
        let all = counts.iter().map(|&count| u64::from(count)).sum::<u64>() as f32;
        let root_shares: Vec<f32> = counts.iter().map(|&count| (count as f32 / all).sqrt()).collect();
        let pieces = posts.iter().any(|post| post.len() > LONGEST).then(|| in_pieces(posts, draws));
        let (posts, draws) = pieces.as_ref().map_or((posts, draws), |(posts, draws)| (posts, draws));
        let postings = postings(lexicon, wanted, posts, draws);
        let mut profiles = Profiles { ids: Flat(wanted.to_vec()), neighbours: Lists::default() };
        let (mut together, mut room, mut ranked) = (vec![0_u32; stems.len()], Vec::new(), Vec::new());
        for &id in wanted {
            let met = gather::<_, 16>(&posts.values, postings.get(id.into()), &mut room);
            let (own, pairs, mut distinct) = (stems[usize::from(id)], met.len(), 0);
            for index in 0..pairs {
                let other = stems[usize::from(met[index])];
                met[distinct] = other;
                distinct += usize::from(together[usize::from(other)] == 0);
                together[usize::from(other)] += 1;
            }
            let pairs = pairs as u32 - std::mem::take(&mut together[usize::from(own)]);
            let (root_pairs, scale) = ((pairs as f32).sqrt(), profile_scale(pairs));
            ranked.clear();
            ranked.extend(met[..distinct].iter().map(|&other| {
                let seen = std::mem::take(&mut together[usize::from(other)]);
                let weight = excess(seen, root_pairs * root_shares[usize::from(other)]) * scale;
                u32::from(weight as u16) << 16 | u32::from(other)
            }));
            profiles.push_strongest(&mut ranked);
        }
        profiles
    }

    /// Adds a profile from neighbours given as a weight above an id.
    fn push_strongest(&mut self, ranked: &mut Vec<u32>) {
        if ranked.len() > NEIGHBOURS {
            ranked.select_nth_unstable_by(NEIGHBOURS, |a, b| b.cmp(a));
            ranked.truncate(NEIGHBOURS);
        }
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
pub(super) fn excess(seen: u32, root_expected: f32) -> f32 {
    (seen as f32).sqrt() - CHANCE * root_expected
}

/// What turns the excesses of a word with this many `pairs` into weights. A profile's length is
/// then near 1 for a word with company of its own, and near 0 for one that goes with anything.
#[inline]
pub(super) fn profile_scale(pairs: u32) -> f32 {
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

/// For each wanted entry, where the posts that count for it start and end.
fn postings(lexicon: &Lexicon, wanted: &[u16], posts: &Lists<u16>, draws: &[u32]) -> Lists<[u32; 2]> {
    let thresholds = lexicon.thresholds();
    let mut bounds = vec![0; thresholds.len()];
    wanted.iter().for_each(|&id| bounds[usize::from(id)] = u64::from(thresholds[usize::from(id)]) + 1);
    let (mut found, mut used) = (Vec::new(), 0);
    for ((post, &end), &draw) in posts.iter().zip(posts.ends.iter()).zip(draws) {
        if found.len() < used + post.len() {
            found.resize(used + post.len() + 4096, (0, [0; 2]));
        }
        for &id in post {
            found[used] = (id, [end - post.len() as u32, end]);
            used += usize::from(u64::from(draw) < bounds[usize::from(id)]);
        }
    }
    Lists::grouped(thresholds.len(), found[..used].iter().map(|&(id, span)| (id.into(), span)))
}

/// What the corpus says of one word.
#[derive(Clone, Copy, Debug, Default)]
pub struct Meaning<'a> {
    /// How many of the pool's posts have a form of its stem, or 0 if it is too rare for the lexicon.
    pub count: u32,
    /// Its stem, as a lexicon id.
    pub stem: Option<u16>,
    /// Its strongest neighbours.
    pub profile: &'a [Neighbour],
}

#[derive(Clone, Copy)]
struct Entry {
    count: u32,
    stem: u16,
    part: u16,
    index: u16,
}

/// What the whole corpus's graph says that words mean.
#[derive(Default)]
pub struct Thesaurus {
    lexicon: Arc<Lexicon>,
    parts: Vec<Arc<Profiles>>,
    entries: WordMap<Entry>,
}

impl Thesaurus {
    /// Puts the workers' parts, in any order, together. They cover at least the words of the samples.
    pub fn assemble(lexicon: Arc<Lexicon>, parts: Vec<Arc<Profiles>>) -> Thesaurus {
        let (stems, stem_counts) = lexicon.stems();
        let mut entries = WordMap::with_capacity(parts.iter().map(|part| part.ids.len()).sum());
        for (profiles, part) in parts.iter().zip(0..) {
            for (id, index) in profiles.ids.iter().map(|&id| usize::from(id)).zip(0..) {
                let stem = stems[id];
                entries.insert(
                    lexicon.words[id],
                    Entry { count: stem_counts[usize::from(stem)], stem, part, index },
                );
            }
        }
        Thesaurus { lexicon, parts, entries }
    }

    /// The lexicon that neighbours' ids point into.
    pub(super) fn lexicon(&self) -> &Lexicon {
        &self.lexicon
    }

    /// What the corpus says of a word of some sample.
    pub(super) fn meaning(&self, word: Word) -> Meaning<'_> {
        self.entries.get(&word).map_or_else(Meaning::default, |entry| Meaning {
            count: entry.count,
            stem: Some(entry.stem),
            profile: self.parts[usize::from(entry.part)].neighbours.get(entry.index.into()),
        })
    }
}
