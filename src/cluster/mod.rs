//! Runs a job's workers, on one thread or on many machines.
//!
//! Timely carries the data, over connections that are made and watched here. The rule throughout is
//! that the first failure anywhere, be it an error, a panic or a lost peer, is recorded once in an
//! [`Abort`], passed on to every peer in the same words, and ends every process.

mod abort;
mod children;
mod greeting;
mod link;
mod mesh;
mod noise;
mod options;
mod session;
#[cfg(test)]
mod tests;
mod workers;

use std::time::Duration;

pub use abort::Abort;
#[cfg(feature = "python")]
pub use children::COMMAND_LINE;
#[cfg(feature = "cli")]
pub use children::is_parents_failure;
pub use options::{ClusterOptions, Shape};
pub use session::Session;
use timely::worker::Worker;

use crate::Result;
use crate::error::Doing;
use crate::terminal::say;

/// How long workers, peers and children each get to wind up by themselves.
const GRACE: Duration = Duration::from_secs(2);

/// Runs `work` on each of this process's workers, and returns what they return, in order.
///
/// `agreement` holds named settings that every process must share, with one item a line in long
/// values. `work` must wait through [`Abort::step_while`], or ask [`Abort::check`] as it goes.
/// Dataflows that it leaves unfinished are run to their end.
///
/// With [`ClusterOptions::processes`] the program's own command line is run again for each other
/// process, and must lead to this same call, once.
pub fn execute<T: Send + 'static>(
    options: &ClusterOptions,
    agreement: Vec<(String, String)>,
    work: impl Fn(&mut Worker, &Abort) -> Result<T> + Send + Sync + 'static,
) -> Result<(Vec<T>, Session)> {
    let shape = options.shape()?;
    let mut session = Session::new(shape);
    Ok((session.run(options, shape, agreement, work)?, session))
}

/// Starts a thread that nobody waits for.
fn spawn(name: &str, body: impl FnOnce() + Send + 'static) -> Result<()> {
    std::thread::Builder::new().name(name.into()).spawn(body).map(drop).doing("start", "a thread")
}
