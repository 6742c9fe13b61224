//! The PCA filter of Cecchini et al.

use super::Sample;
use crate::text::WordSet;

/// The context words whose loading on the first principal component is above the mean.
pub fn relevant_words(_sample: &Sample) -> WordSet {
    todo!()
}
