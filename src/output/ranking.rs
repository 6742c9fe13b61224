//! Targets in order of how clearly ambiguous they are, and of how much they changed.

use super::shift::Shift;
use crate::induce::Sense;
use crate::label::{Level, TargetFindings};

/// A target with this many distinct posts gets half the score that its senses would give it.
const HALF_TRUST: f64 = 50.0;
/// A target with fewer distinct posts than this is too thin to be ranked.
const FEWEST_POSTS: u64 = 30;
/// The least change that the report and the closing table speak of.
const LARGE_SHIFT: f64 = 0.05;

/// How the targets compare. Each is known by its place among the findings, and ties keep that order.
pub struct Ranking {
    /// Each target's ambiguity.
    pub ambiguity: Vec<f64>,
    /// All targets, the most clearly ambiguous first.
    pub by_ambiguity: Vec<usize>,
    /// The targets whose mix of senses shifted, the greatest change first.
    pub shifts: Vec<(usize, Shift)>,
    /// The same for topics.
    pub topic_shifts: Vec<(usize, Shift)>,
}

impl Ranking {
    /// Compares targets.
    pub fn new(targets: &[TargetFindings]) -> Ranking {
        let ambiguity: Vec<f64> = targets
            .iter()
            .zip(specificities(targets))
            .map(|(found, own)| clarity(found) * own * own)
            .collect();
        let mut by_ambiguity: Vec<usize> = (0..targets.len()).collect();
        by_ambiguity.sort_by(|&a, &b| ambiguity[b].total_cmp(&ambiguity[a]));
        let [shifts, topic_shifts] = [Level::Sense, Level::Topic].map(|level| shifts(targets, level));
        Ranking { ambiguity, by_ambiguity, shifts, topic_shifts }
    }

    /// The targets with enough posts to be ranked, the most clearly ambiguous first.
    pub fn worth_reading(&self, targets: &[TargetFindings], no_proper_names: bool) -> Vec<usize> {
        let mut listed = self.by_ambiguity.clone();
        listed.retain(|&target| targets[target].distinct >= FEWEST_POSTS);
        if no_proper_names {
            listed.retain(|&target| !is_proper_name(&targets[target]));
        }
        listed
    }

    /// The shifts that are worth a reader's attention. Among many posts, even a slight one is beyond chance.
    pub fn large_shifts(&self, level: Level) -> impl Iterator<Item = &(usize, Shift)> {
        let shifts = if level == Level::Sense { &self.shifts } else { &self.topic_shifts };
        shifts.iter().take_while(|(_, shift)| shift.change >= LARGE_SHIFT)
    }
}

fn shifts(targets: &[TargetFindings], level: Level) -> Vec<(usize, Shift)> {
    let find = |(at, found): (usize, &TargetFindings)| {
        let mixed = senses(found).find(|(sense, ..)| sense.mixed).map(|(_, id, _)| id);
        Some((at, Shift::find(&found.days, level, mixed)?))
    };
    let mut shifts: Vec<_> = targets.iter().enumerate().filter_map(find).collect();
    shifts.sort_by(|a, b| b.1.change.total_cmp(&a.1.change));
    shifts
}

/// The senses that have posts under their own ids, with those ids and their numbers of posts.
fn senses(found: &TargetFindings) -> impl Iterator<Item = (&Sense, u32, u64)> {
    found.senses.model.senses.iter().zip(&found.senses.ids).filter_map(|(sense, &id)| {
        let at = found.counts.binary_search_by_key(&id, |&(id, _)| id).ok()?;
        Some((sense, id, found.counts[at].1))
    })
}

/// Whether most of a target's posts use it as a name.
fn is_proper_name(found: &TargetFindings) -> bool {
    2 * senses(found).filter(|(sense, ..)| sense.proper).map(|(.., posts)| posts).sum::<u64>() > found.posts
}

/// From 0 to 1: the chance that two of a target's posts have different meanings, less for few posts.
fn clarity(found: &TargetFindings) -> f64 {
    let sizes = found.counts.iter().map(|&(_, posts)| posts as f64);
    let alike = sizes.clone().map(|posts| posts * posts).sum::<f64>() / sizes.sum::<f64>().powi(2).max(1.0);
    let ambiguity = match found.senses.model.ambiguity {
        Some(ambiguity) => f64::from(ambiguity),
        None => (1.0 - alike) * f64::from(found.confidence),
    };
    ambiguity * found.distinct as f64 / (found.distinct as f64 + HALF_TRUST)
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
