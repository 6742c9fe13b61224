//! Senses as a reader sees them: their telling words, their finer clusters and their medoids.

use super::lanes::{Lanes, total};
use super::panel::Panel;
use super::search::Level;
use super::seeds::Seeds;
use super::terms::Terms;
use crate::graph::Sample;
use crate::induce::{Sense, keep_first};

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
    /// The clusters of `level` as senses. `senses`
    /// has the sense of every post of the sample.
    pub fn senses(&self, level: &Level, senses: &[usize]) -> Vec<Sense> {
        let homes = |groups: &[Lanes], count: usize| -> Vec<usize> {
            let pairs = || groups.iter().zip(&level.shares);
            (0..count)
                .map(|group| total(pairs().map(|(groups, &share)| share * groups.0[group])).best())
                .collect()
        };
        let seed_homes = homes(&self.seeds.shares, self.seeds.medoids.len());
        let (readers, counts) = self.readers();
        let describe = |sense: usize| {
            let posts: Vec<usize> = readers.iter().copied().filter(|&post| senses[post] == sense).collect();
            let words = self.words(&posts, &counts, Sense::MAX_WORDS);
            let medoids = self.seeds.medoids.iter().zip(&seed_homes).filter(|&(_, &home)| home == sense);
            Sense {
                medoids: medoids.map(|(&term, _)| self.spelling(term).to_owned()).collect(),
                words,
                ..Sense::default()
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
