//! Measures of how well one partition agrees with another, all read from their contingency table.

use libm::log;

/// How many instances each pair of a gold sense and a cluster has in common.
#[derive(Clone, Debug)]
pub struct Table {
    /// The cells that are not empty, by cluster and then by sense.
    cells: Vec<Cell>,
    sense_sizes: Vec<f64>,
    cluster_sizes: Vec<f64>,
    total: f64,
}

#[derive(Clone, Copy, Debug)]
struct Cell {
    sense: usize,
    cluster: usize,
    count: f64,
}

impl Table {
    /// Counts one or more instances, whose gold senses and clusters are any numbers.
    ///
    /// ```
    /// let table = senseflow::eval::Table::new(&[0, 0, 1, 1], &[7, 7, 3, 3]);
    /// assert_eq!((table.ami(), table.paired_f()), (1.0, 1.0));
    /// ```
    pub fn new(gold: &[u32], found: &[u32]) -> Table {
        assert_eq!(gold.len(), found.len(), "every instance has a sense and a cluster");
        let mut pairs: Vec<u64> = found
            .iter()
            .zip(gold)
            .map(|(&cluster, &sense)| u64::from(cluster) << 32 | u64::from(sense))
            .collect();
        pairs.sort_unstable();
        let mut senses: Vec<u32> = pairs.chunk_by(u64::eq).map(|run| run[0] as u32).collect();
        senses.sort_unstable();
        senses.dedup();
        let (mut cells, mut sense_sizes, mut cluster_sizes) = (vec![], vec![0.0; senses.len()], vec![]);
        for (cluster, members) in pairs.chunk_by(|a, b| a >> 32 == b >> 32).enumerate() {
            cluster_sizes.push(members.len() as f64);
            for run in members.chunk_by(u64::eq) {
                let sense = senses.partition_point(|&sense| sense < run[0] as u32);
                sense_sizes[sense] += run.len() as f64;
                cells.push(Cell { sense, cluster, count: run.len() as f64 });
            }
        }
        Table { cells, sense_sizes, cluster_sizes, total: gold.len() as f64 }
    }

    /// The number of gold senses.
    pub fn senses(&self) -> usize {
        self.sense_sizes.len()
    }

    /// The number of clusters.
    pub fn clusters(&self) -> usize {
        self.cluster_sizes.len()
    }

    /// Adjusted mutual information (Vinh et al. 2009), normalised by the mean of the two entropies.
    pub fn ami(&self) -> f64 {
        self.unless_trivial(|| {
            let (senses, clusters) = (tally(&self.sense_sizes), tally(&self.cluster_sizes));
            let mut expected = 0.0;
            for &(sense, sense_copies) in &senses {
                for &(cluster, cluster_copies) in &clusters {
                    expected +=
                        sense_copies * cluster_copies * expected_information(sense, cluster, self.total);
                }
            }
            (self.information() - expected) / (self.mean_entropy() - expected)
        })
    }

    /// The adjusted Rand index.
    pub fn ari(&self) -> f64 {
        self.unless_trivial(|| {
            let (both, in_sense, in_cluster) = self.pairs();
            let expected = in_sense * in_cluster / pairs_among(self.total);
            (both - expected) / ((in_sense + in_cluster) / 2.0 - expected)
        })
    }

    /// The harmonic mean of homogeneity and completeness.
    pub fn v_measure(&self) -> f64 {
        self.unless_trivial(|| self.information() / self.mean_entropy())
    }

    /// The F-score over pairs of instances, as in SemEval-2010.
    pub fn paired_f(&self) -> f64 {
        let (both, in_sense, in_cluster) = self.pairs();
        if self.identical() { 1.0 } else { 2.0 * both / (in_sense + in_cluster) }
    }

    /// The harmonic mean of B-cubed precision and recall.
    pub fn b_cubed(&self) -> f64 {
        let precision = self.mean(|count, _, cluster| count / cluster);
        let recall = self.mean(|count, sense, _| count / sense);
        2.0 * precision * recall / (precision + recall)
    }

    /// The entropy of the senses within a cluster, from 0 (best) to 1 (Zhao and Karypis 2005).
    pub fn entropy(&self) -> f64 {
        let within = self.mean(|count, _, cluster| log(cluster / count));
        if self.senses() == 1 { 0.0 } else { within / log(self.senses() as f64) }
    }

    /// The share of instances that have their cluster's commonest sense.
    pub fn purity(&self) -> f64 {
        let commonest = |cells: &[Cell]| cells.iter().map(|cell| cell.count).fold(0.0, f64::max);
        self.cells.chunk_by(|a, b| a.cluster == b.cluster).map(commonest).sum::<f64>() / self.total
    }

    /// Each sense's F-score against its best cluster, weighted by size (Zhao and Karypis 2005).
    pub fn f_score(&self) -> f64 {
        let mut best = vec![0.0_f64; self.senses()];
        for cell in &self.cells {
            let sizes = self.sense_sizes[cell.sense] + self.cluster_sizes[cell.cluster];
            best[cell.sense] = best[cell.sense].max(2.0 * cell.count / sizes);
        }
        best.iter().zip(&self.sense_sizes).map(|(score, size)| score * size).sum::<f64>() / self.total
    }

    fn identical(&self) -> bool {
        self.cells.len() == self.senses() && self.cells.len() == self.clusters()
    }

    /// Settles the cases in which a formula divides zero by zero, as scikit-learn does.
    fn unless_trivial(&self, formula: impl FnOnce() -> f64) -> f64 {
        if self.identical() {
            1.0
        } else if self.senses().min(self.clusters()) == 1 {
            0.0
        } else {
            formula()
        }
    }

    /// The mean over instances of a function of the sizes of their cell, sense and cluster.
    fn mean(&self, of: impl Fn(f64, f64, f64) -> f64) -> f64 {
        let term = |cell: &Cell| {
            cell.count * of(cell.count, self.sense_sizes[cell.sense], self.cluster_sizes[cell.cluster])
        };
        self.cells.iter().map(term).sum::<f64>() / self.total
    }

    fn information(&self) -> f64 {
        self.mean(|count, sense, cluster| log(self.total * count / (sense * cluster))).max(0.0)
    }

    fn mean_entropy(&self) -> f64 {
        let sizes = self.sense_sizes.iter().chain(&self.cluster_sizes);
        sizes.map(|size| size * log(self.total / size)).sum::<f64>() / (2.0 * self.total)
    }

    /// The pairs of instances that share both a sense and a cluster, a sense, and a cluster.
    fn pairs(&self) -> (f64, f64, f64) {
        let within = |sizes: &[f64]| sizes.iter().copied().map(pairs_among).sum();
        let both = self.cells.iter().map(|cell| pairs_among(cell.count)).sum();
        (both, within(&self.sense_sizes), within(&self.cluster_sizes))
    }
}

fn pairs_among(size: f64) -> f64 {
    size * (size - 1.0) / 2.0
}

/// Each distinct size, and how often it occurs. There are fewer than √(2n), however many clusters.
fn tally(sizes: &[f64]) -> Vec<(f64, f64)> {
    let mut sizes = sizes.to_vec();
    sizes.sort_unstable_by(f64::total_cmp);
    sizes.chunk_by(f64::eq).map(|run| (run[0], run.len() as f64)).collect()
}

/// What one cell adds to the mutual information by chance, given its sense's and its cluster's size.
///
/// The cell's count is hypergeometric. Walking out from the mode by the ratio of neighbouring
/// probabilities needs no factorials, and can stop where the tail no longer shows in a float.
fn expected_information(sense: f64, cluster: f64, total: f64) -> f64 {
    const NEGLIGIBLE: f64 = 1e-18;
    let rest = total - sense - cluster;
    let ratio_to_next = |n: f64| (sense - n) * (cluster - n) / ((n + 1.0) * (rest + n + 1.0));
    let mode = ((sense + 1.0) * (cluster + 1.0) / (total + 2.0)).floor();
    let (mut mass, mut sum) = (0.0, 0.0);
    for (mut n, mut weight, step) in [(mode, 1.0, 1.0), (mode - 1.0, 1.0 / ratio_to_next(mode - 1.0), -1.0)] {
        while weight > NEGLIGIBLE {
            mass += weight;
            if n > 0.0 {
                sum += weight * n * log(total * n / (sense * cluster));
            }
            weight *= if step > 0.0 { ratio_to_next(n) } else { 1.0 / ratio_to_next(n - 1.0) };
            n += step;
        }
    }
    sum / (mass * total)
}
