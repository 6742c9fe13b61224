//! Working through more keyed data than fits in memory.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::keys::part_of;
use super::{Memory, Stash, Stashed};
use crate::Result;

/// Items are moved to their partition in batches of this many.
const MOVED_ITEMS: usize = 1 << 12;

/// Items that must meet those with the same key.
pub trait Keyed: Serialize + DeserializeOwned + FromIterator<Self::Item> {
    /// One item.
    type Item: Clone;

    /// All of them.
    fn items(&self) -> &[Self::Item];

    /// An item's key.
    fn key(item: &Self::Item) -> u64;

    /// The memory that working on these items might take.
    fn weight(&self) -> usize;
}

/// Takes batches of items, and splits them by key into as many partitions as memory demands.
pub struct Partitioner<B> {
    stash: Stash,
    room: usize,
    batches: Vec<Stashed<B>>,
    weight: usize,
}

impl<B: Keyed> Partitioner<B> {
    /// A partitioner with no items.
    pub fn new(memory: &Arc<Memory>) -> Self {
        Partitioner { stash: Stash::new(memory), room: 2 * memory.scratch(), batches: Vec::new(), weight: 0 }
    }

    /// Adds a batch.
    pub fn add(&mut self, batch: B) -> Result<()> {
        self.weight += batch.weight();
        self.batches.push(self.stash.keep(batch)?);
        Ok(())
    }

    /// The batches of each partition. One that has a very common key can be of any size.
    pub fn finish(mut self) -> Result<Vec<Vec<Stashed<B>>>> {
        let count = self.weight / self.room + 1;
        if count == 1 {
            return Ok(vec![self.batches]);
        }
        let mut partitions: Vec<Vec<Stashed<B>>> = (0..count).map(|_| Vec::new()).collect();
        let mut waiting = vec![Vec::new(); count];
        for batch in self.batches {
            for item in batch.fetch()?.items() {
                // The key's own high bits chose this worker.
                let partition = part_of(B::key(item).wrapping_mul(0x9e37_79b9_7f4a_7c15), count);
                waiting[partition].push(item.clone());
                if waiting[partition].len() == MOVED_ITEMS {
                    partitions[partition].push(self.stash.keep(waiting[partition].drain(..).collect())?);
                }
            }
        }
        for (partition, items) in partitions.iter_mut().zip(waiting) {
            partition.push(self.stash.keep(items.into_iter().collect())?);
        }
        Ok(partitions)
    }
}
