//! How alike two groups of posts are, by measures whose scale is the same for every target.
//!
//! Each view of the posts gives a matrix of dot products between the groups' sums. Joining two groups
//! adds their rows and columns, so the posts are read only once.

use multiversion::multiversion;

use super::cues::{Role, ends_a_name};
use super::encoded::likeness::EncodedLikeness;
use super::posts::Posts;
use super::topics::{GROUPS, Shares};
use super::views::{Views, corpus_vector};
use crate::induce::lanes::{Lanes, total};
use crate::induce::thesaurus::AXES;
use crate::induce::thesaurus::CLASS_AXES;

/// The names of the [`Likeness::features`].
pub const FEATURES: [&str; 23] = [
    "constant",
    // What kind of target it is. A word that goes with any subject, like "run", shares its vocabulary whatever it means.
    "log words of a post",
    "log keyness of the words",
    "class agreement of all posts",
    // How large the groups are.
    "log share of the smaller",
    "log share of the larger",
    // Whether they have the same words that are typical of the target.
    "shared vocabulary",
    "the smaller's words in all others",
    "the smaller's signature in all",
    // Whether they are about the same.
    "subject cosine",
    "fit to the larger",
    "subject cosine times fit",
    "centred subjects",
    "centred subjects times the larger's log share",
    "coherence of the larger",
    // Whether the target is used alike. That says most of groups that are about nothing in particular.
    "class cosine",
    "class cosine times the larger's coherence",
    "class distance",
    "neighbour cosine",
    "neighbour distance",
    "neighbour distance times the smaller's coherence",
    // Whether it is a name.
    "difference in capitals",
    "phrases with capitals",
];

/// A greater [`Likeness::coherence`] than this says no more. The fit sees too few such groups to tell.
const COHERENT: f32 = 0.3;
/// The [`Likeness::rival_names`] of a full name and a common noun, such as *West Bank* and *bank*.
const LEAST_RIVALRY: f32 = 0.3;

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
            // Most words are in few groups.
            for group in axis.lanes_where(|value| value != 0.0) {
                gram.0[group] += axis * axis.0[group];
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
    /// The [`Posts::insularity`] of their posts.
    pub insularity: f32,
    /// Each group's posts.
    pub sizes: Shares,
    /// Those of them that are in the groups of phrases.
    pub in_phrases: Shares,
    /// Those of them whose phrase is a full name: a word with a capital, and then the target with one.
    in_full_names: Shares,
    /// The [`Posts::log_length`] of their posts.
    log_length: f32,
    /// Their [`Posts::log_keyness`].
    log_keyness: f32,
    /// The mean likeness of the classes beside the target in any two posts, summed over both sides.
    class_agreement: f32,
    /// Its posts in which the target has a telling capital, and those in which it has none.
    cases: [Shares; 2],
    /// The weights of all pairs of posts, and of the pairs in the groups of no phrase.
    pairs: Gram,
    free_pairs: Gram,
    subjects: Gram,
    centred_subjects: Gram,
    /// The context words that are typical of the target, by the roots of their counts and by their mere presence.
    words: Gram,
    vocabularies: Gram,
    /// The sums of those words' vectors, with far more weight on the most typical.
    signatures: Gram,
    /// The classes of the words on each side of the target.
    classes: [Gram; 2],
    /// Those words themselves. A phrase fixes them whatever it means, so the groups of phrases are left out.
    neighbours: Gram,
}

impl Likeness {
    /// Compares the `groups` that the seats are in, of which those from `first_phrase` on are phrases.
    pub fn new(posts: &Posts, views: &Views, groups: &[usize], first_phrase: usize) -> Likeness {
        compare(posts, views, groups, first_phrase)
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
        let Likeness {
            sizes,
            in_phrases,
            in_full_names,
            cases: [capitals, smalls],
            classes: [left, right],
            ..
        } = self;
        [sizes, in_phrases, in_full_names, capitals, smalls]
            .into_iter()
            .for_each(|lanes| join_lanes(lanes, kept, gone));
        let grams = [
            left,
            right,
            &mut self.pairs,
            &mut self.free_pairs,
            &mut self.subjects,
            &mut self.centred_subjects,
            &mut self.words,
            &mut self.vocabularies,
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

    /// The squared distance between two groups' mean subjects. It is great only if each keeps to a subject of its own.
    pub fn subject_distance(&self, a: usize, b: usize) -> f32 {
        Means::new(&self.subjects, &self.pairs, a, b).distance()
    }

    /// What speaks for or against two groups having one sense.
    pub fn features(&self, a: usize, b: usize) -> Features {
        let (small, large) = if self.sizes.0[a] <= self.sizes.0[b] { (a, b) } else { (b, a) };
        let means = |sums: &Gram, pairs: &Gram| Means::new(sums, pairs, small, large);
        let (subjects, centred) =
            (means(&self.subjects, &self.pairs), means(&self.centred_subjects, &self.pairs));
        let is_phrase = |group: usize| self.in_phrases.0[group] == self.sizes.0[group];
        let free = f32::from(!is_phrase(a) && !is_phrase(b));
        let name = |group: usize| self.capitals(group) * self.in_phrases.0[group] / self.sizes.0[group];
        let log_share = |group: usize| libm::logf(self.sizes.0[group] / self.sizes.sum());
        let (neighbours, own_words) =
            (means(&self.neighbours, &self.free_pairs), self.words.get(small, small));
        let [left, right] = self.classes.each_ref().map(|side| means(side, &self.pairs));
        let (fit, class_cosine) = (centred.across - centred.within[1], left.cosine() + right.cosine());
        let [small_coherence, large_coherence] = subjects.within.map(|coherence| coherence.min(COHERENT));
        [
            1.0,
            self.log_length,
            self.log_keyness,
            self.class_agreement,
            log_share(small),
            log_share(large),
            self.vocabularies.cosine(a, b).sqrt(),
            self.words.cosine_with_all(small, own_words).max(0.0).sqrt(),
            self.signatures.cosine_with_all(small, 0.0),
            subjects.cosine(),
            fit,
            subjects.cosine().max(0.0) * fit,
            free * centred.across,
            free * centred.across * log_share(large),
            large_coherence,
            class_cosine,
            class_cosine.max(0.0) * large_coherence,
            left.distance() + right.distance(),
            free * neighbours.cosine(),
            free * neighbours.distance(),
            free * neighbours.distance() * small_coherence,
            (self.capitals(a) - self.capitals(b)).abs(),
            name(a) + name(b),
        ]
    }

    /// From 0 to 1: how likely two groups are to name different bearers, as one of them is a full name.
    /// That is likeliest where the target is a name in both, and in most other posts too.
    pub fn rival_names(&self, a: usize, b: usize) -> f32 {
        let full_name = |group: usize| self.in_full_names.0[group] / self.sizes.0[group];
        let both_names = self.capitals(a) * self.capitals(b) * self.usual_capitals();
        full_name(a).max(full_name(b)) * both_names.max(LEAST_RIVALRY)
    }

    /// The share of all posts in which the target has a capital, of those whose letter case tells.
    fn usual_capitals(&self) -> f32 {
        let [capitals, smalls] = self.cases.map(Shares::sum);
        (capitals + 0.1) / (capitals + smalls + 0.2)
    }

    /// That share in one group.
    fn capitals(&self, group: usize) -> f32 {
        let [capitals, smalls] = self.cases.map(|cases| cases.0[group]);
        (capitals + 0.5 * self.usual_capitals()) / (capitals + smalls + 0.5)
    }
}

#[multiversion(targets = "simd")]
fn compare(posts: &Posts, views: &Views, groups: &[usize], first_phrase: usize) -> Likeness {
    let Posts { terms, panel, .. } = posts;
    let seats = || {
        groups.iter().zip(&panel.weights).enumerate().map(|(seat, (&group, &weight))| (seat, group, weight))
    };
    let free = |lanes: Shares| lanes.unless(|group| group >= first_phrase, 0.0);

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
    let mut in_full_names = Shares::default();
    for (seat, group, _) in seats().filter(|&(_, group, _)| group >= first_phrase) {
        in_full_names.0[group] += f32::from(ends_a_name(posts.sample.posts.get(panel.posts[seat])));
    }
    let typical = |least: u16| {
        (0..counts.len())
            .filter(move |&term| panel.counts[term] >= least)
            .map(|term| (counts[term], panel.keyness[term] * panel.keyness[term], term))
    };
    let mut signatures = [Lanes::<AXES>::default(); GROUPS];
    for (counts, square, term) in typical(1) {
        let vector = corpus_vector(posts, term) * (square * panel.keyness[term]);
        for group in counts.lanes_where(|count| count > 0.0) {
            signatures[group] += vector * counts.0[group].sqrt();
        }
    }
    let class = |seat: usize, side: usize| Lanes(views.usages[seat].0.as_chunks::<CLASS_AXES>().0[side]);
    let sides =
        terms.terms.iter().zip(&counts).filter(|(term, _)| matches!(term.role, Role::Before | Role::After));
    let pairs = Gram::of([masses]).less(own);
    let classes = [0, 1]
        .map(|side| Gram::between(seats().map(|(seat, group, weight)| (group, weight, class(seat, side)))));
    Likeness {
        encoded: None,
        insularity: posts.insularity(),
        sizes,
        in_phrases: sizes - free(sizes),
        in_full_names,
        log_length: posts.log_length(),
        log_keyness: posts.log_keyness(),
        class_agreement: classes.iter().map(|side| total(side.0).sum()).sum::<f32>()
            / total(pairs.0).sum().max(1e-3),
        cases: [capitals, smalls],
        pairs,
        free_pairs: Gram::of([free(masses)]).less(free(own)),
        subjects: Gram::between(seats().map(|(seat, group, weight)| (group, weight, views.subjects[seat]))),
        centred_subjects: Gram::between(
            seats().map(|(seat, group, weight)| (group, weight, views.centred(views.subjects[seat]))),
        ),
        words: Gram::of(typical(2).map(|(counts, square, _)| counts.map(f32::sqrt) * square)),
        vocabularies: Gram::of(
            typical(2).map(|(counts, square, _)| counts.map(|count| count.min(1.0)) * square),
        ),
        signatures: Gram::of(
            (0..AXES).map(|axis| Lanes(std::array::from_fn(|group| signatures[group].0[axis]))),
        ),
        classes,
        neighbours: Gram::of(sides.map(|(_, &counts)| free(counts))).less(free(own_sides)),
    }
}
