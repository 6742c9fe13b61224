//! Learns the join's weights from what its own choices would gain or lose.
//!
//! At each doubtful step, a few candidate merges are scored against the gold senses. A merge is a
//! positive example if it raises the score, and weighs as much as it changes it.

use senseflow::eval::Table;
use senseflow::induce::refined::join::{self, Weights};
use senseflow::induce::refined::likeness::{FEATURES, Likeness};

use crate::cases::Case;
use crate::logistic::{self, Example};

/// Steps with log-odds outside this range teach little.
const DOUBTFUL: std::ops::Range<f32> = -0.7..3.0;
/// No merge weighs more than this change in the score.
const MOST_GAIN: f64 = 0.25;
/// The log-odds that a merge must clear. A user can merge two senses by naming them alike, but cannot part one.
const CAUTION: f32 = 0.3;

/// One sample of a target, in groups.
pub struct Lesson {
    likeness: Likeness,
    insularity: f32,
    /// The gold sense and the group of each labelled post.
    gold: Vec<u32>,
    groups: Vec<usize>,
    is_plain: bool,
    weight: f64,
}

impl Lesson {
    /// A lesson for each of a case's training samples.
    pub fn all(case: &Case, weight: f64) -> impl Iterator<Item = Lesson> {
        case.training.iter().map(move |(sample, places)| {
            let (fit, grouping) = crate::group(case, sample);
            let seats = fit.posts.panel.posts.iter().zip(grouping.groups);
            let (gold, groups) =
                seats.filter_map(|(&post, group)| Some((case.gold[*places.get(post)?], group))).unzip();
            let (likeness, insularity) = (grouping.likeness, fit.posts.insularity());
            Lesson { likeness, insularity, gold, groups, is_plain: case.is_plain, weight }
        })
    }

    /// How good the senses are that `home` gives the groups.
    fn score(&self, home: impl Fn(usize) -> usize) -> f64 {
        let found: Vec<u32> = self.groups.iter().map(|&group| home(group) as u32).collect();
        let table = Table::new(&self.gold, &found);
        // AMI is 0 for any division of a one-meaning word, so B-cubed judges those alone, by its recall.
        if self.is_plain {
            table.b_cubed() / (2.0 - table.b_cubed())
        } else {
            table.ami() + 0.7 * table.b_cubed()
        }
    }

    /// Examples from the path that the join takes under `weights`.
    pub fn examples(&self, weights: &Weights, random: &mut fastrand::Rng) -> Vec<Example> {
        let (weights, mut likeness) = (weights.blend(self.insularity), self.likeness.clone());
        let (merges, mut examples) = (join::merges(likeness.clone(), &weights), Vec::new());
        for (step, merge) in merges.iter().enumerate() {
            if merge.odds < DOUBTFUL.end {
                let homes = join::homes(&merges[..step]);
                let before = self.score(|group| homes[group]);
                for (kept, gone) in candidates(&likeness, &weights, random) {
                    let gain =
                        self.score(|group| if homes[group] == gone { kept } else { homes[group] }) - before;
                    let plain = likeness.features(kept, gone);
                    let features = [plain, plain.map(|value| value * self.insularity)];
                    examples.push(Example {
                        features: features.as_flattened().iter().copied().map(f64::from).collect(),
                        is_positive: gain > 0.0,
                        weight: gain.abs().min(MOST_GAIN) * self.weight,
                    });
                }
            }
            if merge.odds < DOUBTFUL.start {
                break;
            }
            likeness.join(merge.kept, merge.gone);
        }
        examples
    }
}

/// The two pairs of groups that are likeliest to join, and one more at random.
fn candidates(likeness: &Likeness, weights: &[f32], random: &mut fastrand::Rng) -> Vec<(usize, usize)> {
    let mut pairs = Vec::new();
    for gone in likeness.groups() {
        for kept in likeness.groups().filter(|&kept| kept < gone) {
            let odds: f32 = likeness.features(kept, gone).iter().zip(weights).map(|(a, b)| a * b).sum();
            pairs.push((odds, (kept, gone)));
        }
    }
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    random.shuffle(pairs.get_mut(2..).unwrap_or_default());
    pairs.into_iter().take(3).map(|(_, pair)| pair).collect()
}

/// The weights that these examples call for.
pub fn weights(examples: &[&Example]) -> Weights {
    let coefficients = logistic::fit(examples);
    let mut general = std::array::from_fn(|feature| coefficients[feature] as f32);
    general[0] -= CAUTION;
    let insular =
        std::array::from_fn(|feature| general[feature] + coefficients[FEATURES.len() + feature] as f32);
    Weights { general, insular }
}
