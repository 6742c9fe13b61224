//! Work on threads of its own, while the calling thread waits without the GIL and looks out for Ctrl-C.

use std::ops::Range;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use pyo3::prelude::*;

use crate::error::Doing;
use crate::job::{Cancel, Progress};
use crate::sync::lock;
use crate::{Error, Job, Result};

/// How often signals and progress are looked at.
const TICK: Duration = Duration::from_millis(50);
/// How long Ctrl-C waits for the work to wind up, before it leaves that to go on behind the caller's back.
const PATIENCE: Duration = Duration::from_millis(500);
/// Fewer rows than this do not repay starting a thread.
pub const ROWS_PER_THREAD: usize = 2048;

/// The threads of cancelled work, which may still hold a state's lock or a temporary folder.
static CANCELLED: Mutex<Vec<JoinHandle<()>>> = Mutex::new(Vec::new());

/// What ties the work to the thread that waits for it.
#[derive(Clone, Default)]
pub struct Control {
    pub cancel: Cancel,
    latest: Arc<Mutex<Option<Progress>>>,
}

impl Control {
    /// Has the progress bar show this.
    pub fn show(&self, progress: Progress) {
        *lock(&self.latest) = Some(progress);
    }

    /// Has a job tell of its progress, and stop at Ctrl-C.
    pub fn attach(&self, job: &mut Job) {
        let control = self.clone();
        job.progress = Some(Arc::new(move |progress| control.show(progress)));
        job.cancel = self.cancel.clone();
    }

    /// Calls `bar` with the stage, how much of it is done, and how much there is.
    fn draw(&self, bar: &Bound<'_, PyAny>) -> PyResult<()> {
        let latest = *lock(&self.latest);
        let arguments = match latest {
            None => return Ok(()),
            Some(Progress::Reading { done, total }) => ("reading", done, total),
            Some(Progress::Settling) => ("finding duplicates", 0, None),
            Some(Progress::Counting) => ("counting edges", 0, None),
            Some(Progress::Analysing { done, total }) => ("finding senses", done as u64, Some(total as u64)),
        };
        bar.call1(arguments).map(drop)
    }
}

/// Does `work` on another thread. An exception from a signal or from the progress `bar` cancels it.
pub fn in_background<T: Send + 'static>(
    py: Python<'_>,
    bar: Option<&Bound<'_, PyAny>>,
    work: impl FnOnce(&Control) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let (control, (sender, mut receiver)) = (Control::default(), channel());
    let theirs = control.clone();
    // Nobody listens after Ctrl-C.
    let body = move || drop(sender.send(work(&theirs)));
    let thread = thread::Builder::new().name("senseflow".into()).spawn(body).doing("start", "a thread")?;
    let mut wait = |time| {
        let receiver = &mut receiver;
        py.detach(move || receiver.recv_timeout(time))
    };
    loop {
        match wait(TICK) {
            Ok(outcome) => return Ok(outcome?),
            Err(RecvTimeoutError::Disconnected) => {
                return Err(Error::Failed("a thread panicked".into()).into());
            }
            Err(RecvTimeoutError::Timeout) => {}
        }
        if let Err(error) = py.check_signals().and_then(|()| bar.map_or(Ok(()), |bar| control.draw(bar))) {
            control.cancel.cancel();
            let _ = wait(PATIENCE);
            lock(&CANCELLED).push(thread);
            return Err(error);
        }
    }
}

/// Waits until all cancelled work has wound up, but no longer than five seconds.
#[pyfunction]
pub fn wait_for_cancelled(py: Python<'_>) -> PyResult<()> {
    let start = Instant::now();
    loop {
        let mut threads = lock(&CANCELLED);
        threads.retain(|thread| !thread.is_finished());
        if threads.is_empty() || start.elapsed() > 10 * PATIENCE {
            return Ok(());
        }
        drop(threads);
        py.detach(|| thread::sleep(TICK));
        py.check_signals()?;
    }
}

/// Shares `0..rows` out among up to `workers` threads, and returns what `work` makes of each part, in order.
pub fn in_parts<T: Send>(
    rows: usize,
    workers: usize,
    work: impl Fn(Range<usize>) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let parts = (rows / ROWS_PER_THREAD).clamp(1, workers);
    let part = |number: usize| work(rows * number / parts..rows * (number + 1) / parts);
    thread::scope(|scope| {
        let others: Vec<_> = (1..parts).map(|number| scope.spawn(move || part(number))).collect();
        let others = others
            .into_iter()
            .map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        std::iter::once(part(0)).chain(others).collect()
    })
}
