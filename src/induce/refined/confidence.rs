//! How often a label is right: how often a post has the meaning that most posts of its sense have.
//!
//! That takes more than the scorer's choice among senses, as a sense may itself be impure. So the
//! log-odds also have a part that each topic is given when it is found.

use super::likeness::Likeness;

/// The names of a topic's [`Traits`].
pub const TRAITS: [&str; 6] =
    ["constant", "mixed", "coherence", "log share", "share of its sense", "phrase's share of its sense"];

/// What tells how pure a topic is.
pub type Traits = [f32; TRAITS.len()];

/// What each of the [`TRAITS`] is worth, and what the scorer's probability of the sense is worth, in
/// log-odds that a label is right. Fitted by `examples/fit_senses`.
const WEIGHTS: Traits = [-1.09, -0.54, 2.12, 0.40, 0.56, 0.46];
const PROBABILITY: f32 = 2.73;

/// A topic's part of the log-odds where the posts were too few or too random to divide: a confidence of about 0.75.
pub(super) const UNDIVIDED: f32 = 1.1 - PROBABILITY;

/// The traits of one of the `topics`, whose sense has `sense_size` posts.
pub(super) fn traits(topics: &Likeness, topic: usize, sense_size: f32, is_mixed: bool) -> Traits {
    let size = topics.sizes.0[topic];
    let log_share = libm::logf(size / topics.sizes.sum());
    [
        1.0,
        f32::from(is_mixed),
        topics.coherence(topic),
        log_share,
        size / sense_size,
        topics.in_phrases.0[topic] / sense_size,
    ]
}

/// A topic's part of the log-odds.
pub(super) fn purity(traits: &Traits) -> f32 {
    traits.iter().zip(WEIGHTS).map(|(value, weight)| value * weight).sum()
}

/// The confidence of a label whose topic has this [`purity`], and whose sense this `probability`.
#[inline(always)]
pub(super) fn confidence(purity: f32, probability: f32) -> f32 {
    1.0 / (1.0 + libm::expf(-purity - PROBABILITY * probability))
}
