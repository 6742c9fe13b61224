//! Targets, and how text was read.

pub use crate::target::Target;
pub use crate::text::Reading;
