//! A second, tiny dataflow, by which the workers' drivers tell each other things between epochs.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use timely::dataflow::InputHandleVec;
use timely::dataflow::operators::{Exchange, Input, Inspect};
use timely::worker::Worker;

use crate::columns::Flat;

/// A listener, a speaker, and an encoded value.
type Speech = (usize, usize, Flat<u8>);

pub(super) struct Talk {
    index: usize,
    input: InputHandleVec<u64, Speech>,
    /// A queue for each speaker, as a quick one may speak again before this worker has moved on.
    heard: Rc<RefCell<Vec<VecDeque<Flat<u8>>>>>,
}

impl Talk {
    pub fn new(worker: &mut Worker) -> Talk {
        let heard = Rc::new(RefCell::new(vec![VecDeque::new(); worker.peers()]));
        let queues = heard.clone();
        let input = worker.dataflow(|scope| {
            let (input, speeches) = scope.new_input::<Vec<Speech>>();
            speeches
                .exchange(|(listener, ..)| *listener as u64)
                .inspect(move |(_, speaker, value)| queues.borrow_mut()[*speaker].push_back(value.clone()));
            input
        });
        Talk { index: worker.index(), input, heard }
    }

    /// Sends a value to some workers.
    pub fn say(&mut self, listeners: Range<usize>, value: &impl Serialize) {
        let value = Flat(bincode::serialize(value).expect("plain data"));
        listeners.for_each(|listener| self.input.send((listener, self.index, value.clone())));
        self.input.advance_to(self.input.time() + 1);
    }

    /// Whether each of these workers has said something that this one has not taken yet.
    pub fn has_heard(&self, speakers: Range<usize>) -> bool {
        self.heard.borrow()[speakers].iter().all(|queue| !queue.is_empty())
    }

    /// The next value from each of these workers.
    pub fn take<T: DeserializeOwned>(&mut self, speakers: Range<usize>) -> Vec<T> {
        let mut heard = self.heard.borrow_mut();
        let values = heard[speakers].iter_mut().filter_map(VecDeque::pop_front);
        values.map(|value| bincode::deserialize(&value).expect("peers run the same version")).collect()
    }
}
