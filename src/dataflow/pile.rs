//! Working through more keyed data than fits in memory.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::stage::Flow;
use crate::Result;
use crate::corpus::keys::part_of;
use crate::corpus::{Parked, Shard};

/// Items are dealt to a slice in batches of this many.
const DEALT_ITEMS: usize = 1 << 12;

/// Items that must meet those with the same key.
pub trait Batch: Serialize + DeserializeOwned + FromIterator<Self::Item> {
    type Item: Clone;

    fn items(&self) -> &[Self::Item];

    fn key(item: &Self::Item) -> u64;

    /// The memory that working on the batch might take.
    fn weight(&self) -> usize;
}

/// An epoch's batches. They are worked through in as many slices by key as memory demands.
pub struct Pile<B> {
    arrived: Vec<Parked<B>>,
    weight: usize,
    slices: Vec<Vec<Parked<B>>>,
}

impl<B> Default for Pile<B> {
    fn default() -> Self {
        Pile { arrived: Vec::new(), weight: 0, slices: Vec::new() }
    }
}

impl<B: Batch> Pile<B> {
    pub fn add(&mut self, shard: &mut Shard, batch: B) -> Result<()> {
        self.weight += batch.weight();
        self.arrived.push(shard.stash.park(batch)?);
        Ok(())
    }

    /// Takes off the batches of one slice, and tells whether more are left.
    pub fn take_slice(&mut self, shard: &mut Shard) -> Result<(Vec<Arc<B>>, Flow)> {
        if self.slices.is_empty() {
            self.deal(shard)?;
        }
        let batches = self.slices.pop().iter().flatten().map(Parked::fetch).collect::<Result<_>>()?;
        Ok((batches, if self.slices.is_empty() { Flow::Done } else { Flow::Again }))
    }

    fn deal(&mut self, shard: &mut Shard) -> Result<()> {
        let count = std::mem::take(&mut self.weight) / (2 * shard.memory.scratch()) + 1;
        let arrived = std::mem::take(&mut self.arrived);
        if count == 1 {
            self.slices = vec![arrived];
            return Ok(());
        }
        self.slices.resize_with(count, Vec::new);
        let mut hands = vec![Vec::new(); count];
        let mut lay_down = |slice: usize, hand: &mut Vec<B::Item>| {
            shard.stash.park(hand.drain(..).collect()).map(|batch| self.slices[slice].push(batch))
        };
        for batch in arrived {
            for item in batch.fetch()?.items() {
                // The key's own high bits chose this worker.
                let slice = part_of(B::key(item).wrapping_mul(0x9e37_79b9_7f4a_7c15), count);
                hands[slice].push(item.clone());
                if hands[slice].len() == DEALT_ITEMS {
                    lay_down(slice, &mut hands[slice])?;
                }
            }
        }
        hands.iter_mut().enumerate().try_for_each(|(slice, hand)| lay_down(slice, hand))
    }
}
