//! Chinese Whispers (Biemann 2006).

use std::cmp::Reverse;

use serde_json::json;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::cloud::Cloud;
use super::groups::{self, Group};
use super::votes::Rule;
use super::{Evidence, Induction, Method, Needs, Settings};
use crate::graph::EgoGraph;

/// Each word starts in a class of its own, then keeps taking the class that its edges weigh most towards.
pub struct Whispers {
    /// The graph.
    pub cloud: Cloud,
    /// Decides the order of each round's visits.
    pub seed: u64,
    /// The most rounds.
    pub maxiter: u32,
}

impl Whispers {
    /// Each node's class, named by the node that it started from.
    fn classes(&self, graph: &EgoGraph) -> Vec<u16> {
        let (links, ranks) = (graph.weights().adjacency(), graph.nodes().ranks());
        let mut classes: Vec<u16> = (0..links.len() as u16).collect();
        let mut order: Vec<(u64, usize)> = graph.nodes().words.iter().map(|word| word.0).zip(0..).collect();
        let (mut pulls, mut pulling) = (vec![0_u64; links.len()], Vec::new());
        for _ in 0..self.maxiter {
            // Hashing shuffles alike on every platform, and in every version of every library.
            order.iter_mut().for_each(|(draw, _)| *draw = xxh3_64_with_seed(&draw.to_le_bytes(), self.seed));
            order.sort_unstable();
            let mut changed = false;
            for &(_, node) in &order {
                for link in links.get(node) {
                    let class = usize::from(classes[usize::from(link.node)]);
                    if pulls[class] == 0 {
                        pulling.push(class);
                    }
                    pulls[class] += u64::from(link.weight);
                }
                // A word stays in a tie, so every change gains weight and the rounds come to an end.
                let own = usize::from(classes[node]);
                let offers = pulling.drain(..).map(|class| {
                    (std::mem::take(&mut pulls[class]), class == own, Reverse(ranks[class]), class)
                });
                let class = offers.max().map_or(own, |offer| offer.3);
                changed |= class != own;
                classes[node] = class as u16;
            }
            if !changed {
                break;
            }
        }
        classes
    }
}

impl Method for Whispers {
    fn needs(&self) -> Needs {
        self.cloud.needs()
    }

    fn settings(&self) -> Settings {
        self.cloud.settings([("seed", json!(self.seed)), ("maxiter", json!(self.maxiter))])
    }

    fn induce(&self, evidence: Evidence<'_>) -> Induction {
        let graph = evidence.graph.expect("the method asks for a graph");
        let classes = self.classes(graph);
        // A class is headed by its commonest word, as the word that it started from may have left.
        let (mut heads, mut numbers) = (Vec::new(), vec![None; classes.len()]);
        for node in graph.nodes().by_frequency() {
            numbers[usize::from(classes[usize::from(node)])].get_or_insert_with(|| {
                heads.push(node);
                heads.len() as u16 - 1
            });
        }
        let members: Vec<u16> = classes.iter().filter_map(|&class| numbers[usize::from(class)]).collect();
        let advice = "Chinese Whispers floods a dense graph, so try --edges local or another --method";
        groups::model(graph.nodes(), Group::partition(&heads, &members), Rule::Overlap, advice).into()
    }
}
