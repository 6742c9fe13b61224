//! The kernels for AVX-512 and AVX2.

use std::arch::x86_64::*;
use std::mem::transmute;

use bytemuck::{Pod, cast};

use super::{Block, Kernels, ROWS, Tile};

/// The sets that this CPU has, the fastest first.
pub fn available() -> Vec<Kernels> {
    let mut sets = Vec::new();
    if is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512bw") {
        sets.push(Kernels { width: 64, differences: differences_512 });
    }
    if is_x86_feature_detected!("avx2") {
        sets.push(Kernels { width: 32, differences: differences_256 });
    }
    sets
}

#[inline(always)]
fn vector(values: impl Pod) -> __m512i {
    // SAFETY: both are plain integers, of one size.
    unsafe { transmute::<[u8; 64], __m512i>(cast(values)) }
}

#[target_feature(enable = "avx512f,avx512bw")]
fn differences_512(own: &[Tile], others: [&[Tile]; 2]) -> Block {
    let mut sums = [[_mm512_setzero_si512(); 2]; ROWS];
    for ((own, &low), &high) in own.iter().zip(others[0]).zip(others[1]) {
        for (sums, &bytes) in sums.iter_mut().zip(&own.0) {
            let bytes = _mm512_set1_epi64(i64::from_le_bytes(bytes));
            sums[0] = _mm512_add_epi64(sums[0], _mm512_sad_epu8(bytes, vector(low)));
            sums[1] = _mm512_add_epi64(sums[1], _mm512_sad_epu8(bytes, vector(high)));
        }
    }
    let mut block = Block::default();
    for (lanes, [low, high]) in block.iter_mut().zip(sums) {
        *lanes = cast([_mm512_cvtepi64_epi32(low), _mm512_cvtepi64_epi32(high)]);
    }
    block
}

/// Sixteen registers hold a quarter of the block at a time.
#[target_feature(enable = "avx2")]
fn differences_256(own: &[Tile], others: [&[Tile]; 2]) -> Block {
    let mut block = Block::default();
    for (band, others) in others.into_iter().enumerate() {
        for (part, rows) in block.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            let mut sums = [[_mm256_setzero_si256(); 2]; 4];
            for (own, &others) in own.iter().zip(others) {
                let [low, high]: [__m256i; 2] = cast(others);
                for (sums, &bytes) in sums.iter_mut().zip(&own.0.as_chunks::<4>().0[part]) {
                    let bytes = _mm256_set1_epi64x(i64::from_le_bytes(bytes));
                    sums[0] = _mm256_add_epi64(sums[0], _mm256_sad_epu8(bytes, low));
                    sums[1] = _mm256_add_epi64(sums[1], _mm256_sad_epu8(bytes, high));
                }
            }
            for (lanes, sums) in rows.iter_mut().zip(sums) {
                lanes.0.as_chunks_mut().0[band] = cast::<_, [u64; ROWS]>(sums).map(|sum| sum as u32);
            }
        }
    }
    block
}
