//! `--encoder`, with a tiny model that the tests make.

mod tiny;
mod vectors;
