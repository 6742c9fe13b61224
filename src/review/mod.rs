//! Teaching while looking at the results: what `senseflow review` does behind its page.
//!
//! An edit only changes the user's files, examples.csv and names.toml. The results then follow by an
//! `update` with no input, which relearns the one target whose teaching changed. So the page shows what
//! is on disk, and a later `run` gives the same. Without a state of the user's, a temporary one serves.

mod edit;
mod history;
pub mod names_file;
mod results;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

pub use edit::Edit;
pub use results::Results;
use serde_json::Value;

use self::edit::Files;
use self::history::History;
use crate::disk::{Access, HiddenFolder};
use crate::error::Doing;
use crate::job::{StateOptions, Warm};
use crate::senses::Names;
use crate::sync::lock;
use crate::{Error, Job, Result};

/// A corpus under review. Any number of threads may use it.
pub struct Review {
    /// The user's job, without its input.
    job: Job,
    state: StateOptions,
    files: Files,
    /// Held while the files are changed.
    history: Mutex<History>,
    results: Mutex<Arc<Results>>,
    /// Held while the results are brought up to date. It has what the last update left for the next.
    updating: Mutex<Warm>,
    /// Whether there are edits that the results do not follow yet.
    is_behind: AtomicBool,
    _temporary_state: Option<HiddenFolder>,
}

impl Review {
    /// Reads the job's input into the `state` folder, or a temporary one, and writes the first results.
    pub fn open(mut job: Job, state: Option<PathBuf>) -> Result<Review> {
        let out = job.out.clone().ok_or_else(|| Error::Usage("`review` needs --out".into()))?;
        if job.resources.cluster.shape()?.processes > 1 || job.resources.parts {
            return Err(Error::Usage("`review` runs in one process, without --parts".into()));
        }
        let mut temporary_state = None;
        let state = match state {
            Some(state) => state,
            None => {
                job.take_targets_from(&out)?;
                let parent = job.resources.temp_dir.as_ref().unwrap_or(&out);
                // The folder may not be there yet.
                let _ = HiddenFolder::clear_abandoned(parent);
                let folder = HiddenFolder::new(parent, Access::default()).doing("write", parent)?;
                temporary_state.insert(folder).path().join("state")
            }
        };
        let state = StateOptions { state, ..StateOptions::default() };
        job.keep_labels = true;
        let first = job.update_for_review(&state, None, true)?;
        let names = job.settings.output.names.clone().unwrap_or_else(|| out.join(Names::FILE));
        let results = Results::new(first.report, Arc::new(first.texts), &out)?;
        Ok(Review {
            job: Job { inputs: Vec::new(), table: None, progress: None, ..job },
            state,
            files: Files { out, names, other_examples: first.example_files },
            history: Mutex::default(),
            results: Mutex::new(Arc::new(results)),
            updating: Mutex::new(first.warm),
            is_behind: AtomicBool::new(false),
            _temporary_state: temporary_state,
        })
    }

    /// The latest results, which may not follow the last edits yet.
    pub fn results(&self) -> Arc<Results> {
        lock(&self.results).clone()
    }

    /// The report's data, with what the live page needs besides.
    pub fn page_data(&self) -> Value {
        let mut data = self.results().data.clone();
        data["review"]["can_undo"] = lock(&self.history).can_undo().into();
        data
    }

    /// Writes an edit to the user's files. One that would leave them unreadable changes nothing.
    pub fn edit(&self, edit: Edit) -> Result<()> {
        let results = self.results();
        lock(&self.history).record(&self.files, edit, |edit| edit.write(&self.files, &results))?;
        self.is_behind.store(true, Ordering::SeqCst);
        Ok(())
    }

    /// Takes back the last edit, and returns it.
    pub fn undo(&self) -> Result<Edit> {
        let edit = lock(&self.history).undo(&self.files)?;
        self.is_behind.store(true, Ordering::SeqCst);
        Ok(edit)
    }

    /// Has the results follow all edits so far. Those that come during one update share the next.
    pub fn catch_up(&self) -> Result<()> {
        let mut warm = lock(&self.updating);
        if self.is_behind.load(Ordering::SeqCst) { self.update(&mut warm, false) } else { Ok(()) }
    }

    /// Writes the results afresh, from the files and the state as they are now, whoever changed them.
    pub fn save(&self) -> Result<()> {
        self.update(&mut lock(&self.updating), true)
    }

    fn update(&self, warm: &mut Warm, reads_texts: bool) -> Result<()> {
        self.is_behind.store(false, Ordering::SeqCst);
        let earlier = self.results();
        let account = earlier.report.account.clone();
        // A job's `cancel` serves one run.
        let job = Job { cancel: Default::default(), warm: warm.clone(), ..self.job.clone() };
        let results = job.update_for_review(&self.state, Some(account), reads_texts).and_then(|updated| {
            *warm = updated.warm;
            let texts = if reads_texts { Arc::new(updated.texts) } else { earlier.texts.clone() };
            Results::new(updated.report, texts, &self.files.out)
        });
        let results = results.inspect_err(|_| self.is_behind.store(true, Ordering::SeqCst))?;
        *lock(&self.results) = Arc::new(results);
        Ok(())
    }
}
