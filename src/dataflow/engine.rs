//! One worker's handle on the dataflow: chunks go in, and epochs are run one at a time.
//!
//! Chunks come in *batches*. A batch's chunks all have the timestamp of the epoch that takes them in,
//! and the epochs that only ask about the corpus follow it one by one. The next batch has a timestamp
//! far beyond those, so its chunks are parsed and tokenised while these epochs are still at work.

use std::cell::{RefCell, RefMut};
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::{Arc, Mutex};
use std::thread::Thread;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use timely::dataflow::operators::Input;
use timely::dataflow::{InputHandleVec, ProbeHandle};
use timely::worker::Worker;

use super::live::Live;
use super::read::Read;
use super::talk::Talk;
use super::{Context, CorpusEdit, Ledger, LivePosts, Meter, Sink, StageCost, Stream, Workspace};
use crate::Result;
use crate::cluster::Abort;
use crate::corpus::{LiveSegment, Row, Rows, Segment, SegmentBuilder};
use crate::input::{Account, Chunk};
use crate::label::Labeller;
use crate::sync::lock;

/// The timestamps that each batch has for its epochs.
const EPOCHS_A_BATCH: u64 = 1 << 24;

/// The edges that a program starts from.
pub struct Inputs<'s, R: 'static> {
    /// Chunks of input.
    pub(super) chunks: Stream<'s, Read>,
    /// One in every epoch.
    pub(super) edits: Stream<'s, CorpusEdit>,
    /// One in every epoch.
    pub(super) requests: Stream<'s, R>,
    /// The senses that arriving posts are to be labelled with.
    pub(super) labellers: Stream<'s, Arc<Labeller>>,
}

/// The outputs that every program has.
pub struct Corpus {
    accounts: Sink<Account>,
    arrived: Sink<Arc<Segment>>,
    posts: Sink<Rc<LivePosts>>,
    ledgers: Sink<Ledger>,
    implied: Sink<Row<'static>>,
}

impl Corpus {
    pub(super) fn new<'s>(context: &Context<'s>, accounts: Stream<'s, Account>, live: Live<'s>) -> Corpus {
        Corpus {
            accounts: context.sink(accounts),
            arrived: context.sink(live.arrived),
            posts: context.sink(live.posts),
            ledgers: context.sink(live.ledgers),
            implied: context.sink(live.implied),
        }
    }
}

/// Chunks that another thread has read, for whichever of the process's workers is free to take them.
#[derive(Default)]
pub struct Arrivals {
    /// Each with its batch and its number.
    chunks: Mutex<VecDeque<(u64, u64, Chunk)>>,
    workers: Mutex<Vec<Thread>>,
}

impl Arrivals {
    /// Adds a chunk to a batch, which is counted from 0 and must not have been closed.
    pub fn push(&self, batch: u64, number: u64, chunk: Chunk) {
        lock(&self.chunks).push_back((batch, number, chunk));
        self.wake();
    }

    /// Wakes the workers, which may be waiting for something that the caller has done.
    pub fn wake(&self) {
        lock(&self.workers).iter().for_each(Thread::unpark);
    }

    fn take(&self, batch: u64) -> Option<Read> {
        let (_, number, chunk) = lock(&self.chunks).pop_front_if(|(of, ..)| *of == batch)?;
        Some(Read::Chunk(number, Rc::new(chunk)))
    }
}

/// One worker's handle on a dataflow that takes requests of type `R`.
///
/// All workers must close batches, run epochs and talk in the same order.
pub struct Engine<'w, R: Clone + 'static> {
    worker: &'w mut Worker,
    abort: Abort,
    workspace: Workspace,
    meter: Rc<RefCell<Meter>>,
    chunks: InputHandleVec<u64, Read>,
    labellers: InputHandleVec<u64, Arc<Labeller>>,
    edits: InputHandleVec<u64, CorpusEdit>,
    requests: InputHandleVec<u64, R>,
    probe: ProbeHandle<u64>,
    corpus: Corpus,
    talk: Talk,
    arrivals: Option<Arc<Arrivals>>,
    live: Option<Rc<LivePosts>>,
}

impl<'w, R: Clone + 'static> Engine<'w, R> {
    /// Builds one of the [programs](super::program) on `worker`, and returns its own outputs too.
    pub fn new<O>(
        worker: &'w mut Worker,
        abort: &Abort,
        workspace: Workspace,
        program: impl for<'s> FnOnce(&Context<'s>, Inputs<'s, R>) -> (Corpus, O),
    ) -> (Engine<'w, R>, O) {
        let (index, peers) = (worker.index(), worker.peers());
        let (meter, probe) = (Rc::<RefCell<Meter>>::default(), ProbeHandle::new());
        let (mut chunks, mut labellers) = (InputHandleVec::new(), InputHandleVec::new());
        let (mut edits, mut requests) = (InputHandleVec::new(), InputHandleVec::new());
        let (corpus, outputs) = worker.dataflow(|scope| {
            let Workspace { memory, resident } = workspace.clone();
            let (abort, meter, probe) = (abort.clone(), meter.clone(), probe.clone());
            let inputs = Inputs {
                chunks: scope.input_from(&mut chunks),
                edits: scope.input_from(&mut edits),
                requests: scope.input_from(&mut requests),
                labellers: scope.input_from(&mut labellers),
            };
            program(&Context { scope, index, peers, memory, resident, abort, meter, probe }, inputs)
        });
        let (talk, abort, arrivals, live) = (Talk::new(worker), abort.clone(), None, None);
        let engine = Engine {
            worker,
            abort,
            workspace,
            meter,
            chunks,
            labellers,
            edits,
            requests,
            probe,
            corpus,
            talk,
            arrivals,
            live,
        };
        (engine, outputs)
    }

    /// This worker, among those of all processes.
    pub fn index(&self) -> usize {
        self.worker.index()
    }

    /// How many workers there are.
    pub fn peers(&self) -> usize {
        self.worker.peers()
    }

    /// What the stages have cost this worker. Let go of it before the next call.
    pub fn meter(&self) -> RefMut<'_, Meter> {
        self.meter.borrow_mut()
    }

    /// Fails if any worker has.
    pub fn check(&self) -> Result<()> {
        self.abort.check()
    }

    /// Adds a chunk to the open batch, and works until it is tokenised, so that chunks do not pile up.
    pub fn feed(&mut self, key: u64, chunk: Chunk) -> Result<()> {
        self.work_on(Read::Chunk(key, Rc::new(chunk)))
    }

    /// Says that this worker feeds no more into the open batch, so that it can store what it has read.
    pub fn end_feeding(&mut self) -> Result<()> {
        self.work_on(Read::End)
    }

    fn work_on(&mut self, read: Read) -> Result<()> {
        self.chunks.send_batch(&mut vec![read]);
        loop {
            self.worker.step();
            if self.worker.activations().borrow().empty_for() != Some(Duration::ZERO) {
                return self.check();
            }
        }
    }

    /// From now on, takes chunks from `arrivals` whenever it works or waits.
    pub fn follow(&mut self, arrivals: Arc<Arrivals>) {
        lock(&arrivals.workers).push(std::thread::current());
        self.arrivals = Some(arrivals);
    }

    /// Has the chunks that come from now on labelled by `labeller`.
    pub fn label_arrivals_with(&mut self, labeller: Arc<Labeller>) {
        self.labellers.send_batch(&mut vec![labeller]);
    }

    /// Works, or sleeps if there is no work, for as long as `pending` holds.
    pub fn wait(&mut self, mut pending: impl FnMut(&Self) -> bool) -> Result<()> {
        let (since, charged) = (Meter::clock(), self.meter().busy());
        while !self.abort.has_failed() && pending(self) {
            self.take_arrival();
            self.worker.step_or_park(None);
        }
        // Differential's operators keep no account of their own.
        let busy = (Meter::clock() - since).saturating_sub(self.meter().busy() - charged);
        self.meter().add("medoids and scheduling", StageCost { busy, ..StageCost::default() });
        self.check()
    }

    fn take_arrival(&mut self) -> bool {
        let batch = self.chunks.time() / EPOCHS_A_BATCH;
        let Some(chunk) = self.arrivals.as_ref().and_then(|arrivals| arrivals.take(batch)) else {
            return false;
        };
        self.chunks.send_batch(&mut vec![chunk]);
        true
    }

    /// Ends the open batch, which the next epoch takes in.
    pub fn close_batch(&mut self) {
        while self.take_arrival() {}
        let now = *self.chunks.time();
        self.edits.advance_to(now);
        self.requests.advance_to(now);
        self.chunks.advance_to(now + EPOCHS_A_BATCH);
        self.labellers.advance_to(now + EPOCHS_A_BATCH);
    }

    /// Runs one epoch to its end.
    pub fn epoch(&mut self, edit: CorpusEdit, request: R) -> Result<()> {
        let now = *self.edits.time();
        // The old shard need not outlast its replacement.
        self.live = None;
        self.edits.send_batch(&mut vec![edit]);
        self.requests.send_batch(&mut vec![request]);
        self.edits.advance_to(now + 1);
        self.requests.advance_to(now + 1);
        self.wait(|engine| engine.probe.less_equal(&now))?;
        self.live = self.corpus.posts.take().pop();
        Ok(())
    }

    /// Runs an epoch that settles which rows are live, and more until all that its notices imply is settled too.
    /// Returns what became of this worker's share of the rows.
    pub fn settle(&mut self, mut edit: CorpusEdit, mut request: impl FnMut() -> R) -> Result<Ledger> {
        loop {
            self.epoch(CorpusEdit { settle: true, ..edit }, request())?;
            let implied = self.corpus.implied.take();
            if self.share(&implied.is_empty())?.into_iter().all(|is_empty| is_empty) {
                return Ok(Ledger::sum(self.corpus.ledgers.take()));
            }
            edit = CorpusEdit { segments: self.segments_of(implied)?, ..CorpusEdit::default() };
        }
    }

    /// New segments with these notices.
    pub fn segments_of<'a>(&self, notices: impl IntoIterator<Item = Row<'a>>) -> Result<Vec<LiveSegment>> {
        let mut builder = SegmentBuilder::new(None, self.workspace.memory.scratch());
        let (mut notices, mut segments) = (notices.into_iter().peekable(), Vec::new());
        while notices.peek().is_some() {
            let batch = Rows::next_batch(&mut notices);
            if !builder.has_room_for(&batch) {
                segments.push(builder.seal());
            }
            builder.add(&batch);
        }
        if !builder.is_empty() {
            segments.push(builder.seal());
        }
        segments.into_iter().map(LiveSegment::fresh).collect()
    }

    /// The corpus as the last epoch left it.
    pub fn live(&self) -> Rc<LivePosts> {
        self.live.clone().expect("an epoch has run")
    }

    /// What became of the records of this worker's chunks, since the last call.
    pub fn take_account(&self) -> Account {
        let mut total = Account::default();
        self.corpus.accounts.take().into_iter().for_each(|account| total.merge(account));
        total
    }

    /// The segments that this worker's chunks have become since the last call. Only a resident dataflow keeps them.
    pub fn take_arrived(&self) -> Vec<Arc<Segment>> {
        self.corpus.arrived.take()
    }

    /// Every worker's `value`, in the order of the workers.
    pub fn share<T: Serialize + DeserializeOwned>(&mut self, value: &T) -> Result<Vec<T>> {
        self.talk.say(0..self.peers(), value);
        self.hear(0..self.peers())
    }

    /// At worker 0, every worker's `value`; elsewhere nothing.
    pub fn report<T: Serialize + DeserializeOwned>(&mut self, value: &T) -> Result<Vec<T>> {
        self.talk.say(0..1, value);
        self.hear(0..if self.index() == 0 { self.peers() } else { 0 })
    }

    /// At every worker, the value that worker 0 gives. The others' are not looked at.
    pub fn announce<T: Serialize + DeserializeOwned>(&mut self, value: &T) -> Result<T> {
        let listeners = if self.index() == 0 { self.peers() } else { 0 };
        self.talk.say(0..listeners, value);
        Ok(self.hear(0..1)?.swap_remove(0))
    }

    fn hear<T: DeserializeOwned>(&mut self, speakers: std::ops::Range<usize>) -> Result<Vec<T>> {
        // What this worker has said leaves only when it steps, even if it need not wait.
        self.worker.step();
        self.wait(|engine| !engine.talk.has_heard(speakers.clone()))?;
        Ok(self.talk.take(speakers))
    }
}
