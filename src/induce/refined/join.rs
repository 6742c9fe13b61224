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

/// Fitted by `examples/fit_join.rs`.
pub const WEIGHTS: Weights = Weights {
    general: [
        -4.0, 2.93, 1.01, -0.55, -0.18, 3.70, 1.38, 0.92, -1.37, 1.88, -0.21, 0.57, -1.01, -1.30, 1.34, 0.46,
        0.27, 0.54, 0.78, 1.81, 1.16, 1.50,
    ],
    insular: [
        -6.2, 4.52, 8.01, -0.75, 3.45, 0.73, 14.89, -0.04, -1.75, 0.43, -0.22, -0.54, -1.47, -1.71, -1.40,
        0.22, -0.11, 0.75, 1.35, 0.25, 0.71, 0.78,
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
