//! The inner loop of the 8-bit matrix product, for each instruction set.
//!
//! A kernel multiplies the inputs of a whole tile of pieces by the weights of six outputs. Sums of
//! integers are exact, so every kernel gives the same bits.

#[cfg(target_arch = "x86_64")]
mod x86;

use bytemuck::{Pod, Zeroable};

use super::tile::LANES;

/// The outputs that one call computes.
pub const OUTPUTS: usize = 6;
/// The inputs that one step of a kernel takes: four quads.
pub const STEP: usize = 16;

/// Four inputs of each piece, as unsigned bytes, the first in the lowest.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Quads(pub [u32; LANES]);

/// One output of each piece.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Sums(pub [i32; LANES]);

/// The inputs of one step.
pub type Inputs = [Quads; 4];

/// The weights of one step, for each output and quad.
///
/// AVX2 adds up the products of the first two bytes of the four quads in 16 bits, and likewise those of
/// the last two. So within each of these two sets of eight weights, the positive ones must sum to at
/// most 128, and the negative ones to at least -128.
pub type Weights = [[[i8; 4]; 4]; OUTPUTS];

/// The kernel of one instruction set that this CPU has.
#[derive(Clone, Copy, Debug)]
pub struct Kernel(unsafe fn(&[Inputs], &[Weights], &mut [Sums; OUTPUTS]));

impl Kernel {
    /// Every kernel that runs here, the fastest first.
    pub fn available() -> Vec<Kernel> {
        let mut kernels = Vec::new();
        #[cfg(target_arch = "x86_64")]
        kernels.extend(x86::available());
        kernels.extend([Kernel(portable)]);
        kernels
    }

    /// Overwrites `sums` with the products of the inputs and the weights.
    #[inline(always)]
    pub fn multiply(self, inputs: &[Inputs], weights: &[Weights], sums: &mut [Sums; OUTPUTS]) {
        // SAFETY: `available` is the only source of kernels, and checks that the CPU has their instructions.
        unsafe { (self.0)(inputs, weights, sums) }
    }
}

/// Works in 16 bits, which the compiler turns into the vector instructions of any processor.
fn portable(inputs: &[Inputs], weights: &[Weights], sums: &mut [Sums; OUTPUTS]) {
    *sums = Zeroable::zeroed();
    let mut widened = [[[0i16; LANES]; 4]; 4];
    for (inputs, weights) in inputs.iter().zip(weights) {
        for (widened, quads) in widened.iter_mut().zip(inputs) {
            for (byte, widened) in widened.iter_mut().enumerate() {
                *widened = quads.0.map(|quad| i16::from((quad >> (8 * byte)) as u8));
            }
        }
        for (sums, weights) in sums.iter_mut().zip(weights) {
            for (lane, sum) in sums.0.iter_mut().enumerate() {
                let mut halves = [0i16; 2];
                for quad in 0..4 {
                    for byte in 0..4 {
                        halves[byte / 2] += widened[quad][byte][lane] * i16::from(weights[quad][byte]);
                    }
                }
                *sum += i32::from(halves[0]) + i32::from(halves[1]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kernel_gives_the_exact_sums_even_at_the_bound() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut inputs = vec![[Quads([u32::MAX; LANES]); 4]; 7];
        inputs[2..].as_flattened_mut().iter_mut().for_each(|quads| quads.0.fill_with(|| random.u32(..)));
        let mut weights = vec![[[[16; 4]; 4]; OUTPUTS]; 7];
        weights[1] = [[[-16; 4]; 4]; OUTPUTS];
        bytemuck::cast_slice_mut::<_, i8>(&mut weights[2..]).fill_with(|| random.i8(-16..=16));

        let mut expected = [Sums([0; LANES]); OUTPUTS];
        for (output, sums) in expected.iter_mut().enumerate() {
            let weights = weights.iter().flat_map(|weights| weights[output]);
            for (quads, weights) in inputs.as_flattened().iter().zip(weights) {
                for (sum, quad) in sums.0.iter_mut().zip(quads.0) {
                    let pairs = quad.to_le_bytes().into_iter().zip(weights);
                    *sum += pairs.map(|(input, weight)| i32::from(input) * i32::from(weight)).sum::<i32>();
                }
            }
        }
        for kernel in Kernel::available() {
            let mut sums = [Sums([1; LANES]); OUTPUTS];
            kernel.multiply(&inputs, &weights, &mut sums);
            assert_eq!(sums, expected);
        }
    }
}
