//! Words to graphs: ego graphs, the PCA filter, weights and Jaccard distances.

mod ego;
pub mod pca;
mod sample;

pub use ego::{Cell, Distances, Edges, EgoGraph, Nodes, Triangle};
pub use sample::{Context, Sample};
