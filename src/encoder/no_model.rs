//! What stands for `model` in a build without the feature `encoder`.

use super::{Embedding, ModelId, Passage};
use crate::{Error, Result};

/// A model, of which this build can open none.
pub struct Encoder(ModelId);

#[allow(missing_docs, reason = "they are documented where they do something")]
impl Encoder {
    pub fn open(model: &str, _shows_progress: bool) -> Result<Encoder> {
        Err(Error::Usage(format!(
            "this build cannot run the model {model}; install senseflow again with the feature `encoder`"
        )))
    }

    pub fn id(&self) -> &ModelId {
        &self.0
    }

    pub fn width(&self) -> usize {
        0
    }

    pub fn memory(&self, _threads: usize) -> usize {
        0
    }

    pub fn embed(&self, _passages: &[&Passage]) -> Result<Vec<Embedding>> {
        unreachable!("no model can be opened")
    }
}
