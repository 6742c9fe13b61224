//! From micro-senses to senses: posts move to the clusters that suit them, and the closest clusters merge.

use std::cmp::Reverse;

use multiversion::multiversion;

use super::bayes::{self, Bayes};
use super::lanes::{LANES, Lanes, total};
use super::panel::Panel;
use super::terms::Terms;
use super::topics::Topics;

/// The log-odds that a cosine of 1 with a cluster's centre is worth.
const TOPIC: f32 = 6.0;
/// How much of its old shares a post keeps in a round, so that pairs of posts do not swap for ever.
const INERTIA: f32 = 0.3;
/// Rounds of moves at the start, and after each merge that leaves at most [`LIKELY`] clusters.
const ROUNDS: usize = 4;
/// Few words have more senses than this, so finer levels get one round each.
const LIKELY: usize = 6;

/// A division of the panel into clusters.
#[derive(Clone)]
pub struct Level {
    /// The number of clusters, which take the first lanes.
    pub clusters: usize,
    /// How each post divides among them.
    pub shares: Vec<Lanes>,
    /// The sum of the similarities inside the clusters.
    pub cohesion: f32,
}

impl Level {
    /// How many posts each cluster is the best for.
    fn sizes(&self) -> [usize; LANES] {
        let mut sizes = [0; LANES];
        self.shares.iter().for_each(|share| sizes[share.best()] += 1);
        sizes
    }

    /// Drops a cluster, from `pulls` too. The last takes its lane.
    fn remove(&mut self, cluster: usize, pulls: &mut [Lanes]) {
        self.clusters -= 1;
        for row in self.shares.iter_mut().chain(pulls) {
            row.0[cluster] = row.0[self.clusters];
            row.0[self.clusters] = 0.0;
        }
    }

    /// Drops the clusters of fewer than two posts while there are more than `fewest`.
    fn prune(&mut self, fewest: usize, pulls: &mut [Lanes]) {
        let sizes = self.sizes();
        for cluster in (0..self.clusters).rev() {
            if sizes[cluster] < 2 && self.clusters > fewest {
                self.remove(cluster, pulls);
            }
        }
    }

    /// Puts the largest cluster first.
    pub fn sort(&mut self) {
        let (sizes, mut order): (_, [usize; LANES]) = (self.sizes(), std::array::from_fn(|lane| lane));
        order[..self.clusters].sort_by_key(|&cluster| Reverse(sizes[cluster]));
        self.shares.iter_mut().for_each(|share| *share = Lanes(order.map(|lane| share.0[lane])));
    }

    /// What to add to scores so that unused lanes get no share.
    fn mask(&self) -> Lanes {
        Lanes(std::array::from_fn(|lane| if lane < self.clusters { 0.0 } else { -1e6 }))
    }
}

/// A level, carried over to the whole sample.
pub struct Extension {
    /// Each post's best cluster.
    pub senses: Vec<usize>,
    /// The clusters' log-odds before any word is read.
    pub prior: Lanes,
    /// What each term adds to them.
    pub odds: Vec<Lanes>,
}

/// The two views of a panel.
pub struct Search<'a> {
    /// Each post's weight.
    pub weights: &'a [f32],
    /// What the corpus says that the posts are about.
    pub topics: Topics,
    /// The words that they share.
    pub bayes: Bayes,
}

impl Search<'_> {
    /// Ever coarser divisions, merging from `level` down to `fewest` clusters. Clusters that lose
    /// their posts are dropped, as long as `least` are left.
    pub fn levels(&self, mut level: Level, fewest: usize, least: usize) -> Vec<Level> {
        let (mut levels, mut pulls) = (Vec::new(), self.topics.pulls(&self.masses(&level)));
        loop {
            for _ in 0..if levels.is_empty() || level.clusters <= LIKELY.max(fewest) { ROUNDS } else { 1 } {
                reassign(self, &mut level, &pulls);
                pulls = self.topics.pulls(&self.masses(&level));
            }
            level.prune(least, &mut pulls);
            let (links, sizes) = links(&self.masses(&level), &pulls, level.clusters);
            level.cohesion = (0..level.clusters).map(|cluster| links[cluster].0[cluster]).sum();
            levels.push(level.clone());
            let closeness = |(a, b): (usize, usize)| links[a].0[b] / (sizes.0[a] * sizes.0[b] + 1e-6).sqrt();
            let pairs = (0..level.clusters).flat_map(|b| (0..b).map(move |a| (a, b)));
            let closest = pairs.max_by(|&x, &y| closeness(x).total_cmp(&closeness(y)));
            let Some((kept, gone)) = closest.filter(|_| level.clusters > fewest) else { return levels };
            level.shares.iter_mut().chain(&mut pulls).for_each(|row| row.0[kept] += row.0[gone]);
            level.remove(gone, &mut pulls);
        }
    }

    /// Gives each post wholly to its best cluster, and halves the largest until `clusters` have posts.
    pub fn force(&self, level: &mut Level, clusters: usize) {
        level.clusters = clusters;
        level.shares.iter_mut().for_each(|share| *share = Lanes::only(share.best()));
        while let Some(empty) = level.sizes()[..clusters].iter().position(|&size| size == 0) {
            let largest = total(level.shares.iter().copied()).best();
            let mut seats: Vec<usize> =
                (0..level.shares.len()).filter(|&seat| level.shares[seat].best() == largest).collect();
            let likeness = {
                let pivot = seats[0];
                move |seat: usize| self.topics.cosine(pivot, seat)
            };
            seats.sort_by(|&a, &b| likeness(b).total_cmp(&likeness(a)));
            seats[..seats.len() / 2].iter().for_each(|&seat| level.shares[seat] = Lanes::only(empty));
        }
    }

    #[inline(always)]
    fn masses(&self, level: &Level) -> Vec<Lanes> {
        let mut masses = level.shares.clone();
        for (mass, &weight) in masses.iter_mut().zip(self.weights) {
            *mass = *mass * weight;
        }
        masses
    }

    /// Carries `level` over to the whole sample.
    pub fn extend(&self, level: &Level, terms: &Terms, panel: &Panel) -> Extension {
        let leanings = self.topics.leanings(terms, &self.masses(level));
        let mut shares = vec![Lanes::default(); terms.posts()];
        panel.posts.iter().zip(&level.shares).for_each(|(&post, &share)| shares[post] = share);
        let odds = |shares: &[Lanes]| {
            let mut odds = bayes::by_term(terms, shares);
            odds.iter_mut().zip(&leanings).for_each(|(odds, &leaning)| *odds += leaning * TOPIC);
            (bayes::prior(shares), odds)
        };
        let ((prior, from_panel), mask) = (odds(&shares), level.mask());
        for post in (0..terms.posts()).filter(|post| panel.posts.binary_search(post).is_err()) {
            let sum = total(terms.post(post).map(|used| from_panel[used.term as usize] * used.weight));
            shares[post] = (prior + sum + mask).softmax();
        }
        let (prior, odds) = odds(&shares);
        Extension { senses: shares.iter().map(|share| share.best()).collect(), prior, odds }
    }
}

/// The sum of the similarities between each pair of clusters, and each cluster's mass.
#[multiversion(targets = "simd")]
fn links(masses: &[Lanes], pulls: &[Lanes], clusters: usize) -> (Vec<Lanes>, Lanes) {
    let mut links = vec![Lanes::default(); clusters];
    for (mass, &pull) in masses.iter().zip(pulls) {
        for (link, &mass) in links.iter_mut().zip(&mass.0) {
            *link += pull * mass;
        }
    }
    (links, total(masses.iter().copied()))
}

/// Moves every post towards the clusters that both views favour. Neither view lets a post vote for itself.
#[multiversion(targets = "simd")]
fn reassign(search: &Search, level: &mut Level, pulls: &[Lanes]) {
    let (masses, votes, mask) = (search.masses(level), search.bayes.cast(&level.shares), level.mask());
    let squares = total(pulls.iter().zip(&masses).map(|(&pull, &mass)| pull * mass));
    for (seat, share) in level.shares.iter_mut().enumerate() {
        let (pull, mass) = (pulls[seat], masses[seat]);
        let others = pull - mass * search.topics.cosine(seat, seat);
        let cosines = others / (squares - mass * (pull + others)).at_least(0.01).map(f32::sqrt);
        *share = *share * INERTIA + (votes[seat] + cosines * TOPIC + mask).softmax() * (1.0 - INERTIA);
    }
}
