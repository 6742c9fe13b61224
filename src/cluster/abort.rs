//! Records a job's first failure, and wakes every thread that has to know of it.

use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use timely::worker::Worker;

use crate::{Error, Result};

/// Tells a worker that the job has failed elsewhere, so that it stops waiting for the others.
#[derive(Clone, Debug, Default)]
pub struct Abort(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    failure: OnceLock<Failure>,
    sleepers: Mutex<Vec<Thread>>,
}

#[derive(Debug)]
pub(super) struct Failure {
    pub error: Error,
    /// Whether the message already names the process at fault.
    pub attributed: bool,
    pub when: Instant,
}

impl Abort {
    /// The job's failure, if there is one. It costs one atomic load: call it between pieces of work.
    pub fn check(&self) -> Result<()> {
        self.failure().map_or(Ok(()), |failure| Err(copy(&failure.error)))
    }

    /// Steps the worker, parking when it is idle, for as long as `pending` holds and nothing has failed.
    pub fn step_while(&self, worker: &mut Worker, mut pending: impl FnMut() -> bool) -> Result<()> {
        worker.step_or_park_while(None, || self.failure().is_none() && pending());
        self.check()
    }

    /// Whether the job has failed.
    pub fn has_failed(&self) -> bool {
        self.failure().is_some()
    }

    pub(super) fn failure(&self) -> Option<&Failure> {
        self.0.failure.get()
    }

    /// Whether the job failed more than `grace` ago.
    pub(super) fn overdue(&self, grace: Duration) -> bool {
        self.failure().is_some_and(|failure| failure.when.elapsed() > grace)
    }

    /// Registers the calling thread to be unparked when the job fails.
    pub(super) fn wake_me(&self) {
        self.0.sleepers.lock().expect("no holder panics").push(thread::current());
    }

    /// Fails the job for a cause in this process, unless it has failed already.
    pub fn raise(&self, error: &Error) {
        self.set(copy(error), false);
    }

    /// Fails the job with a message that names the process at fault, unless it has failed already.
    pub(super) fn blame(&self, cause: String) {
        self.set(Error::Failed(cause), true);
    }

    fn set(&self, error: Error, attributed: bool) {
        self.0.failure.get_or_init(|| Failure { error, attributed, when: Instant::now() });
        self.0.sleepers.lock().expect("no holder panics").iter().for_each(Thread::unpark);
    }
}

fn copy(error: &Error) -> Error {
    match error {
        Error::Usage(message) => Error::Usage(message.clone()),
        Error::Io { action, source } => Error::Io {
            action: action.clone(),
            source: std::io::Error::new(source.kind(), source.to_string()),
        },
        Error::Cancelled => Error::Cancelled,
        other => Error::Failed(other.to_string()),
    }
}
