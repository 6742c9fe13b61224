//! Labels posts with taught senses.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::constraints::Constraints;
use super::spread::LEAST_ALLOWED;
use super::table::Table;
use crate::encoder::Vectors;
use crate::graph::Context;
use crate::induce::refined::cues::Role;
use crate::induce::{Label, Model};

/// With an encoder, a post is encoded unless its words give one class this probability.
const SURE: f32 = 0.9;

/// Gives a post its class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Classifier {
    pub table: Table,
    /// With an encoder, the table for the posts whose words leave doubt.
    pub encoded: Option<Table>,
    pub constraints: Constraints,
    /// Whether each class can be given. One that no post of the course has cannot.
    pub in_use: Vec<bool>,
}

impl Classifier {
    /// The class of a post that has this label under the found model. Leaves each class's probability in `shares`.
    pub fn classify(
        &self,
        context: Context<'_>,
        found: Option<Label>,
        vectors: Option<&Vectors>,
        shares: &mut Vec<f32>,
    ) -> Option<usize> {
        let is_sure = self.read_words(context, found, shares);
        if let (false, Some(table), Some(_)) = (is_sure, &self.encoded, vectors) {
            table.probabilities(table.features(context, found, vectors), shares);
        }
        let ruling = self.constraints.ruling(context, found.and_then(|label| label.topic));
        for (class, share) in shares.iter_mut().enumerate() {
            if !self.in_use[class] || !ruling.allows(class) {
                *share = 0.0;
            }
        }
        let allowed: f32 = shares.iter().sum();
        let is_word = |role: Role| matches!(role, Role::Context | Role::Before | Role::After);
        let has_evidence = found.is_some() || self.table.known_cues(context).any(|(cue, _)| is_word(cue.1));
        if ruling.required.is_empty() && (allowed < LEAST_ALLOWED || !has_evidence) {
            return None;
        }
        shares.iter_mut().for_each(|share| *share /= allowed);
        (0..shares.len()).rev().max_by(|&a, &b| shares[a].total_cmp(&shares[b]))
    }

    /// Leaves in `shares` what a post's words say, and tells whether they leave no doubt.
    fn read_words(&self, context: Context<'_>, found: Option<Label>, shares: &mut Vec<f32>) -> bool {
        shares.resize(self.table.classes(), 0.0);
        self.table.probabilities(self.table.features(context, found, None), shares);
        shares.iter().any(|&share| share >= SURE)
    }
}

/// Labels posts for a taught target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scorer {
    /// The model that was found without teaching. It gives the topics.
    pub(in crate::induce) found: Model,
    pub(super) classifier: Classifier,
    /// The position of each class's sense. It means nothing for a class that is not in use.
    pub(super) sense_of_class: Vec<usize>,
    /// The sense that each found topic now lies in.
    pub(super) sense_of_topic: Vec<usize>,
    /// For each sense, the topic of its posts that are in none of its found topics.
    pub(super) own_topics: Vec<Option<usize>>,
}

impl Scorer {
    /// See [`Model::label`].
    pub fn label(
        &self,
        context: Context<'_>,
        vectors: Option<&Vectors>,
        scores: &mut Vec<f32>,
    ) -> Option<Label> {
        let (found, mut shares) = (self.found.label(context, scores), Vec::new());
        let class = self.classifier.classify(context, found, vectors, &mut shares);
        scores.clear();
        scores.resize(self.own_topics.len(), 0.0);
        let (class, sense) = (class?, self.sense_of_class[class?]);
        for (other, &share) in shares.iter().enumerate().filter(|(_, share)| **share > 0.0) {
            scores[self.sense_of_class[other]] = share;
        }
        let confidence = shares[class];
        Some(Label { sense, topic: self.topic(sense, found), confidence, typicality: confidence })
    }

    /// See [`Model::needs_vectors`].
    pub fn needs_vectors(&self, context: Context<'_>) -> bool {
        let (classifier, scores) = (&self.classifier, &mut Vec::new());
        classifier.encoded.is_some()
            && !classifier.read_words(context, self.found.label(context, scores), scores)
    }

    /// The label of a post whose sense is known.
    pub fn label_as(&self, sense: usize, context: Context<'_>, scores: &mut Vec<f32>) -> Label {
        let found = self.found.label(context, scores);
        scores.clear();
        scores.extend((0..self.own_topics.len()).map(|other| f32::from(other == sense)));
        Label { sense, topic: self.topic(sense, found), confidence: 1.0, typicality: 1.0 }
    }

    fn topic(&self, sense: usize, found: Option<Label>) -> Option<usize> {
        match found.and_then(|label| label.topic) {
            Some(topic) if self.sense_of_topic[topic] == sense => Some(topic),
            _ => self.own_topics[sense],
        }
    }

    /// See [`Model::explain`].
    pub fn explain(&self, context: Context<'_>, sense: usize) -> Vec<(usize, f32)> {
        let Classifier { table, in_use, .. } = &self.classifier;
        let classes = || (0..in_use.len()).filter(|&class| in_use[class]);
        let Some(class) = classes().find(|&class| self.sense_of_class[class] == sense) else {
            return Vec::new();
        };
        let mut margins = BTreeMap::new();
        for ((position, _, weight), row) in table.known_cues(context) {
            let odds = table.row(row);
            let rival = classes().filter(|&other| other != class).map(|other| odds[other]).reduce(f32::max);
            *margins.entry(position).or_insert(0.0) += (odds[class] - rival.unwrap_or(0.0)) * weight;
        }
        margins.into_iter().filter(|&(_, margin)| margin > 0.0).collect()
    }
}
