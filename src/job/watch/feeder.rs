//! The thread of `watch` that reads, labels at once, and sets the workers' cadence.

use std::collections::HashSet;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use super::latencies::{Latencies, record};
use super::{Order, Refreshed, WatchOptions};
use crate::Result;
use crate::corpus::{Row, Segment, SegmentBuilder};
use crate::input::{Account, Follower, Polled, Record};
use crate::job::plan::Plan;
use crate::job::publish::Occasion;
use crate::label::{LabelRow, Labeller, Labelling};
use crate::output::{LabelEncoder, LabelFormat, LabelWriter};

/// How long the feeder waits for input before it looks at the clock and for a signal.
const PATIENCE: Duration = Duration::from_millis(10);
/// A commit merges the small segments that refreshes leave, so one is due after this many.
const MOST_REFRESHES: usize = 256;

pub struct Feeder<'a> {
    plan: &'a Plan,
    options: &'a WatchOptions,
    follower: Follower,
    labels: LabelWriter,
    builder: SegmentBuilder,
    full: Vec<Segment>,
    orders: Vec<Sender<Order>>,
    refreshed: Receiver<Refreshed>,
    /// Whether the workers have an order that they have not answered.
    busy: bool,
    orders_given: usize,
    refreshes_since_commit: usize,
    refresh_ordered: Instant,
    commit_ordered: Instant,
    account: Account,
    undated: u64,
    latencies: Latencies,
    tell: &'a (dyn Fn(&str) + Sync),
    /// The messages so far, less their numbers.
    told: HashSet<String>,
    last_told: Instant,
}

/// Why the feeder stopped labelling with one set of senses.
enum Turn {
    NewSenses(Box<Labeller>),
    /// The source has ended, or a signal came.
    Finished,
    /// The workers have failed, and will say why.
    Abandoned,
}

impl<'a> Feeder<'a> {
    pub fn new(
        plan: &'a Plan,
        options: &'a WatchOptions,
        follower: Follower,
        labels: Box<dyn Write + Send>,
        (orders, refreshed): (Vec<Sender<Order>>, Receiver<Refreshed>),
        tell: &'a (dyn Fn(&str) + Sync),
    ) -> Result<Feeder<'a>> {
        let mut output = plan.settings.output.clone();
        // Parquet cannot be read until it ends.
        output.labels_format = output
            .labels_format
            .map(|format| if format == LabelFormat::Parquet { LabelFormat::Jsonl } else { format });
        let labels =
            LabelWriter::new(LabelEncoder::new(&output, &plan.names), labels, "standard output".into())?;
        Ok(Feeder {
            plan,
            options,
            follower,
            labels,
            builder: SegmentBuilder::new(Some(&plan.reading), plan.memory.scratch()),
            full: Vec::new(),
            orders,
            refreshed,
            busy: false,
            orders_given: 0,
            refreshes_since_commit: 0,
            refresh_ordered: Instant::now(),
            commit_ordered: Instant::now(),
            account: Account::default(),
            undated: 0,
            latencies: Latencies::default(),
            tell,
            told: HashSet::new(),
            last_told: Instant::now(),
        })
    }

    /// Feeds until the end, and has everything that was read committed, after an error of its own too.
    /// Returns the latencies, and how many posts a window refused for having no time.
    pub fn run(mut self, stop: &AtomicBool) -> Result<(Latencies, u64)> {
        self.order(false);
        let mut turn = Ok(self.answer(None).unwrap_or(Turn::Abandoned));
        while let Ok(Turn::NewSenses(labeller)) = turn {
            self.labels.rename(labeller.names());
            turn = self.feed(&mut labeller.worker(), stop);
        }
        if self.busy {
            self.answer(None);
        }
        self.order(true);
        self.answer(None);
        turn.map(|_| (self.latencies, self.undated))
    }

    fn feed(&mut self, labelling: &mut Labelling<'_>, stop: &AtomicBool) -> Result<Turn> {
        loop {
            if stop.load(Ordering::Relaxed) || self.poll(labelling)? {
                return Ok(Turn::Finished);
            }
            if self.last_told.elapsed() > Duration::from_secs(1) {
                let undated = (self.undated > 0).then(|| {
                    "posts with no time are being refused, as --window cannot place them".to_owned()
                });
                self.tell_once(self.account.messages().into_iter().chain(undated));
            }
            if !self.busy {
                let has_news = self.builder.rows() > 0 || !self.full.is_empty();
                let commit = self.refreshes_since_commit >= MOST_REFRESHES
                    || ((has_news || self.refreshes_since_commit > 0)
                        && self.commit_ordered.elapsed() >= self.options.commit_every.duration());
                if commit
                    || !self.full.is_empty()
                    || (has_news && self.refresh_ordered.elapsed() >= self.options.refresh.duration())
                {
                    self.order(commit);
                }
            }
            // With a full segment waiting, nothing more is read until the workers can take it.
            if let Some(turn) = self.answer(self.full.is_empty().then_some(Duration::ZERO)) {
                return Ok(turn);
            }
        }
    }

    /// Takes in a chunk if one arrives. Returns whether the input has ended.
    fn poll(&mut self, labelling: &mut Labelling<'_>) -> Result<bool> {
        let Feeder { plan, follower, labels, builder, full, account, undated, .. } = self;
        let (mut posts, mut written, mut name, mut pairs) = (0, Ok(()), String::new(), Vec::new());
        let (chunk, moment) = match follower.poll(PATIENCE)? {
            Polled::Arrived(chunk, moment) => (chunk, moment),
            other => return labels.flush().map(|()| matches!(other, Polled::Ended)),
        };
        chunk.parse(account, &mut |record| {
            if let Record::Post(post) = &record {
                if plan.settings.window.is_some() && post.time.is_none() {
                    *undated += 1;
                    return;
                }
                posts += 1;
                let id = Row::of(record, &mut name).id;
                labelling.label_post(post, |labelled| {
                    if plan.settings.output.scores {
                        labelled.scores(&mut pairs);
                    }
                    if written.is_ok() {
                        written = labels.write(&LabelRow { scores: &pairs, ..labelled.row(id, post) });
                    }
                });
            }
            builder.add(record, full);
        })?;
        written.and_then(|()| labels.flush())?;
        record(&mut self.latencies.label, moment.elapsed(), posts);
        Ok(false)
    }

    fn tell_once(&mut self, messages: impl IntoIterator<Item = String>) {
        self.last_told = Instant::now();
        for message in messages {
            if self.told.insert(message.replace(|letter: char| letter.is_ascii_digit() || letter == ',', ""))
            {
                (self.tell)(&message);
            }
        }
    }

    fn order(&mut self, commit: bool) {
        self.full.extend((self.builder.rows() > 0).then(|| self.builder.seal()));
        let mut orders: Vec<Order> = self
            .orders
            .iter()
            .map(|_| Order { segments: Vec::new(), commit: commit.then(Occasion::default) })
            .collect();
        for (turn, segment) in (self.orders_given..).zip(self.full.drain(..)) {
            orders[turn % self.orders.len()].segments.push(segment);
        }
        if let Some(occasion) = &mut orders[0].commit {
            occasion.account = self.account.clone();
            occasion.positions = Some(self.follower.positions());
            occasion.summary.insert("latencies".into(), self.latencies.summary());
            self.commit_ordered = Instant::now();
        }
        // Workers that have failed are noticed when no answer comes.
        self.orders.iter().zip(orders).for_each(|(worker, order)| drop(worker.send(order)));
        self.orders_given += 1;
        self.refreshes_since_commit = if commit { 0 } else { self.refreshes_since_commit + 1 };
        (self.busy, self.refresh_ordered) = (true, Instant::now());
    }

    /// The workers' answer, if it comes within `patience`.
    fn answer(&mut self, patience: Option<Duration>) -> Option<Turn> {
        let Refreshed { labeller, medoids_took, refresh_took, commit_took, complaints } =
            match self.refreshed.recv_timeout(patience.unwrap_or(Duration::MAX)) {
                Ok(refreshed) => refreshed,
                Err(RecvTimeoutError::Timeout) => return None,
                Err(RecvTimeoutError::Disconnected) => return Some(Turn::Abandoned),
            };
        self.busy = false;
        self.tell_once(complaints);
        // The first refresh counts the whole stored corpus, and is no measure of an update.
        let times = u64::from(self.orders_given > 1);
        record(&mut self.latencies.medoids, medoids_took, times);
        record(&mut self.latencies.refresh, refresh_took, times);
        commit_took.into_iter().for_each(|took| record(&mut self.latencies.commit, took, 1));
        Some(Turn::NewSenses(Box::new(labeller)))
    }
}
