//! One worker's handle on the dataflow: segments go in, and epochs are run one at a time.

use std::cell::{RefCell, RefMut};
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use timely::container::CapacityContainerBuilder;
use timely::dataflow::operators::{Input, Probe};
use timely::dataflow::{InputHandle, ProbeHandle};
use timely::worker::Worker;

use super::census::{self, Ask};
use super::global::{self, GraphPlan, GraphRows};
use super::label;
use super::meter::Meter;
use super::settle::{self, Ledger, Totals};
use super::stage::{Letter, Mail, Message, Parcel, Shared, Signal};
use super::thesaurus::Meanings;
use super::wave::{Analysis, Labelling, Wave};
use crate::cluster::Abort;
use crate::corpus::census::WordCounts;
use crate::corpus::instances::{Instances, Targets};
use crate::corpus::window::Span;
use crate::corpus::{NO_TIME, Shard};
use crate::induce::{Induction, Model};
use crate::label::TargetFindings;
use crate::label::{Labels, Tally};
use crate::senses::Senses;
use crate::senses::matching::Event;
use crate::target::Target;
use crate::{Error, Result};

/// How much of the dataflow a command needs.
#[derive(Clone)]
pub enum Purpose {
    /// Only which posts are live.
    Posts,
    /// The graph of the words that are in at least this many distinct posts.
    Graph(u32),
    /// Senses and labels.
    Senses(Analysis),
}

/// What the operators of one worker share, and what they leave for whoever drives them.
pub struct Local {
    /// This worker, among those of all processes.
    pub index: usize,
    /// How many workers there are.
    pub peers: usize,
    /// This worker's posts.
    pub shard: Shard,
    /// Whether any worker has rows from before this epoch.
    pub has_past: bool,
    /// Where the window ends.
    pub window_end: i64,
    /// What became of this worker's share of the posts.
    pub ledger: Ledger,
    /// What the stages cost.
    pub meter: Meter,
    /// The latest senses of every target, by name.
    pub known: BTreeMap<String, Arc<Senses>>,
    /// What happened to the senses since these were last taken.
    pub events: Vec<Event>,
    /// The commonest words, as far as the [`Purpose`] calls for them.
    pub commonest: Option<WordCounts>,
    /// When the medoids of the last epoch were all found.
    pub clustered_at: Option<Instant>,
    /// At a writer, after an epoch that labelled: its rows.
    pub labels: Option<Labels>,
    /// At worker 0, after an epoch that labelled: the findings, in no order.
    pub findings: Vec<TargetFindings>,
    /// How the next epochs are to count the global graph.
    pub graph_plan: Option<GraphPlan>,
    /// At worker 0, after each of those: the edges that it counted, in no order.
    pub graph_rows: Vec<GraphRows>,
    pub(super) epoch: u64,
    pub(super) failure: Option<Error>,
    pub(super) totals: Totals,
    pub(super) wave: Wave,
    pub(super) meanings: Meanings,
    pub(super) inductions: BTreeMap<usize, Induction>,
    pub(super) models: Vec<(usize, Model)>,
    pub(super) tallies: Vec<Tally>,
}

/// An input that carries addressed messages, and the probe at the far end of its dataflow.
struct Ends {
    input: InputHandle<u64, CapacityContainerBuilder<Vec<Letter>>>,
    probe: ProbeHandle<u64>,
}

impl Ends {
    fn build<M: Message>(
        worker: &mut Worker,
        shared: &Shared,
        stages: impl for<'s> FnOnce(Mail<'s, M>) -> Signal<'s>,
    ) -> Ends {
        worker.dataflow(|scope| {
            let (input, stream) = scope.new_input();
            Ends { input, probe: stages(Mail::new(stream, shared.clone())).stream.probe().0 }
        })
    }

    /// Closes the current epoch and works until it is through.
    fn advance(&mut self, worker: &mut Worker, abort: &Abort, shared: &Shared) -> Result<()> {
        self.input.advance_to(self.input.time() + 1);
        abort.step_while(worker, || {
            shared.borrow().failure.is_none() && self.probe.less_than(self.input.time())
        })?;
        shared.borrow_mut().failure.take().map_or(Ok(()), Err)
    }
}

/// One worker's handle on the dataflow. All workers must make the same calls in the same order.
pub struct Engine<'w> {
    worker: &'w mut Worker,
    abort: Abort,
    shared: Shared,
    epochs: Ends,
    /// A second, tiny dataflow, by which the drivers tell each other things between epochs.
    talks: Ends,
    /// A queue for each speaker, as a quick one may speak again before this worker has moved on.
    heard: Rc<RefCell<Vec<VecDeque<Parcel>>>>,
}

impl<'w> Engine<'w> {
    /// Builds the dataflow on `worker`.
    pub fn new(
        worker: &'w mut Worker,
        abort: &Abort,
        shard: Shard,
        window: Option<Span>,
        purpose: &Purpose,
    ) -> Engine<'w> {
        let shared = Rc::new(RefCell::new(Local::new(worker.index(), worker.peers(), shard)));
        let epochs = Ends::build(worker, &shared, |start| stages(start, window, purpose));
        let heard = Rc::new(RefCell::new(vec![VecDeque::new(); worker.peers()]));
        let ears = heard.clone();
        let talks = Ends::build(worker, &shared, |mail| {
            mail.apply("coordination", move |_, (speaker, words): Letter| {
                ears.borrow_mut()[speaker].push_back(words);
                Ok(())
            })
        });
        Engine { worker, abort: abort.clone(), shared, epochs, talks, heard }
    }

    /// This worker's state. Let go of it before the next call.
    pub fn local(&self) -> RefMut<'_, Local> {
        self.shared.borrow_mut()
    }

    /// Fails if any worker has.
    pub fn check(&self) -> Result<()> {
        self.abort.check()
    }

    /// The targets of the standing wave.
    pub fn targets(&self) -> Arc<Targets> {
        self.local().wave.targets.clone()
    }

    /// Makes `targets` the standing wave, to be counted afresh in the next epoch.
    pub fn start_wave(&mut self, targets: Vec<Target>, in_column: bool, one_of_many: bool) {
        let local = &mut *self.local();
        local.wave = Wave::new(Targets::new(targets, in_column), one_of_many, local.index, local.peers);
        let is_stale = |instances: &mut Instances| instances.key != local.wave.targets.key;
        local.shard.held.iter_mut().for_each(|held| drop(held.instances.take_if(is_stale)));
    }

    /// Takes in the fresh segments, brings the standing wave up to date, and labels its posts if asked.
    /// Tells whether the corpus changed.
    pub fn epoch(&mut self, labelling: Option<Labelling>) -> Result<bool> {
        self.local().wave.labelling = labelling;
        self.epochs.advance(self.worker, &self.abort, &self.shared)?;
        let local = &mut *self.local();
        local.epoch += 1;
        local.has_past = true;
        local.wave.cold = false;
        local.wave.changes.clear();
        local.shard.end_epoch();
        Ok(local.totals.changed)
    }

    /// Every worker's `value`, in the order of the workers.
    pub fn share<T: Message>(&mut self, value: &T) -> Result<Vec<T>> {
        self.tell(0..self.worker.peers(), value)
    }

    /// At worker 0, every worker's `value`; elsewhere nothing.
    pub fn report<T: Message>(&mut self, value: &T) -> Result<Vec<T>> {
        self.tell(0..1, value)
    }

    fn tell<T: Message>(&mut self, listeners: std::ops::Range<usize>, value: &T) -> Result<Vec<T>> {
        let speech = Parcel::encode(&(self.worker.index(), Parcel::encode(value)));
        let speakers = if listeners.contains(&self.worker.index()) { self.worker.peers() } else { 0 };
        listeners.for_each(|listener| self.talks.input.send((listener, speech.clone())));
        self.talks.advance(self.worker, &self.abort, &self.shared)?;
        let mut heard = self.heard.borrow_mut();
        let speeches = heard[..speakers].iter_mut().filter_map(VecDeque::pop_front);
        Ok(speeches.map(Parcel::open).collect())
    }
}

fn stages<'s>(start: Signal<'s>, window: Option<Span>, purpose: &Purpose) -> Signal<'s> {
    let mut live = settle::identities(start);
    if let Some(span) = window {
        live = settle::slide(live, span);
    }
    match purpose {
        Purpose::Posts => live,
        Purpose::Graph(min_count) => {
            let settled = settle::totals(settle::copies(live));
            global::graph(commonest(settled, usize::MAX, *min_count))
        }
        Purpose::Senses(analysis) => {
            let mut settled = settle::totals(settle::copies(live));
            if let Some(most) = analysis.top {
                settled = commonest(settled, most, 1);
            }
            label::labels(super::induce::senses(settled, analysis))
        }
    }
}

/// Keeps [`Local::commonest`] current.
fn commonest(settled: Signal<'_>, most: usize, min_count: u32) -> Signal<'_> {
    let ask = move |local: &Local| {
        (local.commonest.is_none() || local.totals.changed).then_some(Ask {
            most,
            min_count: min_count.into(),
            halvings: 0,
        })
    };
    census::commonest(settled, "words", ask).gather("words", move |local, shares, _| {
        if !shares.is_empty() {
            local.commonest = Some(census::ranked(&shares, most));
        }
        Ok(())
    })
}

impl Local {
    fn new(index: usize, peers: usize, shard: Shard) -> Local {
        Local {
            index,
            peers,
            shard,
            has_past: false,
            window_end: NO_TIME,
            ledger: Ledger::default(),
            meter: Meter::default(),
            known: BTreeMap::new(),
            events: Vec::new(),
            commonest: None,
            clustered_at: None,
            labels: None,
            findings: Vec::new(),
            graph_plan: None,
            graph_rows: Vec::new(),
            epoch: 0,
            failure: None,
            totals: Totals::default(),
            wave: Wave::default(),
            meanings: Meanings::default(),
            inductions: BTreeMap::new(),
            models: Vec::new(),
            tallies: Vec::new(),
        }
    }
}
