//! A target's senses under lasting ids, the user's names for them, and the file that saves them.

pub mod matching;
mod names;
mod naming;
mod saved;
pub mod steady;
pub mod taught;

pub use names::Names;
pub(crate) use names::{name_key, same_name};
pub use naming::protect_names;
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
    /// The ids of senses that have split from a named one, each with the id of that one.
    pub heirs: Vec<(u32, u32)>,
    /// What they were found from.
    pub basis: steady::Basis,
    /// The text hashes of the posts to ask the user about first.
    pub first_questions: Vec<u64>,
    /// What the user has taught, if anything.
    pub taught: Option<taught::Taught>,
}

impl Senses {
    /// The same senses with only what labelling needs: no words, and nothing of the posts that they were found in.
    #[must_use]
    pub fn bare(&self) -> Senses {
        let mut bare = Senses { basis: steady::Basis::default(), ..self.clone() };
        bare.model.retain_words(|_| false);
        bare
    }

    /// The id of a label's topic, or 0 if there is none.
    #[inline]
    pub fn topic_id(&self, label: Option<Label>) -> u32 {
        label.and_then(|label| label.topic).map_or(0, |topic| self.topic_ids[topic])
    }
}
