//! A model that has gained senses since it was fitted.
//!
//! A later model is asked first, but only about the senses that it added. Every other post keeps
//! exactly the label that the earlier model gives it.

use serde::{Deserialize, Serialize};

use super::{Label, Model, Scorer, Topic};
use crate::encoder::Vectors;
use crate::graph::Context;

/// An added sense takes only the posts that the later model gives it with at least this confidence.
const LEAST_CONFIDENCE: f32 = 0.5;

/// Labels posts by two models.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grown {
    earlier: Scorer,
    later: Scorer,
    /// For each sense and topic of the later model, its place in the grown one, if it was added.
    senses: Vec<Option<usize>>,
    topics: Vec<Option<usize>>,
    /// How many senses the grown model has.
    all_senses: usize,
}

impl Model {
    /// This model with the `added` senses of `later`, and their topics, after its own.
    #[must_use]
    pub fn grown(&self, later: Model, added: &[usize]) -> Model {
        let (mut all_senses, mut all_topics) = (self.senses.clone(), self.topics.clone());
        let (mut senses, mut topics) = (vec![None; later.senses.len()], vec![None; later.topics.len()]);
        for &sense in added {
            senses[sense] = Some(all_senses.len());
            all_senses.push(later.senses[sense].clone());
        }
        for (place, topic) in topics.iter_mut().zip(later.topics) {
            if let Some(sense) = senses[topic.sense] {
                *place = Some(all_topics.len());
                all_topics.push(Topic { sense, ..topic });
            }
        }
        let grown = Grown {
            earlier: self.scorer.clone(),
            later: later.scorer,
            senses,
            topics,
            all_senses: all_senses.len(),
        };
        let scorer = Scorer::Grown(Box::new(grown));
        Model { senses: all_senses, topics: all_topics, ambiguity: later.ambiguity, note: None, scorer }
    }

    /// How often it has grown since it was fitted. Each time makes labelling slower by one model.
    pub fn growths(&self) -> usize {
        let layers = std::iter::successors(Some(&self.scorer), |scorer| match scorer {
            Scorer::Grown(grown) => Some(&grown.earlier),
            _ => None,
        });
        layers.count() - 1
    }
}

impl Grown {
    /// The earlier scorer and the later.
    pub(super) fn scorers(&self) -> [&Scorer; 2] {
        [&self.earlier, &self.later]
    }

    /// See [`Model::label_with`].
    pub fn label(
        &self,
        context: Context<'_>,
        vectors: Option<&Vectors>,
        scores: &mut Vec<f32>,
    ) -> Option<Label> {
        if let Some(label) = self.later.label(context, vectors, scores)
            && let Some(sense) = self.senses[label.sense]
            && label.confidence >= LEAST_CONFIDENCE
        {
            let score = scores[label.sense];
            scores.clear();
            scores.resize(self.all_senses, 0.0);
            scores[sense] = score;
            return Some(Label { sense, topic: label.topic.and_then(|topic| self.topics[topic]), ..label });
        }
        let label = self.earlier.label(context, vectors, scores);
        scores.resize(self.all_senses, 0.0);
        label
    }

    /// See [`Model::explain`].
    pub fn explain(&self, context: Context<'_>, sense: usize) -> Vec<(usize, f32)> {
        match self.senses.iter().position(|added| *added == Some(sense)) {
            Some(sense) => self.later.explain(context, sense),
            None => self.earlier.explain(context, sense),
        }
    }
}
