//! Gaussian process regression over a fixed set of posts, one observation at a time.
//!
//! Each observation leaves a vector, and the posterior covariance is the kernel less the vectors'
//! products with themselves. That is a Cholesky factorisation, grown by a row at each step.

use super::kernel::{Kernel, add_scaled};

/// What the observations so far say of every post.
pub struct Process {
    /// For each class, each post's expected score.
    pub means: Vec<Vec<f32>>,
    factors: Vec<Vec<f32>>,
}

impl Process {
    /// Starts from these prior scores.
    pub fn new(means: Vec<Vec<f32>>) -> Process {
        Process { means, factors: Vec::new() }
    }

    /// The posterior covariance of one post with each.
    pub fn covariances(&self, kernel: &Kernel, post: usize) -> Vec<f32> {
        let mut row = kernel.row(post).to_vec();
        self.factors.iter().for_each(|factor| add_scaled(&mut row, factor, -factor[post]));
        row
    }

    /// Takes in that a post has a class, where the observation has this variance.
    pub fn observe(&mut self, kernel: &Kernel, post: usize, class: usize, noise: f32) {
        let mut factor = self.covariances(kernel, post);
        let scale = 1.0 / (factor[post].max(0.0) + noise).sqrt();
        factor.iter_mut().for_each(|value| *value *= scale);
        for (other, means) in self.means.iter_mut().enumerate() {
            let surprise = f32::from(other == class) - means[post];
            add_scaled(means, &factor, surprise * scale);
        }
        self.factors.push(factor);
    }
}
