//! Has the dataflow gather each target's evidence, and keeps it for many settings to work on.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use hashbrown::HashMap;

use crate::graph::{EgoGraph, Sample};
use crate::induce::refined::Thesaurus;
use crate::induce::{Evidence, Induction, Method, Model, Needs, Settings};
use crate::input::Account;
use crate::text::TextOptions;
use crate::{Job, Result};

/// Instances with their background, and how they are read.
pub struct Corpus {
    pub inputs: Vec<PathBuf>,
    pub text: TextOptions,
    pub workers: usize,
    /// What became of the records, once they have been read.
    pub account: Account,
}

/// One target's [`Evidence`], owned.
#[derive(Clone)]
pub struct Gathered {
    pub graph: Option<EgoGraph>,
    sample: Option<Arc<Sample>>,
    thesaurus: Option<Arc<Thesaurus>>,
}

impl Gathered {
    pub fn evidence(&mut self) -> Evidence<'_> {
        Evidence {
            graph: self.graph.as_mut(),
            sample: self.sample.clone(),
            thesaurus: self.thesaurus.clone(),
        }
    }
}

/// A method that keeps its evidence, and finds nothing.
struct Collector {
    needs: Needs,
    /// By the note of the model that was given for it, as a method is not told its target.
    kept: Mutex<HashMap<String, Gathered>>,
}

impl Method for Collector {
    fn needs(&self) -> Needs {
        self.needs
    }

    fn settings(&self) -> Settings {
        Settings::new()
    }

    fn induce(&self, Evidence { graph, sample, thesaurus }: Evidence<'_>) -> Induction {
        let gathered = Gathered { graph: graph.map(|graph| graph.to_resident()), sample, thesaurus };
        let mut kept = self.kept.lock().expect("no holder panics");
        let note = kept.len().to_string();
        kept.insert(note.clone(), gathered);
        Model::without_senses(note).into()
    }
}

impl Corpus {
    /// The evidence of each target that has posts, by its name.
    pub fn gather(&mut self, needs: Needs) -> Result<HashMap<String, Gathered>> {
        let collector = Arc::new(Collector { needs, kept: Mutex::default() });
        let mut job = Job { method: Some(collector.clone()), ..Job::new(&self.inputs) };
        job.settings.read.target_column = Some("target".into());
        job.settings.text = self.text.clone();
        job.resources.cluster.workers = Some(self.workers);
        let report = job.run()?;
        self.account = report.account;
        let mut kept = collector.kept.lock().expect("no holder panics");
        let senses = report.targets.iter().map(|found| &found.senses);
        Ok(senses
            .filter_map(|senses| {
                Some((senses.target.name.clone(), kept.remove(senses.model.note.as_ref()?)?))
            })
            .collect())
    }
}
