//! A target's ego graph in small, for the report to draw.

use serde::{Deserialize, Serialize};

use crate::graph::Sample;
use crate::senses::Senses;
use crate::text::Word;

/// The most words; a post's words then fit the bits of a `u64`.
const NODES: usize = 48;
/// The most senses.
const SENSES: usize = 9;
/// The most posts that are counted.
const POSTS: usize = 2000;
/// Each word keeps this many of its strongest edges.
const EDGES_A_NODE: usize = 3;

/// The senses' most telling words, and their strongest ties in a sample of the target's posts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Picture {
    /// The words.
    pub nodes: Vec<PictureNode>,
    /// Two nodes, and how many sampled posts have both.
    pub edges: Vec<(u8, u8, u32)>,
}

/// A word of a [`Picture`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PictureNode {
    /// Its spelling.
    pub word: String,
    /// The id of its sense, before the user's merges.
    pub sense: u32,
    /// Whether the sense grew from it.
    pub medoid: bool,
    /// How many sampled posts have it.
    pub posts: u32,
}

impl Picture {
    /// Draws on a sample of the target's posts.
    pub fn new(senses: &Senses, sample: &Sample) -> Picture {
        let mut nodes = choose_nodes(senses);
        let mut bits = vec![0u64; sample.words.len()];
        for (index, node) in nodes.iter().enumerate() {
            if let Ok(word) = sample.words.binary_search(&Word::of(&node.word)) {
                bits[word] = 1 << index;
            }
        }
        let mut together = [[0u32; NODES]; NODES];
        for post in sample.posts.iter().take(POSTS) {
            let present = post.iter().fold(0, |present, token| present | bits[token.index()]);
            for a in ones(present) {
                ones(present).for_each(|b| together[a][b] += 1);
            }
        }
        let mut edges = Vec::new();
        for (a, node) in nodes.iter_mut().enumerate() {
            node.posts = together[a][a];
            let mut neighbours: Vec<usize> = (0..NODES).filter(|&b| b != a && together[a][b] > 0).collect();
            // Ranks by cosine, so that the commonest word is not everyone's neighbour.
            let strength = |b: usize| together[a][b].pow(2) as f32 / together[b][b] as f32;
            neighbours.sort_by(|&b, &c| strength(c).total_cmp(&strength(b)));
            neighbours.truncate(EDGES_A_NODE);
            edges.extend(neighbours.iter().map(|&b| (a.min(b) as u8, a.max(b) as u8, together[a][b])));
        }
        edges.sort_unstable();
        edges.dedup();
        Picture { nodes, edges }
    }
}

/// Takes words from each of the first senses in turn: a medoid or two, then the most telling words.
fn choose_nodes(senses: &Senses) -> Vec<PictureNode> {
    let mut by_id: Vec<_> = std::iter::zip(&senses.ids, &senses.model.senses).collect();
    by_id.sort_by_key(|&(id, _)| id);
    by_id.truncate(SENSES);
    let medoids = if by_id.len() > 4 { 1 } else { 2 };
    let mut nodes: Vec<PictureNode> = Vec::new();
    for rank in 0..NODES / 3 {
        for &(&id, sense) in &by_id {
            let mut words =
                sense.medoids.iter().take(medoids).chain(sense.words.iter().map(|(word, _)| word));
            if let Some(word) = words.nth(rank)
                && nodes.len() < NODES
                && nodes.iter().all(|node| node.word != *word)
            {
                let medoid = sense.medoids.contains(word);
                nodes.push(PictureNode { word: word.clone(), sense: id, medoid, posts: 0 });
            }
        }
    }
    nodes
}

/// The positions of the set bits.
fn ones(bits: u64) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(bits), |bits| Some(bits & bits.wrapping_sub(1)))
        .take_while(|&bits| bits != 0)
        .map(|bits| bits.trailing_zeros() as usize)
}
