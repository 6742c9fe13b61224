//! Where topics start: the medoid loop's clusters of the target's key words.
//!
//! The loop founds a new cluster for any word that is far from all medoids, however rare the word is.
//! So the number of topics follows the words, and the posts start close to where they will end.

use std::sync::Arc;

use multiversion::multiversion;

use super::phrases::Phrases;
use super::posts::Posts;
use super::topics::{MOST_SEEDS, Shares};
use super::views::word_subjects;
use crate::graph::Distances;
use crate::induce::keep_first;
use crate::induce::lanes::Lanes;
use crate::induce::medoids::Clusters;
use crate::induce::thesaurus::AXES;

/// The panel has at least this many posts for each seed.
const POSTS_A_SEED: usize = 2;

/// The context words that the medoid loop clusters.
pub struct KeyWords {
    /// Each node's term and weight, heaviest first.
    nodes: Vec<(usize, f32)>,
}

/// The heaviest clusters of key words.
pub struct Seeds {
    /// Their medoids, as terms.
    pub medoids: Vec<usize>,
    /// The one that each seat has most of, if it has any of their words.
    pub of_seat: Vec<Option<usize>>,
}

impl KeyWords {
    /// The `most` words that are commonest and most typical in the posts that have no phrase.
    pub fn new(posts: &Posts, phrases: &Phrases, most: usize) -> KeyWords {
        let Posts { terms, panel, .. } = posts;
        let mut weights = vec![0.0; terms.terms.len()];
        for seat in (0..posts.seats()).filter(|&seat| phrases.of_seat[seat].is_none()) {
            for term in terms.stems.get(panel.posts[seat]).iter().map(|used| used.term as usize) {
                weights[term] += panel.weights[seat] * panel.keyness[term] * panel.keyness[term];
            }
        }
        // A word seen once ties no posts together, but a tiny sample may have no others.
        let repeated = panel.counts.iter().filter(|&&count| count > 1).count();
        let least = if repeated < MOST_SEEDS { 1 } else { 2 };
        let is_node = |&(term, weight): &(usize, f32)| {
            weight > 0.0 && panel.counts[term] >= least && terms.terms[term].stem.is_some()
        };
        let mut nodes: Vec<(usize, f32)> = weights.into_iter().enumerate().filter(is_node).collect();
        keep_first(&mut nodes, most, |a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        KeyWords { nodes }
    }

    /// One minus the cosine between the subjects of each two words' posts, and at most 1. Heavier words are visited first.
    pub fn distances(&self, posts: &Posts) -> Arc<Distances> {
        let terms: Vec<usize> = self.nodes.iter().map(|&(term, _)| term).collect();
        let vectors = word_subjects(posts, &terms);
        let degrees = (0..vectors.len() as u16).rev().collect();
        Arc::new(Distances::from_triangle(cosine_distances(&vectors), degrees))
    }

    /// Lets each post's words vote for the clusters that the medoid loop put them in.
    pub fn seeds(&self, posts: &Posts, phrases: &Phrases, clusters: &Clusters) -> Seeds {
        let mut sizes = vec![0.0_f32; clusters.medoids.len()];
        for (&(_, weight), &cluster) in self.nodes.iter().zip(&clusters.members) {
            sizes[usize::from(cluster)] += weight;
        }
        let free = phrases.of_seat.iter().filter(|phrase| phrase.is_none()).count();
        let mut heaviest: Vec<usize> = (0..sizes.len()).collect();
        heaviest.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
        heaviest.truncate((free / POSTS_A_SEED).clamp(1, MOST_SEEDS.min(phrases.first_group())));
        let mut lanes = vec![None; posts.terms.terms.len()];
        for (&(term, _), &cluster) in self.nodes.iter().zip(&clusters.members) {
            lanes[term] = heaviest.iter().position(|&heavy| heavy == usize::from(cluster));
        }
        let votes = |&post: &usize| {
            let mut votes = Shares::default();
            for term in posts.terms.stems.get(post).iter().map(|used| used.term as usize) {
                if let Some(lane) = lanes[term] {
                    votes.0[lane] += posts.panel.keyness[term];
                }
            }
            if votes.greatest() > 0.0 { Some(votes.best()) } else { None }
        };
        let of_seat = posts.panel.posts.iter().map(votes).collect();
        let medoids = heaviest.iter().map(|&cluster| self.nodes[usize::from(clusters.medoids[cluster])].0);
        Seeds { medoids: medoids.collect(), of_seat }
    }
}

/// The distance from each vector to each earlier one, row by row.
#[multiversion(targets = "simd")]
fn cosine_distances(vectors: &[Lanes<AXES>]) -> Vec<u16> {
    let mut triangle = Vec::with_capacity(vectors.len() * vectors.len() / 2);
    for (row, vector) in vectors.iter().enumerate() {
        for &earlier in &vectors[..row] {
            triangle.push(((1.0 - vector.dot(earlier)).min(1.0) * f32::from(Distances::ONE)) as u16);
        }
    }
    triangle
}
