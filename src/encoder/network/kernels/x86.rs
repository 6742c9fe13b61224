//! The kernels for AVX-512 VNNI, AVX-VNNI and AVX2.

use std::arch::x86_64::*;

use bytemuck::{Zeroable, cast, cast_mut, cast_ref};

use super::{Inputs, Kernel, OUTPUTS, Sums, Weights};

/// A tile's lanes as four pairs of 256-bit vectors.
type Quarters = [[__m256i; 2]; 4];

/// The kernels that this CPU has, the fastest first.
pub fn available() -> Vec<Kernel> {
    let mut kernels = Vec::new();
    if is_x86_feature_detected!("avx512vnni") {
        kernels.push(Kernel(vnni_512));
    }
    if is_x86_feature_detected!("avxvnni") {
        kernels.push(Kernel(vnni_256));
    }
    if is_x86_feature_detected!("avx2") {
        kernels.push(Kernel(avx2));
    }
    kernels
}

#[target_feature(enable = "avx512vnni")]
fn vnni_512(inputs: &[Inputs], weights: &[Weights], sums: &mut [Sums; OUTPUTS]) {
    let mut totals = [[_mm512_setzero_si512(); 4]; OUTPUTS];
    for (inputs, weights) in inputs.iter().zip(weights) {
        for (quad, inputs) in inputs.iter().enumerate() {
            // SAFETY: both are plain integers, of one size.
            let inputs = unsafe { std::mem::transmute::<super::Quads, [__m512i; 4]>(*inputs) };
            for (totals, weights) in totals.iter_mut().zip(weights) {
                let weights = _mm512_set1_epi32(cast(weights[quad]));
                for (total, inputs) in totals.iter_mut().zip(inputs) {
                    *total = _mm512_dpbusd_epi32(*total, inputs, weights);
                }
            }
        }
    }
    // SAFETY: as above.
    *sums = unsafe { std::mem::transmute::<[[__m512i; 4]; OUTPUTS], [Sums; OUTPUTS]>(totals) };
}

/// Sixteen registers hold the sums of a quarter of the lanes at a time.
#[target_feature(enable = "avxvnni")]
fn vnni_256(inputs: &[Inputs], weights: &[Weights], sums: &mut [Sums; OUTPUTS]) {
    for quarter in 0..4 {
        let mut totals = [[_mm256_setzero_si256(); 2]; OUTPUTS];
        for (inputs, weights) in inputs.iter().zip(weights) {
            for (quad, inputs) in inputs.iter().enumerate() {
                let inputs = cast_ref::<_, Quarters>(inputs)[quarter];
                for (totals, weights) in totals.iter_mut().zip(weights) {
                    let weights = _mm256_set1_epi32(cast(weights[quad]));
                    for (total, inputs) in totals.iter_mut().zip(inputs) {
                        *total = _mm256_dpbusd_avx_epi32(*total, inputs, weights);
                    }
                }
            }
        }
        for (sums, totals) in sums.iter_mut().zip(totals) {
            cast_mut::<_, Quarters>(sums)[quarter] = totals;
        }
    }
}

/// Widening to 32 bits costs as much as multiplying, so it is done once a step and not once a quad.
/// The bound on [`Weights`] keeps the 16-bit sums from overflowing.
#[target_feature(enable = "avx2")]
fn avx2(inputs: &[Inputs], weights: &[Weights], sums: &mut [Sums; OUTPUTS]) {
    *sums = Zeroable::zeroed();
    let ones = _mm256_set1_epi16(1);
    for (inputs, weights) in inputs.iter().zip(weights) {
        let inputs: &[[__m256i; 8]; 4] = cast_ref(inputs);
        for (sums, weights) in sums.as_chunks_mut::<2>().0.iter_mut().zip(weights.as_chunks::<2>().0) {
            let mut broadcast = [[ones; 4]; 2];
            for (vector, &quad) in broadcast.as_flattened_mut().iter_mut().zip(weights.as_flattened()) {
                *vector = _mm256_set1_epi32(cast(quad));
            }
            for eighth in 0..8 {
                for (sums, weights) in sums.iter_mut().zip(&broadcast) {
                    let mut narrow = _mm256_setzero_si256();
                    for (inputs, &weights) in inputs.iter().zip(weights) {
                        narrow = _mm256_add_epi16(narrow, _mm256_maddubs_epi16(inputs[eighth], weights));
                    }
                    let sum = &mut cast_mut::<_, [__m256i; 8]>(sums)[eighth];
                    *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(narrow, ones));
                }
            }
        }
    }
}
