//! The encoder's opinion on whether two groups of posts have one sense.
//!
//! As in [`super::super::likeness`], all is kept as sums that add up when groups join.

use std::collections::BTreeMap;

use libm::logf;
use multiversion::multiversion;

use super::super::likeness::{Gram, Means};
use super::super::posts::Posts;
use super::super::topics::{GROUPS, Shares};
use super::{Encoded, POST, TARGET, add, dot};
use crate::induce::lanes::{Lanes, total};
use crate::text::detect_language;

/// The names of the [`EncodedLikeness::features`].
pub const FEATURES: [&str; 9] = [
    "constant",
    "log-odds by words",
    "distance of the targets",
    "distance of the posts",
    "gap between the posts",
    "looseness of the targets",
    "looseness of the posts",
    "share of the smaller",
    "size",
];

/// A value for each of the [`FEATURES`].
pub type Features = [f32; FEATURES.len()];

/// What the features are worth where words mislead, as they tell more of a group's language than of its meaning. That is so
/// for groups in any language but the main one, and for all groups if no language has most of the posts.
const FOREIGN: Features = [-1.0, 0.0, -1.35, -1.35, 0.0, 0.0, 0.0, 0.0, 0.0];
/// What it adds for them if their posts lie in the same direction from the centre of all.
const SAME_DIRECTION: f32 = 5.0;
/// The shares of the posts that the main language must have for words to count at all, and in full.
const MAIN_LANGUAGE: [f32; 2] = [0.55, 0.75];

/// What the vectors say of every pair of groups. Each pair of values is of the targets' vectors and of the posts'.
#[derive(Clone)]
pub struct EncodedLikeness {
    /// The sum of each group's weights, and of those of all pairs of posts.
    masses: Shares,
    pairs: Gram,
    products: [Gram; 2],
    /// The mean squared distance of a vector from the centre of the group that it started in.
    spreads: [f32; 2],
    /// That, as a share of its mean squared distance from the centre of all.
    looseness: [f32; 2],
    /// The weight of each group's posts that started in a group of the sample's commonest language.
    in_main_language: Shares,
    seats: Vec<Seat>,
}

#[derive(Clone)]
struct Seat {
    group: usize,
    weight: f32,
    /// The dot product of its post's vector with the sum of the other posts' in each group.
    pulls: Shares,
}

impl EncodedLikeness {
    /// Compares the `groups` that the seats are in.
    pub fn new(posts: &Posts, encoded: &Encoded, groups: &[usize]) -> EncodedLikeness {
        let weights = &posts.panel.weights;
        let mass = |seat: usize| Shares::only(groups[seat]) * weights[seat];
        let masses = total((0..groups.len()).map(mass));
        let pairs = Gram::of([masses]).less(total((0..groups.len()).map(|seat| mass(seat) * weights[seat])));

        let views = [TARGET, POST].map(|view| compare(encoded, view, groups, weights));
        let looseness = views.each_ref().map(|View { products, variance, .. }| {
            let square = |group: usize| products.get(group, group) / pairs.get(group, group).max(1e-3);
            let between: f32 = (0..GROUPS).map(|group| square(group) * masses.0[group]).sum();
            (1.0 - between / groups.len() as f32 / variance).clamp(0.3, 1.0)
        });
        let seat =
            |(seat, &pulls): (usize, &Shares)| Seat { group: groups[seat], weight: weights[seat], pulls };

        let in_main_language = in_main_language(posts, groups);
        EncodedLikeness {
            masses,
            pairs,
            spreads: [TARGET, POST].map(|view| looseness[view] * views[view].variance),
            looseness,
            in_main_language,
            seats: views[POST].pulls.iter().enumerate().map(seat).collect(),
            products: views.map(|view| view.products),
        }
    }

    /// Makes `gone` part of `kept`.
    pub fn join(&mut self, kept: usize, gone: usize) {
        let [targets, posts] = &mut self.products;
        for gram in [targets, posts, &mut self.pairs] {
            gram.join(kept, gone);
        }
        for lanes in [&mut self.masses, &mut self.in_main_language] {
            lanes.0[kept] += std::mem::take(&mut lanes.0[gone]);
        }
        for seat in &mut self.seats {
            seat.pulls.0[kept] += std::mem::take(&mut seat.pulls.0[gone]);
            if seat.group == gone {
                seat.group = kept;
            }
        }
    }

    /// The log-odds that two groups with these `features` have one sense, given the `native` ones that hold in the main language.
    pub fn across_languages(&self, a: usize, b: usize, features: &Features, native: f32) -> f32 {
        let foreign: f32 = features.iter().zip(FOREIGN).map(|(value, weight)| value * weight).sum();
        let mean = |a: usize, b: usize| self.products[POST].get(a, b) / self.pairs.get(a, b).max(1e-3);
        let noise = 0.02 * self.spreads[POST];
        let cosine = mean(a, b) / ((mean(a, a).max(0.0) + noise) * (mean(b, b).max(0.0) + noise)).sqrt();
        let foreign = foreign + SAME_DIRECTION * cosine.clamp(0.0, 1.0);

        let share = |group: usize| self.in_main_language.0[group] / self.masses.0[group];
        let both = (2.0 * share(a).min(share(b))).min(1.0);
        let [least, enough] = MAIN_LANGUAGE;
        let dominance = (self.in_main_language.sum() / self.masses.sum() - least) / (enough - least);
        foreign + both * dominance.clamp(0.0, 1.0) * (native - foreign)
    }

    /// What speaks for or against two groups having one sense.
    pub fn features(&self, a: usize, b: usize, words: f32) -> Features {
        let distance = |view: usize| {
            let square = Means::new(&self.products[view], &self.pairs, a, b).distance();
            logf((square / self.spreads[view]).clamp(0.0, 5.0) + 0.05)
        };
        let seats = self.masses.sum();
        [
            1.0,
            words.clamp(-5.0, 5.0),
            distance(TARGET),
            distance(POST),
            logf(0.5 + self.gap(a, b)).clamp(0.0, 2.5),
            logf(self.looseness[TARGET]),
            logf(self.looseness[POST]),
            logf(self.masses.0[a].min(self.masses.0[b]) / seats),
            logf(seats / 1000.0),
        ]
    }

    /// How far apart two groups' posts lie on the line between their centres, in standard deviations.
    ///
    /// Topics of one meaning shade into each other. Meanings leave a gap, even if their centres are no further apart.
    fn gap(&self, a: usize, b: usize) -> f32 {
        let [(mean_a, variance_a), (mean_b, variance_b)] = [a, b].map(|group| {
            let (mut mean, mut square) = (0.0, 0.0);
            for seat in self.seats.iter().filter(|seat| seat.group == group) {
                let pull = |other: usize| {
                    let own = if other == group { seat.weight } else { 0.0 };
                    seat.pulls.0[other] / (self.masses.0[other] - own).max(0.3)
                };
                let (place, share) = (pull(a) - pull(b), seat.weight / self.masses.0[group]);
                mean += share * place;
                square += share * place * place;
            }
            (mean, square - mean * mean)
        });
        (mean_a - mean_b).max(0.0) / (((variance_a + variance_b) / 2.0).max(0.0).sqrt() + 1e-6)
    }
}

/// The weight of each group whose commonest language is the commonest of all groups, and 0 for the others.
/// Groups are judged whole, as a short post is often taken for another language.
fn in_main_language(posts: &Posts, groups: &[usize]) -> Shares {
    let mut languages = BTreeMap::<_, Shares>::new();
    for ((&post, &group), weight) in posts.panel.posts.iter().zip(groups).zip(&posts.panel.weights) {
        languages.entry(detect_language(posts.sample.passages[post].text())).or_default().0[group] += weight;
    }
    let languages: Vec<Shares> = languages.into_values().collect();
    let masses = total(languages.iter().copied());
    let is_outweighed =
        |language: &Shares, group: usize| languages.iter().any(|other| other.0[group] > language.0[group]);
    let led = languages.iter().map(|language| masses.unless(|group| is_outweighed(language, group), 0.0));
    led.max_by(|a, b| a.sum().total_cmp(&b.sum())).unwrap_or_default()
}

/// What one of the two kinds of vector says of the groups. A post's product with itself is left out.
struct View {
    /// Each seat's dot product with each group's sum.
    pulls: Vec<Shares>,
    /// The dot products between the groups' sums.
    products: Gram,
    /// The seats' mean squared distance from the centre of all.
    variance: f32,
}

#[multiversion(targets = "simd")]
fn compare(encoded: &Encoded, view: usize, groups: &[usize], weights: &[f32]) -> View {
    let seats = || encoded.seats.iter().map(|vectors| &vectors[view]).zip(groups).zip(weights);
    let mut sums = vec![vec![Lanes::default(); encoded.means[view].len()]; GROUPS];
    for ((vector, &group), &weight) in seats() {
        add(&mut sums[group], vector, weight);
    }
    let (mut all_pulls, mut rows, mut variance) = (Vec::new(), [Shares::default(); GROUPS], 1e-9);
    for ((vector, &group), &weight) in seats() {
        let (square, mut pulls) = (dot(vector, vector), Shares::default());
        for (pull, sum) in pulls.0.iter_mut().zip(&sums) {
            *pull = dot(vector, sum);
        }
        pulls.0[group] -= weight * square;
        rows[group] += pulls * weight;
        variance += weight * square / groups.len() as f32;
        all_pulls.push(pulls);
    }
    View { pulls: all_pulls, products: Gram(rows), variance }
}
