//! Senses and posts to labels, and what the labels add up to.

mod findings;
mod keep;
mod labeller;
mod picture;
mod runs;
mod tally;

pub use findings::{DayCount, Example, LabelRow, Level, SenseScore, TargetFindings};
pub use keep::Keep;
pub use labeller::{Labelled, Labeller, Labelling, merge_scores};
pub use picture::Picture;
pub use runs::{Block, Labels};
pub use tally::Tally;
