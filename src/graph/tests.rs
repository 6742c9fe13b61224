//! The fast paths against a literal reading of the paper.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::intersections::Intersections;
use super::kernels::{Kernels, Tile};
use super::*;
use crate::columns::{Flat, Lists};
use crate::text::{Token, Word};

/// Nodes with these spellings and counts.
pub fn nodes_of<'a>(words: impl IntoIterator<Item = (&'a str, u64)>) -> Nodes {
    let mut words: Vec<_> =
        words.into_iter().map(|(spelling, count)| (Word::of(spelling), spelling, count)).collect();
    words.sort_unstable();
    Nodes {
        words: words.iter().map(|word| word.0).collect(),
        spellings: words.iter().map(|word| word.1).collect(),
        counts: words.iter().map(|word| word.2).collect(),
    }
}

/// The node with this spelling.
pub fn node(nodes: &Nodes, spelling: &str) -> usize {
    nodes.words.binary_search(&Word::of(spelling)).expect("the word is a node")
}

fn cell(a: usize, b: usize, change: i32) -> Cell {
    Cell { row: a.max(b) as u16, column: a.min(b) as u16, change }
}

/// The graph with these words, counts and edges.
pub fn graph_of(words: &[(&str, u64)], edges: &[(&str, &str, i32)]) -> EgoGraph {
    let nodes = nodes_of(words.iter().copied());
    let cells = edges.iter().map(|&(a, b, weight)| cell(node(&nodes, a), node(&nodes, b), weight)).collect();
    EgoGraph::default().updated(nodes.into(), Edges::sparse(cells))
}

/// Posts whose words are split by spaces, and all kept.
pub fn sample_of(posts: &[impl AsRef<str>]) -> Sample {
    let words: BTreeMap<&str, u64> =
        posts.iter().flat_map(|post| post.as_ref().split_whitespace().zip(0..)).collect();
    let nodes = nodes_of(words);
    let mut lists = Lists::default();
    for post in posts {
        let words: Vec<&str> = post.as_ref().split_whitespace().collect();
        let flags = |at: usize| if words[..at].contains(&words[at]) { 0 } else { Token::KEPT };
        lists.push(
            &(0..words.len()).map(|at| Token::new(node(&nodes, words[at]), flags(at))).collect::<Vec<_>>(),
        );
    }
    Sample { words: nodes.words.0, spellings: nodes.spellings, posts: lists, passages: Vec::new() }
}

/// A symmetric matrix with zeros on its diagonal.
type Matrix = Vec<Vec<u32>>;

/// A matrix in which a `density` of the weights is not 0, and any number of bits up to `bits` is as likely.
pub fn random_matrix(random: &mut Rng, nodes: usize, density: f32, bits: u32) -> Matrix {
    let mut matrix = vec![vec![0; nodes]; nodes];
    for (a, b) in pairs(nodes) {
        let most = 1 << random.u32(..=bits);
        let weight =
            if random.u8(..20) == 0 && bits > 8 { random.u32(254..=256) } else { random.u32(1..=most) };
        let weight = if random.f32() < density { weight } else { 0 };
        (matrix[a][b], matrix[b][a]) = (weight, weight);
    }
    matrix
}

fn pairs(nodes: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..nodes).flat_map(|a| (0..a).map(move |b| (a, b)))
}

/// The matrix as a worker would send it.
pub fn as_edges(matrix: &Matrix, dense: bool) -> Edges {
    let above = |floor: u32| -> Flat<Cell> {
        let heavy = pairs(matrix.len()).filter(|&(a, b)| matrix[a][b] > floor);
        heavy.map(|(a, b)| cell(a, b, (matrix[a][b] - floor) as i32)).collect()
    };
    let clamped = pairs(matrix.len()).map(|(a, b)| matrix[a][b].min(255) as u8).collect();
    if dense { Edges::dense(Triangle { clamped, excess: above(255) }) } else { Edges::sparse(above(0).0) }
}

/// The sizes of the intersection and the union of two nodes' neighbourhoods.
fn overlap(matrix: &Matrix, a: usize, b: usize) -> (u64, u64) {
    let neighbourhood = |node: usize| {
        let mut weights = matrix[node].clone();
        weights[node] = weights.iter().fold(1, |peak, &weight| weight.max(peak));
        weights.into_iter().map(u64::from)
    };
    neighbourhood(a).zip(neighbourhood(b)).fold((0, 0), |sums, (x, y)| (sums.0 + x.min(y), sums.1 + x.max(y)))
}

fn assert_describes(matrix: &Matrix, edges: &[(u16, u16, u32)], distances: &Distances) {
    let expected = pairs(matrix.len()).map(|(a, b)| (a as u16, b as u16, matrix[a][b]));
    assert_eq!(edges, expected.filter(|edge| edge.2 > 0).collect::<Vec<_>>());
    let degrees = matrix.iter().map(|row| row.iter().filter(|&&weight| weight > 0).count() as u16);
    assert_eq!(distances.degrees(), degrees.collect::<Vec<_>>());
    for (a, b) in pairs(matrix.len()) {
        let (both, either) = overlap(matrix, a, b);
        assert_eq!(u64::from(distances.get(b, a)), (either - both) * 60_000 / either, "nodes {a} and {b}");
    }
}

/// The graph of the paper's Figure 2.
pub fn example_one() -> EgoGraph {
    graph_of(
        &[("internet", 5), ("italy", 2), ("food", 4), ("face", 6), ("home", 1)],
        &[
            ("internet", "italy", 1),
            ("internet", "food", 1),
            ("internet", "face", 3),
            ("food", "face", 3),
            ("food", "italy", 1),
            ("home", "face", 1),
        ],
    )
}

#[test]
fn the_papers_example_one() {
    let graph = example_one();
    let distances = graph.distances();
    let between = |a, b| f64::from(distances.get(node(graph.nodes(), a), node(graph.nodes(), b))) / 60_000.0;
    assert!((between("internet", "home") - 8.0 / 9.0).abs() < 1.0 / 60_000.0);
    assert_eq!(between("internet", "food"), 0.4);
    assert_eq!(between("italy", "home"), 1.0);
}

#[test]
fn every_kernel_and_layout_gives_the_plain_intersections() {
    let mut random = Rng::with_seed(1);
    for (round, nodes) in [0, 1, 2, 7, 8, 9, 16, 17, 31, 64, 65, 150].into_iter().cycle().take(48).enumerate()
    {
        let matrix =
            random_matrix(&mut random, nodes, [0.05, 0.5, 1.0][round % 5 % 3], [2, 8, 12, 22][round / 12]);
        let expected: Vec<u32> = pairs(nodes).map(|(a, b)| overlap(&matrix, a, b).0 as u32).collect();
        let weights = Weights::sum(nodes, as_edges(&matrix, random.bool()));
        for kernels in Kernels::available() {
            for (use_bytes, crowd) in
                [false, true].into_iter().flat_map(|bytes| [0, nodes / 4, 999].map(|n| (bytes, n)))
            {
                let mut found = Vec::new();
                Intersections::with(&weights, &weights.totals(), kernels, use_bytes, |links| links > crowd)
                    .for_each_row(|row| found.extend_from_slice(row));
                assert_eq!(found, expected, "{nodes} nodes, {kernels:?}, bytes {use_bytes}, crowd {crowd}");
            }
        }
    }
}

#[test]
fn byte_kernels_hold_the_greatest_sums() {
    let tiles = EgoGraph::MAX_NODES / 8;
    let (full, empty) = (vec![Tile([[255; 8]; 8]); tiles], vec![Tile::default(); tiles]);
    for kernels in Kernels::available() {
        for lanes in kernels.differences(&full, [&empty, &full]) {
            assert_eq!(lanes.0.as_chunks().0, [[255 * EgoGraph::MAX_NODES as u32; 8], [0; 8]]);
        }
    }
}

#[test]
fn distances_of_summed_parts_are_exact_at_any_weight() {
    let mut random = Rng::with_seed(2);
    // With 30 bits the neighbourhoods pass 2^32.
    for (nodes, density, bits) in
        [(0, 1.0, 1), (1, 1.0, 1), (150, 0.01, 3), (70, 0.6, 9), (70, 0.9, 20), (90, 1.0, 30)]
    {
        for dense in [[false; 3], [true, false, true], [true; 3]] {
            let parts = dense.map(|_| random_matrix(&mut random, nodes, density, bits));
            let sum = |a: usize| (0..nodes).map(|b| parts.iter().map(|part| part[a][b]).sum()).collect();
            let weights = Weights::sum(
                nodes,
                parts.iter().zip(dense).fold(Edges::default(), |mut sum, (part, dense)| {
                    sum.add(as_edges(part, dense));
                    sum
                }),
            );
            assert_describes(&(0..nodes).map(sum).collect(), &weights.edges(), &Distances::of(&weights));
        }
    }
}

#[test]
fn a_sparse_graph_holds_no_triangle() {
    let chain = (1..5000).map(|node| cell(node, node - 1, 1)).collect();
    assert!(Weights::sum(5000, Edges::sparse(chain)).clamped().is_none());
}

#[test]
fn graphs_and_maintained_distances_follow_random_changes() {
    let spellings: Vec<String> = (0..60).map(|number| format!("w{number}")).collect();
    for (seed, bits) in [1, 2, 9, 18, 28].into_iter().enumerate() {
        let mut random = Rng::with_seed(seed as u64);
        let (mut graph, mut maintained) = (EgoGraph::default(), None::<Maintained>);
        let mut present: Vec<bool> = spellings.iter().map(|_| random.bool()).collect();
        let (mut before, mut matrix) = (Nodes::default(), Matrix::new());
        for _ in 0..60 {
            for _ in 0..[0, 0, 1, 3, 40][random.usize(..5)] {
                present[random.usize(..spellings.len())] ^= true;
            }
            let nodes =
                nodes_of(spellings.iter().zip(&present).filter(|word| *word.1).map(|word| (&**word.0, 1)));
            let old: Vec<Option<usize>> =
                nodes.words.iter().map(|word| before.words.binary_search(word).ok()).collect();
            matrix = old
                .iter()
                .map(|a| old.iter().map(|b| a.zip(*b).map_or(0, |(a, b)| matrix[a][b])).collect())
                .collect();
            let mut cells = Vec::new();
            for _ in 0..[0, 1, 5, 60, 500][random.usize(..5)] {
                let a = random.usize(1..old.len());
                let (b, weight) = (random.usize(..a), random.u32(..=1 << bits) * random.u32(..3).min(1));
                cells.push(cell(a, b, weight as i32 - matrix[a][b] as i32));
                (matrix[a][b], matrix[b][a]) = (weight, weight);
            }
            random.shuffle(&mut cells);
            let (first, second) = cells.split_at(cells.len() / 2);
            let mut edges = Edges::sparse(first.to_vec());
            edges.add(Edges::sparse(second.to_vec()));
            graph = graph.updated(nodes.clone().into(), edges);
            assert_describes(&matrix, &graph.edges(), &graph.distances());
            if maintained.as_mut().and_then(|maintained| maintained.update(graph.nodes(), &cells)).is_none() {
                maintained = Maintained::new(&graph);
            }
            if let Some(maintained) = &maintained {
                assert_eq!(maintained.distances(), *graph.distances());
            }
            before = nodes;
        }
    }
}

#[test]
fn pca_keeps_the_words_that_a_dense_power_iteration_does() {
    let mut random = Rng::with_seed(3);
    for _ in 0..10 {
        let mut post = |topic: usize| {
            let words = (0..random.usize(..9))
                .map(|_| format!("w{}", topic * 12 + random.usize(..5) * random.usize(..5)));
            words.collect::<Vec<_>>().join(" ")
        };
        let sample = sample_of(&(0..60).map(|number| post(number % 2)).collect::<Vec<_>>());
        let column = |word: usize| {
            let counts = sample
                .posts
                .iter()
                .map(|post| post.iter().filter(|token| token.index() == word).count() as f64);
            let idf = (60.0 / counts.clone().filter(|&count| count > 0.0).count() as f64).ln();
            let mean = counts.clone().sum::<f64>() / 60.0;
            counts.map(|count| (count - mean) * idf).collect::<Vec<f64>>()
        };
        let columns: Vec<Vec<f64>> = (0..sample.words.len()).map(column).collect();
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let covariance: Vec<Vec<f64>> =
            columns.iter().map(|a| columns.iter().map(|b| dot(a, b)).collect()).collect();
        let mut component = vec![1.0; columns.len()];
        for _ in 0..2000 {
            let length = dot(&component, &component).sqrt();
            component = covariance.iter().map(|row| dot(row, &component) / length).collect();
        }
        let mean = component.iter().map(|loading| loading.abs()).sum::<f64>() / component.len() as f64;
        let kept = sample.words.iter().zip(&component).filter(|(_, loading)| loading.abs() > mean);
        assert_eq!(pca::relevant_words(&sample), kept.map(|(&word, _)| word).collect());
    }
}

#[test]
fn pca_keeps_every_word_when_none_stands_out() {
    for posts in [&[][..], &[""], &["a b"], &["a b", "b a", "a b"], &["a b", "c d"]] {
        let sample = sample_of(posts);
        assert_eq!(pca::relevant_words(&sample).len(), sample.words.len(), "{posts:?}");
    }
}
