//! A target's ego graph, kept current under changes to its nodes and edges.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use crate::columns::{Flat, Strings};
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
    /// How many distinct posts of the target were counted.
    pub contexts: u64,
}

/// A change to the weight of the edge between nodes `row` and `column`, with `column < row`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Cell {
    /// The later node.
    pub row: u16,
    /// The earlier node.
    pub column: u16,
    /// What is added to the weight.
    pub change: i32,
}

/// Weights for every pair of nodes: row `r` has columns `0..r` and starts at `r * (r - 1) / 2`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Triangle {
    /// Each weight, clamped at 255.
    pub clamped: Flat<u8>,
    /// What the clamping left out.
    pub excess: Flat<Cell>,
}

/// What one worker adds to a graph's weights.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Edges {
    /// Counts for all pairs.
    Dense(Triangle),
    /// Changes to some pairs, in any order; a pair may occur more than once.
    Sparse(Flat<Cell>),
}

/// All Jaccard distances between a graph's nodes, in fixed point.
#[derive(Clone, Debug)]
pub struct Distances {}

/// A weighted graph over a target's context words.
pub struct EgoGraph {}

impl EgoGraph {
    /// An empty graph. A `resident` one keeps its intersections, so that small changes are cheap.
    pub fn new(_resident: bool) -> Self {
        todo!()
    }

    /// Moves to `nodes`, then adds `edges`, which are indexed by the new nodes.
    ///
    /// Nodes that stay keep their edges with each other; new nodes start with none.
    pub fn update(&mut self, _nodes: Nodes, _edges: Vec<Edges>) {
        todo!()
    }

    /// The nodes.
    pub fn nodes(&self) -> &Nodes {
        todo!()
    }

    /// Every edge of positive weight as `(row, column, weight)` with `column < row`, sorted.
    pub fn edges(&self) -> Vec<(u16, u16, u32)> {
        todo!()
    }

    /// The current distances.
    pub fn distances(&mut self) -> Arc<Distances> {
        todo!()
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        todo!()
    }
}
