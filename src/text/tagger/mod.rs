//! A part-of-speech tagger for tweets: a linear model in integers, read greedily from left to right.
//!
//! A tag's score is a sum of four parts: from the lexeme, from the one before, from the one after and
//! from the previous tag. The first three depend on one written form each, so they are worked out
//! once a form, and tagging a word costs three vector additions and a maximum.

mod classes;
mod features;
mod file;
mod tagged;
mod tags;
mod train;

use std::sync::{Arc, LazyLock};

pub use classes::Unlabelled;
use features::{Lexicon, Usage};
pub use tagged::{Accuracy, Tagged};
use tags::TAGS;
pub use tags::{Tag, TagSet};

use super::lexeme::{Kind, Lexeme};

/// The tags, rounded up to whole vectors.
const LANES: usize = 32;

/// The ways in which a lexeme bears on a tag: as the one tagged, the one before it and the one after it.
const ROLES: usize = 3;

/// A score for each tag.
type Lanes = [i8; LANES];

/// A feature's weight for each role and tag, in fixed point.
type Row = [Lanes; ROLES];

/// What a written form adds to the tags in each of its roles, at half the scale of a [`Row`].
#[derive(Clone, Copy)]
#[repr(align(32))]
pub struct Scores(Row);

/// A trained tagger. It is serialised as its file.
pub struct Tagger {
    file: std::borrow::Cow<'static, [u8]>,
    lexicon: Lexicon,
    /// Each feature's row.
    features: hashbrown::HashMap<u32, u32>,
    rows: Vec<Row>,
    /// By previous tag.
    transitions: [Lanes; LANES],
    /// What stands before the first lexeme and after the last.
    edge: Scores,
}

/// The feature of the edge of a post.
const EDGE: u32 = 0;

/// The feature of a previous tag, or of none.
fn transition(previous: usize) -> u32 {
    1 + previous as u32
}

impl Tagger {
    /// The tagger for English tweets that the program carries, unpacked on first use.
    pub fn built_in() -> Arc<Tagger> {
        static BUILT_IN: LazyLock<Arc<Tagger>> = LazyLock::new(|| {
            Arc::new(
                Tagger::unpack(include_bytes!("english.tagger").into())
                    .expect("the built-in tagger is whole"),
            )
        });
        BUILT_IN.clone()
    }

    /// Whether the word with this normal spelling is nearly always written with a capital.
    pub(super) fn is_name(&self, normal: &str) -> bool {
        self.lexicon.get(&features::key(normal)).is_some_and(|usage| usage.capitals == Usage::NAME)
    }

    /// The scores of a lexeme with this normal spelling.
    pub(super) fn scores(&self, lexeme: &Lexeme, normal: &str) -> Scores {
        let (mut rows, mut count) = ([0; 32], 0);
        features::features(lexeme, normal, &self.lexicon, |feature, _| {
            if let Some(&row) = self.features.get(&feature) {
                rows[count] = row;
                count += 1;
            }
        });
        let mut scores = sum(&self.rows, &rows[..count]);
        if lexeme.kind == Kind::Emoji {
            // The training tweets are older than most emoji, so their tag is forced.
            scores.0[0] =
                std::array::from_fn(
                    |tag| if Tag::of('E') == Some(Tag(tag as u8)) { i8::MAX } else { i8::MIN },
                );
        }
        scores
    }

    /// Replaces `tags` with those of a post, which is given as indices into `scores`.
    #[inline]
    pub(super) fn tag(&self, scores: &[Scores], post: impl Iterator<Item = u32>, tags: &mut Vec<Tag>) {
        tags.clear();
        decode(self, scores, post, tags);
    }

    /// The tags of a post's lexemes, with nothing cached.
    pub(super) fn tag_lexemes(&self, lexemes: &[Lexeme]) -> Vec<Tag> {
        let scores: Vec<Scores> =
            lexemes.iter().map(|lexeme| self.scores(lexeme, &lexeme.spelling())).collect();
        let mut tags = Vec::new();
        self.tag(&scores, 0..scores.len() as u32, &mut tags);
        tags
    }
}

/// Adds up some rows. Only differences between tags matter, so each role's best tag gets the top of the range.
#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw+avx512vl", "x86_64+avx2"))]
fn sum(rows: &[Row], chosen: &[u32]) -> Scores {
    let mut sums = [[0i16; LANES]; ROLES];
    for &row in chosen {
        for (sum, &weight) in sums.as_flattened_mut().iter_mut().zip(rows[row as usize].as_flattened()) {
            *sum += i16::from(weight);
        }
    }
    let mut scores = [[i8::MIN; LANES]; ROLES];
    for (scores, sums) in scores.iter_mut().zip(&mut sums) {
        sums[TAGS..].fill(i16::MIN / 2);
        let best = sums.iter().fold(i16::MIN, |best, &sum| best.max(sum));
        for (score, &sum) in scores.iter_mut().zip(sums.iter()) {
            *score = (127 - ((best - sum) >> 1).min(255)) as i8;
        }
    }
    Scores(scores)
}

#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw+avx512vl", "x86_64+avx2"))]
fn decode<I: Iterator<Item = u32>>(tagger: &Tagger, scores: &[Scores], mut post: I, tags: &mut Vec<Tag>) {
    let (mut before, mut previous) = (&tagger.edge, TAGS);
    let mut next = post.next();
    while let Some(form) = next {
        next = post.next();
        let (own, after) = (&scores[form as usize], next.map_or(&tagger.edge, |form| &scores[form as usize]));
        let (mut least, transitions) = (u16::MAX, &tagger.transitions[previous]);
        for (tag, &transition) in transitions.iter().enumerate() {
            let score = i16::from(own.0[0][tag]) + i16::from(before.0[1][tag]) + i16::from(after.0[2][tag]);
            // The tag is packed into the low bits of its cost, so one minimum finds the best tag,
            // and the first on a tie.
            least = least.min(((512 - score - i16::from(transition)) as u16) << 5 | tag as u16);
        }
        (before, previous) = (own, usize::from(least) % LANES);
        tags.push(Tag(previous as u8));
    }
}
