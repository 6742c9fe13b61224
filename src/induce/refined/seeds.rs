//! Micro-senses: the medoid loop on the target's ego graph, as the start of the search for senses.

use std::cmp::Reverse;
use std::sync::Arc;

use super::lanes::{LANES, Lanes};
use super::panel::Panel;
use super::terms::Terms;
use crate::columns::Lists;
use crate::graph::{Cell, Distances, Edges, Weights};
use crate::induce::medoids::Clusters;

/// Edge weights are whole numbers of this many to a nat.
const STEPS: f32 = 8.0;

/// The nodes of a target's ego graph.
pub struct Ego {
    /// Each node's term, commonest first.
    terms: Vec<usize>,
    /// Each seat's nodes.
    posts: Lists<u16>,
}

/// The largest micro-senses.
pub struct Seeds {
    /// Their medoids, as terms, largest first.
    pub medoids: Vec<usize>,
    /// How each post of the panel divides among them.
    pub shares: Vec<Lanes>,
}

impl Ego {
    /// The panel's commonest stems, `max_nodes` at most.
    pub fn new(terms: &Terms, panel: &Panel, max_nodes: usize) -> Ego {
        // A word seen once ties no posts together, but a tiny sample may have no others.
        let least = if panel.counts.iter().filter(|&&count| count > 1).count() < LANES { 1 } else { 2 };
        let mut nodes: Vec<usize> =
            (0..panel.counts.len()).filter(|&term| panel.counts[term] >= least).collect();
        nodes.sort_by_key(|&term| Reverse(panel.counts[term]));
        nodes.truncate(max_nodes);
        let (mut places, mut posts) = (vec![None; terms.terms.len()], Lists::default());
        nodes.iter().zip(0..).for_each(|(&term, node)| places[term] = Some(node));
        for &post in &panel.posts {
            posts.values.extend(terms.stems.get(post).iter().filter_map(|used| places[used.term as usize]));
            posts.close();
        }
        Ego { terms: nodes, posts }
    }

    /// The Jaccard distances between the nodes. An edge weighs its positive pointwise mutual
    /// information: on plain counts the distance would only sort words by frequency.
    pub fn distances(&self) -> Arc<Distances> {
        let (mut pairs, mut strengths) = (Vec::new(), vec![0.0; self.terms.len()]);
        for post in self.posts.iter() {
            for (index, &node) in post.iter().enumerate() {
                strengths[usize::from(node)] += (post.len() - 1) as f32;
                pairs.extend(
                    post[..index]
                        .iter()
                        .map(|&other| u32::from(node.max(other)) << 16 | u32::from(node.min(other))),
                );
            }
        }
        pairs.sort_unstable();
        let cells = pairs.chunk_by(u32::eq).filter_map(|run| {
            let (row, column) = ((run[0] >> 16) as u16, run[0] as u16);
            let chance =
                strengths[usize::from(row)] * strengths[usize::from(column)] / (2 * pairs.len()) as f32;
            let change = (STEPS * libm::logf(run.len() as f32 / chance)) as i32;
            (change > 0).then_some(Cell { row, column, change })
        });
        Arc::new(Distances::of(&Weights::sum(self.terms.len(), Edges::sparse(cells.collect()))))
    }

    /// Lets each post's words vote for the clusters that the medoid loop put them in.
    pub fn seeds(&self, terms: &Terms, weights: &[f32], clusters: &Clusters) -> Seeds {
        let cluster = |node: u16| usize::from(clusters.members[usize::from(node)]);
        let vote = |node: u16| terms.terms[self.terms[usize::from(node)]].keyness;
        let mut sizes = vec![0.0_f32; clusters.medoids.len()];
        for (post, weight) in self.posts.iter().zip(weights) {
            post.iter().for_each(|&node| sizes[cluster(node)] += weight * vote(node));
        }
        let mut largest: Vec<usize> = (0..sizes.len()).collect();
        largest.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
        largest.truncate(LANES);
        let mut lanes = vec![None; sizes.len()];
        largest.iter().enumerate().for_each(|(lane, &cluster)| lanes[cluster] = Some(lane));
        let shares = self.posts.iter().map(|post| {
            let mut votes = Lanes::default();
            for &node in post {
                if let Some(lane) = lanes[cluster(node)] {
                    votes.0[lane] += vote(node);
                }
            }
            votes.shares()
        });
        let medoids = largest.iter().map(|&cluster| self.terms[usize::from(clusters.medoids[cluster])]);
        Seeds { medoids: medoids.collect(), shares: shares.collect() }
    }
}
