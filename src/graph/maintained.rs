//! Weights and intersections that follow small changes.
//!
//! A change to the cell `w[a][k]` alters one term of each of node `a`'s intersections, so it costs
//! one sweep over column `k`. The two cells of an edge change one after the other: in between the
//! matrix is not symmetric, but the intersections are always those of its rows.

use std::sync::Arc;

use multiversion::multiversion;

use super::adjacency::{Adjacency, of_edges};
use super::distances::Filling;
use super::intersections::Intersections;
use super::weights::{Moves, Totals, row_span, sum_sparse};
use super::{Cell, Distances, EgoGraph, Nodes};
use crate::columns::Lists;

/// When more nodes than this leave at once, recomputing is quicker.
const MAX_LEAVING: usize = 32;
/// How many rows' changes are spread over the triangle together, as they share its cache lines.
const BATCH: usize = 32;

/// A graph whose neighbourhoods are all smaller than 2^32, with their intersections.
pub struct Maintained {
    nodes: Arc<Nodes>,
    /// The matrix, a column after another, with self-multiplicities on the diagonal.
    matrix: Vec<u32>,
    /// The intersections, as a lower triangle.
    shared: Vec<u32>,
    totals: Totals,
}

impl Maintained {
    /// With more changed cells than this for each node, recomputing is quicker.
    pub const MAX_CELLS_PER_NODE: usize = 8;

    /// The memory that a graph of this many nodes takes to maintain.
    pub fn bytes(nodes: usize) -> usize {
        6 * nodes * nodes
    }

    /// Starts to maintain a graph, unless its weights are too heavy.
    pub fn new(graph: &EgoGraph) -> Option<Maintained> {
        let (weights, nodes) = (graph.weights(), graph.weights().nodes());
        let totals = weights.totals();
        let mut shared = Vec::with_capacity(row_span(nodes).start);
        Intersections::new(weights, &totals)?.for_each_row(|row| shared.extend_from_slice(row));
        let mut matrix = vec![0; nodes * nodes];
        weights.for_each_edge(|row, column, weight| {
            let (row, column) = (usize::from(row), usize::from(column));
            (matrix[row * nodes + column], matrix[column * nodes + row]) = (weight, weight);
        });
        totals.peaks.iter().enumerate().for_each(|(node, &peak)| matrix[node * nodes + node] = peak);
        Some(Maintained { nodes: graph.nodes().clone(), matrix, shared, totals })
    }

    /// The number of nodes.
    pub fn nodes(&self) -> usize {
        self.totals.peaks.len()
    }

    fn column(&self, node: usize) -> &[u32] {
        &self.matrix[node * self.nodes()..][..self.nodes()]
    }

    /// The distances, from the intersections as they stand.
    pub fn distances(&self) -> Distances {
        let mut distances = Filling::new(&self.totals);
        (0..self.nodes()).for_each(|node| distances.push(&self.shared[row_span(node)]));
        distances.finish(self.totals.degrees.clone())
    }

    /// Moves to `next` and adds `cells`, and returns how many nodes' neighbourhoods that changed.
    /// If it is better to recompute, it does nothing and returns none.
    pub fn update(&mut self, next: &Arc<Nodes>, cells: &[Cell]) -> Option<usize> {
        let (nodes, places) = (next.words.len(), self.nodes.places_in(next));
        let leaving = places.iter().flatten().filter(|place| place.is_none()).count();
        // A size grows by its new weights, and its self-multiplicity by no more.
        let growth = 2 * cells.iter().map(|cell| cell.change.max(0) as u64).sum::<u64>();
        let largest = self.totals.sizes.iter().max().unwrap_or(&1) + growth;
        if leaving > MAX_LEAVING || largest > u32::MAX.into() {
            return None;
        }
        let net = sum_sparse(&Lists::grouped(nodes, cells.iter().map(|cell| (usize::from(cell.row), *cell))));
        let changes = of_edges(nodes, net.iter().map(|cell| (cell.row, cell.column, cell.change)));
        self.change_nodes_and_edges(nodes, places.as_deref(), &changes);
        self.nodes = next.clone();
        if leaving > 0 {
            return Some(nodes);
        }
        Some(changes.iter().filter(|links| !links.is_empty()).count())
    }

    fn change_nodes_and_edges(
        &mut self,
        nodes: usize,
        places: Option<&[Option<u16>]>,
        changes: &Adjacency<i32>,
    ) {
        if let Some(places) = places {
            self.renumber(nodes, places);
        }
        self.apply(changes);
        let mut peaks = Vec::new();
        // Only a node whose edges changed can have another peak.
        for node in (0..nodes).filter(|node| places.is_some() || !changes.get(*node).is_empty()) {
            let change = peak(self.column(node), node).wrapping_sub(self.totals.peaks[node]) as i32;
            if change != 0 {
                peaks.push((node as u16, node as u16, change));
            }
        }
        self.apply(&of_edges(nodes, peaks.iter().copied()));
    }

    /// Adds each node's links to its row of the matrix.
    fn apply(&mut self, changes: &Adjacency<i32>) {
        let nodes = self.nodes();
        let changed: Vec<usize> = (0..nodes).filter(|&node| !changes.get(node).is_empty()).collect();
        let mut deltas = vec![0; BATCH.min(changed.len()) * nodes];
        for batch in changed.chunks(BATCH) {
            for (&node, deltas) in batch.iter().zip(deltas.chunks_mut(nodes)) {
                deltas.fill(0);
                for link in changes.get(node) {
                    let column = &mut self.matrix[usize::from(link.node) * nodes..][..nodes];
                    let (old, new) = (column[node], column[node].wrapping_add_signed(link.weight));
                    sweep(column, old, new, deltas);
                    column[node] = new;
                    self.totals.sizes[node] = self.totals.sizes[node] + u64::from(new) - u64::from(old);
                    if usize::from(link.node) == node {
                        self.totals.peaks[node] = new;
                    } else {
                        self.totals.degrees[node] =
                            self.totals.degrees[node] + u16::from(new > 0) - u16::from(old > 0);
                    }
                }
            }
            spread(batch, &deltas, nodes, &mut self.shared);
        }
    }

    /// Drops the nodes that have no place, and makes room for new ones, which have no edges.
    fn renumber(&mut self, nodes: usize, places: &[Option<u16>]) {
        let before = self.nodes();
        for leaving in (0..before).filter(|&node| places[node].is_none()) {
            let column = &self.matrix[leaving * before..][..before];
            forget(column, &mut self.shared);
            for (node, &weight) in column.iter().enumerate().filter(|&(node, _)| node != leaving) {
                self.totals.sizes[node] -= u64::from(weight);
                self.totals.degrees[node] -= u16::from(weight > 0);
            }
        }
        let moves = Moves::new(places);
        let totals = Totals { degrees: vec![0; nodes], peaks: vec![1; nodes], sizes: vec![1; nodes] };
        let mut next = Maintained {
            nodes: self.nodes.clone(),
            matrix: vec![0; nodes * nodes],
            shared: vec![0; row_span(nodes).start],
            totals,
        };
        (0..nodes).for_each(|node| next.matrix[node * nodes + node] = 1);
        for &(old, new) in &moves.staying {
            moves.copy(self.column(old), &mut next.matrix[new * nodes..]);
            moves.copy(&self.shared[row_span(old)], &mut next.shared[row_span(new)]);
            next.totals.degrees[new] = self.totals.degrees[old];
            next.totals.peaks[new] = self.totals.peaks[old];
            next.totals.sizes[new] = self.totals.sizes[old];
        }
        *self = next;
    }
}

/// Adds to `deltas` what a row's intersections gain when its cell in `column` goes from `old` to `new`.
#[multiversion(targets = "simd")]
fn sweep(column: &[u32], old: u32, new: u32, deltas: &mut [u32]) {
    for (delta, &other) in deltas.iter_mut().zip(column) {
        *delta = delta.wrapping_add(new.min(other)).wrapping_sub(old.min(other));
    }
}

/// Adds the deltas of the rising nodes `batch` to their rows and columns of the triangle.
#[multiversion(targets = "simd")]
fn spread(batch: &[usize], deltas: &[u32], nodes: usize, shared: &mut [u32]) {
    for (&node, deltas) in batch.iter().zip(deltas.chunks(nodes)) {
        for (both, &delta) in shared[row_span(node)].iter_mut().zip(deltas) {
            *both = both.wrapping_add(delta);
        }
    }
    let mut earlier = 0;
    for later in batch[0] + 1..nodes {
        earlier += usize::from(batch.get(earlier).is_some_and(|&node| node < later));
        let row = &mut shared[row_span(later)];
        for (index, &node) in batch[..earlier].iter().enumerate() {
            row[node] = row[node].wrapping_add(deltas[index * nodes + later]);
        }
    }
}

/// Takes a column's terms out of every intersection.
#[multiversion(targets = "simd")]
fn forget(column: &[u32], shared: &mut [u32]) {
    for (node, &weight) in column.iter().enumerate().filter(|&(_, &weight)| weight > 0) {
        for (both, &other) in shared[row_span(node)].iter_mut().zip(column) {
            *both -= weight.min(other);
        }
    }
}

/// The self-multiplicity of the node with this column.
#[multiversion(targets = "simd")]
fn peak(column: &[u32], node: usize) -> u32 {
    let mut peak = 1;
    for side in [&column[..node], &column[node + 1..]] {
        for &weight in side {
            peak = weight.max(peak);
        }
    }
    peak
}
