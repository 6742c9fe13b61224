//! Senses to files: labels, senses.json, trends and the report.

pub mod escape;
mod findings;
mod labels;
pub mod matching;
mod model_file;
mod names;
mod options;
mod picture;
mod results;
pub mod senses_file;
mod staged;
mod table;

pub use findings::*;
pub use labels::{LabelEncoder, LabelWriter};
pub use model_file::SavedModel;
pub use names::Names;
pub use options::{LabelFormat, OutputOptions, Period};
pub use picture::Picture;
pub use results::Results;
pub use staged::Staged;
pub use table::closing_table;
