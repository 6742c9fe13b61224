//! Targets in order of how clearly ambiguous they are, and of how much they changed.

use super::shift::Shift;
use crate::label::TargetFindings;

/// A target with this many distinct posts gets half the score that its senses would give it.
const HALF_TRUST: f64 = 50.0;
/// The least change that the report and the closing table speak of.
const LARGE_SHIFT: f64 = 0.05;

/// How the targets compare. Each is known by its place among the findings, and ties keep that order.
pub struct Ranking {
    /// Each target's ambiguity.
    pub ambiguity: Vec<f64>,
    /// All targets, the most clearly ambiguous first.
    pub by_ambiguity: Vec<usize>,
    /// The targets that shifted, the greatest change first.
    pub shifts: Vec<(usize, Shift)>,
}

impl Ranking {
    pub fn new(targets: &[TargetFindings]) -> Ranking {
        let ambiguity: Vec<f64> = targets
            .iter()
            .zip(specificities(targets))
            .map(|(found, own)| clarity(found) * own * own)
            .collect();
        let mut by_ambiguity: Vec<usize> = (0..targets.len()).collect();
        by_ambiguity.sort_by(|&a, &b| ambiguity[b].total_cmp(&ambiguity[a]));
        let mut shifts: Vec<_> = targets
            .iter()
            .enumerate()
            .filter_map(|(at, found)| Some((at, Shift::find(&found.days)?)))
            .collect();
        shifts.sort_by(|a, b| b.1.change.total_cmp(&a.1.change));
        Ranking { ambiguity, by_ambiguity, shifts }
    }

    /// The shifts that are worth a reader's attention. Among many posts, even a slight one is beyond chance.
    pub fn large_shifts(&self) -> impl Iterator<Item = &(usize, Shift)> {
        self.shifts.iter().take_while(|(_, shift)| shift.change >= LARGE_SHIFT)
    }
}

/// From 0 to 1: high when no sense has most of the posts, labels are sure, and there are many of them.
fn clarity(found: &TargetFindings) -> f64 {
    let sizes = found.counts.iter().filter(|&&(id, _)| id > 0).map(|&(_, posts)| posts as f64);
    let (labelled, largest) = (sizes.clone().sum::<f64>(), sizes.fold(0.0, f64::max));
    if labelled == largest {
        return 0.0;
    }
    let balance = (2.0 * (1.0 - largest / labelled)).min(1.0).sqrt().sqrt();
    let trust = found.distinct as f64 / (found.distinct as f64 + HALF_TRUST);
    balance * f64::from(found.confidence) * trust
}

/// For each target, from 0 to 1: how far its senses' words are its own.
///
/// A word with one vague meaning still splits, but along the corpus's main topics, whose words
/// then name senses of many other targets too.
fn specificities(targets: &[TargetFindings]) -> Vec<f64> {
    fn words(found: &TargetFindings) -> impl Iterator<Item = &(String, f32)> {
        found.senses.model.senses.iter().flat_map(|sense| &sense.words)
    }
    let mut senses_with = hashbrown::HashMap::<&str, u32>::new();
    targets.iter().flat_map(words).for_each(|(word, _)| *senses_with.entry(word).or_default() += 1);
    let senses: usize = targets.iter().map(|found| found.senses.ids.len()).sum();
    let most = libm::log(senses as f64 + 1.0);
    let specificity = |found| {
        let (mut own, mut all) = (0.0, f64::MIN_POSITIVE);
        for (word, weight) in words(found) {
            own += f64::from(*weight) * (1.0 - libm::log(senses_with[word.as_str()].into()) / most);
            all += f64::from(*weight);
        }
        own / all
    };
    targets.iter().map(specificity).collect()
}
