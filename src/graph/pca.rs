//! The PCA filter of Cecchini et al.
//!
//! The covariance matrix is never formed: Lanczos iteration needs only its products with vectors,
//! and each is one sweep over the posts. Sums run in the sample's order, so the bits never vary.

use super::Sample;
use crate::columns::Lists;
use crate::text::WordSet;

/// The most Lanczos steps; about fifteen are usual.
const MAX_STEPS: usize = 80;
/// The residual, relative to the variance, at which the component is taken as found.
const TOLERANCE: f64 = 1e-6;

/// The context words whose loading on the first principal component is above the mean.
///
/// If none is, as when there is one post, the filter has nothing to go by and keeps every word.
pub fn relevant_words(sample: &Sample) -> WordSet {
    let matrix = TfIdf::of(sample);
    let loadings: Vec<f64> = matrix.first_component(sample).into_iter().map(f64::abs).collect();
    let mean = loadings.iter().sum::<f64>() / loadings.len() as f64;
    // The margin keeps rounding from choosing among equal loadings.
    let stands_out = |loading: f64| loading > mean * (1.0 + 1e-9);
    let keep_all = !loadings.iter().copied().any(stands_out);
    let columns = matrix.words.iter().zip(loadings);
    columns
        .filter(|&(_, loading)| keep_all || stands_out(loading))
        .map(|(&word, _)| sample.words[word])
        .collect()
}

/// A row for each post and a column for each context word.
struct TfIdf {
    /// Each post's columns, each as often as its word occurs.
    posts: Lists<u32>,
    /// Each column's index among the sample's words.
    words: Vec<usize>,
    idf: Vec<f64>,
    /// Each column's mean term frequency.
    means: Vec<f64>,
}

impl TfIdf {
    fn of(sample: &Sample) -> TfIdf {
        // For each word of the sample, its column and the last post that keeps it.
        let mut seen = vec![None::<(u32, usize)>; sample.words.len()];
        let (mut posts, mut words, mut counts) = (Lists::default(), Vec::new(), Vec::new());
        for (post, tokens) in sample.posts.iter().enumerate() {
            for token in tokens {
                let seen = &mut seen[token.index()];
                if token.kept() {
                    let (column, last) = seen.get_or_insert_with(|| {
                        words.push(token.index());
                        counts.push(0.0);
                        (words.len() as u32 - 1, post)
                    });
                    *last = post;
                    counts[*column as usize] += 1.0;
                }
                posts.values.extend(seen.filter(|&(_, last)| last == post).map(|(column, _)| column));
            }
            posts.close();
        }
        let rows = posts.len() as f64;
        let mut means = vec![0.0; words.len()];
        posts.values.iter().for_each(|&column| means[column as usize] += 1.0);
        means.iter_mut().for_each(|mean| *mean /= rows);
        TfIdf { posts, words, idf: counts.iter().map(|count| libm::log(rows / count)).collect(), means }
    }

    /// The covariance matrix, unnormalised, times `vector`.
    fn covariance_times(&self, vector: &[f64]) -> Vec<f64> {
        let weighted: Vec<f64> = vector.iter().zip(&self.idf).map(|(value, idf)| value * idf).collect();
        let centre = dot(&weighted, &self.means);
        let mut product = vec![0.0; vector.len()];
        for columns in self.posts.iter() {
            let projection = columns.iter().map(|&column| weighted[column as usize]).sum::<f64>() - centre;
            columns.iter().for_each(|&column| product[column as usize] += projection);
        }
        product.iter_mut().zip(&self.idf).for_each(|(value, idf)| *value *= idf);
        product
    }

    /// The loadings of the first principal component, or zeros if nothing varies.
    fn first_component(&self, sample: &Sample) -> Vec<f64> {
        // The words' hashes break symmetries, which could hide the component from a uniform start.
        let start = self.words.iter().zip(&self.means);
        let mut next: Vec<f64> =
            start.map(|(&word, mean)| mean * (1.0 + (sample.words[word].0 % 1024) as f64 / 1024.0)).collect();
        let mut length = dot(&next, &next).sqrt();
        let (mut basis, mut small, mut mixture) =
            (Vec::<Vec<f64>>::new(), Tridiagonal::default(), Vec::new());
        while basis.len() < MAX_STEPS && length > 0.0 {
            let vector: Vec<f64> = next.iter().map(|value| value / length).collect();
            next = self.covariance_times(&vector);
            if let Some(previous) = basis.last() {
                add_multiple(&mut next, -length, previous);
                small.beside.push(length);
            }
            let along = dot(&next, &vector);
            if basis.is_empty() && along <= 0.0 {
                break;
            }
            add_multiple(&mut next, -along, &vector);
            small.diagonal.push(along);
            basis.push(vector);
            length = dot(&next, &next).sqrt();
            let variance;
            (variance, mixture) = small.greatest_eigenpair();
            if length * mixture[basis.len() - 1].abs() <= TOLERANCE * variance {
                break;
            }
        }
        let mut component = vec![0.0; self.words.len()];
        basis.iter().zip(mixture).for_each(|(vector, share)| add_multiple(&mut component, share, vector));
        component
    }
}

/// The symmetric matrix to which Lanczos iteration reduces the covariance.
#[derive(Default)]
struct Tridiagonal {
    diagonal: Vec<f64>,
    beside: Vec<f64>,
}

impl Tridiagonal {
    /// The pivots of `shift` times the identity less this matrix. All are positive if, and only if,
    /// `shift` is above every eigenvalue.
    fn pivots(&self, shift: f64) -> impl Iterator<Item = f64> {
        let beside = std::iter::once(&0.0).chain(&self.beside);
        self.diagonal.iter().zip(beside).scan(1.0, move |pivot, (diagonal, beside)| {
            *pivot = shift - diagonal - beside * beside / *pivot;
            Some(*pivot)
        })
    }

    /// The greatest eigenvalue, by bisection, and its unit vector, by inverse iteration.
    fn greatest_eigenpair(&self) -> (f64, Vec<f64>) {
        let bound = self.diagonal.iter().chain(&self.beside).fold(0.0, |bound, value| value.abs().max(bound));
        let (mut low, mut high) = (0.0, 4.0 * bound);
        for _ in 0..40 {
            let middle = (low + high) / 2.0;
            *(if self.pivots(middle).all(|pivot| pivot > 0.0) { &mut high } else { &mut low }) = middle;
        }
        let pivots: Vec<f64> = self.pivots(high).collect();
        let mut vector = vec![1.0; pivots.len()];
        for _ in 0..2 {
            for row in 1..pivots.len() {
                vector[row] += self.beside[row - 1] / pivots[row - 1] * vector[row - 1];
            }
            for row in (0..pivots.len()).rev() {
                let below = self.beside.get(row).map_or(0.0, |beside| beside * vector[row + 1]);
                vector[row] = (vector[row] + below) / pivots[row];
            }
            let length = dot(&vector, &vector).sqrt();
            vector.iter_mut().for_each(|value| *value /= length);
        }
        (high, vector)
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add_multiple(sum: &mut [f64], factor: f64, vector: &[f64]) {
    sum.iter_mut().zip(vector).for_each(|(sum, value)| *sum += factor * value);
}
