//! The figures by which Cecchini et al. show that a word graph is a small world.

use std::fmt;

use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::weights::ones;
use crate::columns::Lists;

/// About how many links the searches may visit in all. Larger graphs are sampled.
const BUDGET: usize = 1 << 30;
/// How many searches advance together, one in each bit of a word.
const WAVE: usize = 64;
/// The fewest nodes in a sample.
const MIN_SAMPLE: usize = 4 * WAVE;

/// A graph's size and shape, with its weights ignored.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Figures {
    /// Its nodes.
    pub nodes: usize,
    /// Its edges.
    pub edges: usize,
    /// The mean length of a shortest path, over the pairs of nodes that have one; 0 if none has.
    pub mean_shortest_path: f64,
    /// The mean over nodes of the share of their pairs of neighbours that have an edge; 0 for a node with no pair.
    pub clustering: f64,
    /// From how many nodes the last two were estimated, if not from all.
    pub sampled: Option<usize>,
}

impl Figures {
    /// The figures of the graph with these edges, each given once, between distinct nodes below `nodes`.
    ///
    /// The sample of a huge graph depends only on how its nodes are numbered.
    pub fn of(nodes: usize, edges: &[(u32, u32)]) -> Figures {
        // A wave sweeps the links about six times, and the neighbours' lists cost as much again.
        let affordable = BUDGET / (24 * edges.len() + nodes).max(1) * WAVE;
        Figures::estimate(nodes, edges, affordable.max(MIN_SAMPLE))
    }

    fn estimate(nodes: usize, edges: &[(u32, u32)], sample: usize) -> Figures {
        let links =
            Lists::grouped(nodes, edges.iter().flat_map(|&(a, b)| [(a as usize, b), (b as usize, a)]));
        let mut sources: Vec<usize> = (0..nodes).collect();
        sources.sort_by_cached_key(|&node| xxh3_64(&(node as u64).to_le_bytes()));
        sources.truncate(sample);
        let (mut paths, mut steps, mut clustering) = (0, 0, 0.0);
        for wave in sources.chunks(WAVE) {
            let mut searches = Searches::new(nodes, wave);
            for length in 1.. {
                searches.advance(&links);
                if length == 1 {
                    clustering += clustering_sum(&links, wave, &searches.frontier);
                }
                let arrivals: u64 =
                    searches.frontier.iter().map(|(_, bits)| u64::from(bits.count_ones())).sum();
                if arrivals == 0 {
                    break;
                }
                (paths, steps) = (paths + arrivals, steps + arrivals * length);
            }
        }
        Figures {
            nodes,
            edges: edges.len(),
            mean_shortest_path: steps as f64 / paths.max(1) as f64,
            clustering: clustering / sources.len().max(1) as f64,
            sampled: (sources.len() < nodes).then_some(sources.len()),
        }
    }
}

/// A wave of breadth-first searches, each with one bit in every mask.
struct Searches {
    /// The nodes that the last step newly reached, and the searches that did.
    frontier: Vec<(usize, u64)>,
    /// For each node, the searches that have reached it.
    reached: Vec<u64>,
    /// For each node, the searches that arrive in this step. All zero between steps.
    arriving: Vec<u64>,
}

impl Searches {
    fn new(nodes: usize, sources: &[usize]) -> Searches {
        let frontier: Vec<_> = sources.iter().enumerate().map(|(bit, &source)| (source, 1 << bit)).collect();
        let mut reached = vec![0; nodes];
        frontier.iter().for_each(|&(source, bit)| reached[source] = bit);
        Searches { frontier, reached, arriving: vec![0; nodes] }
    }

    /// Takes each search one step on.
    fn advance(&mut self, links: &Lists<u32>) {
        let (last, nodes, mut followed) = (std::mem::take(&mut self.frontier), self.reached.len(), 0);
        for &(node, searches) in &last {
            links.get(node).iter().for_each(|&neighbour| self.arriving[neighbour as usize] |= searches);
            followed += links.get(node).len();
        }
        let mut settle = |node: usize| {
            let new = std::mem::take(&mut self.arriving[node]) & !self.reached[node];
            self.reached[node] |= new;
            if new != 0 {
                self.frontier.push((node, new));
            }
        };
        // A long chain takes as many steps as it has nodes, so a small step must not sweep them all.
        if followed < nodes {
            last.iter().flat_map(|&(node, _)| links.get(node)).for_each(|&node| settle(node as usize));
        } else {
            (0..nodes).for_each(settle);
        }
    }
}

/// The sum of the clustering coefficients of `wave`, given the `frontier` after its first step.
fn clustering_sum(links: &Lists<u32>, wave: &[usize], frontier: &[(usize, u64)]) -> f64 {
    let (mut neighbours, mut closed) = (vec![0; links.len()], [0_u64; WAVE]);
    frontier.iter().for_each(|&(node, sources)| neighbours[node] = sources);
    for &(node, sources) in frontier {
        for &other in links.get(node) {
            ones(sources & neighbours[other as usize]).for_each(|bit| closed[bit] += 1);
        }
    }
    let pairs =
        wave.iter().map(|&source| links.get(source).len()).map(|degree| degree * degree.saturating_sub(1));
    pairs.zip(closed).map(|(pairs, closed)| closed as f64 / pairs.max(1) as f64).sum()
}

impl fmt::Display for Figures {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Figures { nodes, edges, mean_shortest_path: path, clustering, sampled } = self;
        write!(formatter, "{nodes} nodes, {edges} edges, mean shortest path {path:.3}, ")?;
        write!(formatter, "clustering coefficient {clustering:.3}")?;
        sampled.map_or(Ok(()), |sampled| write!(formatter, " (both estimated from {sampled} nodes)"))
    }
}

#[cfg(test)]
mod tests {
    use petgraph::graph::UnGraph;

    use super::*;

    #[test]
    fn a_triangle_with_a_tail_and_a_lone_node() {
        let figures = Figures::of(5, &[(0, 1), (1, 2), (0, 2), (2, 3)]);
        assert_eq!(figures.mean_shortest_path, 8.0 / 6.0);
        assert!((figures.clustering - (1.0 + 1.0 + 1.0 / 3.0) / 5.0).abs() < 1e-12);
        assert_eq!((figures.nodes, figures.edges, figures.sampled), (5, 4, None));
        assert_eq!(
            Figures::of(0, &[]).to_string(),
            "0 nodes, 0 edges, mean shortest path 0.000, clustering coefficient 0.000"
        );
    }

    /// A sweep of all nodes at every step would take minutes.
    #[test]
    fn a_long_chain_is_searched_in_linear_time() {
        let edges: Vec<(u32, u32)> = (1..200_000).map(|node| (node - 1, node)).collect();
        let figures = Figures::estimate(200_000, &edges, WAVE);
        assert!((figures.mean_shortest_path / (200_000.0 / 3.0) - 1.0).abs() < 0.1, "{figures}");
        assert_eq!(figures.clustering, 0.0);
    }

    #[test]
    fn paths_agree_with_petgraph_and_a_sample_comes_close() {
        let mut random = fastrand::Rng::with_seed(1);
        let pairs = (0..300).flat_map(|a| (0..a).map(move |b| (a, b)));
        let edges: Vec<(u32, u32)> = pairs.filter(|(a, b)| random.u32(..a - b + 2) == 0).collect();
        let graph = UnGraph::<(), ()>::from_edges(&edges);
        let searches =
            graph.node_indices().map(|source| petgraph::algo::dijkstra(&graph, source, None, |_| 1));
        let lengths: Vec<u32> =
            searches.flat_map(|found| found.into_values()).filter(|&steps| steps > 0).collect();
        let (exact, estimate) = (Figures::of(300, &edges), Figures::estimate(300, &edges, 150));
        assert_eq!(exact.mean_shortest_path, f64::from(lengths.iter().sum::<u32>()) / lengths.len() as f64);
        assert!((estimate.mean_shortest_path / exact.mean_shortest_path - 1.0).abs() < 0.05);
        assert!((estimate.clustering / exact.clustering - 1.0).abs() < 0.2);
        assert!(estimate.to_string().ends_with("estimated from 150 nodes)"));
    }
}
