//! Labels a post by adding up its words' log-odds, which are kept in a small hash table.

use serde::{Deserialize, Serialize};

use super::cues::each_cue;
use super::lanes::{LANES, Lanes, decay};
use crate::columns::Flat;
use crate::graph::Context;
use crate::induce::Label;
use crate::text::Word;

/// Log-odds are stored as whole numbers of this many to a nat.
const STEPS: f32 = 32.0;
/// The most keys in a table.
const KEYS: usize = 8192;

/// Labels posts for the default method.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scorer {
    /// Each sense's log-odds before any word is read.
    prior: Vec<f32>,
    /// Open addressing, at most half full: 16 bits of a key above a row's number from 1, or 0.
    slots: Flat<u32>,
    /// For each row, how far each sense's log-odds are above the least. Padded, so that a whole
    /// vector can be read from any row.
    rows: Flat<u8>,
}

/// Where the search for `key` starts among `slots`, and the bits that are stored of it.
#[inline]
fn address(key: Word, slots: usize) -> (usize, u32) {
    ((((key.0 >> 32) * slots as u64) >> 32) as usize, (key.0 as u32) << 16)
}

impl Scorer {
    /// A scorer for `prior.len()` senses. Each key has the `odds` that it indexes; the first keys are kept.
    pub(super) fn new(prior: Vec<f32>, keys: &[(Word, u32)], odds: &[Lanes]) -> Scorer {
        let (senses, keys) = (prior.len(), &keys[..keys.len().min(KEYS)]);
        let (mut slots, mut rows) = (vec![0; 2 * keys.len() + 1], Vec::new());
        let mut numbers = vec![0; odds.len()];
        for &(key, term) in keys {
            let number = &mut numbers[term as usize];
            if *number == 0 {
                let odds = &odds[term as usize].0[..senses];
                let least = odds.iter().copied().fold(f32::INFINITY, f32::min);
                rows.extend(odds.iter().map(|odds| ((odds - least) * STEPS + 0.5) as u8));
                *number = (rows.len() / senses) as u32;
            }
            let (mut slot, mark) = address(key, slots.len());
            while slots[slot] != 0 {
                slot = (slot + 1) % slots.len();
            }
            slots[slot] = mark | *number;
        }
        rows.extend([0; LANES]);
        Scorer { prior, slots: Flat(slots), rows: Flat(rows) }
    }

    /// The row of `key`. Lanes past the last sense hold other rows.
    #[inline(always)]
    fn row(&self, key: Word) -> Option<Lanes> {
        let (mut slot, mark) = address(key, self.slots.len());
        loop {
            let found = *self.slots.get(slot).filter(|&&found| found != 0)?;
            if found & !0xffff == mark {
                let start = usize::from(found as u16).checked_sub(1)? * self.prior.len();
                return Some(Lanes(self.rows.get(start..)?.first_chunk()?.map(f32::from)));
            }
            slot = if slot + 1 == self.slots.len() { 0 } else { slot + 1 };
        }
    }

    /// See [`crate::induce::Model::label`].
    pub fn label(&self, context: Context<'_>, scores: &mut Vec<f32>) -> Option<Label> {
        let (mut sum, mut known) = (Lanes::default(), 0_u16);
        each_cue(context, |position, role, weight| {
            if let Some(row) = self.row(role.key(context.words[context.tokens[position].index()])) {
                sum += row * weight;
                known += 1;
            }
        });
        scores.clear();
        if known == 0 && self.prior.len() != 1 {
            scores.resize(self.prior.len(), 0.0);
            return None;
        }
        scores.extend(self.prior.iter().zip(sum.0).map(|(prior, sum)| prior + sum / STEPS));
        let sense = (0..scores.len())
            .reduce(|best, sense| if scores[sense] > scores[best] { sense } else { best })?;
        let best = scores[sense];
        let rival = scores
            .iter()
            .enumerate()
            .filter(|&(other, _)| other != sense)
            .map(|(_, &score)| score)
            .reduce(f32::max);
        let typicality = (best - rival.unwrap_or(0.0)) / (context.tokens.len() as f32 + 4.0).sqrt();
        scores.iter_mut().for_each(|score| *score = decay(*score - best));
        let confidence = 1.0 / scores.iter().sum::<f32>();
        scores.iter_mut().for_each(|score| *score *= confidence);
        Some(Label { sense, confidence, typicality })
    }

    /// See [`crate::induce::Model::explain`].
    pub fn explain(&self, context: Context<'_>, sense: usize) -> Vec<(usize, f32)> {
        let (senses, mut weights) = (self.prior.len(), std::collections::BTreeMap::new());
        each_cue(context, |position, role, weight| {
            if let Some(row) = self.row(role.key(context.words[context.tokens[position].index()])) {
                let rivals = (0..senses).filter(|&other| other != sense).map(|other| row.0[other]);
                let margin = row.0[sense] - rivals.fold(0.0, f32::max);
                *weights.entry(position).or_insert(0.0) += margin * weight / STEPS;
            }
        });
        weights.into_iter().filter(|&(_, weight)| weight > 0.0).collect()
    }
}
