//! Every measure for one system on one target, and averages over targets.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use serde::ser::SerializeMap;

use super::by_sense::{SenseScores, by_sense};
use super::labels::{Label, NO_LABEL};
use super::{Example, Fold, Gold, GoldTarget, Table, local_accuracy, supervised_hits};
use crate::text::{Analyzer, Word};

/// Each measure's name in JSON and its heading in the table.
const MEASURES: [(&str, &str); 10] = [
    ("ami", "AMI"),
    ("ari", "ARI"),
    ("v_measure", "V"),
    ("paired_f", "PairF"),
    ("b_cubed", "B3"),
    ("entropy", "Entropy"),
    ("purity", "Purity"),
    ("f_score", "F"),
    ("supervised_recall", "Recall"),
    ("local_accuracy", "Accuracy"),
];

/// Each measure's value and the number of instances behind it; none where it does not apply.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scores([Option<(f64, usize)>; MEASURES.len()]);

/// One target's line.
#[derive(Clone, Debug, Serialize)]
pub struct TargetScores {
    pub instances: usize,
    unlabelled: usize,
    pub senses: usize,
    pub clusters: usize,
    #[serde(flatten)]
    pub scores: Scores,
    pub by_sense: BTreeMap<String, SenseScores>,
}

/// Averages over targets, and over instances.
#[derive(Clone, Debug, Serialize)]
pub struct Averages {
    pub mean: Scores,
    pub weighted: Scores,
}

/// What scoring needs of a target, whichever system is scored.
pub struct Task<'a> {
    target: &'a GoldTarget,
    folds: Vec<Fold>,
    /// The instances that are not only for training, with their main senses and their words.
    tested: Vec<usize>,
    gold: Vec<u32>,
    words: Option<Vec<Vec<Word>>>,
}

impl<'a> Task<'a> {
    /// The task, unless all of the target's instances are for training.
    pub fn new(gold: &Gold, target: &'a GoldTarget, analyzer: &mut Analyzer) -> Option<Task<'a>> {
        let instances = &target.instances;
        let tested: Vec<usize> = (0..instances.len()).filter(|&n| !instances[n].train).collect();
        if tested.is_empty() {
            return None;
        }
        let texts = tested.iter().map(|&n| instances[n].text.as_deref().unwrap_or_default());
        let words_of = |text: &str| {
            let mut tokens = Vec::new();
            analyzer.analyze(text, &mut tokens);
            let words = &analyzer.vocabulary().surface_words;
            tokens.iter().filter(|token| token.kept()).map(|token| words[token.index()]).collect()
        };
        Some(Task {
            target,
            folds: gold.split.folds(target),
            gold: tested.iter().map(|&n| instances[n].senses[0]).collect(),
            words: if texts.clone().all(str::is_empty) { None } else { Some(texts.map(words_of).collect()) },
            tested,
        })
    }

    /// A system's line, and whether it gets each held-out instance right.
    pub fn score(&self, labels: &[Label]) -> (TargetScores, Vec<(usize, bool)>) {
        let found: Vec<u32> = self.tested.iter().map(|&n| labels[n].cluster).collect();
        let table = Table::new(&self.gold, &found);
        let examples = |members: &[usize]| -> Vec<Example> {
            let example =
                |&n: &usize| Example { senses: &self.target.instances[n].senses, scores: &labels[n].scores };
            members.iter().map(example).collect()
        };
        let verdicts = |fold: &'_ Fold| {
            let hits = supervised_hits(&examples(&fold.train), &examples(&fold.test));
            fold.test.clone().into_iter().zip(hits)
        };
        let hits: Vec<(usize, bool)> = self.folds.iter().flat_map(verdicts).collect();
        let right = hits.iter().filter(|(_, hit)| *hit).count();
        let over_all = |value| Some((value, found.len()));
        let words = self.words.as_ref().map(|words| words.iter().map(Vec::as_slice).collect::<Vec<_>>());
        let scores = Scores([
            over_all(table.ami()),
            over_all(table.ari()),
            over_all(table.v_measure()),
            over_all(table.paired_f()),
            over_all(table.b_cubed()),
            over_all(table.entropy()),
            over_all(table.purity()),
            over_all(table.f_score()),
            if hits.is_empty() { None } else { Some((right as f64 / hits.len() as f64, hits.len())) },
            words.and_then(|words| over_all(local_accuracy(&self.gold, &found, &words))),
        ]);
        let unlabelled = found.iter().filter(|&&cluster| cluster == NO_LABEL).count();
        let (instances, senses, clusters) = (found.len(), table.senses(), table.clusters());
        let by_sense = by_sense(&self.target.senses, &self.gold, &found);
        (TargetScores { instances, unlabelled, senses, clusters, scores, by_sense }, hits)
    }
}

impl Scores {
    /// The measure with this name in the JSON, where it applies.
    pub fn get(&self, name: &str) -> Option<f64> {
        self.0[MEASURES.iter().position(|measure| measure.0 == name)?].map(|(value, _)| value)
    }

    /// The headings of the columns that scores print as.
    pub fn headings() -> String {
        MEASURES.iter().map(|(_, heading)| format!(" {heading:>6}")).collect()
    }

    fn average(all: &[Scores], weight_of: fn(usize) -> f64) -> Scores {
        Scores(std::array::from_fn(|measure| {
            let present = all.iter().filter_map(|scores| scores.0[measure]);
            let (sum, weight, instances) =
                present.fold((0.0, 0.0, 0), |(sum, weight, instances), (value, n)| {
                    (sum + value * weight_of(n), weight + weight_of(n), instances + n)
                });
            if instances > 0 { Some((sum / weight, instances)) } else { None }
        }))
    }
}

impl Averages {
    pub fn of(all: &[Scores]) -> Averages {
        Averages { mean: Scores::average(all, |_| 1.0), weighted: Scores::average(all, |n| n as f64) }
    }
}

impl Serialize for Scores {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        MEASURES.iter().try_for_each(|(name, _)| map.serialize_entry(name, &self.get(name)))?;
        map.end()
    }
}

impl fmt::Display for Scores {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        MEASURES.iter().try_for_each(|(name, heading)| {
            let value =
                self.get(name).map_or("-".into(), |value| format!("{value:.3}").replace("-0.000", "0.000"));
            write!(out, " {value:>0$}", heading.len().max(6))
        })
    }
}
