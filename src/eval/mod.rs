//! Measures of how well labels agree with gold senses.

mod mapping;
mod table;

pub use mapping::{Example, local_accuracy, mcnemar, supervised_hits};
pub use table::Table;
