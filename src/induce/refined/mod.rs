//! The default method.

use serde::{Deserialize, Serialize};

use super::{Evidence, Induction, Label, Method, Needs};
use crate::Result;
use crate::columns::{Lists, Strings};
use crate::graph::Context;
use crate::text::Word;

/// The options that only the default method has.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(rename_all = "kebab-case", default)]
pub struct RefinedOptions {
    /// Find exactly this many senses of each target [default: as many as the posts show]
    #[arg(long, value_name = "N")]
    pub senses: Option<usize>,
}

/// The options that it shares with the method of Cecchini et al., where the user gave them.
#[derive(Clone, Copy, Debug, Default)]
pub struct LoopOptions {
    /// The medoid loop's radius.
    pub sigma: Option<f64>,
    /// The medoid loop's bound.
    pub maxiter: Option<u32>,
    /// The ego graph's size.
    pub max_nodes: Option<usize>,
}

/// The default method.
pub struct Refined {}

impl Refined {
    /// The method with these options.
    pub fn new(_options: &RefinedOptions, _shared: LoopOptions) -> Result<Refined> {
        Ok(Refined {})
    }
}

impl Method for Refined {
    fn needs(&self) -> Needs {
        todo!()
    }

    fn settings(&self) -> serde_json::Map<String, serde_json::Value> {
        todo!()
    }

    fn induce(&self, _evidence: Evidence<'_>) -> Induction {
        todo!()
    }
}

/// Labels posts for the default method.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scorer {}

impl Scorer {
    /// See [`super::Model::label`].
    pub fn label(&self, _context: Context<'_>, _scores: &mut Vec<f32>) -> Option<Label> {
        todo!()
    }

    /// See [`super::Model::explain`].
    pub fn explain(&self, _context: Context<'_>, _sense: usize) -> Vec<(usize, f32)> {
        todo!()
    }
}

/// The thesaurus is drawn from the corpus's distinct posts, halved by hash until at most this many are left.
pub const POOL: u64 = 1 << 21;

/// The commonest kept words of the pool, commonest first; ties go by [`Word`]. An entry's index is its id.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lexicon {
    /// The words.
    pub words: crate::columns::Flat<Word>,
    /// Their spellings.
    pub spellings: Strings,
    /// How many of the pool's posts have each.
    pub counts: crate::columns::Flat<u32>,
    /// How many posts the pool has.
    pub posts: u64,
}

impl Lexicon {
    /// The most entries; at most 65,535.
    pub const SIZE: usize = 1 << 15;
    /// The least count of an entry.
    pub const MIN_COUNT: u32 = 2;

    /// For each entry, the posts that its profile is counted over: those of its posts whose
    /// uniform 32-bit draw is at most this.
    pub fn thresholds(&self) -> Vec<u32> {
        todo!()
    }
}

/// What some words of the lexicon mean: one worker's part of the thesaurus.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Profiles {}

impl Profiles {
    /// Profiles the entries `wanted` from `posts`: the lexicon ids of each post and its draw, in any
    /// order. A post counts for those of its wanted words whose threshold its draw meets.
    pub fn count(_lexicon: &Lexicon, _wanted: &[u16], _posts: &Lists<u16>, _draws: &[u32]) -> Profiles {
        todo!()
    }
}

/// What the whole corpus's graph says that words mean.
pub struct Thesaurus {}

impl Thesaurus {
    /// Puts the workers' parts, in any order, together. They cover at least the words of the samples.
    pub fn assemble(_lexicon: std::sync::Arc<Lexicon>, _parts: Vec<std::sync::Arc<Profiles>>) -> Thesaurus {
        todo!()
    }
}
