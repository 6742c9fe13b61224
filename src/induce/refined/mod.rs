//! The default method.
//!
//! The medoid loop cuts the target's ego graph into micro-senses (`seeds`). Posts then move between
//! these clusters while the closest clusters merge (`search`), guided by two views of a post: the
//! words that it shares with others (`bayes`), and what the whole corpus says that its words mean
//! (`thesaurus`, `topics`). The most cohesive level is boiled down to a table of words (`scorer`).

mod axes;
mod bayes;
mod chance;
mod cues;
mod fit;
mod kernel;
mod lanes;
mod names;
mod panel;
mod scorer;
mod search;
mod seeds;
mod terms;
#[cfg(test)]
mod tests;
mod thesaurus;
mod topics;

pub use scorer::Scorer;
use serde::{Deserialize, Serialize};
pub use thesaurus::{Lexicon, POOL, Profiles, Thesaurus};

use self::fit::Fit;
use self::lanes::LANES;
use super::medoids::{Clusters, MAXITER, Space};
use super::{Evidence, Induction, Method, Needs, Settings, settings_of};
use crate::text::{Filter, TextDefaults};
use crate::{Error, Result};

/// The most posts of a target that are read.
const SAMPLE: usize = 1024;
/// The medoid loop's radius and its nodes, unless the user gives others.
const SIGMA: f64 = 0.9;
const MAX_NODES: usize = 200;
/// A dense graph has few clusters at that radius, so these parts of it are tried in turn until there are enough.
const SHRINKS: [f64; 3] = [1.0, 0.85, 0.7];

/// How finely senses are told apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Granularity {
    /// Fewer and broader senses.
    Coarse,
    /// The most cohesive division.
    #[default]
    Normal,
    /// More and narrower senses.
    Fine,
}

/// The options that only the default method has.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(rename_all = "kebab-case", default)]
pub struct RefinedOptions {
    /// Find this many senses of each target, from 1 to 16 [default: as many as the posts show]
    #[arg(long, value_name = "N")]
    pub senses: Option<usize>,
    /// Prefer fewer and broader senses, or more and narrower ones [default: normal]
    #[arg(long)]
    pub granularity: Option<Granularity>,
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
#[derive(Clone, Copy, Debug)]
pub struct Refined {
    senses: Option<usize>,
    granularity: Granularity,
    sigma: f64,
    maxiter: u32,
    max_nodes: usize,
}

impl Refined {
    /// The method with these options.
    pub fn new(options: &RefinedOptions, shared: LoopOptions) -> Result<Refined> {
        if let Some(senses) = options.senses.filter(|senses| !(1..=LANES).contains(senses)) {
            return Err(Error::Usage(format!("--senses must be from 1 to {LANES}, not {senses}")));
        }
        if options.senses.is_some() && options.granularity.is_some() {
            let message = "--senses and --granularity both set the number of senses: give only one of them";
            return Err(Error::Usage(message.to_owned()));
        }
        Ok(Refined {
            senses: options.senses,
            granularity: options.granularity.unwrap_or_default(),
            sigma: shared.sigma.unwrap_or(SIGMA),
            maxiter: shared.maxiter.unwrap_or(MAXITER),
            max_nodes: shared.max_nodes.unwrap_or(MAX_NODES),
        })
    }
}

impl Method for Refined {
    fn needs(&self) -> Needs {
        let text = TextDefaults { filter: Filter::Stopwords, tags: "N^SZV#", lemmas: false };
        Needs { text, graph: None, sample: Some(SAMPLE), thesaurus: true }
    }

    fn settings(&self) -> Settings {
        settings_of([
            ("senses", serde_json::json!(self.senses)),
            ("granularity", serde_json::json!(self.granularity)),
            ("sigma", self.sigma.into()),
            ("maxiter", self.maxiter.into()),
            ("max-nodes", self.max_nodes.into()),
        ])
    }

    fn induce(&self, evidence: Evidence<'_>) -> Induction {
        let (sample, thesaurus) =
            (evidence.sample.unwrap_or_default(), evidence.thesaurus.unwrap_or_default());
        let fit = Fit::new(&sample, self.max_nodes);
        let distances = fit.ego.distances();
        let ranks: Vec<u16> = (0..distances.nodes() as u16).collect();
        let space =
            |shrink: f64| Space::over(distances.clone(), ranks.clone(), self.sigma * shrink, self.maxiter);
        let spaces = SHRINKS.map(space).into();
        let Refined { senses, granularity, .. } = *self;
        let finish = move |clusters: &[Clusters]| {
            let enough = clusters.iter().find(|clusters| clusters.medoids.len() >= LANES);
            let clusters = enough.unwrap_or(&clusters[SHRINKS.len() - 1]);
            fit.model(&sample, &thesaurus, clusters, senses, granularity)
        };
        Induction { spaces, finish: Box::new(finish) }
    }
}
