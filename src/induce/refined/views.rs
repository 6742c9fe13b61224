//! Posts as vectors: what each is about, and how the target is used in it.

use multiversion::multiversion;

use super::cues::Role;
use super::posts::Posts;
use crate::induce::lanes::Lanes;
use crate::induce::thesaurus::AXES;
use crate::induce::thesaurus::{CLASS_AXES, EDGE};

/// How much a word's vector is drawn towards the target's own posts that have the word. That stands in for
/// words that the thesaurus lacks, and keeps a large corpus from drowning what a word means here.
const LOCAL: f32 = 2.0;
/// The weight of usage beside that of the subject, in squared length, where word classes can be trusted.
const USAGE: f32 = 1.0;
/// The length that letter case has beside a word's class.
const CASE: f32 = 0.7;

/// The numbers that describe usage: the classes of the words on each side of the target, and its letter case.
pub const USAGE_AXES: usize = 2 * CLASS_AXES + 16;

/// The panel's posts as vectors, and the terms that these are sums of.
pub struct Views {
    /// What each term adds to a post's subject.
    pub term_subjects: Vec<Lanes<AXES>>,
    /// What each seat is about, at length 1.
    pub subjects: Vec<Lanes<AXES>>,
    /// Their mean length before that.
    pub length: f32,
    /// Their weighted mean, which is what all the target's topics share.
    pub mean_subject: Lanes<AXES>,
    /// How the target is used in each seat.
    pub usages: Vec<Lanes<USAGE_AXES>>,
    /// Their weighted mean.
    pub mean_usage: Lanes<USAGE_AXES>,
    /// What a usage's distance from the mean is multiplied by in a point.
    pub usage_scale: f32,
}

/// The panel's posts as points, whose dot product is the posts' similarity.
pub struct Points {
    /// The numbers in a point: its subject and its usage, as seen from their means.
    pub width: usize,
    /// The points, end to end.
    pub values: Vec<f32>,
    /// Each point's dot product with itself.
    pub squares: Vec<f32>,
}

impl Points {
    /// A seat's point.
    #[inline(always)]
    pub fn get(&self, seat: usize) -> &[f32] {
        &self.values[seat * self.width..][..self.width]
    }

    /// Each seat's point.
    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = &[f32]> {
        self.values.chunks_exact(self.width)
    }
}

impl Views {
    /// Describes the panel's posts.
    pub fn new(posts: &Posts) -> Views {
        describe(posts)
    }

    /// A subject's direction from the mean, or zeros for a post with no known word.
    #[inline(always)]
    pub fn centred(&self, subject: Lanes<AXES>) -> Lanes<AXES> {
        centred(subject, self.mean_subject)
    }

    /// Each seat's subject and usage as one point.
    pub fn points(&self) -> Points {
        let width = AXES + 2 * CLASS_AXES + 1;
        let mut values = Vec::with_capacity(self.subjects.len() * width);
        let mut squares = Vec::with_capacity(self.subjects.len());
        for (&subject, &usage) in self.subjects.iter().zip(&self.usages) {
            let (subject, usage) = (self.centred(subject), (usage - self.mean_usage) * self.usage_scale);
            values.extend(subject.0);
            values.extend(&usage.0[..width - AXES]);
            squares.push(subject.dot(subject) + usage.dot(usage));
        }
        Points { width, values, squares }
    }
}

#[inline(always)]
fn centred(subject: Lanes<AXES>, mean: Lanes<AXES>) -> Lanes<AXES> {
    if subject.dot(subject) > 0.0 { (subject - mean).unit() } else { subject }
}

/// What a term adds to a post's usage.
#[inline(always)]
pub fn term_usage(posts: &Posts, term: usize) -> Lanes<USAGE_AXES> {
    let (term, classes) = (&posts.terms.terms[term], &posts.thesaurus.classes);
    let class = || classes.of(posts.sample.words[term.word as usize]);
    let mut usage = Lanes::default();
    match term.role {
        Role::Context => {}
        _ if term.is_grammar => {}
        Role::Before => usage.0[..CLASS_AXES].copy_from_slice(&class()),
        Role::Opens => usage.0[..CLASS_AXES].copy_from_slice(&classes.of(EDGE)),
        Role::After => usage.0[CLASS_AXES..][..CLASS_AXES].copy_from_slice(&class()),
        Role::Closes => usage.0[CLASS_AXES..][..CLASS_AXES].copy_from_slice(&classes.of(EDGE)),
        Role::Capital => usage.0[2 * CLASS_AXES] = CASE,
        Role::Small => usage.0[2 * CLASS_AXES] = -0.75 * CASE,
    }
    usage
}

/// What the corpus says that a term is about, at length 1, or zeros.
#[inline(always)]
pub fn corpus_vector(posts: &Posts, term: usize) -> Lanes<AXES> {
    let term = &posts.terms.terms[term];
    match term.stem {
        Some(stem) if term.role == Role::Context => Lanes(posts.thesaurus.vectors.0[usize::from(stem)]),
        _ => Lanes::default(),
    }
}

/// What the posts that have each of these `words` are about, as seen from what all the target's posts share.
#[multiversion(targets = "simd")]
pub fn word_subjects(posts: &Posts, words: &[usize]) -> Vec<Lanes<AXES>> {
    let mut places = vec![None; posts.terms.terms.len()];
    words.iter().enumerate().for_each(|(place, &term)| places[term] = Some(place));
    let mut sums = vec![Lanes::default(); words.len()];
    for (&post, direction) in posts.panel.posts.iter().zip(directions(posts, &corpus_subjects(posts))) {
        for place in posts.terms.stems.get(post).iter().filter_map(|used| places[used.term as usize]) {
            sums[place] += direction;
        }
    }
    sums.into_iter().map(Lanes::unit).collect()
}

/// A term's say in a post's subject.
#[inline(always)]
fn strength(posts: &Posts, term: usize) -> f32 {
    posts.panel.keyness[term] * posts.panel.keyness[term].sqrt()
}

/// What each term adds to a post's subject by the corpus alone.
#[inline(always)]
fn corpus_subjects(posts: &Posts) -> Vec<Lanes<AXES>> {
    let mut subjects = Vec::with_capacity(posts.terms.terms.len());
    for term in 0..posts.terms.terms.len() {
        subjects.push(corpus_vector(posts, term) * strength(posts, term));
    }
    subjects
}

#[multiversion(targets = "simd")]
fn describe(posts: &Posts) -> Views {
    let Posts { terms, panel, .. } = posts;
    let mut term_subjects = corpus_subjects(posts);
    for (&post, direction) in panel.posts.iter().zip(directions(posts, &term_subjects)) {
        for term in terms.stems.get(post).iter().map(|used| used.term as usize) {
            let count = f32::from(panel.counts[term]);
            if count > 1.0 {
                term_subjects[term] += direction * (LOCAL * strength(posts, term) / (count + 2.0));
            }
        }
    }
    let (subjects, length) = sum_subjects(posts, &term_subjects);

    let mut usages = vec![Lanes::default(); posts.seats()];
    for (&post, usage) in panel.posts.iter().zip(&mut usages) {
        for used in terms.slots.get(post) {
            *usage += term_usage(posts, used.term as usize);
        }
    }
    let (mean_usage, mut spread) = (mean(&usages, &panel.weights), 0.0);
    for &usage in &usages {
        spread += (usage - mean_usage).dot(usage - mean_usage) / usages.len() as f32;
    }
    let usage_scale = (USAGE * posts.thesaurus.classes.trust / spread.max(0.1)).sqrt();
    let mean_subject = mean(&subjects, &panel.weights);
    Views { term_subjects, subjects, length, mean_subject, usages, mean_usage, usage_scale }
}

/// Each seat's subject by these vectors of its terms, as a direction from the mean of all.
#[inline(always)]
fn directions(posts: &Posts, vectors: &[Lanes<AXES>]) -> Vec<Lanes<AXES>> {
    let (mut subjects, _) = sum_subjects(posts, vectors);
    let mean_subject = mean(&subjects, &posts.panel.weights);
    for subject in &mut subjects {
        *subject = centred(*subject, mean_subject);
    }
    subjects
}

/// Each seat's sum of its terms' vectors at length 1, and the sums' mean length.
#[inline(always)]
fn sum_subjects(posts: &Posts, vectors: &[Lanes<AXES>]) -> (Vec<Lanes<AXES>>, f32) {
    let (mut subjects, mut length) = (Vec::with_capacity(posts.seats()), 0.0);
    for &post in &posts.panel.posts {
        let mut sum = Lanes::default();
        for used in posts.terms.stems.get(post) {
            sum += vectors[used.term as usize] * used.weight;
        }
        length += sum.dot(sum).sqrt() / posts.seats() as f32;
        subjects.push(sum.unit());
    }
    (subjects, length)
}

/// The mean of `vectors` under `weights` whose own mean is 1.
#[inline(always)]
fn mean<const N: usize>(vectors: &[Lanes<N>], weights: &[f32]) -> Lanes<N> {
    let mut sum = Lanes::default();
    for (&vector, &weight) in vectors.iter().zip(weights) {
        sum += vector * weight;
    }
    sum * (1.0 / vectors.len().max(1) as f32)
}
