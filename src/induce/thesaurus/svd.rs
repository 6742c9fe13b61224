//! Short vectors for the rows of a sparse matrix, by a truncated singular value decomposition.
//!
//! This is the randomised method of Halko, Martinsson and Tropp (2011). Every sum has one order,
//! so the result is the same on any CPU.

use multiversion::multiversion;

use crate::columns::{Lists, prefetch};
use crate::induce::lanes::{Lanes, total};

/// Rounds of subspace iteration.
const ROUNDS: usize = 2;

/// A row's entry: its column and its value.
pub type Entry = (u16, u16);

/// A vector of length 1 for each of the words whose `rows` these are, or zeros for an empty row.
/// Words with similar rows get similar vectors. Weighted by the roots of `counts`, their mean is near 0.
pub fn word_vectors<const N: usize>(rows: &Lists<Entry>, columns: usize, counts: &[u32]) -> Vec<Lanes<N>> {
    // With as many axes as rows, no row would be brought nearer to any other.
    let axes = N.min(rows.len() / 2);
    let mut random = fastrand::Rng::with_seed(0);
    let mut signs = || {
        let bits = random.u64(..);
        Lanes(std::array::from_fn(|axis| (bits >> axis & 1) as f32 - 0.5)).unless(|axis| axis >= axes, 0.0)
    };
    let mut basis: Vec<Lanes<N>> = (0..columns).map(|_| signs()).collect();
    for _ in 0..ROUNDS {
        basis = times_gram_matrix(rows, &basis);
        to_principal_axes(&mut basis, |variance| 1.0 / variance.sqrt());
    }
    let mut vectors = project(rows, &basis);
    // Each axis keeps the root of its singular value, so that the first few do not drown the others.
    to_principal_axes(&mut vectors, |variance| 1.0 / variance.sqrt().sqrt());
    centre(&mut vectors, counts);
    vectors
}

#[inline(always)]
fn combine<const N: usize>(row: &[Entry], basis: &[Lanes<N>]) -> Lanes<N> {
    let mut sum = Lanes::default();
    for &(column, value) in row {
        sum += basis[usize::from(column)] * (f32::from(value) / 65_536.0);
    }
    sum
}

#[multiversion(targets = "simd")]
fn project<const N: usize>(rows: &Lists<Entry>, basis: &[Lanes<N>]) -> Vec<Lanes<N>> {
    let mut vectors = Vec::with_capacity(rows.len());
    for row in rows.iter() {
        vectors.push(combine(row, basis));
    }
    vectors
}

/// The matrix's transpose, times the matrix, times `basis`.
#[multiversion(targets = "simd")]
fn times_gram_matrix<const N: usize>(rows: &Lists<Entry>, basis: &[Lanes<N>]) -> Vec<Lanes<N>> {
    let mut product = vec![Lanes::default(); basis.len()];
    for row in rows.iter() {
        row.iter().for_each(|&(column, _)| prefetch(&product[usize::from(column)]));
        let vector = combine(row, basis);
        for &(column, value) in row {
            product[usize::from(column)] += vector * (f32::from(value) / 65_536.0);
        }
    }
    product
}

/// Rotates `vectors` onto their principal axes, and multiplies each axis by the `scale` of its sum of squares.
#[multiversion(targets = "simd")]
fn to_principal_axes<const N: usize>(vectors: &mut [Lanes<N>], scale: fn(f64) -> f64) {
    let mut moments = vec![[0.0_f64; N]; N];
    // Short sums in single precision are fast, and lose little.
    for block in vectors.chunks(64) {
        for (axis, row) in moments.iter_mut().enumerate() {
            let mut sum = Lanes::<N>::default();
            for &vector in block {
                sum += vector * vector.0[axis];
            }
            row.iter_mut().zip(sum.0).for_each(|(moment, sum)| *moment += f64::from(sum));
        }
    }
    let axes = diagonalise(&mut moments);
    let noise = 1e-7 * (0..N).map(|axis| moments[axis][axis]).fold(1e-20, f64::max);
    let scales: [f64; N] =
        std::array::from_fn(
            |axis| if moments[axis][axis] > noise { scale(moments[axis][axis]) } else { 0.0 },
        );
    let rotation: Vec<Lanes<N>> =
        (0..N).map(|from| Lanes(std::array::from_fn(|to| (axes[to][from] * scales[to]) as f32))).collect();
    for vector in vectors {
        let mut rotated = Lanes::default();
        for (&row, &value) in rotation.iter().zip(&vector.0) {
            rotated += row * value;
        }
        *vector = rotated;
    }
}

/// Jacobi's method: leaves a symmetric matrix's eigenvalues on its diagonal, and returns the eigenvectors as rows.
#[inline(always)]
fn diagonalise<const N: usize>(matrix: &mut [[f64; N]]) -> Vec<[f64; N]> {
    let mut axes: Vec<[f64; N]> = (0..N).map(|row| std::array::from_fn(|at| f64::from(at == row))).collect();
    for _sweep in 0..12 {
        for q in 1..N {
            for p in 0..q {
                let (pp, qq, pq) = (matrix[p][p], matrix[q][q], matrix[p][q]);
                if pq * pq <= 1e-10 * (pp * qq).abs() {
                    continue;
                }
                let theta = (qq - pp) / (2.0 * pq);
                let tangent = theta.signum() / (theta.abs() + (theta * theta + 1.0).sqrt());
                let cosine = 1.0 / (tangent * tangent + 1.0).sqrt();
                let turn = |x: f64, y: f64| (cosine * (x - tangent * y), cosine * (tangent * x + y));
                for at in 0..N {
                    (matrix[p][at], matrix[q][at]) = turn(matrix[p][at], matrix[q][at]);
                    (axes[p][at], axes[q][at]) = turn(axes[p][at], axes[q][at]);
                }
                for row in matrix.iter_mut() {
                    (row[p], row[q]) = turn(row[p], row[q]);
                }
            }
        }
    }
    axes
}

/// Takes from the vectors' directions what all words share.
#[multiversion(targets = "simd")]
fn centre<const N: usize>(vectors: &mut [Lanes<N>], counts: &[u32]) {
    let weights = counts.iter().map(|&count| (count as f32).sqrt());
    let sum = total(vectors.iter().zip(weights.clone()).map(|(vector, weight)| vector.unit() * weight));
    let mean = sum * (1.0 / weights.sum::<f32>().max(1.0));
    for vector in vectors.iter_mut().filter(|vector| vector.dot(**vector) > 0.0) {
        *vector = (vector.unit() - mean).unit();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jacobi_finds_eigenvectors() {
        let mut random = fastrand::Rng::with_seed(1);
        let half: Vec<[f64; 16]> = (0..16).map(|_| std::array::from_fn(|_| random.f64() - 0.5)).collect();
        let dot = |a: &[f64; 16], b: &[f64; 16]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let matrix: Vec<[f64; 16]> = half.iter().map(|a| std::array::from_fn(|b| dot(a, &half[b]))).collect();
        let mut diagonal = matrix.clone();
        for (index, axis) in diagonalise(&mut diagonal).iter().enumerate() {
            assert!((dot(axis, axis) - 1.0).abs() < 1e-9);
            for (row, value) in matrix.iter().zip(axis) {
                assert!((dot(row, axis) - diagonal[index][index] * value).abs() < 1e-4);
            }
        }
    }

    #[test]
    fn rows_from_one_block_are_nearest_though_they_share_few_columns() {
        let (mut random, mut rows) = (fastrand::Rng::with_seed(2), Lists::default());
        for row in 0..1600 {
            rows.push(&[(); 10].map(|()| (row % 16 * 50 + random.u16(..50), 20_000)));
        }
        let vectors = word_vectors::<32>(&rows, 800, &[1; 1600]);
        let nearest =
            |row: usize| Lanes::<16>(std::array::from_fn(|block| vectors[row].dot(vectors[block]))).best();
        assert!((16..1600).filter(|&row| nearest(row) == row % 16).count() > 1500);
    }
}
