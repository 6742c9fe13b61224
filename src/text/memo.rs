//! What the analyzer remembers of each distinct piece of text.
//!
//! A piece is known by a 64-bit hash, as a word is everywhere else, so four slots fit a cache line.

use bytemuck::{Pod, Zeroable};

use super::Token;
use super::stopwords::Reasons;
use crate::columns::prefetch;

/// A token before the rest of its post is known.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Found {
    /// The token, not yet marked as kept.
    pub token: Token,
    /// What may stop it from being kept.
    pub reasons: Reasons,
}

impl Found {
    /// What a link, a mention or punctuation comes to.
    #[inline]
    pub fn nothing(breaks: bool) -> Found {
        Found { token: Token(0), reasons: Reasons::NO_TOKEN.with(Reasons::BREAKS, breaks) }
    }

    /// This, with a break before it and one after it, each on a condition.
    #[inline]
    pub fn with_breaks(self, before: bool, after: bool) -> Found {
        let token = Token(self.token.0 | (u32::from(before) * Token::BREAK));
        Found { token, reasons: self.reasons.with(Reasons::BREAKS, after) }
    }

    /// This, with more flags on its token.
    #[inline(always)]
    pub fn flagged(self, flags: u32) -> Found {
        Found { token: Token(self.token.0 | flags), ..self }
    }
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

    /// The key of a piece. Up to 16 bytes cost one multiplication, and are read from `head` alone.
    #[inline(always)]
    pub fn of_piece<'a>(head: u128, length: usize, whole: impl FnOnce() -> &'a [u8]) -> Key {
        let Some(prefix) = PREFIXES.get(length) else { return Key::of(whole(), 0) };
        let bytes = head & prefix;
        // Each constant holds a byte that UTF-8 never has, so neither factor can be zero.
        let product = u128::from(bytes as u64 ^ 0xfa07_6d1d_64bd_642f)
            * u128::from((bytes >> 64) as u64 ^ 0xf703_7ed1_a0b4_28db);
        Key((product as u64 ^ (product >> 64) as u64) | 1)
    }

    /// The key of a piece that is not in a block.
    #[inline]
    pub fn of_spelling(piece: &str) -> Key {
        Key::of_piece(u128::from_le_bytes(super::pieces::head(piece.as_bytes())), piece.len(), || {
            piece.as_bytes()
        })
    }

    /// The key of any bytes, told apart by a salt.
    #[inline]
    pub fn of(bytes: &[u8], salt: u64) -> Key {
        Key(salted_hash(bytes, salt) | 1)
    }
}

/// An odd number with no pattern in its bits.
const SCATTER: u64 = 0x9e37_79b9_7f4a_7c15;

/// A hash that differs with the salt. XXH3's own seed will not do: on short input, a near seed undoes a near byte.
#[inline]
pub fn salted_hash(bytes: &[u8], salt: u64) -> u64 {
    xxhash_rust::xxh3::xxh3_64(bytes) ^ salt.wrapping_mul(SCATTER)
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

impl Default for Memo {
    fn default() -> Memo {
        Memo::with_capacity(0)
    }
}

impl Memo {
    /// An empty table that holds `capacity` pieces before it grows.
    fn with_capacity(capacity: usize) -> Memo {
        let slots = (2 * capacity).next_power_of_two().max(256);
        Memo { slots: bytemuck::zeroed_vec(slots), shift: 64 - slots.ilog2(), len: 0 }
    }

    /// The most memory that its pieces call for.
    #[inline]
    pub fn bytes(&self) -> usize {
        4 * self.len * size_of::<Slot>()
    }

    /// Forgets everything, in time proportional to what it held, and keeps room for as much again.
    pub fn clear(&mut self) {
        if self.slots.len() > 8 * self.len.max(128) {
            *self = Memo::with_capacity(self.len);
        } else {
            bytemuck::fill_zeroes(&mut self.slots);
            self.len = 0;
        }
    }

    #[inline(always)]
    fn home(&self, key: Key) -> usize {
        (key.0.wrapping_mul(SCATTER) >> self.shift) as usize
    }

    /// Starts to fetch a piece's first slot from memory.
    #[inline(always)]
    pub fn prefetch(&self, key: Key) {
        prefetch(self.slots.as_ptr().wrapping_add(self.home(key)));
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

    /// Remembers a piece, unless it is known.
    #[inline]
    pub fn insert(&mut self, key: Key, found: Found) {
        if 2 * self.len == self.slots.len() {
            self.grow();
        }
        let at = self.place(key);
        if self.slots[at].key != key {
            self.slots[at] = Slot { key, found };
            self.len += 1;
        }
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
    fn short_pieces_have_different_keys_under_near_salts() {
        let keys =
            (0..16).flat_map(|salt| (0..=u16::MAX).map(move |bytes| Key::of(&bytes.to_le_bytes(), salt).0));
        assert_eq!(keys.collect::<hashbrown::HashSet<u64>>().len(), 16 << 16);
    }

    #[test]
    fn pieces_that_differ_in_a_few_bytes_spread_over_the_table() {
        for pattern in ["{}", "w{}", "internat{}", "{}ternational", "#throwbackthursday{}", "привет{}"]
        {
            let mut memo = Memo::default();
            let key = |number: u32| Key::of_spelling(&pattern.replace("{}", &number.to_string()));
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
