//! The results on their way into `--out`.

use std::path::Path;

use crate::output::{MemoryFolder, Staged};
use crate::{Error, Result};

/// The staged results of a writer, or nothing at any other worker.
pub struct ResultsFolder {
    staged: Option<Staged>,
    /// Posts from a stream cannot be read again, so they must be committed even if the results cannot be written.
    may_fail: bool,
    /// Why the results were given up.
    pub failure: Option<String>,
}

impl ResultsFolder {
    /// Starts on results in `out`, or else in `memory`, if there is either. If they `may_fail`, an error gives them
    /// up and stops nothing else.
    pub fn begin(out: Option<&Path>, memory: Option<MemoryFolder>, may_fail: bool) -> Result<ResultsFolder> {
        let mut folder = ResultsFolder { staged: None, may_fail, failure: None };
        if let Some(out) = out {
            folder.staged = folder.tolerate(Staged::begin(out))?;
        } else {
            folder.staged = memory.map(Staged::in_memory);
        }
        Ok(folder)
    }

    /// Does one step of the writing, unless there are no results to write.
    pub fn write<T>(&mut self, step: impl FnOnce(&mut Staged) -> Result<T>) -> Result<Option<T>> {
        let Some(staged) = &mut self.staged else { return Ok(None) };
        let outcome = step(staged);
        self.tolerate(outcome)
    }

    /// Puts the results in place.
    pub fn publish(&mut self) -> Result<()> {
        let Some(staged) = self.staged.take() else { return Ok(()) };
        self.tolerate(staged.publish()).map(drop)
    }

    fn tolerate<T>(&mut self, outcome: Result<T, Error>) -> Result<Option<T>> {
        match outcome {
            Err(error) if self.may_fail => {
                (self.staged, self.failure) = (None, Some(error.to_string()));
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }
}
