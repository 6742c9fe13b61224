//! The one kind of timely operator that most stages are: it takes addressed messages as they
//! come, and acts once an epoch, when its input for that epoch is complete.

use std::any::Any;
use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use timely::container::CapacityContainerBuilder;
use timely::dataflow::Stream;
use timely::dataflow::channels::pact::Exchange;
use timely::dataflow::operators::Concat;
use timely::dataflow::operators::generic::Operator;
use timely::dataflow::operators::vec::Map;

use super::engine::Local;
use super::meter::Meter;
use crate::Result;
use crate::columns::Flat;

/// A step that takes longer than this may have freed a lot of memory.
const LONG_STEP: Duration = Duration::from_millis(2);

/// The worker's state, which its operators share.
pub type Shared = Rc<RefCell<Local>>;

/// What stages can send.
pub trait Message: Any + Clone + Send + Sync + Serialize + DeserializeOwned {}

impl<M: Any + Clone + Send + Sync + Serialize + DeserializeOwned> Message for M {}

/// A message of any type. [`Mail`] remembers which, so that timely's channels are compiled once, not for each.
#[derive(Clone, Serialize, Deserialize)]
pub enum Parcel {
    /// For a worker of another process.
    Encoded(Arc<Flat<u8>>),
    /// For a worker of this process.
    #[serde(skip)]
    Shared(Arc<dyn Any + Send + Sync>),
}

impl Parcel {
    pub fn encode(message: &impl Serialize) -> Parcel {
        Parcel::Encoded(Arc::new(Flat(bincode::serialize(message).expect("plain data"))))
    }

    pub fn open<M: Message>(self) -> M {
        match self {
            Parcel::Encoded(bytes) => bincode::deserialize(&bytes).expect("peers run the same version"),
            Parcel::Shared(message) => Arc::unwrap_or_clone(message.downcast().expect("mail has one type")),
        }
    }
}

/// A parcel and the worker that it is for.
pub type Letter = (usize, Parcel);

/// A stream of addressed messages.
#[derive(Clone)]
pub struct Mail<'s, M> {
    pub stream: Stream<'s, u64, Vec<Letter>>,
    pub shared: Shared,
    message: PhantomData<M>,
}

/// No messages: only the news that some stages are through with an epoch.
pub type Signal<'s> = Mail<'s, ()>;

/// What a stage sends.
pub struct Outbox<M> {
    sack: Sack,
    message: PhantomData<M>,
}

struct Sack {
    letters: Vec<Letter>,
    /// The size of those for other workers, were they all encoded.
    bytes: u64,
    sender: usize,
    /// The workers of this process.
    near: Range<usize>,
    peers: usize,
}

impl<M: Message> Outbox<M> {
    pub fn send(&mut self, worker: usize, message: M) {
        self.send_all(worker..worker + 1, message);
    }

    /// Sends the `n`th message to the `n`th worker, unless it `is_empty`.
    pub fn send_each(&mut self, messages: Vec<M>, is_empty: impl Fn(&M) -> bool) {
        let full = messages.into_iter().enumerate().filter(|(_, message)| !is_empty(message));
        full.for_each(|(worker, message)| self.send(worker, message));
    }

    pub fn broadcast(&mut self, message: M) {
        self.send_all(0..self.sack.peers, message);
    }

    fn send_all(&mut self, workers: Range<usize>, message: M) {
        let Sack { letters, bytes, sender, near, .. } = &mut self.sack;
        let others = workers.len() - usize::from(workers.contains(sender));
        if others > 0 {
            *bytes += others as u64 * bincode::serialized_size(&message).expect("plain data");
        }
        let (message, mut encoded) = (Arc::new(message), None);
        letters.extend(workers.map(|worker| match near.contains(&worker) {
            true => (worker, Parcel::Shared(message.clone())),
            false => (worker, encoded.get_or_insert_with(|| Parcel::encode(&*message)).clone()),
        }));
    }
}

/// Whether a stage is through with its epoch.
#[derive(PartialEq)]
pub enum Flow {
    Done,
    /// It has more to do, once the other operators have had a turn at what was sent to this worker.
    Again,
}

/// Takes the parcels that came, and whether the epoch's input is complete. It has a flow if it was.
type Logic = Box<dyn FnMut(&mut Local, Vec<Parcel>, bool, Sack) -> (Sack, Result<Option<Flow>>)>;

fn operator<'s>(
    input: Stream<'s, u64, Vec<Letter>>,
    name: &'static str,
    shared: Shared,
    mut logic: Logic,
) -> Stream<'s, u64, Vec<Letter>> {
    let scope = input.scope();
    let route = Exchange::new(|letter: &Letter| letter.0 as u64);
    input.unary_frontier::<CapacityContainerBuilder<_>, _, _, _>(route, name, |epoch, info| {
        let activator = scope.activator_for(info.address);
        let mut epoch = Some(epoch);
        move |(input, frontier), output| {
            let local = &mut *shared.borrow_mut();
            let mut parcels = Vec::new();
            // Every stage lies before the probe that ends an epoch, so no letter is of a later one.
            input.for_each(|_, letters| parcels.extend(letters.drain(..).map(|letter| letter.1)));
            if frontier.is_empty() {
                epoch = None;
            }
            // After a failure the capability is kept, so that nothing downstream acts on half an epoch.
            let Some(epoch) = epoch.as_mut().filter(|_| local.failure.is_none()) else { return };
            let due = !frontier.less_equal(epoch.time());
            if !due && parcels.is_empty() {
                return;
            }
            let (since, workers) = (Meter::clock(), local.shard.memory.workers());
            let first = local.index / workers * workers;
            let sack = Sack {
                letters: Vec::new(),
                bytes: 0,
                sender: local.index,
                near: first..first + workers,
                peers: local.peers,
            };
            let (mut sack, flow) = logic(local, parcels, due, sack);
            if !sack.letters.is_empty() {
                output.session(epoch).give_container(&mut sack.letters);
            }
            match flow {
                Ok(Some(Flow::Done)) => epoch.downgrade(&(epoch.time() + 1)),
                Ok(Some(Flow::Again)) => activator.activate(),
                Ok(None) => {}
                Err(error) => local.failure = Some(error),
            }
            if local.meter.charge(name, since, sack.bytes) > LONG_STEP {
                local.shard.memory.relieve();
            }
        }
    })
}

impl<'s, M: Message> Mail<'s, M> {
    /// The letters of `stream`, whose parcels must all be of this type.
    pub fn new(stream: Stream<'s, u64, Vec<Letter>>, shared: Shared) -> Self {
        Mail { stream, shared, message: PhantomData }
    }

    /// A stage that keeps `state`: it hands each message to `receive`, and then calls `complete`.
    pub fn fold<S: 'static, Out: Message>(
        self,
        name: &'static str,
        mut state: S,
        mut receive: impl FnMut(&mut Local, &mut S, M) -> Result<()> + 'static,
        mut complete: impl FnMut(&mut Local, &mut S, &mut Outbox<Out>) -> Result<Flow> + 'static,
    ) -> Mail<'s, Out> {
        let logic: Logic = Box::new(move |local, parcels, due, sack| {
            let mut outbox = Outbox { sack, message: PhantomData };
            let flow = parcels
                .into_iter()
                .try_for_each(|parcel| receive(local, &mut state, parcel.open()))
                .and_then(|()| due.then(|| complete(local, &mut state, &mut outbox)).transpose());
            (outbox.sack, flow)
        });
        Mail::new(operator(self.stream, name, self.shared.clone(), logic), self.shared)
    }

    /// A stage that acts on all of an epoch's messages at once.
    pub fn gather<Out: Message>(
        self,
        name: &'static str,
        mut logic: impl FnMut(&mut Local, Vec<M>, &mut Outbox<Out>) -> Result<()> + 'static,
    ) -> Mail<'s, Out> {
        self.fold(name, Vec::new(), keep, move |local, inbox, out| {
            logic(local, std::mem::take(inbox), out).map(|()| Flow::Done)
        })
    }

    /// A stage that acts on each message as it comes, and sends nothing.
    pub fn apply(
        self,
        name: &'static str,
        mut logic: impl FnMut(&mut Local, M) -> Result<()> + 'static,
    ) -> Signal<'s> {
        self.fold(name, (), move |local, (), message| logic(local, message), |_, (), _| Ok(Flow::Done))
    }

    /// A stage that makes a list of tasks from an epoch's messages, and does one at a time.
    pub fn in_steps<Task: 'static, Out: Message>(
        self,
        name: &'static str,
        mut plan: impl FnMut(&mut Local, Vec<M>) -> Result<Vec<Task>> + 'static,
        mut step: impl FnMut(&mut Local, Task, &mut Outbox<Out>) -> Result<()> + 'static,
    ) -> Mail<'s, Out> {
        let state: (Vec<M>, Option<std::vec::IntoIter<Task>>) = (Vec::new(), None);
        let receive =
            |local: &mut Local, state: &mut (Vec<M>, _), message| keep(local, &mut state.0, message);
        self.fold(name, state, receive, move |local, (inbox, tasks), out| {
            let mut left = match tasks.take() {
                Some(left) => left,
                None => plan(local, std::mem::take(inbox))?.into_iter(),
            };
            left.next().map(|task| step(local, task, out)).transpose()?;
            *tasks = (left.len() > 0).then_some(left);
            Ok(if tasks.is_some() { Flow::Again } else { Flow::Done })
        })
    }

    /// The same messages, whose epoch is not complete until `signal`'s is.
    pub fn after(self, signal: &Signal<'s>) -> Mail<'s, M> {
        Mail::new(self.stream.concat(signal.stream.clone().flat_map(no_letter)), self.shared)
    }
}

fn no_letter(_: Letter) -> Option<Letter> {
    None
}

fn keep<M>(_: &mut Local, inbox: &mut Vec<M>, message: M) -> Result<()> {
    inbox.push(message);
    Ok(())
}
