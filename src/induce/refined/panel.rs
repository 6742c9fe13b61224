//! The posts that senses are found in, and how much say each has.
//!
//! A news story or a bot fills a sample with posts in the same words, and they would make a tighter
//! cluster than any sense. So near-copies are left out, and a post among many like it counts less.
//!
//! The posts that remain are the *panel*. A post's position there is its *seat*, which sets it apart from
//! its position in the sample.

use multiversion::multiversion;

use super::cues::Role;
use super::terms::{Term, Terms};

/// Posts whose sets of stems have this cosine are near-copies.
const COPY: f32 = 0.7;

/// Posts that differ from each other.
pub struct Panel {
    /// The post in each seat, by its place in the sample.
    pub posts: Vec<usize>,
    /// How many of them have each term as a context word.
    pub counts: Vec<u16>,
    /// Each seat's weight. Their mean is 1.
    pub weights: Vec<f32>,
    /// For each term, more if it is commoner in these posts than in the corpus; 0 but for context words.
    pub keyness: Vec<f32>,
}

impl Panel {
    /// The sample's posts that have context words and are no near-copies of earlier ones.
    pub fn new(terms: &Terms) -> Panel {
        let mut panel = Panel {
            posts: Vec::new(),
            counts: vec![0; terms.terms.len()],
            weights: Vec::new(),
            keyness: Vec::new(),
        };
        // Each term has room in `holders` for the seats of all its posts.
        let mut room = 0;
        let starts: Vec<usize> = terms
            .terms
            .iter()
            .map(|term| {
                room += term.count as usize;
                room - term.count as usize
            })
            .collect();
        let (mut holders, mut sizes, mut shared) = (vec![0_u16; room], Vec::new(), Vec::new());
        for (post, stems) in terms.stems.iter().enumerate().filter(|(_, stems)| !stems.is_empty()) {
            shared.clear();
            shared.resize(sizes.len(), 0_u8);
            for term in stems.iter().map(|used| used.term as usize) {
                let seats = &holders[starts[term]..][..panel.counts[term].into()];
                seats.iter().for_each(|&seat| shared[usize::from(seat)] += 1);
            }
            if has_copy(&shared, &sizes, stems.len()) {
                continue;
            }
            for term in stems.iter().map(|used| used.term as usize) {
                holders[starts[term] + usize::from(panel.counts[term])] = sizes.len() as u16;
                panel.counts[term] += 1;
            }
            panel.posts.push(post);
            sizes.push(stems.len() as f32);
        }
        let seats = panel.posts.len().max(1) as f32;
        let keyness = |(term, &count): (&Term, &u16)| match term.role {
            Role::Context => libm::logf(1.0 + f32::from(count.max(1)) / seats / term.rate),
            _ => 0.0,
        };
        panel.keyness = terms.terms.iter().zip(&panel.counts).map(keyness).collect();
        panel.weights = panel.crowd_weights(terms);
        panel
    }

    /// Each seat's weight, in inverse proportion to its crowd; their mean is 1. A post's crowd is the
    /// sum of its cosines with all posts, itself included, over words weighted by their rarity.
    fn crowd_weights(&self, terms: &Terms) -> Vec<f32> {
        let rarity =
            |(term, &count): (&Term, &u16)| if count > 0 { libm::logf(1.0 + 1.0 / term.rate) } else { 0.0 };
        let rarities: Vec<f32> = terms.terms.iter().zip(&self.counts).map(rarity).collect();
        let unit = |post: usize| {
            let stems =
                terms.stems.get(post).iter().map(|used| (used.term as usize, rarities[used.term as usize]));
            let length = stems.clone().map(|(_, rarity)| rarity * rarity).sum::<f32>().sqrt();
            stems.map(move |(term, rarity)| (term, rarity / length))
        };
        let mut sums = vec![0.0; terms.terms.len()];
        self.posts.iter().flat_map(|&post| unit(post)).for_each(|(term, value)| sums[term] += value);
        let crowd = |post: usize| unit(post).map(|(term, value)| value * sums[term]).sum::<f32>();
        let mut weights: Vec<f32> = self.posts.iter().map(|&post| 1.0 / crowd(post)).collect();
        let mean = weights.iter().sum::<f32>() / weights.len() as f32;
        weights.iter_mut().for_each(|weight| *weight /= mean);
        weights
    }
}

/// Whether a post of `size` stems is a near-copy of any of the posts that it has `shared` stems with.
#[multiversion(targets = "simd")]
fn has_copy(shared: &[u8], sizes: &[f32], size: usize) -> bool {
    let (bar, mut found) = (COPY * COPY * size as f32, false);
    for (&shared, &other) in shared.iter().zip(sizes) {
        found |= f32::from(shared) * f32::from(shared) >= bar * other;
    }
    found
}
