//! Whether a target's contexts hold more than chance.
//!
//! Where there are senses, posts that share one word tend to share a second. The test counts such
//! pairs, then deals the same words out to the posts at random and counts again.

use super::panel::Panel;
use super::terms::Terms;
use crate::columns::Lists;

/// How often the words are dealt out.
const DEALS: usize = 8;
/// How many standard deviations above chance the real posts must be.
const SURPRISE: f32 = 2.0;
/// The most repeated words of a post that are counted.
const WORDS: usize = 32;
const GAP: usize = 1;

/// Whether the panel's words keep company more than they would by chance.
pub fn has_structure(terms: &Terms, panel: &Panel) -> bool {
    let mut counts = vec![0_u32; terms.terms.len()];
    let mut posts = Lists::default();
    for &post in &panel.posts {
        posts.values.extend(terms.stems.get(post).iter().take(WORDS).map(|used| used.term));
        posts.close();
    }
    posts.values.iter().for_each(|&term| counts[term as usize] += 1);
    let seen = repeats(&posts, &counts);
    let mut random = fastrand::Rng::with_seed(0);
    let mut dealt = Vec::new();
    for _ in 0..DEALS {
        for last in (1..posts.values.len()).rev() {
            posts.values.swap(last, random.u32(..=last as u32) as usize);
        }
        dealt.push(repeats(&posts, &counts));
    }
    let mean = dealt.iter().sum::<f32>() / DEALS as f32;
    let variance =
        dealt.iter().map(|value| (value - mean) * (value - mean)).sum::<f32>() / (DEALS - 1) as f32;
    seen - mean >= SURPRISE * variance.sqrt()
}

/// The pairs of words that more than one post has; a pair of rare words weighs more.
fn repeats(posts: &Lists<u32>, counts: &[u32]) -> f32 {
    let mut pairs = Vec::new();
    for post in posts.iter() {
        for (index, &a) in post.iter().enumerate().filter(|&(_, &a)| counts[a as usize] > 1) {
            // Words side by side are a name or a phrase, which says nothing about senses.
            let others =
                post[..index.saturating_sub(GAP)].iter().filter(|&&b| b != a && counts[b as usize] > 1);
            pairs.extend(others.map(|&b| (a.max(b), a.min(b))));
        }
    }
    pairs.sort_unstable();
    let weight = |run: &[(u32, u32)]| {
        (run.len() * (run.len() - 1)) as f32
            / ((counts[run[0].0 as usize] * counts[run[0].1 as usize]) as f32).sqrt()
    };
    pairs.chunk_by(|a, b| a == b).map(weight).sum()
}
