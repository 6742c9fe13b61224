//! Measures that first map each cluster to gold senses, and then count the instances that are right.

use std::cmp::Reverse;

use crate::text::{Word, WordMap};

/// One instance of a target, for supervised recall.
#[derive(Clone, Copy, Debug)]
pub struct Example<'a> {
    /// Its gold senses, at least one, numbered from 0. The first is learnt from, and any is right.
    pub senses: &'a [u32],
    /// Its score for each cluster; a plain label is one cluster with score 1. Empty for no label.
    pub scores: &'a [(u32, f64)],
}

/// Whether each test instance gets a right sense through the cluster-to-sense matrix of the
/// training instances (Agirre et al. 2006). Ties, and instances with no known cluster, go to the
/// most frequent sense in training, and then to the lowest number.
pub fn supervised_hits(train: &[Example], test: &[Example]) -> Vec<bool> {
    let senses = train.iter().map(|example| example.senses[0] as usize + 1).max().unwrap_or(0);
    let mut frequency = vec![0_u32; senses];
    let mut seen: Vec<(u32, u32, f64)> = Vec::new();
    for example in train {
        frequency[example.senses[0] as usize] += 1;
        seen.extend(positive(example).map(|(cluster, score)| (cluster, example.senses[0], score)));
    }
    seen.sort_by_key(|&(cluster, sense, _)| (cluster, sense));
    let mut matrix = Vec::new();
    for row in seen.chunk_by(|a, b| a.0 == b.0) {
        let sum = |cells: &[(u32, u32, f64)]| cells.iter().map(|cell| cell.2).sum::<f64>();
        let total = sum(row);
        matrix.extend(row.chunk_by(|a, b| a.1 == b.1).map(|cell| (cell[0].0, cell[0].1, sum(cell) / total)));
    }
    let commonest = (0..senses).max_by_key(|&sense| (frequency[sense], Reverse(sense)));
    let (mut votes, mut voted) = (vec![0.0_f64; senses], Vec::new());
    let is_right = |example: &Example| {
        for (cluster, score) in positive(example) {
            let row = &matrix[matrix.partition_point(|cell| cell.0 < cluster)..];
            for &(_, sense, share) in row.iter().take_while(|cell| cell.0 == cluster) {
                votes[sense as usize] += score * share;
                voted.push(sense as usize);
            }
        }
        // The bits of positive floats are in the order of their values.
        let best = voted.iter().copied().max_by_key(|&s| (votes[s].to_bits(), frequency[s], Reverse(s)));
        voted.drain(..).for_each(|sense| votes[sense] = 0.0);
        best.or(commonest).is_some_and(|sense| example.senses.contains(&(sense as u32)))
    };
    test.iter().map(is_right).collect()
}

fn positive<'a>(example: &Example<'a>) -> impl Iterator<Item = (u32, f64)> + 'a {
    example.scores.iter().copied().filter(|&(_, score)| score > 0.0)
}

/// The local accuracy of Cecchini et al. 2015: a cluster stands for the gold sense whose posts' words
/// are nearest to its own posts' words by Jaccard distance. `gold` is numbered from 0, and ties go
/// to the lowest number.
pub fn local_accuracy(gold: &[u32], found: &[u32], words: &[&[Word]]) -> f64 {
    let mut vocabulary_sizes = vec![0_u64; gold.iter().max().map_or(0, |&last| last as usize + 1)];
    let mut senses_with: WordMap<Vec<u32>> = WordMap::default();
    for (&sense, &word) in gold.iter().zip(words).flat_map(|(s, words)| words.iter().map(move |w| (s, w))) {
        let senses = senses_with.entry(word).or_default();
        if let Err(place) = senses.binary_search(&sense) {
            senses.insert(place, sense);
            vocabulary_sizes[sense as usize] += 1;
        }
    }
    let mut order: Vec<usize> = (0..found.len()).collect();
    order.sort_by_key(|&instance| found[instance]);
    let mut right = 0;
    for members in order.chunk_by(|&a, &b| found[a] == found[b]) {
        let mut own: Vec<Word> = members.iter().flat_map(|&instance| words[instance]).copied().collect();
        own.sort_unstable();
        own.dedup();
        let mut shared: Vec<u32> = own.iter().flat_map(|word| &senses_with[word]).copied().collect();
        shared.sort_unstable();
        let similarity = |run: &[u32]| {
            let union = own.len() as u64 + vocabulary_sizes[run[0] as usize] - run.len() as u64;
            ((run.len() as f64 / union as f64).to_bits(), Reverse(run[0]))
        };
        let nearest = shared.chunk_by(u32::eq).map(similarity).max().map(|(_, sense)| sense.0);
        right += members.iter().filter(|&&instance| Some(gold[instance]) == nearest).count();
    }
    right as f64 / gold.len() as f64
}

/// The two-sided p-value of McNemar's exact test, from the instances that only one system gets right.
pub fn mcnemar(only_first: u64, only_second: u64) -> f64 {
    let (trials, fewer) = ((only_first + only_second) as f64, only_first.min(only_second));
    let log_factorial = |n: f64| libm::lgamma(n + 1.0);
    let chance_of = |heads: u64| {
        let ways = log_factorial(trials) - log_factorial(heads as f64) - log_factorial(trials - heads as f64);
        libm::exp(ways - trials * std::f64::consts::LN_2)
    };
    (2.0 * (0..=fewer).map(chance_of).sum::<f64>()).min(1.0)
}
