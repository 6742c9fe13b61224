//! Whether a target's contexts hold more than chance.
//!
//! Where there are senses, posts that share one word tend to share a second. The test counts such
//! pairs, then deals the same words out to the posts at random and counts again.

use super::panel::Panel;
use super::terms::Terms;
use crate::columns::Lists;
use crate::graph::pairs::{Id, Neighbours, WholePost, for_each_row};

/// How often the words are dealt out, unless the answer is plain sooner.
const DEALS: usize = 16;
/// How many standard deviations above chance the real posts must be.
const SURPRISE: f32 = 3.0;

/// The most posts, and the most words of each, that are counted.
const POSTS: usize = 400;
const WORDS: usize = 32;

/// Whether the panel's words keep company more than they would by chance.
pub fn has_structure(terms: &Terms, panel: &Panel) -> bool {
    let (mut posts, mut owners) = (Lists::default(), Vec::new());
    for (seat, &post) in panel.posts.iter().take(POSTS).enumerate() {
        posts.values.extend(terms.stems.get(post).iter().take(WORDS).map(|used| used.term));
        posts.close();
        owners.resize(posts.values.len(), seat);
    }
    let mut counts = vec![0; terms.terms.len()];
    posts.values.iter().for_each(|&term| counts[term as usize] += 1);
    let (seen, _) = repeats(&posts, &counts);

    // The variance starts at that of one repeat, so that deals without any prove nothing.
    let (mut random, mut sum, mut variances, mut surprise) = (fastrand::Rng::with_seed(0), 0.0, 1.0, 0.0);
    for deals in (1..=DEALS).map(|deals| deals as f32) {
        deal(&mut posts, &owners, &mut random);
        let (repeats, variance) = repeats(&posts, &counts);
        (sum, variances) = (sum + repeats, variances + variance);
        surprise = (seen - sum / deals) / (variances / deals * (1.0 + 1.0 / deals)).sqrt();
        if surprise > 2.0 * SURPRISE {
            break;
        }
    }
    surprise >= SURPRISE
}

/// Swaps words between posts at random. `owners` has the post of each of their slots.
fn deal(posts: &mut Lists<u32>, owners: &[usize], random: &mut fastrand::Rng) {
    for slot in 0..owners.len() {
        let other = random.u32(..owners.len() as u32) as usize;
        // A post has each word once, and so must a dealt one.
        let has = |taker: usize, slot: usize| posts.get(owners[taker]).contains(&posts.values[slot]);
        if !has(slot, other) && !has(other, slot) {
            posts.values.swap(slot, other);
        }
    }
}

/// The weight of the pairs of words that several posts have, rare words weighing more, and the
/// variance of that weight if pairs come about independently.
fn repeats(posts: &Lists<u32>, counts: &[u16]) -> (f32, f32) {
    let (mut sum, mut variance) = (0.0, 0.0);
    let takes = |_, term: usize| counts[term] > 1;
    for_each_row(posts, counts.len(), takes, |term, neighbours: &mut Neighbours<'_, u32, WholePost>| {
        for &(other, together) in neighbours.drain() {
            if together > 1 && other.at() < term {
                let spread = (f32::from(counts[term]) * f32::from(counts[other.at()])).sqrt();
                let weight = (together * (together - 1)) as f32 / spread;
                (sum, variance) = (sum + weight, variance + weight * weight);
            }
        }
        true
    });
    (sum, variance)
}
