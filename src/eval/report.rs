//! Every measure for every target, with averages, baselines and a test between two systems.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use serde::ser::SerializeMap;

use super::labels::{Label, NO_LABEL};
use super::{Counts, Example, Fold, Gold, GoldTarget, Labels, Split, Table};
use super::{local_accuracy, mcnemar, supervised_hits};
use crate::Result;
use crate::text::{Analyzer, Filter, TextDefaults, TextOptions, Word};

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
struct TargetScores {
    instances: usize,
    unlabelled: usize,
    senses: usize,
    clusters: usize,
    #[serde(flatten)]
    scores: Scores,
}

#[derive(Clone, Debug, Serialize)]
struct Averages {
    mean: Scores,
    weighted: Scores,
}

/// McNemar's test on the instances of supervised recall.
#[derive(Clone, Debug, Serialize)]
struct Comparison {
    only_labels_right: u64,
    only_other_right: u64,
    p_value: f64,
    other: Averages,
    other_counts: Counts,
}

/// How well labels agree with gold senses. It prints as a table, and serialises as `eval --json`.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    version: u32,
    targets: BTreeMap<String, TargetScores>,
    #[serde(flatten)]
    averages: Averages,
    global_accuracy: Option<f64>,
    baselines: BTreeMap<&'static str, Averages>,
    split: &'static str,
    counts: Counts,
    #[serde(skip_serializing_if = "Option::is_none")]
    mcnemar: Option<Comparison>,
}

/// What scoring needs of a target, whichever system is scored.
struct Task<'a> {
    target: &'a GoldTarget,
    folds: Vec<Fold>,
    /// The instances that are not only for training, with their main senses and their words.
    tested: Vec<usize>,
    gold: Vec<u32>,
    words: Option<Vec<Vec<Word>>>,
}

impl Report {
    /// Scores `labels`, and tests them against `other` if that is given.
    pub fn new(gold: &Gold, labels: &Labels, other: Option<&Labels>) -> Result<Report> {
        let defaults = TextDefaults { filter: Filter::Stopwords, tags: "", lemmas: false };
        let reading = TextOptions::default().resolve(defaults)?;
        let mut analyzer = Analyzer::new(&reading);
        let (mut targets, mut one, mut each, mut others) = (BTreeMap::new(), vec![], vec![], vec![]);
        let (mut only_labels_right, mut only_other_right) = (0, 0);
        for (index, target) in gold.targets.iter().enumerate() {
            let task = Task::new(gold, target, &mut analyzer);
            if task.tested.is_empty() {
                continue;
            }
            let (line, hits) = task.score(&labels.labels[index]);
            targets.insert(target.name.clone(), line);
            let baseline = |cluster_of: fn(u32) -> u32| {
                let label = |n| Label { cluster: cluster_of(n as u32), scores: Vec::new() };
                task.score(&(0..target.instances.len()).map(label).collect::<Vec<_>>()).0.scores
            };
            one.push(baseline(|_| 0));
            each.push(baseline(|instance| instance));
            if let Some((line, other_hits)) = other.map(|other| task.score(&other.labels[index])) {
                others.push(line.scores);
                for (ours, theirs) in
                    first_verdicts(&hits).into_values().zip(first_verdicts(&other_hits).into_values())
                {
                    only_labels_right += u64::from(ours && !theirs);
                    only_other_right += u64::from(theirs && !ours);
                }
            }
        }
        let averages = Averages::of(&targets.values().map(|line| line.scores).collect::<Vec<_>>());
        Ok(Report {
            version: 1,
            targets,
            global_accuracy: averages.weighted.get("local_accuracy"),
            averages,
            baselines: BTreeMap::from([
                ("most_frequent_sense", Averages::of(&one)),
                ("one_cluster_per_post", Averages::of(&each)),
            ]),
            split: match gold.split {
                Split::Folds => "five folds",
                Split::Field => "the split field",
                Split::Mappings(_) => "the mapping keys",
            },
            counts: labels.counts.clone(),
            mcnemar: other.map(|other| Comparison {
                only_labels_right,
                only_other_right,
                p_value: mcnemar(only_labels_right, only_other_right),
                other: Averages::of(&others),
                other_counts: other.counts.clone(),
            }),
        })
    }

    /// The mean over targets.
    pub fn mean(&self) -> &Scores {
        &self.averages.mean
    }
}

/// An instance that several mappings test counts once, or the test would overstate the evidence.
fn first_verdicts(hits: &[(usize, bool)]) -> BTreeMap<usize, bool> {
    hits.iter().rev().copied().collect()
}

impl<'a> Task<'a> {
    fn new(gold: &Gold, target: &'a GoldTarget, analyzer: &mut Analyzer) -> Task<'a> {
        let instances = &target.instances;
        let tested: Vec<usize> = (0..instances.len()).filter(|&n| !instances[n].train).collect();
        let texts = tested.iter().map(|&n| instances[n].text.as_deref().unwrap_or_default());
        let words_of = |text: &str| {
            let mut tokens = Vec::new();
            analyzer.analyze(text, &mut tokens);
            let words = &analyzer.vocabulary().surface_words;
            tokens.iter().filter(|token| token.kept()).map(|token| words[token.index()]).collect()
        };
        Task {
            target,
            folds: gold.folds(target),
            gold: tested.iter().map(|&n| instances[n].senses[0]).collect(),
            words: texts.clone().any(|text| !text.is_empty()).then(|| texts.map(words_of).collect()),
            tested,
        }
    }

    /// A system's line, and whether it gets each held-out instance right.
    fn score(&self, labels: &[Label]) -> (TargetScores, Vec<(usize, bool)>) {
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
            (!hits.is_empty()).then(|| (right as f64 / hits.len() as f64, hits.len())),
            words.and_then(|words| over_all(local_accuracy(&self.gold, &found, &words))),
        ]);
        let unlabelled = found.iter().filter(|&&cluster| cluster == NO_LABEL).count();
        let (instances, senses, clusters) = (found.len(), table.senses(), table.clusters());
        (TargetScores { instances, unlabelled, senses, clusters, scores }, hits)
    }
}

impl Scores {
    /// The measure with this name in the JSON, where it applies.
    pub fn get(&self, name: &str) -> Option<f64> {
        self.0[MEASURES.iter().position(|measure| measure.0 == name)?].map(|(value, _)| value)
    }

    fn average(all: &[Scores], weight_of: fn(usize) -> f64) -> Scores {
        Scores(std::array::from_fn(|measure| {
            let present = all.iter().filter_map(|scores| scores.0[measure]);
            let (sum, weight, instances) =
                present.fold((0.0, 0.0, 0), |(sum, weight, instances), (value, n)| {
                    (sum + value * weight_of(n), weight + weight_of(n), instances + n)
                });
            (instances > 0).then(|| (sum / weight, instances))
        }))
    }
}

impl Averages {
    fn of(all: &[Scores]) -> Averages {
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
            let value = self.get(name).map_or("-".into(), |value| format!("{value:.3}"));
            write!(out, " {value:>0$}", heading.len().max(6))
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        // Names come last, so that the columns line up in any script.
        write!(out, "  Posts Senses Clusters")?;
        MEASURES.iter().try_for_each(|(_, heading)| write!(out, " {heading:>6}"))?;
        writeln!(out, "  Target")?;
        for (name, TargetScores { instances, senses, clusters, scores, .. }) in &self.targets {
            writeln!(out, "{instances:7} {senses:6} {clusters:8}{scores}  {}", name.replace('\n', " "))?;
        }
        writeln!(out)?;
        let mut line = |scores: &Scores, name: &str| writeln!(out, "{:23}{scores}  {name}", "");
        line(&self.averages.mean, "mean")?;
        line(&self.averages.weighted, "weighted by posts")?;
        for (name, baseline) in &self.baselines {
            line(&baseline.weighted, &format!("{}, weighted", name.replace('_', " ")))?;
        }
        if let Some(Comparison { only_labels_right, only_other_right, p_value, other, .. }) = &self.mcnemar {
            line(&other.weighted, "the other labels, weighted")?;
            write!(out, "\nMcNemar's test: {only_labels_right} posts are right only in --labels, ")?;
            writeln!(out, "{only_other_right} only in --compare; p = {p_value:.2e}")?;
        }
        writeln!(out, "\nRecall is held out by {}.", self.split)
    }
}
