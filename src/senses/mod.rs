//! A target's senses under lasting ids, the user's names for them, and the file that saves them.

pub mod matching;
mod names;
mod saved;

pub use names::Names;
pub(crate) use names::same_but_for_case;
pub use saved::SavedModel;
use serde::{Deserialize, Serialize};

pub(crate) use crate::induce::default_name;
use crate::induce::{Label, Model};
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
    /// The id of each of the model's topics, from 1. Topics are numbered apart from senses.
    pub topic_ids: Vec<u32>,
    /// The least id never yet used for a topic of this target.
    pub next_topic_id: u32,
}

impl Senses {
    /// The id of a label's topic, or 0 if there is none.
    #[inline]
    pub fn topic_id(&self, label: Option<Label>) -> u32 {
        label.and_then(|label| label.topic).map_or(0, |topic| self.topic_ids[topic])
    }
}
