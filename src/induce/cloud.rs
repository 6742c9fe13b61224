//! The "word cloud" of Cecchini et al.: the ego graph on which their method and its rivals work.

use serde_json::{Value, json};

use super::{EdgeScope, GraphNeeds, Needs, Settings, settings_of};
use crate::text::{Filter, TextDefaults};

/// Nouns, proper nouns, verbs and hashtags.
const TEXT: TextDefaults = TextDefaults { filter: Filter::Pos, tags: "N^V#", lemmas: false };

/// Which ego graph is counted.
#[derive(Clone, Copy, Debug)]
pub struct Cloud {
    /// Where edges are counted.
    pub edges: EdgeScope,
    /// The cap on nodes.
    pub max_nodes: usize,
    /// Whether the PCA filter comes before the cap.
    pub pca: bool,
    /// How many steps from the target a node may be.
    pub depth: usize,
}

impl Cloud {
    /// What a method that works on this graph needs.
    pub fn needs(self) -> Needs {
        let Cloud { edges, max_nodes, pca, depth } = self;
        let graph =
            GraphNeeds { edges, max_nodes, min_count: 1, min_context: 0, pca, depth, distances: false };
        Needs { text: TEXT, graph: Some(graph), sample: None, thesaurus: false, vectors: None }
    }

    /// A method's `own` settings, then the graph's.
    pub fn settings(self, own: impl IntoIterator<Item = (&'static str, Value)>) -> Settings {
        let graph = [
            ("edges", json!(self.edges)),
            ("max-nodes", json!(self.max_nodes)),
            ("no-pca", json!(!self.pca)),
            ("depth", json!(self.depth)),
        ];
        settings_of(own.into_iter().chain(graph))
    }
}
