//! The intersections of all pairs of neighbourhoods: for nodes `a` and `b`, the sum over every
//! column `k` of the weight matrix of `min(w[a][k], w[b][k])`.
//!
//! The sum splits by column, and at any level, since `min(x, y)` is the minimum of the parts up to
//! 255 plus the minimum of the parts above. Each piece goes to the kernel that is cheapest for it:
//! the parts up to 255 to the byte kernel if the graph is dense, crowded columns of what remains to
//! the wide kernel, and the other columns to the sparse one. Every choice gives the same integers.
//!
//! Rows are worked out a strip at a time, so that each part of the matrix is read from memory once
//! for all the rows of a strip.

use std::borrow::Cow;
use std::ops::AddAssign;

use bytemuck::{Pod, Zeroable, cast_slice_mut};
use multiversion::multiversion;

use super::Weights;
use super::adjacency::{self, Adjacency, Link};
use super::kernels::{COLUMNS, Kernels, Lanes, ROWS, Tile};
use super::weights::{Totals, row_span};
use crate::columns::Lists;

/// The nodes in a strip.
const STRIP: usize = 64;

/// A number for each node of a strip.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Strip([u32; STRIP]);

/// The intersections of one strip's nodes, each with all the nodes up to that strip's last.
type Rows = [Vec<Strip>; STRIP];

/// A graph's weights, laid out for the kernels.
pub(super) struct Intersections {
    nodes: usize,
    kernels: Kernels,
    bytes: Option<Bytes>,
    wide: Wide,
    sparse: Sparse,
}

/// Estimated cycles for one column of the weight matrix.
struct Costs {
    nodes: f64,
    /// The bytes in a vector.
    width: f64,
}

impl Costs {
    fn bytes(&self) -> f64 {
        self.nodes * self.nodes / (4.0 * self.width)
    }

    fn wide(&self, links: usize) -> f64 {
        (links as f64 + 8.0) * self.nodes * 2.5 / self.width
    }

    fn sparse(links: usize) -> f64 {
        (links * links) as f64
    }

    /// For columns with this many links each, with no help from the byte kernel.
    fn listed(&self, links: impl Iterator<Item = usize>) -> f64 {
        links.map(|links| Self::sparse(links).min(self.wide(links)) + 10.0 * links as f64).sum()
    }

    fn bytes_pay(&self, weights: &Weights, totals: &Totals) -> bool {
        let floor = if weights.clamped().is_some() { 0 } else { 255 };
        let mut excess = vec![0; weights.nodes()];
        for (row, column, _) in weights.rest().filter(|edge| edge.2 > floor) {
            excess[usize::from(row)] += 1;
            excess[usize::from(column)] += 1;
        }
        self.bytes() * self.nodes + self.listed(excess.into_iter())
            < self.listed(totals.degrees.iter().map(|&degree| degree.into()))
    }
}

impl Intersections {
    /// The cheapest layout, or none if an intersection might not fit 32 bits.
    pub fn new(weights: &Weights, totals: &Totals) -> Option<Intersections> {
        if totals.sizes.iter().any(|&size| size > u32::MAX.into()) {
            return None;
        }
        let kernels = Kernels::available()[0];
        let costs = Costs { nodes: weights.nodes() as f64, width: kernels.width as f64 };
        let is_crowded = |links| Costs::sparse(links) > costs.wide(links);
        Some(Self::with(weights, totals, kernels, costs.bytes_pay(weights, totals), is_crowded))
    }

    /// The layout with these choices.
    pub fn with(
        weights: &Weights,
        totals: &Totals,
        kernels: Kernels,
        use_bytes: bool,
        is_crowded: impl Fn(usize) -> bool,
    ) -> Intersections {
        let (bytes, links) = if use_bytes {
            let dense = if weights.clamped().is_some() {
                Cow::Borrowed(weights)
            } else {
                Cow::Owned(weights.to_dense())
            };
            let peaks = totals.peaks.iter().map(|peak| peak.saturating_sub(255));
            let links = with_loops(dense.rest(), peaks);
            (Some(Bytes::new(dense.clamped().unwrap_or_default(), totals, &links)), links)
        } else {
            (None, with_loops(weights.edges().into_iter(), totals.peaks.iter().copied()))
        };
        let crowded: Vec<bool> = links.iter().map(|links| is_crowded(links.len())).collect();
        let wide = Wide::new(&links, &crowded);
        Intersections { nodes: weights.nodes(), kernels, bytes, wide, sparse: Sparse::new(links, &crowded) }
    }

    /// Calls `visit` with each node's intersections with the nodes before it, in order.
    pub fn for_each_row(mut self, mut visit: impl FnMut(&[u32])) {
        let mut rows: Rows = std::array::from_fn(|_| bytemuck::zeroed_vec(self.nodes.div_ceil(STRIP)));
        for (strip, first) in (0..self.nodes).step_by(STRIP).enumerate() {
            match &self.bytes {
                Some(bytes) => write_bytes(bytes, self.kernels, first, &mut rows),
                None => rows.iter_mut().for_each(|row| row[..=strip].fill(Strip::zeroed())),
            }
            if self.wide.columns > 0 {
                add_wide(&self.wide, first, &mut rows);
            }
            for (node, row) in (first..self.nodes).zip(&mut rows) {
                let row: &mut [u32] = &mut cast_slice_mut(row)[..node];
                self.sparse.add(row);
                visit(row);
            }
        }
    }
}

/// [`Intersections::for_each_row`] for graphs whose intersections need 64 bits.
pub(super) fn for_each_huge_row(weights: &Weights, totals: &Totals, mut visit: impl FnMut(&[u64])) {
    let links = with_loops(weights.edges().into_iter(), totals.peaks.iter().copied());
    let mut sparse = Sparse::new(links, &vec![false; weights.nodes()]);
    for node in 0..weights.nodes() {
        let mut row = vec![0; node];
        sparse.add(&mut row);
        visit(&row);
    }
}

/// The sorted links of these sorted edges, and of a loop at each node whose weight is not 0.
fn with_loops(
    edges: impl Iterator<Item = (u16, u16, u32)>,
    loops: impl ExactSizeIterator<Item = u32>,
) -> Adjacency<u32> {
    let nodes = loops.len();
    let mut all = Vec::with_capacity(edges.size_hint().0 + nodes);
    let mut edges = edges.peekable();
    for (weight, node) in loops.zip(0..) {
        all.extend(std::iter::from_fn(|| edges.next_if(|edge| edge.0 == node)));
        if weight > 0 {
            all.push((node, node, weight));
        }
    }
    adjacency::of_edges(nodes, all.iter().copied())
}

/// The whole symmetric matrix, clamped at 255 and padded with zeros.
struct Bytes {
    /// A square of tiles, a band of eight rows after another.
    tiles: Vec<Tile>,
    /// The tiles in a band.
    side: usize,
    /// Each row's sum.
    sums: Vec<u32>,
}

impl Bytes {
    fn new(clamped: &[u8], totals: &Totals, excess: &Adjacency<u32>) -> Bytes {
        let padded = totals.peaks.len().next_multiple_of(COLUMNS);
        let side = padded / ROWS;
        let mut tiles = vec![Tile::default(); side * side];
        mirror(clamped, &totals.peaks, side, &mut tiles);
        let above = excess.iter().map(|links| links.iter().map(|link| link.weight).sum::<u32>());
        let mut sums: Vec<u32> =
            totals.sizes.iter().zip(above).map(|(&size, above)| size as u32 - above).collect();
        sums.resize(padded, 0);
        Bytes { tiles, side, sums }
    }

    #[inline(always)]
    fn band(&self, index: usize) -> &[Tile] {
        &self.tiles[index * self.side..][..self.side]
    }
}

/// Writes a triangle, its transpose and the diagonal into zeroed tiles.
#[multiversion(targets = "simd")]
fn mirror(clamped: &[u8], diagonal: &[u32], side: usize, tiles: &mut [Tile]) {
    for (band, peaks) in diagonal.chunks(ROWS).enumerate() {
        for (line, &peak) in peaks.iter().enumerate() {
            let (whole, tail) = clamped[row_span(band * ROWS + line)].as_chunks::<8>();
            for (tile, bytes) in tiles[band * side..].iter_mut().zip(whole) {
                tile.0[line] = *bytes;
            }
            let corner = &mut tiles[band * side + band].0;
            for (column, &byte) in tail.iter().enumerate() {
                (corner[line][column], corner[column][line]) = (byte, byte);
            }
            corner[line][line] = peak.min(255) as u8;
        }
        for earlier in 0..band {
            tiles[earlier * side + band] = tiles[band * side + earlier].transposed();
        }
    }
}

/// Sets `rows`, which start at node `first`, to the intersections of the clamped weights.
#[multiversion(targets = "simd")]
fn write_bytes(bytes: &Bytes, kernels: Kernels, first: usize, rows: &mut Rows) {
    let end = bytes.sums.len().min(first + STRIP);
    for (block, sums) in bytes.sums[..end].as_chunks::<COLUMNS>().0.iter().enumerate() {
        let others = [bytes.band(2 * block), bytes.band(2 * block + 1)];
        // A row needs only the nodes before its own.
        for start in (first.max(block * COLUMNS)..end).step_by(ROWS) {
            let differences = kernels.differences(bytes.band(start / ROWS), others);
            let own = rows[start - first..].iter_mut().zip(&bytes.sums[start..]);
            for (differences, (row, own)) in differences.iter().zip(own) {
                // min(x, y) = (x + y - |x - y|) / 2
                cast_slice_mut(row)[block] =
                    Lanes(std::array::from_fn(|lane| (own + sums[lane] - differences.0[lane]) / 2));
            }
        }
    }
}

/// The crowded columns, each with a weight for every node.
struct Wide {
    /// For each strip of nodes, their weights in one column after another.
    strips: Vec<Strip>,
    columns: usize,
    /// Each node's links to these columns, which are numbered from 0.
    links: Adjacency<u32>,
}

impl Wide {
    fn new(all_links: &Adjacency<u32>, crowded: &[bool]) -> Wide {
        let (mut numbers, mut columns) = (vec![0; crowded.len()], 0);
        for (number, &is_crowded) in numbers.iter_mut().zip(crowded) {
            *number = columns as u16;
            columns += usize::from(is_crowded);
        }
        let mut strips: Vec<Strip> = bytemuck::zeroed_vec(all_links.len().div_ceil(STRIP) * columns);
        let mut links = Lists::default();
        for (node, own) in all_links.iter().enumerate() {
            for link in own.iter().filter(|link| crowded[usize::from(link.node)]) {
                let column = numbers[usize::from(link.node)];
                strips[node / STRIP * columns + usize::from(column)].0[node % STRIP] = link.weight;
                links.values.push(Link { node: column, ..*link });
            }
            links.close();
        }
        Wide { strips, columns, links }
    }
}

/// Adds the crowded columns' intersections to `rows`, which start at node `first`.
#[multiversion(targets = "simd")]
fn add_wide(wide: &Wide, first: usize, rows: &mut Rows) {
    for (strip, others) in wide.strips.chunks(wide.columns).take(first / STRIP + 1).enumerate() {
        for (node, row) in (first..wide.links.len()).zip(&mut *rows) {
            let mut sums = row[strip].0;
            for link in wide.links.get(node) {
                for (sum, other) in sums.iter_mut().zip(&others[usize::from(link.node)].0) {
                    *sum = sum.wrapping_add(link.weight.min(*other));
                }
            }
            row[strip].0 = sums;
        }
    }
}

/// The other columns, walked as paths of two edges.
struct Sparse {
    links: Adjacency<u32>,
    /// For each column that is not crowded, how many of its links lead to rows already done.
    done: Vec<Option<u32>>,
}

impl Sparse {
    fn new(links: Adjacency<u32>, crowded: &[bool]) -> Sparse {
        Sparse { links, done: crowded.iter().map(|&crowded| if crowded { None } else { Some(0) }).collect() }
    }

    /// Adds to the next node's row, which is as long as that node's index.
    fn add<T: AddAssign + From<u32>>(&mut self, row: &mut [T]) {
        for &Link { node: column, weight } in self.links.get(row.len()) {
            if let Some(done) = &mut self.done[usize::from(column)] {
                for other in &self.links.get(column.into())[..*done as usize] {
                    row[usize::from(other.node)] += other.weight.min(weight).into();
                }
                *done += 1;
            }
        }
    }
}
