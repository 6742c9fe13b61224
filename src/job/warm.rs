//! What one update leaves in memory for the next, so that `review` can follow an answer at once.

use std::sync::Arc;

use crate::dataflow::KeptThesaurus;
use crate::encoder::Encoder;

/// The encoder and the thesaurus of an earlier job on the same state. The default has neither.
#[derive(Clone, Default)]
pub struct Warm {
    pub(super) model: Option<Arc<Encoder>>,
    pub(super) thesaurus: KeptThesaurus,
    /// The commit whose posts the thesaurus was counted over.
    pub(super) commit: Option<u64>,
}

impl Warm {
    /// The thesaurus for a state that is at this `commit`. It is empty if another job has committed since.
    pub(super) fn thesaurus_at(&self, commit: Option<u64>) -> KeptThesaurus {
        if commit.is_some() && commit == self.commit {
            self.thesaurus.clone()
        } else {
            KeptThesaurus::default()
        }
    }
}
