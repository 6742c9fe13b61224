//! The thread of `watch` that reads the stream and sets the workers' cadence.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use super::WatchOptions;
use super::latencies::{Latencies, record};
use super::printer::Printed;
use super::server::{Answer, Order, Step};
use crate::Result;
use crate::dataflow::Arrivals;
use crate::input::{Account, Follower, Polled};
use crate::job::plan::Plan;
use crate::job::publish::Streamed;

/// How long the feeder waits for input before it looks at the clock and for a signal.
const PATIENCE: Duration = Duration::from_millis(10);
/// A commit merges the small segments that refreshes leave, so one is due after this many.
const MOST_REFRESHES: usize = 256;
/// For each worker, this many chunks may have been read and not yet printed. Then reading waits, and so does the source.
const CHUNKS_AHEAD: usize = 8;
/// How often an idle cluster is asked whether any of its processes has been told to stop.
const POLL_PEERS: Duration = Duration::from_millis(250);

pub struct Feeder<'a> {
    plan: &'a Plan,
    options: &'a WatchOptions,
    follower: Follower,
    arrivals: Arc<Arrivals>,
    orders: Sender<Order>,
    answers: Receiver<Answer>,
    printed: Receiver<Printed>,
    /// When each chunk arrived that is not printed yet, oldest first.
    unprinted: VecDeque<Instant>,
    chunks_read: u64,
    /// The batch that chunks go into. Every refresh closes one.
    batch: u64,
    has_news: bool,
    workers: Workers,
    peer_is_stopping: bool,
    refreshes_since_commit: usize,
    last_order: Instant,
    last_refresh: Instant,
    last_commit: Instant,
    account: Account,
    undated: u64,
    latencies: Latencies,
    tell: &'a (dyn Fn(&str) + Sync),
    /// The messages so far, less their numbers.
    told: HashSet<String>,
    last_told: Instant,
}

#[derive(Clone, Copy, PartialEq)]
enum Workers {
    Idle,
    /// They have an order that they have not answered.
    Busy,
    /// They have failed, and will say why.
    Gone,
}

impl<'a> Feeder<'a> {
    pub fn new(
        plan: &'a Plan,
        options: &'a WatchOptions,
        follower: Follower,
        arrivals: Arc<Arrivals>,
        (orders, answers): (Sender<Order>, Receiver<Answer>),
        printed: Receiver<Printed>,
        tell: &'a (dyn Fn(&str) + Sync),
    ) -> Feeder<'a> {
        let now = Instant::now();
        Feeder {
            plan,
            options,
            follower,
            arrivals,
            orders,
            answers,
            printed,
            unprinted: VecDeque::new(),
            chunks_read: 0,
            batch: 0,
            has_news: false,
            workers: Workers::Idle,
            peer_is_stopping: false,
            refreshes_since_commit: 0,
            last_order: now,
            last_refresh: now,
            last_commit: now,
            account: Account::default(),
            undated: 0,
            latencies: Latencies::default(),
            tell,
            told: HashSet::new(),
            last_told: now,
        }
    }

    /// Feeds until the end, and has everything that was read committed, after an error of its own too.
    /// Returns the latencies, and how many posts a window refused for having no time.
    pub fn run(mut self, stop: &AtomicBool) -> Result<(Latencies, u64)> {
        self.order(Step::Refresh);
        self.hear_answer(Duration::MAX);
        let mut outcome = self.feed(stop);
        self.hear_answer(Duration::MAX);
        self.order(if self.is_stopping(stop) { Step::CommitInHaste } else { Step::Commit });
        self.hear_answer(Duration::MAX);
        while outcome.is_ok() && self.workers != Workers::Gone && !self.unprinted.is_empty() {
            outcome = self.hear_printer(PATIENCE);
        }
        self.order(Step::End);
        outcome.map(|()| (self.latencies, self.undated))
    }

    fn is_stopping(&self, stop: &AtomicBool) -> bool {
        stop.load(Ordering::Relaxed) || self.peer_is_stopping
    }

    fn feed(&mut self, stop: &AtomicBool) -> Result<()> {
        let most_unprinted = CHUNKS_AHEAD * self.plan.shape.workers * self.plan.shape.processes;
        while self.workers != Workers::Gone && !self.is_stopping(stop) {
            if self.unprinted.len() >= most_unprinted {
                self.hear_printer(PATIENCE)?;
            } else {
                match self.follower.poll(PATIENCE)? {
                    Polled::Arrived(chunk, moment) => {
                        self.arrivals.push(self.batch, self.chunks_read, chunk);
                        self.unprinted.push_back(moment);
                        (self.chunks_read, self.has_news) = (self.chunks_read + 1, true);
                    }
                    Polled::Nothing => {}
                    Polled::Ended => break,
                }
                self.hear_printer(Duration::ZERO)?;
            }
            self.hear_answer(Duration::ZERO);
            if let (Workers::Idle, Some(step)) = (self.workers, self.due()) {
                self.order(step);
            }
            if self.last_told.elapsed() > Duration::from_secs(1) {
                let mut messages = self.account.messages();
                if self.undated > 0 {
                    messages
                        .push("posts with no time are being refused, as --window cannot place them".into());
                }
                self.tell_once(messages);
            }
        }
        Ok(())
    }

    /// The step that the cadence calls for.
    fn due(&self) -> Option<Step> {
        let is_uncommitted = self.has_news || self.refreshes_since_commit > 0;
        if self.refreshes_since_commit >= MOST_REFRESHES
            || (is_uncommitted && self.last_commit.elapsed() >= self.options.commit_every.duration())
        {
            Some(Step::Commit)
        } else if self.has_news && self.last_refresh.elapsed() >= self.options.refresh.duration() {
            Some(Step::Refresh)
        } else if self.plan.shape.processes > 1 && self.last_order.elapsed() >= POLL_PEERS {
            Some(Step::Poll)
        } else {
            None
        }
    }

    fn order(&mut self, step: Step) {
        if self.workers == Workers::Gone {
            return;
        }
        let (now, mut streamed) = (Instant::now(), None);
        if step != Step::Poll {
            (self.batch, self.has_news, self.last_refresh) = (self.batch + 1, false, now);
            self.refreshes_since_commit += 1;
        }
        if matches!(step, Step::Commit | Step::CommitInHaste) {
            let summary = [("latencies".to_owned(), self.latencies.summary())].into_iter().collect();
            streamed = Some(Streamed { positions: self.follower.positions(), summary });
            (self.refreshes_since_commit, self.last_commit) = (0, now);
        }
        // Workers that have failed are noticed when no answer comes.
        let _ = self.orders.send(Order { step, streamed });
        self.arrivals.wake();
        (self.workers, self.last_order) = (Workers::Busy, now);
    }

    /// Takes the answer to the last order, if it comes within `patience`.
    fn hear_answer(&mut self, patience: Duration) {
        let patience = if self.workers == Workers::Busy { patience } else { Duration::ZERO };
        let answer = match self.answers.recv_timeout(patience) {
            Ok(answer) => answer,
            Err(RecvTimeoutError::Timeout) => return,
            Err(RecvTimeoutError::Disconnected) => {
                self.workers = Workers::Gone;
                return;
            }
        };
        self.workers = Workers::Idle;
        self.peer_is_stopping |= answer.peer_is_stopping;
        self.tell_once(answer.complaints);
        if let Some([medoids, senses]) = answer.refresh_took {
            record(&mut self.latencies.medoids, medoids, 1);
            record(&mut self.latencies.refresh, senses, 1);
        }
        if let Some(took) = answer.commit_took {
            record(&mut self.latencies.commit, took, 1);
        }
    }

    /// Takes note of the chunks that have been printed, waiting up to `patience` for the first.
    fn hear_printer(&mut self, mut patience: Duration) -> Result<()> {
        while let Ok(printed) = self.printed.recv_timeout(std::mem::take(&mut patience)) {
            let (chunk, moment) = printed?;
            let arrived = self.unprinted.pop_front().expect("only what was read is printed");
            record(&mut self.latencies.label, moment - arrived, chunk.posts);
            self.undated += chunk.undated;
            self.account.merge(chunk.account);
        }
        Ok(())
    }

    fn tell_once(&mut self, messages: Vec<String>) {
        self.last_told = Instant::now();
        for message in messages {
            if self.told.insert(message.replace(|letter: char| letter.is_ascii_digit() || letter == ',', ""))
            {
                (self.tell)(&message);
            }
        }
    }
}
