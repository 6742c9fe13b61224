//! Senses and posts to labels, and what the labels add up to.

mod block;
mod columns;
mod doubt;
mod examples;
mod findings;
mod groups;
mod keep;
mod labeller;
mod picture;
mod rows;
mod runs;
mod shortlist;
mod table;
mod tally;

pub use block::{Block, Extras};
pub use columns::LabelColumns;
pub use findings::{DayCount, Example, LabelRow, Level, SenseScore, TargetFindings};
pub use groups::{GroupCounts, SenseCount};
pub use keep::Keep;
pub use labeller::{Labelled, Labeller, Labelling, merge_scores};
pub use picture::Picture;
pub use rows::RowLabeller;
pub use runs::{Merge, Run, Runs};
pub use table::{TableSink, TableUpdate};
pub use tally::{Tally, TallyChange};
