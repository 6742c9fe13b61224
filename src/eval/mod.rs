//! Measures of how well labels agree with gold senses.
//!
//! The measures are plain functions over numbered senses and clusters. [`Gold`] and [`Labels`] read
//! files into those numbers, and a [`Report`] applies every measure to every target.

mod by_sense;
mod entries;
mod gold;
mod labels;
mod mapping;
mod report;
mod scores;
mod table;

pub use gold::{Fold, Gold, GoldTarget, Instance, Split};
pub use labels::{Counts, Labels};
pub use mapping::{Example, local_accuracy, mcnemar, supervised_hits};
pub use report::Report;
pub use table::Table;
