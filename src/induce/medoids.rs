//! Algorithm 1 of Cecchini et al., one pass at a time.

use crate::graph::EgoGraph;

/// Words with distances between them, and the loop's settings.
pub struct Space {}

/// The state of the loop between passes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Clusters {
    /// Each cluster's medoid, as a node.
    pub medoids: Vec<u16>,
    /// Each node's cluster, as an index into `medoids`. Empty before the first pass.
    pub members: Vec<u16>,
    /// The passes made.
    pub passes: u32,
    /// Whether the medoids stood still, or the passes reached their bound.
    pub done: bool,
}

impl Space {
    /// The nodes of `graph` under the weighted Jaccard distance.
    pub fn new(_graph: &mut EgoGraph, _sigma: f64, _maxiter: u32) -> Space {
        todo!()
    }

    /// The state before the first pass.
    pub fn start(&self) -> Clusters {
        todo!()
    }

    /// The state after one more pass.
    pub fn pass(&self, _clusters: &Clusters) -> Clusters {
        todo!()
    }
}
