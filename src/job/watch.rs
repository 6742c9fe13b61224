//! The resident dataflow.
//!
//! At process 0 one thread, the feeder, reads the stream and hands its chunks to the workers, which
//! parse, label and tokenise them. Another prints the labels in the order of the input. At its cadence
//! the feeder orders a refresh or a commit, and the workers carry that out while more chunks come.

mod feeder;
mod latencies;
mod printer;
mod server;

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::channel;
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub use latencies::Latencies;

use self::feeder::Feeder;
use self::server::Channels;
use super::driver::Driver;
use super::plan::Plan;
use super::run::on_workers;
use super::{Job, Report, StateOptions};
use crate::corpus::window::Span;
use crate::dataflow::{Arrivals, FirstLabels};
use crate::error::Doing;
use crate::input::Follower;
use crate::output::{LabelEncoder, LabelFormat, LabelWriter};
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

impl Job {
    /// Follows the one input, a folder or `-`, and writes each new post's labels to `labels` at once.
    /// It commits and returns when standard input ends or `stop` is set. It hands `tell` each kind of trouble once, as it comes.
    ///
    /// In a cluster, process 0 reads the input and writes the labels, and `stop` at any process stops them all.
    pub fn watch(
        &self,
        state: &StateOptions,
        options: &WatchOptions,
        labels: Box<dyn Write + Send>,
        stop: &AtomicBool,
        tell: &(dyn Fn(&str) + Sync),
    ) -> Result<(Report, Latencies)> {
        let ([source], false) = (&self.inputs[..], self.resources.local_input) else {
            return Err(Error::Usage("`watch` follows one source, which process 0 reads for all".into()));
        };
        let reads = self.resources.cluster.shape()?.process == 0;
        if reads && source.as_os_str() != "-" {
            source.metadata().doing("read", source)?;
        }
        let plan = Arc::new(Plan::new(self, Some(state), |_, _| Ok(()))?.0);
        if !reads {
            return Ok((self.serve_for_process_0(plan, stop)?, Latencies::default()));
        }
        let positions = plan.state.as_ref().expect("it was given one").store().manifest.positions.clone();
        let exclude: Vec<_> = self.out.iter().chain([&state.state]).cloned().collect();
        let follower = Follower::open(source, &plan.settings.read, &exclude, positions)?;
        let (printer, printed) =
            printer::start(LabelWriter::new(live_encoder(&plan), labels, "standard output".into())?)?;
        let ((order_sender, orders), (answers, answer_receiver)) = (channel(), channel());
        let arrivals = Arc::new(Arrivals::default());
        let feeder = Feeder::new(
            &plan,
            options,
            follower,
            arrivals.clone(),
            (order_sender, answer_receiver),
            printed,
            tell,
        );
        std::thread::scope(|scope| {
            let feeding = scope.spawn(|| feeder.run(stop));
            let report = self.serve(
                plan.clone(),
                Some(Channels { orders, answers, printer }),
                arrivals,
                Arc::default(),
            );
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
            if undated > 0 {
                report.refused += undated;
                report.notes.push(format!("{undated} posts were refused, as they have no time for --window to go by; see --time-column"));
            }
            Ok((report, latencies))
        })
    }

    /// The whole of `watch` at a process that does not read.
    fn serve_for_process_0(&self, plan: Arc<Plan>, stop: &AtomicBool) -> Result<Report> {
        // The workers may outlive this call if they fail, so they get a flag of their own.
        let (stopping, (served, until_served)) = (Arc::new(AtomicBool::new(false)), channel::<()>());
        let copy = stopping.clone();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                while until_served.recv_timeout(Duration::from_millis(50)).is_err() {
                    copy.store(stop.load(Ordering::Relaxed), Ordering::Relaxed);
                }
            });
            let report = self.serve(plan, None, Arc::default(), stopping);
            let _ = served.send(());
            report
        })
    }

    /// Runs this process's workers until the last commit.
    fn serve(
        &self,
        plan: Arc<Plan>,
        channels: Option<Channels>,
        arrivals: Arc<Arrivals>,
        stopping: Arc<AtomicBool>,
    ) -> Result<Report> {
        let mut agreement = plan.agreement();
        agreement.push(("the command".into(), "watch".into()));
        let channels = Arc::new(Mutex::new(channels));
        let unclaimed = channels.clone();
        let reports = on_workers(self, agreement, move |worker, abort| {
            let channels =
                if worker.index() == 0 { channels.lock().expect("no holder panics").take() } else { None };
            let printer = channels.as_ref().map(|channels| channels.printer.clone());
            let first_labels =
                FirstLabels { encoder: live_encoder(&plan), scores: plan.settings.output.scores, printer };
            let mut driver = Driver::for_stream(&plan, worker, abort, first_labels)?;
            driver.engine.follow(arrivals.clone());
            server::serve(driver, channels, &stopping)
        });
        // If no worker has started, this is what tells the feeder.
        unclaimed.lock().expect("no holder panics").take();
        Ok(reports?.swap_remove(0))
    }
}

/// What encodes the rows that are printed at once.
fn live_encoder(plan: &Plan) -> LabelEncoder {
    let mut output = plan.settings.output.clone();
    if output.labels_format == Some(LabelFormat::Parquet) {
        // Parquet cannot be read until it ends.
        output.labels_format = Some(LabelFormat::Jsonl);
    }
    // Only process 0 reads the user's files, so the others go by what the state remembers.
    let is_taught =
        !plan.teaching.lessons.is_empty() || plan.previous.values().any(|senses| senses.taught.is_some());
    LabelEncoder::new(&output, &plan.names).naming(is_taught)
}
