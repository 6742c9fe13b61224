//! Finds the senses of words in archives of posts, and labels every post.
//!
//! Two types do what the `senseflow` command does: a [`Job`] finds senses, and an
//! [`output::Labeller`] labels new text with them.
//!
//! ```
//! use senseflow::Job;
//! use senseflow::output::Labeller;
//!
//! let out = tempfile::tempdir().unwrap();
//! let mut job = Job::new(["jobs/demo/posts.jsonl"]);
//! job.settings.targets.target = vec!["jaguar".into()];
//! job.out = Some(out.path().to_owned());
//! job.run()?;
//!
//! let labeller = Labeller::open(out.path())?;
//! let mut senses = Vec::new();
//! for text in ["the new Jaguar is an electric car", "a jaguar hunts by the river in the rainforest"] {
//!     labeller.worker().label_text(text, |label| senses.push(label.sense))?;
//! }
//! assert_ne!(senses[0], senses[1]);
//! # Ok::<(), senseflow::Error>(())
//! ```
//!
//! The engine, its corpus and the state folder are private. The other modules have the options, results and
//! traits of a job: a method of your own implements [`induce::Method`], and posts in memory [`input::Table`].

#![warn(missing_docs)]

pub mod audit;
mod balance;
#[cfg(feature = "cli")]
pub mod cli;
mod cluster;
pub mod columns;
mod corpus;
mod dataflow;
mod disk;
pub mod encoder;
pub mod error;
pub mod eval;
mod format1;
pub mod generate;
pub mod graph;
#[cfg(test)]
#[path = "../tests/hosts/mod.rs"]
mod hosts;
pub mod induce;
pub mod input;
pub mod job;
pub mod label;
pub mod output;
mod plain_text;
#[cfg(feature = "python")]
mod python;
#[cfg(feature = "cli")]
mod review;
mod scratch;
pub mod senses;
mod store;
mod sync;
mod tables;
pub mod target;
pub mod teach;
mod terminal;
pub mod text;
mod top;
pub mod tune;

pub use error::{Error, Result};
pub use job::{Job, Report};
