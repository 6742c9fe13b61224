//! Sorted runs of labels, one from each segment, and their merging.

use std::cmp::{Ordering, Reverse};
use std::collections::binary_heap::PeekMut;
use std::collections::{BTreeMap, BinaryHeap};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::block::{Block, Position, compare};
use crate::Result;
use crate::corpus::{Stash, Stashed};

/// What one segment adds to a target's labels, and what it takes away. Both are sorted, and no block is empty.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Run {
    pub(super) added: Vec<Block>,
    pub(super) removed: Vec<Block>,
}

impl Run {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.added.iter().chain(&self.removed).map(Block::len).sum()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.removed.is_empty()
    }
}

#[derive(Default)]
struct TargetRuns {
    added: Vec<Vec<Stashed<Block>>>,
    removed: Vec<Vec<Stashed<Block>>>,
}

/// The runs of one wave, by target, waiting to be merged.
#[derive(Default)]
pub struct Runs(BTreeMap<usize, TargetRuns>);

impl Runs {
    /// Adds a run of the `target`th target.
    pub fn add(&mut self, target: usize, run: Run, stash: &mut Stash) -> Result<()> {
        let runs = self.0.entry(target).or_default();
        for (runs, blocks) in [(&mut runs.added, run.added), (&mut runs.removed, run.removed)] {
            runs.push(blocks.into_iter().map(|block| stash.keep(block)).collect::<Result<_>>()?);
        }
        Ok(())
    }

    /// The rows that a target gains, and those that it loses.
    pub fn of(&self, target: usize) -> Result<(Merge<'_>, Merge<'_>)> {
        match self.0.get(&target) {
            Some(runs) => Ok((Merge::new(&runs.added)?, Merge::new(&runs.removed)?)),
            None => Ok(Default::default()),
        }
    }
}

/// The next row of a run.
struct Head<'a> {
    block: Arc<Block>,
    position: Position,
    rest: &'a [Stashed<Block>],
}

impl<'a> Head<'a> {
    fn of(run: &'a [Stashed<Block>]) -> Result<Option<Head<'a>>> {
        let Some((first, rest)) = run.split_first() else { return Ok(None) };
        let block = first.fetch()?;
        Ok(Some(Head { position: block.position(0), block, rest }))
    }
}

impl Ord for Head<'_> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        compare((&self.block, self.position), (&other.block, other.position))
    }
}

impl PartialOrd for Head<'_> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Head<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Head<'_> {}

/// The rows of several runs, in order.
#[derive(Default)]
pub struct Merge<'a>(BinaryHeap<Reverse<Head<'a>>>);

impl<'a> Merge<'a> {
    fn new(runs: &'a [Vec<Stashed<Block>>]) -> Result<Merge<'a>> {
        let mut heads = BinaryHeap::new();
        for run in runs {
            heads.extend(Head::of(run)?.map(Reverse));
        }
        Ok(Merge(heads))
    }

    /// The next row.
    #[inline]
    pub(super) fn peek(&self) -> Option<(&Block, Position)> {
        let Reverse(head) = self.0.peek()?;
        Some((&head.block, head.position))
    }

    /// Passes the next row.
    #[inline]
    pub(super) fn advance(&mut self) -> Result<()> {
        let Some(mut least) = self.0.peek_mut() else { return Ok(()) };
        let (head, next) = (&least.0, least.0.position.row() + 1);
        if next < head.block.len() {
            least.0.position = head.block.position(next);
        } else if let Some(following) = Head::of(head.rest)? {
            least.0 = following;
        } else {
            PeekMut::pop(least);
        }
        Ok(())
    }
}
