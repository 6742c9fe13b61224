//! A small pretrained model that says how a word is used in one post.
//!
//! A [`Passage`] is cut into pieces (`pieces`) and goes through a BERT network (`network`), whose files
//! come from a folder or from the Hugging Face Hub (`hub`). The result is kept as [`Vectors`], in a
//! [`VectorStore`] so that no text is encoded twice. A build without the feature `encoder` has all the
//! types, and no model can be opened.

mod cached;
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

pub use cached::CachedEncoder;
pub use model::Encoder;
#[cfg(feature = "encoder")]
pub use network::Precision;
pub use passage::Passage;
use serde::{Deserialize, Serialize};
pub use store::{StoredVectors, VectorStore};
pub use vectors::{Embedding, Vectors};

use crate::{Error, Result};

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

impl ModelId {
    /// Fails unless `given` has the same files as this model, which some senses were found with.
    pub fn require_same(&self, given: &ModelId) -> Result<()> {
        if self.fingerprint == given.fingerprint {
            return Ok(());
        }
        let now = if self.name == given.name && self.revision == given.revision {
            "whose files have changed since".to_owned()
        } else {
            format!("and {given} is another")
        };
        Err(Error::Failed(format!(
            "the senses were found with the model {self}, {now}; give --encoder a copy of that model as it was"
        )))
    }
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
