//! What every stage is built with, and two small operators that many of them use.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use timely::dataflow::operators::Probe;
use timely::dataflow::{ProbeHandle, Scope};

use super::operator::Operator;
use super::{Message, Meter, Stream};
use crate::Result;
use crate::cluster::Abort;
use crate::corpus::Memory;

/// What a worker's dataflow may use.
#[derive(Clone)]
pub struct Workspace {
    /// The memory of the process.
    pub memory: Arc<Memory>,
    /// Whether many small epochs will follow, so that indexes pay.
    pub resident: bool,
}

/// One worker's surroundings. No data passes through here.
#[derive(Clone)]
pub struct Context<'s> {
    pub(super) scope: Scope<'s, u64>,
    /// This worker, among those of all processes.
    pub(super) index: usize,
    /// How many workers there are.
    pub(super) peers: usize,
    pub(super) memory: Arc<Memory>,
    pub(super) resident: bool,
    pub(super) abort: Abort,
    pub(super) meter: Rc<RefCell<Meter>>,
    /// Shows the epochs that have reached every [`Sink`].
    pub(super) probe: ProbeHandle<u64>,
}

/// An output of the dataflow, from which the driver takes the records that have come.
pub struct Sink<T>(Rc<RefCell<Vec<T>>>);

impl<T> Sink<T> {
    /// The records since the last call.
    pub fn take(&self) -> Vec<T> {
        self.0.take()
    }
}

impl<'s> Context<'s> {
    /// Makes a message of each record, and sends it to every worker.
    pub(super) fn broadcast<T: 'static, M: Message>(
        &self,
        name: &'static str,
        stream: Stream<'s, T>,
        message: impl Fn(T) -> Result<M> + 'static,
    ) -> Stream<'s, M> {
        let mut operator = Operator::new(name, self);
        let mut records = operator.input(stream);
        let (mut output, messages) = operator.exchange();
        operator.run(async move |epochs| {
            loop {
                epochs.next().await;
                while let Some(record) = records.next().await {
                    output.broadcast(message(record)?);
                }
            }
        });
        messages
    }

    /// Hands each record to `consume`. An epoch is not through until all of its records have been.
    pub(super) fn consume<T: 'static>(&self, stream: Stream<'s, T>, mut consume: impl FnMut(T) + 'static) {
        let mut operator = Operator::new("results", self);
        let mut records = operator.input(stream);
        let (_, progress) = operator.output::<()>();
        progress.probe_with(&self.probe);
        operator.run(async move |epochs| {
            loop {
                epochs.next().await;
                while let Some(record) = records.next().await {
                    consume(record);
                }
            }
        });
    }

    /// Keeps the records for the driver.
    pub(super) fn sink<T: 'static>(&self, stream: Stream<'s, T>) -> Sink<T> {
        let records = Rc::<RefCell<Vec<T>>>::default();
        let kept = records.clone();
        self.consume(stream, move |record| kept.borrow_mut().push(record));
        Sink(records)
    }
}
