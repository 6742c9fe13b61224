//! Working through more keyed data than fits in memory.

use serde::Serialize;

use super::engine::Local;
use super::stage::Flow;
use crate::Result;
use crate::corpus::keys::part_of;
use crate::corpus::{Parked, Stash};

/// An epoch's keyed batches. They are worked through in as many slices by key as memory demands.
pub struct Pile<T> {
    stash: Option<Stash>,
    batches: Vec<Parked<T>>,
    /// The memory that working on all of it at once might take.
    pub weight: usize,
    slices_done: usize,
}

impl<T> Default for Pile<T> {
    fn default() -> Self {
        Pile { stash: None, batches: Vec::new(), weight: 0, slices_done: 0 }
    }
}

impl<T: Serialize + serde::de::DeserializeOwned> Pile<T> {
    pub fn add(&mut self, local: &Local, weight: usize, batch: T) -> Result<()> {
        self.weight += weight;
        self.batches.push(self.stash.get_or_insert_with(|| Stash::new(&local.shard.memory)).park(batch)?);
        Ok(())
    }

    pub fn slices(&self, local: &Local) -> usize {
        self.weight / (2 * local.shard.memory.scratch()) + 1
    }

    /// Tells whether a key is in the current slice.
    pub fn slice(&self, local: &Local) -> impl Fn(u64) -> bool + use<T> {
        let (slices, current) = (self.slices(local), self.slices_done);
        move |key| slices == 1 || part_of(key.wrapping_mul(0x9e37_79b9_7f4a_7c15), slices) == current
    }

    pub fn for_each(&self, mut visit: impl FnMut(&T)) -> Result<()> {
        let Some(stash) = &self.stash else { return Ok(()) };
        self.batches.iter().try_for_each(|batch| stash.fetch(batch).map(|batch| visit(&batch)))
    }

    /// Moves on, and is emptied after the last slice.
    pub fn next_slice(&mut self, local: &Local) -> Flow {
        self.slices_done += 1;
        if self.slices_done < self.slices(local) {
            return Flow::Again;
        }
        *self = Pile::default();
        Flow::Done
    }
}
