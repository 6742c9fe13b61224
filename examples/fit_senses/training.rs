//! Learns the join's weights from what its own choices would gain or lose.
//!
//! At each doubtful step, a few candidate merges are scored against the gold senses. A merge is a
//! positive example if it raises the score, and weighs as much as it changes it.

use senseflow::eval::Table;
use senseflow::induce::refined::join::{self, Coefficients, Weights};
use senseflow::induce::refined::likeness::Likeness;

use crate::cases::Case;
use crate::logistic::{self, Example};
use crate::method::Method;
use crate::sets::Set;

/// Each target is scored with weights fitted on the targets of the other folds.
pub const FOLDS: usize = 6;
/// How often examples are gathered, each time along the path of the last weights.
const ROUNDS: usize = 3;
/// Steps with log-odds outside this range teach little.
const DOUBTFUL: std::ops::Range<f32> = -0.7..3.0;
/// No merge weighs more than this change in the score.
const MOST_GAIN: f64 = 0.25;
/// The log-odds that a merge must clear. A user can merge two senses by naming them alike, but cannot part one.
const CAUTION: f32 = 0.2;

/// The weights from all targets, and those that each fold gets from the others.
pub fn train(method: &Method, sets: &[Set]) -> (Weights, Vec<Weights>) {
    let mut lessons = Vec::new();
    for set in sets.iter().filter(|set| set.weight > 0.0) {
        for (number, case) in set.cases.iter().enumerate() {
            lessons.extend(Lesson::all(method, case, set.weight).map(|lesson| (number % FOLDS, lesson)));
        }
    }
    let (mut weights, mut examples, mut random) = (join::WEIGHTS, Vec::new(), fastrand::Rng::with_seed(0));
    let without = |examples: &[(usize, Example)], left_out: usize| {
        let kept: Vec<&Example> =
            examples.iter().filter(|(fold, _)| *fold != left_out).map(|(_, one)| one).collect();
        match method.encoder {
            Some(_) => Weights { encoder: worth(&kept), ..join::WEIGHTS },
            None => Weights { words: worth(&kept), ..join::WEIGHTS },
        }
    };
    for _ in 0..ROUNDS {
        for (fold, lesson) in &lessons {
            examples
                .extend(lesson.examples(&weights, &mut random).into_iter().map(|example| (*fold, example)));
        }
        weights = without(&examples, FOLDS);
    }
    (weights, (0..FOLDS).map(|fold| without(&examples, fold)).collect())
}

/// One sample of a target, in groups.
struct Lesson {
    likeness: Likeness,
    /// The gold sense and the group of each labelled post.
    gold: Vec<u32>,
    groups: Vec<usize>,
    is_plain: bool,
    weight: f64,
}

impl Lesson {
    /// A lesson for each of a case's training samples.
    fn all(method: &Method, case: &Case, weight: f64) -> impl Iterator<Item = Lesson> {
        case.training.iter().map(move |(sample, places)| {
            let (fit, grouping) = method.group(case, sample);
            let seats = fit.posts.panel.posts.iter().zip(grouping.groups);
            let (gold, groups) =
                seats.filter_map(|(&post, group)| Some((case.gold[*places.get(post)?], group))).unzip();
            Lesson { likeness: grouping.likeness, gold, groups, is_plain: case.is_plain, weight }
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
    fn examples(&self, weights: &Weights, random: &mut fastrand::Rng) -> Vec<Example> {
        let mut likeness = self.likeness.clone();
        let (merges, mut examples) = (join::merges(likeness.clone(), weights), Vec::new());
        for (step, merge) in merges.iter().enumerate() {
            if merge.odds < DOUBTFUL.end {
                let homes = join::homes(&merges[..step]);
                let before = self.score(|group| homes[group]);
                for (kept, gone) in candidates(&likeness, weights, random) {
                    let gain =
                        self.score(|group| if homes[group] == gone { kept } else { homes[group] }) - before;
                    examples.push(Example {
                        features: features(&likeness, weights, kept, gone),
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

/// The features whose worth is being fitted, and then their products with the insularity.
fn features(likeness: &Likeness, weights: &Weights, a: usize, b: usize) -> Vec<f64> {
    let plain = match &likeness.encoded {
        Some(encoded) => encoded.features(a, b, weights.odds_by_words(likeness, a, b)).to_vec(),
        None => likeness.features(a, b).to_vec(),
    };
    let scaled = plain.iter().map(|value| value * likeness.insularity);
    plain.iter().copied().chain(scaled).map(f64::from).collect()
}

/// The two pairs of groups that are likeliest to join, and one more at random.
fn candidates(likeness: &Likeness, weights: &Weights, random: &mut fastrand::Rng) -> Vec<(usize, usize)> {
    let mut pairs = Vec::new();
    for gone in likeness.groups() {
        for kept in likeness.groups().filter(|&kept| kept < gone) {
            pairs.push((weights.odds(likeness, kept, gone), (kept, gone)));
        }
    }
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    random.shuffle(pairs.get_mut(2..).unwrap_or_default());
    pairs.into_iter().take(3).map(|(_, pair)| pair).collect()
}

/// The weights that these examples call for.
fn worth<const N: usize>(examples: &[&Example]) -> Coefficients<N> {
    let coefficients = logistic::fit(examples);
    let mut general = std::array::from_fn(|feature| coefficients[feature] as f32);
    general[0] -= CAUTION;
    let insular = std::array::from_fn(|feature| general[feature] + coefficients[N + feature] as f32);
    Coefficients { general, insular }
}
