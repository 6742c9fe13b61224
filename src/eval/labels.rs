//! A system's labels, lined up with the gold instances.

use std::path::Path;

use hashbrown::{HashMap, HashSet};
use serde::Serialize;

use super::entries::{Entry, normal_name, read_entries};
use super::{Gold, GoldTarget};
use crate::{Error, Result};

/// The cluster of all a target's instances that have no label.
pub(super) const NO_LABEL: u32 = u32::MAX;

/// What a system says of one instance.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Label {
    pub cluster: u32,
    pub scores: Vec<(u32, f64)>,
}

/// What became of the rows of both files.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    /// Gold instances, those for training included.
    pub gold: u64,
    /// Gold instances that have a label.
    pub labelled: u64,
    /// Gold instances that have no row in the labels.
    pub missing: u64,
    /// Gold instances whose row has an empty sense.
    pub empty: u64,
    /// Gold instances whose id and target have several rows, which disagree.
    pub ambiguous: u64,
    /// Rows of the labels that match no gold instance.
    pub unmatched: u64,
    /// Gold instances that repeat the id and target of another.
    pub shared_ids: u64,
    /// Gold rows that name no sense.
    pub gold_without_sense: u64,
}

/// A label for every gold instance.
pub struct Labels {
    /// By target and instance, in the gold's order.
    pub(super) labels: Vec<Vec<Label>>,
    /// What became of the rows.
    pub counts: Counts,
    /// A gold instance with no row, and a row with no gold instance, to show in messages.
    examples: [Option<String>; 2],
}

#[derive(Clone, Default)]
enum Slot {
    #[default]
    Missing,
    Given(Label),
    Ambiguous,
}

/// One target's rows so far. Where instances share an id, its rows go to the first of them.
struct Rows<'a> {
    places: HashMap<&'a str, usize>,
    slots: Vec<Slot>,
    clusters: HashMap<String, u32>,
}

impl Labels {
    /// Reads JSON lines, CSV, Parquet or a key file. Rows that match no gold instance are only counted.
    pub fn read(path: &Path, gold: &Gold) -> Result<Labels> {
        let mut rows: Vec<Rows> = gold.targets.iter().map(Rows::new).collect();
        let names = gold.targets.iter().enumerate().map(|(index, target)| (&target.name, index));
        let exact: HashMap<&str, usize> = names.clone().map(|(name, index)| (name.as_str(), index)).collect();
        let loose: HashMap<String, usize> = names.map(|(name, index)| (normal_name(name), index)).collect();
        let mut counts = Counts { gold_without_sense: gold.without_sense, ..Counts::default() };
        let (mut named, mut examples) = (HashSet::new(), [None, None]);
        let gold_names_none = matches!(&gold.targets[..], [only] if only.name.is_empty());
        read_entries(path, &mut |entry| {
            let target = if gold_names_none || entry.target.is_empty() && rows.len() == 1 {
                Some(0)
            } else {
                exact.get(entry.target).or_else(|| loose.get(&normal_name(entry.target))).copied()
            };
            if named.len() < 2 {
                named.insert(entry.target.to_owned());
            }
            let is_matched = match target {
                Some(target) => rows[target].add(entry),
                None => false,
            };
            if !is_matched {
                counts.unmatched += 1;
                examples[1].get_or_insert_with(|| describe(entry.id, entry.target));
            }
            Ok(())
        })?;
        let labels_name_none = named.len() == 1 && named.contains("");
        if gold_names_none && named.len() > 1 || labels_name_none && rows.len() > 1 {
            return Err(Error::Failed(format!(
                "of {} and the gold file, one has several targets and the other none; add a `target` column",
                path.display()
            )));
        }
        let labels = gold.targets.iter().zip(rows);
        let labels =
            labels.map(|(target, rows)| rows.finish(target, &mut counts, &mut examples[0])).collect();
        Ok(Labels { labels, counts, examples })
    }

    /// Lines for standard error about rows that have no match in the other file.
    pub fn messages(&self) -> Vec<String> {
        let Counts { gold, missing, empty, ambiguous, unmatched, shared_ids, gold_without_sense, .. } =
            self.counts;
        let [no_row, no_gold] =
            self.examples.each_ref().map(|example| example.as_deref().unwrap_or_default());
        let lines = [
            (missing, format!("of {gold} gold instances have no row in the labels, such as {no_row}")),
            (empty, format!("of {gold} gold instances have a row whose `sense` is empty or absent")),
            (ambiguous, "gold instances have several rows that disagree, and count as unlabelled".into()),
            (unmatched, format!("rows of the labels match no gold instance, such as {no_gold}")),
            (shared_ids, "gold instances repeat another's id and target; give each post its own id".into()),
            (gold_without_sense, "gold rows name no sense, and are left out".into()),
        ];
        lines.iter().filter(|(count, _)| *count > 0).map(|(count, line)| format!("{count} {line}")).collect()
    }
}

impl<'a> Rows<'a> {
    fn new(target: &'a GoldTarget) -> Rows<'a> {
        let places = target.instances.iter().enumerate().rev().map(|(place, one)| (one.id.as_str(), place));
        let slots = vec![Slot::Missing; target.instances.len()];
        Rows { places: places.collect(), slots, clusters: HashMap::new() }
    }

    /// Adds a row. False if no gold instance has its id.
    fn add(&mut self, entry: &Entry) -> bool {
        let Some(&place) = self.places.get(entry.id) else { return false };
        let slot = &mut self.slots[place];
        let mut number = |name: &str| {
            let next = self.clusters.len() as u32;
            *self.clusters.entry_ref(name).or_insert(next)
        };
        let cluster = entry.senses.first().map_or(NO_LABEL, |name| number(name));
        let mut scores: Vec<(u32, f64)> =
            entry.scores.iter().map(|&(name, score)| (number(name), score)).collect();
        if scores.is_empty() && cluster != NO_LABEL {
            scores.push((cluster, 1.0));
        }
        match slot {
            Slot::Missing => *slot = Slot::Given(Label { cluster, scores }),
            Slot::Given(earlier) if earlier.cluster != cluster => *slot = Slot::Ambiguous,
            Slot::Given(earlier) if earlier.scores != scores => {
                // Rows that agree on the label but not on the scores count as a plain label.
                earlier.scores = if cluster == NO_LABEL { Vec::new() } else { vec![(cluster, 1.0)] };
            }
            _ => {}
        }
        true
    }

    fn finish(self, target: &GoldTarget, counts: &mut Counts, example: &mut Option<String>) -> Vec<Label> {
        let mut labels = Vec::new();
        for (index, instance) in target.instances.iter().enumerate() {
            let place = self.places[instance.id.as_str()];
            let mut label = Label { cluster: NO_LABEL, scores: Vec::new() };
            match &self.slots[place] {
                Slot::Missing => {
                    counts.missing += 1;
                    example.get_or_insert_with(|| describe(&instance.id, &target.name));
                }
                Slot::Ambiguous => counts.ambiguous += 1,
                Slot::Given(given) => {
                    if given.cluster == NO_LABEL {
                        counts.empty += 1;
                    } else {
                        counts.labelled += 1;
                    }
                    label.clone_from(given);
                }
            }
            counts.gold += 1;
            counts.shared_ids += u64::from(place != index);
            labels.push(label);
        }
        labels
    }
}

fn describe(id: &str, target: &str) -> String {
    format!("id `{id}` of `{target}`")
}
