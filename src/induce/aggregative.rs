//! The method of Cecchini, Fersini and Messina 2015.

use serde_json::json;

use super::cloud::Cloud;
use super::groups::{self, Group};
use super::medoids::Space;
use super::votes::Rule;
use super::{Evidence, GraphNeeds, Induction, Method, Needs, Settings};

/// Medoid clustering of a target's ego graph under the weighted Jaccard distance.
pub struct Aggregative {
    /// The graph.
    pub cloud: Cloud,
    /// A word nearer than this to a medoid joins it.
    pub sigma: f64,
    /// The most passes.
    pub maxiter: u32,
}

impl Method for Aggregative {
    fn needs(&self) -> Needs {
        let needs = self.cloud.needs();
        Needs { graph: needs.graph.map(|graph| GraphNeeds { distances: true, ..graph }), ..needs }
    }

    fn settings(&self) -> Settings {
        self.cloud.settings([("sigma", json!(self.sigma)), ("maxiter", json!(self.maxiter))])
    }

    fn induce(&self, evidence: Evidence<'_>) -> Induction {
        let graph = evidence.graph.expect("the method asks for a graph");
        let nodes = graph.nodes().clone();
        Induction {
            spaces: vec![Space::new(graph, self.sigma, self.maxiter)],
            finish: Box::new(move |clusters| {
                let groups = Group::partition(&clusters[0].medoids, &clusters[0].members);
                groups::model(&nodes, groups, Rule::Overlap, "try a smaller --sigma, or --edges local")
            }),
        }
    }
}
