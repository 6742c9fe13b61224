//! The hashes by which rows on different workers find each other, and how equal ones are found.
//!
//! Nearly every key is unique, so the work goes into discarding those cheaply.

use bytemuck::{Pod, Zeroable};

use super::{COUNTED, Held, LEADS, NO_TIME, Place, Row, Shard, View};
use crate::columns::Lists;
use crate::text::Word;

/// What rows are matched by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keying {
    /// Their ids, and the ids that they retweet. The rank is one of the three constants below.
    Ids,
    /// Their texts, and their texts with their targets. The rank is the day, so the first copy counts.
    Texts,
}

/// The key is a post's own id.
pub const OWN: u16 = 0;
/// The key is the id that a notice is about.
pub const NOTICE: u16 = 1;
/// The key is the id of the post that this one retweets or edits.
pub const ECHO: u16 = 2;

/// A row's key on its way to the worker that owns the key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C, packed(4))]
pub struct Entry {
    /// The key.
    pub key: u64,
    /// See [`Keying`].
    pub rank: u16,
    /// The worker that holds the row.
    pub worker: u16,
    /// The row.
    pub place: Place,
}

impl Keying {
    /// Hands each of a row's keys to `sink`, with its rank.
    #[inline(always)]
    pub fn keys(self, view: &View<'_>, row: usize, mut sink: impl FnMut(u64, u16)) {
        let notice = view.flags[row] & Row::NOTICE != 0;
        match self {
            Keying::Ids => {
                sink(view.id_keys[row], if notice { NOTICE } else { OWN });
                if let Some(&origin @ 1..) = view.origin_keys.get(row) {
                    sink(origin, ECHO);
                }
            }
            Keying::Texts if notice => {}
            Keying::Texts => {
                let time = view.times[row];
                let day = if time == NO_TIME { u16::MAX } else { (time / 86_400).clamp(0, 65_534) as u16 };
                sink(view.text_keys[row] & !1, day);
                if let Some(target) = view.target_of(row) {
                    sink((view.text_keys[row] ^ Word::of(view.target_names.get(target)).0) | 1, day);
                }
            }
        }
    }

    /// The rows that may have a key of `filter`, in order, read off the columns of keys alone.
    pub fn scan(self, view: &View<'_>, filter: &KeyFilter) -> Vec<u32> {
        let mut rows = Vec::new();
        let mut scan = |keys: &[u64], mask: u64| {
            rows.extend(
                keys.iter().zip(0..).filter(|(key, _)| filter.contains(*key & mask)).map(|(_, row)| row),
            );
        };
        match self {
            Keying::Ids => [view.id_keys, view.origin_keys].into_iter().for_each(|keys| scan(keys, u64::MAX)),
            // Rows that share a text and a target share the text, so that key alone finds them all.
            Keying::Texts => scan(view.text_keys, !1),
        }
        rows.sort_unstable();
        rows.dedup();
        rows
    }
}

/// The marks that go to the one row elected among those with this text key.
pub fn prize(key: u64, names_target: bool) -> u8 {
    match (key & 1, names_target) {
        (1, _) => LEADS,
        (_, true) => COUNTED,
        (_, false) => COUNTED | LEADS,
    }
}

/// Which of `parts` equal parts a key falls in, by its high bits.
#[inline]
pub fn part_of(key: u64, parts: usize) -> usize {
    (((key >> 32) * parts as u64) >> 32) as usize
}

/// A set of keys that may give false positives. It uses bits that [`part_of`] hardly does.
pub struct KeyFilter {
    bits: Vec<u64>,
}

impl KeyFilter {
    /// An empty filter with room for this many keys.
    pub fn new(keys: usize) -> KeyFilter {
        KeyFilter { bits: vec![0; (keys / 4).next_power_of_two()] }
    }

    #[inline]
    fn locate(&self, key: u64) -> (usize, u64) {
        let pattern = 1 << ((key >> 1) & 63) | 1 << ((key >> 7) & 63) | 1 << ((key >> 13) & 63);
        ((key >> 19) as usize & (self.bits.len() - 1), pattern)
    }

    /// Adds a key, and tells whether it seemed to be there already.
    #[inline]
    pub fn insert(&mut self, key: u64) -> bool {
        let (word, pattern) = self.locate(key);
        let seen = self.bits[word] & pattern == pattern;
        self.bits[word] |= pattern;
        seen
    }

    /// Whether a key seems to be there.
    #[inline]
    pub fn contains(&self, key: u64) -> bool {
        let (word, pattern) = self.locate(key);
        self.bits[word] & pattern == pattern
    }

    /// A filter of these keys.
    pub fn of(keys: &[u64]) -> KeyFilter {
        let mut filter = KeyFilter::new(keys.len() * 2);
        keys.iter().for_each(|key| _ = filter.insert(*key));
        filter
    }
}

/// What an index of a segment is on.
#[derive(Clone, Copy)]
pub(super) enum Indexed {
    Keys(Keying),
    KeptWords,
}

impl Held {
    /// The rows that have one of `keys`, and a few others, sorted. The index is built on first use.
    pub(super) fn look_up(&self, view: &View<'_>, on: Indexed, keys: impl Iterator<Item = u64>) -> Vec<u32> {
        let buckets = self.segment.rows().next_power_of_two();
        let bucket = |key: u64| (key >> 1) as usize & (buckets - 1);
        let slot = match on {
            Indexed::Keys(keying) => keying as usize,
            Indexed::KeptWords => 2,
        };
        let index = self.indexes[slot].get_or_init(|| {
            let mut pairs = Vec::new();
            for row in 0..self.segment.rows() {
                let mut add = |key| pairs.push((bucket(key) as u32, row as u32));
                match on {
                    Indexed::Keys(keying) => keying.keys(view, row, |key, _| add(key)),
                    Indexed::KeptWords => {
                        view.tokens_of(row)
                            .iter()
                            .filter(|t| t.kept())
                            .for_each(|t| add(view.words[t.index()].0));
                    }
                }
            }
            Lists::grouped(buckets, pairs.iter().map(|&(bucket, row)| (bucket as usize, row)))
        });
        let mut rows: Vec<u32> = keys.flat_map(|key| index.get(bucket(key))).copied().collect();
        rows.sort_unstable();
        rows.dedup();
        rows
    }

    /// The rows that may have one of `keys`, through an index.
    pub fn rows_with_keys(
        &self,
        view: &View<'_>,
        keying: Keying,
        keys: impl Iterator<Item = u64>,
    ) -> Vec<u32> {
        self.look_up(view, Indexed::Keys(keying), keys)
    }

    /// The rows that may have one of these kept words, through an index.
    pub fn rows_with_words(&self, view: &View<'_>, words: &[Word]) -> Vec<u32> {
        self.look_up(view, Indexed::KeptWords, words.iter().map(|word| word.0))
    }
}

impl Shard {
    /// Builds the missing indexes on keys now, so that no small epoch has to wait for them.
    pub fn build_indexes(&self) -> crate::Result<()> {
        for held in self.held.iter().filter(|held| held.indexes[0].get().is_none()) {
            let opened = held.segment.open()?;
            [Keying::Ids, Keying::Texts]
                .into_iter()
                .for_each(|keying| drop(held.rows_with_keys(&opened.view(), keying, std::iter::empty())));
        }
        Ok(())
    }
}
