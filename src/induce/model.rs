//! A target's senses, and how a post is given one.

use serde::{Deserialize, Serialize};

use super::{Votes, refined};
use crate::graph::Context;

/// A finer cluster inside a sense.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Part {
    /// Its words and their weights, heaviest first.
    pub words: Vec<(String, f32)>,
    /// Its share of the sense.
    pub share: f32,
}

/// What a method says about one sense.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sense {
    /// Up to twenty words and their weights in (0, 1], the most telling first. The first few name the sense.
    pub words: Vec<(String, f32)>,
    /// The medoids or hubs that it grew from.
    pub medoids: Vec<String>,
    /// Its finer clusters, largest first.
    pub parts: Vec<Part>,
}

impl Sense {
    /// The most words that describe one.
    pub(super) const MAX_WORDS: usize = 20;
}

/// The sense that a model gives a post.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Label {
    /// An index into [`Model::senses`].
    pub sense: usize,
    /// From 0 to 1; labels with more are more often right.
    pub confidence: f32,
    /// How well the post stands for its sense, for choosing examples: more is better.
    pub typicality: f32,
}

/// How each kind of model weighs a context.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Scorer {
    /// The default method's.
    Refined(refined::Scorer),
    /// Every other method's.
    Votes(Votes),
}

/// A target's senses. It is serialised with bincode, and equal models give equal bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    /// The senses, in an order that depends only on the evidence.
    pub senses: Vec<Sense>,
    /// Why there is one sense or none, and what to try.
    pub note: Option<String>,
    /// What labels posts.
    pub scorer: Scorer,
}

impl Model {
    /// A model that labels nothing, for this reason.
    pub(crate) fn without_senses(note: String) -> Model {
        Model { senses: Vec::new(), note: Some(note), scorer: Scorer::Refined(refined::Scorer::default()) }
    }

    /// The post's sense, or none if it gives no evidence. Leaves in `scores` a score of 0 or more for each sense.
    pub fn label(&self, context: Context<'_>, scores: &mut Vec<f32>) -> Option<Label> {
        match &self.scorer {
            Scorer::Refined(scorer) => scorer.label(context, scores),
            Scorer::Votes(votes) => votes.label(context, scores),
        }
    }

    /// Reads the model's tables in order, which brings them into the cache sooner than many scattered look-ups.
    pub fn warm(&self) {
        if let Scorer::Refined(scorer) = &self.scorer {
            scorer.warm();
        }
    }

    /// How much each token of the context, by position, speaks for `sense`; tokens that say nothing are left out.
    pub fn explain(&self, context: Context<'_>, sense: usize) -> Vec<(usize, f32)> {
        match &self.scorer {
            Scorer::Refined(scorer) => scorer.explain(context, sense),
            Scorer::Votes(votes) => votes.explain(context, sense),
        }
    }
}
