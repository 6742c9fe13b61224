//! Senses to files: labels, senses.json, trends and the report.

mod findings;

pub use findings::*;
