//! Wires the stages into timely and differential.
