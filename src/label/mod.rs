//! Senses and segments to labels: each post is labelled where it lies, and the rows are merged at a writer.

mod rows;
mod runs;
mod tally;

pub use rows::RowLabeller;
pub use runs::{Block, Labels};
pub use tally::Tally;
