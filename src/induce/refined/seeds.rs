//! Micro-senses: the medoid loop on the target's ego graph, as the start of the search for senses.

use std::cmp::Reverse;

use super::lanes::{LANES, Lanes};
use super::panel::Panel;
use super::terms::Terms;
use crate::graph::{Cell, Edges, EgoGraph, Nodes, Sample};
use crate::induce::medoids::Clusters;

/// Edge weights are whole numbers of this many to a nat.
const STEPS: f32 = 8.0;
const SEEDS: usize = 16;
const RANDOM: usize = 0;

/// The terms that are nodes: the panel's commonest stems, in the order of their words.
pub fn nodes(terms: &Terms, panel: &Panel, max_nodes: usize) -> Vec<usize> {
    let mut counts = vec![0_u32; terms.terms.len()];
    panel
        .posts
        .iter()
        .flat_map(|&post| terms.stems.get(post))
        .for_each(|used| counts[used.term as usize] += 1);
    let mut nodes: Vec<usize> = (0..counts.len()).filter(|&term| counts[term] > 0).collect();
    nodes.sort_by_key(|&term| Reverse(counts[term]));
    // A word seen once ties no posts together, but a tiny sample may have no others.
    let repeated = nodes.partition_point(|&term| counts[term] > 1);
    nodes.truncate(repeated.max(LANES).min(max_nodes));
    nodes.sort_unstable_by_key(|&term| terms.terms[term].word);
    nodes
}

/// Each panel post's nodes.
fn node_lists(terms: &Terms, panel: &Panel, nodes: &[usize]) -> Vec<Vec<u16>> {
    let mut places = vec![None; terms.terms.len()];
    nodes.iter().zip(0..).for_each(|(&term, node)| places[term] = Some(node));
    let list =
        |&post: &usize| terms.stems.get(post).iter().filter_map(|used| places[used.term as usize]).collect();
    panel.posts.iter().map(list).collect()
}

/// The graph of `nodes` over the panel's posts. An edge weighs its positive pointwise mutual information.
pub fn ego_graph(sample: &Sample, terms: &Terms, panel: &Panel, nodes: &[usize]) -> EgoGraph {
    let (mut pairs, mut strengths, mut counts) = (Vec::new(), vec![0.0; nodes.len()], vec![0; nodes.len()]);
    for list in node_lists(terms, panel, nodes) {
        for (index, &node) in list.iter().enumerate() {
            counts[usize::from(node)] += 1;
            strengths[usize::from(node)] += (list.len() - 1) as f32;
            pairs.extend(
                list[..index]
                    .iter()
                    .map(|&other| u32::from(node.max(other)) << 16 | u32::from(node.min(other))),
            );
        }
    }
    pairs.sort_unstable();
    let cells = pairs.chunk_by(u32::eq).filter_map(|run| {
        let (row, column) = ((run[0] >> 16) as u16, run[0] as u16);
        let chance = strengths[usize::from(row)] * strengths[usize::from(column)] / (2 * pairs.len()) as f32;
        let change = (STEPS * libm::logf(run.len() as f32 / chance)) as i32;
        (change > 0).then_some(Cell { row, column, change })
    });
    let words = nodes.iter().map(|&term| terms.terms[term].word);
    let nodes = Nodes {
        words: words.clone().map(|word| sample.words[word]).collect(),
        spellings: words.map(|word| sample.spellings.get(word)).collect(),
        counts,
        contexts: panel.posts.len() as u64,
    };
    let mut graph = EgoGraph::new(false);
    graph.update(nodes, vec![Edges::Sparse(cells.collect())]);
    graph
}

/// The largest micro-senses.
pub struct Seeds {
    /// Their medoids, as terms, largest first.
    pub medoids: Vec<usize>,
    /// How each post of the panel divides among them.
    pub shares: Vec<Lanes>,
}

impl Seeds {
    /// Lets each post's words vote for their clusters.
    pub fn new(terms: &Terms, panel: &Panel, nodes: &[usize], clusters: &Clusters) -> Seeds {
        let lists = node_lists(terms, panel, nodes);
        let cluster = |node: u16| usize::from(clusters.members[usize::from(node)]);
        let vote = |node: u16| terms.terms[nodes[usize::from(node)]].keyness;
        let mut sizes = vec![0.0_f32; clusters.medoids.len()];
        for (list, weight) in lists.iter().zip(&panel.weights) {
            list.iter().for_each(|&node| sizes[cluster(node)] += weight * vote(node));
        }
        let mut largest: Vec<usize> = (0..sizes.len()).collect();
        largest.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
        largest.truncate(SEEDS);
        let mut lanes = vec![None; sizes.len()];
        largest.iter().enumerate().for_each(|(lane, &cluster)| lanes[cluster] = Some(lane));
        let mut rng = fastrand::Rng::with_seed(RANDOM as u64);
        let shares = lists.iter().map(|list| {
            let mut votes = Lanes::default();
            if RANDOM > 0 {
                votes.0[rng.usize(..SEEDS.min(lists.len() / 3 + 2))] = 1.0;
                return votes;
            }
            for &node in list {
                if let Some(lane) = lanes[cluster(node)] {
                    votes.0[lane] += vote(node);
                }
            }
            votes.shares()
        });
        let medoids = largest.iter().map(|&cluster| nodes[usize::from(clusters.medoids[cluster])]).collect();
        Seeds { medoids, shares: shares.collect() }
    }
}
