//! A target's ego graph: its context words, and the weights between them.

use std::cmp::Reverse;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::{Distances, Edges, Weights};
use crate::columns::{Flat, Strings};
use crate::text::Word;

/// The nodes of an ego graph, sorted by [`Word`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Nodes {
    /// The words.
    pub words: Flat<Word>,
    /// Their spellings, whose bytes break every tie.
    pub spellings: Strings,
    /// How many of the target's distinct posts have each.
    pub counts: Flat<u64>,
}

impl Nodes {
    /// Each node's place when the spellings are sorted by their bytes.
    pub fn ranks(&self) -> Vec<u16> {
        // Leading bytes settle nearly every comparison without a visit to the text.
        let lead = |spelling: &str| {
            let leading = spelling.bytes().chain(std::iter::repeat(0)).take(8);
            leading.fold(0, |lead, byte| lead << 8 | u64::from(byte))
        };
        let mut order: Vec<(u64, usize)> = self.spellings.iter().map(lead).zip(0..).collect();
        order.sort_unstable_by(|a, b| {
            a.0.cmp(&b.0).then_with(|| self.spellings.get(a.1).cmp(self.spellings.get(b.1)))
        });
        let mut ranks = vec![0; order.len()];
        order.iter().enumerate().for_each(|(rank, &(_, node))| ranks[node] = rank as u16);
        ranks
    }

    /// The nodes by falling count, then by their spellings' bytes.
    pub fn by_frequency(&self) -> Vec<u16> {
        let ranks = self.ranks();
        let mut order: Vec<u16> = (0..ranks.len() as u16).collect();
        order.sort_unstable_by_key(|&node| {
            (Reverse(self.counts[usize::from(node)]), ranks[usize::from(node)])
        });
        order
    }

    /// Where each of these nodes stands among `next`, if it does. None if the words are the same.
    pub(super) fn places_in(&self, next: &Nodes) -> Option<Vec<Option<u16>>> {
        if self.words == next.words {
            return None;
        }
        let place = |word| next.words.binary_search(word).ok().map(|node| node as u16);
        Some(self.words.iter().map(place).collect())
    }
}

/// A weighted graph over a target's context words. It never changes, and its copies share their data.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct EgoGraph {
    nodes: Arc<Nodes>,
    weights: Arc<Weights>,
    #[serde(skip)]
    distances: OnceLock<Arc<Distances>>,
}

impl EgoGraph {
    /// The most nodes that a user may ask for. Their distances take 400 MB.
    pub const MAX_NODES: usize = 20_000;

    /// The graph after moving to `nodes` and adding `edges`, which are indexed by the new nodes.
    ///
    /// Nodes that stay keep their edges with each other, and new nodes start with none.
    #[must_use]
    pub fn updated(self, nodes: Arc<Nodes>, mut edges: Edges) -> EgoGraph {
        let size = nodes.words.len();
        edges.add(match self.nodes.places_in(&nodes) {
            Some(places) => self.weights.renumbered(size, &places),
            None => Arc::unwrap_or_clone(self.weights).into_edges(),
        });
        EgoGraph { nodes, weights: Arc::new(Weights::sum(size, edges)), distances: OnceLock::new() }
    }

    /// The same graph, whose distances are known to be these.
    #[must_use]
    pub fn with_distances(&self, distances: Arc<Distances>) -> EgoGraph {
        EgoGraph { distances: distances.into(), ..self.clone() }
    }

    /// Whether its parts agree, as they do unless it was read from a damaged file.
    pub(crate) fn is_consistent(&self) -> bool {
        let Nodes { words, spellings, counts } = &*self.nodes;
        [spellings.len(), counts.len(), self.weights.nodes()] == [words.len(); 3]
            && words.is_sorted_by(|a, b| a < b)
            && self.weights.is_consistent()
    }

    /// The nodes.
    pub fn nodes(&self) -> &Arc<Nodes> {
        &self.nodes
    }

    /// The weights.
    pub fn weights(&self) -> &Weights {
        &self.weights
    }

    /// Every edge of positive weight as `(row, column, weight)` with `column < row`, sorted.
    pub fn edges(&self) -> Vec<(u16, u16, u32)> {
        self.weights.edges()
    }

    /// The distances between the nodes. If they are not known yet, they are computed once.
    pub fn distances(&self) -> Arc<Distances> {
        self.distances.get_or_init(|| Arc::new(Distances::of(&self.weights))).clone()
    }
}
