//! A small pretrained model that says how a word is used in one post.
//!
//! A [`Passage`] is cut into pieces (`pieces`) and goes through a BERT network (`network`), whose files
//! come from a folder or from the Hugging Face Hub (`hub`). The result is kept as [`Vectors`], in a
//! [`VectorStore`] so that no text is encoded twice. A build without the feature `encoder` has all the
//! types, and no model can be opened.

#[cfg(feature = "encoder")]
mod hub;
#[cfg_attr(not(feature = "encoder"), path = "no_model.rs")]
mod model;
#[cfg(feature = "encoder")]
mod network;
mod passage;
#[cfg(feature = "encoder")]
mod pieces;
mod store;
mod vectors;

pub use model::Encoder;
#[cfg(feature = "encoder")]
pub use network::Precision;
pub use passage::Passage;
use serde::{Deserialize, Serialize};
pub use store::{StoredVectors, VectorStore};
pub use vectors::{Embedding, Vectors};

/// Exactly which model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelId {
    /// Its name on the Hugging Face Hub, or its folder.
    pub name: String,
    /// Its commit on the Hub.
    pub revision: Option<String>,
    /// A hash of its three files.
    pub fingerprint: String,
}

impl std::fmt::Display for ModelId {
    /// Writes what `--encoder` takes to open this very model.
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.revision {
            Some(revision) => write!(out, "{}@{revision}", self.name),
            None => write!(out, "{}", self.name),
        }
    }
}
