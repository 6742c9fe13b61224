//! A tile of 64 pieces, and the steps that treat each of its pieces alone.
//!
//! A tile's activations are a slice of [`Feature`]s, so vector lanes run across pieces and never along a
//! piece's features. Each lane thus makes the same operations in the same order, wherever it lies in the
//! tile and however wide the processor's vectors are. No multiplication and addition are fused, as not
//! every processor can do that quickly.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use multiversion::multiversion;

/// The pieces in a tile.
pub const LANES: usize = 64;

/// One feature of every piece in a tile.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Feature(pub [f32; LANES]);

/// Adding this to a small float rounds it, and leaves the integer in the lowest bits.
pub const ROUNDER: f32 = (3 << 22) as f32;

/// The greater of two numbers, in one instruction: `f32::max` takes several to pass over NaN.
#[inline(always)]
pub fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// The lesser of two numbers, likewise.
#[inline(always)]
pub fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// The polynomial with these coefficients, the highest first.
#[inline(always)]
pub fn polynomial<const N: usize>(coefficients: [f32; N], x: f32) -> f32 {
    coefficients[1..].iter().fold(coefficients[0], |sum, coefficient| sum * x + coefficient)
}

/// Deals sequences of these lengths, none over [`LANES`], to few tiles: longest first, each where it fits best.
///
/// Returns for each tile the numbers of its sequences and their lanes.
pub fn pack(lengths: &[usize]) -> Vec<Vec<(usize, Range<usize>)>> {
    let mut order: Vec<usize> = (0..lengths.len()).collect();
    order.sort_by_key(|&sequence| std::cmp::Reverse(lengths[sequence]));
    let mut tiles = Vec::new();
    let mut by_room = vec![Vec::new(); LANES + 1];
    for sequence in order {
        let length = lengths[sequence];
        let fitting = (length..=LANES).find_map(|room| Some((by_room[room].pop()?, room)));
        let (tile, room) = fitting.unwrap_or((tiles.len(), LANES));
        if tile == tiles.len() {
            tiles.push(Vec::new());
        }
        tiles[tile].push((sequence, LANES - room..LANES - room + length));
        by_room[room - length].push(tile);
    }
    tiles
}

/// The learned part of a layer normalisation.
#[derive(Debug)]
pub struct LayerNorm {
    /// What each normalised feature is multiplied by.
    pub weights: Vec<f32>,
    /// What is then added.
    pub biases: Vec<f32>,
    /// What is added to the variance.
    pub epsilon: f32,
}

/// Adds `update` to `state`, and normalises each piece of the sum.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub fn add_and_normalise(state: &mut [Feature], update: &[Feature], norm: &LayerNorm) {
    let width = state.len() as f32;
    let mut means = [0.0; LANES];
    for (feature, update) in state.iter_mut().zip(update) {
        for (lane, mean) in means.iter_mut().enumerate() {
            feature.0[lane] += update.0[lane];
            *mean += feature.0[lane];
        }
    }
    means.iter_mut().for_each(|mean| *mean /= width);
    let mut scales = [0.0f32; LANES];
    for feature in state.iter_mut() {
        for lane in 0..LANES {
            feature.0[lane] -= means[lane];
            scales[lane] += feature.0[lane] * feature.0[lane];
        }
    }
    scales.iter_mut().for_each(|scale| *scale = 1.0 / (*scale / width + norm.epsilon).sqrt());
    for ((feature, &weight), &bias) in state.iter_mut().zip(&norm.weights).zip(&norm.biases) {
        for (value, scale) in feature.0.iter_mut().zip(&scales) {
            *value = *value * scale * weight + bias;
        }
    }
}

/// Replaces each value `x` by `x Φ(x)`, to within 0.0002.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub fn gelu(features: &mut [Feature]) {
    // A minimax fit of (Φ(x) - 1/2) / x in powers of x², which reaches 0 and 1 at -4 and 4.
    const FIT: [f32; 8] = [
        -4.846169e-10,
        5.3499722e-8,
        -2.386674e-6,
        5.8422564e-5,
        -8.9029747e-4,
        9.069003e-3,
        -6.5117896e-2,
        3.9821973e-1,
    ];
    for value in bytemuck::cast_slice_mut::<_, f32>(features) {
        let x = lesser(greater(*value, -4.0), 4.0);
        *value *= 0.5 + x * polynomial(FIT, x * x);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gelu_is_close_to_its_definition() {
        let inputs: Vec<Feature> =
            (-20..20).map(|whole| Feature(std::array::from_fn(|n| whole as f32 + n as f32 / 64.0))).collect();
        let mut outputs = inputs.clone();
        gelu(&mut outputs);
        for (x, y) in inputs.iter().flat_map(|x| x.0).zip(outputs.iter().flat_map(|y| y.0)) {
            let exact = x * 0.5 * (1.0 + libm::erff(x / 2f32.sqrt()));
            assert!((y - exact).abs() < 2e-4, "{x}: {y}, not {exact}");
        }
    }

    #[test]
    fn packing_gives_each_sequence_its_own_lanes_and_wastes_few() {
        let mut random = fastrand::Rng::with_seed(1);
        let lengths: Vec<usize> = (0..500).map(|_| random.usize(3..=LANES)).collect();
        let tiles = pack(&lengths);
        let mut placed = vec![0; lengths.len()];
        for tile in &tiles {
            let mut end = 0;
            for (sequence, lanes) in tile {
                assert!(lanes.start == end && lanes.end <= LANES);
                placed[*sequence] += lanes.len();
                end = lanes.end;
            }
        }
        assert_eq!(placed, lengths);
        assert!(lengths.iter().sum::<usize>() * 100 > tiles.len() * LANES * 93);
    }
}
