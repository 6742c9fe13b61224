//! A dense layer, in 8-bit integers.
//!
//! Each output's weights have their own scale, and each piece's inputs their own scale and offset, so
//! a piece's result does not depend on the others in its tile.

use bytemuck::Zeroable;
use multiversion::multiversion;

use super::kernels::{Inputs, Kernel, OUTPUTS, STEP, Sums, Weights};
use super::tile::{Feature, LANES, ROUNDER, greater, lesser};

/// The arithmetic of the dense layers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Precision {
    /// 8-bit integers.
    Int8,
    /// The model's own floats: many times slower, and only for comparing with other implementations.
    Float,
}

/// A matrix of weights, and a bias for each output.
#[derive(Debug)]
pub struct Linear {
    matrix: Matrix,
    biases: Vec<f32>,
}

#[derive(Debug)]
enum Matrix {
    Int8(Quantised),
    Float(Vec<f32>),
}

#[derive(Debug)]
struct Quantised {
    kernel: Kernel,
    /// For each group of outputs, the weights of each step.
    weights: Vec<Weights>,
    /// For each output, what one unit of its weights stands for, and their sum in those units.
    rows: Vec<(f32, f32)>,
}

impl Linear {
    /// The layer whose `weights` are a row for each of the `biases`.
    pub fn new(weights: Vec<f32>, biases: Vec<f32>, precision: Precision) -> Linear {
        let matrix = match precision {
            Precision::Int8 => Matrix::Int8(quantise_weights(&weights, weights.len() / biases.len())),
            Precision::Float => Matrix::Float(weights),
        };
        Linear { matrix, biases }
    }

    /// Overwrites `outputs` with the layer's result. `room` is working memory.
    pub fn apply(&self, inputs: &[Feature], outputs: &mut [Feature], room: &mut Vec<Inputs>) {
        match &self.matrix {
            Matrix::Int8(matrix) => multiply(matrix, &self.biases, inputs, outputs, room),
            Matrix::Float(weights) => multiply_floats(weights, &self.biases, inputs, outputs),
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn quantise_weights(floats: &[f32], inputs: usize) -> Quantised {
    // Rounding eight weights adds at most 4 to their sum, which must stay within the bound on `Weights`.
    const BOUND: f32 = 128.0 - 4.0;
    let (outputs, steps) = (floats.len() / inputs, inputs.div_ceil(STEP));
    let mut weights = vec![Weights::zeroed(); outputs.div_ceil(OUTPUTS) * steps];
    let mut rows = Vec::with_capacity(outputs);
    let mut padded = vec![[0.0; STEP]; steps];
    for (output, row) in floats.chunks_exact(inputs).enumerate() {
        padded.as_flattened_mut()[..inputs].copy_from_slice(row);
        let mut largest = [1e-20; 2];
        for step in &padded {
            let (mut positive, mut negative) = ([0.0; 4], [0.0; 4]);
            for quad in step.as_chunks::<4>().0 {
                for byte in 0..4 {
                    positive[byte] += greater(quad[byte], 0.0);
                    negative[byte] -= lesser(quad[byte], 0.0);
                }
            }
            for (largest, byte) in largest.iter_mut().zip([0, 2]) {
                let sum = greater(positive[byte] + positive[byte + 1], negative[byte] + negative[byte + 1]);
                *largest = greater(*largest, sum);
            }
        }
        let units = BOUND / greater(largest[0], largest[1]);
        let mut sum = 0;
        for (weights, step) in weights[output / OUTPUTS * steps..].iter_mut().zip(&padded) {
            for (weight, float) in weights[output % OUTPUTS].as_flattened_mut().iter_mut().zip(step) {
                *weight = (float * units + ROUNDER).to_bits() as i8;
                sum += i32::from(*weight);
            }
        }
        rows.push((1.0 / units, sum as f32));
    }
    Quantised { kernel: Kernel::available()[0], weights, rows }
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn multiply(
    matrix: &Quantised,
    biases: &[f32],
    inputs: &[Feature],
    outputs: &mut [Feature],
    bytes: &mut Vec<Inputs>,
) {
    let (lowest, units) = quantise_inputs(inputs, bytes);
    let mut sums = [Sums::zeroed(); OUTPUTS];
    let groups = outputs.chunks_mut(OUTPUTS).zip(matrix.weights.chunks_exact(bytes.len()));
    for (group, (outputs, weights)) in groups.enumerate() {
        matrix.kernel.multiply(bytes, weights, &mut sums);
        for (number, (output, sums)) in (group * OUTPUTS..).zip(outputs.iter_mut().zip(&sums)) {
            let ((unit, total), bias) = (matrix.rows[number], biases[number]);
            for lane in 0..LANES {
                output.0[lane] = (sums.0[lane] as f32 * units[lane] + lowest[lane] * total) * unit + bias;
            }
        }
    }
}

/// Spreads each piece's inputs over 0 to 255. Returns, for each piece, what 0 and one unit stand for.
#[inline(always)]
fn quantise_inputs(inputs: &[Feature], bytes: &mut Vec<Inputs>) -> ([f32; LANES], [f32; LANES]) {
    let (mut lowest, mut highest) = (inputs[0].0, inputs[0].0);
    for input in inputs {
        for lane in 0..LANES {
            lowest[lane] = lesser(lowest[lane], input.0[lane]);
            highest[lane] = greater(highest[lane], input.0[lane]);
        }
    }
    let (mut units, mut scales) = ([0.0; LANES], [0.0; LANES]);
    for lane in 0..LANES {
        units[lane] = greater(highest[lane] - lowest[lane], 1e-10) / 255.0;
        scales[lane] = 1.0 / units[lane];
    }
    // Whatever lies in the last step beyond the inputs meets weights of zero.
    bytes.resize(inputs.len().div_ceil(STEP), Inputs::zeroed());
    for (quads, inputs) in bytes.as_flattened_mut().iter_mut().zip(inputs.chunks(4)) {
        let mut packed = [0; LANES];
        for (byte, input) in inputs.iter().enumerate() {
            for lane in 0..LANES {
                let rounded = (input.0[lane] - lowest[lane]) * scales[lane] + ROUNDER;
                packed[lane] |= (rounded.to_bits() & 0xff) << (8 * byte);
            }
        }
        quads.0 = packed;
    }
    (lowest, units)
}

#[multiversion(targets("x86_64+avx2"))]
fn multiply_floats(weights: &[f32], biases: &[f32], inputs: &[Feature], outputs: &mut [Feature]) {
    for ((output, row), &bias) in outputs.iter_mut().zip(weights.chunks_exact(inputs.len())).zip(biases) {
        let mut sums = [bias; LANES];
        for (input, weight) in inputs.iter().zip(row) {
            sums.iter_mut().zip(&input.0).for_each(|(sum, input)| *sum += input * weight);
        }
        output.0 = sums;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_come_close_to_floats_with_every_kernel_and_at_odd_sizes() {
        let mut random = fastrand::Rng::with_seed(2);
        for (width, height) in [(16, 6), (53, 7), (312, 1)] {
            // Weights of one sign, on inputs near their highest, would overflow without the bound.
            let weights: Vec<f32> = (0..width * height).map(|_| 1.0 - random.f32() * 0.3).collect();
            let mut inputs: Vec<Feature> =
                (0..width).map(|_| Feature(std::array::from_fn(|_| 1.0 - random.f32() * 0.1))).collect();
            inputs[0].0 = [-1.0; LANES];
            let result = |layer: &Linear| {
                let mut outputs = vec![Feature::zeroed(); height];
                layer.apply(&inputs, &mut outputs, &mut Vec::new());
                bytemuck::cast_slice::<_, f32>(&outputs).to_vec()
            };
            let exact = result(&Linear::new(weights.clone(), vec![0.5; height], Precision::Float));
            for kernel in Kernel::available() {
                let matrix = Matrix::Int8(Quantised { kernel, ..quantise_weights(&weights, width) });
                let found = result(&Linear { matrix, biases: vec![0.5; height] });
                assert!(found.iter().zip(&exact).all(|(found, exact)| (found / exact - 1.0).abs() < 0.02));
            }
        }
    }
}
