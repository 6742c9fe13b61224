//! The whole computation, and the two shorter ones that start as it does.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use timely::dataflow::operators::Concat;
use timely::dataflow::operators::vec::{Filter, Map};

use super::engine::{Corpus, Inputs};
use super::nodes::Chosen;
use super::{
    Analysis, Context, FirstLabels, Found, GraphRequest, GraphRows, Intake, Request, Saved, Sink, Tallied,
};
use super::{
    checkpoint, distances, edges, evidence, first_labels, graphs, instances, labels, live, medoids, nodes,
    read, samples, senses, teaching, thesaurus, vectors, vocabulary, whole_graph,
};
use crate::corpus::census::WordCounts;
use crate::graph::Nodes;
use crate::induce::Gathered;
use crate::label::Runs;

/// What [`senses`] gives the driver of each worker.
pub struct Outputs {
    /// The commonest words, in an epoch that asks for them.
    pub commonest: Sink<Rc<WordCounts>>,
    /// The nodes of this worker's targets, in an epoch that asks for nothing else.
    pub nodes: Sink<(usize, Nodes)>,
    /// The evidence of this worker's targets, if the analysis is to show it.
    pub evidence: Sink<(usize, Gathered)>,
    /// When each of this worker's targets had its medoids.
    pub clustered: Sink<Instant>,
    /// The senses that changed, of all targets.
    pub senses: Sink<Arc<Found>>,
    /// At a writer, the labels.
    pub labels: Sink<Runs>,
    /// At worker 0, what each target's labels add up to.
    pub findings: Sink<Tallied>,
    /// Where the evidence of this worker's targets was saved.
    pub saved: Sink<Saved>,
}

/// Finds the senses of the requested targets, labels their posts, and keeps both current as posts come and go.
pub fn senses<'s>(
    context: &Context<'s>,
    inputs: Inputs<'s, Rc<Request>>,
    intake: Intake,
    analysis: &Analysis,
    first_labels: Option<FirstLabels>,
) -> (Corpus, Outputs) {
    let Inputs { chunks, edits, requests, labellers } = inputs;
    let stored = checkpoint::restore(context, requests.clone());

    let rows = read::parse(context, chunks, &intake);
    let posts = read::tokenise(context, rows.clone(), &intake);
    let live = live::posts(context, posts.segments, edits, intake.window);
    let instances = instances::find(context, live.posts.clone(), requests);

    let samples = samples::draw(context, &instances, stored.samples, analysis.draw());
    let Chosen { nodes, word_counts, only_nodes } =
        nodes::choose(context, &instances, &samples, stored.word_counts, analysis);
    let edges = edges::count(context, &instances, &nodes, &stored.graphs, analysis);
    let graphs = graphs::sum(context, &instances, nodes, edges, stored.graphs);
    let distances = distances::maintain(context, &instances, &graphs, analysis);

    let (evidence, kept) =
        evidence::of_changed_targets(context, &instances, &samples, &graphs, distances, analysis);
    let evidence = thesaurus::add(context, &instances, evidence, analysis);
    let evidence = vectors::add(context, evidence, analysis);
    let (spaces, fits) = senses::start(context, &instances, evidence.clone(), analysis);
    let medoids = medoids::find(context, spaces);
    let found = senses::finish(context, &instances, fits, medoids.clone(), &samples, analysis).concat(kept);
    let reading = intake.reading.clone().expect("senses are found in tokenised posts");
    let senses = teaching::apply(context, &instances, found, evidence.clone(), &samples, reading, analysis);
    let (labels, findings, tallies) = labels::assign(context, &instances, &senses, &samples);

    if let Some(first_labels) = first_labels {
        first_labels::print(context, rows, labellers, first_labels);
    }
    let shows_evidence = analysis.shows_evidence;
    let outputs = Outputs {
        commonest: context.sink(vocabulary::for_top(context, &instances)),
        nodes: context.sink(only_nodes),
        evidence: context.sink(evidence.filter(move |_| shows_evidence)),
        clustered: context.sink(medoids.map(|_| Instant::now())),
        senses: context.sink(senses),
        labels: context.sink(labels),
        findings: context.sink(findings),
        saved: context.sink(checkpoint::save(context, &instances, samples, word_counts, graphs, tallies)),
    };
    (Corpus::new(context, posts.accounts, live), outputs)
}

/// What [`graph`] gives the driver of each worker.
pub struct GraphOutputs {
    /// The graph's words, commonest first, in the epoch that asks for them.
    pub words: Sink<Rc<WordCounts>>,
    /// At worker 0, the edges of a pass, in no order.
    pub edges: Sink<GraphRows>,
}

/// Counts the co-occurrence graph of the whole corpus.
pub fn graph<'s>(
    context: &Context<'s>,
    inputs: Inputs<'s, GraphRequest>,
    intake: Intake,
) -> (Corpus, GraphOutputs) {
    let rows = read::parse(context, inputs.chunks, &intake);
    let posts = read::tokenise(context, rows, &intake);
    let live = live::posts(context, posts.segments, inputs.edits, intake.window);
    let (words, edges) = whole_graph::count(context, live.posts.clone(), inputs.requests);
    let outputs = GraphOutputs { words: context.sink(words), edges: context.sink(edges) };
    (Corpus::new(context, posts.accounts, live), outputs)
}

/// Only settles which posts are live.
pub fn posts<'s>(context: &Context<'s>, inputs: Inputs<'s, ()>, intake: Intake) -> (Corpus, ()) {
    let rows = read::parse(context, inputs.chunks, &intake);
    let posts = read::tokenise(context, rows, &intake);
    let live = live::posts(context, posts.segments, inputs.edits, intake.window);
    (Corpus::new(context, posts.accounts, live), ())
}
