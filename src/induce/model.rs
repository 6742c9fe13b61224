//! A target's senses, and how a post is given one.

use serde::{Deserialize, Serialize};

use super::grown::Grown;
use super::{Votes, refined, taught};
use crate::encoder::{ModelId, Vectors};
use crate::graph::Context;

/// What a group of posts is about. It lies within one sense.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Topic {
    /// Its sense, as an index into [`Model::senses`].
    pub sense: usize,
    /// Its words and their weights in (0, 1], the most telling first.
    pub words: Vec<(String, f32)>,
    /// The name or fixed phrase, such as "harrison ford", that most of its posts have the target in.
    pub phrase: Option<String>,
}

impl Topic {
    /// What it is called.
    pub fn name(&self) -> String {
        self.phrase.clone().unwrap_or_else(|| default_name(&self.words))
    }
}

/// One meaning of a target: a dictionary entry, a person, a firm or a place.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sense {
    /// Up to twenty words and their weights in (0, 1], the most telling first.
    pub words: Vec<(String, f32)>,
    /// The medoids or hubs that it grew from.
    pub medoids: Vec<String>,
    /// The name or fixed phrase, such as "harrison ford", that most of its posts have the target in.
    pub phrase: Option<String>,
    /// Whether it is no meaning, but the rare and unrelated uses that fit no other sense.
    pub mixed: bool,
    /// Whether the target is written as a name in it: with a capital, even inside a sentence.
    pub proper: bool,
}

impl Sense {
    /// The most words that describe one.
    pub(super) const MAX_WORDS: usize = 20;

    /// What it is called until the user names it.
    pub fn name(&self) -> String {
        if self.mixed {
            return "mixed uses".to_owned();
        }
        self.phrase.clone().unwrap_or_else(|| default_name(&self.words))
    }
}

/// What a sense or a topic with these words is called, if it has no better name.
pub(crate) fn default_name(words: &[(String, f32)]) -> String {
    words.iter().take(3).map(|(word, _)| word.as_str()).collect::<Vec<_>>().join(", ")
}

/// The sense and the topic that a model gives a post.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Label {
    /// An index into [`Model::senses`].
    pub sense: usize,
    /// An index into [`Model::topics`], if the model has topics.
    pub topic: Option<usize>,
    /// From 0 to 1; labels with more have the right sense more often.
    pub confidence: f32,
    /// How well the post stands for its sense, for choosing examples: more is better.
    pub typicality: f32,
}

/// How each kind of model weighs a context.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(clippy::large_enum_variant, reason = "there is one a target, and the large one is the usual one")]
pub enum Scorer {
    /// The default method's.
    Refined(refined::Scorer),
    /// Every other method's.
    Votes(Votes),
    /// That of a model which has gained senses.
    Grown(Box<Grown>),
    /// That of a model that the user has taught.
    Taught(Box<taught::Scorer>),
}

impl Scorer {
    pub(super) fn label(
        &self,
        context: Context<'_>,
        vectors: Option<&Vectors>,
        scores: &mut Vec<f32>,
    ) -> Option<Label> {
        match self {
            Scorer::Refined(scorer) => match vectors {
                Some(vectors) if scorer.needs_vectors(context) => scorer.label_with(context, vectors, scores),
                _ => scorer.label(context, scores),
            },
            Scorer::Votes(votes) => votes.label(context, scores),
            Scorer::Grown(grown) => grown.label(context, vectors, scores),
            Scorer::Taught(scorer) => scorer.label(context, vectors, scores),
        }
    }

    fn encoder(&self) -> Option<&ModelId> {
        match self {
            Scorer::Refined(scorer) => scorer.encoder(),
            Scorer::Votes(_) => None,
            Scorer::Grown(grown) => grown.scorers().into_iter().find_map(Scorer::encoder),
            Scorer::Taught(scorer) => scorer.found.encoder(),
        }
    }

    fn needs_vectors(&self, context: Context<'_>) -> bool {
        match self {
            Scorer::Refined(scorer) => scorer.needs_vectors(context),
            Scorer::Votes(_) => false,
            Scorer::Grown(grown) => grown.scorers().iter().any(|scorer| scorer.needs_vectors(context)),
            Scorer::Taught(scorer) => scorer.needs_vectors(context),
        }
    }

    pub(super) fn explain(&self, context: Context<'_>, sense: usize) -> Vec<(usize, f32)> {
        match self {
            Scorer::Refined(scorer) => scorer.explain(context, sense),
            Scorer::Votes(votes) => votes.explain(context, sense),
            Scorer::Grown(grown) => grown.explain(context, sense),
            Scorer::Taught(scorer) => scorer.explain(context, sense),
        }
    }
}

/// A target's senses. It is serialised with bincode, and equal models give equal bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    /// The senses, in an order that depends only on the evidence.
    pub senses: Vec<Sense>,
    /// The topics of all senses. Only the default method finds any, and it gives each sense at least one.
    pub topics: Vec<Topic>,
    /// The chance that two of the target's posts have different meanings, if the method can judge it.
    /// It counts divisions by how sure they are, those that were not made too.
    pub ambiguity: Option<f32>,
    /// Why there is one sense or none, and what to try.
    pub note: Option<String>,
    /// What labels posts.
    pub scorer: Scorer,
}

impl Model {
    /// A model that labels nothing, for this reason.
    pub(crate) fn without_senses(note: String) -> Model {
        let scorer = Scorer::Refined(refined::Scorer::default());
        Model { senses: Vec::new(), topics: Vec::new(), ambiguity: None, note: Some(note), scorer }
    }

    /// The post's sense, or none if it gives no evidence or fits no sense.
    /// Leaves in `scores` a score of 0 or more for each sense.
    pub fn label(&self, context: Context<'_>, scores: &mut Vec<f32>) -> Option<Label> {
        self.scorer.label(context, None, scores)
    }

    /// The model as it was found, before any teaching.
    pub fn untaught(&self) -> &Model {
        match &self.scorer {
            Scorer::Taught(scorer) => &scorer.found,
            _ => self,
        }
    }

    /// Leaves only some of the words that describe its senses and topics. It labels as before.
    pub fn retain_words(&mut self, stays: impl Fn(&str) -> bool) {
        let stays = |phrase: &str| phrase.split(' ').all(&stays);
        let senses = self.senses.iter_mut().map(|sense| {
            sense.medoids.retain(|word| stays(word));
            (&mut sense.words, &mut sense.phrase)
        });
        for (words, phrase) in
            senses.chain(self.topics.iter_mut().map(|topic| (&mut topic.words, &mut topic.phrase)))
        {
            words.retain(|(word, _)| stays(word));
            phrase.take_if(|phrase| !stays(phrase));
        }
    }

    /// The encoder whose vectors it reads, if any.
    pub fn encoder(&self) -> Option<&ModelId> {
        self.scorer.encoder()
    }

    /// Whether the post's words leave so much doubt that it should be labelled by [`Model::label_with`].
    pub fn needs_vectors(&self, context: Context<'_>) -> bool {
        self.scorer.needs_vectors(context)
    }

    /// As [`Model::label`], with the post's vectors from the model's [encoder](Model::encoder) too.
    pub fn label_with(
        &self,
        context: Context<'_>,
        vectors: &Vectors,
        scores: &mut Vec<f32>,
    ) -> Option<Label> {
        self.scorer.label(context, Some(vectors), scores)
    }

    /// Reads the model's tables in order, which brings them into the cache sooner than many scattered look-ups.
    pub fn warm(&self) {
        match &self.scorer {
            Scorer::Refined(scorer) => scorer.warm(),
            Scorer::Votes(votes) => votes.warm(),
            _ => {}
        }
    }

    /// How much each token of the context, by position, speaks for `sense`; tokens that say nothing are left out.
    pub fn explain(&self, context: Context<'_>, sense: usize) -> Vec<(usize, f32)> {
        self.scorer.explain(context, sense)
    }
}
