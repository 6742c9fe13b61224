//! One target's labels as flat columns, and the order that they are kept in.
//!
//! Rows go by id, with a trailing number compared as a number, and then by what they say.

use std::cmp::Ordering;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::{LabelRow, SenseScore};
use crate::columns::{Flat, Lists, Strings};
use crate::corpus::NO_TIME;

/// A merge holds one block of each run, so the size of a block bounds its memory.
const BLOCK_BYTES: usize = 1 << 17;

/// Which optional columns labels have.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Extras {
    /// Each sense's score.
    pub scores: bool,
    /// The post's time and text.
    pub text: bool,
    /// The columns of `--carry`.
    pub carried: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Pod, Zeroable)]
#[repr(C)]
struct Verdict {
    sense: u32,
    confidence: f32,
    topic: u32,
}

/// Rows of one target. An optional column has a value for every row or for none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Block {
    ids: Strings,
    verdicts: Flat<Verdict>,
    scores: Lists<SenseScore>,
    times: Flat<i64>,
    texts: Strings,
    carried: Strings,
}

impl Block {
    /// An empty block with room for this many rows, whose ids have about this length.
    pub(super) fn with_capacity(rows: usize, id_bytes: usize) -> Block {
        let mut block = Block::default();
        block.ids.reserve(rows, rows * id_bytes);
        block.verdicts.reserve(rows);
        block
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.verdicts.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.verdicts.is_empty()
    }

    fn bytes(&self) -> usize {
        self.ids.bytes()
            + self.texts.bytes()
            + self.carried.bytes()
            + 16 * self.len()
            + 8 * self.scores.values.len()
    }

    /// Whether it is large enough to end.
    #[inline]
    pub(super) fn is_full(&self) -> bool {
        self.bytes() >= BLOCK_BYTES
    }

    /// Whether it is so small that it should be joined with its neighbours.
    pub(super) fn is_small(&self) -> bool {
        self.bytes() < BLOCK_BYTES / 2
    }

    /// Adds a row.
    #[inline]
    pub(super) fn push(&mut self, row: &LabelRow<'_>, extras: Extras) {
        self.ids.push(row.id);
        self.verdicts.push(Verdict { sense: row.sense, confidence: row.confidence, topic: row.topic });
        if extras.scores {
            self.scores.push(row.scores);
        }
        if extras.text {
            self.times.push(row.time.unwrap_or(NO_TIME));
            self.texts.push(row.text);
        }
        if extras.carried {
            self.carried.push(row.carried);
        }
    }

    /// Adds a row of a block with the same columns.
    #[inline]
    pub(super) fn copy_row(&mut self, from: &Block, row: usize) {
        self.ids.push(from.ids.get(row));
        self.verdicts.push(from.verdicts[row]);
        if !from.scores.is_empty() {
            self.scores.push(from.scores.get(row));
        }
        if !from.texts.is_empty() {
            self.times.push(from.times[row]);
            self.texts.push(from.texts.get(row));
        }
        if !from.carried.is_empty() {
            self.carried.push(from.carried.get(row));
        }
    }

    /// Adds all rows of a block with the same columns.
    pub(super) fn append(&mut self, other: &Block) {
        self.ids.append(&other.ids);
        self.verdicts.extend_from_slice(&other.verdicts);
        self.scores.append(&other.scores);
        self.times.extend_from_slice(&other.times);
        self.texts.append(&other.texts);
        self.carried.append(&other.carried);
    }

    /// A row, as one of `target`.
    #[inline(always)]
    pub fn row<'a>(&'a self, target: &'a str, row: usize) -> LabelRow<'a> {
        let Verdict { sense, confidence, topic } = self.verdicts[row];
        LabelRow {
            id: self.ids.get(row),
            target,
            sense,
            topic,
            confidence,
            time: self.times.get(row).copied().filter(|time| *time != NO_TIME),
            scores: if self.scores.is_empty() { &[] } else { self.scores.get(row) },
            text: if self.texts.is_empty() { "" } else { self.texts.get(row) },
            carried: if self.carried.is_empty() { "" } else { self.carried.get(row) },
        }
    }

    /// A row's place in the order.
    #[inline]
    pub(super) fn position(&self, row: usize) -> Position {
        let (stem, number) = split_id(self.ids.get(row).as_bytes());
        Position { number, stem: stem as u32, row: row as u32 }
    }

    /// The same rows in order, in blocks that are not empty.
    pub(super) fn into_sorted(self) -> Vec<Block> {
        let mut order: Vec<Position> = (0..self.len()).map(|row| self.position(row)).collect();
        let compare = |a: &Position, b: &Position| compare((&self, *a), (&self, *b));
        if !self.is_empty() && !self.is_full() && order.is_sorted_by(|a, b| compare(a, b).is_le()) {
            return vec![self];
        }
        order.sort_by(compare);
        let mut blocks: Vec<Block> = Vec::new();
        for (order_left, position) in (1..=order.len()).rev().zip(order) {
            if blocks.last().is_none_or(Block::is_full) {
                blocks.push(Block::with_capacity(order_left.min(BLOCK_BYTES / 32), 20));
            }
            blocks.last_mut().expect("just made").copy_row(&self, position.row());
        }
        blocks
    }
}

/// A row of some block, with its id taken apart for comparing.
#[derive(Clone, Copy, Debug)]
pub(super) struct Position {
    /// The number that the id's last digits spell.
    number: u64,
    /// How long the id is without them.
    stem: u32,
    row: u32,
}

impl Position {
    #[inline]
    pub fn row(self) -> usize {
        self.row as usize
    }
}

/// The order of two rows' ids.
#[inline]
pub(super) fn compare_ids((a, at): (&Block, Position), (b, bt): (&Block, Position)) -> Ordering {
    if at.stem == 0 && bt.stem == 0 && at.number != bt.number {
        return at.number.cmp(&bt.number);
    }
    let (a, b) = (a.ids.get(at.row()).as_bytes(), b.ids.get(bt.row()).as_bytes());
    (&a[..at.stem as usize], at.number, a).cmp(&(&b[..bt.stem as usize], bt.number, b))
}

/// The order of two rows.
#[inline]
pub(super) fn compare((a, at): (&Block, Position), (b, bt): (&Block, Position)) -> Ordering {
    compare_ids((a, at), (b, bt)).then_with(|| {
        let [a, b] = [(a, at.row()), (b, bt.row())].map(|(block, row)| {
            let LabelRow { scores, time, text, carried, .. } = block.row("", row);
            (block.verdicts[row], bytemuck::cast_slice::<_, u8>(scores), time, text, carried)
        });
        a.partial_cmp(&b).unwrap_or(Ordering::Equal)
    })
}

/// The length of an id less its last digits, and the number that those spell.
#[inline]
fn split_id(id: &[u8]) -> (usize, u64) {
    let tail = &id[id.len().saturating_sub(19)..];
    let digits = if tail.iter().fold(true, |all, byte| all & byte.is_ascii_digit()) {
        tail.len()
    } else {
        tail.iter().rev().take_while(|byte| byte.is_ascii_digit()).count()
    };
    let (stem, digits) = id.split_at(id.len() - digits);
    let (odd, fours) = digits.as_rchunks::<4>();
    let value = |digits: &[u8]| digits.iter().fold(0, |value, digit| value * 10 + u64::from(digit - b'0'));
    (stem.len(), fours.iter().fold(value(odd), |number, four| number * 10_000 + value(four)))
}

#[cfg(test)]
mod tests {
    use super::split_id;

    #[test]
    fn ids_split_into_a_stem_and_a_number() {
        assert_eq!(split_id(b"1590000004194304001"), (0, 1_590_000_004_194_304_001));
        assert_eq!(split_id(b"posts.txt:12"), (10, 12));
        assert_eq!(split_id(b"99999999999999999999"), (1, 9_999_999_999_999_999_999));
        assert_eq!(split_id(b"t1_zq"), (5, 0));
    }
}
