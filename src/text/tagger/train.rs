//! Fitting the weights: logistic regression of each tag on its features, by AdaGrad with dropout.
//!
//! The order of the examples is seeded and every float sum has one order, so the same data gives the same file.

use hashbrown::HashMap;

use super::features::{Lexicon, features};
use super::file::Tables;
use super::{EDGE, LANES, ROLES, Row, TAGS, Tagged, Tagger, Unlabelled, transition};
use crate::Result;
use crate::columns::Flat;

/// A stored weight's units in one logit.
const SCALE: f32 = 24.0;

// Chosen by cross-validation on the training tweets.
const EPOCHS: usize = 20;
const RATE: f32 = 0.1;
/// The share of its features that an example hides at each visit, so that no one of them is relied on.
const DROPOUT: f32 = 0.25;
/// Keeps the first steps of a rare feature small.
const DAMPING: f32 = 1.0;

/// A lexeme's tag, and its features as numbers of weight vectors: a row's number times [`ROLES`], plus the role.
struct Example {
    tag: usize,
    vectors: Vec<usize>,
}

impl Tagger {
    /// Learns word classes from the unlabelled posts, and weights from the tagged ones.
    pub fn train(tagged: &Tagged, unlabelled: &Unlabelled) -> Result<Tagger> {
        let lexicon = unlabelled.lexicon();
        let (features, examples) = examples(tagged, &lexicon);
        let weights = fit(features.len() * ROLES, examples);
        let round = |weights: &[f32; TAGS]| -> [i8; LANES] {
            std::array::from_fn(|tag| weights.get(tag).map_or(0, |weight| (weight * SCALE).round() as i8))
        };
        let rows = weights.as_chunks::<ROLES>().0.iter().map(|row| row.each_ref().map(round));
        let (features, rows) =
            features.into_iter().zip(rows).filter(|(_, row)| *row != Row::default()).unzip();
        let mut words: Vec<_> = lexicon.into_iter().collect();
        // Words of a class side by side compress well.
        words.sort_unstable_by_key(|&(word, usage)| (usage.classes, usage.capitals, word));
        let (words, usages) = words.into_iter().unzip();
        Tables { words: Flat(words), usages: Flat(usages), features: Flat(features), rows: Flat(rows) }.pack()
    }
}

/// The features in order of appearance, and an example for each lexeme.
fn examples(tagged: &Tagged, lexicon: &Lexicon) -> (Vec<u32>, Vec<Example>) {
    let (mut rows, mut names, mut examples) = (HashMap::new(), Vec::new(), Vec::new());
    let mut vector = |feature: u32, role: usize| {
        let new_row = || {
            names.push(feature);
            names.len() - 1
        };
        *rows.entry(feature).or_insert_with(new_row) * ROLES + role
    };
    for post in tagged.aligned() {
        for (at, tag) in post.tags.iter().enumerate() {
            let previous = at.checked_sub(1).map_or(TAGS, |before| post.tags[before].0.into());
            let mut vectors = vec![vector(transition(previous), 0)];
            for (role, position) in [at, at.wrapping_sub(1), at + 1].into_iter().enumerate() {
                match post.lexemes.get(position) {
                    None => vectors.push(vector(EDGE, role)),
                    Some(lexeme) => {
                        features(lexeme, &lexeme.spelling(), lexicon, |feature, for_neighbours| {
                            if role == 0 || for_neighbours {
                                vectors.push(vector(feature, role));
                            }
                        })
                    }
                }
            }
            examples.push(Example { tag: tag.0.into(), vectors });
        }
    }
    (names, examples)
}

fn fit(vectors: usize, mut examples: Vec<Example>) -> Vec<[f32; TAGS]> {
    let (mut weights, mut squares) = (vec![[0.0f32; TAGS]; vectors], vec![[DAMPING; TAGS]; vectors]);
    let (mut random, mut shown) = (fastrand::Rng::with_seed(0), Vec::new());
    for _ in 0..EPOCHS {
        random.shuffle(&mut examples);
        for example in &examples {
            shown.clear();
            for &vector in &example.vectors {
                if random.f32() >= DROPOUT {
                    shown.push(vector);
                }
            }
            let logits: [f32; TAGS] =
                std::array::from_fn(|tag| shown.iter().map(|&at| weights[at][tag]).sum());
            let best = logits.into_iter().fold(f32::MIN, f32::max);
            let odds = logits.map(|logit| libm::expf(logit - best));
            let total: f32 = odds.iter().sum();
            let mut slopes = odds.map(|odds| odds / total);
            slopes[example.tag] -= 1.0;
            for &at in &shown {
                for ((weight, square), slope) in weights[at].iter_mut().zip(&mut squares[at]).zip(slopes) {
                    *square += slope * slope;
                    *weight -= RATE * slope / square.sqrt();
                }
            }
        }
    }
    weights
}
