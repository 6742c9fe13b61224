//! Writing a timely operator as a plain loop over epochs.
//!
//! An operator's body is an `async` block, and its state is that block's local variables:
//!
//! ```text
//! let mut operator = Operator::new("sum", context);
//! let mut numbers = operator.input(numbers);
//! let (mut output, sums) = operator.output();
//! operator.run(async move |epochs| {
//!     let mut sum = 0;
//!     loop {
//!         epochs.next().await;
//!         while let Some(number) = numbers.next().await {
//!             sum += number;
//!         }
//!         output.give(sum);
//!     }
//! });
//! ```
//!
//! The body sees the epochs in which it has any input, in order. Inputs give only the records of the
//! current epoch, and keep those of later ones until their turn. There is no executor: timely
//! schedules the operator, and each time the body runs until it has to wait.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::convert::Infallible;
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{self, Poll, Waker};
use std::time::Duration;

use timely::dataflow::channels::pact::{Exchange, Pipeline};
use timely::dataflow::channels::pushers;
use timely::dataflow::operators::generic::builder_rc::OperatorBuilder;
use timely::dataflow::operators::{Capability, Operator as _};

use super::meter::{Meter, StageCost};
use super::{Context, Message, Stream};
use crate::Result;

/// A step that takes longer than this may have freed a lot of memory.
const LONG_STEP: Duration = Duration::from_millis(2);

/// Where an operator stands in time. Its inputs, its outputs and its body share this.
#[derive(Default)]
struct Clock {
    /// The epoch that the body is working on.
    now: Cell<u64>,
    /// Records of earlier epochs than this are no longer wanted.
    wanted_from: Cell<u64>,
    /// For each input, the least epoch that may still bring records; none once it has closed.
    frontiers: RefCell<Vec<Option<u64>>>,
    /// For each epoch that has brought records and is not finished, a capability for each output.
    capabilities: RefCell<BTreeMap<u64, Vec<Capability<u64>>>>,
    /// Whether the body stopped to let other operators run, and not to wait for input.
    paused: Cell<bool>,
    /// What the current step has cost, but for its time.
    cost: Cell<StageCost>,
}

/// An operator that is being put together.
pub struct Operator<'s> {
    name: &'static str,
    context: Context<'s>,
    builder: OperatorBuilder<'s, u64>,
    clock: Rc<Clock>,
    /// For each input, what moves its records from timely to its queue. It is told the number of outputs.
    receivers: Vec<Box<dyn FnMut(usize)>>,
}

impl<'s> Operator<'s> {
    /// An operator whose cost is charged to the stage `name`.
    pub fn new(name: &'static str, context: &Context<'s>) -> Operator<'s> {
        let builder = OperatorBuilder::new(name.to_owned(), context.scope);
        Operator { name, context: context.clone(), builder, clock: Rc::default(), receivers: Vec::new() }
    }

    /// Adds an input for the records that `stream` has on this worker.
    pub fn input<T: 'static>(&mut self, stream: Stream<'s, T>) -> Input<T> {
        let mut handle = self.builder.new_input(stream, Pipeline);
        let input = Input { port: self.receivers.len(), clock: self.clock.clone(), queues: Rc::default() };
        let (clock, queues) = (self.clock.clone(), input.queues.clone());
        self.receivers.push(Box::new(move |outputs| {
            let (mut queues, wanted_from) = (queues.borrow_mut(), clock.wanted_from.get());
            queues.retain(|(epoch, _)| *epoch >= wanted_from);
            handle.for_each(|stamp, records| {
                if let Some(&epoch) = stamp.least().filter(|epoch| **epoch >= wanted_from) {
                    clock.hold(epoch, &|| (0..outputs).map(|port| stamp.delayed(&epoch, port)).collect());
                    match queues.iter_mut().find(|(queued, _)| *queued == epoch) {
                        Some((_, queue)) => queue.extend(records.drain(..)),
                        None => queues.push((epoch, std::mem::take(records).into())),
                    }
                }
                records.clear();
            });
        }));
        input
    }

    /// Adds an output whose records stay on this worker.
    pub fn output<T: 'static>(&mut self) -> (Output<T>, Stream<'s, T>) {
        let (pusher, stream) = self.builder.new_output();
        (Output { pusher, clock: self.clock.clone() }, stream)
    }

    /// Adds an output whose records go to the workers that they are sent to.
    pub fn exchange<T: Message>(&mut self) -> (Sender<T>, Stream<'s, T>) {
        let (output, addressed) = self.output::<(usize, T)>();
        let route = Exchange::new(|(worker, _): &(usize, T)| *worker as u64);
        let arrived = addressed.unary(route, "Exchange", |_, _| {
            |input, output| {
                input.for_each(|stamp, records| {
                    let mut messages: Vec<T> = records.drain(..).map(|(_, message)| message).collect();
                    output.session(&stamp).give_container(&mut messages);
                });
            }
        });
        (Sender { output, index: self.context.index, peers: self.context.peers }, arrived)
    }

    /// Gives the operator its body, which ends only with an error. That fails the job.
    pub fn run(self, body: impl AsyncFnOnce(&mut Epochs) -> Result<Infallible> + 'static) {
        let mut epochs = Epochs { clock: self.clock.clone(), started: false };
        self.build(Box::pin(async move { body(&mut epochs).await }));
    }

    fn build(self, mut body: std::pin::Pin<Box<dyn Future<Output = Result<Infallible>>>>) {
        let Operator { name, context, builder, clock, mut receivers } = self;
        let activator = context.scope.activator_for(builder.operator_info().address);
        let outputs = builder.shape().outputs();
        let Context { abort, meter, memory, .. } = context;
        builder.build(move |_| {
            move |frontiers| {
                // After a failure the capabilities are kept, so that nothing downstream acts on half an epoch.
                if abort.has_failed() {
                    return;
                }
                let least = frontiers.iter().map(|frontier| frontier.frontier().first().copied());
                clock.frontiers.replace(least.collect());
                receivers.iter_mut().for_each(|receive| receive(outputs));
                if clock.capabilities.borrow().is_empty() {
                    return;
                }
                let since = Meter::clock();
                if let Poll::Ready(Err(error)) =
                    body.as_mut().poll(&mut task::Context::from_waker(Waker::noop()))
                {
                    abort.raise(&error);
                }
                if clock.paused.take() {
                    activator.activate();
                }
                let busy = Meter::clock() - since;
                meter.borrow_mut().add(name, StageCost { busy, ..clock.cost.take() });
                if busy > LONG_STEP {
                    memory.relieve();
                }
            }
        });
    }
}

impl Clock {
    /// Keeps the right to send in `epoch`, which `capabilities` gives, until the body has finished it.
    fn hold(&self, epoch: u64, capabilities: &dyn Fn() -> Vec<Capability<u64>>) {
        self.capabilities.borrow_mut().entry(epoch).or_insert_with(capabilities);
    }

    /// The least epoch with records, once no input can bring records of an earlier one.
    fn next_epoch(&self) -> Option<u64> {
        let epoch = *self.capabilities.borrow().keys().next()?;
        if self.frontiers.borrow().iter().flatten().all(|least| *least >= epoch) { Some(epoch) } else { None }
    }
}

/// The epochs in which an operator has input.
pub struct Epochs {
    clock: Rc<Clock>,
    started: bool,
}

impl Epochs {
    /// Finishes the current epoch, and waits for the next. If there is none, timely drops the operator while it waits.
    pub async fn next(&mut self) {
        let clock = &self.clock;
        if self.started {
            clock.capabilities.borrow_mut().remove(&clock.now.get());
            clock.wanted_from.set(clock.now.get() + 1);
        }
        self.started = true;
        clock.now.set(poll_fn(|_| clock.next_epoch().map_or(Poll::Pending, Poll::Ready)).await);
    }

    /// Lets the other operators have a turn, so that what this one has sent does not pile up.
    pub async fn pause(&self) {
        self.clock.paused.set(true);
        poll_fn(|_| if self.clock.paused.get() { Poll::Pending } else { Poll::Ready(()) }).await;
    }

    /// Notes that the stage has worked on this many more items, such as rows.
    pub fn count(&self, items: usize) {
        self.clock.cost.update(|cost| StageCost { items: cost.items + items as u64, ..cost });
    }
}

/// The waiting records of each epoch. Few epochs are under way at once, and a map would be compiled anew for every edge.
type Queues<T> = Vec<(u64, VecDeque<T>)>;

/// The records that come to an operator on one edge.
pub struct Input<T> {
    port: usize,
    clock: Rc<Clock>,
    queues: Rc<RefCell<Queues<T>>>,
}

impl<T> Input<T> {
    /// The next record of this epoch, if one has come already.
    pub fn try_next(&mut self) -> Option<T> {
        let mut queues = self.queues.borrow_mut();
        let (_, queue) = queues.iter_mut().find(|(epoch, _)| *epoch == self.clock.now.get())?;
        queue.pop_front()
    }

    /// The next record of this epoch, or none once no more can come.
    pub async fn next(&mut self) -> Option<T> {
        poll_fn(|_| {
            let record = self.try_next();
            let is_complete =
                self.clock.frontiers.borrow()[self.port].is_none_or(|least| least > self.clock.now.get());
            if record.is_some() || is_complete { Poll::Ready(record) } else { Poll::Pending }
        })
        .await
    }

    /// All the records of this epoch.
    pub async fn all(&mut self) -> Vec<T> {
        let mut records = Vec::new();
        while let Some(record) = self.next().await {
            records.push(record);
        }
        records
    }

    /// The record of an edge that has exactly one in every epoch that the operator sees.
    pub async fn one(&mut self) -> T {
        self.next().await.expect("the edge has a record in every epoch")
    }
}

/// An edge from an operator to others on its worker.
pub struct Output<T: 'static> {
    pusher: pushers::Output<u64, Vec<T>>,
    clock: Rc<Clock>,
}

impl<T: 'static> Output<T> {
    /// The current epoch.
    pub fn epoch(&self) -> u64 {
        self.clock.now.get()
    }

    /// Sends a record in the current epoch.
    pub fn give(&mut self, record: T) {
        let capabilities = self.clock.capabilities.borrow();
        let capability = &capabilities[&self.epoch()][self.pusher.output_index()];
        self.pusher.activate().give(capability, &mut vec![record]);
    }
}

/// An edge from an operator to any worker.
pub struct Sender<T: 'static> {
    output: Output<(usize, T)>,
    index: usize,
    peers: usize,
}

impl<T: Message> Sender<T> {
    /// The current epoch.
    pub fn epoch(&self) -> u64 {
        self.output.epoch()
    }

    /// Sends a message to one worker.
    pub fn send(&mut self, worker: usize, message: T) {
        if worker != self.index {
            let bytes = bincode::serialized_size(&message).expect("plain data");
            self.output.clock.cost.update(|cost| StageCost { bytes: cost.bytes + bytes, ..cost });
        }
        self.output.give((worker, message));
    }

    /// Sends the `n`th message to the `n`th worker, unless it `is_empty`.
    pub fn send_each(&mut self, messages: Vec<T>, is_empty: impl Fn(&T) -> bool) {
        for (worker, message) in messages.into_iter().enumerate() {
            if !is_empty(&message) {
                self.send(worker, message);
            }
        }
    }

    /// Sends a message to every worker.
    pub fn broadcast(&mut self, message: T) {
        (0..self.peers).for_each(|worker| self.send(worker, message.clone()));
    }
}
