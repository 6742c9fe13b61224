//! What the analyzer remembers of each distinct piece of text.
//!
//! A piece is known by a 64-bit hash, as a word is everywhere else, so four slots fit a cache line.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::Token;
use super::stopwords::Reasons;

/// A token before the rest of its post is known.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Found {
    /// The token, not yet marked as kept.
    pub token: Token,
    /// What may stop it from being kept.
    pub reasons: Reasons,
}

/// Names a piece of text. It is never 0, which marks an empty slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Key(u64);

/// The masks that leave the first 0 to 16 bytes.
static PREFIXES: [u128; 17] = {
    let (mut masks, mut length) = ([0; 17], 1);
    while length <= 16 {
        masks[length] = u128::MAX >> (128 - 8 * length);
        length += 1;
    }
    masks
};

impl Key {
    /// The key of every link.
    pub const LINK: Key = Key(2);

    /// The key of a piece of a padded text. Up to 16 bytes cost one multiplication and no branch.
    #[inline(always)]
    pub fn of_piece(padded: &[u8], piece: Range<usize>) -> Key {
        let length = piece.end.wrapping_sub(piece.start);
        let (Some(prefix), Some(bytes)) = (PREFIXES.get(length), padded[piece.start..].first_chunk()) else {
            return Key::of(&padded[piece], 0);
        };
        let bytes = u128::from_le_bytes(*bytes) & prefix;
        // Each constant holds a byte that UTF-8 never has, so neither factor can be zero.
        let product = u128::from(bytes as u64 ^ 0xfa07_6d1d_64bd_642f)
            * u128::from((bytes >> 64) as u64 ^ 0xf703_7ed1_a0b4_28db);
        Key((product as u64 ^ (product >> 64) as u64) | 1)
    }

    /// The key of any bytes, told apart by a seed.
    #[inline]
    pub fn of(bytes: &[u8], seed: u64) -> Key {
        Key(xxhash_rust::xxh3::xxh3_64_with_seed(bytes, seed) | 1)
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
struct Slot {
    key: Key,
    found: Found,
}

/// An open-addressing table, at most half full. Common words come early, and so get their first slot.
pub struct Memo {
    slots: Vec<Slot>,
    /// Leaves of a hash as many bits as number the slots.
    shift: u32,
    len: usize,
}

impl Memo {
    /// An empty table that holds `capacity` pieces before it grows.
    pub fn with_capacity(capacity: usize) -> Memo {
        let slots = (2 * capacity).next_power_of_two().max(256);
        Memo { slots: bytemuck::zeroed_vec(slots), shift: 64 - slots.ilog2(), len: 0 }
    }

    /// The number of pieces.
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    fn home(&self, key: Key) -> usize {
        (key.0.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> self.shift) as usize
    }

    /// What is known of a piece, if it is in its first slot.
    #[inline(always)]
    pub fn get_at_once(&self, key: Key) -> Option<Found> {
        self.slots.get(self.home(key)).filter(|slot| slot.key == key).map(|slot| slot.found)
    }

    /// The slot that holds the key, or the empty one where it belongs.
    #[inline]
    fn place(&self, key: Key) -> usize {
        let mut at = self.home(key);
        while self.slots[at].key != key && self.slots[at].key != Key(0) {
            at = (at + 1) & (self.slots.len() - 1);
        }
        at
    }

    /// What is known of a piece.
    #[inline]
    pub fn get(&self, key: Key) -> Option<Found> {
        let slot = self.slots[self.place(key)];
        (slot.key == key).then_some(slot.found)
    }

    /// Remembers a new piece.
    #[inline]
    pub fn insert(&mut self, key: Key, found: Found) {
        if 2 * self.len == self.slots.len() {
            self.grow();
        }
        let at = self.place(key);
        self.slots[at] = Slot { key, found };
        self.len += 1;
    }

    #[cold]
    fn grow(&mut self) {
        let old = std::mem::replace(self, Memo::with_capacity(2 * self.len));
        old.slots.iter().filter(|slot| slot.key != Key(0)).for_each(|slot| self.insert(slot.key, slot.found));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_that_differ_in_a_few_bytes_spread_over_the_table() {
        for pattern in ["{}", "w{}", "internat{}", "{}ternational", "#throwbackthursday{}", "привет{}"]
        {
            let mut memo = Memo::with_capacity(0);
            let key = |number: u32| {
                let piece = pattern.replace("{}", &number.to_string());
                Key::of_piece(format!("{piece:64}").as_bytes(), 0..piece.len())
            };
            let keys: Vec<Key> = (0..60_000).map(key).collect();
            for &key in &keys {
                assert!(memo.get(key).is_none(), "{pattern}");
                memo.insert(key, Found::zeroed());
            }
            let detour = |&key| memo.place(key).wrapping_sub(memo.home(key)) % memo.slots.len();
            assert!(keys.iter().map(detour).sum::<usize>() < keys.len(), "{pattern}");
        }
    }
}
