//! Senses as a reader sees them: their telling words, their finer clusters and their medoids.

use std::cmp::Reverse;

use super::lanes::{Lanes, total};
use super::panel::Panel;
use super::search::Level;
use super::seeds::Seeds;
use super::terms::Terms;
use crate::graph::Sample;
use crate::induce::{Part, Sense, keep_first};

/// The words listed for a part of a sense.
const PART_WORDS: usize = 8;
/// The fewest posts in a part.
const PART_POSTS: usize = 4;
/// A word is assumed to be in this many more posts elsewhere, so that rare words name nothing.
const DOUBT: u16 = 2;
/// A word's posts count up to this many for each of the panel's, which has no near-copies.
const MOST_PER_SEAT: u16 = 3;

/// Describes groups of the panel's posts.
pub struct Namer<'a> {
    /// The target's posts.
    pub sample: &'a Sample,
    /// The posts as terms.
    pub terms: &'a Terms,
    /// Those of them that senses are found in.
    pub panel: &'a Panel,
    /// The micro-senses.
    pub seeds: &'a Seeds,
}

impl Namer<'_> {
    /// The clusters of `level` as senses, with the clusters of `finest` as their parts. `senses`
    /// has the sense of every post of the sample.
    pub fn senses(&self, level: &Level, finest: &Level, senses: &[usize]) -> Vec<Sense> {
        let homes = |groups: &[Lanes], count: usize| -> Vec<usize> {
            let pairs = || groups.iter().zip(&level.shares);
            (0..count)
                .map(|group| total(pairs().map(|(groups, &share)| share * groups.0[group])).best())
                .collect()
        };
        let part_homes = homes(&finest.shares, finest.clusters);
        let seed_homes = homes(&self.seeds.shares, self.seeds.medoids.len());
        let mut parts = vec![Vec::new(); finest.clusters];
        for (&post, share) in self.panel.posts.iter().zip(&finest.shares) {
            if part_homes[share.best()] == senses[post] {
                parts[share.best()].push(post);
            }
        }
        let (readers, counts) = self.readers();
        let describe = |sense: usize| {
            let posts: Vec<usize> = readers.iter().copied().filter(|&post| senses[post] == sense).collect();
            let words = self.words(&posts, &counts, Sense::MAX_WORDS);
            let medoids = self.seeds.medoids.iter().zip(&seed_homes).filter(|&(_, &home)| home == sense);
            let parts = parts.iter().filter(|posts| posts.first().is_some_and(|&post| senses[post] == sense));
            Sense {
                medoids: medoids.map(|(&term, _)| self.spelling(term).to_owned()).collect(),
                parts: self.parts(parts.collect()),
                words,
            }
        };
        (0..level.clusters).map(describe).collect()
    }

    /// The posts that name senses, and how many of them have each term: the panel, and the posts
    /// that came too late for it. Near-copies among those are held down in [`Namer::words`].
    fn readers(&self) -> (Vec<usize>, Vec<u16>) {
        let late = self.panel.posts.last().map_or(0, |&last| last + 1)..self.terms.posts();
        let mut counts = self.panel.counts.clone();
        late.clone()
            .flat_map(|post| self.terms.stems.get(post))
            .for_each(|used| counts[used.term as usize] += 1);
        (self.panel.posts.iter().copied().chain(late).collect(), counts)
    }

    /// `groups` of the panel's posts as the parts of one sense, without the slivers.
    fn parts(&self, mut groups: Vec<&Vec<usize>>) -> Vec<Part> {
        groups.sort_by_key(|group| Reverse(group.len()));
        groups.truncate(groups.partition_point(|group| group.len() >= PART_POSTS).max(1));
        let covered = groups.iter().map(|group| group.len()).sum::<usize>() as f32;
        let part = |group: &Vec<usize>| Part {
            words: self.words(group, &self.panel.counts, PART_WORDS),
            share: group.len() as f32 / covered,
        };
        groups.into_iter().map(part).collect()
    }

    fn spelling(&self, term: usize) -> &str {
        self.sample.spellings.get(self.terms.terms[term].word as usize)
    }

    /// The `most` telling words of `posts`: common in them, seldom in the other posts that `counts`
    /// covers, and tied to the target. The first weighs 1.
    fn words(&self, posts: &[usize], counts: &[u16], most: usize) -> Vec<(String, f32)> {
        let (mut inside, mut ranked) = (vec![0_u16; counts.len()], Vec::new());
        for used in posts.iter().flat_map(|&post| self.terms.stems.get(post)) {
            if inside[used.term as usize] == 0 {
                ranked.push((0.0, used.term as usize));
            }
            inside[used.term as usize] += 1;
        }
        for (weight, term) in &mut ranked {
            let purity = f32::from(inside[*term]) / f32::from(counts[*term] + DOUBT);
            let support = inside[*term].min(MOST_PER_SEAT * (self.panel.counts[*term] + 1));
            *weight = f32::from(support) * purity * purity * self.terms.terms[*term].keyness;
        }
        let order = |a: &(f32, usize), b: &(f32, usize)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
        keep_first(&mut ranked, most, order);
        ranked
            .iter()
            .map(|&(weight, term)| (self.spelling(term).to_owned(), (weight / ranked[0].0).sqrt()))
            .collect()
    }
}
