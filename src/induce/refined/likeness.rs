//! How alike two groups of posts are, by measures whose scale is the same for every target.
//!
//! Each view of the posts gives a matrix of dot products between the groups' sums. Joining two groups
//! adds their rows and columns, so the posts are read only once.

use multiversion::multiversion;

use super::cues::Role;
use super::encoded::likeness::EncodedLikeness;
use super::posts::Posts;
use super::topics::{GROUPS, MOST_SEEDS, Shares};
use super::views::{Views, corpus_vector};
use crate::induce::lanes::{Lanes, total};
use crate::induce::thesaurus::AXES;
use crate::induce::thesaurus::CLASS_AXES;

/// The names of the [`Likeness::features`].
pub const FEATURES: [&str; 17] = [
    "constant",
    // How many posts there are.
    "log posts",
    "log share of the smaller",
    "log share of the larger",
    // Whether they have the same words that are typical of the target.
    "shared words",
    "shared frequent words",
    "the smaller's words in all others",
    "the smaller's signature in all",
    // Whether they are about the same.
    "subject cosine",
    "fit to the larger",
    "centred subjects",
    // Whether the target is used alike.
    "class cosine",
    "neighbour cosine",
    "neighbour distance",
    "difference in capitals",
    // Whether they are phrases.
    "names",
    "both phrases",
];

/// A value for each of the [`FEATURES`].
pub type Features = [f32; FEATURES.len()];

/// For each two groups, a sum over their pairs of posts.
#[derive(Clone)]
pub struct Gram(pub(super) [Shares; GROUPS]);

impl Gram {
    /// The dot products between the groups' vectors, given an axis at a time.
    #[inline(always)]
    pub fn of(axes: impl IntoIterator<Item = Shares>) -> Gram {
        let mut gram = Gram([Shares::default(); GROUPS]);
        for axis in axes {
            for (row, &value) in gram.0.iter_mut().zip(&axis.0) {
                if value != 0.0 {
                    *row += axis * value;
                }
            }
        }
        gram
    }

    /// The sums of the dot products of different seats, given each seat's group, weight and vector.
    /// A post's product with itself is left out, as it would make a small group look tighter than it is.
    #[inline(always)]
    pub fn between<const N: usize>(seats: impl Iterator<Item = (usize, f32, Lanes<N>)>) -> Gram {
        let (mut sums, mut own) = ([Lanes::<N>::default(); GROUPS], Shares::default());
        for (group, weight, vector) in seats {
            sums[group] += vector * weight;
            own.0[group] += weight * weight * vector.dot(vector);
        }
        Gram::of((0..N).map(|axis| Lanes(std::array::from_fn(|group| sums[group].0[axis])))).less(own)
    }

    pub(super) fn less(mut self, diagonal: Shares) -> Gram {
        (0..GROUPS).for_each(|group| self.0[group].0[group] -= diagonal.0[group]);
        self
    }

    /// The sum for two groups.
    pub fn get(&self, a: usize, b: usize) -> f32 {
        self.0[a].0[b]
    }

    pub(super) fn cosine(&self, a: usize, b: usize) -> f32 {
        self.get(a, b) / (self.get(a, a) * self.get(b, b) + 1e-9).sqrt()
    }

    /// The cosine of a group with the sum of all groups, with `less` taken off their dot product.
    fn cosine_with_all(&self, group: usize, less: f32) -> f32 {
        (self.0[group].sum() - less) / (self.get(group, group) * total(self.0).sum() + 1e-9).sqrt()
    }

    /// Makes `gone` part of `kept`.
    pub fn join(&mut self, kept: usize, gone: usize) {
        let row = std::mem::take(&mut self.0[gone]);
        self.0[kept] += row;
        self.0.iter_mut().for_each(|row| join_lanes(row, kept, gone));
    }
}

fn join_lanes(lanes: &mut Shares, kept: usize, gone: usize) {
    lanes.0[kept] += std::mem::take(&mut lanes.0[gone]);
}

/// The mean similarity of a post of one group to a post of another, and to other posts of each's own.
#[derive(Clone, Copy)]
pub struct Means {
    across: f32,
    within: [f32; 2],
}

impl Means {
    /// Those of two groups, from the sums of similarities and the sums of weights of their `pairs` of posts.
    pub fn new(sums: &Gram, pairs: &Gram, a: usize, b: usize) -> Means {
        let mean = |a, b| sums.get(a, b) / pairs.get(a, b).max(1e-3);
        Means { across: mean(a, b), within: [mean(a, a).max(0.0), mean(b, b).max(0.0)] }
    }

    /// The cosine of the groups' true means.
    pub fn cosine(self) -> f32 {
        (self.across / ((self.within[0] + 0.02) * (self.within[1] + 0.02)).sqrt()).clamp(-1.0, 1.2)
    }

    /// The squared distance between the groups' true means.
    pub fn distance(self) -> f32 {
        self.within[0] + self.within[1] - 2.0 * self.across
    }
}

/// What is known of every pair of groups.
#[derive(Clone)]
pub struct Likeness {
    /// What the encoder says of them, if there is one.
    pub encoded: Option<EncodedLikeness>,
    /// Each group's posts.
    pub sizes: Shares,
    /// Those of them that are in the groups of phrases.
    pub in_phrases: Shares,
    /// Those in which the target has a telling capital, and those in which it has none.
    cases: [Shares; 2],
    /// The weights of all pairs of posts, and of the pairs in the groups of no phrase.
    pairs: Gram,
    free_pairs: Gram,
    subjects: Gram,
    centred_subjects: Gram,
    /// The context words that are typical of the target, by the roots of their counts and by their counts.
    words: Gram,
    frequent_words: Gram,
    /// The sums of those words' vectors, with far more weight on the most typical.
    signatures: Gram,
    /// The classes of the words on each side of the target.
    classes: [Gram; 2],
    /// Those words themselves. A phrase fixes them whatever it means, so the groups of phrases are left out.
    neighbours: Gram,
}

impl Likeness {
    /// Compares the `groups` that the seats are in.
    pub fn new(posts: &Posts, views: &Views, groups: &[usize]) -> Likeness {
        compare(posts, views, groups)
    }

    /// The groups that have posts.
    pub fn groups(&self) -> impl Iterator<Item = usize> + Clone {
        (0..GROUPS).filter(|&group| self.sizes.0[group] > 0.0)
    }

    /// Makes `gone` part of `kept`.
    pub fn join(&mut self, kept: usize, gone: usize) {
        if let Some(encoded) = &mut self.encoded {
            encoded.join(kept, gone);
        }
        let Likeness { sizes, in_phrases, cases: [capitals, smalls], classes: [left, right], .. } = self;
        [sizes, in_phrases, capitals, smalls].into_iter().for_each(|lanes| join_lanes(lanes, kept, gone));
        let grams = [
            left,
            right,
            &mut self.pairs,
            &mut self.free_pairs,
            &mut self.subjects,
            &mut self.centred_subjects,
            &mut self.words,
            &mut self.frequent_words,
            &mut self.signatures,
            &mut self.neighbours,
        ];
        grams.into_iter().for_each(|gram| gram.join(kept, gone));
    }

    /// The mean cosine between the subjects of a group's posts. It is near 0 for posts on anything at all.
    pub fn coherence(&self, group: usize) -> f32 {
        Means::new(&self.subjects, &self.pairs, group, group).across
    }

    /// The cosine between what two groups are about, as seen from what all the target's posts share.
    pub fn subject_cosine(&self, a: usize, b: usize) -> f32 {
        Means::new(&self.centred_subjects, &self.pairs, a, b).cosine()
    }

    /// What speaks for or against two groups having one sense.
    pub fn features(&self, a: usize, b: usize) -> Features {
        let (small, large) = if self.sizes.0[a] <= self.sizes.0[b] { (a, b) } else { (b, a) };
        let means = |sums: &Gram, pairs: &Gram| Means::new(sums, pairs, small, large);
        let (subjects, centred) =
            (means(&self.subjects, &self.pairs), means(&self.centred_subjects, &self.pairs));
        let is_phrase = |group: usize| self.in_phrases.0[group] == self.sizes.0[group];
        let free = f32::from(!is_phrase(a) && !is_phrase(b));
        let [capitals, smalls] = self.cases;
        let usual = (capitals.sum() + 0.1) / (capitals.sum() + smalls.sum() + 0.2);
        let capital =
            |group: usize| (capitals.0[group] + 0.5 * usual) / (capitals.0[group] + smalls.0[group] + 0.5);
        let name = |group: usize| capital(group) * self.in_phrases.0[group] / self.sizes.0[group];
        let (neighbours, seats) = (means(&self.neighbours, &self.free_pairs), self.sizes.sum());
        let own_words = self.words.get(small, small);
        [
            1.0,
            libm::logf(seats / 1000.0),
            libm::logf(self.sizes.0[small] / seats),
            libm::logf(self.sizes.0[large] / seats),
            self.words.cosine(a, b).sqrt(),
            self.frequent_words.cosine(a, b).sqrt(),
            self.words.cosine_with_all(small, own_words).max(0.0).sqrt(),
            self.signatures.cosine_with_all(small, 0.0),
            subjects.cosine(),
            centred.across - centred.within[1],
            free * centred.across,
            self.classes.iter().map(|side| means(side, &self.pairs).cosine()).sum(),
            free * neighbours.cosine(),
            free * neighbours.distance(),
            (capital(a) - capital(b)).abs(),
            name(a) + name(b),
            f32::from(is_phrase(a) && is_phrase(b)),
        ]
    }
}

#[multiversion(targets = "simd")]
fn compare(posts: &Posts, views: &Views, groups: &[usize]) -> Likeness {
    let Posts { terms, panel, .. } = posts;
    let seats = || {
        groups.iter().zip(&panel.weights).enumerate().map(|(seat, (&group, &weight))| (seat, group, weight))
    };
    let free = |lanes: Shares| lanes.unless(|group| group >= MOST_SEEDS, 0.0);

    let [mut sizes, mut masses, mut own, mut own_sides, mut capitals, mut smalls] = [Shares::default(); 6];
    let mut counts = vec![Shares::default(); terms.terms.len()];
    for (seat, group, weight) in seats() {
        sizes.0[group] += 1.0;
        masses.0[group] += weight;
        own.0[group] += weight * weight;
        for used in terms.post(panel.posts[seat]) {
            counts[used.term as usize].0[group] += weight * used.weight;
            match terms.terms[used.term as usize].role {
                Role::Before | Role::After => own_sides.0[group] += weight * weight * used.weight,
                Role::Capital => capitals.0[group] += 1.0,
                Role::Small => smalls.0[group] += 1.0,
                Role::Context | Role::Opens | Role::Closes => {}
            }
        }
    }
    let typical = |least: u16| {
        (0..counts.len())
            .filter(move |&term| panel.counts[term] >= least)
            .map(|term| (counts[term], panel.keyness[term] * panel.keyness[term], term))
    };
    let mut signatures = [Lanes::<AXES>::default(); GROUPS];
    for (counts, square, term) in typical(1) {
        let vector = corpus_vector(posts, term) * (square * panel.keyness[term]);
        for (signature, &count) in signatures.iter_mut().zip(&counts.0) {
            if count > 0.0 {
                *signature += vector * count.sqrt();
            }
        }
    }
    let class = |seat: usize, side: usize| Lanes(views.usages[seat].0.as_chunks::<CLASS_AXES>().0[side]);
    let sides =
        terms.terms.iter().zip(&counts).filter(|(term, _)| matches!(term.role, Role::Before | Role::After));
    Likeness {
        encoded: None,
        sizes,
        in_phrases: sizes - free(sizes),
        cases: [capitals, smalls],
        pairs: Gram::of([masses]).less(own),
        free_pairs: Gram::of([free(masses)]).less(free(own)),
        subjects: Gram::between(seats().map(|(seat, group, weight)| (group, weight, views.subjects[seat]))),
        centred_subjects: Gram::between(
            seats().map(|(seat, group, weight)| (group, weight, views.centred(views.subjects[seat]))),
        ),
        words: Gram::of(typical(2).map(|(counts, square, _)| counts.map(f32::sqrt) * square)),
        frequent_words: Gram::of(typical(1).map(|(counts, square, _)| counts * square)),
        signatures: Gram::of(
            (0..AXES).map(|axis| Lanes(std::array::from_fn(|group| signatures[group].0[axis]))),
        ),
        classes: [0, 1].map(|side| {
            Gram::between(seats().map(|(seat, group, weight)| (group, weight, class(seat, side))))
        }),
        neighbours: Gram::of(sides.map(|(_, &counts)| free(counts))).less(free(own_sides)),
    }
}
