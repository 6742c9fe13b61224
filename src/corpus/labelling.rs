//! Labelling a segment's instances into sorted, encoded rows, and merging such runs.
//!
//! A target's rows go by id, with a trailing number compared as a number, and then by their bytes.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::tally::Tally;
use super::{Held, LEADS, LIVE, NO_TIME, Parked, View};
use crate::Result;
use crate::columns::{Flat, Lists, list};
use crate::graph::Context;
use crate::output::{LabelEncoder, LabelRow, Names, OutputOptions, Senses, merge_scores};
use crate::text::Token;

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

/// Labels rows and encodes them.
pub struct RowLabeller {
    encoder: LabelEncoder,
    options: OutputOptions,
    names: Names,
}

impl RowLabeller {
    /// A labeller whose rows are as `options` and `names` say.
    pub fn new(options: &OutputOptions, names: &Names) -> RowLabeller {
        RowLabeller {
            encoder: LabelEncoder::new(options, names),
            options: options.clone(),
            names: names.clone(),
        }
    }

    /// Labels the live ones of `rows`, tallies them, and returns them as one sorted run.
    pub fn label(
        &self,
        senses: &Senses,
        held: &Held,
        view: &View<'_>,
        rows: &[u32],
        tally: &mut Tally,
    ) -> Result<Vec<Block>> {
        let Senses { target, model, .. } = senses;
        let ids: Vec<u32> = senses.ids.iter().map(|id| self.names.merged(&target.name, *id)).collect();
        let live: Vec<u32> =
            rows.iter().copied().filter(|row| held.marks()[*row as usize] & LIVE != 0).collect();
        let mut all = Block::default();
        let (mut scores, mut pairs) = (Vec::new(), Vec::new());
        let id_bytes = live.last().map_or(0, |row| view.ids.bytes_of(*row as usize).len());
        all.lines.values.reserve(live.len() * (id_bytes + target.name.len() + ",,1,0.000\n".len() + 1));
        all.lines.ends.reserve(live.len());
        all.stems.ends.reserve(live.len());
        all.numbers.reserve(live.len());
        let mut label_row = |row: usize, tokens: &[Token]| {
            let label = model.label(Context { tokens, words: view.words }, &mut scores);
            let sense = label.map_or(0, |label| ids[label.sense]);
            tally.add(view, row, held.marks()[row] & LEADS != 0, sense, label)?;
            pairs.clear();
            if self.options.scores && label.is_some() {
                merge_scores(&ids, &scores, &mut pairs);
            }
            let line = LabelRow {
                id: view.ids.get(row),
                target: &target.name,
                sense,
                confidence: label.map_or(0.0, |label| label.confidence),
                time: Some(view.times[row]).filter(|time| *time != NO_TIME),
                scores: &pairs,
                text: if self.options.with_text { view.text(row)? } else { "" },
            };
            self.encoder.encode(&line, &mut all.lines.values);
            all.lines.close();
            let (stem, number) = split_id(line.id.as_bytes());
            all.stems.push(stem);
            all.numbers.push(number);
            Ok(())
        };
        if live.len() > 200 {
            model.warm();
        }
        let mut outcome = Ok(());
        view.in_batches(&live, |rows, tokens, ends| {
            fetch(view, rows);
            target.mark_all(tokens, ends, view.surface_words, view.words);
            if outcome.is_ok() {
                outcome = rows
                    .iter()
                    .enumerate()
                    .try_for_each(|(at, row)| label_row(*row as usize, list(tokens, ends, at)));
            }
        });
        outcome.map(|()| into_run(all))
    }
}

/// Loads the scattered parts of some rows, in loops that do nothing else, so that the cache misses overlap.
fn fetch(view: &View<'_>, rows: &[u32]) {
    let scattered = |row: &u32| {
        let id = view.ids.bytes_of(*row as usize);
        let id = id.first().zip(id.last()).map_or(0, |(first, last)| first ^ last);
        u64::from(id) ^ view.times[*row as usize] as u64
    };
    std::hint::black_box(rows.iter().map(scattered).fold(0, |all, one| all ^ one));
}

fn into_run(all: Block) -> Vec<Block> {
    let mut order: Vec<usize> = (0..all.numbers.len()).collect();
    let in_order = order.is_sorted_by(|a, b| all.compare(*a, &all, *b).is_le());
    if in_order && all.lines.values.len() <= BLOCK_BYTES {
        return Vec::from_iter((!order.is_empty()).then_some(all));
    }
    order.sort_by(|a, b| all.compare(*a, &all, *b));
    let mut run = vec![Block::default()];
    for row in order {
        if run[run.len() - 1].lines.values.len() >= BLOCK_BYTES {
            run.push(Block::default());
        }
        run.last_mut().expect("it starts with one").push(all.key(row));
    }
    run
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
pub fn merge(runs: &[Vec<Parked<Block>>], mut sink: impl FnMut(Vec<u8>) -> Result<()>) -> Result<()> {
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
