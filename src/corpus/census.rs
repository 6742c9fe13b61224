//! Counting words: over a segment, between workers, and picking the commonest.

use serde::{Deserialize, Serialize};

use super::View;
use crate::columns::{Flat, Strings};
use crate::text::{Word, WordMap};

/// Words with counts, or with changes to counts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WordCounts {
    /// The words. One may occur more than once.
    pub words: Flat<Word>,
    /// Their counts.
    pub counts: Flat<i64>,
    /// Their spellings.
    pub spellings: Strings,
}

impl WordCounts {
    /// Adds an entry.
    #[inline]
    pub fn push(&mut self, word: Word, count: i64, spelling: &str) {
        self.words.push(word);
        self.counts.push(count);
        self.spellings.push(spelling);
    }

    /// Every entry.
    pub fn iter(&self) -> impl Iterator<Item = (Word, i64, &str)> {
        self.words.iter().zip(self.counts.iter()).zip(self.spellings.iter()).map(|((w, c), s)| (*w, *c, s))
    }
}

impl<'a> FromIterator<(Word, i64, &'a str)> for WordCounts {
    fn from_iter<I: IntoIterator<Item = (Word, i64, &'a str)>>(entries: I) -> Self {
        let mut counts = WordCounts::default();
        entries.into_iter().for_each(|(word, count, spelling)| counts.push(word, count, spelling));
        counts
    }
}

/// Counts kept tokens by their entry in one segment's vocabulary. It is reused from segment to segment.
#[derive(Default)]
pub struct TokenCounter {
    counts: Vec<u32>,
    /// The entries with a count, then spare room.
    touched: Vec<u32>,
    used: usize,
}

impl TokenCounter {
    /// Counts the kept tokens of these rows.
    pub fn add(&mut self, view: &View<'_>, rows: &[u32]) {
        if self.counts.len() < view.words.len() {
            self.counts.resize(view.words.len(), 0);
            self.touched.resize(view.words.len() + 1, 0);
        }
        let (counts, touched, mut used) = (&mut self.counts[..], &mut self.touched[..], self.used);
        view.in_batches(rows, |_, tokens, _| {
            for token in tokens {
                let count = &mut counts[token.index()];
                touched[used] = token.index() as u32;
                used += usize::from((*count == 0) & token.kept());
                *count += u32::from(token.kept());
            }
        });
        self.used = used;
    }

    /// Hands each counted word to `sink`, with its count and spelling, and starts again.
    #[inline]
    pub fn drain<'a>(&mut self, view: &View<'a>, mut sink: impl FnMut(Word, i64, &'a str)) {
        for &entry in &self.touched[..std::mem::take(&mut self.used)] {
            let entry = entry as usize;
            sink(
                view.words[entry],
                std::mem::take(&mut self.counts[entry]).into(),
                view.spellings.get(entry),
            );
        }
    }
}

/// Sums [`WordCounts`].
#[derive(Default)]
pub struct Census {
    entries: WordMap<u32>,
    totals: WordCounts,
}

impl Census {
    /// Adds counts or changes to them.
    pub fn add(&mut self, counts: &WordCounts) {
        self.add_some(counts, |_| true);
    }

    /// Adds those of `counts` whose word is `wanted`.
    #[inline]
    pub fn add_some(&mut self, counts: &WordCounts, wanted: impl Fn(Word) -> bool) {
        if self.entries.is_empty() {
            self.entries.reserve(2 * counts.words.len());
        }
        for (at, (&word, &count)) in counts.words.iter().zip(counts.counts.iter()).enumerate() {
            if !wanted(word) {
                continue;
            }
            let entry = *self.entries.entry(word).or_insert_with(|| {
                self.totals.push(word, 0, counts.spellings.get(at));
                self.totals.words.len() as u32 - 1
            });
            self.totals.counts[entry as usize] += count;
        }
    }

    /// A word's count.
    pub fn count(&self, word: Word) -> i64 {
        self.entries.get(&word).map_or(0, |entry| self.totals.counts[*entry as usize])
    }

    /// Up to `most` of the commonest words that `admit` accepts, in no order. Ties go by the word's bytes.
    pub fn commonest(&self, most: usize, admit: impl Fn(Word, i64) -> bool) -> Vec<(Word, i64, &str)> {
        let WordCounts { words, counts, spellings } = &self.totals;
        let mut chosen: Vec<usize> =
            (0..words.len()).filter(|&at| counts[at] > 0 && admit(words[at], counts[at])).collect();
        if chosen.len() > most {
            // Most words are far from the cut, and comparing counts alone is much cheaper.
            let mut sorted: Vec<i64> = chosen.iter().map(|&at| counts[at]).collect();
            let cut = *sorted.select_nth_unstable_by(most, |a, b| b.cmp(a)).1;
            let mut tied: Vec<usize> = chosen.iter().copied().filter(|&at| counts[at] == cut).collect();
            chosen.retain(|&at| counts[at] > cut);
            let room = most - chosen.len();
            tied.select_nth_unstable_by_key(room, |&at| spellings.get(at));
            chosen.extend(&tied[..room]);
        }
        chosen.into_iter().map(|at| (words[at], counts[at], spellings.get(at))).collect()
    }

    /// Forgets words whose count has fallen to 0, once they are most of what it holds.
    pub fn shrink(&mut self) {
        if self.totals.counts.iter().filter(|count| **count == 0).count() * 2 > self.totals.words.len() {
            let live: WordCounts = self.totals.iter().filter(|entry| entry.1 != 0).collect();
            *self = Census::default();
            self.add(&live);
        }
    }
}
