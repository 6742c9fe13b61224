//! Targets, and how text was read.

use std::sync::Arc;

use serde::Deserialize;

use crate::text::tagger::{TagSet, Tagger};
use crate::text::{self, Chosen, Word};

#[derive(Deserialize)]
pub struct Target {
    name: String,
    forms: Vec<Vec<Word>>,
    own_words: Vec<Word>,
}

impl From<Target> for crate::target::Target {
    fn from(Target { name, forms, own_words }: Target) -> Self {
        Self::of_runs(&name, forms, own_words)
    }
}

#[derive(Deserialize)]
pub struct Reading {
    revision: u32,
    tags: Option<TagSet>,
    lemmas: bool,
    stopwords: Option<Chosen>,
    own_tagger: Option<Arc<Tagger>>,
}

impl From<Reading> for text::Reading {
    fn from(Reading { revision, tags, lemmas, stopwords, own_tagger }: Reading) -> Self {
        Self { revision, tags, lemmas, stopwords, own_tagger, inflections: None }
    }
}
