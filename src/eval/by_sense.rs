//! Precision and recall of each gold sense, where each cluster stands for its commonest sense.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::labels::NO_LABEL;

/// How well one gold sense is found.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SenseScores {
    /// Its instances.
    pub instances: usize,
    /// The share of its clusters' instances that have it; none if no cluster stands for it.
    pub precision: Option<f64>,
    /// The share of its instances that are in its clusters.
    pub recall: f64,
}

/// The scores of the senses that `gold` has, under their `names`. A tie in a cluster goes to the first name.
pub fn by_sense(names: &[String], gold: &[u32], found: &[u32]) -> BTreeMap<String, SenseScores> {
    let (mut clusters, mut instances) =
        (BTreeMap::<u32, BTreeMap<usize, usize>>::new(), vec![0; names.len()]);
    for (&sense, &cluster) in gold.iter().zip(found) {
        instances[sense as usize] += 1;
        if cluster != NO_LABEL {
            *clusters.entry(cluster).or_default().entry(sense as usize).or_default() += 1;
        }
    }
    let (mut right, mut labelled) = (vec![0; names.len()], vec![0; names.len()]);
    for counts in clusters.values() {
        let commonest = counts.iter().max_by_key(|&(sense, count)| (count, Reverse(sense)));
        let (&sense, count) = commonest.expect("a cluster has an instance");
        right[sense] += count;
        labelled[sense] += counts.values().sum::<usize>();
    }
    let scores = |sense: usize| SenseScores {
        instances: instances[sense],
        precision: if labelled[sense] > 0 {
            Some(right[sense] as f64 / labelled[sense] as f64)
        } else {
            None
        },
        recall: right[sense] as f64 / instances[sense] as f64,
    };
    (0..names.len())
        .filter(|&sense| instances[sense] > 0)
        .map(|sense| (names[sense].clone(), scores(sense)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clusters_count_for_their_commonest_sense_and_no_label_for_none() {
        let names = ["car", "cat", "team"].map(String::from);
        let scores = by_sense(&names, &[0, 0, 0, 0, 1, 1, 1, 2], &[5, 5, 6, NO_LABEL, 5, 7, 7, 7]);
        let figures = names.map(|name| (scores[&name].precision, scores[&name].recall));
        assert_eq!(figures, [(Some(0.75), 0.75), (Some(2.0 / 3.0), 2.0 / 3.0), (None, 0.0)]);
    }
}
