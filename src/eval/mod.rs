//! Measures of how well labels agree with gold senses.
