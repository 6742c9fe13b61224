//! What the driver asks of the dataflow.

use std::rc::Rc;
use std::sync::Arc;

use super::KeptThesaurus;
use crate::Result;
use crate::balance::share_out;
use crate::cluster::Shape;
use crate::corpus::instances::{TargetRows, Targets};
use crate::corpus::sampling::Draw;
use crate::corpus::{LiveSegment, Since};
use crate::encoder::CachedEncoder;
use crate::graph::Nodes;
use crate::induce::{EdgeScope, Method, Needs, Upkeep};
use crate::label::RowLabeller;
use crate::senses::{Names, Senses};
use crate::store::{Checkpoint, StoredTarget};
use crate::teach::Lesson;

/// The PCA filter looks at this many of a target's posts at most.
const PCA_SAMPLE: usize = 50_000;
/// A method that wants no sample still gets one, to match its senses with earlier ones and to draw them.
const MATCHING_SAMPLE: usize = 1000;

/// How senses are found. It is the same in every epoch.
#[derive(Clone)]
pub struct Analysis {
    /// The method.
    pub method: Arc<dyn Method>,
    /// The evidence to gather: at least what the method needs.
    pub needs: Needs,
    /// A hash of the settings that decide the senses. Senses that were found under others are not kept.
    pub settings_key: u64,
    /// Whether the driver gets that evidence too.
    pub shows_evidence: bool,
    /// What makes vectors, if the method needs them.
    pub encoder: Option<Arc<CachedEncoder>>,
    /// The thesaurus of the state's last commit, if an earlier job has left it. This job leaves its own here.
    pub thesaurus: KeptThesaurus,
}

impl Analysis {
    /// The analysis that gathers just what `method` needs.
    pub fn new(method: Arc<dyn Method>) -> Analysis {
        Analysis {
            needs: method.needs(),
            method,
            settings_key: 0,
            shows_evidence: false,
            encoder: None,
            thesaurus: KeptThesaurus::default(),
        }
    }

    /// A target's senses so far, if they are to be kept for as long as its posts allow.
    pub(super) fn steady<'a>(&self, request: &'a Request, target: usize) -> Option<&'a Arc<Senses>> {
        let senses = request.senses[target].as_ref()?;
        let is_steady = self.method.upkeep() != Upkeep::Refit
            && !self.shows_evidence
            && !request.refit[target]
            && senses.basis.settings == self.settings_key
            && senses.target == request.wave.targets.list[target];
        if is_steady { Some(senses) } else { None }
    }

    pub(super) fn draw(&self) -> Draw {
        let passages = self.needs.vectors.is_some();
        match self.needs {
            Needs { sample: Some(size), .. } => Draw { size, by_word_set: true, passages },
            Needs { graph: Some(graph), .. } if graph.pca => {
                Draw { size: PCA_SAMPLE, by_word_set: false, passages }
            }
            _ => Draw { size: MATCHING_SAMPLE, by_word_set: false, passages },
        }
    }

    /// About how much memory one target with a graph of this many nodes takes in each process, while it is worked on.
    pub fn bytes_per_target(&self, nodes: usize, shape: Shape) -> usize {
        let width = self.encoder.as_ref().map_or(0, |encoder| encoder.model.width());
        // A post has two vectors, and its passage is in the sample, in the fit and on its way to the encoder.
        let vectors = self.needs.vectors.unwrap_or(0) * (2 * width + 1000);
        // Weights take a byte a pair of nodes and distances two. Every worker counts global edges in a byte a pair.
        let pairs = nodes * nodes / 2;
        // Few targets fill the PCA filter's sample, so it counts as half full.
        let sample = self.draw().size.min(PCA_SAMPLE / 2) * 150;
        let at_owner = 3 * pairs + vectors + sample + (1 << 20);
        let is_global = self.needs.graph.is_some_and(|graph| graph.edges == EdgeScope::Global);
        at_owner / shape.processes + if is_global { shape.workers * pairs } else { 0 }
    }
}

/// Targets that are worked on together, numbered from 0. As many make a wave as fit in memory.
#[derive(Default)]
pub struct Wave {
    /// The targets.
    pub targets: Targets,
    /// For each, a hash of all that decides its evidence but the posts. Stored evidence counts only under the same.
    pub evidence_keys: Vec<u64>,
    /// Whether it is kept current through later epochs. If not, operators need keep nothing of it.
    pub standing: bool,
    /// The series that it is part of, if any, and the number that its first target has there.
    pub series: Option<(Rc<Series>, usize)>,
}

impl Wave {
    /// A target's nodes, if they have been chosen beforehand.
    pub(super) fn chosen_nodes(&self, target: usize) -> Option<&Nodes> {
        let (series, first) = self.series.as_ref()?;
        Some(&series.nodes[first + target])
    }

    /// The worker that finds each target's senses, among this many.
    pub(super) fn owners(&self, peers: usize) -> Vec<usize> {
        // Distances take the cube of the nodes.
        let cost =
            |target: usize| self.chosen_nodes(target).map_or(0, |nodes| nodes.words.len() as u64).pow(3) + 1;
        share_out(&Vec::from_iter((0..self.targets.list.len()).map(cost)), peers)
    }

    /// The rows of a segment that have each target, live or not.
    pub(super) fn rows_in(&self, segment: &LiveSegment) -> Result<TargetRows> {
        let (sought, first) = match &self.series {
            Some((series, first)) => (&series.targets, *first),
            None => (&self.targets, 0),
        };
        Ok(TargetRows::new(segment.instances(sought)?, first..first + self.targets.list.len()))
    }
}

/// Targets whose graphs take several waves. Their posts are found, and their nodes chosen, once for all of those.
pub struct Series {
    /// The targets.
    pub targets: Targets,
    /// The nodes of each.
    pub nodes: Vec<Nodes>,
}

/// How far an epoch is to go.
#[derive(Clone, Default)]
pub enum Goal {
    /// Only as far as the nodes of the graphs.
    Nodes,
    /// As far as the evidence.
    Evidence,
    /// As far as the senses.
    #[default]
    Senses,
    /// As far as the labels.
    Labels(Labelling),
}

/// How posts are to be labelled.
#[derive(Clone)]
pub struct Labelling {
    /// What labels the rows.
    pub rows: Arc<RowLabeller>,
    /// The worker that gets this worker's rows.
    pub writer: usize,
    /// Whether the writer has the labels of the last commit, and so needs only what has changed since.
    pub amends_stored: bool,
}

/// What one epoch is to do. All workers get equal requests, but for [`Labelling::writer`].
#[derive(Default)]
pub struct Request {
    /// The targets.
    pub wave: Rc<Wave>,
    /// Whether the last epoch had another wave, all of whose evidence is now to be retracted.
    pub opens_wave: bool,
    /// Each target's senses so far as they were found, whose ids carry over.
    pub senses: Vec<Option<Arc<Senses>>>,
    /// The same as the user has taught them, for each target that has been taught.
    pub taught: Vec<Option<Arc<Senses>>>,
    /// What each target is to be taught.
    pub lessons: Vec<Option<Arc<Lesson>>>,
    /// For each target, whether to find its senses afresh even if its evidence has not changed.
    pub refit: Vec<bool>,
    /// The user's names. A target with a named sense keeps its senses, under a method that can.
    pub names: Rc<Names>,
    /// How far to go.
    pub goal: Goal,
    /// With a state: what its last commit has of each target. An epoch that labels saves the evidence anew.
    pub checkpoint: Option<Rc<Checkpoint>>,
    /// How many of the corpus's commonest words the driver wants to know.
    pub top: Option<usize>,
}

impl Request {
    /// How many targets there are.
    pub(super) fn targets(&self) -> usize {
        self.wave.targets.list.len()
    }

    /// What the last commit has of a target, if its evidence was gathered as it is now.
    pub(super) fn stored(&self, target: usize) -> Option<&StoredTarget> {
        let stored = self.checkpoint.as_ref()?.targets.get(&self.wave.targets.list[target].name)?;
        if stored.evidence_key == self.wave.evidence_keys[target] { Some(stored) } else { None }
    }

    /// The moment up to which the operators have a target's evidence when the epoch starts.
    pub(super) fn since(&self, target: usize) -> Since {
        match (self.opens_wave, self.stored(target)) {
            (false, _) => Since::LastEpoch,
            (true, Some(_)) => Since::Commit,
            (true, None) => Since::Start,
        }
    }

    /// Whether the user has named or taught a target's senses, which must then not be replaced unasked.
    pub(super) fn is_named(&self, target: usize, senses: &Senses) -> bool {
        self.lessons[target].is_some() || self.names.names_any(senses)
    }

    /// How to label, in an epoch that does.
    pub(super) fn labelling(&self) -> Option<&Labelling> {
        match &self.goal {
            Goal::Labels(labelling) => Some(labelling),
            _ => None,
        }
    }

    /// Whether the epoch ends once the nodes are chosen.
    pub(super) fn wants_only_nodes(&self) -> bool {
        matches!(self.goal, Goal::Nodes)
    }

    /// Whether the evidence is to be saved.
    pub(super) fn saves(&self) -> bool {
        self.checkpoint.is_some() && self.labelling().is_some()
    }
}
