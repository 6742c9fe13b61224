//! Runs a job's workers, on one thread or on many machines.
#![allow(dead_code)]

mod abort;
mod options;
mod workers;

use timely::communication::Config;
use timely::worker::Worker;

pub use abort::Abort;
pub use options::{ClusterOptions, Shape};

use crate::{Error, Result};

/// Runs `work` on each of this process's workers, and returns what they return, in order.
pub fn execute<T: Send + 'static>(
    options: &ClusterOptions,
    _agreement: Vec<(String, String)>,
    work: impl Fn(&mut Worker, &Abort) -> Result<T> + Send + Sync + 'static,
) -> Result<(Vec<T>, Session)> {
    let shape = options.shape()?;
    if shape.processes > 1 {
        return Err(Error::Usage("several processes are not supported yet".into()));
    }
    let abort = Abort::default();
    let config = if shape.workers == 1 { Config::Thread } else { Config::Process(shape.workers) };
    let (allocators, _) = config.try_build().map_err(Error::Failed)?;
    Ok((workers::run(allocators, &abort, work)?, Session { abort }))
}

/// This process's membership of the cluster, which lasts while results are written.
#[must_use = "dropping a session unfinished fails the job"]
pub struct Session {
    abort: Abort,
}

impl Session {
    /// The failure of any process so far. Ask just before putting results in place.
    pub fn check(&self) -> Result<()> {
        self.abort.check()
    }

    /// Tells the others how this process fared and waits for them. Returns the first failure of any.
    pub fn finish(self, status: &Result<()>) -> Result<()> {
        if let Err(error) = status {
            self.abort.raise(error);
        }
        self.check()
    }
}
