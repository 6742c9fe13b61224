//! The scores of every target, with averages, baselines and a test between two systems.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::labels::Label;
use super::scores::{Averages, Scores, TargetScores, Task};
use super::{Counts, Gold, Labels, Split, mcnemar};
use crate::Result;
use crate::text::{Analyzer, TextDefaults, TextOptions};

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

impl Report {
    /// Scores `labels`, and tests them against `other` if that is given.
    pub fn new(gold: &Gold, labels: &Labels, other: Option<&Labels>) -> Result<Report> {
        let reading = TextOptions::default().resolve(TextDefaults::default())?;
        let mut analyzer = Analyzer::new(&reading);
        let (mut targets, mut one, mut each, mut others) = (BTreeMap::new(), vec![], vec![], vec![]);
        let (mut only_labels_right, mut only_other_right) = (0, 0);
        for (index, target) in gold.targets.iter().enumerate() {
            let Some(task) = Task::new(gold, target, &mut analyzer) else { continue };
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

    /// A table of each gold sense's precision and recall.
    pub fn by_sense(&self) -> String {
        let mut table = "  Posts Precision Recall  Target: sense\n".to_owned();
        for (target, line) in &self.targets {
            for (sense, scores) in &line.by_sense {
                let precision = scores.precision.map_or("-".to_owned(), |value| format!("{value:.3}"));
                let (instances, recall, target) =
                    (scores.instances, scores.recall, target.replace('\n', " "));
                table += &format!("{instances:7} {precision:>9} {recall:6.3}  {target}: {sense}\n");
            }
        }
        table
    }
}

/// An instance that several mappings test counts once, or the test would overstate the evidence.
fn first_verdicts(hits: &[(usize, bool)]) -> BTreeMap<usize, bool> {
    hits.iter().rev().copied().collect()
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        // Names come last, so that the columns line up in any script.
        writeln!(out, "  Posts Senses Clusters{}  Target", Scores::headings())?;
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
