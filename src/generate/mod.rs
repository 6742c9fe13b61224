//! Synthetic archives with planted senses.
