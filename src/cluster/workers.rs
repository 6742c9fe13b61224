//! This process's worker threads. Timely's own launcher waits for ever when one of them fails.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Instant;

use timely::communication::{AllocatorBuilder, initialize_from};
use timely::worker::Worker;

use super::{Abort, GRACE};
use crate::{Error, Result};

/// Runs `work` on a thread for each allocator, and returns the results in their order.
/// When the job fails, a worker that is too busy or blocked to notice is left behind.
pub(super) fn run<T: Send + 'static>(
    allocators: Vec<AllocatorBuilder>,
    abort: &Abort,
    work: impl Fn(&mut Worker, &Abort) -> Result<T> + Send + Sync + 'static,
) -> Result<Vec<T>> {
    let (sender, receiver) = mpsc::channel();
    let workers = allocators.len();
    let signal = abort.clone();
    let threads = initialize_from(allocators, Box::new(()), move |allocator| {
        signal.wake_me();
        let mut worker = Worker::new(config(), allocator, Some(Instant::now()));
        let result = drive(&mut worker, &signal, &work);
        // The receiver is gone if this worker was abandoned after a failure.
        let _ = sender.send((worker.index() % workers, result));
    })
    .map_err(|cause| Error::Failed(format!("cannot start {workers} workers: {cause}")))?;
    let mut results: Vec<Option<T>> = (0..workers).map(|_| None).collect();
    loop {
        match receiver.recv_timeout(GRACE / 10) {
            Ok((index, result)) => results[index] = result,
            Err(RecvTimeoutError::Timeout) if abort.overdue(GRACE) => break std::mem::forget(threads),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break drop(threads.join()),
        }
    }
    abort.check()?;
    results.into_iter().collect::<Option<_>>().ok_or_else(|| Error::Failed("a worker panicked".into()))
}

/// Has differential merge its traces as soon as it can. They hold whole graphs of distances, and
/// one that has been retracted is freed only when it meets its retraction in a merge.
fn config() -> timely::WorkerConfig {
    let mut config = timely::WorkerConfig::default();
    let eager = differential_dataflow::Config::default().idle_merge_effort(Some(1 << 16));
    differential_dataflow::configure(&mut config, &eager);
    config
}

/// Does one worker's work and completes its dataflows, or fails the job.
fn drive<T>(
    worker: &mut Worker,
    abort: &Abort,
    work: impl Fn(&mut Worker, &Abort) -> Result<T>,
) -> Option<T> {
    let index = worker.index();
    let attempt = AssertUnwindSafe(|| {
        let result = work(worker, abort)?;
        let handle = worker.clone();
        abort.step_while(worker, || handle.has_dataflows()).map(|()| result)
    });
    let result = catch_unwind(attempt)
        .unwrap_or_else(|panic| Err(Error::Failed(format!("worker {index} panicked: {}", text_of(&*panic)))));
    result.inspect_err(|error| abort.raise(error)).ok()
}

fn text_of(panic: &(dyn Any + Send)) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message")
}
