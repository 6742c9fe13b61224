//! Whether a target's contexts hold more than chance.
//!
//! Where there are senses, posts that share one word tend to share a second. The test counts such
//! pairs, then deals the same words out to the posts at random and counts again.

use super::panel::Panel;
use super::terms::Terms;
use crate::columns::Lists;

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
    let (mut pairs, mut repeated) = (Vec::new(), Vec::new());
    for post in posts.iter() {
        repeated.clear();
        repeated.extend(post.iter().filter(|&&term| counts[term as usize] > 1).map(|&term| u64::from(term)));
        for (index, &term) in repeated.iter().enumerate() {
            pairs.extend(repeated[..index].iter().map(|&other| term.max(other) << 32 | term.min(other)));
        }
    }
    pairs.sort_unstable();
    let runs = pairs.chunk_by(u64::eq).filter(|run| run.len() > 1);
    runs.fold((0.0, 0.0), |(sum, variance), run| {
        let count = |term: u64| f32::from(counts[term as u32 as usize]);
        let weight = (run.len() * (run.len() - 1)) as f32 / (count(run[0] >> 32) * count(run[0])).sqrt();
        (sum + weight, variance + weight * weight)
    })
}
