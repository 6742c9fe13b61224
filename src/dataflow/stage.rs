//! The one kind of timely operator that most stages are: it takes addressed messages as they
//! come, and acts once an epoch, when its input for that epoch is complete.

use std::cell::RefCell;
use std::rc::Rc;

use timely::ExchangeData;
use timely::container::CapacityContainerBuilder;
use timely::dataflow::Stream;
use timely::dataflow::channels::pact::Exchange;
use timely::dataflow::operators::Concat;
use timely::dataflow::operators::generic::Operator;
use timely::dataflow::operators::vec::Map;

use super::engine::Local;
use super::meter::Meter;
use crate::Result;

/// The worker's state, which its operators share.
pub type Shared = Rc<RefCell<Local>>;

/// Messages, each with the worker that it is for.
#[derive(Clone)]
pub struct Mail<'s, M: 'static> {
    pub stream: Stream<'s, u64, Vec<(usize, M)>>,
    pub shared: Shared,
}

/// No messages: only the news that some stages are through with an epoch.
pub type Signal<'s> = Mail<'s, ()>;

/// What a stage sends.
pub struct Outbox<M> {
    letters: Vec<(usize, M)>,
    peers: usize,
}

impl<M> Outbox<M> {
    pub fn send(&mut self, worker: usize, message: M) {
        self.letters.push((worker, message));
    }

    pub fn broadcast(&mut self, message: M)
    where
        M: Clone,
    {
        self.letters.extend(std::iter::repeat_n(message, self.peers).enumerate());
    }
}

/// Whether a stage is through with its epoch.
#[derive(PartialEq)]
pub enum Flow {
    Done,
    /// It has more to do, once what it has sent is delivered. This bounds the data in flight.
    Again,
}

impl<'s, M: ExchangeData> Mail<'s, M> {
    /// A stage that keeps `state`: it hands each message to `receive`, and then calls `complete`.
    pub fn fold<S: 'static, Out: ExchangeData>(
        self,
        name: &'static str,
        mut state: S,
        mut receive: impl FnMut(&mut Local, &mut S, M) -> Result<()> + 'static,
        mut complete: impl FnMut(&mut Local, &mut S, &mut Outbox<Out>) -> Result<Flow> + 'static,
    ) -> Mail<'s, Out> {
        let (scope, shared) = (self.stream.scope(), self.shared.clone());
        let route = Exchange::new(|letter: &(usize, M)| letter.0 as u64);
        let stream =
            self.stream.unary_frontier::<CapacityContainerBuilder<_>, _, _, _>(route, name, |epoch, info| {
                let activator = scope.activator_for(info.address);
                let mut epoch = Some(epoch);
                move |(input, frontier), output| {
                    let local = &mut *shared.borrow_mut();
                    let mut messages = Vec::new();
                    input.for_each(|_, letters| messages.extend(letters.drain(..).map(|letter| letter.1)));
                    if frontier.is_empty() {
                        epoch = None;
                    }
                    // After a failure the capability is kept, so that nothing downstream acts on half an epoch.
                    let Some(epoch) = epoch.as_mut().filter(|_| local.failure.is_none()) else { return };
                    let due = !frontier.less_equal(epoch.time());
                    if !due && messages.is_empty() {
                        return;
                    }
                    let since = Meter::clock();
                    let mut outbox = Outbox { letters: Vec::new(), peers: local.peers };
                    let flow = messages
                        .into_iter()
                        .try_for_each(|message| receive(local, &mut state, message))
                        .and_then(|()| due.then(|| complete(local, &mut state, &mut outbox)).transpose());
                    let abroad = outbox.letters.iter().filter(|letter| letter.0 != local.index);
                    let bytes =
                        abroad.map(|letter| bincode::serialized_size(letter).expect("plain data")).sum();
                    if !outbox.letters.is_empty() {
                        output.session(epoch).give_container(&mut outbox.letters);
                    }
                    match flow {
                        Ok(Some(Flow::Done)) => epoch.downgrade(&(epoch.time() + 1)),
                        Ok(Some(Flow::Again)) => activator.activate(),
                        Ok(None) => {}
                        Err(error) => local.failure = Some(error),
                    }
                    local.meter.charge(name, since, bytes);
                }
            });
        Mail { stream, shared: self.shared }
    }

    /// A stage that acts on all of an epoch's messages at once.
    pub fn gather<Out: ExchangeData>(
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
    pub fn in_steps<Task: 'static, Out: ExchangeData>(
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
        Mail { stream: self.stream.concat(signal.stream.clone().flat_map(|_| None)), shared: self.shared }
    }
}

fn keep<M>(_: &mut Local, inbox: &mut Vec<M>, message: M) -> Result<()> {
    inbox.push(message);
    Ok(())
}
