//! What a post's own words say: naive Bayes over the terms that it shares with other posts.

use multiversion::multiversion;

use super::lanes::{Lanes, total};
use super::terms::{Terms, Use};
use crate::columns::Lists;

/// A term is assumed to have been seen this often with no preference.
const SMOOTHING: f32 = 1.0;
/// Words in a post are not independent, so their votes are discounted.
const TRUST: f32 = 0.5;
const WEIGHTED: f32 = 0.0;

/// Some posts, over the terms that at least two of them have.
pub struct Votes {
    posts: Lists<Use>,
    weights: Vec<f32>,
    terms: usize,
}

impl Votes {
    /// The `posts` of `terms`.
    pub fn new(terms: &Terms, posts: &[usize], weights: &[f32]) -> Votes {
        let mut counts = vec![0_u32; terms.terms.len()];
        posts.iter().flat_map(|&post| terms.post(post)).for_each(|used| counts[used.term as usize] += 1);
        let mut numbers = vec![u32::MAX; counts.len()];
        let mut votes = Votes {
            posts: Lists::default(),
            terms: 0,
            weights: weights.iter().map(|&w| libm::powf(w, WEIGHTED)).collect(),
        };
        for &post in posts {
            for used in terms.post(post).filter(|used| counts[used.term as usize] > 1) {
                let number = &mut numbers[used.term as usize];
                if *number == u32::MAX {
                    *number = votes.terms as u32;
                    votes.terms += 1;
                }
                votes.posts.values.push(Use { term: *number, weight: used.weight });
            }
            votes.posts.close();
        }
        votes
    }

    /// Each post's log-odds for each cluster, judged by how the other posts divide among the clusters.
    pub fn cast(&self, shares: &[Lanes]) -> Vec<Lanes> {
        cast(self, shares)
    }
}

/// The log of how much likelier each cluster is for a term with these `counts` than for any term.
#[inline(always)]
fn vote(counts: Lanes, usual: Lanes) -> Lanes {
    (counts.at_least(0.0) / usual.at_least(1e-6) + Lanes::all(SMOOTHING)).ln() * TRUST
}

/// The log-odds of each cluster before any word is read.
#[inline(always)]
pub fn prior(shares: &[Lanes]) -> Lanes {
    total(shares.iter().copied()).shares().ln() * TRUST
}

#[multiversion(targets = "simd")]
fn cast(votes: &Votes, shares: &[Lanes]) -> Vec<Lanes> {
    let mut counts = vec![Lanes::default(); votes.terms];
    for ((post, &share), &w) in votes.posts.iter().zip(shares).zip(&votes.weights) {
        post.iter().for_each(|used| counts[used.term as usize] += share * (w * used.weight));
    }
    let (usual, prior) = (total(counts.iter().copied()).shares(), prior(shares));
    let mut scores = Vec::with_capacity(shares.len());
    for ((post, &share), &w) in votes.posts.iter().zip(shares).zip(&votes.weights) {
        let mut score = prior;
        for used in post {
            score += vote(counts[used.term as usize] - share * (w * used.weight), usual) * used.weight;
        }
        scores.push(score);
    }
    scores
}

/// Every term's vote, given how all the sample's posts divide among the clusters.
#[multiversion(targets = "simd")]
pub fn by_term(terms: &Terms, shares: &[Lanes]) -> Vec<Lanes> {
    let mut counts = vec![Lanes::default(); terms.terms.len()];
    for (post, &share) in shares.iter().enumerate() {
        terms.post(post).for_each(|used| counts[used.term as usize] += share * used.weight);
    }
    let usual = total(counts.iter().copied()).shares();
    counts.iter_mut().for_each(|counts| *counts = vote(*counts, usual));
    counts
}
