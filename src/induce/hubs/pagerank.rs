//! Hubs by weighted PageRank.

use super::Ties;

/// The chance that the walk follows an edge.
const DAMPING: f64 = 0.85;
/// The ranks are final once a step moves them by less than this, on average.
const TOLERANCE: f64 = 1e-5;

/// The words of highest rank are hubs.
#[derive(Clone, Copy, Debug)]
pub enum PageRank {
    /// p7: all that have at least this relative frequency.
    Frequent(f64),
    /// p8: this many.
    Fixed(usize),
}

impl PageRank {
    pub(super) fn hubs(self, ties: &Ties) -> Vec<u16> {
        let ranked = ties.by_pagerank.get_or_init(|| {
            let ranks = ranks(ties);
            let mut ranked: Vec<u16> = ties.words().filter(|&word| !ties.links(word).is_empty()).collect();
            ranked.sort_by(|&a, &b| ranks[usize::from(b)].total_cmp(&ranks[usize::from(a)]));
            ranked
        });
        let ranked = ranked.iter().copied();
        match self {
            PageRank::Frequent(least) => {
                ties.apart(ranked.filter(|&word| ties.frequency(word) >= least)).collect()
            }
            PageRank::Fixed(hubs) => ties.apart(ranked).take(hubs).collect(),
        }
    }
}

/// Each word's rank; they average 1. Weights are distances, so rank flows in proportion to `1 - weight`.
pub(super) fn ranks(ties: &Ties) -> Vec<f64> {
    let strength = |word| ties.links(word).iter().map(|link| 1.0 - link.weight).sum::<f64>();
    let strengths: Vec<f64> = ties.words().map(strength).collect();
    let mut ranks = vec![1.0; strengths.len()];
    loop {
        let flows: Vec<f64> = ranks.iter().zip(&strengths).map(|(rank, strength)| rank / strength).collect();
        let mut moved = 0.0;
        for (rank, word) in ranks.iter_mut().zip(ties.words()) {
            let inflows =
                ties.links(word).iter().map(|link| (1.0 - link.weight) * flows[usize::from(link.node)]);
            let next = 1.0 - DAMPING + DAMPING * inflows.sum::<f64>();
            moved += (next - std::mem::replace(rank, next)).abs();
        }
        // Each step shrinks the movement by the damping at least, so this comes within 80 steps.
        if moved <= TOLERANCE * ranks.len() as f64 {
            return ranks;
        }
    }
}
