//! The encoder's view of a target's posts, which joins the words' view at each of the three steps.
//!
//! | Step | What the vectors add |
//! |---|---|
//! | Groups | More axes of each post's point ([`Encoded::extend`]) |
//! | Senses | A second opinion on whether two groups have one sense (`likeness`) |
//! | Labels | Log-odds for the posts whose words leave doubt (`scorer`) |
//!
//! Models differ widely in how their vectors spread. So everything here is measured from the mean of
//! the target's own posts, and in units of their own spread, and one set of constants serves every model.

pub mod likeness;
mod scorer;

use std::sync::Arc;

pub use scorer::VectorScorer;

use super::posts::Posts;
use super::views::Points;
use crate::encoder::Vectors;
use crate::graph::Sample;
use crate::induce::SampleVectors;
use crate::induce::lanes::Lanes;

/// The lengths of the target's direction and of the post's in a point, where the words' subject has length 1.
const LENGTHS: [f32; 2] = [2.0, 2.2];
/// The places of the two in a pair.
const TARGET: usize = 0;
const POST: usize = 1;

/// A vector of the encoder, padded with zeros.
type Vector = Vec<Lanes<64>>;

/// A sample, the vectors of its first posts, and how they are to be used.
#[derive(Clone)]
pub struct EncodedSample {
    /// The sample. The posts that have no vectors show how often words leave doubt about posts they have not seen.
    pub sample: Arc<Sample>,
    /// The vectors of its first posts.
    pub vectors: Arc<SampleVectors>,
    /// The greatest share of a target's other posts that is sent to the encoder.
    pub share: f32,
}

/// The panel's posts as the encoder sees them. Each pair is of the target's vector and of the post's.
pub struct Encoded {
    /// The weighted means of the seats' directions.
    means: [Vector; 2],
    /// Each seat's difference from those means.
    seats: Vec<[Vector; 2]>,
}

impl Encoded {
    /// The panel's part of `vectors`, which has those of all the posts that it was chosen from.
    pub fn new(posts: &Posts, vectors: &[Vectors]) -> Encoded {
        let mut seats: Vec<[Vector; 2]> =
            posts.panel.posts.iter().map(|&post| directions(&vectors[post])).collect();
        let means = [TARGET, POST].map(|view| {
            let mut mean = vec![Lanes::default(); seats[0][view].len()];
            for (seat, weight) in seats.iter().zip(&posts.panel.weights) {
                add(&mut mean, &seat[view], weight / seats.len() as f32);
            }
            mean
        });
        for seat in &mut seats {
            seat.iter_mut().zip(&means).for_each(|(vector, mean)| add(vector, mean, -1.0));
        }
        Encoded { means, seats }
    }

    /// The seats' points with the encoder's axes after those of the words.
    pub fn extend(&self, words: &Points) -> Points {
        let mut points = Points { width: 0, values: Vec::new(), squares: Vec::new() };
        for ((words, square), seat) in words.iter().zip(&words.squares).zip(&self.seats) {
            let axes = axes(seat);
            points.width = words.len() + axes.len();
            points.squares.push(square + axes.iter().map(|value| value * value).sum::<f32>());
            points.values.extend(words.iter().chain(&axes));
        }
        points
    }
}

fn directions(vectors: &Vectors) -> [Vector; 2] {
    let pad = |chunk: &[f32]| Lanes(std::array::from_fn(|lane| chunk.get(lane).copied().unwrap_or(0.0)));
    vectors.directions().map(|direction| direction.chunks(64).map(pad).collect())
}

/// A post's coordinates on the encoder's axes of a point, from its differences from the means.
fn axes(differences: &[Vector; 2]) -> Vec<f32> {
    let mut axes = Vec::new();
    for (vector, length) in differences.iter().zip(LENGTHS) {
        let scale = length / (dot(vector, vector).sqrt() + 1e-6);
        axes.extend(vector.iter().flat_map(|&lanes| (lanes * scale).0));
    }
    axes
}

#[inline(always)]
fn add(sum: &mut Vector, vector: &Vector, factor: f32) {
    for (sum, &lanes) in sum.iter_mut().zip(vector) {
        *sum += lanes * factor;
    }
}

#[inline(always)]
fn dot(a: &Vector, b: &Vector) -> f32 {
    let mut sum = Lanes::default();
    for (&a, &b) in a.iter().zip(b) {
        sum += a * b;
    }
    sum.sum()
}
