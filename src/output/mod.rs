//! Senses to files: labels, senses.json, trends and the report.

mod calendar;
mod closing;
mod destination;
pub mod escape;
mod findings;
pub mod graph;
mod labeller;
mod labels;
pub mod matching;
mod model_file;
mod names;
mod options;
mod picture;
mod ranking;
mod report;
mod results;
pub mod senses_file;
mod shift;
mod staged;
mod tables;

pub use closing::closing_table;
pub use destination::Destination;
pub use findings::*;
pub use labeller::{Keep, LabelStream, Labelled, Labeller, Labelling, Streamed, merge_scores};
pub use labels::{LabelEncoder, LabelWriter};
pub use model_file::SavedModel;
pub use names::Names;
pub use options::{LabelFormat, OutputOptions, Period};
pub use picture::Picture;
pub use results::Results;
pub use staged::Staged;
