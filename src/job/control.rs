//! Following a job's progress, and cancelling it, from another thread.

use std::sync::{Arc, Mutex, MutexGuard};

use crate::cluster::Abort;
use crate::{Error, Result};

/// What a job is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// It reads the input.
    Reading {
        /// The bytes of files, or the rows of a table, so far.
        done: u64,
        /// How many there are, unless the input is a pipe.
        total: Option<u64>,
    },
    /// It finds repeats, edits and deletions.
    Settling,
    /// It counts the whole graph.
    Counting,
    /// It finds senses and labels posts.
    Analysing {
        /// The targets that are through.
        done: usize,
        /// How many there are.
        total: usize,
    },
}

/// What is told of a job's progress. It is called on one of the job's threads, and should return quickly.
pub type ProgressHook = Arc<dyn Fn(Progress) + Send + Sync>;

/// Stops a job from another thread. The job then fails with [`Error::Cancelled`], and changes nothing.
///
/// ```
/// let mut job = senseflow::Job::new(["jobs/demo/posts.jsonl"]);
/// job.settings.targets.target = vec!["jaguar".into()];
/// job.cancel.clone().cancel();
/// assert!(matches!(job.run(), Err(senseflow::Error::Cancelled)));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<Mutex<CancelState>>);

#[derive(Debug, Default)]
struct CancelState {
    cancelled: bool,
    running: Option<Abort>,
}

impl Cancel {
    /// Stops the job that is running, and any that is started later with this handle.
    pub fn cancel(&self) {
        self.state().cancelled = true;
        self.pass_on();
    }

    /// Fails if it has been cancelled.
    pub fn check(&self) -> Result<()> {
        if self.state().cancelled { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Ties the handle to a job that has started.
    pub(super) fn attach(&self, abort: &Abort) {
        self.state().running = Some(abort.clone());
        self.pass_on();
    }

    fn pass_on(&self) {
        if let CancelState { cancelled: true, running: Some(abort) } = &*self.state() {
            abort.raise(&Error::Cancelled);
        }
    }

    fn state(&self) -> MutexGuard<'_, CancelState> {
        crate::sync::lock(&self.0)
    }
}
