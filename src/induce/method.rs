//! What the dataflow knows of a method.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::medoids::{Clusters, Space};
use super::thesaurus::Thesaurus;
use super::{Model, Settings};
use crate::encoder::{ModelId, Vectors};
use crate::graph::{EgoGraph, Sample};
use crate::text::TextDefaults;

/// Which posts an ego graph's edges are counted over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum EdgeScope {
    /// All posts.
    Global,
    /// The target's own posts.
    Local,
}

/// The ego graph that a method wants counted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GraphNeeds {
    /// Where edges are counted.
    pub edges: EdgeScope,
    /// Only this many of the commonest context words are nodes; ties go by the word's bytes.
    pub max_nodes: usize,
    /// A node is in at least this many of the target's posts.
    pub min_count: u64,
    /// Posts of the target with fewer context words are left out of node counts and local edges.
    pub min_context: usize,
    /// Whether the PCA filter comes before the cap on nodes.
    pub pca: bool,
    /// How many steps from the target a node may be. Nearer words fill the cap first.
    pub depth: usize,
    /// Whether the Jaccard distances between its nodes are wanted too.
    pub distances: bool,
}

/// What a method must be given for each target.
#[derive(Clone, Copy, Debug)]
pub struct Needs {
    /// How it reads text unless told otherwise.
    pub text: TextDefaults,
    /// An ego graph over all of the corpus.
    pub graph: Option<GraphNeeds>,
    /// A sample of at most this many posts, in which posts with equal sets of kept words count once.
    pub sample: Option<usize>,
    /// What the whole corpus says that the sample's words mean.
    pub thesaurus: bool,
    /// The vectors that `--encoder` gives to the first posts of the sample, up to this many.
    pub vectors: Option<usize>,
}

/// What an encoder says of the first posts of a sample.
#[derive(Debug)]
pub struct SampleVectors {
    /// The encoder.
    pub model: ModelId,
    /// Each post's vectors.
    pub posts: Vec<Vectors>,
}

/// What the dataflow has gathered for one target: at least the parts that [`Needs`] asked for.
pub struct Evidence<'a> {
    /// The ego graph.
    pub graph: Option<&'a EgoGraph>,
    /// The sample.
    pub sample: Option<Arc<Sample>>,
    /// The sample's vectors.
    pub vectors: Option<Arc<SampleVectors>>,
    /// The thesaurus.
    pub thesaurus: Option<Arc<Thesaurus>>,
}

/// One target's [`Evidence`], owned.
#[derive(Clone)]
pub struct Gathered {
    /// The ego graph, if one was asked for.
    pub graph: Option<EgoGraph>,
    /// The sample. There is one even where none was asked for.
    pub sample: Arc<Sample>,
    /// The sample's vectors, if they were asked for.
    pub vectors: Option<Arc<SampleVectors>>,
    /// The thesaurus, if it was asked for.
    pub thesaurus: Option<Arc<Thesaurus>>,
}

impl Gathered {
    /// As a method takes it.
    pub fn evidence(&self) -> Evidence<'_> {
        Evidence {
            graph: self.graph.as_ref(),
            sample: Some(self.sample.clone()),
            vectors: self.vectors.clone(),
            thesaurus: self.thesaurus.clone(),
        }
    }
}

/// Makes the model from the loop's result for each space.
pub type Finish = Box<dyn FnOnce(&[Clusters]) -> Model>;

/// A method's work on one target, paused for the medoid loop.
pub struct Induction {
    /// The spaces that the dataflow's loop is to cluster; none for a method without that loop.
    pub spaces: Vec<Space>,
    /// The rest of the work.
    pub finish: Finish,
}

impl From<Model> for Induction {
    /// The work of a method that has no medoid loop.
    fn from(model: Model) -> Induction {
        Induction { spaces: Vec::new(), finish: Box::new(|_| model) }
    }
}

impl Induction {
    /// Runs the medoid loop here, outside any dataflow, and makes the model.
    pub fn complete(self) -> Model {
        let clusters: Vec<_> = self.spaces.iter().map(Space::cluster).collect();
        (self.finish)(&clusters)
    }
}

/// How a method's senses follow a corpus that changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Upkeep {
    /// They are found afresh whenever the evidence changes, and so always equal those of a fresh run.
    Refit,
    /// They stay until the sample is largely another. Only a method that needs a sample may ask for this.
    Keep,
    /// The same, and a new meaning is added as a sense as soon as it shows.
    KeepAndGrow,
}

/// A way to find senses. Equal evidence must give an equal model, bit for bit, on any CPU.
pub trait Method: Send + Sync {
    /// What it must be given.
    fn needs(&self) -> Needs;

    /// Its settings with the defaults filled in, under the names of their options.
    fn settings(&self) -> Settings;

    /// How its senses follow a corpus that changes.
    fn upkeep(&self) -> Upkeep {
        Upkeep::Refit
    }

    /// Starts on one target. The evidence may be empty.
    fn induce(&self, evidence: Evidence<'_>) -> Induction;
}
