//! What posts are about: each as the sum of its words' profiles, so that posts with no word in
//! common can still be alike.

use multiversion::multiversion;

use super::lanes::{Lanes, total};
use super::panel::Panel;
use super::terms::{Terms, Use};

/// The length of a post's vector.
const DIMENSIONS: usize = 1024;
/// The heaviest neighbours have a dimension each; the others share the rest.
const OWN: usize = 512;
/// A vector of length 1 is stored as whole numbers of this length.
const UNIT: f32 = 16384.0;
/// Similarities are computed for this many posts at a time.
const BLOCK: usize = 4;
const KEY: f32 = 1.0;

/// The panel's posts as vectors, and their similarities.
pub struct Topics {
    /// Each lexicon id's dimension and sign.
    places: Vec<(u16, i16)>,
    vectors: Vec<i16>,
    /// The mean length of the vectors before they were scaled to 1.
    length: f32,
    weights: Vec<f32>,
    /// One over each vector's distance from the weighted mean.
    scales: Vec<f32>,
    /// The cosine of each pair of posts, seen from that mean. A row is padded to a whole block.
    cosines: Vec<f32>,
    stride: usize,
}

fn strength(terms: &Terms, used: &Use) -> f32 {
    used.weight * libm::powf(terms.of(used).keyness, KEY)
}

impl Topics {
    /// Describes the panel's posts. `lexicon` is the number of ids that neighbours may have.
    pub fn new(terms: &Terms, panel: &Panel, lexicon: usize) -> Topics {
        let (posts, places) = (panel.posts.len(), places(terms, panel, lexicon));
        let stride = posts.next_multiple_of(BLOCK);
        let (mut vectors, mut sum, mut length) = (vec![0; stride * DIMENSIONS], vec![0.0; DIMENSIONS], 0.0);
        for (&post, vector) in panel.posts.iter().zip(vectors.chunks_exact_mut(DIMENSIONS)) {
            for used in terms.stems.get(post) {
                let strength = strength(terms, used) / f32::from(u16::MAX);
                for neighbour in terms.of(used).meaning.profile {
                    let (dimension, sign) = places[usize::from(neighbour.id)];
                    sum[usize::from(dimension)] +=
                        strength * (i32::from(sign) * i32::from(neighbour.weight)) as f32;
                }
            }
            length += drain_to_unit(&mut sum, vector) / posts as f32;
        }
        let cosines = products(&vectors, stride);
        let mut topics = Topics {
            places,
            vectors,
            length,
            weights: panel.weights.clone(),
            scales: Vec::new(),
            cosines,
            stride,
        };
        centre(&mut topics);
        topics
    }

    /// The cosine of a post with itself: 1, or 0 if the thesaurus has none of its words.
    #[inline]
    pub fn own(&self, post: usize) -> f32 {
        self.cosines[post * self.stride + post]
    }

    /// For each post and cluster, the sum of its cosines with the posts, weighted by `masses`.
    pub fn pulls(&self, masses: &[Lanes]) -> Vec<Lanes> {
        let mut pulls = multiply(&self.cosines, self.stride, masses);
        pulls.truncate(masses.len());
        pulls
    }

    /// What each term adds to the cosine between a post of usual length and each cluster's centre.
    pub fn leanings(&self, terms: &Terms, masses: &[Lanes]) -> Vec<Lanes> {
        let squares = total(self.pulls(masses).iter().zip(masses).map(|(&pull, &mass)| pull * mass));
        let lengths = squares.at_least(1e-3).map(f32::sqrt) * self.length;
        let scaled: Vec<Lanes> =
            masses.iter().zip(&self.scales).map(|(&mass, &scale)| mass * scale / lengths).collect();
        leanings(self, terms, &scaled)
    }
}

fn places(terms: &Terms, panel: &Panel, lexicon: usize) -> Vec<(u16, i16)> {
    let mut strengths = vec![0.0; terms.terms.len()];
    for (&post, weight) in panel.posts.iter().zip(&panel.weights) {
        terms
            .stems
            .get(post)
            .iter()
            .for_each(|used| strengths[used.term as usize] += weight * strength(terms, used));
    }
    let mut masses = vec![0.0_f32; lexicon];
    for (term, strength) in terms.terms.iter().zip(strengths).filter(|&(_, strength)| strength > 0.0) {
        for neighbour in term.meaning.profile {
            masses[usize::from(neighbour.id)] += strength * f32::from(neighbour.weight);
        }
    }
    let mut ranked: Vec<u32> =
        masses.iter().zip(0..).map(|(mass, id)| mass.to_bits() & !0xffff | id).collect();
    if ranked.len() > OWN {
        ranked.select_nth_unstable_by(OWN, |a, b| b.cmp(a));
        ranked.truncate(OWN);
    }
    ranked.sort_unstable();
    // Random signs make neighbours that share a dimension cancel out on average.
    let shared = |id: usize| {
        let sign = 1 - 2 * ((id as u32).wrapping_mul(0x9e37_79b9) >> 31) as i16;
        if OWN == DIMENSIONS { (0, 0) } else { ((OWN + id % (DIMENSIONS - OWN)) as u16, sign) }
    };
    let mut places: Vec<(u16, i16)> = (0..lexicon).map(shared).collect();
    ranked.iter().zip(0..).for_each(|(&entry, dimension)| places[usize::from(entry as u16)] = (dimension, 1));
    places
}

/// Moves `sum` into `vector` at length [`UNIT`], and returns the length that it had.
#[multiversion(targets = "simd")]
fn drain_to_unit(sum: &mut [f32], vector: &mut [i16]) -> f32 {
    let length = total(sum.as_chunks().0.iter().map(|&chunk| Lanes(chunk) * Lanes(chunk))).sum().sqrt();
    let scale = UNIT / length.max(1e-9);
    for (stored, value) in vector.iter_mut().zip(sum) {
        // Adding 1.5 * 2^23 leaves the rounded value in the low bits, and unlike a cast it vectorises.
        *stored = (std::mem::take(value) * scale + 12_582_912.0).to_bits() as i16;
    }
    length
}

/// The dot product of every pair of vectors.
#[multiversion(targets = "simd")]
fn products(vectors: &[i16], count: usize) -> Vec<f32> {
    let mut products = vec![0.0; count * count];
    let vector = |index: usize| &vectors[index * DIMENSIONS..][..DIMENSIONS];
    for block in (0..count).step_by(BLOCK) {
        let rows: [&[i16]; BLOCK] = std::array::from_fn(|row| vector(block + row));
        for other in 0..block + BLOCK {
            let mut sums = [0_i32; BLOCK];
            for (dimension, &value) in vector(other).iter().enumerate() {
                for row in 0..BLOCK {
                    sums[row] = sums[row].wrapping_add(i32::from(value) * i32::from(rows[row][dimension]));
                }
            }
            for (row, sum) in (block..).zip(sums) {
                products[row * count + other] = sum as f32 / (UNIT * UNIT);
                products[other * count + row] = sum as f32 / (UNIT * UNIT);
            }
        }
    }
    products
}

/// Turns dot products into cosines as seen from the weighted mean, which is what all senses share.
#[multiversion(targets = "simd")]
fn centre(topics: &mut Topics) {
    let Topics { cosines, weights, scales, stride, .. } = topics;
    let known: Vec<bool> = (0..*stride).map(|post| cosines[post * *stride + post] > 0.0).collect();
    weights.iter_mut().zip(&known).for_each(|(weight, &known)| *weight *= f32::from(u8::from(known)));
    let all = weights.iter().sum::<f32>().max(1e-9);
    weights.iter_mut().for_each(|weight| *weight /= all);
    let mut with_mean = vec![0.0; *stride];
    for (row, weight) in cosines.chunks_exact(*stride).zip(weights.iter()) {
        with_mean.iter_mut().zip(row).for_each(|(sum, product)| *sum += weight * product);
    }
    let square: f32 = with_mean.iter().zip(weights.iter()).map(|(product, weight)| product * weight).sum();
    let scale = |post: usize| 1.0 / (1.0 - 2.0 * with_mean[post] + square).max(1e-3).sqrt();
    *scales = (0..*stride).map(|post| if known[post] { scale(post) } else { 0.0 }).collect();
    for (post, row) in cosines.chunks_exact_mut(*stride).enumerate() {
        let (shift, scale) = (square - with_mean[post], scales[post]);
        for ((cosine, product), other) in row.iter_mut().zip(&with_mean).zip(scales.iter()) {
            *cosine = (*cosine - product + shift) * scale * other;
        }
    }
}

#[multiversion(targets = "simd")]
fn multiply(matrix: &[f32], stride: usize, masses: &[Lanes]) -> Vec<Lanes> {
    let mut pulls = Vec::with_capacity(stride);
    for block in matrix.chunks_exact(BLOCK * stride) {
        let rows: [&[f32]; BLOCK] = std::array::from_fn(|row| &block[row * stride..][..masses.len()]);
        let mut sums = [Lanes::default(); BLOCK];
        for (post, &mass) in masses.iter().enumerate() {
            for row in 0..BLOCK {
                sums[row] += mass * rows[row][post];
            }
        }
        pulls.extend(sums);
    }
    pulls
}

#[multiversion(targets = "simd")]
fn leanings(topics: &Topics, terms: &Terms, masses: &[Lanes]) -> Vec<Lanes> {
    let (mut centres, mut mean) = (vec![Lanes::default(); DIMENSIONS], vec![0.0; DIMENSIONS]);
    for ((vector, &mass), weight) in topics.vectors.chunks_exact(DIMENSIONS).zip(masses).zip(&topics.weights)
    {
        centres.iter_mut().zip(vector).for_each(|(centre, &value)| *centre += mass * f32::from(value));
        mean.iter_mut().zip(vector).for_each(|(mean, &value)| *mean += weight * f32::from(value));
    }
    // With the mean's direction taken out of the centres, words can be scored one by one.
    let along = total(centres.iter().zip(&mean).map(|(&centre, &mean)| centre * mean));
    let along = along * (1.0 / mean.iter().map(|mean| mean * mean).sum::<f32>().max(1.0));
    centres.iter_mut().zip(&mean).for_each(|(centre, &mean)| *centre = *centre - along * mean);
    let mut leanings = Vec::with_capacity(terms.terms.len());
    for term in &terms.terms {
        let mut sum = Lanes::default();
        for neighbour in term.meaning.profile {
            let (dimension, sign) = topics.places[usize::from(neighbour.id)];
            sum += centres[usize::from(dimension)] * (i32::from(sign) * i32::from(neighbour.weight)) as f32;
        }
        leanings.push(sum * (libm::powf(term.keyness, KEY) / (UNIT * f32::from(u16::MAX))));
    }
    leanings
}
