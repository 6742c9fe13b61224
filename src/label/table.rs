//! Brings a target's table of labels up to date, and says which rows changed.
//!
//! The table is a sorted sequence of blocks. A block that no change falls in is passed on as it is,
//! so that a state need not write it again.

use std::cmp::Ordering;

use super::block::{Block, Position, compare, compare_ids};
use super::{LabelRow, Merge};
use crate::Result;

/// What takes the new table and the changes, both in order.
pub trait TableSink {
    /// Takes the next block. `kept` is its number in the old table, if it is one of those.
    fn block(&mut self, block: &Block, kept: Option<usize>) -> Result<()>;

    /// Whether it wants to hear of changes.
    fn follows_changes(&self) -> bool;

    /// Takes a row that is new, one that is gone, or one that may differ from the old row with its id.
    fn change(&mut self, old: Option<LabelRow<'_>>, new: Option<LabelRow<'_>>) -> Result<()>;
}

/// A change to one target's table.
pub struct TableUpdate<'a> {
    /// The target's name.
    pub target: &'a str,
    /// Rows to add.
    pub added: Merge<'a>,
    /// Rows to take out.
    pub removed: Merge<'a>,
    /// Whether the other old rows stay. If not, the added rows are the whole new table.
    pub amends: bool,
    /// Whether rows that are as they were are to be compared all the same, as when senses have been renamed.
    pub compares_all: bool,
}

/// The new table's rows on their way to the sink, and the first old row that none of them has been paired with.
struct Output<'a, S> {
    sink: &'a mut S,
    target: &'a str,
    compares_all: bool,
    block: Block,
    unpaired: usize,
}

impl<S: TableSink> Output<'_, S> {
    /// Adds a row to the new table. `old` has the old rows of the same range of ids.
    #[inline]
    fn push(&mut self, row: (&Block, Position), old: &Block) -> Result<()> {
        if self.sink.follows_changes() {
            self.pair(row, old)?;
        }
        self.block.copy_row(row.0, row.1.row());
        if self.block.is_full() { self.flush() } else { Ok(()) }
    }

    fn pair(&mut self, row: (&Block, Position), old: &Block) -> Result<()> {
        let new = row.0.row(self.target, row.1.row());
        while self.unpaired < old.len() {
            let earlier = old.row(self.target, self.unpaired);
            // Nearly always it is the same post, and its id need not be taken apart.
            let mut order = Ordering::Equal;
            if earlier.id != new.id {
                order = compare_ids((old, old.position(self.unpaired)), row);
            }
            if order.is_gt() {
                break;
            }
            self.unpaired += 1;
            if order.is_lt() {
                self.sink.change(Some(earlier), None)?;
                continue;
            }
            if self.compares_all || !earlier.says_the_same(&new) {
                self.sink.change(Some(earlier), Some(new))?;
            }
            return Ok(());
        }
        self.sink.change(None, Some(new))
    }

    /// Reports the rest of an old block as gone.
    fn end_range(&mut self, old: &Block) -> Result<()> {
        for row in std::mem::take(&mut self.unpaired)..old.len() {
            self.sink.change(Some(old.row(self.target, row)), None)?;
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        if self.block.is_empty() {
            return Ok(());
        }
        let next = Block::with_capacity(self.block.len(), 20);
        self.sink.block(&std::mem::replace(&mut self.block, next), None)
    }
}

impl TableUpdate<'_> {
    /// Applies it to the blocks of the old table.
    pub fn apply(
        mut self,
        old: impl Iterator<Item = Result<Block>>,
        sink: &mut impl TableSink,
    ) -> Result<()> {
        let TableUpdate { target, compares_all, .. } = self;
        let mut output = Output { sink, target, compares_all, block: Block::default(), unpaired: 0 };
        for (number, block) in old.enumerate() {
            let block = block?;
            let last = (&block, block.position(block.len() - 1));
            let reaches_in = |rows: &Merge<'_>| rows.peek().is_some_and(|row| compare(row, last).is_le());
            if !self.amends {
                while let Some(row) = self.added.peek().filter(|row| compare_ids(*row, last).is_le()) {
                    output.push(row, &block)?;
                    self.added.advance()?;
                }
                output.end_range(&block)?;
            } else if reaches_in(&self.added) || reaches_in(&self.removed) {
                self.amend(&block, &mut output)?;
            } else if block.is_small() {
                output.block.append(&block);
                if output.block.is_full() {
                    output.flush()?;
                }
            } else {
                output.flush()?;
                output.sink.block(&block, Some(number))?;
            }
        }
        let none = Block::default();
        while let Some(row) = self.added.peek() {
            output.push(row, &none)?;
            self.added.advance()?;
        }
        output.flush()
    }

    fn amend(&mut self, old: &Block, output: &mut Output<'_, impl TableSink>) -> Result<()> {
        for row in (0..old.len()).map(|row| (old, old.position(row))) {
            while let Some(added) = self.added.peek().filter(|added| compare(*added, row).is_le()) {
                output.push(added, old)?;
                self.added.advance()?;
            }
            if self.removed.peek().is_some_and(|removed| compare(removed, row).is_eq()) {
                self.removed.advance()?;
            } else {
                output.push(row, old)?;
            }
        }
        output.end_range(old)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::corpus::{Memory, Stash};
    use crate::label::{Extras, Run, Runs};

    /// Each id's sense.
    type Table = BTreeMap<u32, u32>;

    fn blocks<'a>(rows: impl IntoIterator<Item = (&'a u32, &'a u32)>) -> Vec<Block> {
        let mut block = Block::default();
        for (id, &sense) in rows {
            let (id, text) = (&id.to_string(), &"long enough for many blocks ".repeat(50));
            let row = LabelRow {
                id,
                target: "",
                sense,
                topic: 0,
                confidence: 1.0,
                time: None,
                scores: &[],
                text,
                carried: "",
            };
            block.push(&row, Extras { text: true, ..Extras::default() });
        }
        block.into_sorted()
    }

    /// A database that follows the changes, beside the new table.
    struct Follower {
        followed: Table,
        written: Vec<(u32, u32)>,
        kept: usize,
    }

    impl TableSink for Follower {
        fn block(&mut self, block: &Block, kept: Option<usize>) -> Result<()> {
            let rows = (0..block.len()).map(|row| block.row("", row));
            self.written.extend(rows.map(|row| (row.id.parse::<u32>().unwrap(), row.sense)));
            self.kept += usize::from(kept.is_some());
            Ok(())
        }

        fn follows_changes(&self) -> bool {
            true
        }

        fn change(&mut self, old: Option<LabelRow<'_>>, new: Option<LabelRow<'_>>) -> Result<()> {
            if let Some(old) = old {
                assert_eq!(self.followed.remove(&old.id.parse().unwrap()), Some(old.sense));
            }
            if let Some(new) = new {
                assert_eq!(self.followed.insert(new.id.parse().unwrap(), new.sense), None);
            }
            Ok(())
        }
    }

    #[test]
    fn the_changes_lead_from_the_old_table_to_the_new() {
        let (mut random, mut kept) = (fastrand::Rng::with_seed(5), 0);
        let mut stash = Stash::new(&Memory::new(1 << 30, 1, std::env::temp_dir()));
        for (changes, amends) in
            [0, 3, 30, 600].into_iter().flat_map(|changes| [(changes, true), (changes, false)])
        {
            let old: Table = (0..500).map(|_| (random.u32(..1000), random.u32(1..4))).collect();
            let mut new = old.clone();
            for _ in 0..changes {
                let id = random.u32(..1200);
                let _ = if random.bool() { new.remove(&id) } else { new.insert(id, random.u32(1..4)) };
            }
            let mut runs = Runs::default();
            for part in 0..3 {
                let added = new
                    .iter()
                    .filter(|(id, sense)| *id % 3 == part && (!amends || old.get(id) != Some(sense)));
                let removed =
                    old.iter().filter(|(id, sense)| *id % 3 == part && amends && new.get(id) != Some(sense));
                runs.add(0, Run { added: blocks(added), removed: blocks(removed) }, &mut stash).unwrap();
            }
            let (added, removed) = runs.of(0).unwrap();
            let mut follower = Follower { followed: old.clone(), written: Vec::new(), kept: 0 };
            let update = TableUpdate { target: "", added, removed, amends, compares_all: false };
            update.apply(blocks(&old).into_iter().map(Ok), &mut follower).unwrap();
            assert_eq!(follower.followed, new);
            assert_eq!(follower.written, Vec::from_iter(new));
            kept += follower.kept;
        }
        assert!(kept >= 5, "untouched blocks are passed on");
    }
}
