//! Labels a post by adding up its cues' log-odds, which are kept in a small hash table.

use std::collections::BTreeMap;

use multiversion::multiversion;
use serde::{Deserialize, Serialize};

use super::cues::{Cue, cues};
use super::lanes::{LANES, Lanes};
use crate::columns::Flat;
use crate::graph::Context;
use crate::induce::Label;
use crate::text::Word;

/// Log-odds are stored as whole numbers of this many to a nat.
const STEPS: f32 = 32.0;
/// Summed log-odds overstate how sure a label is; this brings confidence near the share of right labels.
const CAUTION: f32 = 0.5;
/// The most keys in a table.
const KEYS: usize = 8192;
/// The keys that one look-up compares at once. Buckets are half full on average, and the few
/// rare keys that find theirs full are left out.
const BUCKET: usize = 8;

/// Labels posts for the default method.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scorer {
    senses: usize,
    /// Each sense's log-odds before any word is read.
    prior: [f32; LANES],
    /// In each slot, 16 bits of a key above the number of its row, or 0.
    buckets: Flat<[u32; BUCKET]>,
    /// For each row, how far each sense's log-odds are above the least. Row 0 is for unknown keys.
    /// Padded, so that a whole vector can be read from any row.
    rows: Flat<u8>,
}

/// The bucket of `key` among `buckets`, and the bits that are stored of it.
#[inline(always)]
fn address(key: Word, buckets: usize) -> (usize, u32) {
    ((((key.0 >> 32) * buckets as u64) >> 32) as usize, (key.0 as u32) << 16)
}

impl Scorer {
    /// A scorer for `prior.len()` senses. Each key has the `odds` that it indexes; earlier keys come first.
    pub(super) fn new(prior: Vec<f32>, keys: &[(Word, u32)], odds: &[Lanes]) -> Scorer {
        let (senses, keys) = (prior.len(), &keys[..keys.len().min(KEYS)]);
        let (mut buckets, mut rows) = (vec![[0; BUCKET]; 2 * keys.len() / BUCKET + 1], vec![0; senses]);
        let mut numbers = vec![0; odds.len()];
        for &(key, term) in keys {
            let number = &mut numbers[term as usize];
            if *number == 0 {
                *number = (rows.len() / senses) as u32;
                // A lone sense has no rival to measure from; its scores only pick typical posts.
                let odds = &odds[term as usize].0[..senses];
                let least =
                    if senses == 1 { 0.0 } else { odds.iter().copied().fold(f32::INFINITY, f32::min) };
                rows.extend(odds.iter().map(|odds| ((odds - least) * STEPS + 0.5) as u8));
            }
            let (bucket, mark) = address(key, buckets.len());
            if let Some(slot) = buckets[bucket].iter_mut().find(|slot| **slot == 0) {
                *slot = mark | *number;
            }
        }
        rows.extend([0; LANES]);
        let prior = std::array::from_fn(|sense| prior.get(sense).copied().unwrap_or(0.0));
        Scorer { senses, prior, buckets: Flat(buckets), rows: Flat(rows) }
    }

    /// The scorer with tables that format 1 stored, in which each sense is its only topic.
    pub(crate) fn from_tables(
        senses: usize,
        prior: [f32; LANES],
        buckets: Flat<[u32; BUCKET]>,
        rows: Flat<u8>,
    ) -> Scorer {
        Scorer { senses, prior, buckets, rows }
    }

    /// Whether a cue is known, and its weighted log-odds in steps. Lanes past the last sense hold other rows.
    #[inline(always)]
    fn odds(&self, context: Context<'_>, (position, role, weight): Cue) -> (bool, Lanes) {
        let (bucket, mark) =
            address(role.key(context.words[context.tokens[position].index()]), self.buckets.len());
        let (mut nearest, mut odds) = (u32::MAX, Lanes::default());
        for slot in self.buckets.get(bucket).unwrap_or(&[0; BUCKET]) {
            nearest = nearest.min(slot ^ mark);
        }
        let number = std::hint::select_unpredictable(nearest >> 16 == 0, nearest as usize, 0);
        let row =
            self.rows.get(number * self.senses..).and_then(|row| row.first_chunk()).unwrap_or(&[0; LANES]);
        for (odds, &steps) in odds.0.iter_mut().zip(row) {
            *odds = f32::from(steps) * weight;
        }
        (number != 0, odds)
    }

    /// See [`crate::induce::Model::label`].
    pub fn label(&self, context: Context<'_>, scores: &mut Vec<f32>) -> Option<Label> {
        label(self, context, scores)
    }

    /// See [`crate::induce::Model::warm`].
    pub fn warm(&self) {
        let buckets = self.buckets.iter().step_by(2).fold(0, |all, bucket| all ^ bucket[0]);
        std::hint::black_box((buckets, self.rows.iter().step_by(64).fold(0, |all, row| all ^ row)));
    }

    /// See [`crate::induce::Model::explain`].
    pub fn explain(&self, context: Context<'_>, sense: usize) -> Vec<(usize, f32)> {
        let ((words, beside), mut margins) = (cues(context), BTreeMap::new());
        for cue in words.chain(beside.into_iter().flatten()) {
            let (_, odds) = self.odds(context, cue);
            let rivals = odds.0.iter().take(self.senses).enumerate().filter(|&(other, _)| other != sense);
            let rival = rivals.fold(0.0, |rival: f32, (_, &odds)| rival.max(odds));
            *margins.entry(cue.0).or_insert(0.0) += (odds.0[sense] - rival) / STEPS;
        }
        margins.into_iter().filter(|&(_, margin)| margin > 0.0).collect()
    }
}

#[multiversion(targets = "simd")]
fn label(scorer: &Scorer, context: Context<'_>, scores: &mut Vec<f32>) -> Option<Label> {
    let ((words, [before, after, case]), senses) = (cues(context), scorer.senses.min(LANES));
    // The target's own letter case is a hint, but no ground for a label.
    let mut sum = Lanes::default();
    if let Some(cue) = case {
        sum = scorer.odds(context, cue).1;
    }
    let mut grounded = senses == 1;
    for cue in words {
        let (known, odds) = scorer.odds(context, cue);
        (sum, grounded) = (sum + odds, grounded | known);
    }
    for cue in [before, after].into_iter().flatten() {
        let (known, odds) = scorer.odds(context, cue);
        (sum, grounded) = (sum + odds, grounded | known);
    }
    scores.clear();
    if !grounded {
        scores.resize(senses, 0.0);
        return None;
    }
    // Whole vectors only: a store to one lane would stall the next load of all.
    let prior = Lanes(scorer.prior);
    let odds = (prior + sum * (1.0 / STEPS)).unless(|sense| sense >= senses, -1e6);
    let (sense, shares) = (odds.best(), (odds * CAUTION).softmax());
    scores.extend_from_slice(&shares.0);
    scores.truncate(senses);
    let (best, odds) = (odds.greatest(), odds.unless(|other| other == sense, -1e6));
    let margin = if senses == 1 { best } else { best - odds.greatest() };
    Some(Label {
        sense,
        topic: Some(sense),
        confidence: shares.0[sense].min(1.0),
        typicality: margin / (context.tokens.len() as f32 + 4.0).sqrt(),
    })
}
