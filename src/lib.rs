//! Finds the senses of words in archives of posts, and labels every post.

pub mod cli;
pub mod cluster;
pub mod columns;
pub mod corpus;
pub mod dataflow;
pub mod error;
pub mod eval;
pub mod generate;
pub mod graph;
pub mod induce;
pub mod input;
pub mod job;
pub mod output;
pub mod store;
pub mod target;
pub mod text;
pub mod tune;

pub use error::{Error, Result};
pub use job::{Job, Report};
