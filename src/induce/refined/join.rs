//! From groups to senses: the two groups that are likeliest to have one sense join, until no two are likely to.

use super::encoded::likeness as encoded;
use super::likeness::{FEATURES, Likeness};
use super::topics::GROUPS;

/// The log-odds against joining a full name to another name. This is set, not fitted: the scores hardly notice
/// Michael Jordan among other athletes, but a reader does.
const NAME_CAUTION: f32 = 3.0;
/// Few groups in the labelled sets have a greater [`Likeness::subject_distance`] than this, so the fit cannot learn
/// that such groups are apart. Each unit beyond it costs these log-odds.
const REMOTE: f32 = 1.6;
const REMOTE_CAUTION: f32 = 10.0;

/// What some features of two groups are worth, in log-odds that joining them is right.
#[derive(Clone, Copy, Debug)]
pub struct Coefficients<const N: usize> {
    /// In a general archive.
    pub general: [f32; N],
    /// In posts that were collected for the target.
    pub insular: [f32; N],
}

impl<const N: usize> Coefficients<N> {
    /// The log-odds of these `features` in posts of this [`super::Posts::insularity`].
    pub fn odds(&self, features: &[f32; N], insularity: f32) -> f32 {
        let dot = |weights: &[f32; N]| features.iter().zip(weights).map(|(a, b)| a * b).sum::<f32>();
        (1.0 - insularity) * dot(&self.general) + insularity * dot(&self.insular)
    }
}

/// The join's constants.
#[derive(Clone, Copy, Debug)]
pub struct Weights {
    /// Those of what the words say.
    pub words: Coefficients<{ FEATURES.len() }>,
    /// Those of what an encoder says, beside the words' log-odds.
    pub encoder: Coefficients<{ encoded::FEATURES.len() }>,
}

/// Fitted by `examples/fit_senses`, and those of the encoder with e5-small-v2.
pub const WEIGHTS: Weights = Weights {
    words: Coefficients {
        general: [
            -7.12, -0.60, 1.20, 0.35, -0.78, 0.21, 3.51, 3.86, 2.35, 1.04, 2.38, 2.32, 3.53, 2.12, 3.30,
            1.07, -1.93, -0.42, 0.96, -1.10, 3.50, -0.63, -0.75,
        ],
        insular: [
            -7.38, -1.17, 2.25, -2.52, -0.82, 0.29, 6.77, 5.76, -0.63, 1.02, 1.35, -0.02, 16.11, 5.09, 9.23,
            1.45, -4.95, -0.95, 1.10, -2.35, 7.76, -1.79, -0.72,
        ],
    },
    encoder: Coefficients {
        general: [-0.94, 0.75, -1.37, 0.64, -0.69, -3.24, 5.68, -0.36, -0.43],
        insular: [-0.74, 0.71, -1.33, 0.40, -1.86, -1.46, 0.19, -0.95, 0.62],
    },
};

impl Weights {
    /// The log-odds that two groups have one sense, by their words alone.
    pub fn odds_by_words(&self, likeness: &Likeness, a: usize, b: usize) -> f32 {
        let fitted = self.words.odds(&likeness.features(a, b), likeness.insularity);
        let remoteness = (likeness.subject_distance(a, b) - REMOTE).max(0.0);
        fitted - NAME_CAUTION * likeness.rival_names(a, b) - REMOTE_CAUTION * remoteness
    }

    /// The same by all that is known of them.
    pub fn odds(&self, likeness: &Likeness, a: usize, b: usize) -> f32 {
        let words = self.odds_by_words(likeness, a, b);
        let Some(encoded) = &likeness.encoded else { return words };
        let features = encoded.features(a, b, words);
        encoded.across_languages(a, b, &features, self.encoder.odds(&features, likeness.insularity))
    }
}

/// One step of the join.
#[derive(Clone, Copy, Debug)]
pub struct Merge {
    /// The group that goes on.
    pub kept: usize,
    /// The group that becomes part of it.
    pub gone: usize,
    /// The log-odds that they have one sense.
    pub odds: f32,
}

/// The steps that join all groups into one, the surest first.
pub fn merges(mut likeness: Likeness, weights: &Weights) -> Vec<Merge> {
    let odds =
        |likeness: &Likeness, kept, gone| Merge { kept, gone, odds: weights.odds(likeness, kept, gone) };
    let mut pairs = Vec::new();
    for gone in likeness.groups() {
        pairs.extend(
            likeness.groups().take_while(|&kept| kept < gone).map(|kept| odds(&likeness, kept, gone)),
        );
    }
    let mut merges = Vec::new();
    while let Some(&best) = pairs.iter().max_by(|a, b| a.odds.total_cmp(&b.odds)) {
        merges.push(best);
        likeness.join(best.kept, best.gone);
        pairs.retain(|pair| pair.kept != best.gone && pair.gone != best.gone);
        for pair in pairs.iter_mut().filter(|pair| pair.kept == best.kept || pair.gone == best.kept) {
            *pair = odds(&likeness, pair.kept, pair.gone);
        }
    }
    merges
}

/// How many of the first `merges` have at least these log-odds.
pub fn sure(merges: &[Merge], odds: f32) -> usize {
    merges.iter().take_while(|merge| merge.odds >= odds).count()
}

/// For each group, the group that it is part of after `merges`.
pub fn homes(merges: &[Merge]) -> [usize; GROUPS] {
    let mut homes = std::array::from_fn(|group| group);
    for merge in merges {
        homes.iter_mut().filter(|home| **home == merge.gone).for_each(|home| *home = merge.kept);
    }
    homes
}

/// The chance that two posts have different senses, if each of all the `merges` is as likely to be right as its odds say.
pub fn ambiguity(likeness: &Likeness, merges: &[Merge]) -> f32 {
    let (mut shares, mut chance) = (likeness.sizes.shares().0, 0.0);
    for &Merge { kept, gone, odds } in merges {
        chance += 2.0 * shares[kept] * shares[gone] / (1.0 + libm::expf(odds));
        shares[kept] += shares[gone];
    }
    chance
}
