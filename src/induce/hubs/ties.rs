//! A target's graph, thinned to its strong ties, and its minimum spanning tree.

use std::cell::OnceCell;

use crate::graph::EgoGraph;
use crate::graph::adjacency::{Adjacency, Link, of_edges};
use crate::induce::groups::Group;

/// Which edges stay.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Thinning {
    /// p1: the fewest posts that have both words.
    pub min_count: u32,
    /// p3: the greatest weight.
    pub max_weight: f64,
}

/// Two words, and the weight of the edge between them: `1 - max(P(a|b), P(b|a))`.
type Edge = (u16, u16, f64);

/// The thinned graph. Its words are numbered from the commonest, and every tie goes to the lesser number.
pub struct Ties {
    /// Each word's node in the ego graph.
    nodes: Vec<u16>,
    frequencies: Vec<f64>,
    links: Adjacency<f64>,
    /// A minimum spanning forest, lightest edge first. Whatever the hubs, their tree needs no other edge.
    forest: Vec<Edge>,
    /// The words with edges by falling PageRank, once that is asked for.
    pub(super) by_pagerank: OnceCell<Vec<u16>>,
}

impl Ties {
    /// Thins a graph whose edges were counted over the same posts as its nodes.
    pub fn new(graph: &EgoGraph, thinning: Thinning) -> Ties {
        let (nodes, counts) = (graph.nodes().by_frequency(), &graph.nodes().counts);
        let mut numbers = vec![0; nodes.len()];
        nodes.iter().zip(0..).for_each(|(&node, number)| numbers[usize::from(node)] = number);
        let mut edges: Vec<Edge> = Vec::new();
        graph.weights().for_each_edge(|row, column, both| {
            if both >= thinning.min_count {
                let (row, column) = (usize::from(row), usize::from(column));
                let rarer = counts[row].min(counts[column]) as f64;
                let weight = (rarer - f64::from(both)) / rarer;
                let (a, b): (u16, u16) = (numbers[row], numbers[column]);
                if weight <= thinning.max_weight {
                    edges.push((a.min(b), a.max(b), weight));
                }
            }
        });
        edges.sort_unstable_by_key(|&(a, b, _)| u32::from(a) << 16 | u32::from(b));
        let links = of_edges(nodes.len(), edges.iter().copied());
        edges.sort_by(|a, b| a.2.total_cmp(&b.2));
        let mut components = Components::new(nodes.len());
        edges.retain(|&(a, b, _)| components.join(a, b));
        let total = counts.iter().sum::<u64>() as f64;
        let frequencies = nodes.iter().map(|&node| counts[usize::from(node)] as f64 / total).collect();
        Ties { nodes, frequencies, links, forest: edges, by_pagerank: OnceCell::new() }
    }

    /// Every word, commonest first.
    pub(super) fn words(&self) -> std::ops::Range<u16> {
        0..self.nodes.len() as u16
    }

    /// A word's share of the occurrences of all the graph's words.
    pub(super) fn frequency(&self, word: u16) -> f64 {
        self.frequencies[usize::from(word)]
    }

    /// A word's edges, to its commonest neighbour first.
    pub(super) fn links(&self, word: u16) -> &[Link<f64>] {
        self.links.get(word.into())
    }

    /// The candidates that are no neighbour of one taken before.
    pub(super) fn apart(&self, candidates: impl Iterator<Item = u16>) -> impl Iterator<Item = u16> {
        let mut barred = vec![false; self.nodes.len()];
        candidates.filter(move |&word| {
            let free = !barred[usize::from(word)];
            if free {
                self.links(word).iter().for_each(|link| barred[usize::from(link.node)] = true);
            }
            free
        })
    }

    /// The minimum spanning tree of the graph with each hub joined to the target at weight 0, less those edges.
    pub(super) fn spanning_tree(&self, hubs: &[u16]) -> Vec<Edge> {
        let mut components = Components::new(self.nodes.len());
        for &hub in hubs {
            components.join(hubs[0], hub);
        }
        self.forest.iter().copied().filter(|&(a, b, _)| components.join(a, b)).collect()
    }

    /// The nodes under each hub in the spanning tree, each scoring `1 / (1 + its distance to the hub)`.
    pub(super) fn trees(&self, hubs: &[u16]) -> Vec<Group> {
        let tree = of_edges(self.nodes.len(), self.spanning_tree(hubs).iter().copied());
        let node = |word: u16| self.nodes[usize::from(word)];
        let below = |&hub: &u16| {
            let (mut members, mut frontier) = (Vec::new(), vec![(hub, hub, 0.0)]);
            while let Some((word, parent, distance)) = frontier.pop() {
                members.push((node(word), (1.0 / (1.0 + distance)) as f32));
                let children = tree.get(word.into()).iter().filter(|link| link.node != parent);
                frontier.extend(children.map(|link| (link.node, word, distance + link.weight)));
            }
            Group { head: node(hub), members }
        };
        hubs.iter().map(below).collect()
    }
}

/// Disjoint sets of words, for Kruskal's algorithm.
struct Components {
    parents: Vec<u16>,
}

impl Components {
    fn new(words: usize) -> Components {
        Components { parents: (0..words as u16).collect() }
    }

    fn root(&mut self, mut word: u16) -> u16 {
        while self.parents[usize::from(word)] != word {
            let grandparent = self.parents[usize::from(self.parents[usize::from(word)])];
            self.parents[usize::from(word)] = grandparent;
            word = grandparent;
        }
        word
    }

    /// Puts two words into one set, and tells whether they were apart.
    fn join(&mut self, a: u16, b: u16) -> bool {
        let (a, b) = (self.root(a), self.root(b));
        self.parents[usize::from(a.max(b))] = a.min(b);
        a != b
    }
}
