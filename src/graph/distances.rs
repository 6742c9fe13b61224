//! The weighted Jaccard distance of Cecchini et al., in fixed point.
//!
//! A node's neighbourhood is the multiset of its neighbours, each as often as the edge weighs, and of
//! itself, as often as its heaviest edge weighs (once if it has none).

use multiversion::multiversion;

use super::Weights;
use super::intersections::{self, Intersections};
use super::weights::{Totals, row_span};

/// All Jaccard distances between a graph's nodes, in fixed point.
#[derive(Clone, Debug, PartialEq)]
pub struct Distances {
    triangle: Vec<u16>,
    degrees: Vec<u16>,
}

impl Distances {
    /// The distance 1. Rounding down to this scale never changes a comparison with a radius of four decimals.
    pub const ONE: u16 = 60_000;

    /// The distance between two multisets: `ONE * (1 - intersection / union)`, rounded down.
    fn between(intersection: u64, union: u64) -> u16 {
        (u128::from(union - intersection) * u128::from(Self::ONE) / u128::from(union)) as u16
    }

    /// The distances between the nodes of a graph with these weights.
    pub fn of(weights: &Weights) -> Distances {
        let totals = weights.totals();
        let mut distances = Filling::new(&totals);
        match Intersections::new(weights, &totals) {
            Some(intersections) => intersections.for_each_row(|shared| distances.push(shared)),
            None => intersections::for_each_huge_row(weights, &totals, |shared| {
                let size = totals.sizes[shared.len()];
                let row = shared.iter().zip(&totals.sizes);
                distances.triangle.extend(row.map(|(&both, other)| Self::between(both, size + other - both)));
            }),
        }
        distances.finish(totals.degrees)
    }

    /// Nodes with these `degrees`, whose `triangle` has each node's distances to the nodes before it, row by row.
    pub fn from_triangle(triangle: Vec<u16>, degrees: Vec<u16>) -> Distances {
        assert_eq!(triangle.len(), row_span(degrees.len()).start);
        Distances { triangle, degrees }
    }

    /// The number of nodes.
    pub fn nodes(&self) -> usize {
        self.degrees.len()
    }

    /// Each node's number of edges.
    pub fn degrees(&self) -> &[u16] {
        &self.degrees
    }

    /// The distances from `node` to the nodes before it.
    #[inline]
    pub fn row(&self, node: usize) -> &[u16] {
        &self.triangle[row_span(node)]
    }

    /// The distance between any two nodes.
    #[inline]
    pub fn get(&self, a: usize, b: usize) -> u16 {
        if a == b { 0 } else { self.triangle[row_span(a.max(b)).start + a.min(b)] }
    }
}

/// Distances whose rows are still coming.
pub(super) struct Filling {
    triangle: Vec<u16>,
    sizes: Vec<f64>,
}

impl Filling {
    pub fn new(totals: &Totals) -> Filling {
        let sizes: Vec<f64> = totals.sizes.iter().map(|&size| size as f64).collect();
        Filling { triangle: Vec::with_capacity(row_span(sizes.len()).start), sizes }
    }

    /// Adds the next node's row, given its intersections with the nodes before it.
    pub fn push(&mut self, shared: &[u32]) {
        let start = self.triangle.len();
        self.triangle.resize(start + shared.len(), 0);
        divide(shared, self.sizes[shared.len()], &self.sizes, &mut self.triangle[start..]);
    }

    pub fn finish(self, degrees: Vec<u16>) -> Distances {
        Distances { triangle: self.triangle, degrees }
    }
}

/// [`Distances::between`] for a row. With sizes below 2^32 every operand is exact, and a quotient that
/// is no integer is too far from one to be rounded to it.
#[multiversion(targets = "simd")]
fn divide(shared: &[u32], size: f64, sizes: &[f64], row: &mut [u16]) {
    /// Adding this leaves an integer in the low bits, which vectorises where a saturating cast does not.
    const SHIFT: f64 = (1_u64 << 52) as f64;
    for ((distance, &both), other) in row.iter_mut().zip(shared).zip(sizes) {
        let union = size + other - f64::from(both);
        let quotient = (union - f64::from(both)) * f64::from(Distances::ONE) / union;
        *distance = (quotient.floor() + SHIFT).to_bits() as u16;
    }
}
