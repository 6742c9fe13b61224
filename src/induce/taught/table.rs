//! A table of log-odds that gives any post the class of the course's posts that it is like.
//!
//! It is a multinomial logistic regression on a post's cues and its found topic, fitted to the beliefs about the
//! course's posts. So it labels a post by itself, with neither the corpus nor the answered posts.

use serde::{Deserialize, Serialize};

use super::Course;
use super::centre::Centre;
use crate::columns::{Flat, Lists};
use crate::encoder::Vectors;
use crate::graph::Context;
use crate::induce::refined::Posts;
use crate::induce::refined::cues::{Cue, cues};
use crate::induce::{Label, Model};
use crate::text::Word;

/// The passes over the posts, and the first pass's step.
const PASSES: usize = 30;
const STEP: f32 = 0.6;
/// The length of a post's vectors as features. Its cues have a length of about 3.
const VECTOR_LENGTH: f32 = 4.0;
/// An answered post counts as this many others.
const ANSWER_WEIGHT: f32 = 2.0;

/// Each class's log-odds for each feature.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Table {
    classes: usize,
    /// The keys of the known cues, sorted, and the row of each.
    keys: Flat<Word>,
    key_rows: Flat<u32>,
    /// The row that every post has. The rows of the found topics, or else of the found senses, follow it.
    constant: usize,
    rows: Flat<f32>,
    /// In a table that reads an encoder's vectors too, their centre. The last rows are then for their axes.
    centre: Option<Centre>,
}

/// Turns log-odds into probabilities.
pub fn softmax(odds: &mut [f32]) {
    let greatest = odds.iter().copied().fold(f32::MIN, f32::max);
    // The floor keeps the numbers from becoming subnormal, which is slow.
    odds.iter_mut().for_each(|odds| *odds = libm::expf((*odds - greatest).max(-40.0)));
    let sum: f32 = odds.iter().sum();
    odds.iter_mut().for_each(|share| *share /= sum);
}

/// How many values [`group`] has under a found model.
fn groups(found: &Model) -> usize {
    found.topics.len().max(found.senses.len())
}

/// The finest division that the found model makes.
fn group(found: Label) -> usize {
    found.topic.unwrap_or(found.sense)
}

impl Table {
    /// Fits the table by stochastic gradient descent. The posts are in the order of their hashes, which is as good as random.
    pub fn fit(
        course: &Course<'_>,
        posts: &Posts,
        beliefs: &[Option<Vec<f32>>],
        centre: Option<Centre>,
    ) -> Table {
        let axes = centre.as_ref().map_or(0, Centre::axes);
        let (classes, constant) = (course.classes.len(), posts.terms.terms.len());
        let mut keys = posts.terms.keys(&posts.sample);
        keys.sort_unstable();
        let mut table = Table {
            classes,
            keys: keys.iter().map(|&(key, _)| key).collect(),
            key_rows: keys.iter().map(|&(_, term)| term).collect(),
            constant,
            rows: Flat(vec![0.0; (constant + 1 + groups(course.found) + axes) * classes]),
            centre,
        };
        let mut features = Lists::<(usize, f32)>::default();
        for (index, (post, context)) in course.posts.iter().zip(course.sample.contexts()).enumerate() {
            features.values.extend(table.features(context, post.found, course.vectors.get(index)));
            features.close();
        }
        let mut errors = vec![0.0; classes];
        for pass in 0..PASSES {
            let step = STEP * (1.0 - pass as f32 / PASSES as f32);
            for ((features, belief), post) in features.iter().zip(beliefs).zip(&course.posts) {
                let Some(belief) = belief else { continue };
                table.probabilities(features.iter().copied(), &mut errors);
                add_scaled(&mut errors, belief, -1.0);
                let square: f32 = features.iter().map(|(_, value)| value * value).sum();
                let weight = if post.answer.is_some() { ANSWER_WEIGHT } else { 1.0 };
                for &(row, value) in features {
                    add_scaled(
                        &mut table.rows[row * classes..][..classes],
                        &errors,
                        -step * weight * value / square.sqrt(),
                    );
                }
            }
        }
        table
    }

    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.classes
    }

    /// The known cues of a post, each with its row.
    pub fn known_cues(&self, context: Context<'_>) -> impl Iterator<Item = (Cue, usize)> {
        let (words, slot) = cues(context, true);
        words.chain(slot.sides.into_iter().chain([slot.case]).flatten()).filter_map(move |cue| {
            let key = cue.1.key(context.words[context.tokens[cue.0].index()]);
            Some((cue, self.key_rows[self.keys.binary_search(&key).ok()?] as usize))
        })
    }

    /// The rows and values of a post that has this label under the found model.
    pub fn features(
        &self,
        context: Context<'_>,
        found: Option<Label>,
        vectors: Option<&Vectors>,
    ) -> impl Iterator<Item = (usize, f32)> {
        let found = found.map(|label| (self.constant + 1 + group(label), 1.0));
        let point = self
            .centre
            .as_ref()
            .zip(vectors)
            .map_or_else(Vec::new, |(centre, vectors)| centre.point(vectors));
        let first_axis = (self.rows.len() / self.classes.max(1)).saturating_sub(point.len());
        let axes = (first_axis..).zip(point.into_iter().map(|value| value * VECTOR_LENGTH));
        self.known_cues(context)
            .map(|(cue, row)| (row, cue.2))
            .chain([(self.constant, 1.0)])
            .chain(found)
            .chain(axes)
    }

    /// A row's log-odds.
    pub fn row(&self, row: usize) -> &[f32] {
        &self.rows[row * self.classes..][..self.classes]
    }

    /// Leaves in `shares` each class's probability for a post with these features.
    pub fn probabilities(&self, features: impl Iterator<Item = (usize, f32)>, shares: &mut [f32]) {
        shares.fill(0.0);
        features.for_each(|(row, value)| add_scaled(shares, self.row(row), value));
        softmax(shares);
    }
}

/// As [`super::kernel::add_scaled`], for rows that are too short to repay choosing vector instructions.
#[inline]
fn add_scaled(sums: &mut [f32], values: &[f32], factor: f32) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value * factor);
}
