//! Which word comes next: a stop word, a word of the post's topic, or one of the general vocabulary.
//!
//! Each kind follows Zipf's law. Past its head the general vocabulary falls off as rank^-1.5 without
//! end, so an archive of n words has about n^(2/3) distinct ones, as Heaps' law has it.

use super::script::Speller;

const STOP_SHARE: f64 = 0.35;
const TOPIC_SHARE: f64 = 0.35;
const GENERAL_SHARE: f64 = 1.0 - STOP_SHARE - TOPIC_SHARE;
const TOPIC_WORDS: usize = 256;
const HEAD_WORDS: usize = 1 << 14;
/// The tail's weight, where rank r of the head weighs 1/r.
const TAIL_WEIGHT: f64 = 2.0;
const LAST_RANK: f64 = 1e15;

/// A spelling, padded so that it is copied without a loop, with its length in the last byte.
/// The longest is four Cyrillic syllables and a space.
type Slot = [u8; 18];

/// Draws from a fixed distribution in constant time: Walker's alias method.
pub(super) struct AliasTable(Vec<(u32, u32)>);

impl AliasTable {
    pub fn new(weights: &[f64]) -> AliasTable {
        let scale = weights.len() as f64 / weights.iter().sum::<f64>();
        let mut left: Vec<f64> = weights.iter().map(|weight| weight * scale).collect();
        let (mut light, mut heavy): (Vec<usize>, Vec<usize>) = (0..left.len()).partition(|&n| left[n] < 1.0);
        let mut columns: Vec<(u32, u32)> = (0..left.len() as u32).map(|own| (0, own)).collect();
        while let (Some(column), Some(&donor)) = (light.pop(), heavy.last()) {
            columns[column] = ((left[column] * f64::from(u32::MAX)) as u32, donor as u32);
            left[donor] -= 1.0 - left[column];
            if left[donor] < 1.0 {
                light.extend(heavy.pop());
            }
        }
        AliasTable(columns)
    }

    /// Outcome r, from 0, has a chance in proportion to 1/(r + 1).
    pub fn zipf(outcomes: usize) -> AliasTable {
        AliasTable::new(&zipf(outcomes, 1.0, 0.0))
    }

    #[inline]
    pub fn draw(&self, random: &mut fastrand::Rng) -> usize {
        let bits = random.u64(..);
        let column = (((bits >> 32) * self.0.len() as u64) >> 32) as usize;
        let (threshold, alias) = self.0[column];
        std::hint::select_unpredictable((bits as u32) < threshold, column, alias as usize)
    }
}

/// Zipf's weights for `ranks` ranks and, unless it is 0, a last one for the `tail`, summing to `total`.
fn zipf(ranks: usize, total: f64, tail: f64) -> Vec<f64> {
    let mut weights: Vec<f64> = (1..=ranks).map(|rank| 1.0 / rank as f64).collect();
    if tail > 0.0 {
        weights.push(tail);
    }
    let sum: f64 = weights.iter().sum();
    weights.iter().map(|weight| weight * total / sum).collect()
}

/// The words of an archive.
pub(super) struct Lexicon {
    pub speller: Speller,
    /// The outcomes are a topic's ranks, the stop words, the head, and last the tail.
    alias_table: AliasTable,
    tail: usize,
    /// A slot for each outcome but the tail, and then every topic's words.
    slots: Vec<Slot>,
    /// The number of words that topics own.
    topical: u64,
}

impl Lexicon {
    pub fn new(speller: Speller, topics: usize) -> Lexicon {
        let weights = [
            zipf(TOPIC_WORDS, TOPIC_SHARE, 0.0),
            zipf(speller.stop_words.len(), STOP_SHARE, 0.0),
            zipf(HEAD_WORDS, GENERAL_SHARE, TAIL_WEIGHT),
        ]
        .concat();
        let mut slots = vec![Slot::default(); TOPIC_WORDS];
        slots.extend(speller.stop_words.iter().map(|word| slot(word.as_bytes())));
        let mut spelling = Vec::new();
        for number in 0..HEAD_WORDS + topics * TOPIC_WORDS {
            spelling.clear();
            speller.word(number as u64, &mut spelling);
            slots.push(slot(&spelling));
        }
        let (alias_table, topical) = (AliasTable::new(&weights), (topics * TOPIC_WORDS) as u64);
        Lexicon { speller, alias_table, tail: weights.len() - 1, slots, topical }
    }

    /// Appends `count` words of a post on `topic`.
    pub fn write(&self, count: u32, topic: usize, random: &mut fastrand::Rng, text: &mut Vec<u8>) {
        let topic_start = self.tail + topic * TOPIC_WORDS;
        for _ in 0..count {
            let outcome = self.alias_table.draw(random);
            if outcome == self.tail {
                let chance = 1.0 - fraction(random);
                let rank = (HEAD_WORDS as f64 / (chance * chance)).min(LAST_RANK);
                self.speller.word(self.topical + rank as u64, text);
            } else {
                let start = std::hint::select_unpredictable(outcome < TOPIC_WORDS, topic_start, 0);
                let slot = &self.slots[start + outcome];
                let end = text.len() + usize::from(slot[size_of::<Slot>() - 1]);
                text.extend_from_slice(slot);
                text.truncate(end);
            }
        }
    }
}

/// A random number from 0 up to 1. It is made from raw bits, so that archives do not change if the
/// library's floats do.
pub(super) fn fraction(random: &mut fastrand::Rng) -> f64 {
    (random.u64(..) >> 11) as f64 / (1_u64 << 53) as f64
}

fn slot(spelling: &[u8]) -> Slot {
    let mut slot = Slot::default();
    let (length, letters) = slot.split_last_mut().expect("a slot is not empty");
    letters[..spelling.len()].copy_from_slice(spelling);
    *length = spelling.len() as u8;
    slot
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_alias_table_follows_its_weights() {
        let weights = [5.0, 0.0, 1.0, 3.0, 0.5, 0.5];
        let (alias_table, mut random, mut counts) =
            (AliasTable::new(&weights), fastrand::Rng::with_seed(1), [0.0; 6]);
        (0..100_000).for_each(|_| counts[alias_table.draw(&mut random)] += 1e-4);
        assert!(
            counts.iter().zip(weights).all(|(count, weight)| (count - weight).abs() < 0.06),
            "{counts:?}"
        );
    }
}
