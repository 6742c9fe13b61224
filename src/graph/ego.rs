//! A target's ego graph, kept current under changes to its nodes and edges.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::sync::Arc;

use super::maintained::Maintained;
use super::{Distances, Edges, Weights};
use crate::columns::Strings;
use crate::text::Word;

/// The nodes of an ego graph, sorted by [`Word`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Nodes {
    /// The words.
    pub words: Vec<Word>,
    /// Their spellings, whose bytes break every tie.
    pub spellings: Strings,
    /// How many of the target's distinct posts have each.
    pub counts: Vec<u64>,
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

    /// Where each of these nodes stands among `next`, if it does.
    fn places_in(&self, next: &Nodes) -> Vec<Option<u16>> {
        self.words.iter().map(|word| next.words.binary_search(word).ok().map(|node| node as u16)).collect()
    }
}

/// How a graph holds its weights.
#[derive(Clone)]
enum Held {
    /// Compactly; distances are computed afresh.
    Counted(Weights),
    /// Beside their intersections, which small changes adjust.
    Maintained(Maintained),
}

/// A weighted graph over a target's context words.
#[derive(Clone)]
pub struct EgoGraph {
    nodes: Nodes,
    held: Held,
    resident: bool,
    /// A resident graph's distances, until the next update.
    distances: Option<Arc<Distances>>,
}

impl EgoGraph {
    /// The most nodes that a user may ask for. Their distances take 400 MB.
    pub const MAX_NODES: usize = 20_000;

    /// An empty graph. A `resident` one keeps its intersections, so that small changes are cheap.
    pub fn new(resident: bool) -> Self {
        let held = Held::Counted(Weights::default());
        EgoGraph { nodes: Nodes::default(), held, resident, distances: None }
    }

    /// A copy that is resident, and so computes its distances once however often they are asked for.
    pub fn to_resident(&self) -> Self {
        EgoGraph { resident: true, ..self.clone() }
    }

    /// Moves to `nodes`, then adds `edges`, which are indexed by the new nodes.
    ///
    /// Nodes that stay keep their edges with each other; new nodes start with none.
    pub fn update(&mut self, nodes: Nodes, mut edges: Vec<Edges>) {
        let places = (nodes.words != self.nodes.words).then(|| self.nodes.places_in(&nodes));
        let size = nodes.words.len();
        self.nodes = nodes;
        self.distances = None;
        let weights = match &mut self.held {
            Held::Counted(weights) => std::mem::take(weights),
            Held::Maintained(maintained) => {
                if maintained.absorb(size, places.as_deref(), &edges) {
                    return;
                }
                maintained.weights()
            }
        };
        edges.push(match places {
            Some(places) => weights.renumbered(&places),
            None => weights.into_edges(),
        });
        self.held = Held::Counted(Weights::sum(size, edges));
    }

    /// The nodes.
    pub fn nodes(&self) -> &Nodes {
        &self.nodes
    }

    /// The weights.
    pub fn weights(&self) -> Cow<'_, Weights> {
        match &self.held {
            Held::Counted(weights) => Cow::Borrowed(weights),
            Held::Maintained(maintained) => Cow::Owned(maintained.weights()),
        }
    }

    /// Every edge of positive weight as `(row, column, weight)` with `column < row`, sorted.
    pub fn edges(&self) -> Vec<(u16, u16, u32)> {
        self.weights().edges()
    }

    /// The current distances.
    pub fn distances(&mut self) -> Arc<Distances> {
        if let Some(distances) = &self.distances {
            return distances.clone();
        }
        if let (true, Held::Counted(weights)) = (self.resident, &self.held)
            && let Some(maintained) = Maintained::new(weights)
        {
            self.held = Held::Maintained(maintained);
        }
        let distances = Arc::new(match &self.held {
            Held::Counted(weights) => Distances::of(weights),
            Held::Maintained(maintained) => maintained.distances(),
        });
        self.distances = self.resident.then(|| distances.clone());
        distances
    }
}
