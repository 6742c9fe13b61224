//! The methods of Agirre, Martínez, López de Lacalle and Soroa 2006.
//!
//! Both thin a target's graph to its strong ties, choose hubs that are not neighbours, and hang every
//! other word under one hub in a minimum spanning tree. They differ in how they choose the hubs.

mod hyperlex;
mod pagerank;
#[cfg(test)]
mod tests;
mod ties;

pub use hyperlex::HyperLex;
pub use pagerank::PageRank;
use serde_json::json;
pub use ties::{Thinning, Ties};

use super::votes::Rule;
use super::{
    EdgeScope, Evidence, GraphNeeds, Induction, Method, Model, Needs, Settings, groups, settings_of,
};
use crate::graph::Nodes;
use crate::text::{Filter, TextDefaults};

/// Nouns and proper nouns, also as hashtags, by their lemmas.
const TEXT: TextDefaults = TextDefaults { filter: Filter::Pos, tags: "N^#", lemmas: true };

/// How hubs are chosen.
#[derive(Clone, Copy, Debug)]
pub enum Choice {
    /// By frequency.
    HyperLex(HyperLex),
    /// By PageRank.
    PageRank(PageRank),
}

/// A method that finds a sense for each hub.
#[derive(Clone, Copy, Debug)]
pub struct Hubs {
    /// The cap on nodes.
    pub max_nodes: usize,
    /// p2: the least count of a word.
    pub min_word_count: u64,
    /// p4: the fewest context words of a post that is counted.
    pub min_context_words: usize,
    /// p1 and p3: which edges stay.
    pub thinning: Thinning,
    /// p5 to p8: which words are hubs.
    pub choice: Choice,
}

impl Hubs {
    /// The hubs of a graph that was thinned as this method asks.
    pub fn choose(&self, ties: &Ties) -> Vec<u16> {
        match self.choice {
            Choice::HyperLex(hyperlex) => hyperlex.hubs(ties),
            Choice::PageRank(pagerank) => pagerank.hubs(ties),
        }
    }

    /// The model with a sense for each of these hubs.
    pub fn model(nodes: &Nodes, ties: &Ties, hubs: &[u16]) -> Model {
        let advice = "add posts, or lower --min-edge-count and --min-word-count";
        groups::model(nodes, ties.trees(hubs), Rule::Sum, advice)
    }
}

impl Method for Hubs {
    fn needs(&self) -> Needs {
        let graph = GraphNeeds {
            distances: false,
            edges: EdgeScope::Local,
            max_nodes: self.max_nodes,
            min_count: self.min_word_count,
            min_context: self.min_context_words,
            pca: false,
            depth: 1,
        };
        Needs { text: TEXT, graph: Some(graph), sample: None, thesaurus: false, vectors: None }
    }

    fn settings(&self) -> Settings {
        let mut settings = vec![
            ("max-nodes", json!(self.max_nodes)),
            ("min-edge-count", json!(self.thinning.min_count)),
            ("min-word-count", json!(self.min_word_count)),
            ("max-edge-weight", json!(self.thinning.max_weight)),
            ("min-context-words", json!(self.min_context_words)),
        ];
        match self.choice {
            Choice::HyperLex(hyperlex) => settings.extend([
                ("min-hub-neighbours", json!(hyperlex.min_neighbours)),
                ("max-hub-weight", json!(hyperlex.max_mean_weight)),
                ("min-hub-frequency", json!(hyperlex.min_frequency)),
            ]),
            Choice::PageRank(PageRank::Frequent(least)) => settings.push(("min-hub-frequency", json!(least))),
            Choice::PageRank(PageRank::Fixed(hubs)) => settings.push(("hubs", json!(hubs))),
        }
        settings_of(settings)
    }

    fn induce(&self, evidence: Evidence<'_>) -> Induction {
        let graph = evidence.graph.expect("the method asks for a graph");
        let ties = Ties::new(graph, self.thinning);
        Hubs::model(graph.nodes(), &ties, &self.choose(&ties)).into()
    }
}
