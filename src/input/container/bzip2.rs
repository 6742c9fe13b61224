//! bzip2 on all cores.
//!
//! The blocks of a bzip2 stream are independent, but may start at any bit. They are found by the
//! 48-bit magic number that opens each, here called its mark. Each block is then wrapped as a
//! stream of its own, which the library decodes and checks. There are no extra threads: a worker
//! that would wait for the file's lock decodes a later block instead.

use std::collections::VecDeque;
use std::io::{self, Cursor, Read};
use std::sync::{Arc, Mutex, OnceLock};

use super::Stream;
use crate::sync::lock;

const BLOCK_MARK: u64 = 0x3141_5926_5359;
const END_MARK: u64 = 0x1772_4538_5090;
const MARK_BITS: usize = 48;
/// A mark and a checksum.
const TRAILER_BITS: usize = MARK_BITS + 32;
const HEADER: &[u8] = b"BZh9";
/// No block is this long, however badly it is compressed.
const RAW_BLOCK_BYTES: usize = 4 << 20;
/// Limits on decoding ahead: the decoded bytes that wait to be read, and the blocks in the queue.
const BYTES_AHEAD: usize = 32 << 20;
const BLOCKS_AHEAD: usize = 64;

/// A quick test for a mark. There are 16 cases: two marks at eight bit offsets. For each of two
/// neighbouring bytes, the table maps the byte's value to the set of cases that it fits.
const CANDIDATES: [[u16; 256]; 2] = {
    let (mut table, mut case) = ([[0; 256]; 2], 0);
    while case < 16 {
        let shifted = if case < 8 { BLOCK_MARK } else { END_MARK } << (case % 8);
        table[0][(shifted >> 8) as u8 as usize] |= 1 << case;
        table[1][(shifted >> 16) as u8 as usize] |= 1 << case;
        case += 1;
    }
    table
};

/// The bits from one mark to the next.
#[derive(Clone)]
struct RawBlock {
    bytes: Vec<u8>,
    /// The bits of the first byte that come before the mark.
    skip: usize,
    bits: usize,
    is_last: bool,
}

impl RawBlock {
    fn byte(&self, index: usize) -> u8 {
        let at = |index: usize| self.bytes.get(index).copied().unwrap_or(0);
        (u16::from_be_bytes([at(index), at(index + 1)]) << self.skip >> 8) as u8
    }

    fn number(&self, bytes: std::ops::Range<usize>) -> u64 {
        bytes.fold(0, |number, index| number << 8 | u64::from(self.byte(index)))
    }

    /// None if it is damaged.
    fn decode(&self) -> Option<Vec<u8>> {
        let header_bits = if self.is_last { 0 } else { 8 * HEADER.len() };
        match self.number(0..6) {
            BLOCK_MARK => self.decode_block(),
            END_MARK => {
                let spare = self.bits.checked_sub(TRAILER_BITS + header_bits)?;
                // Tapes and BSD tar pad a file with zeros.
                let is_padding =
                    self.is_last && self.bytes.iter().rev().take(spare / 8).all(|&byte| byte == 0);
                (spare < 8 || is_padding).then(Vec::new)
            }
            _ => (self.bits == header_bits && !self.is_last).then(Vec::new),
        }
    }

    fn decode_block(&self) -> Option<Vec<u8>> {
        let (whole, spare) = (self.bits / 8, self.bits % 8);
        let mut stream = HEADER.to_vec();
        stream.extend((0..whole).map(|index| self.byte(index)));
        // The checksum of a stream of one block is that block's.
        let trailer = u128::from(END_MARK) << 32 | u128::from(self.number(6..10));
        let last_bits = u128::from(self.byte(whole)) >> (8 - spare);
        stream.extend(((last_bits << TRAILER_BITS | trailer) << (128 - TRAILER_BITS - spare)).to_be_bytes());
        let mut text = Vec::with_capacity(8 * stream.len());
        bzip2::bufread::BzDecoder::new(&stream[..]).read_to_end(&mut text).ok()?;
        Some(text)
    }

    fn joined(&self, next: &RawBlock) -> RawBlock {
        let bytes = [&self.bytes[..(self.skip + self.bits) / 8], &next.bytes].concat();
        RawBlock { bytes, skip: self.skip, bits: self.bits + next.bits, is_last: next.is_last }
    }
}

/// Cuts the compressed stream at its marks.
struct Splitter {
    /// None once it has ended.
    input: Option<Stream>,
    /// From the byte in which the current block starts.
    pending: Vec<u8>,
    skip: usize,
    error: Option<io::Error>,
}

impl Splitter {
    fn next(&mut self) -> Option<RawBlock> {
        let input = self.input.as_mut()?;
        let (mut at, mut window) = (0, 0u64);
        loop {
            for &byte in &self.pending[at..] {
                (at, window) = (at + 1, window << 8 | u64::from(byte));
                if CANDIDATES[0][(window >> 8) as u8 as usize] & CANDIDATES[1][(window >> 16) as u8 as usize]
                    == 0
                {
                    continue;
                }
                let is_mark =
                    |shift: &usize| matches!(window >> shift & ((1 << MARK_BITS) - 1), BLOCK_MARK | END_MARK);
                let start = (0..8).find(is_mark).and_then(|shift| (8 * at).checked_sub(shift + MARK_BITS));
                if let Some(start) = start
                    && start > self.skip
                {
                    let (bytes, skip) = (self.pending[..start.div_ceil(8)].to_vec(), self.skip);
                    self.pending.drain(..start / 8);
                    self.skip = start % 8;
                    return Some(RawBlock { bytes, skip, bits: start - skip, is_last: false });
                }
            }
            match input.take(1 << 16).read_to_end(&mut self.pending) {
                Err(error) => self.error = Some(error),
                Ok(1..) if at < RAW_BLOCK_BYTES => continue,
                Ok(_) => {}
            }
            let (bytes, skip) = (std::mem::take(&mut self.pending), self.skip);
            self.input = None;
            return Some(RawBlock { bits: 8 * bytes.len() - skip, bytes, skip, is_last: true });
        }
    }
}

struct QueuedBlock {
    raw: RawBlock,
    text: OnceLock<Option<Vec<u8>>>,
}

/// The blocks of one stream that are decoded or being decoded, in order.
pub struct Blocks(Mutex<(Splitter, VecDeque<Arc<QueuedBlock>>)>);

impl Blocks {
    /// Decodes the next block that nobody has taken. False if there is none, or no room for it.
    pub fn decode_ahead(&self) -> bool {
        let block = {
            let (splitter, queue) = &mut *lock(&self.0);
            let waiting: usize =
                queue.iter().filter_map(|block| block.text.get()?.as_ref()).map(Vec::len).sum();
            if queue.len() >= BLOCKS_AHEAD || waiting >= BYTES_AHEAD {
                return false;
            }
            let Some(raw) = splitter.next() else { return false };
            let block = Arc::new(QueuedBlock { raw, text: OnceLock::new() });
            queue.push_back(block.clone());
            block
        };
        block.text.get_or_init(|| block.raw.decode());
        true
    }

    /// The next block, decoded.
    fn next(&self) -> Option<Arc<QueuedBlock>> {
        let is_ready = || lock(&self.0).1.front().is_some_and(|block| block.text.get().is_some());
        while !is_ready() && self.decode_ahead() {}
        lock(&self.0).1.pop_front()
    }
}

/// Reads any number of joined bzip2 streams.
pub struct Decoder {
    pub blocks: Arc<Blocks>,
    text: Cursor<Vec<u8>>,
    damaged: bool,
}

impl Decoder {
    pub fn new(input: Stream) -> Decoder {
        let splitter = Splitter { input: Some(input), pending: Vec::new(), skip: 0, error: None };
        let blocks = Arc::new(Blocks(Mutex::new((splitter, VecDeque::new()))));
        Decoder { blocks, text: Cursor::default(), damaged: false }
    }
}

impl Read for Decoder {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.text.position() == self.text.get_ref().len() as u64 {
            if self.damaged {
                return Err(lock(&self.blocks.0)
                    .0
                    .error
                    .take()
                    .unwrap_or(io::Error::other("bzip2 data is damaged or cut short")));
            }
            let Some(block) = self.blocks.next() else { return Ok(0) };
            // About once in ten terabytes, a block's data holds a mark by chance and is cut in two.
            // So a block that fails to decode is tried again, joined with the next.
            let text =
                block.text.wait().clone().or_else(|| block.raw.joined(&self.blocks.next()?.raw).decode());
            self.damaged = text.is_none() || block.raw.is_last && block.raw.number(0..6) != END_MARK;
            self.text = Cursor::new(text.unwrap_or_default());
        }
        self.text.read(buffer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pack(text: &[u8]) -> Vec<u8> {
        let mut packed = Vec::new();
        bzip2::read::BzEncoder::new(text, bzip2::Compression::new(1)).read_to_end(&mut packed).unwrap();
        packed
    }

    fn unpack(packed: &[u8]) -> io::Result<Vec<u8>> {
        let (mut decoder, mut text) = (Decoder::new(Box::new(Cursor::new(packed.to_vec()))), Vec::new());
        let blocks = decoder.blocks.clone();
        std::thread::scope(|scope| {
            scope.spawn(|| while blocks.decode_ahead() {});
            decoder.read_to_end(&mut text)
        })?;
        Ok(text)
    }

    #[test]
    fn blocks_and_streams_come_back_in_order() {
        let mut random = fastrand::Rng::with_seed(7);
        let texts =
            [450_000, 0, 1, 70, 300, 0].map(|size| (0..size).map(|_| random.u8(97..110)).collect::<Vec<_>>());
        assert_eq!(unpack(&texts.each_ref().map(|text| pack(text)).concat()).unwrap(), texts.concat());
    }

    #[test]
    fn no_cut_or_flipped_bit_changes_the_text_unnoticed() {
        let first = pack(b"one post\n");
        let packed = [first.clone(), pack(b"and another\n")].concat();
        for at in 1..packed.len() {
            assert_eq!(unpack(&packed[..at]).is_ok(), at == first.len(), "cut at {at}");
            let mut flipped = packed.clone();
            flipped[at] ^= 4;
            assert!(
                unpack(&flipped).ok().is_none_or(|text| text == b"one post\nand another\n"),
                "flip at {at}"
            );
        }
    }

    #[test]
    fn a_block_cut_at_a_false_mark_is_joined_again() {
        let decoder = Decoder::new(Box::new(Cursor::new(pack(b"one post\n"))));
        let whole = std::iter::from_fn(|| lock(&decoder.blocks.0).0.next()).nth(1).unwrap();
        let front = RawBlock { bytes: whole.bytes[..13].to_vec(), bits: 99, ..whole };
        let back =
            RawBlock { bytes: whole.bytes[12..].to_vec(), skip: 3, bits: whole.bits - 99, is_last: false };
        assert_eq!((front.decode(), front.joined(&back).decode()), (None, Some(b"one post\n".to_vec())));
    }
}
