//! A target's senses under lasting ids, the user's names for them, and the file that saves them.

pub mod matching;
mod names;
mod saved;

pub use names::Names;
pub(crate) use names::same_but_for_case;
pub use saved::SavedModel;
use serde::{Deserialize, Serialize};

use crate::induce::Model;
use crate::target::Target;

/// A target's model with the ids that its senses go by.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Senses {
    /// The target.
    pub target: Target,
    /// Its model.
    pub model: Model,
    /// The id of each of the model's senses, from 1.
    pub ids: Vec<u32>,
    /// The least id never yet used for this target.
    pub next_id: u32,
}

/// What a sense with these words is called until the user names it.
pub(crate) fn default_name(words: &[(String, f32)]) -> String {
    words.iter().take(3).map(|(word, _)| word.as_str()).collect::<Vec<_>>().join(", ")
}
