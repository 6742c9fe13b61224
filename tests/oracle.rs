//! The resident dataflow against a literal, sequential reading of Cecchini et al., at every epoch.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use senseflow::cluster::{ClusterOptions, execute};
use senseflow::corpus::{COUNTED, Held, Memory, SegmentBuilder, Shard};
use senseflow::dataflow::{Analysis, Engine, Labelling, Purpose};
use senseflow::induce::{EdgeScope, Evidence, Induction, Method, MethodName, MethodOptions, Needs, Settings};
use senseflow::input::{Identity, Post, Record};
use senseflow::output::RowLabeller;
use senseflow::target::Target;
use senseflow::text::{Filter, TextOptions};

const TARGETS: [&str; 3] = ["qaa", "qaf", "qbd"];
const SIGMA: f64 = 0.8;
/// Distances are whole multiples of one part in this many.
const UNIT: u64 = 60_000;

/// A post's id and text; no text deletes it.
type Change = (String, Option<String>);
type Words = BTreeSet<String>;
type Weights = BTreeMap<(String, String), u64>;
/// Each medoid's cluster.
type Clustering = BTreeMap<String, Words>;

#[derive(Clone, Copy, Debug)]
struct Case {
    workers: usize,
    maxiter: u32,
    edges: EdgeScope,
    max_nodes: usize,
    /// Sizes of the shards' memory that do and do not leave room for segments and intersections.
    memory: usize,
}

fn random_epochs(random: &mut fastrand::Rng) -> Vec<Vec<Change>> {
    let (mut texts, mut epochs) = (Vec::<String>::new(), Vec::new());
    for size in [300, 3, 1, 40, 0, 2, 150, 5] {
        let mut changes = Vec::new();
        for _ in 0..size {
            if !texts.is_empty() && random.u8(..10) < 3 {
                // Some deletions come before their posts.
                changes.push((random.usize(..texts.len() + 5).to_string(), None));
                continue;
            }
            let (topic, length) = (random.usize(..4), random.usize(1..7));
            let words = (0..length).map(|_| {
                let word =
                    if random.bool() { random.usize(..8) } else { 8 + topic * 20 + random.usize(..20) };
                format!("q{}{}", (b'a' + word as u8 / 10) as char, (b'a' + word as u8 % 10) as char)
            });
            let mut text = words.collect::<Vec<_>>().join(" ");
            if !texts.is_empty() && random.u8(..10) == 0 {
                text = texts[random.usize(..texts.len())].clone();
            }
            texts.push(text);
            let repeated = (random.u8(..10) == 0).then(|| random.usize(..texts.len()));
            changes.extend(
                repeated
                    .into_iter()
                    .chain([texts.len() - 1])
                    .map(|id| (id.to_string(), Some(texts[id].clone()))),
            );
        }
        epochs.push(changes);
    }
    epochs
}

fn words_of(text: &str) -> Words {
    text.split(' ').map(str::to_owned).collect()
}

fn ego_graph(texts: &BTreeSet<&String>, target: &str, case: Case) -> (Words, Weights) {
    let posts: Vec<Words> = texts.iter().map(|text| words_of(text)).collect();
    let mut counts = BTreeMap::<&String, i64>::new();
    for word in posts.iter().filter(|post| post.contains(target)).flatten().filter(|word| *word != target) {
        *counts.entry(word).or_default() += 1;
    }
    let mut ranked: Vec<_> = counts.into_iter().map(|(word, count)| (-count, word.clone())).collect();
    ranked.sort();
    let nodes: Words = ranked.into_iter().take(case.max_nodes).map(|(_, word)| word).collect();
    let mut weights = Weights::new();
    for post in posts.iter().filter(|post| case.edges == EdgeScope::Global || post.contains(target)) {
        for a in post.intersection(&nodes) {
            for b in post.intersection(&nodes).filter(|b| *b != a) {
                *weights.entry((a.clone(), b.clone())).or_default() += 1;
            }
        }
    }
    (nodes, weights)
}

fn algorithm_1(nodes: &Words, weights: &Weights, maxiter: u32) -> Clustering {
    let edge = |a: &String, b: &String| weights.get(&(a.clone(), b.clone())).copied().unwrap_or(0);
    let neighbourhood = |a: &String| -> Vec<u64> {
        let own = nodes.iter().map(|b| edge(a, b)).max().unwrap_or(0).max(1);
        nodes.iter().map(|b| if a == b { own } else { edge(a, b) }).collect()
    };
    let multisets: BTreeMap<&String, Vec<u64>> =
        nodes.iter().map(|node| (node, neighbourhood(node))).collect();
    let distance = |a: &String, b: &String| {
        let pairs = || multisets[a].iter().zip(&multisets[b]);
        let union: u64 = pairs().map(|(x, y)| x.max(y)).sum();
        UNIT * (union - pairs().map(|(x, y)| x.min(y)).sum::<u64>()) / union
    };
    let mut order: Vec<&String> = nodes.iter().collect();
    order.sort_by_key(|a| std::cmp::Reverse(nodes.iter().filter(|b| edge(a, b) > 0).count()));
    let mut medoids: Words = order.first().map(|hub| (*hub).clone()).into_iter().collect();
    let mut clustering = Clustering::new();
    for _ in 0..maxiter {
        let mut clusters = Clustering::new();
        for &word in &order {
            let nearest = medoids.iter().map(|medoid| (distance(word, medoid), medoid.clone())).min();
            let medoid = nearest
                .filter(|near| (near.0 as f64) < (SIGMA * UNIT as f64).round())
                .map_or(word.clone(), |near| near.1);
            medoids.insert(medoid.clone());
            clusters.entry(medoid).or_default().insert(word.clone());
        }
        let centre = |words: &Words| {
            words.iter().min_by_key(|a| words.iter().map(|b| distance(a, b)).sum::<u64>()).cloned()
        };
        clustering = clusters.into_values().map(|words| (centre(&words).unwrap(), words)).collect();
        if clustering.keys().eq(&medoids) {
            break;
        }
        medoids = clustering.keys().cloned().collect();
    }
    clustering
}

/// Equation 3: the medoid of the cluster nearest to the post's words.
fn nearest<'a>(post: &Words, clustering: &'a Clustering) -> Option<&'a String> {
    let similarity =
        |words: &Words| post.intersection(words).count() as f64 / post.union(words).count() as f64;
    let overlapping = clustering.iter().filter(|(_, words)| similarity(words) > 0.0);
    overlapping.min_by(|a, b| similarity(b.1).total_cmp(&similarity(a.1))).map(|(medoid, _)| medoid)
}

/// The paper's method, which also notes every graph that it is given.
struct Witness {
    method: Arc<dyn Method>,
    graphs: Mutex<Vec<(Words, Weights)>>,
}

impl Method for Witness {
    fn needs(&self) -> Needs {
        self.method.needs()
    }

    fn settings(&self) -> Settings {
        self.method.settings()
    }

    fn induce(&self, evidence: Evidence<'_>) -> Induction {
        let graph = evidence.graph.as_ref().unwrap();
        let word = |node: u16| graph.nodes().spellings.get(node.into()).to_owned();
        let both_ways = |(a, b, weight): (u16, u16, u32)| {
            [((word(a), word(b)), weight.into()), ((word(b), word(a)), weight.into())]
        };
        let nodes = graph.nodes().spellings.iter().map(str::to_owned).collect();
        self.graphs.lock().unwrap().push((nodes, graph.edges().into_iter().flat_map(both_ways).collect()));
        self.method.induce(evidence)
    }
}

/// Asserts that worker 0's labels and senses are the oracle's, and that every graph that was built is.
fn compare(engine: &Engine<'_>, witness: &Witness, history: &[Vec<Change>], case: Case) {
    let changes = || history.iter().flatten();
    let deleted: BTreeSet<_> =
        changes().filter(|change| change.1.is_none()).map(|change| &change.0).collect();
    let live: BTreeMap<_, _> =
        changes().filter(|c| !deleted.contains(&c.0)).filter_map(|c| Some((&c.0, c.1.as_ref()?))).collect();
    let graphs = TARGETS.map(|target| ego_graph(&live.values().copied().collect(), target, case));
    for built in witness.graphs.lock().unwrap().drain(..) {
        assert!(graphs.contains(&built), "a graph differs at epoch {} of {case:?}", history.len());
    }
    let (mut local, mut csv) = (engine.local(), Vec::new());
    let keep = |rows: &[u8]| {
        csv.extend_from_slice(rows);
        Ok(())
    };
    local.labels.take().unwrap().write(2, keep).unwrap();
    let (mut got, mut expected) = (Vec::new(), Vec::new());
    for row in String::from_utf8(csv).unwrap().lines() {
        let [id, target, sense, _] = row.split(',').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let senses = &local.known[target];
        let at = senses.ids.iter().position(|id| id.to_string() == sense);
        got.push((
            target.to_owned(),
            id.parse::<u32>().unwrap(),
            at.map(|at| senses.model.senses[at].medoids[0].clone()),
        ));
    }
    for (target, (nodes, weights)) in TARGETS.into_iter().zip(&graphs) {
        let clustering = algorithm_1(nodes, weights, case.maxiter);
        let medoids: BTreeSet<_> =
            local.known[target].model.senses.iter().map(|sense| &sense.medoids[0]).collect();
        assert_eq!(medoids, clustering.keys().collect(), "epoch {} of {case:?}", history.len());
        for (id, text) in &live {
            let mut words = words_of(text);
            if words.remove(target) {
                expected.push((
                    target.to_owned(),
                    id.parse().unwrap(),
                    nearest(&words, &clustering).cloned(),
                ));
            }
        }
    }
    expected.sort();
    assert_eq!(got, expected, "epoch {} of {case:?}", history.len());
}

fn check(seed: u64, case: Case) {
    let epochs = random_epochs(&mut fastrand::Rng::with_seed(seed));
    let options = MethodOptions {
        method: Some(MethodName::Aggregative),
        sigma: Some(SIGMA),
        maxiter: Some(case.maxiter),
        max_nodes: Some(case.max_nodes),
        edges: Some(case.edges),
        no_pca: true,
        ..Default::default()
    };
    let witness = Arc::new(Witness { method: options.build().unwrap(), graphs: Mutex::default() });
    let reading = TextOptions { filter: Some(Filter::Stopwords), ..Default::default() }
        .resolve(witness.needs().text)
        .unwrap();
    let memory = Memory::new(case.memory, case.workers, std::env::temp_dir());
    let cluster = ClusterOptions { workers: Some(case.workers), ..Default::default() };
    let (_, session) = execute(&cluster, Vec::new(), move |worker, abort| {
        let (index, purpose) = (
            worker.index(),
            Purpose::Senses(Analysis { method: witness.clone(), in_column: false, top: None }),
        );
        let mut engine = Engine::new(worker, abort, Shard::new(memory.clone(), true), None, &purpose);
        engine.start_wave(Target::parse_all(&TARGETS.map(String::from), &reading)?, false, false);
        let rows = Arc::new(RowLabeller::new(&Default::default(), &Default::default()));
        let mut builder = SegmentBuilder::new(Some(&reading), 5000);
        for (epoch, changes) in epochs.iter().enumerate() {
            let mut full = Vec::new();
            for (id, text) in changes.iter().skip((index + epoch) % case.workers).step_by(case.workers) {
                builder.add(text.as_ref().map_or(Record::Deleted(id), |text| post(id, text)), &mut full);
            }
            full.push(builder.seal());
            full.into_iter().try_for_each(|segment| engine.local().shard.add(Held::fresh(segment)?))?;
            engine.epoch(Some(Labelling { rows: rows.clone(), writer: 0 }))?;
            if index == 0 {
                compare(&engine, &witness, &epochs[..=epoch], case);
            }
        }
        Ok(())
    })
    .unwrap();
    session.finish(&Ok(())).unwrap();
}

fn post<'a>(id: &'a str, text: &'a str) -> Record<'a> {
    let identity = Identity::Id(id);
    Record::Post(Post {
        identity,
        text,
        time: None,
        retweet: false,
        origin: None,
        revision: 0,
        truncated: false,
        target: None,
        extra: &[],
    })
}

#[test]
fn the_dataflow_equals_the_literal_method_at_every_epoch() {
    let mut seed = 0;
    for workers in 1..=4 {
        for maxiter in [1, 3, 50] {
            for edges in [EdgeScope::Global, EdgeScope::Local] {
                seed += 1;
                let (max_nodes, memory) = ([12, 30, 100][seed / 2 % 3], [1 << 30, 40_000, 1 << 30][seed % 3]);
                check(seed as u64, Case { workers, maxiter, edges, max_nodes, memory });
            }
        }
    }
}

#[test]
fn a_copy_counts_once_through_many_small_epochs() {
    let reading = TextOptions::default().resolve(Default::default()).unwrap();
    let memory = Memory::new(1 << 30, 1, std::env::temp_dir());
    let cluster = ClusterOptions { workers: Some(1), ..Default::default() };
    let (_, session) = execute(&cluster, Vec::new(), move |worker, abort| {
        let mut engine =
            Engine::new(worker, abort, Shard::new(memory.clone(), true), None, &Purpose::Graph(1));
        let mut builder = SegmentBuilder::new(Some(&reading), 1 << 20);
        // A large segment, which is searched by its index, and copies of its posts in small ones, which are scanned.
        let old = std::iter::once(0..2000).chain((0..20).map(|part| part * 100..part * 100 + 100));
        for (epoch, texts) in old.chain((0..20).map(|part| 2000 + part * 16..2016 + part * 16)).enumerate() {
            let distinct = texts.end.max(2000);
            texts.for_each(|text| {
                builder.add(post(&format!("{epoch}-{text}"), &text.to_string()), &mut Vec::new())
            });
            engine.local().shard.add(Held::fresh(builder.seal())?)?;
            engine.epoch(None)?;
            assert_eq!(engine.local().shard.count(COUNTED), distinct, "epoch {epoch}");
        }
        Ok(())
    })
    .unwrap();
    session.finish(&Ok(())).unwrap();
}
