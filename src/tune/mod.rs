//! A grid search over a method's parameters.
