//! The published methods on graphs small enough to work out on paper.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use clap::{Args, FromArgMatches, ValueEnum};

use super::medoids::Space;
use super::*;
use crate::graph::tests::{as_edges, example_one, graph_of, node, nodes_of, random_matrix, sample_of};
use crate::graph::{Distances, EgoGraph, Weights};

fn options(arguments: &str) -> MethodOptions {
    let command = MethodOptions::augment_args(clap::Command::new("test").no_binary_name(true));
    MethodOptions::from_arg_matches(&command.get_matches_from(arguments.split_whitespace())).unwrap()
}

/// The model that a method, given by its command line, makes of a graph.
pub fn induce(arguments: &str, graph: &EgoGraph) -> Model {
    let evidence = Evidence { graph: Some(graph), sample: None, thesaurus: None, vectors: None };
    options(arguments).build().unwrap().induce(evidence).complete()
}

/// Each sense as `head: word word ...`.
pub fn senses(model: &Model) -> Vec<String> {
    let words = |sense: &Sense| sense.words.iter().map(|word| &*word.0).collect::<Vec<_>>().join(" ");
    model.senses.iter().map(|sense| format!("{}: {}", sense.medoids[0], words(sense))).collect()
}

/// A post's sense and scores.
pub fn label(model: &Model, post: &str) -> (Option<usize>, Vec<f32>) {
    let mut scores = vec![9.0];
    let label = model.label(sample_of(&[post]).contexts().next().unwrap(), &mut scores);
    (label.map(|label| label.sense), scores)
}

/// Algorithm 1 as it is listed: each medoid's cluster, and the passes made.
fn listing(
    distances: &Distances,
    ranks: &[u16],
    radius: u16,
    maxiter: u32,
) -> (BTreeMap<usize, Vec<usize>>, u32) {
    let mut order: Vec<usize> = (0..ranks.len()).collect();
    order.sort_by_key(|&word| (u16::MAX - distances.degrees()[word], ranks[word]));
    let (mut medoids, mut passes) = (BTreeSet::from([order[0]]), 0);
    loop {
        let mut clusters = BTreeMap::<usize, Vec<usize>>::new();
        for &word in &order {
            let near = medoids.iter().copied().filter(|&medoid| distances.get(word, medoid) < radius);
            let medoid =
                near.min_by_key(|&medoid| (distances.get(word, medoid), ranks[medoid])).unwrap_or(word);
            medoids.insert(medoid);
            clusters.entry(medoid).or_default().push(word);
        }
        let recentre = |mut words: Vec<usize>| {
            words.sort_unstable();
            let sum = |word| words.iter().map(|&other| u32::from(distances.get(word, other))).sum::<u32>();
            (*words.iter().min_by_key(|&&word| (sum(word), ranks[word])).unwrap(), words)
        };
        let clusters: BTreeMap<_, _> = clusters.into_values().map(recentre).collect();
        passes += 1;
        if clusters.keys().eq(&medoids) || passes == maxiter {
            return (clusters, passes);
        }
        medoids = clusters.into_keys().collect();
    }
}

#[test]
fn the_medoid_loop_equals_the_listing() {
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..300 {
        let nodes = random.usize(1..120);
        let matrix =
            random_matrix(&mut random, nodes, [0.02, 0.05, 0.2, 0.9][round % 4], [0, 3, 12][round % 3]);
        let distances = Arc::new(Distances::of(&Weights::sum(nodes, as_edges(&matrix, true))));
        let mut ranks: Vec<u16> = (0..nodes as u16).collect();
        random.shuffle(&mut ranks);
        let (percent, maxiter) = (random.u16(60..=100), [1, 3, 50][random.usize(..3)]);
        let found =
            Space::over(distances.clone(), ranks.clone(), f64::from(percent) / 100.0, maxiter).cluster();
        let members = |index| (0..nodes).filter(|&node| found.members[node] == index).collect();
        let clusters = found.medoids.iter().zip(0..).map(|(&medoid, index)| (medoid.into(), members(index)));
        assert_eq!((clusters.collect(), found.passes), listing(&distances, &ranks, percent * 600, maxiter));
    }
}

#[test]
fn aggregative_on_the_papers_example() {
    // The hub, face, is 5/11 from food and from internet, 9/11 from italy and 4/5 from home.
    let model = induce("--method aggregative --sigma 0.8", &example_one());
    assert_eq!(senses(&model), ["face: face internet food", "italy: italy", "home: home"]);
    assert_eq!(label(&model, "food face home pasta"), (Some(0), vec![2.0 / 5.0, 0.0, 1.0 / 4.0]));
    assert_eq!(label(&model, "italy home").0, Some(2), "a tie goes by the medoid's spelling");
    assert_eq!(label(&model, "pasta"), (None, vec![0.0; 3]));
    assert_eq!(
        model.explain(sample_of(&["food home face"]).contexts().next().unwrap(), 0),
        [(0, 1.0), (2, 1.0)]
    );
    let whole = induce("--method aggregative", &example_one());
    assert!(whole.senses.len() == 1 && whole.note.unwrap().contains("--sigma"));
}

/// Two triangles, and `fast` hanging between them by edges of these weights.
fn two_triangles(to_car: i32, to_cat: i32) -> EgoGraph {
    graph_of(
        &[("car", 9), ("engine", 8), ("road", 7), ("cat", 9), ("jungle", 5), ("prey", 4), ("fast", 2)],
        &[
            ("car", "engine", 6),
            ("car", "road", 5),
            ("engine", "road", 4),
            ("cat", "jungle", 4),
            ("cat", "prey", 3),
            ("jungle", "prey", 3),
            ("fast", "car", to_car),
            ("fast", "cat", to_cat),
        ],
    )
}

#[test]
fn chinese_whispers_parts_two_triangles_under_any_seed() {
    for seed in 0..20 {
        let model = induce(&format!("--method chinese-whispers --seed {seed}"), &two_triangles(1, 2));
        assert_eq!(senses(&model), ["car: car engine road", "cat: cat jungle prey fast"]);
    }
}

#[test]
fn the_seed_settles_what_the_graph_leaves_open() {
    let run =
        |seed| senses(&induce(&format!("--method chinese-whispers --seed {seed}"), &two_triangles(1, 1)));
    assert_eq!(run(3), run(3));
    assert!((0..20).any(|seed| run(seed) != run(3)));
}

#[test]
fn maxmax_shares_a_word_only_when_its_strongest_edges_tie() {
    let hard = induce("--method maxmax", &two_triangles(1, 2));
    assert_eq!(senses(&hard), ["car: car engine road", "cat: cat jungle prey fast"]);
    let soft = induce("--method maxmax", &two_triangles(1, 1));
    assert_eq!(senses(&soft), ["car: car engine road fast", "cat: cat jungle prey fast"]);
    assert_eq!(label(&soft, "fast prey"), (Some(1), vec![1.0 / 5.0, 2.0 / 4.0]));
    assert_eq!(bincode::deserialize::<Model>(&bincode::serialize(&soft).unwrap()).unwrap(), soft);
}

#[test]
fn scores_are_the_sums_of_the_words_votes() {
    let mut random = fastrand::Rng::with_seed(2);
    let spellings: Vec<String> = (0..400).map(|number| format!("w{number}")).collect();
    let nodes = nodes_of(spellings[..300].iter().map(|spelling| (&**spelling, 1)));
    let group = |head: u16| {
        let members = (0..300).filter(|&node| node == head || random.u8(..20) == 0);
        groups::Group {
            head,
            members: members.map(|node| (node, 1.0 / f32::from(1_u8 << (node % 3)))).collect(),
        }
    };
    let groups: Vec<_> = (0..30).map(group).collect();
    let model = groups::model(&nodes, groups.clone(), votes::Rule::Sum, "");
    for _ in 0..300 {
        let post: Vec<&str> = (0..random.usize(..40)).map(|_| &*spellings[random.usize(..400)]).collect();
        let sum = |sense: &Sense| -> f32 {
            let members = groups[node(&nodes, &sense.medoids[0])].members.iter();
            members
                .filter(|member| post.contains(&nodes.spellings.get(member.0.into())))
                .map(|member| member.1)
                .sum()
        };
        let expected: Vec<f32> = model.senses.iter().map(sum).collect();
        let (sense, scores) = label(&model, &post.join(" "));
        assert_eq!(scores, expected);
        assert_eq!(sense.map_or(0.0, |sense| scores[sense]), expected.into_iter().fold(0.0, f32::max));
    }
}

#[test]
fn an_empty_graph_gives_no_senses_and_says_why() {
    for method in &MethodName::value_variants()[1..] {
        let model = induce(&format!("--method {method}"), &EgoGraph::default());
        assert!(model.senses.is_empty() && model.note.is_some(), "{method}");
        assert_eq!(label(&model, "word"), (None, Vec::new()));
    }
}

#[test]
fn settings_are_options_that_give_the_same_method() {
    for method in &MethodName::value_variants()[1..] {
        let settings = options(&format!("--method {method}")).build().unwrap().settings();
        let mut spelt: MethodOptions = serde_json::from_value(settings.clone().into()).unwrap();
        assert_eq!(spelt.given().len(), settings.values().filter(|value| **value != false).count());
        spelt.method = Some(*method);
        assert_eq!(spelt.build().unwrap().settings(), settings);
    }
}

#[test]
fn wrong_options_are_refused_by_name() {
    for (arguments, message) in [
        (
            "--method hyperlex --sigma 0.9",
            "no --sigma; leave it out, or give --method refined or aggregative",
        ),
        ("--no-pca", "refined has no --no-pca"),
        ("--method maxmax --senses 2", "give --method refined"),
        ("--method aggregative --sigma NaN", "--sigma must be from 0.0001 to 1"),
        ("--max-nodes 20001", "--max-nodes must be from 1 to 20000"),
        ("--method aggregative --maxiter 0", "--maxiter must be"),
        ("--method pagerank --hubs 5 --min-hub-frequency 0.1", "give one of them"),
    ] {
        let error = options(arguments).build().err().expect(arguments).to_string();
        assert!(error.contains(message), "{arguments}: {error}");
    }
}
