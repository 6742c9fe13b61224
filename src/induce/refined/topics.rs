//! What posts are about: each as the sum of its words' profiles, so that posts with no word in
//! common can still be alike.

use multiversion::multiversion;

use super::axes::{AXES, Coordinate};
use super::kernel::{Pairs, multiply, rounded};
use super::lanes::{LANES, Lanes, total};
use super::panel::Panel;
use super::terms::Terms;
use crate::columns::Lists;

/// What 1 is stored as in a vector, a cosine and a post's mass. No sum of products can overflow,
/// as vectors have length 1 and a panel's masses add up to at most 512.
const VECTOR_ONE: f32 = 16384.0;
const COSINE_ONE: f32 = 4096.0;
const MASS_ONE: f32 = 256.0;

/// The panel's posts as vectors, and their similarities.
pub struct Topics {
    terms: Lists<Coordinate>,
    /// The posts' vectors, at length 1. Zeros pad them to `stride` posts.
    posts: Vec<i16>,
    stride: usize,
    /// Their mean length before that.
    length: f32,
    /// Each post's part in the mean vector.
    weights: Vec<f32>,
    /// One over each post's distance from the mean, or 0 if none of its words has a profile.
    scales: Vec<f32>,
    /// The cosine of each pair of posts, seen from the mean.
    cosines: Vec<i16>,
}

impl Topics {
    /// Describes the panel's posts, which have these `weights`, by the `vectors` of their terms.
    pub fn new(terms: &Terms, vectors: Lists<Coordinate>, panel: &Panel, weights: &[f32]) -> Topics {
        let stride = panel.posts.len().next_multiple_of(LANES);
        let (mut posts, mut sum, mut length) = (vec![0; stride * AXES], [0.0; AXES], 0.0);
        for (&post, vector) in panel.posts.iter().zip(posts.chunks_exact_mut(AXES)) {
            for used in terms.stems.get(post) {
                let strength = terms.strength(used);
                for coordinate in vectors.get(used.term as usize) {
                    sum[usize::from(coordinate.axis) % AXES] += strength * f32::from(coordinate.value);
                }
            }
            length += drain_to_unit(&mut sum, vector) / panel.posts.len() as f32;
        }
        let cosines = products(&posts, stride);
        let mut topics = Topics {
            terms: vectors,
            posts,
            stride,
            length,
            weights: weights.to_vec(),
            scales: Vec::new(),
            cosines,
        };
        centre(&mut topics);
        topics
    }

    /// The cosine of the posts in two seats.
    #[inline]
    pub fn cosine(&self, seat: usize, other: usize) -> f32 {
        f32::from(self.cosines[seat * self.stride + other]) / COSINE_ONE
    }

    /// For each post and cluster, the sum of its cosines with all posts, weighted by their `masses`.
    pub fn pulls(&self, masses: &[Lanes]) -> Vec<Lanes> {
        pulls(self, masses)
    }

    /// What each term adds to the cosine between a post of usual length and each cluster's centre.
    pub fn leanings(&self, terms: &Terms, masses: &[Lanes]) -> Vec<Lanes> {
        leanings(self, terms, masses)
    }
}

/// Moves `sum` into `vector` at length 1, and returns the length that it had.
#[multiversion(targets = "simd")]
fn drain_to_unit(sum: &mut [f32], vector: &mut [i16]) -> f32 {
    let mut squares = Lanes::default();
    for &chunk in sum.as_chunks().0 {
        squares += Lanes(chunk) * Lanes(chunk);
    }
    let length = squares.sum().sqrt();
    let scale = VECTOR_ONE / length.max(1e-9);
    for (stored, value) in vector.iter_mut().zip(sum) {
        *stored = rounded(std::mem::take(value) * scale);
    }
    length
}

/// The dot product of every pair of `count` vectors.
#[multiversion(targets = "simd")]
fn products(vectors: &[i16], count: usize) -> Vec<i16> {
    let (mut products, mut columns) = (vec![0; count * count], [Pairs::default(); AXES / 2]);
    for start in (0..count).step_by(LANES) {
        for (lane, vector) in vectors[start * AXES..].chunks_exact(AXES).take(LANES).enumerate() {
            columns.iter_mut().zip(vector.as_chunks().0).for_each(|(pairs, &pair)| pairs[lane] = pair);
        }
        let mut block = Vec::with_capacity(start + LANES);
        for (row, sums) in multiply(&vectors[..(start + LANES) * AXES], &columns).iter().enumerate() {
            let stored = &mut products[row * count + start..][..LANES];
            for (stored, &sum) in stored.iter_mut().zip(sums) {
                *stored = rounded(sum as f32 * (COSINE_ONE / VECTOR_ONE / VECTOR_ONE));
            }
            block.push(<[i16; LANES]>::try_from(&*stored).expect("a value for each lane"));
        }
        for (lane, row) in products[start * count..].chunks_exact_mut(count).take(LANES).enumerate() {
            row.iter_mut().zip(&block).for_each(|(stored, values)| *stored = values[lane]);
        }
    }
    products
}

/// Turns dot products into cosines as seen from the weighted mean, which is what all senses share.
#[multiversion(targets = "simd")]
fn centre(topics: &mut Topics) {
    let &mut Topics { ref mut cosines, ref mut weights, ref mut scales, stride, .. } = topics;
    let known: Vec<f32> = (0..stride).map(|post| f32::from(cosines[post * stride + post] > 0)).collect();
    let all = weights.iter().zip(&known).map(|(weight, known)| weight * known).sum::<f32>().max(1e-9);
    weights.iter_mut().zip(&known).for_each(|(weight, known)| *weight *= known / all);
    let mut with_mean = vec![0.0; stride];
    for (row, &weight) in cosines.chunks_exact(stride).zip(weights.iter()) {
        for (sum, &product) in with_mean.iter_mut().zip(row) {
            *sum += weight * f32::from(product);
        }
    }
    let square: f32 = with_mean.iter().zip(weights.iter()).map(|(product, weight)| product * weight).sum();
    let distance = |post: usize| (1.0 + (square - 2.0 * with_mean[post]) / COSINE_ONE).max(0.01).sqrt();
    *scales = (0..stride).map(|post| known[post] / distance(post)).collect();
    for (post, row) in cosines.chunks_exact_mut(stride).enumerate() {
        let (shift, scale) = (square - with_mean[post], scales[post]);
        for ((cosine, product), other) in row.iter_mut().zip(&with_mean).zip(scales.iter()) {
            *cosine = rounded((f32::from(*cosine) - product + shift) * scale * other);
        }
    }
}

#[multiversion(targets = "simd")]
fn pulls(topics: &Topics, masses: &[Lanes]) -> Vec<Lanes> {
    let mut columns = vec![Pairs::default(); topics.stride / 2];
    for (pairs, two) in columns.iter_mut().zip(masses.chunks(2)) {
        let stored =
            |mass: Lanes| mass.map(|mass| if mass < 127.0 { mass * MASS_ONE } else { 127.0 * MASS_ONE });
        let (even, odd) = (stored(two[0]), stored(two.get(1).copied().unwrap_or_default()));
        for (lane, pair) in pairs.iter_mut().enumerate() {
            *pair = [rounded(even.0[lane]), rounded(odd.0[lane])];
        }
    }
    let mut pulls = vec![Lanes::default(); masses.len()];
    for (pull, sums) in pulls.iter_mut().zip(multiply(&topics.cosines, &columns)) {
        for (pull, sum) in pull.0.iter_mut().zip(sums) {
            *pull = sum as f32 / (COSINE_ONE * MASS_ONE);
        }
    }
    pulls
}

#[multiversion(targets = "simd")]
fn leanings(topics: &Topics, terms: &Terms, masses: &[Lanes]) -> Vec<Lanes> {
    let squares = total(topics.pulls(masses).iter().zip(masses).map(|(&pull, &mass)| pull * mass));
    let lengths = squares.at_least(1e-3).map(f32::sqrt) * (topics.length.max(1.0) * VECTOR_ONE);
    let (mut centres, mut mean) = ([Lanes::default(); AXES], [0.0; AXES]);
    for (seat, vector) in topics.posts.chunks_exact(AXES).take(masses.len()).enumerate() {
        let (mass, weight) = (masses[seat] * topics.scales[seat], topics.weights[seat]);
        for (centre, &value) in centres.iter_mut().zip(vector) {
            *centre += mass * f32::from(value);
        }
        for (mean, &value) in mean.iter_mut().zip(vector) {
            *mean += weight * f32::from(value);
        }
    }
    // With the mean's direction taken out of the centres, words can be scored one by one.
    let along = total(centres.iter().zip(&mean).map(|(&centre, &mean)| centre * mean));
    let along = along * (1.0 / mean.iter().map(|mean| mean * mean).sum::<f32>().max(1.0));
    centres.iter_mut().zip(&mean).for_each(|(centre, &mean)| *centre = (*centre - along * mean) / lengths);
    let mut leanings = Vec::with_capacity(terms.terms.len());
    for (term, vector) in terms.terms.iter().zip(topics.terms.iter()) {
        let mut sum = Lanes::default();
        for coordinate in vector {
            sum += centres[usize::from(coordinate.axis) % AXES] * f32::from(coordinate.value);
        }
        leanings.push(sum * term.keyness);
    }
    leanings
}
