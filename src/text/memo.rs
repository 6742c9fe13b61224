//! The analyzer's cache, from each distinct piece of text to its token.
//!
//! A piece is known by a 64-bit hash, as a word is everywhere else, so four slots fit a cache line.

use bytemuck::{Pod, Zeroable};

use super::Token;
use super::stopwords::Reasons;
use crate::columns::prefetch;

/// A token before the filter, which needs the rest of the post, has decided whether to keep it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Candidate {
    /// The token, not yet marked as kept.
    pub token: Token,
    /// What may stop it from being kept.
    pub reasons: Reasons,
}

impl Candidate {
    /// The value for what is no token: a link, a mention or punctuation.
    #[inline]
    pub fn nothing(breaks: bool) -> Candidate {
        Candidate { token: Token(0), reasons: Reasons::NO_TOKEN.with(Reasons::BREAKS, breaks) }
    }

    /// This token, marked as having a break `before` it, `after` it, or both.
    #[inline]
    pub fn with_breaks(self, before: bool, after: bool) -> Candidate {
        let token = Token(self.token.0 | (u32::from(before) * Token::BREAK));
        Candidate { token, reasons: self.reasons.with(Reasons::BREAKS, after) }
    }

    /// This, with more flags on its token.
    #[inline(always)]
    pub fn flagged(self, flags: u32) -> Candidate {
        Candidate { token: Token(self.token.0 | flags), ..self }
    }
}

/// The hash of a piece of text. It is never 0, which marks an empty slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct Key(u64);

/// The bytes that are hashed at once.
const CHUNK: usize = 16;

/// The masks that leave a chunk's bytes up to each position.
static UP_TO: [u128; CHUNK] = {
    let (mut masks, mut last) = ([0; CHUNK], 0);
    while last < CHUNK {
        masks[last] = u128::MAX >> (8 * (CHUNK - 1 - last));
        last += 1;
    }
    masks
};

/// Adds a chunk to a hash, with one multiplication.
#[inline(always)]
fn mix(hash: u64, chunk: u128) -> u64 {
    // Each constant holds a byte that UTF-8 never has, so in the first chunk neither factor can be zero.
    let product = u128::from(hash ^ chunk as u64 ^ 0xfa07_6d1d_64bd_642f)
        * u128::from((chunk >> 64) as u64 ^ 0xf703_7ed1_a0b4_28db);
    product as u64 ^ (product >> 64) as u64
}

impl Key {
    /// The key of every link.
    pub const LINK: Key = Key(2);
    /// The key of every mention.
    pub const MENTION: Key = Key(4);
    /// The bit of ASCII letter case. Setting it in a piece's first byte gives `Apple` and `apple`
    /// one key. No other pieces of letters collide by it, as in valid UTF-8 they differ in their
    /// later bytes too.
    pub const ANY_CASE: u8 = 0x20;

    /// The key of a piece that is not empty, with `bits` set in its first byte.
    #[inline]
    pub fn of_piece(piece: &[u8], bits: u8) -> Key {
        let (mut hash, mut bits) = (0, u128::from(bits));
        for bytes in piece.chunks(CHUNK) {
            let mut chunk = [0; CHUNK];
            chunk[..bytes.len()].copy_from_slice(bytes);
            hash = mix(hash, u128::from_le_bytes(chunk) | std::mem::take(&mut bits));
        }
        Key(hash | 1)
    }

    /// [`Key::of_piece`] for the bytes up to position `last`, without copying them.
    #[inline(always)]
    pub fn of_padded(bytes: &[u8; 4 * CHUNK], mut last: usize, bits: u8) -> Key {
        let (chunks, mut hash) = (bytes.as_chunks::<CHUNK>().0, 0);
        let mut chunk = u128::from_le_bytes(chunks[0]) | u128::from(bits);
        if last >= CHUNK {
            std::hint::cold_path();
            for next in &chunks[1..=last / CHUNK] {
                (hash, chunk) = (mix(hash, chunk), u128::from_le_bytes(*next));
            }
            last %= CHUNK;
        }
        Key(mix(hash, chunk & UP_TO[last]) | 1)
    }

    /// The key of the piece that has this very spelling.
    #[inline]
    pub fn of_spelling(piece: &str) -> Key {
        Key::of_piece(piece.as_bytes(), Key::ANY_CASE)
    }

    /// The key of any bytes, told apart by a salt.
    #[inline]
    pub fn of(bytes: &[u8], salt: u64) -> Key {
        Key(salted_hash(bytes, salt) | 1)
    }
}

/// An odd number with no pattern in its bits.
pub const SCATTER: u64 = 0x9e37_79b9_7f4a_7c15;

/// A hash that differs with the salt. XXH3's own seed will not do: on short input, a small change
/// in the seed can cancel a small change in the bytes.
#[inline]
pub fn salted_hash(bytes: &[u8], salt: u64) -> u64 {
    xxhash_rust::xxh3::xxh3_64(bytes) ^ salt.wrapping_mul(SCATTER)
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
struct Slot {
    key: Key,
    found: Candidate,
}

/// An open-addressing table, at most half full. Common words come early, and so get their first slot.
pub struct Memo {
    slots: Vec<Slot>,
    /// Shifting a hash right by this many bits gives a slot's index.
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

    /// The most memory that a table with this many pieces takes.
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
    pub fn get_from_first_slot(&self, key: Key) -> Option<Candidate> {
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
    pub fn get(&self, key: Key) -> Option<Candidate> {
        let slot = self.slots[self.place(key)];
        (slot.key == key).then_some(slot.found)
    }

    /// Remembers a piece, unless it is known.
    #[inline]
    pub fn insert(&mut self, key: Key, found: Candidate) {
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
                memo.insert(key, Candidate::zeroed());
            }
            let detour = |&key| memo.place(key).wrapping_sub(memo.home(key)) % memo.slots.len();
            assert!(keys.iter().map(detour).sum::<usize>() < keys.len(), "{pattern}");
        }
    }
}
