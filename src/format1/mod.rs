//! Reads what the first release stored.
//!
//! bincode does not describe its fields, so each type that has changed since is frozen here as it
//! was, beside its conversion to today's.

mod model;
mod names;
mod words;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;

use crate::senses;

#[derive(Deserialize)]
struct Senses {
    target: words::Target,
    model: model::Model,
    ids: Vec<u32>,
    next_id: u32,
}

impl Senses {
    fn convert(self) -> Arc<senses::Senses> {
        let Senses { target, model, ids, next_id } = self;
        // Each topic is a whole sense, and takes its id.
        let model = crate::induce::Model::from(model);
        let topic_ids = ids.iter().copied().take(model.topics.len()).collect();
        Arc::new(senses::Senses {
            target: target.into(),
            model,
            ids,
            next_id,
            topic_ids,
            next_topic_id: next_id,
            heirs: Vec::new(),
            basis: Default::default(),
            first_questions: Vec::new(),
            taught: None,
        })
    }
}

#[derive(Deserialize)]
struct SavedModel {
    reading: words::Reading,
    target_column: Option<String>,
    names: names::Names,
    senses: Vec<Senses>,
}

/// The body of a model.bin.
pub fn saved_model(bytes: &[u8]) -> bincode::Result<senses::SavedModel> {
    let SavedModel { reading, target_column, names, senses } = bincode::deserialize(bytes)?;
    let senses = senses.into_iter().map(Senses::convert).collect();
    Ok(senses::SavedModel { reading: reading.into(), target_column, names, senses, dormant: Vec::new() })
}

/// A state's senses, by the name of their target.
pub fn stored_senses(bytes: &[u8]) -> bincode::Result<BTreeMap<String, Arc<senses::Senses>>> {
    let stored: BTreeMap<String, Senses> = bincode::deserialize(bytes)?;
    Ok(stored.into_iter().map(|(name, senses)| (name, senses.convert())).collect())
}
