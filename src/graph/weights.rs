//! A graph's edge weights: as workers send them, and summed.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use multiversion::multiversion;
use serde::{Deserialize, Serialize};

use super::adjacency::Adjacency;
use crate::columns::{Flat, Lists};

/// A change to the weight of the edge between nodes `row` and `column`, with `column < row`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Cell {
    /// The later node.
    pub row: u16,
    /// The earlier node.
    pub column: u16,
    /// What is added to the weight.
    pub change: i32,
}

/// Weights for every pair of nodes: row `r` has columns `0..r` and starts at `r * (r - 1) / 2`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Triangle {
    /// Each weight, clamped at 255.
    pub clamped: Flat<u8>,
    /// What the clamping left out.
    pub excess: Flat<Cell>,
}

impl Triangle {
    /// A weight of 0 for every pair of this many nodes.
    pub fn zeros(nodes: usize) -> Triangle {
        Triangle { clamped: Flat(vec![0; row_span(nodes).start]), excess: Flat::default() }
    }

    /// The clamped weights between a node and those before it, and the excess of all rows.
    #[inline]
    pub fn row_mut(&mut self, node: usize) -> (&mut [u8], &mut Vec<Cell>) {
        (&mut self.clamped[row_span(node)], &mut self.excess)
    }

    /// Gives the node that has as many nodes before it as there are `weights` its edges to them.
    pub fn set_row(&mut self, weights: &[u32]) {
        let (clamped, excess) = self.row_mut(weights.len());
        clamp(weights, clamped, excess);
    }
}

/// Changes to a graph's weights, as a sum of terms that is worked out only by [`Weights::sum`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Edges {
    /// Terms with a count for every pair.
    dense: Vec<Arc<Triangle>>,
    /// Terms with changes to some pairs, in any order; a pair may occur more than once.
    sparse: Vec<Arc<Flat<Cell>>>,
}

impl Edges {
    /// Counts for all pairs.
    pub fn dense(triangle: Triangle) -> Edges {
        Edges { dense: vec![Arc::new(triangle)], sparse: Vec::new() }
    }

    /// Changes to some pairs.
    pub fn sparse(cells: Vec<Cell>) -> Edges {
        if cells.is_empty() {
            return Edges::default();
        }
        Edges { dense: Vec::new(), sparse: vec![Arc::new(Flat(cells))] }
    }

    /// Adds other changes to these.
    pub fn add(&mut self, other: Edges) {
        self.dense.extend(other.dense);
        self.sparse.extend(other.sparse);
    }

    /// How many terms wait to be summed.
    pub fn terms(&self) -> usize {
        self.dense.len() + self.sparse.len()
    }

    /// How many of them have a count for every pair.
    pub fn triangles(&self) -> usize {
        self.dense.len()
    }

    /// The changes one by one, if they are all sparse and there are at most `most`.
    pub fn cells(&self, most: usize) -> Option<Vec<Cell>> {
        let count: usize = self.sparse.iter().map(|cells| cells.len()).sum();
        if !self.dense.is_empty() || count > most {
            return None;
        }
        Some(self.sparse.iter().flat_map(|cells| cells.iter().copied()).collect())
    }
}

/// Where row `row` of a lower triangle lies. It starts at the size of a triangle of `row` nodes.
#[inline]
pub(super) fn row_span(row: usize) -> Range<usize> {
    let start = row * row.saturating_sub(1) / 2;
    start..start + row
}

/// The weights of an undirected graph without loops. Each is below 2^32.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Weights {
    nodes: usize,
    /// A triangle of every weight clamped at 255, or nothing for a sparse graph.
    clamped: Flat<u8>,
    /// Whatever `clamped` leaves out, sorted, one cell a pair. `change` holds the bits of a `u32`.
    rest: Flat<Cell>,
}

/// What each node's edges come to.
#[derive(Clone, Debug)]
pub(super) struct Totals {
    /// Its number of edges.
    pub degrees: Vec<u16>,
    /// Its self-multiplicity: its greatest weight, or 1 if it has no edges.
    pub peaks: Vec<u32>,
    /// The size of its neighbourhood as a multiset: its weights and its self-multiplicity.
    pub sizes: Vec<u64>,
}

impl Weights {
    /// The sum of `edges`, over this many nodes.
    pub fn sum(nodes: usize, edges: Edges) -> Weights {
        let Edges { mut dense, sparse } = edges;
        let excess = dense.iter().map(|triangle| &triangle.excess);
        let cells = excess.chain(sparse.iter().map(Arc::as_ref)).flat_map(|cells| cells.iter());
        let cells = Lists::grouped(nodes, cells.map(|cell| (usize::from(cell.row), *cell)));
        let pairs = row_span(nodes).start;
        let mut clamped = match dense.pop() {
            Some(triangle) => Arc::unwrap_or_clone(triangle).clamped,
            None if size_of_val(&**cells.values) > pairs => Flat(vec![0; pairs]),
            None => return Weights { nodes, clamped: Flat::default(), rest: Flat(sum_sparse(&cells)) },
        };
        let rest = Flat(sum_dense(&mut clamped, &dense, &cells));
        Weights { nodes, clamped, rest }
    }

    /// The number of nodes.
    pub fn nodes(&self) -> usize {
        self.nodes
    }

    /// Whether it has a place for each pair of nodes or for none, and no cell lies outside them.
    pub(super) fn is_consistent(&self) -> bool {
        (self.clamped.is_empty() || self.clamped.len() == row_span(self.nodes).start)
            && self.rest.iter().all(|cell| cell.column < cell.row && usize::from(cell.row) < self.nodes)
    }

    /// Calls `visit` with `(row, column, weight)` for every edge, in order; `column < row`.
    #[inline]
    pub fn for_each_edge(&self, mut visit: impl FnMut(u16, u16, u32)) {
        if self.clamped.is_empty() {
            return self.rest.iter().for_each(|cell| visit(cell.row, cell.column, cell.change as u32));
        }
        let mut rest = self.rest.iter().peekable();
        for row in 0..self.nodes as u16 {
            for (start, bytes) in (0..).step_by(64).zip(self.clamped[row_span(row.into())].chunks(64)) {
                // A mask of the edges spares an unpredictable branch for each pair.
                let mask = bytes.iter().rev().fold(0, |mask, &byte| mask << 1 | u64::from(byte != 0));
                for at in ones(mask) {
                    let (column, mut weight) = ((start + at) as u16, u32::from(bytes[at]));
                    if weight == 255 {
                        let excess = rest.next_if(|cell| (cell.row, cell.column) == (row, column));
                        weight += excess.map_or(0, |cell| cell.change as u32);
                    }
                    visit(row, column, weight);
                }
            }
        }
    }

    /// Every edge as `(row, column, weight)` with `column < row`, sorted.
    pub fn edges(&self) -> Vec<(u16, u16, u32)> {
        let mut edges = Vec::with_capacity(self.rest.len());
        self.for_each_edge(|row, column, weight| edges.push((row, column, weight)));
        edges
    }

    /// Each node's neighbours.
    pub fn adjacency(&self) -> Adjacency<u32> {
        super::adjacency::of_edges(self.nodes, self.edges().iter().copied())
    }

    /// These weights as a term of another sum.
    pub(super) fn into_edges(self) -> Edges {
        if self.clamped.is_empty() {
            return Edges::sparse(self.rest.0);
        }
        Edges::dense(Triangle { clamped: self.clamped, excess: self.rest })
    }

    /// The edges between nodes that have a place among `nodes` new ones, under those places.
    /// The places rise as the nodes do.
    pub(super) fn renumbered(&self, nodes: usize, places: &[Option<u16>]) -> Edges {
        let place = |node: u16| places[usize::from(node)];
        let moved = |cell: &Cell| Some(Cell { row: place(cell.row)?, column: place(cell.column)?, ..*cell });
        let rest: Vec<Cell> = self.rest.iter().filter_map(moved).collect();
        if self.clamped.is_empty() {
            return Edges::sparse(rest);
        }
        let (moves, mut clamped) = (Moves::new(places), vec![0; row_span(nodes).start]);
        for &(old, new) in &moves.staying {
            moves.copy(&self.clamped[row_span(old)], &mut clamped[row_span(new)]);
        }
        Edges::dense(Triangle { clamped: Flat(clamped), excess: Flat(rest) })
    }

    /// The triangle of clamped weights, which a sparse graph lacks.
    pub(super) fn clamped(&self) -> Option<&[u8]> {
        if self.clamped.is_empty() { None } else { Some(&self.clamped) }
    }

    /// What [`Self::clamped`] leaves out.
    pub(super) fn rest(&self) -> impl Iterator<Item = (u16, u16, u32)> + Clone {
        self.rest.iter().map(|cell| (cell.row, cell.column, cell.change as u32))
    }

    /// The same weights, with a triangle.
    pub(super) fn to_dense(&self) -> Weights {
        let mut edges = Edges::dense(Triangle::zeros(self.nodes));
        edges.add(self.clone().into_edges());
        Weights::sum(self.nodes, edges)
    }

    pub(super) fn totals(&self) -> Totals {
        let nodes = self.nodes;
        let (mut degrees, mut peaks, mut sums) = (vec![0; nodes], vec![0; nodes], vec![0; nodes]);
        if let Some(clamped) = self.clamped() {
            total_bytes(clamped, &mut degrees, &mut peaks, &mut sums);
        }
        let mut peaks: Vec<u32> = peaks.into_iter().map(|peak| peak.max(1).into()).collect();
        let mut sizes: Vec<u64> = sums.into_iter().map(u64::from).collect();
        let (base, new_edge) = if self.clamped.is_empty() { (0, 1) } else { (255, 0) };
        for (row, column, weight) in self.rest() {
            for node in [usize::from(row), usize::from(column)] {
                degrees[node] += new_edge;
                peaks[node] = peaks[node].max(base + weight);
                sizes[node] += u64::from(weight);
            }
        }
        sizes.iter_mut().zip(&peaks).for_each(|(size, &peak)| *size += u64::from(peak));
        Totals { degrees, peaks, sizes }
    }
}

/// Where the nodes that stay in a graph go when others leave or join.
pub(super) struct Moves {
    /// The old and the new number of each.
    pub staying: Vec<(usize, usize)>,
    /// The same as runs of consecutive nodes: an old number, a new number and a length.
    runs: Vec<(usize, usize, usize)>,
}

impl Moves {
    pub fn new(places: &[Option<u16>]) -> Moves {
        let stays = |(node, place): (usize, &Option<u16>)| Some((node, usize::from((*place)?)));
        let staying: Vec<(usize, usize)> = places.iter().enumerate().filter_map(stays).collect();
        let runs = staying.chunk_by(|a, b| (a.0 + 1, a.1 + 1) == *b);
        Moves { runs: runs.map(|run| (run[0].0, run[0].1, run.len())).collect(), staying }
    }

    /// Copies the values of the nodes that stay from a row under the old numbers to one under the new.
    pub fn copy<T: Copy>(&self, from: &[T], to: &mut [T]) {
        for &(old, new, length) in self.runs.iter().take_while(|run| run.0 < from.len()) {
            let length = length.min(from.len() - old);
            to[new..new + length].copy_from_slice(&from[old..old + length]);
        }
    }
}

/// The positions of the set bits, rising.
#[inline]
pub(super) fn ones(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        if mask == 0 {
            return None;
        }
        let at = mask.trailing_zeros() as usize;
        mask &= mask - 1;
        Some(at)
    })
}

/// Sums each row's cells, without touching the columns that it lacks.
pub(super) fn sum_sparse(cells: &Lists<Cell>) -> Vec<Cell> {
    let (mut sums, mut touched) = (vec![0_i32; cells.len()], vec![0_u64; cells.len().div_ceil(64)]);
    let mut summed = Vec::with_capacity(cells.values.len());
    for (row, cells) in cells.iter().enumerate() {
        for cell in cells {
            let column = usize::from(cell.column);
            sums[column] = sums[column].wrapping_add(cell.change);
            touched[column / 64] |= 1 << (column % 64);
        }
        for (index, mask) in touched[..row.div_ceil(64)].iter_mut().enumerate() {
            for column in ones(std::mem::take(mask)).map(|at| index * 64 + at) {
                let change = std::mem::take(&mut sums[column]);
                if change != 0 {
                    summed.push(Cell { row: row as u16, column: column as u16, change });
                }
            }
        }
    }
    summed.shrink_to_fit();
    summed
}

/// Adds `others` and `cells` to `clamped`, a row at a time, and returns what passes 255.
#[multiversion(targets = "simd")]
fn sum_dense(clamped: &mut [u8], others: &[Arc<Triangle>], cells: &Lists<Cell>) -> Vec<Cell> {
    let (mut sums, mut rest) = (vec![0_u32; cells.len()], Vec::new());
    for (row, cells) in cells.iter().enumerate() {
        if cells.is_empty() && others.is_empty() {
            continue;
        }
        let (sums, clamped) = (&mut sums[..row], &mut clamped[row_span(row)]);
        for (sum, &byte) in sums.iter_mut().zip(&*clamped) {
            *sum = byte.into();
        }
        for other in others {
            for (sum, &byte) in sums.iter_mut().zip(&other.clamped[row_span(row)]) {
                *sum += u32::from(byte);
            }
        }
        for cell in cells {
            let sum = &mut sums[usize::from(cell.column)];
            *sum = sum.wrapping_add_signed(cell.change);
        }
        clamp(sums, clamped, &mut rest);
    }
    rest
}

/// Splits a row of a triangle into its bytes and its excess.
#[multiversion(targets = "simd")]
fn clamp(weights: &[u32], clamped: &mut [u8], rest: &mut Vec<Cell>) {
    let mut heaviest = 0;
    for (byte, &weight) in clamped.iter_mut().zip(weights) {
        *byte = weight.min(255) as u8;
        heaviest = weight.max(heaviest);
    }
    if heaviest <= 255 {
        return;
    }
    let row = weights.len() as u16;
    for (start, block) in (0..).step_by(64).zip(weights.chunks(64)) {
        // A mask of the heavy edges spares an unpredictable branch for each pair.
        let mut mask = 0;
        for (at, &weight) in block.iter().enumerate() {
            mask |= u64::from(weight > 255) << at;
        }
        let cell = |at: usize| Cell { row, column: (start + at) as u16, change: (block[at] - 255) as i32 };
        rest.extend(ones(mask).map(cell));
    }
}

/// Counts, maximises and sums a triangle's bytes for the nodes at both ends.
#[multiversion(targets = "simd")]
fn total_bytes(clamped: &[u8], degrees: &mut [u16], peaks: &mut [u8], sums: &mut [u32]) {
    for row in 0..degrees.len() {
        let (mut degree, mut peak, mut sum) = (0, 0, 0);
        let columns = degrees[..row].iter_mut().zip(&mut peaks[..row]).zip(&mut sums[..row]);
        for (&byte, ((column_degree, column_peak), column_sum)) in clamped[row_span(row)].iter().zip(columns)
        {
            (degree, peak, sum) = (degree + u16::from(byte != 0), byte.max(peak), sum + u32::from(byte));
            *column_degree += u16::from(byte != 0);
            *column_peak = byte.max(*column_peak);
            *column_sum += u32::from(byte);
        }
        (degrees[row], peaks[row], sums[row]) = (degree, peak, sum);
    }
}
