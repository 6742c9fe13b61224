//! Words to graphs: ego graphs, the PCA filter, weights and Jaccard distances.

pub mod adjacency;
mod distances;
mod ego;
pub mod figures;
mod intersections;
mod kernels;
mod maintained;
pub(crate) mod pairs;
pub mod pca;
mod sample;
#[cfg(test)]
pub(crate) mod tests;
mod weights;

pub use distances::Distances;
pub use ego::{EgoGraph, Nodes};
pub use maintained::Maintained;
pub use sample::{Context, Sample};
pub use weights::{Cell, Edges, Triangle, Weights};
