//! The user's choice of method and its parameters.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::sync::Arc;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::aggregative::Aggregative;
use super::cloud::Cloud;
use super::hubs::{Choice, Hubs, HyperLex, PageRank, Thinning};
use super::maxmax::MaxMax;
use super::medoids::MAXITER;
use super::refined::{LoopOptions, Refined, RefinedOptions};
use super::whispers::Whispers;
use super::{EdgeScope, Method, Settings};
use crate::graph::EgoGraph;
use crate::{Error, Result};

/// The methods.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum MethodName {
    /// The default: clusters of posts, described through the whole corpus's graph
    #[default]
    Refined,
    /// Cecchini et al. 2015: medoids under the weighted Jaccard distance
    Aggregative,
    /// Agirre et al. 2006, after Véronis: the commonest words are hubs
    Hyperlex,
    /// Agirre et al. 2006: the words of highest PageRank are hubs
    Pagerank,
    /// Biemann 2006: words take their neighbours' classes
    ChineseWhispers,
    /// Hope and Keller 2013: words follow their strongest neighbours
    Maxmax,
}

impl Display for MethodName {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.to_possible_value().expect("no method is hidden").get_name())
    }
}

impl MethodName {
    /// Whether the option with this long name, one of [`MethodOptions`], applies to the method.
    fn takes(self, option: &str) -> bool {
        use MethodName::*;
        match option {
            "method" | "max-nodes" => true,
            "sigma" => matches!(self, Refined | Aggregative),
            "maxiter" => matches!(self, Refined | Aggregative | ChineseWhispers),
            "no-pca" | "edges" | "depth" => matches!(self, Aggregative | ChineseWhispers | Maxmax),
            "seed" => self == ChineseWhispers,
            "min-edge-count" | "min-word-count" | "max-edge-weight" | "min-context-words"
            | "min-hub-frequency" => {
                matches!(self, Hyperlex | Pagerank)
            }
            "min-hub-neighbours" | "max-hub-weight" => self == Hyperlex,
            "hubs" => self == Pagerank,
            _ => self == Refined,
        }
    }
}

/// A method and its parameters. A field left unset takes the method's default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(rename_all = "kebab-case", default)]
#[command(next_help_heading = "Choice of method")]
pub struct MethodOptions {
    /// How senses are found [default: refined]
    #[arg(long)]
    pub method: Option<MethodName>,
    /// The default method's own options.
    #[command(flatten)]
    #[serde(flatten)]
    pub refined: RefinedOptions,
    /// A word joins a medoid nearer than this, from 0.0001 to 1; less gives more clusters [refined: 0.7; aggregative: 0.97]
    #[arg(long, value_name = "RADIUS", help_heading = CLUSTERING)]
    pub sigma: Option<f64>,
    /// The most passes of the medoid loop, or rounds of Chinese Whispers [default: 50]
    #[arg(long, value_name = "N", help_heading = CLUSTERING)]
    pub maxiter: Option<u32>,
    /// Keep only a target's N commonest context words, at most 20000 [default: 5000; refined: 200]
    #[arg(long, value_name = "N", help_heading = CLUSTERING)]
    pub max_nodes: Option<usize>,
    /// Skip the PCA filter
    #[arg(long, help_heading = GRAPHS)]
    pub no_pca: bool,
    /// Which posts an ego graph's edges are counted over [default: global]
    #[arg(long, help_heading = GRAPHS)]
    pub edges: Option<EdgeScope>,
    /// How many steps from the target an ego graph reaches [default: 1]
    #[arg(long, value_name = "N", help_heading = GRAPHS)]
    pub depth: Option<usize>,
    /// Decides the order in which chinese-whispers visits words [default: 0]
    #[arg(long, value_name = "N", help_heading = GRAPHS)]
    pub seed: Option<u64>,
    /// p1: the fewest posts in which two words must meet to have an edge [default: 2]
    #[arg(long, value_name = "N", help_heading = HUBS)]
    pub min_edge_count: Option<u32>,
    /// p2: the fewest posts that a word must be in [default: 2]
    #[arg(long, value_name = "N", help_heading = HUBS)]
    pub min_word_count: Option<u64>,
    /// p3: drop edges heavier than this; 0 is for words that always meet, 1 for those that never do [default: 0.3]
    #[arg(long, value_name = "WEIGHT", help_heading = HUBS)]
    pub max_edge_weight: Option<f64>,
    /// p4: count only posts with at least this many context words [default: 4]
    #[arg(long, value_name = "N", help_heading = HUBS)]
    pub min_context_words: Option<usize>,
    /// p5: the fewest neighbours of a hub (hyperlex) [default: 1]
    #[arg(long, value_name = "N", help_heading = HUBS)]
    pub min_hub_neighbours: Option<usize>,
    /// p6: the greatest mean weight from a hub to that many of its commonest neighbours (hyperlex) [default: 0.4]
    #[arg(long, value_name = "WEIGHT", help_heading = HUBS)]
    pub max_hub_weight: Option<f64>,
    /// p7: a hub's least share of the occurrences of the graph's words [default: 0.0005]
    #[arg(long, value_name = "SHARE", help_heading = HUBS)]
    pub min_hub_frequency: Option<f64>,
    /// p8: take this many hubs, whatever their frequency (pagerank)
    #[arg(long, value_name = "N", help_heading = HUBS)]
    pub hubs: Option<usize>,
}

// The headings of `--help`.
const CLUSTERING: &str = "Clustering, for several methods";
const GRAPHS: &str = "For --method aggregative, chinese-whispers and maxmax";
const HUBS: &str = "For --method hyperlex and pagerank";

const MAX_NODES: usize = 5000;

impl MethodOptions {
    /// The method, or a usage error for a value out of range or an option that it does not have.
    pub fn build(&self) -> Result<Arc<dyn Method>> {
        self.check()?;
        let cloud = Cloud {
            edges: self.edges.unwrap_or(EdgeScope::Global),
            max_nodes: self.max_nodes.unwrap_or(MAX_NODES),
            pca: !self.no_pca,
            depth: self.depth.unwrap_or(1),
        };
        let maxiter = self.maxiter.unwrap_or(MAXITER);
        Ok(match self.name() {
            MethodName::Refined => {
                let shared =
                    LoopOptions { sigma: self.sigma, maxiter: self.maxiter, max_nodes: self.max_nodes };
                Arc::new(Refined::new(&self.refined, shared)?)
            }
            MethodName::Aggregative => {
                Arc::new(Aggregative { cloud, sigma: self.sigma.unwrap_or(0.97), maxiter })
            }
            MethodName::Hyperlex | MethodName::Pagerank => {
                Arc::new(self.hub_method().expect("these have hubs"))
            }
            MethodName::ChineseWhispers => {
                Arc::new(Whispers { cloud, seed: self.seed.unwrap_or(0), maxiter })
            }
            MethodName::Maxmax => Arc::new(MaxMax { cloud }),
        })
    }

    /// The method that is chosen, or the default.
    pub fn name(&self) -> MethodName {
        self.method.unwrap_or_default()
    }

    /// The options that are set, under their long names.
    pub fn given(&self) -> Settings {
        given(self)
    }

    /// The method, unchecked, if it is one that has hubs.
    pub(crate) fn hub_method(&self) -> Option<Hubs> {
        let min_frequency = self.min_hub_frequency.unwrap_or(0.0005);
        let choice = match self.name() {
            MethodName::Hyperlex => Choice::HyperLex(HyperLex {
                min_neighbours: self.min_hub_neighbours.unwrap_or(1),
                max_mean_weight: self.max_hub_weight.unwrap_or(0.4),
                min_frequency,
            }),
            MethodName::Pagerank => {
                Choice::PageRank(self.hubs.map_or(PageRank::Frequent(min_frequency), PageRank::Fixed))
            }
            _ => return None,
        };
        Some(Hubs {
            max_nodes: self.max_nodes.unwrap_or(MAX_NODES),
            min_word_count: self.min_word_count.unwrap_or(2),
            min_context_words: self.min_context_words.unwrap_or(4),
            thinning: Thinning {
                min_count: self.min_edge_count.unwrap_or(2),
                max_weight: self.max_edge_weight.unwrap_or(0.3),
            },
            choice,
        })
    }

    fn check(&self) -> Result<()> {
        let method = self.name();
        if let Some(option) = self.given().keys().find(|option| !method.takes(option)) {
            let takers = MethodName::value_variants().iter().filter(|method| method.takes(option));
            let takers = takers.map(MethodName::to_string).collect::<Vec<_>>().join(" or ");
            return Err(Error::Usage(format!(
                "the method {method} has no --{option}; leave it out, or give --method {takers}"
            )));
        }
        if self.hubs.is_some() && self.min_hub_frequency.is_some() {
            return Err(Error::Usage(
                "--hubs and --min-hub-frequency both limit the hubs; give one of them".into(),
            ));
        }
        within("sigma", self.sigma, 0.0001..=1.0)?;
        within("maxiter", self.maxiter, 1..=10_000)?;
        within("max-nodes", self.max_nodes, 1..=EgoGraph::MAX_NODES)?;
        within("depth", self.depth, 1..=10)?;
        within("min-edge-count", self.min_edge_count, 1..=u32::MAX)?;
        within("min-word-count", self.min_word_count, 1..=u32::MAX.into())?;
        within("max-edge-weight", self.max_edge_weight, 0.0..=1.0)?;
        within("max-hub-weight", self.max_hub_weight, 0.0..=1.0)?;
        within("min-hub-frequency", self.min_hub_frequency, 0.0..=1.0)?;
        within("hubs", self.hubs, 1..=EgoGraph::MAX_NODES)
    }
}

/// The fields of a struct of options that are set, under their long names.
pub(crate) fn given(options: &impl Serialize) -> Settings {
    let Ok(Value::Object(mut options)) = serde_json::to_value(options) else {
        unreachable!("options are a map")
    };
    options.retain(|name, value| match value {
        Value::Null => false,
        // A plain flag that is off was not given, but `--lemmas=false` overrides a method's default.
        Value::Bool(on) => *on || name == "lemmas",
        Value::Array(list) => !list.is_empty(),
        _ => true,
    });
    options
}

fn within<T: PartialOrd + Display>(option: &str, value: Option<T>, range: RangeInclusive<T>) -> Result<()> {
    value.filter(|value| !range.contains(value)).map_or(Ok(()), |value| {
        Err(Error::Usage(format!(
            "--{option} must be from {} to {}, not {value}",
            range.start(),
            range.end()
        )))
    })
}
