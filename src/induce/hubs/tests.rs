//! Hubs and trees on paper, and against petgraph.

use petgraph::data::Element;
use petgraph::graph::UnGraph;

use super::*;
use crate::graph::EgoGraph;
use crate::graph::tests::{as_edges, graph_of, nodes_of, random_matrix};
use crate::induce::tests::{induce, label, senses};

/// Weights: river-water 0.25, water-fish 0.5, money-loan 0.25, money-rate 0, loan-rate 0.5, loan-debt 0.5,
/// fish-rate 0.75 and river-money 0.9.
fn bank() -> EgoGraph {
    graph_of(
        &[("river", 20), ("money", 10), ("water", 8), ("loan", 8), ("fish", 4), ("rate", 4), ("debt", 2)],
        &[
            ("river", "water", 6),
            ("water", "fish", 2),
            ("money", "loan", 6),
            ("money", "rate", 4),
            ("loan", "rate", 2),
            ("loan", "debt", 1),
            ("fish", "rate", 1),
            ("river", "money", 1),
        ],
    )
}

fn heads(method: &str, arguments: &str) -> Vec<String> {
    let model = induce(&format!("--method {method} --min-edge-count 1 {arguments}"), &bank());
    let mut heads: Vec<String> = model.senses.into_iter().flat_map(|sense| sense.medoids).collect();
    heads.sort();
    heads
}

#[test]
fn hyperlex_hangs_each_word_under_one_hub() {
    let arguments = "--method hyperlex --min-edge-count 1 --max-edge-weight 0.8 --min-hub-neighbours 1 \
                     --max-hub-weight 1 --min-hub-frequency 0.1";
    let model = induce(arguments, &bank());
    assert_eq!(senses(&model), ["river: river water fish", "money: money loan rate debt"]);
    // water is 0.25 from its hub and fish 0.75; rate is 0 from the other.
    assert_eq!(label(&model, "water fish rate"), (Some(0), vec![1.0 / 1.25 + 1.0 / 1.75, 1.0]));
}

#[test]
fn each_parameter_of_hyperlex_bars_a_hub() {
    let with = |p3, p5, p6, p7| {
        let limits = format!("--max-edge-weight {p3} --min-hub-neighbours {p5} --max-hub-weight {p6}");
        heads("hyperlex", &format!("{limits} --min-hub-frequency {p7}"))
    };
    assert_eq!(with(0.8, 1, 1.0, 0.0), ["debt", "fish", "money", "river"]);
    assert_eq!(with(0.9, 1, 1.0, 0.0), ["fish", "loan", "river"], "money is now a neighbour of river");
    assert_eq!(with(0.8, 2, 1.0, 0.0), ["money", "water"]);
    assert_eq!(with(0.8, 2, 0.3, 0.0), ["money"]);
    assert_eq!(with(0.8, 1, 1.0, 0.2), ["river"]);
}

#[test]
fn pagerank_prefers_the_well_connected_to_the_common() {
    // Up to weight 0.5 the graph is the path river-water-fish, and a triangle with debt hanging from loan.
    assert_eq!(heads("pagerank", "--max-edge-weight 0.5 --hubs 1"), ["water"]);
    assert_eq!(heads("pagerank", "--max-edge-weight 0.5 --hubs 9"), ["loan", "water"]);
    assert_eq!(heads("pagerank", "--max-edge-weight 0.5 --min-hub-frequency 0.15"), ["money", "river"]);
}

/// A graph in which every word is in eight posts, so that weights are eighths.
fn random_ties(random: &mut fastrand::Rng) -> Ties {
    let spellings: Vec<String> = (0..random.usize(2..40)).map(|number| number.to_string()).collect();
    let edges = as_edges(&random_matrix(random, spellings.len(), 0.15, 3), false);
    let nodes = nodes_of(spellings.iter().map(|spelling| (&**spelling, 8)));
    let graph = EgoGraph::default().updated(nodes.into(), edges);
    Ties::new(&graph, Thinning { min_count: 1, max_weight: 1.0 })
}

#[test]
fn the_tree_is_as_light_as_petgraphs() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..100 {
        let ties = random_ties(&mut random);
        let hubs: Vec<u16> = ties.words().filter(|_| random.u8(..5) == 0).collect();
        let links =
            ties.words().flat_map(|a| ties.links(a).iter().map(move |link| (a, link.node, link.weight)));
        let to_target = hubs.iter().map(|&hub| (hub, ties.words().end, 0.0));
        let graph = UnGraph::<(), f64, u16>::from_edges(links.chain(to_target));
        let expected: Vec<f64> = petgraph::algo::min_spanning_tree(&graph)
            .filter_map(
                |element| if let Element::Edge { weight, .. } = element { Some(weight) } else { None },
            )
            .collect();
        let found = hubs.iter().map(|_| 0.0).chain(ties.spanning_tree(&hubs).into_iter().map(|edge| edge.2));
        assert_eq!(found.collect::<Vec<_>>(), expected);
    }
}

#[test]
fn ranks_are_the_fixed_point_that_elimination_finds() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..30 {
        let ties = random_ties(&mut random);
        let size = ties.words().len();
        // The system (I - 0.85 M) ranks = 0.15, whose dominant diagonal needs no pivoting.
        let mut system = vec![[vec![0.0; size], vec![0.15]].concat(); size];
        for word in ties.words() {
            let strength: f64 = ties.links(word).iter().map(|link| 1.0 - link.weight).sum();
            system[usize::from(word)][usize::from(word)] = 1.0;
            for link in ties.links(word) {
                system[usize::from(link.node)][usize::from(word)] = -0.85 * (1.0 - link.weight) / strength;
            }
        }
        for column in 0..size {
            let pivot: Vec<f64> = system[column].iter().map(|value| value / system[column][column]).collect();
            for row in &mut system {
                let factor = row[column];
                row.iter_mut().zip(&pivot).for_each(|(value, pivot)| *value -= factor * pivot);
            }
            system[column] = pivot;
        }
        for (rank, row) in pagerank::ranks(&ties).into_iter().zip(system) {
            assert!((rank - row[size]).abs() < 1e-3, "{rank} is not {}", row[size]);
        }
    }
}
