//! Counting words: over a segment, between workers, and picking the commonest.

use serde::{Deserialize, Serialize};

use super::{Stash, Stashed, View};
use crate::Result;
use crate::columns::{Flat, Lists, Strings};
use crate::text::{Word, WordMap};
use crate::top::select_first;

/// The bytes that a word takes in a [`Census`] that is in memory.
const WORD_BYTES: usize = 100;
/// A census that outgrows its room is put away in this many parts by hash, which are summed one at a time.
const PARTS: usize = 64;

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

    /// The `at`th entry.
    #[inline]
    fn get(&self, at: usize) -> (Word, i64, &str) {
        (self.words[at], self.counts[at], self.spellings.get(at))
    }

    /// Every entry.
    pub fn iter(&self) -> impl Iterator<Item = (Word, i64, &str)> {
        self.words.iter().zip(self.counts.iter()).zip(self.spellings.iter()).map(|((w, c), s)| (*w, *c, s))
    }

    /// The entries whose count is not 0.
    #[must_use]
    pub fn without_zeros(&self) -> WordCounts {
        if !self.counts.contains(&0) {
            return self.clone();
        }
        self.iter().filter(|(_, count, _)| *count != 0).collect()
    }

    /// The same entries, commonest first. Equally common words go by their bytes.
    #[must_use]
    pub fn ranked(&self) -> WordCounts {
        let mut words: Vec<_> = self.iter().collect();
        // Most comparisons are between equal counts, and are settled by the first bytes.
        words.sort_by_cached_key(|&(_, count, spelling)| {
            let head: [u8; 8] = std::array::from_fn(|at| spelling.as_bytes().get(at).copied().unwrap_or(0));
            (std::cmp::Reverse(count), u64::from_be_bytes(head), spelling)
        });
        words.into_iter().collect()
    }

    /// Of these different words, up to `most` of the commonest that `admit` accepts, in no order.
    /// Ties go by the word's bytes.
    pub fn commonest(&self, most: usize, admit: impl Fn(Word, i64, &str) -> bool) -> WordCounts {
        let WordCounts { words, counts, spellings } = self;
        let mut chosen: Vec<usize> = (0..words.len())
            .filter(|&at| counts[at] > 0 && admit(words[at], counts[at], spellings.get(at)))
            .collect();
        if chosen.len() > most {
            // Most words are far from the cut, and comparing counts alone is much cheaper.
            let mut sorted: Vec<i64> = chosen.iter().map(|&at| counts[at]).collect();
            let cut = *sorted.select_nth_unstable_by(most, |a, b| b.cmp(a)).1;
            let mut tied: Vec<usize> = chosen.iter().copied().filter(|&at| counts[at] == cut).collect();
            chosen.retain(|&at| counts[at] > cut);
            select_first(&mut tied, most - chosen.len(), |&a, &b| spellings.get(a).cmp(spellings.get(b)));
            chosen.extend(tied);
        }
        chosen.into_iter().map(|at| self.get(at)).collect()
    }
}

impl<'a> Extend<(Word, i64, &'a str)> for WordCounts {
    fn extend<I: IntoIterator<Item = (Word, i64, &'a str)>>(&mut self, entries: I) {
        entries.into_iter().for_each(|(word, count, spelling)| self.push(word, count, spelling));
    }
}

impl<'a> FromIterator<(Word, i64, &'a str)> for WordCounts {
    fn from_iter<I: IntoIterator<Item = (Word, i64, &'a str)>>(entries: I) -> Self {
        let mut counts = WordCounts::default();
        counts.extend(entries);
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

/// Sums [`WordCounts`], however many words there are.
#[derive(Default)]
pub struct Census {
    entries: WordMap<u32>,
    totals: WordCounts,
    /// Earlier totals that were put away, by part; empty if none were.
    parts: Vec<Vec<Stashed<WordCounts>>>,
}

/// Which part of a census a word is in. Its high bits chose the worker, and a hash map uses the low ones.
fn part_of(word: Word) -> usize {
    (word.0 >> 32) as usize % PARTS
}

impl Census {
    /// Adds counts or changes to them, and puts the totals away if they then take more than `room` bytes.
    pub fn add(&mut self, counts: &WordCounts, room: usize, stash: &mut Stash) -> Result<()> {
        self.add_in_memory(counts);
        if self.entries.len() > room / WORD_BYTES {
            let mut pieces = vec![WordCounts::default(); PARTS];
            for (word, count, spelling) in std::mem::take(&mut self.totals).iter() {
                pieces[part_of(word)].push(word, count, spelling);
            }
            self.entries = WordMap::default();
            self.parts.resize_with(PARTS, Vec::new);
            for (part, piece) in self.parts.iter_mut().zip(pieces).filter(|pair| !pair.1.words.is_empty()) {
                part.push(stash.keep(piece)?);
            }
        }
        Ok(())
    }

    fn add_in_memory(&mut self, counts: &WordCounts) {
        if self.entries.is_empty() {
            self.entries.reserve(2 * counts.words.len());
        }
        for (at, (&word, &count)) in counts.words.iter().zip(counts.counts.iter()).enumerate() {
            let entry = *self.entries.entry(word).or_insert_with(|| {
                self.totals.push(word, 0, counts.spellings.get(at));
                self.totals.words.len() as u32 - 1
            });
            self.totals.counts[entry as usize] += count;
        }
    }

    /// Hands `visit` every word's total, in one piece or several.
    pub fn for_each(&self, mut visit: impl FnMut(&WordCounts) -> Result<()>) -> Result<()> {
        if self.parts.is_empty() {
            return visit(&self.totals);
        }
        let recent = Lists::grouped(PARTS, self.totals.words.iter().map(|word| part_of(*word)).zip(0u32..));
        for (pieces, recent) in self.parts.iter().zip(recent.iter()) {
            let mut part = Census::default();
            part.add_in_memory(&recent.iter().map(|at| self.totals.get(*at as usize)).collect());
            pieces.iter().try_for_each(|piece| piece.fetch().map(|piece| part.add_in_memory(&piece)))?;
            visit(&part.totals)?;
        }
        Ok(())
    }

    /// As [`WordCounts::commonest`], of the totals.
    pub fn commonest(&self, most: usize, admit: impl Fn(Word, i64, &str) -> bool) -> Result<WordCounts> {
        let mut chosen = WordCounts::default();
        self.for_each(|totals| {
            chosen.extend(totals.commonest(most, &admit).iter());
            if chosen.words.len() > most {
                chosen = chosen.commonest(most, |_, _, _| true);
            }
            Ok(())
        })?;
        Ok(chosen)
    }

    /// Forgets words whose count has fallen to 0, once they are most of what it holds in memory.
    pub fn shrink(&mut self) {
        if self.totals.counts.iter().filter(|count| **count == 0).count() * 2 > self.totals.words.len() {
            let live = std::mem::take(&mut self.totals).without_zeros();
            self.entries = WordMap::default();
            self.add_in_memory(&live);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::corpus::Memory;

    #[test]
    fn the_commonest_words_do_not_depend_on_the_room() {
        let mut random = fastrand::Rng::with_seed(11);
        for (limit, room) in [(1 << 30, usize::MAX), (1 << 30, 20_000), (0, 20_000), (0, 0)] {
            let mut stash = Stash::new(&Memory::new(limit, 1, std::env::temp_dir()));
            let (mut census, mut plain) = (Census::default(), BTreeMap::<String, i64>::new());
            for _ in 0..30 {
                let mut counts = WordCounts::default();
                for _ in 0..100 {
                    let (spelling, count) = (random.u32(..900).to_string(), random.i64(-1..4));
                    counts.push(Word::of(&spelling), count, &spelling);
                    *plain.entry(spelling).or_default() += count;
                }
                census.add(&counts, room, &mut stash).unwrap();
                census.shrink();
            }
            let mut expected: Vec<_> = plain.iter().map(|(word, count)| (-count, word.as_str())).collect();
            expected.retain(|(count, _)| count % 5 != 0);
            expected.sort();
            let chosen = census.commonest(200, |_, count, _| count % 5 != 0).unwrap();
            let mut chosen: Vec<_> = chosen.iter().map(|(_, count, word)| (-count, word)).collect();
            chosen.sort();
            assert_eq!(chosen, expected[..200], "a limit of {limit} and room for {room}");
        }
    }
}
