//! Labels a post by adding up its cues' log-odds, which are kept in a small hash table.

use std::collections::BTreeMap;

use multiversion::multiversion;
use serde::{Deserialize, Serialize};

use super::confidence::confidence;
use super::cues::{Cue, Role, cues};
use super::encoded::VectorScorer;
use super::topics::NEVER;
use crate::columns::Flat;
use crate::encoder::{ModelId, Vectors};
use crate::graph::Context;
use crate::induce::Label;
use crate::induce::lanes::Lanes;
use crate::text::Word;

/// The most topics of one target.
pub const TOPICS: usize = 16;
/// Log-odds are stored as whole numbers of this many to a nat.
const STEPS: f32 = 32.0;
/// Summed log-odds overstate how sure a choice among topics is, so they count for this part.
const CAUTION: f32 = 0.5;
/// A post with a phrase has that phrase's topic, by at least this many nats.
const PHRASE_MARGIN: f32 = 10.0;
/// The most keys in a table.
const KEYS: usize = 5000;
/// The keys that one look-up compares at once. Buckets are half full on average, and the few
/// rare keys that find theirs full are left out.
const BUCKET: usize = 8;

/// A number for each topic.
pub type Odds = Lanes<TOPICS>;

/// What a term says of a post.
pub struct Row {
    /// What it adds to each topic's log-odds.
    pub odds: Odds,
    /// How many posts it was seen in. The rarest terms are left out of a full table.
    pub count: u32,
    /// Whether a post that has it belongs with the posts that the senses were found in.
    pub is_telling: bool,
}

/// Each known cue's log-odds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Table {
    topics: usize,
    /// In each slot, 16 bits of a key above the number of its row, or 0.
    buckets: Flat<[u32; BUCKET]>,
    /// For each row, how far each topic's log-odds are above the least. Row 0 is for unknown keys.
    /// Padded, so that a whole vector can be read from any row.
    rows: Flat<u8>,
    /// The rows from 1 up to this number are those of telling terms.
    telling: u32,
}

/// The bucket of `key` among `buckets`, and the bits that are stored of it.
#[inline(always)]
fn address(key: Word, buckets: usize) -> (usize, u32) {
    ((((key.0 >> 32) * buckets as u64) >> 32) as usize, (key.0 as u32) << 16)
}

impl Table {
    /// The table for this many `topics`, in which each of `keys` has the row that it indexes.
    pub fn new(topics: usize, keys: &[(Word, u32)], rows: &[Row]) -> Table {
        let mut keys = keys.to_vec();
        keys.sort_by_key(|&(_, row)| 3 - rows[row as usize].count.min(3));
        keys.truncate(KEYS);
        let (mut numbers, mut table) = (vec![0; rows.len()], Table { topics, ..Table::default() });
        table.rows.resize(topics, 0);
        let mut next = 1;
        for is_telling in [true, false] {
            for row in keys.iter().map(|&(_, row)| row as usize) {
                if numbers[row] == 0 && rows[row].is_telling == is_telling {
                    (numbers[row], next) = (next, next + 1);
                    table.telling += u32::from(is_telling);
                    // A lone topic has no rival to measure from; its scores only pick typical posts.
                    let odds = rows[row].odds.unless(|topic| topic >= topics, f32::MAX);
                    let least = if topics == 1 { 0.0 } else { -(odds * -1.0).greatest() };
                    table
                        .rows
                        .extend(odds.0[..topics].iter().map(|odds| ((odds - least) * STEPS + 0.5) as u8));
                }
            }
        }
        table.rows.extend([0; TOPICS]);
        table.buckets.resize(2 * keys.len() / BUCKET + 1, [0; BUCKET]);
        for (key, row) in keys {
            let (bucket, mark) = address(key, table.buckets.len());
            if let Some(slot) = table.buckets[bucket].iter_mut().find(|slot| **slot == 0) {
                *slot = mark | numbers[row as usize];
            }
        }
        table
    }

    /// A key's row, or 0 if it is unknown, and its log-odds in steps. Lanes past the last topic hold other rows.
    #[inline(always)]
    fn look_up(&self, key: Word) -> (u32, Odds) {
        let (bucket, mark) = address(key, self.buckets.len());
        let (mut nearest, mut odds) = (u32::MAX, Odds::default());
        for slot in self.buckets.get(bucket).unwrap_or(&[0; BUCKET]) {
            nearest = nearest.min(slot ^ mark);
        }
        let number = std::hint::select_unpredictable(nearest >> 16 == 0, nearest, 0);
        let row = self.rows.get(number as usize * self.topics..).and_then(|row| row.first_chunk());
        for (odds, &steps) in odds.0.iter_mut().zip(row.unwrap_or(&[0; TOPICS])) {
            *odds = f32::from(steps);
        }
        (number, odds)
    }
}

/// Labels posts for the default method.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scorer {
    table: Table,
    /// Each topic's log-odds before any word is read.
    prior: [f32; TOPICS],
    /// The number of senses, and each topic's sense.
    senses: usize,
    sense_of_topic: [u8; TOPICS],
    /// Each topic's part in a label's confidence. In senses of format 1 that is the sense's probability alone.
    purities: Option<[f32; TOPICS]>,
    /// The keys of the words that make a phrase with the target, the strongest first, and each one's topic.
    phrase_keys: Flat<Word>,
    phrase_topics: Vec<u8>,
    /// Whether the target's neighbours end at punctuation. In senses of format 1 they do not.
    clauses: bool,
    /// Whether even a post that gives no evidence is labelled.
    labels_all: bool,
    /// What reads the vectors of posts whose words leave doubt, if the senses were found with an encoder.
    pub(super) vectors: Option<VectorScorer>,
}

/// What a post's words say.
#[derive(Clone, Copy)]
pub struct Reading {
    /// Each topic's log-odds.
    pub odds: Odds,
    /// Whether the post is like any that the senses were found in.
    pub fits: bool,
}

#[inline(always)]
fn key(context: Context<'_>, (position, role, _): Cue) -> Word {
    role.key(context.words[context.tokens[position].index()])
}

impl Scorer {
    /// A scorer whose topics have these senses. A post with the key of one of `phrases` has that phrase's topic.
    pub(super) fn new(
        table: Table,
        prior: Odds,
        senses: &[usize],
        purities: Odds,
        phrases: &[(Word, usize)],
    ) -> Scorer {
        Scorer {
            table,
            prior: prior.0,
            senses: senses.iter().max().map_or(0, |last| last + 1),
            sense_of_topic: std::array::from_fn(|topic| {
                senses.get(topic).map_or(u8::MAX, |&sense| sense as u8)
            }),
            purities: Some(purities.0),
            phrase_keys: phrases.iter().map(|&(key, _)| key).collect(),
            phrase_topics: phrases.iter().map(|&(_, topic)| topic as u8).collect(),
            clauses: true,
            labels_all: false,
            vectors: None,
        }
    }

    /// The same, but it gives every post a label.
    pub(super) fn labelling_all(self) -> Scorer {
        Scorer { labels_all: true, ..self }
    }

    /// The scorer with tables that format 1 stored, in which each sense is its only topic.
    pub(crate) fn from_tables(
        senses: usize,
        prior: [f32; TOPICS],
        buckets: Flat<[u32; BUCKET]>,
        rows: Flat<u8>,
    ) -> Scorer {
        let table = Table { topics: senses, buckets, rows, telling: u32::MAX };
        let scorer =
            Scorer::new(table, Lanes(prior), &Vec::from_iter(0..senses.min(TOPICS)), Odds::default(), &[]);
        Scorer { purities: None, clauses: false, labels_all: senses == 1, ..scorer }
    }

    /// See [`crate::induce::Model::label`].
    pub fn label(&self, context: Context<'_>, scores: &mut Vec<f32>) -> Option<Label> {
        label(self, context, scores)
    }

    /// How far a post's words are from settling its sense: from 0 to 1, or more if they fit no sense.
    pub(super) fn doubt(&self, context: Context<'_>) -> f32 {
        let (reading, mut scores) = (self.read(context), Vec::new());
        if self.decide(reading, context.tokens.len(), &mut scores).is_some() {
            return 1.0 - scores.into_iter().fold(0.0, f32::max);
        }
        // These posts are all as doubtful. A hash of their words lets any share of them be chosen.
        let hash = context.kept().fold(0, |hash, word| hash ^ word.0);
        1.0 + f32::from(hash as u16) / 65536.0
    }

    /// See [`crate::induce::Model::encoder`].
    pub fn encoder(&self) -> Option<&ModelId> {
        self.vectors.as_ref().map(|vectors| &vectors.model)
    }

    /// See [`crate::induce::Model::needs_vectors`].
    pub fn needs_vectors(&self, context: Context<'_>) -> bool {
        self.vectors.as_ref().is_some_and(|vectors| self.doubt(context) > vectors.most_doubt)
    }

    /// See [`crate::induce::Model::label_with`].
    pub fn label_with(
        &self,
        context: Context<'_>,
        vectors: &Vectors,
        scores: &mut Vec<f32>,
    ) -> Option<Label> {
        let words = self.read(context);
        let reading = self.vectors.as_ref().map_or(words, |scorer| scorer.read(words, vectors));
        self.decide(reading, context.tokens.len(), scores)
    }

    /// Adds up what the cues of a post say.
    #[inline(always)]
    pub fn read(&self, context: Context<'_>) -> Reading {
        let (table, (words, slot)) = (&self.table, cues(context, self.clauses));
        let mut sum = slot.case.map_or_else(Odds::default, |cue| table.look_up(key(context, cue)).1);
        let mut first_row = u32::MAX;
        for cue in words {
            let (row, odds) = table.look_up(key(context, cue));
            (sum, first_row) = (sum + odds * cue.2, first_row.min(row.wrapping_sub(1)));
        }
        let (mut edges, mut phrase) = (0, usize::MAX);
        for cue in slot.sides.into_iter().flatten() {
            let (key, is_edge) = (key(context, cue), matches!(cue.1, Role::Opens | Role::Closes));
            let (row, odds) = table.look_up(key);
            (sum, edges) = (sum + odds, edges + u32::from(is_edge));
            first_row = first_row.min(if is_edge { u32::MAX } else { row.wrapping_sub(1) });
            phrase =
                phrase.min(self.phrase_keys.iter().position(|&known| known == key).unwrap_or(usize::MAX));
        }
        // Whole vectors only: a store to one lane would stall the next load of all.
        let mut odds = (Lanes(self.prior) + sum * (1.0 / STEPS)).unless(|topic| topic >= table.topics, NEVER);
        if let Some(&topic) = self.phrase_topics.get(phrase) {
            odds = odds.unless(|other| other == usize::from(topic), odds.greatest() + PHRASE_MARGIN);
        }
        // A target that stands alone, as a hashtag does, is used in no new way: any known word will do, or a lone sense.
        let is_plain = edges == 2 && (first_row != u32::MAX || self.senses == 1);
        Reading { odds, fits: first_row < table.telling || is_plain || self.labels_all }
    }

    /// The label for a post of this many `tokens`. Leaves each sense's probability in `scores`.
    #[inline(always)]
    pub fn decide(
        &self,
        Reading { odds, fits }: Reading,
        tokens: usize,
        scores: &mut Vec<f32>,
    ) -> Option<Label> {
        scores.clear();
        scores.resize(self.senses, 0.0);
        if !fits {
            return None;
        }
        let (shares, mut by_sense) = ((odds * CAUTION).softmax(), Odds::default());
        for topic in 0..self.table.topics.min(TOPICS) {
            let sense = usize::from(self.sense_of_topic[topic]);
            by_sense += Odds::all(shares.0[topic]).unless(|other| other != sense, 0.0);
        }
        scores.iter_mut().zip(by_sense.0).for_each(|(score, share)| *score = share);
        let sense = by_sense.best() as u8;
        let is_rival = |other: usize| self.sense_of_topic[other] != sense;
        let topic = odds.unless(is_rival, NEVER).best();
        let probability = by_sense.greatest().min(1.0);
        let confidence =
            self.purities.as_ref().map_or(probability, |purities| confidence(purities[topic], probability));
        let rival = odds.unless(|other| other == topic, NEVER).greatest();
        let margin = if self.table.topics == 1 { odds.greatest() } else { odds.greatest() - rival };
        let typicality = margin / (tokens as f32 + 4.0).sqrt();
        Some(Label { sense: sense.into(), topic: Some(topic), confidence, typicality })
    }

    /// See [`crate::induce::Model::warm`].
    pub fn warm(&self) {
        let buckets = self.table.buckets.iter().step_by(2).fold(0, |all, bucket| all ^ bucket[0]);
        std::hint::black_box((buckets, self.table.rows.iter().step_by(64).fold(0, |all, row| all ^ row)));
    }

    /// See [`crate::induce::Model::explain`].
    pub fn explain(&self, context: Context<'_>, sense: usize) -> Vec<(usize, f32)> {
        let is_rival = |topic: usize| usize::from(self.sense_of_topic[topic]) != sense;
        let topic = self.read(context).odds.unless(is_rival, NEVER).best();
        let ((words, slot), mut margins) = (cues(context, self.clauses), BTreeMap::new());
        for cue in words.chain(slot.sides.into_iter().chain([slot.case]).flatten()) {
            let (_, odds) = self.table.look_up(key(context, cue));
            let rival = odds.unless(|other| other >= self.table.topics || !is_rival(other), 0.0).greatest();
            *margins.entry(cue.0).or_insert(0.0) += (odds.0[topic] - rival) * cue.2 / STEPS;
        }
        margins.into_iter().filter(|&(_, margin)| margin > 0.0).collect()
    }
}

#[multiversion(targets = "simd")]
fn label(scorer: &Scorer, context: Context<'_>, scores: &mut Vec<f32>) -> Option<Label> {
    scorer.decide(scorer.read(context), context.tokens.len(), scores)
}
