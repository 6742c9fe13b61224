//! MaxMax (Hope and Keller 2013).

use std::cmp::Reverse;

use super::cloud::Cloud;
use super::groups::{self, Group};
use super::votes::Rule;
use super::{Evidence, Induction, Method, Needs, Settings};
use crate::columns::Lists;
use crate::graph::EgoGraph;

/// Each word follows its strongest neighbours; a sense is a root and all that follow it.
///
/// A word with two equally strong neighbours can be in two senses.
pub struct MaxMax {
    /// The graph.
    pub cloud: Cloud,
}

fn roots_with_followers(graph: &EgoGraph) -> Vec<Group> {
    let counts = &graph.nodes().counts;
    // Small counts tie all the time, which would put every rare word into every sense. Of two
    // equal weights, the one between rarer words is further from chance, so it is the stronger.
    let mut strongest = vec![(0, Reverse(0)); counts.len()];
    let mut leaders = vec![Vec::<u16>::new(); counts.len()];
    graph.weights().for_each_edge(|row, column, weight| {
        let (row, column) = (usize::from(row), usize::from(column));
        let strength = (weight, Reverse(counts[row].saturating_mul(counts[column])));
        for (node, neighbour) in [(row, column), (column, row)] {
            if strength > strongest[node] {
                strongest[node] = strength;
                leaders[node].clear();
            }
            if strength == strongest[node] {
                leaders[node].push(neighbour as u16);
            }
        }
    });
    let arcs =
        (0_u16..).zip(&leaders).flat_map(|(node, leaders)| leaders.iter().map(move |&to| (to.into(), node)));
    let followers = Lists::grouped(counts.len(), arcs);
    // No word follows a weaker one, so in this order a word that nothing has reached is a root.
    let mut order = graph.nodes().by_frequency();
    order.sort_by_key(|&node| Reverse(strongest[usize::from(node)]));
    let (mut groups, mut reached_from) = (Vec::new(), vec![None; counts.len()]);
    for head in order {
        if reached_from[usize::from(head)].is_some() {
            continue;
        }
        let (mut members, mut frontier) = (Vec::new(), vec![head]);
        while let Some(node) = frontier.pop() {
            if reached_from[usize::from(node)].replace(head) != Some(head) {
                members.push((node, 1.0));
                frontier.extend(followers.get(node.into()));
            }
        }
        groups.push(Group { head, members });
    }
    groups
}

impl Method for MaxMax {
    fn needs(&self) -> Needs {
        self.cloud.needs()
    }

    fn settings(&self) -> Settings {
        self.cloud.settings([])
    }

    fn induce(&self, evidence: Evidence<'_>) -> Induction {
        let graph = evidence.graph.expect("the method asks for a graph");
        let advice = "all of them lead to one pair of common words, so try --edges local or another --method";
        groups::model(graph.nodes(), roots_with_followers(graph), Rule::Overlap, advice).into()
    }
}
