//! Writing the co-occurrence graph, or one target's ego graph.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::driver::first_report;
use super::ingest::Source;
use super::plan::{agreement_on, hash_of};
use super::posts::settled_report;
use super::{Job, Report};
use crate::columns::Lists;
use crate::corpus::Shard;
use crate::corpus::census::WordCounts;
use crate::dataflow::{Engine, GraphPlan, Purpose};
use crate::graph::figures::Figures;
use crate::graph::{Context, Nodes};
use crate::induce::{Evidence, GraphNeeds, Induction, Method, MethodName, MethodOptions, Needs, Settings};
use crate::output::graph::{GraphFormat, GraphWriter};
use crate::senses::default_name;
use crate::text::Token;
use crate::{Error, Result};

/// What `graph` writes.
#[derive(Clone, Debug, clap::Args)]
pub struct GraphOptions {
    /// The file to write, or - for standard output
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    /// The file's format [default: GraphML if its name ends in .graphml, else CSV]
    #[arg(long)]
    pub format: Option<GraphFormat>,
    /// Leave out edges between words that share fewer distinct posts than this
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..1 << 31))]
    pub min_weight: u32,
    /// Also report the nodes, edges, mean shortest path and clustering coefficient
    #[arg(long)]
    pub figures: bool,
}

/// A graph's file on its way out.
struct Output {
    writer: GraphWriter,
    format: GraphFormat,
    cells: Lists<u8>,
    /// The edges so far, if figures are wanted.
    edges: Option<Vec<(u32, u32)>>,
    bytes: Vec<u8>,
}

impl Output {
    fn create(options: &GraphOptions) -> Result<Output> {
        let format = options.format.unwrap_or(GraphFormat::of(&options.out));
        let writer = GraphWriter::create(&options.out, format)?;
        Ok(Output {
            writer,
            format,
            cells: Lists::default(),
            edges: options.figures.then(Vec::new),
            bytes: Vec::new(),
        })
    }

    fn node(&mut self, word: &str, posts: u64, sense: Option<(u32, &str)>) -> Result<()> {
        self.format.cell(word, &mut self.cells.values);
        self.cells.close();
        self.writer.node(word, posts, sense)
    }

    fn edges(&mut self, edges: &[[u32; 3]]) -> Result<()> {
        self.bytes.clear();
        for &[source, target, weight] in edges {
            self.format.edge(
                self.cells.get(source as usize),
                self.cells.get(target as usize),
                weight.into(),
                &mut self.bytes,
            );
        }
        self.edges.iter_mut().for_each(|all| all.extend(edges.iter().map(|edge| (edge[0], edge[1]))));
        self.writer.write_encoded(&self.bytes)
    }

    fn finish(self, report: &mut Report) -> Result<()> {
        report.table =
            self.edges.map_or(String::new(), |edges| format!("{}\n", Figures::of(self.cells.len(), &edges)));
        self.writer.finish()
    }
}

impl Job {
    /// Writes the ego graph of the settings' one target, or the whole graph if they have none.
    /// The report's table holds the figures, if they were asked for.
    pub fn graph(&self, options: &GraphOptions) -> Result<Report> {
        let writes = self.resources.cluster.shape()?.process == 0;
        let output = writes.then(|| Output::create(options)).transpose()?;
        match self.settings.targets.target.len() {
            0 => self.whole_graph(options, output),
            1 => self.ego_graph(options, output),
            _ => Err(Error::Usage("a graph is of one --target, or of the whole corpus".into())),
        }
    }

    fn whole_graph(&self, options: &GraphOptions, output: Option<Output>) -> Result<Report> {
        let (shape, settings) = (self.resources.cluster.shape()?, &self.settings);
        let reading = settings.text.resolve(settings.method.build()?.needs().text)?;
        let memory = self.resources.memory(shape, None)?;
        let source = Source::open(
            &Job { out: Some(options.out.clone()), ..self.clone() },
            &settings.read,
            shape,
            None,
        )?;
        let (min_weight, window, output) = (options.min_weight, settings.window, Mutex::new(output));
        let mut agreement = agreement_on(settings);
        agreement.extend([
            source.agreement(),
            ("the graph".into(), format!("--min-weight {min_weight}, words {:x}", hash_of(&reading))),
        ]);
        first_report(self, agreement, move |worker, abort| {
            let mut output =
                if worker.index() == 0 { output.lock().expect("no holder panics").take() } else { None };
            let mut engine = Engine::new(
                worker,
                abort,
                Shard::new(memory.clone(), false),
                window,
                &Purpose::Graph(min_weight),
            );
            let account =
                source.read(&engine, Some(&reading), &HashSet::new(), |sealed| sealed.keep(&engine))?;
            source.show("counting edges".into());
            let mut report = settled_report(&mut engine, &account)?;
            let words = engine.local().commonest.replace(WordCounts::default()).unwrap_or_default();
            if let Some(output) = &mut output {
                words.iter().try_for_each(|(_, posts, word)| output.node(word, posts as u64, None))?;
            }
            let room = engine.share(&memory.scratch())?.into_iter().min().unwrap_or_default();
            let plan = GraphPlan::new(&engine.local(), &words, min_weight, room);
            let passes = plan.passes();
            engine.local().graph_plan = Some(plan);
            for _ in 0..passes {
                engine.epoch(None)?;
                let mut stripes = std::mem::take(&mut engine.local().graph_rows);
                stripes.sort_by_key(|stripe| stripe.0);
                output
                    .iter_mut()
                    .try_for_each(|output| stripes.iter().try_for_each(|stripe| output.edges(&stripe.1)))?;
            }
            output.map(|output| output.finish(&mut report)).transpose()?;
            Ok(report)
        })
    }

    fn ego_graph(&self, options: &GraphOptions, output: Option<Output>) -> Result<Report> {
        // The default method draws its own small graph, so the options of the ego graph are not for it.
        let mut given = self.settings.method.clone();
        let mut shape = given.clone();
        if given.name() == MethodName::Refined {
            let (edges, depth, max_nodes) = (given.edges.take(), given.depth.take(), given.max_nodes.take());
            given.no_pca = false;
            shape = MethodOptions {
                method: Some(MethodName::Aggregative),
                no_pca: true,
                edges,
                depth,
                max_nodes,
                ..Default::default()
            };
        }
        let graph = shape.build()?.needs().graph.expect("the papers' methods all have one");
        let recorder = Arc::new(Recorder { method: given.build()?, graph, seen: Mutex::default() });
        let mut report = Job { method: Some(recorder.clone()), out: None, ..self.clone() }.run()?;
        let Some((mut output, found)) = output.zip(report.targets.first()) else { return Ok(report) };
        if found.posts == 0 {
            return Err(Error::Failed(report.table.trim().to_owned()));
        }
        let (nodes, edges) = std::mem::take(&mut *recorder.seen.lock().expect("no holder panics"));
        let (senses, mut scores) = (&found.senses, Vec::new());
        for (node, word) in nodes.spellings.iter().enumerate() {
            let alone = Context { tokens: &[Token::new(node, Token::KEPT)], words: &nodes.words };
            let sense = senses.model.label(alone, &mut scores).map(|label| label.sense);
            let named =
                sense.map(|sense| (senses.ids[sense], default_name(&senses.model.senses[sense].words)));
            output.node(word, nodes.counts[node], named.as_ref().map(|(id, name)| (*id, name.as_str())))?;
        }
        let heavy = edges.into_iter().filter(|edge| edge.2 >= options.min_weight);
        output.edges(
            &heavy.map(|(row, column, weight)| [column.into(), row.into(), weight]).collect::<Vec<_>>(),
        )?;
        output.finish(&mut report)?;
        Ok(report)
    }
}

type Seen = (Nodes, Vec<(u16, u16, u32)>);

/// A method that also keeps a copy of its ego graph.
struct Recorder {
    method: Arc<dyn Method>,
    graph: GraphNeeds,
    seen: Mutex<Seen>,
}

impl Method for Recorder {
    fn needs(&self) -> Needs {
        Needs { graph: Some(self.graph), ..self.method.needs() }
    }

    fn settings(&self) -> Settings {
        self.method.settings()
    }

    fn induce(&self, evidence: Evidence<'_>) -> Induction {
        if let Some(graph) = &evidence.graph {
            *self.seen.lock().expect("no holder panics") = (graph.nodes().clone(), graph.edges());
        }
        self.method.induce(evidence)
    }
}
