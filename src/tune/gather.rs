//! Runs the dataflow once to gather each target's evidence, on which many settings are then tried.

use std::path::PathBuf;
use std::sync::Arc;

use hashbrown::HashMap;

use crate::induce::{Gathered, Method};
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

impl Corpus {
    /// The evidence that `method` needs of each target that has posts, by its name.
    pub fn gather(&mut self, method: &Arc<dyn Method>) -> Result<HashMap<String, Gathered>> {
        let mut job = Job { method: Some(method.clone()), ..Job::new(&self.inputs) };
        job.settings.read.target_column = Some("target".into());
        job.settings.text = self.text.clone();
        job.resources.cluster.workers = Some(self.workers);
        let (account, evidence) = crate::job::gather(&job, method.needs())?;
        self.account = account;
        Ok(evidence.into_iter().collect())
    }
}
