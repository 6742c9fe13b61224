//! What a driver knows of the targets between epochs, and the requests that it makes of that.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use super::plan::Plan;
use crate::dataflow::program::Outputs;
use crate::dataflow::{Goal, Request, Wave};
use crate::induce::Upkeep;
use crate::senses::matching::Event;
use crate::senses::{Names, Senses};
use crate::store::Checkpoint;
use crate::target::Target;
use crate::teach::Lessons;

/// It is the same at every worker.
pub struct Known {
    /// The targets that the dataflow has evidence of.
    pub wave: Rc<Wave>,
    /// The latest senses of every target that there has been, by name.
    pub senses: BTreeMap<String, Arc<Senses>>,
    /// What the targets are to be taught.
    pub lessons: Lessons,
    /// The names that senses had at the last commit, taught ones included.
    pub committed_names: Names,
    /// The targets whose senses are not those of the last commit.
    pub uncommitted: BTreeSet<String>,
    /// What has happened to the senses since the last commit.
    pub events: Vec<Event>,
    /// With a state, what the last commit has of each target.
    pub checkpoint: Option<Rc<Checkpoint>>,
    /// The user's names for senses.
    pub names: Rc<Names>,
    /// The targets that `--refit` has been applied to, or none if it was not given.
    refitted: Option<BTreeSet<String>>,
    /// Whether the method's senses always follow the evidence.
    always_refits: bool,
    /// When this worker last had a target's medoids.
    pub clustered_at: Option<Instant>,
}

impl Known {
    pub fn new(plan: &Plan) -> Known {
        let stored_names = plan.state.as_ref().map(|state| state.store().manifest.names.clone());
        Known {
            lessons: plan.teaching.lessons.clone(),
            committed_names: stored_names
                .unwrap_or_default()
                .in_force(plan.previous.values().map(|senses| &**senses)),
            wave: Rc::default(),
            senses: plan.previous.clone(),
            uncommitted: BTreeSet::new(),
            events: Vec::new(),
            checkpoint: plan.state.as_ref().map(|state| Rc::new(state.checkpoint.clone())),
            names: Rc::new(plan.names.clone()),
            refitted: if plan.refit { Some(BTreeSet::new()) } else { None },
            always_refits: plan.analysis.method.upkeep() == Upkeep::Refit,
            clustered_at: None,
        }
    }

    /// The request that takes the current wave as far as `goal`.
    pub fn request(&self, goal: Goal) -> Request {
        let targets = &self.wave.targets.list;
        let found_and_taught = |target: &Target| match self.senses.get(&target.name) {
            Some(senses) if senses.taught.is_some() => {
                (Some(Arc::new(senses.untaught())), Some(senses.clone()))
            }
            senses => (senses.cloned(), None),
        };
        let (senses, taught) = targets.iter().map(found_and_taught).unzip();
        Request {
            wave: self.wave.clone(),
            opens_wave: false,
            senses,
            taught,
            lessons: targets.iter().map(|target| self.lessons.of(&target.name).cloned()).collect(),
            refit: vec![false; targets.len()],
            names: self.names.clone(),
            goal,
            checkpoint: self.checkpoint.clone(),
            top: None,
        }
    }

    /// Makes `wave` the current one, and returns the request that starts on it.
    pub fn open(&mut self, wave: Wave, goal: Goal) -> Request {
        self.wave = Rc::new(wave);
        let mut refit = Vec::new();
        for target in &self.wave.targets.list {
            let is_asked_for = !matches!(goal, Goal::Nodes)
                && self.refitted.as_mut().is_some_and(|done| done.insert(target.name.clone()));
            // The evidence starts from the last commit, so senses that were found after it may not go with it.
            refit.push(is_asked_for || (self.always_refits && self.uncommitted.contains(&target.name)));
        }
        Request { opens_wave: true, refit, ..self.request(goal) }
    }

    /// The user's `names`, with those that teaching has given.
    pub fn all_names(&self, names: &Names) -> Names {
        names.in_force(self.senses.values().map(|senses| &**senses))
    }

    /// Takes the senses that the last epoch has found.
    pub fn learn(&mut self, outputs: &Outputs) {
        let mut news = outputs.senses.take();
        news.sort_by_key(|found| found.target);
        for found in news {
            self.uncommitted.insert(found.senses.target.name.clone());
            self.senses.insert(found.senses.target.name.clone(), found.senses.clone());
            self.events.extend(found.events.iter().cloned());
        }
        self.clustered_at = outputs.clustered.take().pop().or(self.clustered_at);
    }
}
