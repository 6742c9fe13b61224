//! Names and fixed phrases: words that stand beside the target far more often than chance would have it.
//!
//! Such a pair nearly always has one sense (Yarowsky 1993), so its posts are kept together. Whether it
//! is a sense of its own, like *jet lag*, or part of another, like *fighter jet*, is for the join to say.

use super::cues::Role;
use super::posts::Posts;
use super::topics::GROUPS;

/// The most phrases of a target.
const MOST_PHRASES: usize = 16;
/// A phrase is in at least this many of the panel's posts, and this share of them.
const FEWEST_POSTS: f32 = 4.0;
const LEAST_SHARE: f32 = 0.005;
/// Its word is this many times as common beside the target as it is in the corpus's posts,
const LIFT: f32 = 5.0;
/// or else stands beside the target in this share of the target's posts that have it at all.
const FIXEDNESS: f32 = 0.7;

/// A target's phrases.
#[derive(Clone, Default)]
pub struct Phrases {
    /// The term beside the target that makes each, the strongest first.
    pub terms: Vec<usize>,
    /// Each seat's phrase. A post that has two counts for the stronger.
    pub of_seat: Vec<Option<usize>>,
}

impl Phrases {
    /// The group of the first phrase. Those of the others follow it.
    pub fn first_group(&self) -> usize {
        GROUPS - self.terms.len()
    }

    /// The phrases of the panel's posts.
    pub fn find(posts: &Posts) -> Phrases {
        let Posts { terms, panel, .. } = posts;
        let sides: Vec<Option<[usize; 2]>> = panel.posts.iter().map(|&post| terms.sides(post)).collect();
        let mut counts = vec![0.0_f32; terms.terms.len()];
        sides.iter().flatten().flatten().for_each(|&term| counts[term] += 1.0);
        let fewest = FEWEST_POSTS.max(LEAST_SHARE * posts.seats() as f32);

        let mut candidates = Vec::new();
        for (index, (term, &count)) in terms.terms.iter().zip(&counts).enumerate() {
            if count < fewest || !matches!(term.role, Role::Before | Role::After) {
                continue;
            }
            let Some(context) = posts.as_content_word(term.word as usize, count as usize) else { continue };
            let lift = count / posts.seats() as f32 / term.rate;
            let is_fixed = count >= FIXEDNESS * f32::from(panel.counts[context]);
            if lift >= LIFT || is_fixed {
                candidates.push((count * libm::logf(1.0 + 10.0 * lift), index));
            }
        }
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));

        let mut phrases = Phrases { terms: Vec::new(), of_seat: vec![None; posts.seats()] };
        for (_, term) in candidates {
            let is_taker = |&seat: &usize| {
                phrases.of_seat[seat].is_none() && sides[seat].is_some_and(|sides| sides.contains(&term))
            };
            let seats: Vec<usize> = (0..posts.seats()).filter(is_taker).collect();
            if seats.len() as f32 >= fewest {
                seats.iter().for_each(|&seat| phrases.of_seat[seat] = Some(phrases.terms.len()));
                phrases.terms.push(term);
            }
            if phrases.terms.len() == MOST_PHRASES {
                break;
            }
        }
        phrases
    }
}
