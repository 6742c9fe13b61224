//! Sharing work out evenly.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The worker for each piece of work with these `costs`. Each goes, costliest first, to whoever has least so far.
/// Ties go to the earlier piece and the earlier worker, so every worker comes to the same answer.
pub fn share_out(costs: &[u64], workers: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..costs.len()).collect();
    order.sort_by_key(|piece| Reverse(costs[*piece]));
    let mut loads: BinaryHeap<_> = (0..workers).map(|worker| Reverse((0, worker))).collect();
    let mut chosen = vec![0; costs.len()];
    for piece in order {
        let mut least = loads.peek_mut().expect("there is a worker");
        let Reverse((load, worker)) = &mut *least;
        (chosen[piece], *load) = (*worker, *load + costs[piece]);
    }
    chosen
}
