//! A target's model.

pub use crate::induce::Model;
