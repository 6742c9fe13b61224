//! An encoder's vectors as seen from their mean, as what all of a target's posts share says nothing of a sense.

use serde::{Deserialize, Serialize};

use super::kernel::{add_scaled, dot};
use crate::encoder::Vectors;

/// The mean of the target's vectors, and that of the posts'.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Centre([Vec<f32>; 2]);

impl Centre {
    /// The centre of some vectors, if there are any.
    pub fn of(all: &[Vectors]) -> Option<Centre> {
        let mut means = all.first()?.directions().map(|direction| vec![0.0; direction.len()]);
        for vectors in all {
            for (mean, direction) in means.iter_mut().zip(vectors.directions()) {
                add_scaled(mean, &direction, 1.0 / all.len() as f32);
            }
        }
        Some(Centre(means))
    }

    /// The length of a [`Centre::point`].
    pub fn axes(&self) -> usize {
        self.0.iter().map(Vec::len).sum()
    }

    /// The directions of a post's two vectors from the centre, end to end, at length 1 together.
    pub fn point(&self, vectors: &Vectors) -> Vec<f32> {
        let mut point = Vec::new();
        for (mut direction, mean) in vectors.directions().into_iter().zip(&self.0) {
            add_scaled(&mut direction, mean, -1.0);
            let scale = 1.0 / (2.0 * dot(&direction, &direction) + 1e-9).sqrt();
            point.extend(direction.iter().map(|value| value * scale));
        }
        point
    }
}
