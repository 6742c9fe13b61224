//! The resident dataflow.
//!
//! One thread, the feeder, reads posts, prints their labels from the current senses, and gathers
//! them into segments. At its cadence it hands those to the workers, which refresh the senses while
//! it goes on. If a whole segment fills before they are through, it waits, and so does the source.

mod feeder;
mod latencies;

use std::io::Write;
use std::sync::atomic::AtomicBool;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

pub use latencies::Latencies;

use self::feeder::Feeder;
use super::driver::{Driver, first_report};
use super::plan::Plan;
use super::publish::{Occasion, publish};
use super::{Job, Report, StateOptions};
use crate::corpus::window::Span;
use crate::corpus::{Held, Segment};
use crate::error::Doing;
use crate::input::Follower;
use crate::label::Labeller;
use crate::senses::Names;
use crate::store::Stager;
use crate::{Error, Result};

/// The cadence of `watch`.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Cadence")]
pub struct WatchOptions {
    /// Bring the senses up to date this often, while posts arrive
    #[arg(long, value_name = "SPAN", default_value = "2s")]
    pub refresh: Span,
    /// Commit the state and write --out this often, and when stopping
    #[arg(long, value_name = "SPAN", default_value = "1m")]
    pub commit_every: Span,
}

/// What the feeder tells each worker: to take these segments and refresh the senses.
struct Order {
    segments: Vec<Segment>,
    /// Whether to publish too; only worker 0's has content.
    commit: Option<Occasion>,
}

/// What worker 0 tells the feeder when an order is carried out.
struct Refreshed {
    labeller: Labeller,
    /// How long it took until all medoids were found.
    medoids_took: Duration,
    /// How long it took until all senses were.
    refresh_took: Duration,
    /// How long the commit took, if there was one.
    commit_took: Option<Duration>,
    /// What went wrong without stopping anything.
    complaints: Vec<String>,
}

impl Job {
    /// Follows the one input, a folder or `-`, and writes each new post's labels to `labels` at once.
    /// It commits and returns when standard input ends or `stop` is set. It hands `tell` each kind of trouble once, as it comes.
    pub fn watch(
        &self,
        state: &StateOptions,
        options: &WatchOptions,
        labels: Box<dyn Write + Send>,
        stop: &AtomicBool,
        tell: &(dyn Fn(&str) + Sync),
    ) -> Result<(Report, Latencies)> {
        let ([source], 1) = (&self.inputs[..], self.resources.cluster.shape()?.processes) else {
            return Err(Error::Usage("`watch` follows one source, in one process".into()));
        };
        if source.as_os_str() != "-" {
            source.metadata().doing("read", source)?;
        }
        let plan = Arc::new(Plan::new(self, Some(state), |_, _| Ok(()))?.0);
        let positions = plan.state.as_ref().expect("it was given one").store().manifest.positions.clone();
        let exclude: Vec<_> = self.out.iter().chain([&state.state]).cloned().collect();
        let follower = Follower::open(source, &plan.settings.read, &exclude, positions)?;
        let (senders, receivers): (Vec<_>, Vec<_>) = (0..plan.shape.workers).map(|_| channel()).unzip();
        let (done, refreshed) = channel();
        let ends = Mutex::new((receivers.into_iter().map(Some).collect::<Vec<_>>(), Some(done)));
        let feeder = Feeder::new(&plan, options, follower, labels, (senders, refreshed), tell)?;
        std::thread::scope(|scope| {
            let feeding = scope.spawn(|| feeder.run(stop));
            let plan = plan.clone();
            let report = first_report(self, Vec::new(), move |worker, abort| {
                let (orders, done) = {
                    let (receivers, done) = &mut *ends.lock().expect("no holder panics");
                    (
                        receivers[worker.index()].take().expect("one each"),
                        done.take_if(|_| worker.index() == 0),
                    )
                };
                serve(Driver::start(&plan, worker, abort, true)?, &orders, done)
            });
            let fed = feeding.join().expect("the feeder does not panic");
            let mut report =
                report.map_err(|error| error.and("the posts since the last commit were not stored"))?;
            let (latencies, undated) = fed?;
            report.account.require_posts()?;
            if let Some(cause) = report.unwritten.take() {
                return Err(Error::Failed(format!(
                    "{cause}; the state is committed, and `senseflow update` writes its results"
                )));
            }
            report.refused += undated;
            report.notes.extend((undated > 0).then(|| {
                format!("{undated} posts were refused, as they have no time for --window to go by; see --time-column")
            }));
            Ok((report, latencies))
        })
    }
}

/// Carries out orders until the feeder hangs up, and returns the report of the last commit.
fn serve(
    mut driver: Driver<'_>,
    orders: &Receiver<Order>,
    done: Option<Sender<Refreshed>>,
) -> Result<Report> {
    let (mut report, mut first) = (Report::default(), true);
    loop {
        let Order { segments, commit } = match orders.recv_timeout(Duration::from_millis(200)) {
            Ok(order) => order,
            Err(RecvTimeoutError::Timeout) => {
                driver.engine.check()?;
                continue;
            }
            Err(RecvTimeoutError::Disconnected) => return Ok(report),
        };
        let started = Instant::now();
        segments
            .into_iter()
            .try_for_each(|segment| driver.engine.local().shard.add(Held::fresh(segment)?))?;
        // Only changed options can take most of the state at once; a stream moves the window as it must.
        driver.settle(std::mem::take(&mut first))?;
        let targets = driver.targets()?;
        driver.analyse(&targets, None, |_, _| Ok(()))?;
        let clustered = driver.engine.local().clustered_at.unwrap_or(started);
        let (medoids_took, refresh_took) = (clustered - started, started.elapsed());
        // A slip in the names file must not cost the posts since the last commit.
        let reread = driver
            .plan
            .out
            .as_ref()
            .filter(|_| done.is_some())
            .map(|out| Names::find(driver.plan.settings.output.names.as_deref(), out));
        let mut complaints = Vec::new();
        match reread {
            Some(Ok(Some(names))) => driver.names = names,
            Some(Err(error)) => complaints.push(format!("the earlier names are kept: {error}")),
            _ => {}
        }
        let mut commit_took = None;
        if let Some(occasion) = commit {
            report = publish(&mut driver, occasion, &mut Stager::new(None), &|_, _| ())?;
            complaints.extend(report.unwritten.clone());
            commit_took = Some(started.elapsed() - refresh_took);
        }
        driver.engine.local().shard.build_indexes()?;
        if let Some(done) = &done {
            let labeller =
                Labeller::new(driver.senses_of(&targets), &driver.plan.reading, driver.names.clone());
            // A feeder that has gone has hung up its orders too.
            let _ = done.send(Refreshed { labeller, medoids_took, refresh_took, commit_took, complaints });
        }
    }
}
