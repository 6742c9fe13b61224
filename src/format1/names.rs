//! The user's names for senses.

pub use crate::senses::Names;
