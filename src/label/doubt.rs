//! Labels a post by its words, and asks the encoder if they leave doubt.

use crate::Result;
use crate::encoder::{CachedEncoder, Passage};
use crate::graph::Context;
use crate::induce::{Label, Model};

/// As [`Model::label`], but with the vectors of the post's `text` if the model needs them and there is an `encoder`.
#[inline]
pub fn label_post<'a>(
    model: &Model,
    encoder: Option<&CachedEncoder>,
    context: Context<'_>,
    text: impl FnOnce() -> Result<&'a str>,
    scores: &mut Vec<f32>,
) -> Result<Option<Label>> {
    if let Some(encoder) = encoder
        && model.needs_vectors(context)
    {
        let vectors = encoder.vectors(&[Passage::of_post(text()?, context.tokens)])?;
        return Ok(model.label_with(context, &vectors[0], scores));
    }
    Ok(model.label(context, scores))
}
