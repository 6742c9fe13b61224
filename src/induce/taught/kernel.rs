//! How alike each two posts of a course are.
//!
//! Several views of the posts are added up. Half of the result is that sum, and half is its mean over the two posts'
//! nearest neighbours, through which the posts that nobody answered help too.

use std::collections::{BTreeMap, BTreeSet};

use multiversion::multiversion;

use super::Course;
use super::centre::Centre;
use crate::induce::keep_first;
use crate::induce::lanes::{Lanes, total};
use crate::induce::refined::Posts;
use crate::induce::refined::cues::{Role, target_span};
use crate::induce::refined::views::{Views, term_usage};
use crate::text::Token;

/// The most posts that are compared. The cost grows with the cube of their number.
pub const MOST_POSTS: usize = 1536;

/// The weights of the views, beside 1 for the context words that two posts share: the words directly beside the
/// target, whether it opens or closes a clause, and its letter case;
const SIDES: f32 = 0.5;
const EDGES: f32 = 0.025;
const CASE: f32 = 0.15;
/// what the posts are about, the classes of the words beside the target, and the found sense.
const SUBJECT: f32 = 1.0;
const USAGE: f32 = 0.2;
const FOUND_SENSE: f32 = 0.05;
/// The weights of how a post is written: its stop words, and the [`shapes`] in and beside the target.
const STOP_WORDS: f32 = 0.3;
const SHAPES: f32 = 0.25;
/// The weight of an encoder's vectors, where there is one.
const ENCODER: f32 = 4.0;
/// What any two posts have in common. It draws a post that is like no answered one to the commonest answer.
const CONSTANT: f32 = 0.15;
/// The neighbours of a post, itself included.
const NEIGHBOURS: usize = 12;

/// A square, symmetric matrix.
pub struct Kernel {
    /// How many of the course's first posts it has.
    pub posts: usize,
    values: Vec<f32>,
}

impl Kernel {
    /// Compares the posts of a course.
    pub fn new(course: &Course<'_>, posts: &Posts) -> Kernel {
        let size = course.posts.len().min(MOST_POSTS);
        let mut kernel = Kernel { posts: size, values: vec![0.0; size * size] };
        kernel.add_terms(posts);
        kernel.add_vectors(posts);
        let tokens = || posts.sample.posts.iter().take(size);
        kernel.add_sets(tokens().map(stop_words).collect(), STOP_WORDS);
        kernel.add_sets(tokens().map(shapes).collect(), SHAPES);
        let sense = |post: usize| course.posts[post].found.map(|label| label.sense);
        kernel.add_pairs(|a, b| if sense(a).is_some() && sense(a) == sense(b) { FOUND_SENSE } else { 0.0 });
        if let Some(centre) = Centre::of(&course.vectors) {
            let points: Vec<Vec<f32>> = course.vectors.iter().map(|vectors| centre.point(vectors)).collect();
            kernel.add_pairs(|a, b| ENCODER * dot(&points[a], &points[b]));
        }
        kernel.normalise();

        let neighbours: Vec<_> = (0..size).map(|post| kernel.neighbours(post)).collect();
        let mut smooth = kernel.averaged(&neighbours).averaged(&neighbours);
        smooth.normalise();
        for (value, smooth) in kernel.values.iter_mut().zip(smooth.values) {
            *value = 0.5 * (*value + smooth) + CONSTANT;
        }
        kernel
    }

    /// One post's likeness to each.
    pub fn row(&self, post: usize) -> &[f32] {
        &self.values[post * self.posts..][..self.posts]
    }

    fn add_pairs(&mut self, likeness: impl Fn(usize, usize) -> f32) {
        for a in 0..self.posts {
            for b in 0..=a {
                let sum = self.values[a * self.posts + b] + likeness(a, b);
                (self.values[a * self.posts + b], self.values[b * self.posts + a]) = (sum, sum);
            }
        }
    }

    /// Adds the terms that posts share. The rarer a term is, the more it counts.
    fn add_terms(&mut self, posts: &Posts) {
        let (terms, all) = (&posts.terms, posts.sample.posts.len() as f32);
        let rarity = |term: u32| libm::logf(all / terms.terms[term as usize].count as f32) + 0.1;
        let mut holders = vec![Vec::new(); terms.terms.len()];
        for post in 0..self.posts {
            let words = terms.stems.get(post).iter().map(|used| (used.term, used.weight * rarity(used.term)));
            let length = words.clone().map(|(_, value)| value * value).sum::<f32>().sqrt();
            words.for_each(|(term, value)| holders[term as usize].push((post, value / length)));
            for term in terms.slots.get(post).iter().map(|used| used.term) {
                let value = match terms.terms[term as usize].role {
                    Role::Capital | Role::Small => CASE.sqrt(),
                    Role::Opens | Role::Closes => EDGES.sqrt(),
                    _ => SIDES.sqrt() * rarity(term) / libm::logf(all.max(2.0)),
                };
                holders[term as usize].push((post, value));
            }
        }
        holders.iter().for_each(|holders| self.add_feature(holders));
    }

    /// Adds the cosines of the posts' sets of features, times `weight`. The rarer a feature is, the more it counts.
    fn add_sets(&mut self, sets: Vec<BTreeSet<usize>>, weight: f32) {
        let mut counts = BTreeMap::<usize, f32>::new();
        sets.iter().flatten().for_each(|&feature| *counts.entry(feature).or_default() += 1.0);
        let rarity = |feature: &usize| libm::logf(sets.len() as f32 / counts[feature]) + 0.1;
        let mut holders = BTreeMap::<usize, Vec<(usize, f32)>>::new();
        for (post, set) in sets.iter().enumerate() {
            let scale = (weight / set.iter().map(|feature| rarity(feature).powi(2)).sum::<f32>()).sqrt();
            for feature in set {
                holders.entry(*feature).or_default().push((post, rarity(feature) * scale));
            }
        }
        holders.values().for_each(|holders| self.add_feature(holders));
    }

    /// Adds the products of a feature's values in the posts that have it.
    fn add_feature(&mut self, holders: &[(usize, f32)]) {
        for &(a, a_value) in holders {
            holders.iter().for_each(|&(b, b_value)| self.values[a * self.posts + b] += a_value * b_value);
        }
    }

    /// Adds the cosines of the posts' subjects and usages, as seen from their means.
    fn add_vectors(&mut self, posts: &Posts) {
        let views = Views::new(posts);
        let subject = |post: usize| {
            let words = posts.terms.stems.get(post).iter();
            views.centred(
                total(words.map(|used| views.term_subjects[used.term as usize] * used.weight)).unit(),
            )
        };
        let usage = |post: usize| {
            let cues = posts.terms.slots.get(post).iter().take(2);
            total(cues.map(|used| term_usage(posts, used.term as usize)))
        };
        let mean_usage = total((0..self.posts).map(usage)) * (1.0 / self.posts as f32);
        let point = |post: usize| {
            let (subject, usage) =
                (subject(post) * SUBJECT.sqrt(), (usage(post) - mean_usage).unit() * USAGE.sqrt());
            [&subject.0[..], &usage.0[..]].concat()
        };
        let points: Vec<Vec<f32>> = (0..self.posts).map(point).collect();
        self.add_pairs(|a, b| dot(&points[a], &points[b]));
    }

    /// Makes each post's likeness to itself 1.
    fn normalise(&mut self) {
        let size = self.posts;
        // A post with no cue at all is still like itself.
        (0..size).for_each(|post| self.values[post * size + post] += 1e-3);
        let scales: Vec<f32> = (0..size).map(|post| 1.0 / self.row(post)[post].sqrt()).collect();
        for (row, &scale) in self.values.chunks_mut(size.max(1)).zip(&scales) {
            row.iter_mut().zip(&scales).for_each(|(value, other)| *value *= scale * other);
        }
    }

    /// The posts that are most like this one, with weights that sum to 1.
    fn neighbours(&self, post: usize) -> Vec<(usize, f32)> {
        let mut nearest: Vec<_> =
            self.row(post).iter().copied().enumerate().filter(|near| near.1 > 0.0).collect();
        keep_first(&mut nearest, NEIGHBOURS, |a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        let sum: f32 = nearest.iter().map(|(_, likeness)| likeness).sum();
        nearest.iter().map(|&(other, likeness)| (other, likeness / sum)).collect()
    }

    /// The matrix whose columns are the means of each post's neighbours' rows. Done twice, it is symmetric again.
    fn averaged(&self, neighbours: &[Vec<(usize, f32)>]) -> Kernel {
        let (size, mut values) = (self.posts, vec![0.0; self.values.len()]);
        for (post, neighbours) in neighbours.iter().enumerate() {
            let mut mean = vec![0.0; size];
            neighbours.iter().for_each(|&(other, weight)| add_scaled(&mut mean, self.row(other), weight));
            mean.into_iter().enumerate().for_each(|(other, value)| values[other * size + post] = value);
        }
        Kernel { posts: size, values }
    }
}

/// A post's words that are neither the target nor context words. They tell news from chat.
fn stop_words(tokens: &[Token]) -> BTreeSet<usize> {
    tokens
        .iter()
        .filter(|token| !token.kept() && !token.is(Token::TARGET))
        .map(|token| token.index())
        .collect()
}

/// How the target and the words beside it are written: as hashtags, in capitals, with a capital, or as stop words.
fn shapes(tokens: &[Token]) -> BTreeSet<usize> {
    let Some((first, last)) = target_span(tokens) else { return BTreeSet::new() };
    let is_joined = |at: usize| at > 0 && at < tokens.len() && !tokens[at].is(Token::BREAK);
    let side = |is_joined: bool, at: usize| {
        if is_joined {
            tokens[at].flags() & (Token::KEPT | Token::CAPITAL | Token::HASHTAG)
        } else {
            Token::BREAK
        }
    };
    let shapes = [
        side(is_joined(first), first.wrapping_sub(1)),
        tokens[first].flags() & (Token::CAPITAL | Token::UPPER | Token::HASHTAG),
        side(is_joined(last + 1), last + 1),
    ];
    // Flags leave a token's low bits free, so those can tell the three places apart.
    shapes.into_iter().enumerate().map(|(place, flags)| flags as usize | place).collect()
}

/// The dot product, summed in an order that is the same on any CPU.
#[multiversion(targets = "simd")]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let mut sum = Lanes::default();
    for (&a, &b) in a.iter().zip(b) {
        sum += Lanes(a) * Lanes(b);
    }
    sum.sum() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

/// Adds `factor` times `values` to `sums`.
#[multiversion(targets = "simd")]
pub fn add_scaled(sums: &mut [f32], values: &[f32], factor: f32) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value * factor);
}
