//! From micro-senses to senses: posts move to the clusters that suit them, and the closest clusters merge.

use multiversion::multiversion;

use super::lanes::{LANES, Lanes, total};
use super::panel::Panel;
use super::terms::Terms;
use super::topics::Topics;
use super::votes::{self, Votes};

/// The log-odds that a cosine of 1 with a cluster's centre is worth.
const TOPIC: f32 = 6.0;
/// How much of its old shares a post keeps in a round, so that pairs of posts do not swap for ever.
const INERTIA: f32 = 0.3;
/// Rounds of moves after each merge.
const ROUNDS: usize = 3;
const FIRST: usize = 3;
const SPREAD: usize = 3;
const FINAL: f32 = 1.0;
const LEAN: f32 = 1.0;
const LAST: usize = 0;
const HARD: f32 = 1.0;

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

    /// Drops a cluster; the last takes its lane.
    fn remove(&mut self, cluster: usize) {
        self.clusters -= 1;
        for share in &mut self.shares {
            share.0[cluster] = share.0[self.clusters];
            share.0[self.clusters] = 0.0;
        }
    }

    /// What to add to scores so that unused lanes get no share.
    fn mask(&self) -> Lanes {
        Lanes(std::array::from_fn(|lane| if lane < self.clusters { 0.0 } else { -1e6 }))
    }
}

/// The two views of a panel.
pub struct Search<'a> {
    terms: &'a Terms<'a>,
    panel: &'a Panel,
    topics: Topics,
    votes: Votes,
}

impl<'a> Search<'a> {
    /// Prepares the search. `lexicon` is the number of ids that the terms' neighbours may have.
    pub fn new(terms: &'a Terms, panel: &'a Panel, lexicon: usize) -> Search<'a> {
        Search {
            terms,
            panel,
            topics: Topics::new(terms, panel, lexicon),
            votes: Votes::new(terms, &panel.posts, &panel.weights),
        }
    }

    /// Ever coarser divisions, from the clusters in `shares` down to `fewest` clusters.
    pub fn levels(&self, shares: Vec<Lanes>, fewest: usize) -> Vec<Level> {
        let sizes = total(shares.iter().copied());
        let clusters = sizes.0.iter().rposition(|&size| size > 0.0).map_or(1, |last| last + 1);
        let mut level = Level { clusters, shares, cohesion: 0.0 };
        let (mut levels, mut pulls) = (Vec::new(), self.pulls(&level));
        loop {
            for _ in 0..if levels.is_empty() { FIRST } else { ROUNDS } {
                reassign(self, &mut level, &pulls);
                pulls = self.pulls(&level);
            }
            let sizes = level.sizes();
            let before = level.clusters;
            for cluster in (0..level.clusters).rev().filter(|&cluster| sizes[cluster] < 2) {
                if level.clusters > fewest {
                    level.remove(cluster);
                }
            }
            if level.clusters < before {
                level.shares.iter_mut().for_each(|share| *share = share.shares());
                pulls = self.pulls(&level);
            }
            let links = self.links(&level, &pulls);
            level.cohesion = (0..level.clusters).map(|cluster| links[cluster].0[cluster]).sum();
            levels.push(level.clone());
            if level.clusters <= fewest {
                return levels;
            }
            let pairs = (0..level.clusters).flat_map(|b| (0..b).map(move |a| (a, b)));
            let (kept, gone) =
                pairs.max_by(|x, y| links[x.0].0[x.1].total_cmp(&links[y.0].0[y.1])).expect("two clusters");
            level.shares.iter_mut().for_each(|share| share.0[kept] += share.0[gone]);
            level.remove(gone);
            pulls = self.pulls(&level);
        }
    }

    fn masses(&self, level: &Level) -> Vec<Lanes> {
        level.shares.iter().zip(&self.panel.weights).map(|(&share, &weight)| share * weight).collect()
    }

    fn pulls(&self, level: &Level) -> Vec<Lanes> {
        self.topics.pulls(&self.masses(level))
    }

    /// The sum of the similarities between each pair of clusters.
    fn links(&self, level: &Level, pulls: &[Lanes]) -> Vec<Lanes> {
        let masses = self.masses(level);
        (0..level.clusters)
            .map(|cluster| total(pulls.iter().zip(&masses).map(|(&pull, mass)| pull * mass.0[cluster])))
            .collect()
    }

    /// Carries `level` over to the whole sample. Returns each post's shares and each term's log-odds.
    pub fn extend(&self, level: &Level) -> (Vec<Lanes>, Vec<Lanes>) {
        let mut level = level.clone();
        for _ in 0..LAST {
            let pulls = self.pulls(&level);
            reassign(self, &mut level, &pulls);
        }
        let (terms, mask) = (self.terms, level.mask());
        let leanings = self.topics.leanings(terms, &self.masses(&level));
        let posts: Vec<usize> = (0..terms.posts()).collect();
        let topic = |post: usize| {
            total(terms.stems.get(post).iter().map(|used| leanings[used.term as usize] * used.weight))
        };
        let topics: Vec<Lanes> = posts.iter().map(|&post| topic(post) * (TOPIC * LEAN) + mask).collect();
        let mut shares = vec![Lanes::default(); posts.len()];
        let mut seated = vec![false; posts.len()];
        for (&post, &share) in self.panel.posts.iter().zip(&level.shares) {
            (shares[post], seated[post]) = (share, true);
        }
        let votes = Votes::new(terms, &posts, &vec![1.0; posts.len()]);
        for _ in 0..SPREAD {
            for (post, vote) in votes.cast(&shares).into_iter().enumerate().filter(|&(post, _)| !seated[post])
            {
                shares[post] = (vote + topics[post]).softmax();
            }
        }
        let hard: Vec<Lanes> = shares.iter().map(|share| (share.ln() * HARD + mask).softmax()).collect();
        let odds = votes::by_term(terms, &hard)
            .into_iter()
            .zip(leanings)
            .map(|(vote, leaning)| vote + leaning * (TOPIC * FINAL));
        (shares, odds.collect())
    }
}

/// Moves every post towards the clusters that both views favour. Neither view lets a post vote for itself.
#[multiversion(targets = "simd")]
fn reassign(search: &Search, level: &mut Level, pulls: &[Lanes]) {
    let (masses, votes, mask) = (search.masses(level), search.votes.cast(&level.shares), level.mask());
    let squares = total(pulls.iter().zip(&masses).map(|(&pull, &mass)| pull * mass));
    for (post, share) in level.shares.iter_mut().enumerate() {
        let (pull, mass) = (pulls[post], masses[post]);
        let others = pull - mass * search.topics.own(post);
        let cosines = others / (squares - mass * (pull + others)).at_least(1e-3).map(f32::sqrt);
        *share = *share * INERTIA + (votes[post] + cosines * TOPIC + mask).softmax() * (1.0 - INERTIA);
    }
}
