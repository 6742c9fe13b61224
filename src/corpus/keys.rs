//! The hashes by which rows on different workers find each other, and how equal ones are found.
//!
//! Nearly every key is unique, so the work goes into discarding those cheaply.

use bytemuck::{Pod, Zeroable};

use super::partition::Keyed;
use super::{COUNTED, LEADS, NO_TIME, Place, Row, View};
use crate::columns::Flat;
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
pub const REFERENCE: u16 = 2;

/// A row's key on its way to the worker that owns the key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C, packed(4))]
pub struct RowKey {
    /// The key.
    pub key: u64,
    /// See [`Keying`].
    pub rank: u16,
    /// The worker that holds the row.
    pub worker: u16,
    /// The row.
    pub place: Place,
}

impl Keyed for Flat<RowKey> {
    type Item = RowKey;

    fn items(&self) -> &[RowKey] {
        self
    }

    fn key(item: &RowKey) -> u64 {
        item.key
    }

    /// Should they all collide in pairs, a table of the pairs takes about this much.
    fn weight(&self) -> usize {
        3 * size_of_val(self.items())
    }
}

impl Keying {
    /// Hands each of a row's keys to `sink`. It needs only [`super::Columns::Keys`].
    #[inline(always)]
    pub fn keys(self, view: &View<'_>, row: usize, mut sink: impl FnMut(u64)) {
        match self {
            Keying::Ids => {
                sink(view.id_keys[row]);
                if let Some(&origin @ 1..) = view.origin_keys.get(row)
                    && origin != view.id_keys[row]
                {
                    sink(origin);
                }
            }
            Keying::Texts if view.flags[row] & Row::NOTICE != 0 => {}
            Keying::Texts => {
                sink(view.text_keys[row] & !1);
                if let Some(target) = view.target_of(row) {
                    sink((view.text_keys[row] ^ Word::of(view.target_names.get(target)).0) | 1);
                }
            }
        }
    }

    /// The rank of one of a row's keys. It needs [`super::Columns::Times`].
    #[inline(always)]
    pub fn rank(self, view: &View<'_>, row: usize, key: u64) -> u16 {
        match self {
            Keying::Ids if key != view.id_keys[row] => REFERENCE,
            Keying::Ids if view.flags[row] & Row::NOTICE != 0 => NOTICE,
            Keying::Ids => OWN,
            Keying::Texts if view.times[row] == NO_TIME => u16::MAX,
            Keying::Texts => (view.times[row] / 86_400).clamp(0, 65_534) as u16,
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
pub fn elected_marks(key: u64, names_target: bool) -> u8 {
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
        for key in keys {
            filter.insert(*key);
        }
        filter
    }
}
