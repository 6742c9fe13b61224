//! Sorted runs of encoded labels, and their merging.
//!
//! A target's rows go by id, with a trailing number compared as a number, and then by their bytes.

use std::cmp::{Ordering, Reverse};
use std::collections::binary_heap::PeekMut;
use std::collections::{BTreeMap, BinaryHeap};
use std::sync::Arc;
use std::sync::mpsc::sync_channel;

use serde::{Deserialize, Serialize};

use crate::columns::{Flat, Lists};
use crate::corpus::{Parked, Stash};
use crate::{Error, Result};

/// A merge holds one block of each run, so blocks bound its memory.
const BLOCK_BYTES: usize = 1 << 17;

/// Consecutive rows of a sorted run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Block {
    stems: Lists<u8>,
    numbers: Flat<u64>,
    lines: Lists<u8>,
}

impl Block {
    /// An empty block with room for this many rows of about `row_bytes`.
    pub(crate) fn with_capacity(rows: usize, row_bytes: usize) -> Block {
        let mut block = Block::default();
        block.lines.values.reserve(rows * row_bytes);
        block.lines.ends.reserve(rows);
        block.stems.ends.reserve(rows);
        block.numbers.reserve(rows);
        block
    }

    /// Adds the row that `encode` appends, in any order.
    #[inline]
    pub(crate) fn add(&mut self, id: &str, encode: impl FnOnce(&mut Vec<u8>)) {
        encode(&mut self.lines.values);
        self.lines.close();
        let (stem, number) = split_id(id.as_bytes());
        self.stems.push(stem);
        self.numbers.push(number);
    }

    /// The rows in order, in blocks.
    pub(crate) fn into_run(self) -> Vec<Block> {
        let mut order: Vec<usize> = (0..self.numbers.len()).collect();
        let in_order = order.is_sorted_by(|a, b| self.compare(*a, &self, *b).is_le());
        if in_order && self.lines.values.len() <= BLOCK_BYTES {
            return Vec::from_iter((!order.is_empty()).then_some(self));
        }
        order.sort_by(|a, b| self.compare(*a, &self, *b));
        let mut run = vec![Block::default()];
        for row in order {
            if run[run.len() - 1].lines.values.len() >= BLOCK_BYTES {
                run.push(Block::default());
            }
            run.last_mut().expect("it starts with one").push(self.key(row));
        }
        run
    }

    #[inline]
    fn key(&self, row: usize) -> (&[u8], u64, &[u8]) {
        (self.stems.get(row), self.numbers[row], self.lines.get(row))
    }

    #[inline]
    fn compare(&self, row: usize, other: &Block, other_row: usize) -> Ordering {
        let plain = self.stems.values.is_empty() && other.stems.values.is_empty();
        match self.numbers[row].cmp(&other.numbers[other_row]) {
            order @ (Ordering::Less | Ordering::Greater) if plain => order,
            _ => self.key(row).cmp(&other.key(other_row)),
        }
    }

    #[inline]
    fn push(&mut self, (stem, number, line): (&[u8], u64, &[u8])) {
        self.stems.push(stem);
        self.numbers.push(number);
        self.lines.push(line);
    }
}

/// An id less its last digits, and the number that those spell.
#[inline]
fn split_id(id: &[u8]) -> (&[u8], u64) {
    let tail = &id[id.len().saturating_sub(19)..];
    let digits = if tail.iter().fold(true, |all, byte| all & byte.is_ascii_digit()) {
        tail.len()
    } else {
        tail.iter().rev().take_while(|byte| byte.is_ascii_digit()).count()
    };
    let (stem, digits) = id.split_at(id.len() - digits);
    let (odd, fours) = digits.as_rchunks::<4>();
    let value = |digits: &[u8]| digits.iter().fold(0, |value, digit| value * 10 + u64::from(digit - b'0'));
    (stem, fours.iter().fold(value(odd), |number, four| number * 10_000 + value(four)))
}

/// The labels of one wave, as sorted runs that wait to be merged.
#[derive(Default)]
pub struct Labels {
    runs: BTreeMap<usize, Vec<Vec<Parked<Block>>>>,
}

impl Labels {
    /// Adds a run of the `target`th target's rows.
    pub fn add(&mut self, target: usize, run: Vec<Block>, stash: &mut Stash) -> Result<()> {
        let run = run.into_iter().map(|block| stash.park(block)).collect::<Result<_>>()?;
        self.runs.entry(target).or_default().push(run);
        Ok(())
    }

    /// Hands all the encoded rows to `sink` in their fixed order, merging on `threads` threads.
    pub fn write(self, threads: usize, mut sink: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let targets = &Vec::from_iter(self.runs.values());
        let threads = threads.min(targets.len());
        std::thread::scope(|scope| {
            let merger =
                |first: usize| {
                    let (sender, pieces) = sync_channel(16);
                    scope.spawn(move || {
                        let send = |piece| {
                            sender.send(piece).map_err(|_| Error::Failed("the writer has stopped".into()))
                        };
                        targets.iter().skip(first).step_by(threads).try_for_each(|runs| {
                            send(merge(runs, |piece| send(Ok(Some(piece)))).map(|()| None))
                        })
                    });
                    pieces
                };
            let mergers: Vec<_> = (0..threads).map(merger).collect();
            for pieces in mergers.iter().cycle().take(targets.len()) {
                while let Some(piece) = pieces.recv().expect("a merger ends each of its targets")? {
                    sink(&piece)?;
                }
            }
            Ok(())
        })
    }
}

/// The next row of a run.
struct Head<'a> {
    block: Arc<Block>,
    row: usize,
    rest: &'a [Parked<Block>],
}

impl Ord for Head<'_> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.block.compare(self.row, &other.block, other.row)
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

/// Merges one target's runs, none of whose blocks is empty, and hands the bytes to `sink` in pieces.
fn merge(runs: &[Vec<Parked<Block>>], mut sink: impl FnMut(Vec<u8>) -> Result<()>) -> Result<()> {
    const PIECE: usize = 1 << 18;
    let mut heads = BinaryHeap::new();
    for (first, rest) in runs.iter().filter_map(|run| run.split_first()) {
        heads.push(Reverse(Head { block: first.fetch()?, row: 0, rest }));
    }
    let mut piece = Vec::new();
    while let Some(mut least) = heads.peek_mut() {
        let head = &mut least.0;
        if piece.len() >= PIECE {
            sink(std::mem::replace(&mut piece, Vec::with_capacity(PIECE + PIECE / 8)))?;
        }
        piece.extend_from_slice(head.block.lines.get(head.row));
        head.row += 1;
        if head.row == head.block.numbers.len() {
            match head.rest.split_first() {
                Some((next, rest)) => *head = Head { block: next.fetch()?, row: 0, rest },
                None => drop(PeekMut::pop(least)),
            }
        }
    }
    sink(piece)
}

#[cfg(test)]
mod tests {
    use super::split_id;

    #[test]
    fn ids_split_into_a_stem_and_a_number() {
        assert_eq!(split_id(b"1590000004194304001"), (&b""[..], 1_590_000_004_194_304_001));
        assert_eq!(split_id(b"posts.txt:12"), (&b"posts.txt:"[..], 12));
        assert_eq!(split_id(b"99999999999999999999"), (&b"9"[..], 9_999_999_999_999_999_999));
        assert_eq!(split_id(b"t1_zq"), (&b"t1_zq"[..], 0));
    }
}
