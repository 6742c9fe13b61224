//! Which posts go to the encoder, and what their vectors add to what their words say.

use serde::{Deserialize, Serialize};

use super::super::scorer::{Odds, Reading, Scorer, TOPICS};
use super::super::topics::{centres, pull};
use super::super::views::Points;
use super::{Encoded, EncodedSample, Vector, add, axes, directions};
use crate::columns::Flat;
use crate::encoder::{ModelId, Vectors};
use crate::induce::lanes::{Lanes, total};

/// What the words' log-odds are multiplied by, and a point's length along a topic's centre.
const WORDS: f32 = 0.5;
const VECTORS: f32 = 6.0;
/// With less doubt than this a post is not sent to the encoder, unless all are.
const CLEAR: f32 = 0.01;
/// Fewer posts without vectors than this cannot show how often words leave doubt. A target has so
/// few only if nearly all its posts are encoded anyway.
const FEWEST_HELD_OUT: usize = 32;
/// A post whose words are all unknown fits a sense if it is nearer to a topic than this share of the seats are.
const OUTLIERS: f32 = 0.1;

/// The part of a [`Scorer`] that reads vectors.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VectorScorer {
    /// The model whose vectors it reads.
    pub model: ModelId,
    /// A post goes to the encoder if its words leave more doubt than this.
    pub most_doubt: f32,
    /// The means of the target's vectors and of the posts'.
    means: [Flat<[f32; 64]>; 2],
    /// For each axis, the coordinates of the topics' centres, which have length 1.
    centres: Flat<[f32; TOPICS]>,
    /// How far along some topic's centre a post must lie to fit it.
    least_pull: f32,
}

impl VectorScorer {
    /// The scorer for seats with these `weights` and `topics`, beside that of the `words`.
    pub fn new(
        encoded: &Encoded,
        weights: &[f32],
        topics: &[usize],
        words: &Scorer,
        sample: &EncodedSample,
    ) -> VectorScorer {
        let values: Vec<f32> = encoded.seats.iter().flat_map(axes).collect();
        let points = Points { width: values.len() / topics.len(), values, squares: Vec::new() };
        let masses: Vec<Odds> =
            topics.iter().zip(weights).map(|(&topic, &weight)| Odds::only(topic) * weight).collect();
        let sums: Vec<Odds> = centres(&points, topics.iter().copied().map(Some), weights);
        let lengths = total(sums.iter().map(|&sum| sum * sum)).at_least(1e-6).map(f32::sqrt);

        // A seat's own part in its centre is left out, as a new post has none.
        let nearest = |(point, &mass): (&[f32], &Odds)| {
            let square: f32 = point.iter().map(|value| value * value).sum();
            ((pull(&sums, point) - mass * square) / lengths).greatest()
        };
        let held_out = sample.sample.contexts().skip(sample.vectors.posts.len());
        let doubts: Vec<f32> = held_out.map(|context| words.doubt(context)).collect();
        let most_doubt = match sample.share {
            1.0.. => -1.0,
            ..=0.0 => f32::MAX,
            _ if doubts.len() < FEWEST_HELD_OUT => CLEAR,
            share => quantile(doubts, 1.0 - share).max(CLEAR),
        };
        VectorScorer {
            model: sample.vectors.model.clone(),
            most_doubt,
            means: encoded.means.each_ref().map(|mean| mean.iter().map(|lanes| lanes.0).collect()),
            centres: sums.iter().map(|&sum| (sum / lengths).0).collect(),
            least_pull: quantile(points.iter().zip(&masses).map(nearest).collect(), OUTLIERS),
        }
    }

    /// Adds what a post's vectors say to what its words do.
    pub fn read(&self, words: Reading, vectors: &Vectors) -> Reading {
        let mut differences = directions(vectors);
        for (vector, mean) in differences.iter_mut().zip(&self.means) {
            add(vector, &mean.iter().copied().map(Lanes).collect::<Vector>(), -1.0);
        }
        let pulls =
            total(self.centres.iter().zip(axes(&differences)).map(|(&centre, value)| Lanes(centre) * value));
        Reading {
            odds: words.odds * WORDS + pulls * VECTORS,
            fits: words.fits || pulls.greatest() >= self.least_pull,
        }
    }
}

/// The value that this `share` of `values` are below.
fn quantile(mut values: Vec<f32>, share: f32) -> f32 {
    values.sort_by(f32::total_cmp);
    values[((values.len() as f32 * share) as usize).min(values.len() - 1)]
}
