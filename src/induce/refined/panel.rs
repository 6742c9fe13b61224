//! The posts that senses are found in, and how much say each has.
//!
//! A news story or a bot fills a sample with posts in the same words, and they would make a tighter
//! cluster than any sense. So near-copies are left out, and a post among many like it counts less.

use super::terms::Terms;

/// The most posts on a panel.
const SEATS: usize = 512;
/// Posts whose words have this cosine are near-copies.
const COPY: f32 = 0.8;
const RARITY: f32 = 1.0;
const CROWD: f32 = 1.0;
const BASE: f32 = 0.0;

/// Posts that differ from each other.
pub struct Panel {
    /// The posts, by their place in the sample.
    pub posts: Vec<usize>,
    /// Their weights, whose mean is 1.
    pub weights: Vec<f32>,
}

impl Panel {
    /// The sample's first posts that have context words and are no near-copies of earlier ones.
    pub fn new(terms: &Terms) -> Panel {
        let posts = distinct(terms);
        let unit = |post: usize| {
            let stems = terms
                .stems
                .get(post)
                .iter()
                .map(|used| (used.term as usize, libm::powf(terms.of(used).rarity, RARITY)));
            let length = stems.clone().map(|(_, weight)| weight * weight).sum::<f32>().sqrt();
            stems.map(move |(term, weight)| (term, weight / length))
        };
        let mut sums = vec![0.0; terms.terms.len()];
        posts.iter().flat_map(|&post| unit(post)).for_each(|(term, weight)| sums[term] += weight);
        // A post's crowd is the sum of its cosines with all posts, itself included.
        let crowd = |post: usize| unit(post).map(|(term, weight)| weight * sums[term]).sum::<f32>();
        let mut weights: Vec<f32> =
            posts.iter().map(|&post| libm::powf(crowd(post) + BASE, -CROWD)).collect();
        let mean = weights.iter().sum::<f32>() / weights.len() as f32;
        weights.iter_mut().for_each(|weight| *weight /= mean);
        Panel { posts, weights }
    }
}

fn distinct(terms: &Terms) -> Vec<usize> {
    let (mut posts, mut sizes) = (Vec::new(), Vec::new());
    let mut holders = vec![Vec::<u16>::new(); terms.terms.len()];
    let mut shared = Vec::new();
    for (post, stems) in terms.stems.iter().enumerate().filter(|(_, stems)| !stems.is_empty()) {
        shared.clear();
        shared.resize(posts.len(), 0_u8);
        for used in stems {
            holders[used.term as usize].iter().for_each(|&seat| shared[usize::from(seat)] += 1);
        }
        let bar = COPY * COPY * stems.len() as f32;
        let copies = shared
            .iter()
            .zip(&sizes)
            .filter(|&(&shared, &size)| f32::from(shared) * f32::from(shared) >= bar * size);
        if copies.count() == 0 {
            stems.iter().for_each(|used| holders[used.term as usize].push(posts.len() as u16));
            posts.push(post);
            sizes.push(stems.len() as f32);
        }
        if posts.len() == SEATS {
            break;
        }
    }
    posts
}
