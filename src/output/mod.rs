//! Senses to files: labels, senses.json, trends and the report.

mod advice;
mod calendar;
mod closing;
mod destination;
pub mod escape;
pub mod graph;
mod groups;
mod labels;
mod options;
mod ranking;
pub mod report;
mod results;
pub mod senses_file;
mod shift;
mod staged;
mod stream;
mod tables;

pub use closing::closing_table;
pub use destination::Destination;
pub use groups::GROUP_FILES;
#[cfg(feature = "python")]
pub(crate) use labels::encoder::push_scores;
pub use labels::{LabelEncoder, LabelWriter};
pub use options::{LabelFormat, OutputOptions, Period};
pub use ranking::Ranking;
pub use results::Results;
pub use staged::{Files, MemoryFolder, Staged};
#[cfg(feature = "python")]
pub(crate) use stream::explanation;
pub use stream::{LabelStream, Streamed};

pub use crate::label::Labeller;
