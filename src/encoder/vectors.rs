//! What the encoder says of a passage, as it is computed and as it is kept.

use serde::{Deserialize, Serialize};

/// Two means of the network's last layer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Embedding {
    /// The mean of the target's pieces, which tells how the word is used.
    pub target: Vec<f32>,
    /// The mean of all pieces, which tells what the post is about.
    pub post: Vec<f32>,
}

/// The directions of an [`Embedding`]'s two vectors, in a byte a number.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Vectors(pub(super) Vec<i8>);

impl From<&Embedding> for Vectors {
    fn from(embedding: &Embedding) -> Vectors {
        let mut bytes = Vec::with_capacity(2 * embedding.post.len());
        for vector in [&embedding.target, &embedding.post] {
            let largest = vector.iter().fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
            bytes.extend(vector.iter().map(|value| (value / largest * 127.0).round() as i8));
        }
        Vectors(bytes)
    }
}

impl Vectors {
    /// The target's vector and the post's, each of length 1.
    pub fn directions(&self) -> [Vec<f32>; 2] {
        let (target, post) = self.0.split_at(self.0.len() / 2);
        [target, post].map(|bytes| {
            let square: i32 = bytes.iter().map(|&byte| i32::from(byte).pow(2)).sum();
            let scale = 1.0 / (square.max(1) as f32).sqrt();
            bytes.iter().map(|&byte| f32::from(byte) * scale).collect()
        })
    }
}
