//! Writing the co-occurrence graph, or one target's ego graph.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Mutex;

use super::plan::{agreement_on, hash_of};
use super::posts::read_and_settle;
use super::run::{on_workers, run};
use super::source::Source;
use super::{Job, Progress, Report};
use crate::columns::Lists;
use crate::corpus::Shard;
use crate::dataflow::{CorpusEdit, Engine, GraphPlan, GraphRequest, Intake, Workspace, program};
use crate::graph::Context;
use crate::graph::figures::Figures;
use crate::induce::{GraphNeeds, MethodName, MethodOptions, Needs};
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
            edges: if options.figures { Some(Vec::new()) } else { None },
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
        let output = if writes { Some(Output::create(options)?) } else { None };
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
        let progress = self.progress.clone();
        let reports = on_workers(self, agreement, move |worker, abort| {
            let mut output =
                if worker.index() == 0 { output.lock().expect("no holder panics").take() } else { None };
            let workspace = Workspace { memory: memory.clone(), resident: false };
            let intake = Intake { reading: Some(reading.clone()), window, ..Intake::default() };
            let (mut engine, outputs) = Engine::new(worker, abort, workspace, |context, inputs| {
                program::graph(context, inputs, intake)
            });
            let mut report = read_and_settle(&mut engine, &source, GraphRequest::Idle)?;
            if let (0, Some(progress)) = (engine.index(), &progress) {
                progress(Progress::Counting);
            }
            engine.epoch(CorpusEdit::default(), GraphRequest::Words(min_weight))?;
            let words = outputs.words.take().pop().unwrap_or_default();
            if let Some(output) = &mut output {
                words.iter().try_for_each(|(_, posts, word)| output.node(word, posts as u64, None))?;
            }
            let room = engine.share(&memory.scratch())?.into_iter().min().unwrap_or_default();
            let plan =
                Rc::new(GraphPlan::new(&words, engine.live().distinct, min_weight, room, memory.workers()));
            engine.epoch(CorpusEdit::default(), GraphRequest::Deal(plan.clone()))?;
            for pass in 0..plan.passes() {
                let no_posts = CorpusEdit { replacement: Some(Shard::default()), ..CorpusEdit::default() };
                engine.epoch(no_posts, GraphRequest::Pass(plan.clone(), pass))?;
                let mut stripes = outputs.edges.take();
                stripes.sort_by_key(|stripe| stripe.0);
                if let Some(output) = &mut output {
                    stripes.iter().try_for_each(|stripe| output.edges(&stripe.1))?;
                }
            }
            if let Some(output) = output {
                output.finish(&mut report)?;
            }
            Ok(report)
        });
        Ok(reports?.swap_remove(0))
    }

    fn ego_graph(&self, options: &GraphOptions, output: Option<Output>) -> Result<Report> {
        if self.settings.method.refined.encoder.is_some() {
            return Err(Error::Usage("a graph has no use for --encoder; leave it out".into()));
        }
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
        let method = given.build()?;
        let distances = method.needs().graph.is_some_and(|own| own.distances);
        let needs = Needs { graph: Some(GraphNeeds { distances, ..graph }), ..method.needs() };
        let (mut report, evidence) =
            run(&Job { method: Some(method), out: None, ..self.clone() }, None, Some(needs))?;
        let Some((mut output, found)) = output.zip(report.targets.first()) else { return Ok(report) };
        if found.posts == 0 {
            return Err(Error::Failed(report.table.trim().to_owned()));
        }
        // The one target is worker 0's.
        let graph = evidence[0].1.graph.as_ref().expect("a graph was asked for");
        let (nodes, edges) = (graph.nodes(), graph.edges());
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
