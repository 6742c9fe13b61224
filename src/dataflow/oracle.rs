//! The resident dataflow against a literal, sequential reading of Cecchini et al., at every epoch.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use crate::Result;
use crate::cluster::{Abort, ClusterOptions, execute};
use crate::corpus::instances::Targets;
use crate::corpus::{COUNTED, LiveSegment, Memory, NO_TIME, Row, Rows, SegmentBuilder};
use crate::dataflow::program::{self, Outputs};
use crate::dataflow::{
    Analysis, CorpusEdit, Engine, Goal, Intake, Labelling, Meter, Request, Wave, Workspace,
};
use crate::graph::pca;
use crate::induce::{EdgeScope, Gathered, MethodName, MethodOptions};
use crate::input::Record;
use crate::label::{Block, LabelRow, RowLabeller, TableSink, TableUpdate};
use crate::senses::Senses;
use crate::target::Target;
use crate::text::{Filter, Reading, TextOptions};
use timely::worker::Worker;

use crate::hosts;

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
    processes: usize,
    /// In each process.
    workers: usize,
    pca: bool,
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

/// The graph of a target. Only `relevant` words may be nodes, if there are any.
fn ego_graph(
    texts: &BTreeSet<&String>,
    target: &str,
    relevant: Option<&Words>,
    case: Case,
) -> (Words, Weights) {
    let posts: Vec<Words> = texts.iter().map(|text| words_of(text)).collect();
    let mut counts = BTreeMap::<&String, i64>::new();
    for word in posts.iter().filter(|post| post.contains(target)).flatten().filter(|word| *word != target) {
        *counts.entry(word).or_default() += 1;
    }
    counts.retain(|word, _| relevant.is_none_or(|relevant| relevant.contains(*word)));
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

/// One worker's dataflow with a standing wave, driven as `watch` drives it.
struct Resident<'w> {
    engine: Engine<'w, Rc<Request>>,
    outputs: Outputs,
    wave: Rc<Wave>,
    senses: Vec<Option<Arc<Senses>>>,
    reading: Reading,
    epochs: usize,
}

impl<'w> Resident<'w> {
    fn new(
        worker: &'w mut Worker,
        abort: &Abort,
        memory: &Arc<Memory>,
        targets: &[String],
        case: Case,
    ) -> Resident<'w> {
        let options = MethodOptions {
            method: Some(MethodName::Aggregative),
            sigma: Some(SIGMA),
            maxiter: Some(case.maxiter),
            max_nodes: Some(case.max_nodes),
            edges: Some(case.edges),
            no_pca: !case.pca,
            ..Default::default()
        };
        let analysis = Analysis { shows_evidence: true, ..Analysis::new(options.build().unwrap()) };
        let text = TextOptions { filter: Some(Filter::Stopwords), ..Default::default() };
        let reading = text.resolve(analysis.needs.text).unwrap();
        let workspace = Workspace { memory: memory.clone(), resident: true };
        let (engine, outputs) = Engine::new(worker, abort, workspace, |context, inputs| {
            let intake = Intake { reading: Some(reading.clone()), ..Intake::default() };
            program::senses(context, inputs, intake, &analysis, None)
        });
        let list = Target::parse_all(targets, &reading).unwrap();
        let (senses, evidence_keys) = (vec![None; list.len()], vec![0; list.len()]);
        let wave = Wave { targets: Targets::new(list, false), evidence_keys, standing: true, series: None };
        Resident { engine, outputs, wave: wave.into(), senses, reading, epochs: 0 }
    }

    /// Runs one epoch on this worker's share of `changes`, in segments of `segment_rows`.
    fn epoch(&mut self, changes: &[Change], segment_rows: usize, goal: Goal) -> Result<()> {
        let (index, peers) = (self.engine.index(), self.engine.peers());
        let ours: Vec<&Change> = changes.iter().skip((index + self.epochs) % peers).step_by(peers).collect();
        let (mut builder, mut segments) = (SegmentBuilder::new(Some(&self.reading), 1 << 30), Vec::new());
        for changes in ours.chunks(segment_rows) {
            let mut rows = Rows::default();
            for (id, text) in changes {
                let mut unused = String::new();
                let notice = Row::of(Record::Deleted(id), &mut unused);
                rows.push(text.as_ref().map_or(notice, |text| Row {
                    flags: 0,
                    text,
                    time: NO_TIME,
                    ..notice
                }));
            }
            builder.add(&rows);
            segments.push(LiveSegment::fresh(builder.seal())?);
        }
        let request = Request {
            wave: self.wave.clone(),
            opens_wave: self.epochs == 0,
            senses: self.senses.clone(),
            refit: vec![false; self.senses.len()],
            lessons: vec![None; self.senses.len()],
            taught: vec![None; self.senses.len()],
            goal,
            ..Request::default()
        };
        self.engine.close_batch();
        self.engine.epoch(CorpusEdit { segments, settle: true, replacement: None }, request.into())?;
        for found in self.outputs.senses.take() {
            self.senses[found.target] = Some(found.senses.clone());
        }
        self.epochs += 1;
        Ok(())
    }
}

/// Runs `work` on the case's workers. Each process is played by a thread, and they meet over loopback.
fn on_cluster(
    case: Case,
    work: impl Fn(&mut Worker, &Abort, &Arc<Memory>) -> Result<()> + Clone + Send + Sync + 'static,
) {
    let folder = tempfile::tempdir().unwrap();
    let (hosts, secret) = (folder.path().join("hosts"), folder.path().join("secret"));
    std::fs::write(&hosts, hosts::free_addresses(case.processes).join("\n")).unwrap();
    std::fs::write(&secret, "a secret for these tests only").unwrap();
    std::thread::scope(|scope| {
        for process in 0..case.processes {
            let mut cluster = ClusterOptions { workers: Some(case.workers), ..Default::default() };
            if case.processes > 1 {
                (cluster.hosts, cluster.secret_file, cluster.process) =
                    (Some(hosts.clone()), Some(secret.clone()), Some(process));
            }
            let (work, memory) = (work.clone(), Memory::new(case.memory, case.workers, std::env::temp_dir()));
            scope.spawn(move || {
                let (_, session) =
                    execute(&cluster, Vec::new(), move |worker, abort| work(worker, abort, &memory)).unwrap();
                session.finish(&Ok(())).unwrap();
            });
        }
    });
}

/// What a target's owner has gathered: its graph, the words of each sampled post, and those that PCA keeps.
type Seen = ((Words, Weights), Vec<Words>, Words);

fn seen(Gathered { graph, sample, .. }: &Gathered) -> Seen {
    let graph = graph.as_ref().unwrap();
    let word = |node: u16| graph.nodes().spellings.get(node.into()).to_owned();
    let both_ways = |(a, b, weight): (u16, u16, u32)| {
        [((word(a), word(b)), weight.into()), ((word(b), word(a)), weight.into())]
    };
    let nodes = graph.nodes().spellings.iter().map(str::to_owned).collect();
    let posts = sample
        .posts
        .iter()
        .map(|post| post.iter().map(|token| sample.spellings.get(token.index()).to_owned()).collect());
    let relevant = pca::relevant_words(sample);
    let relevant =
        sample.words.iter().zip(sample.spellings.iter()).filter(|(word, _)| relevant.contains(*word));
    (
        (nodes, graph.edges().into_iter().flat_map(both_ways).collect()),
        posts.collect(),
        relevant.map(|word| word.1.to_owned()).collect(),
    )
}

/// Each row's id and sense.
struct Labels(Vec<(u32, u32)>);

impl TableSink for Labels {
    fn block(&mut self, block: &Block, _: Option<usize>) -> Result<()> {
        self.0.extend(
            (0..block.len())
                .map(|row| block.row("", row))
                .map(|row| (row.id.parse::<u32>().unwrap(), row.sense)),
        );
        Ok(())
    }

    fn follows_changes(&self) -> bool {
        false
    }

    fn change(&mut self, _: Option<LabelRow<'_>>, _: Option<LabelRow<'_>>) -> Result<()> {
        unreachable!("it follows none")
    }
}

/// Asserts at worker 0 that the samples, the graphs, the medoids and the labels are the oracle's.
fn compare(resident: &Resident<'_>, evidence: &BTreeMap<usize, Seen>, history: &[Vec<Change>], case: Case) {
    let changes = || history.iter().flatten();
    let deleted: BTreeSet<_> =
        changes().filter(|change| change.1.is_none()).map(|change| &change.0).collect();
    let live: BTreeMap<_, _> =
        changes().filter(|c| !deleted.contains(&c.0)).filter_map(|c| Some((&c.0, c.1.as_ref()?))).collect();
    let (texts, runs): (BTreeSet<&String>, _) =
        (live.values().copied().collect(), resident.outputs.labels.take().pop().unwrap());
    let place = format!("epoch {} of {case:?}", history.len());
    for (number, target) in TARGETS.into_iter().enumerate() {
        let (graph, sample, relevant) = &evidence[&number];
        let (mut sample, mut posts): (_, Vec<Words>) =
            (sample.clone(), texts.iter().map(|text| words_of(text)).collect());
        posts.retain(|post| post.contains(target));
        posts.sort();
        sample.sort();
        assert_eq!(sample, posts, "{place}");
        // The filter itself is held to a dense power iteration beside its code.
        let (nodes, weights) = ego_graph(&texts, target, Some(relevant).filter(|_| case.pca), case);
        let clustering = algorithm_1(&nodes, &weights, case.maxiter);
        assert_eq!(*graph, (nodes, weights), "{place}");
        let senses = resident.senses[number].as_ref().unwrap();
        let medoids: BTreeSet<_> = senses.model.senses.iter().map(|sense| &sense.medoids[0]).collect();
        assert_eq!(medoids, clustering.keys().collect(), "{place}");

        let ((added, removed), mut labels) = (runs.of(number).unwrap(), Labels(Vec::new()));
        let update = TableUpdate { target, added, removed, amends: false, compares_all: false };
        update.apply(std::iter::empty(), &mut labels).unwrap();
        let medoid = |sense| {
            senses.ids.iter().position(|id| *id == sense).map(|at| &senses.model.senses[at].medoids[0])
        };
        let got: Vec<_> = labels.0.into_iter().map(|(id, sense)| (id, medoid(sense))).collect();
        let mut expected = Vec::new();
        for (id, text) in &live {
            let mut words = words_of(text);
            if words.remove(target) {
                expected.push((id.parse().unwrap(), nearest(&words, &clustering)));
            }
        }
        expected.sort();
        assert_eq!(got, expected, "{place}");
    }
}

fn check(seed: u64, case: Case) {
    let epochs = random_epochs(&mut fastrand::Rng::with_seed(seed));
    on_cluster(case, move |worker, abort, memory| {
        let mut resident = Resident::new(worker, abort, memory, &TARGETS.map(String::from), case);
        let rows = Arc::new(RowLabeller::new(Default::default(), &Default::default()));
        let mut evidence = BTreeMap::new();
        for (epoch, changes) in epochs.iter().enumerate() {
            resident.epoch(
                changes,
                60,
                Goal::Labels(Labelling { rows: rows.clone(), writer: 0, amends_stored: false }),
            )?;
            let ours: Vec<_> = resident
                .outputs
                .evidence
                .take()
                .iter()
                .map(|(target, found)| (*target, seen(found)))
                .collect();
            evidence.extend(resident.engine.report(&ours)?.concat());
            if resident.engine.index() == 0 {
                compare(&resident, &evidence, &epochs[..=epoch], case);
            }
        }
        Ok(())
    });
}

const PLAIN: Case = Case {
    processes: 1,
    workers: 1,
    pca: false,
    maxiter: 50,
    edges: EdgeScope::Global,
    max_nodes: 30,
    memory: 1 << 30,
};

#[test]
fn the_dataflow_equals_the_literal_method_at_every_epoch() {
    let mut random = fastrand::Rng::with_seed(1);
    for max_nodes in [12, 30, 100] {
        for memory in [1 << 30, 40_000] {
            for maxiter in [1, 3, 50] {
                for edges in [EdgeScope::Global, EdgeScope::Local] {
                    for pca in [false, true] {
                        let workers = random.usize(1..=4);
                        check(
                            random.u64(..),
                            Case { workers, pca, maxiter, edges, max_nodes, memory, ..PLAIN },
                        );
                    }
                }
            }
        }
    }
}

#[test]
fn it_does_so_over_two_processes() {
    check(7, Case { processes: 2, workers: 2, ..PLAIN });
}

/// Posts on 40 subjects with 200 words each. One in twenty has its subject's target.
fn posts_on_subjects(random: &mut fastrand::Rng, ids: std::ops::Range<usize>) -> Vec<Change> {
    let post = |id: usize| {
        let subject = random.usize(..40);
        let mut words: Vec<String> = (0..8)
            .map(|_| format!("w{subject}x{}", random.usize(..200) * random.usize(..200) / 200))
            .collect();
        if random.u8(..20) == 0 {
            words.push(format!("target{subject}"));
        }
        (id.to_string(), Some(words.join(" ")))
    };
    ids.map(post).collect()
}

#[test]
fn a_hundred_new_posts_touch_a_small_share_of_the_work() {
    let mut random = fastrand::Rng::with_seed(3);
    let epochs = [posts_on_subjects(&mut random, 0..40_000), posts_on_subjects(&mut random, 40_000..40_100)];
    let targets: Vec<String> = (0..40).map(|subject| format!("target{subject}")).collect();
    for processes in [1, 2] {
        let (epochs, targets) = (epochs.clone(), targets.clone());
        let case = Case { processes, edges: EdgeScope::Local, max_nodes: 5000, ..PLAIN };
        on_cluster(case, move |worker, abort, memory| {
            let (mut resident, mut work) = (Resident::new(worker, abort, memory, &targets, case), Vec::new());
            for changes in &epochs {
                resident.epoch(changes, 10_000, Goal::Senses)?;
                let ours = std::mem::take(&mut *resident.engine.meter());
                work.push(Meter::sum(&resident.engine.share(&ours)?));
            }
            // Posts whose words are counted, posts whose pairs are, nodes whose distances are, and passes of the loop.
            for (stage, most) in [("nodes", 0.01), ("edges", 0.15), ("distances", 0.02), ("medoids", 0.2)] {
                let share = work[1].0[stage].items as f64 / work[0].0[stage].items as f64;
                assert!(
                    share > 0.0 && share < most,
                    "{stage} did {share:.3} of its first work on {processes} processes"
                );
            }
            Ok(())
        });
    }
}

#[test]
fn a_copy_counts_once_through_many_small_epochs() {
    on_cluster(PLAIN, |worker, abort, memory| {
        let mut resident = Resident::new(worker, abort, memory, &[], PLAIN);
        // A large segment, which is searched by its index, and copies of its posts in small ones, which are scanned.
        let old = std::iter::once(0..2000).chain((0..20).map(|part| part * 100..part * 100 + 100));
        for (epoch, texts) in old.chain((0..20).map(|part| 2000 + part * 16..2016 + part * 16)).enumerate() {
            let distinct = texts.end.max(2000);
            let posts: Vec<Change> =
                texts.map(|text| (format!("{epoch}-{text}"), Some(text.to_string()))).collect();
            resident.epoch(&posts, usize::MAX, Goal::Senses)?;
            assert_eq!(resident.engine.live().shard.count(COUNTED), distinct, "epoch {epoch}");
        }
        Ok(())
    });
}
