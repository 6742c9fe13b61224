//! Senses as a reader sees them: their telling words, their finer clusters and their medoids.

use std::cmp::Reverse;

use super::lanes::{Lanes, total};
use super::panel::Panel;
use super::search::Level;
use super::seeds::Seeds;
use super::terms::Terms;
use crate::graph::Sample;
use crate::induce::{Part, Sense};

/// The words listed for a sense, and for a part of one.
const SENSE_WORDS: usize = 20;
const PART_WORDS: usize = 8;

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
    /// The clusters of `level` as senses, with the clusters of `finest` as their parts.
    pub fn senses(&self, level: &Level, finest: &Level) -> Vec<Sense> {
        let bests = |level: &Level| level.shares.iter().map(|share| share.best()).collect::<Vec<_>>();
        let (senses, parts) = (bests(level), bests(finest));
        let homes = |groups: &[Lanes], count: usize| -> Vec<usize> {
            let overlap = |group: usize| {
                total(groups.iter().zip(&level.shares).map(|(groups, &share)| share * groups.0[group]))
            };
            (0..count).map(|group| overlap(group).best()).collect()
        };
        let part_homes = homes(&finest.shares, finest.clusters);
        let seed_homes = homes(&self.seeds.shares, self.seeds.medoids.len());
        let describe = |sense: usize| {
            let seats: Vec<usize> = (0..senses.len()).filter(|&seat| senses[seat] == sense).collect();
            let groups = (0..finest.clusters).filter(|&part| part_homes[part] == sense);
            let groups =
                groups.map(|part| seats.iter().copied().filter(|&seat| parts[seat] == part).collect());
            let medoids = self.seeds.medoids.iter().zip(&seed_homes).filter(|&(_, &home)| home == sense);
            Sense {
                words: self.words(&seats, SENSE_WORDS),
                medoids: medoids.map(|(&term, _)| self.spelling(term).to_owned()).collect(),
                parts: self.parts(groups.collect(), &seats),
            }
        };
        (0..level.clusters).map(describe).collect()
    }

    /// The `groups` of a sense's `seats` as parts. A sense with none is its own part.
    fn parts(&self, mut groups: Vec<Vec<usize>>, seats: &[usize]) -> Vec<Part> {
        groups.retain(|group| !group.is_empty());
        if groups.is_empty() {
            groups.push(seats.to_vec());
        }
        groups.sort_by_key(|group| Reverse(group.len()));
        let covered = groups.iter().map(Vec::len).sum::<usize>().max(1) as f32;
        groups
            .iter()
            .map(|group| Part { words: self.words(group, PART_WORDS), share: group.len() as f32 / covered })
            .collect()
    }

    fn spelling(&self, term: usize) -> &str {
        self.sample.spellings.get(self.terms.terms[term].word as usize)
    }

    /// The `most` telling words of the posts in `seats`: common in them, seldom in the panel's
    /// other posts, and tied to the target. The first weighs 1.
    fn words(&self, seats: &[usize], most: usize) -> Vec<(String, f32)> {
        let (mut inside, mut ranked) = (vec![0_u16; self.panel.counts.len()], Vec::new());
        for used in seats.iter().flat_map(|&seat| self.terms.stems.get(self.panel.posts[seat])) {
            if inside[used.term as usize] == 0 {
                ranked.push((0.0, used.term as usize));
            }
            inside[used.term as usize] += 1;
        }
        for (weight, term) in &mut ranked {
            let purity = f32::from(inside[*term]) / f32::from(self.panel.counts[*term] + 1);
            *weight = f32::from(inside[*term]) * purity * purity * self.terms.terms[*term].keyness;
        }
        let order = |a: &(f32, usize), b: &(f32, usize)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
        if ranked.len() > most {
            ranked.select_nth_unstable_by(most, order);
            ranked.truncate(most);
        }
        ranked.sort_unstable_by(order);
        ranked
            .iter()
            .map(|&(weight, term)| (self.spelling(term).to_owned(), (weight / ranked[0].0).sqrt()))
            .collect()
    }
}
