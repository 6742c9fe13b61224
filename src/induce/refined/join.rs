//! From groups to senses: the two groups that are likeliest to have one sense join, until no two are likely to.

use super::likeness::{FEATURES, Features, Likeness};
use super::topics::GROUPS;

/// What the [`FEATURES`] of two groups are worth, in log-odds that joining them is right.
#[derive(Clone, Copy, Debug)]
pub struct Weights {
    /// In a general archive.
    pub general: Features,
    /// In posts that were collected for the target.
    pub insular: Features,
}

/// Fitted by `examples/fit_senses`.
pub const WEIGHTS: Weights = Weights {
    general: [
        -4.63, 0.54, -0.64, 0.42, 0.81, 1.74, 5.24, 2.00, 0.68, 3.46, 0.84, 1.22, 0.78, -1.39, -0.51, -1.11,
        1.58,
    ],
    insular: [
        -6.11, -0.27, -0.61, 0.32, 0.83, 8.83, 5.35, -0.23, 2.29, 1.12, 12.84, 0.07, 0.76, -1.25, -0.90,
        -2.02, 0.98,
    ],
};

impl Weights {
    /// The weights for posts of this [`super::Posts::insularity`].
    pub fn blend(&self, insularity: f32) -> Features {
        std::array::from_fn::<_, { FEATURES.len() }, _>(|feature| {
            self.general[feature] + insularity * (self.insular[feature] - self.general[feature])
        })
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
pub fn merges(mut likeness: Likeness, weights: &Features) -> Vec<Merge> {
    let odds = |likeness: &Likeness, kept: usize, gone: usize| {
        let features = likeness.features(kept, gone);
        let words = features.iter().zip(weights).map(|(value, weight)| value * weight).sum();
        Merge {
            kept,
            gone,
            odds: likeness.encoded.as_ref().map_or(words, |encoded| encoded.odds(kept, gone, words)),
        }
    };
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
