//! What a post's own words say: naive Bayes over the terms that it shares with other posts.

use multiversion::multiversion;

use super::lanes::{Lanes, total};
use super::terms::{Terms, Use};
use crate::columns::Lists;

/// Each cluster is assumed to have had its fair share of this many more uses of every term.
const SMOOTHING: f32 = 1.0;
/// Words in a post are not independent, so their votes are discounted.
const TRUST: f32 = 0.5;

/// Some posts, over the terms that at least two of them have.
pub struct Bayes {
    posts: Lists<Use>,
    terms: usize,
}

impl Bayes {
    /// The `posts` of `terms`.
    pub fn new(terms: &Terms, posts: impl Iterator<Item = usize> + Clone) -> Bayes {
        let mut counts = vec![0_u32; terms.terms.len()];
        posts.clone().flat_map(|post| terms.post(post)).for_each(|used| counts[used.term as usize] += 1);
        let mut numbers = vec![None; counts.len()];
        let mut bayes = Bayes { posts: Lists::default(), terms: 0 };
        for post in posts {
            for used in terms.post(post).filter(|used| counts[used.term as usize] > 1) {
                let term = *numbers[used.term as usize].get_or_insert_with(|| {
                    bayes.terms += 1;
                    bayes.terms as u32 - 1
                });
                bayes.posts.values.push(Use { term, weight: used.weight });
            }
            bayes.posts.close();
        }
        bayes
    }

    /// Each post's log-odds for each cluster, judged by how the other posts divide among the clusters.
    pub fn cast(&self, shares: &[Lanes]) -> Vec<Lanes> {
        cast(self, shares)
    }
}

/// One over each cluster's share of all `counts`.
#[inline(always)]
fn fair_scale(counts: &[Lanes]) -> Lanes {
    Lanes::all(1.0) / total(counts.iter().copied()).shares().at_least(1e-6)
}

/// A term's log-odds for each cluster, from its `counts` in them.
#[inline(always)]
fn vote(counts: Lanes, fair_scale: Lanes) -> Lanes {
    (counts * fair_scale + Lanes::all(SMOOTHING)).ln() * TRUST
}

/// The log-odds of each cluster before any word is read.
#[inline(always)]
pub fn prior(shares: &[Lanes]) -> Lanes {
    total(shares.iter().copied()).shares().ln() * TRUST
}

#[multiversion(targets = "simd")]
fn cast(bayes: &Bayes, shares: &[Lanes]) -> Vec<Lanes> {
    let mut counts = vec![Lanes::default(); bayes.terms];
    for (post, &share) in shares.iter().enumerate() {
        for used in bayes.posts.get(post) {
            counts[used.term as usize] += share * used.weight;
        }
    }
    let (scale, mut scores) = (fair_scale(&counts), vec![prior(shares); shares.len()]);
    for (post, &share) in shares.iter().enumerate() {
        let mut score = scores[post];
        for used in bayes.posts.get(post) {
            score += vote(counts[used.term as usize] - share * used.weight, scale) * used.weight;
        }
        scores[post] = score;
    }
    scores
}

/// Every term's vote, given how all the sample's posts divide among the clusters.
#[multiversion(targets = "simd")]
pub fn by_term(terms: &Terms, shares: &[Lanes]) -> Vec<Lanes> {
    let mut counts = vec![Lanes::default(); terms.terms.len()];
    for (post, &share) in shares.iter().enumerate() {
        for used in terms.post(post) {
            counts[used.term as usize] += share * used.weight;
        }
    }
    let scale = fair_scale(&counts);
    for counts in &mut counts {
        *counts = vote(*counts, scale);
    }
    counts
}
