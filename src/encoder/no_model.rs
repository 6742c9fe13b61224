//! What stands for `model` in a build without the feature `encoder`.

use super::{Embedding, ModelId, Passage};
use crate::{Error, Result};

/// A model, of which this build can have none.
pub enum Encoder {}

#[allow(missing_docs, reason = "they are documented where they do something")]
impl Encoder {
    pub fn open(model: &str, _shows_progress: bool) -> Result<Encoder> {
        Err(Error::Usage(format!(
            "this build cannot run the model {model}; install senseflow again without --no-default-features"
        )))
    }

    pub fn id(&self) -> &ModelId {
        match *self {}
    }

    pub fn width(&self) -> usize {
        match *self {}
    }

    pub fn memory(&self, _threads: usize) -> usize {
        match *self {}
    }

    pub fn embed(&self, _passages: &[&Passage]) -> Result<Vec<Embedding>> {
        match *self {}
    }
}
