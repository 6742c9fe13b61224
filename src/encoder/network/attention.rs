//! Self-attention among the pieces of one sequence in a tile.
//!
//! Each `black_box` here keeps the compiler from vectorising across rows, with slow gathers, where it
//! should vectorise along them. Without them this takes twice as long.

use std::hint::black_box;
use std::ops::Range;

use multiversion::multiversion;

use super::tile::{Feature, LANES, ROUNDER, greater, polynomial};

/// The queries that are answered together, one in each vector lane.
const QUERIES: usize = 16;
/// The sums that are kept in registers. A head has at least this many features.
pub const BLOCK: usize = 4;

type Queries = [f32; QUERIES];

/// Writes one head's `output` for the sequence in these `lanes`, and leaves the other lanes as they are.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub fn attend(
    queries: &[Feature],
    keys: &[Feature],
    values: &[Feature],
    lanes: Range<usize>,
    output: &mut [Feature],
) {
    let width = queries.len();
    let scale = std::f32::consts::LOG2_E / (width as f32).sqrt();
    let mut weights = [[0.0; QUERIES]; LANES];
    let blocks = lanes.start / BLOCK..lanes.end.div_ceil(BLOCK);
    for first in lanes.clone().step_by(QUERIES) {
        // Groups and blocks that would pass an end are moved back, and repeat some work.
        let first = first.min(LANES - QUERIES);
        for block in blocks.clone() {
            let mut scores = [[0.0; QUERIES]; BLOCK];
            for (queries, keys) in queries.iter().zip(keys) {
                let queries = queries.0[first..].first_chunk().expect("the group is inside the tile");
                for (scores, &key) in scores.iter_mut().zip(&keys.0.as_chunks::<BLOCK>().0[block]) {
                    add_product(scores, queries, key);
                }
            }
            weights.as_chunks_mut().0[block] = scores;
        }
        softmax(&mut weights[lanes.clone()], scale);

        let own: [bool; QUERIES] = std::array::from_fn(|query| lanes.contains(&(first + query)));
        for feature in (0..width).step_by(BLOCK) {
            let feature = feature.min(width - BLOCK);
            let values: &[Feature; BLOCK] =
                values[feature..].first_chunk().expect("the block is inside the head");
            let mut sums = [[0.0; QUERIES]; BLOCK];
            for key in lanes.start..lanes.end.min(LANES) {
                let weights = weights[key];
                for (sums, values) in sums.iter_mut().zip(values) {
                    add_product(sums, &weights, *black_box(&values.0[key]));
                }
            }
            for (output, sums) in output[feature..feature + BLOCK].iter_mut().zip(&sums) {
                let output = &mut output.0[first..first + QUERIES];
                for query in 0..QUERIES {
                    output[query] = if own[query] { sums[query] } else { output[query] };
                }
            }
        }
    }
}

#[inline(always)]
fn add_product(sums: &mut Queries, vector: &Queries, factor: f32) {
    for query in 0..QUERIES {
        sums[query] += vector[query] * factor;
    }
}

/// Turns each query's scores into weights that sum to 1, in proportion to 2 to the power of `scale` times the score.
#[inline(always)]
fn softmax(scores: &mut [Queries], scale: f32) {
    let (mut highest, mut totals) = ([f32::MIN; QUERIES], [0.0; QUERIES]);
    for scores in scores.iter().map(black_box) {
        for query in 0..QUERIES {
            highest[query] = greater(scores[query], highest[query]);
        }
    }
    for scores in scores.iter_mut().map(black_box) {
        for query in 0..QUERIES {
            scores[query] = exp2((scores[query] - highest[query]) * scale);
            totals[query] += scores[query];
        }
    }
    totals.iter_mut().for_each(|total| *total = 1.0 / *total);
    for scores in scores.iter_mut().map(black_box) {
        for query in 0..QUERIES {
            scores[query] *= totals[query];
        }
    }
}

/// Two to the power of `x`, which is at most 0, to five digits.
#[inline(always)]
fn exp2(x: f32) -> f32 {
    const TAYLOR: [f32; 6] = [0.0013333558, 0.009618129, 0.05550411, 0.2402265, std::f32::consts::LN_2, 1.0];
    // Smaller weights count for nothing, and their products would be subnormal, which is slow.
    let x = greater(x, -40.0);
    let rounded = x + ROUNDER;
    let power = f32::from_bits(rounded.to_bits().wrapping_add(127) << 23);
    power * polynomial(TAYLOR, x - (rounded - ROUNDER))
}
