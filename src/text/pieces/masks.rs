//! The rules of [`super::plain`] for 64 bytes at once, as arithmetic on masks with a bit a byte.
//!
//! `mask << 1` marks the bytes after those of `mask`, and `mask >> 1` the bytes before them.

use super::BLOCK;

/// Which bytes of a block belong to what.
pub struct Masks {
    pub space: u64,
    pub letters: u64,
    pub link: u64,
    pub mention: u64,
    /// The hyphens between two letters.
    pub hyphen: u64,
    /// A dotted name stands before a slash. It may be a link with no scheme, which is left to the plain loop.
    pub has_path: bool,
    /// It has one of the signs that `markup::clean` looks for.
    pub may_have_markup: bool,
}

/// Copies the start of a text to a block, with zeros past its end, and finds the block's masks.
pub type Kernel = fn(&[u8], &mut [u8; BLOCK]) -> Masks;

/// The kernels that this processor can run, fastest first.
pub fn kernels() -> impl Iterator<Item = Kernel> {
    #[cfg(target_arch = "x86_64")]
    let vector = x86::kernels().into_iter();
    #[cfg(not(target_arch = "x86_64"))]
    let vector = std::iter::empty();
    vector.chain([portable as Kernel])
}

/// Spreads each bit of `starts` to the end of its run in `runs`, by the carry of an addition.
#[inline(always)]
fn fill(starts: u64, runs: u64) -> u64 {
    (runs.wrapping_add(starts) ^ runs | starts) & runs
}

/// Sets the bit by which a capital differs from its small letter.
const ANY_CASE: u8 = 0x20;

/// `marked(bits, low, high)` marks the bytes that, with `bits` set, are in an inclusive range of ASCII.
#[inline(always)]
fn masks(marked: impl Fn(u8, u8, u8) -> u64) -> Masks {
    let within = |low, high| marked(0, low, high);
    let is = |byte| within(byte, byte);
    let alphabet = marked(ANY_CASE, b'a', b'z');
    let (space, ascii, slash, at_sign, dot) = (within(0, b' '), within(0, 127), is(b'/'), is(b'@'), is(b'.'));
    let (dash, colon, semicolon) = (is(b'-'), is(b':'), is(b';'));

    let slashes = colon & slash >> 1 & slash >> 2;
    let four_letters = marked(ANY_CASE, b'h', b'h') & alphabet >> 1 & alphabet >> 2 & alphabet >> 3;
    let scheme = four_letters & (slashes >> 4 | alphabet >> 4 & slashes >> 5);
    let link = fill(scheme | slashes, ascii & !space);

    let name_or_link = alphabet | within(b'0', b'9') | is(b'_');
    let name = name_or_link & !link;
    let letter = name | !ascii;
    let between_letters = letter << 1 & letter >> 1;
    let joiner = (dot | at_sign | within(b'&', b'\'')) & !link & between_letters;
    let mention_start = at_sign & !joiner & name >> 1;
    let mention = fill(mention_start, mention_start | name | joiner);

    let word = (letter | joiner) & !mention;
    let word = word | is(b'#') & !link & word >> 1;
    let eyes = colon | semicolon;
    let mouth = alphabet & !(word >> 1) & (eyes << 1 | eyes << 2 & dash << 1);
    let has_path = fill(dot & word, word) << 1 & slash != 0;

    let escape = within(b'\\', b']') | is(b'<') | semicolon & name_or_link << 1;
    let subreddit = slash & alphabet << 1 & !(name_or_link << 2 | slash << 2 & link);
    let handle = fill(at_sign, at_sign | name_or_link | dot) << 1 & dash;
    let may_have_markup = escape | subreddit | handle != 0;
    Masks {
        space,
        letters: word & !mouth,
        link,
        mention,
        hyphen: dash & between_letters,
        has_path,
        may_have_markup,
    }
}

#[inline(always)]
fn copy(text: &[u8], block: &mut [u8; BLOCK]) {
    *block = text.first_chunk().copied().unwrap_or([0; BLOCK]);
    if text.len() < BLOCK {
        block[..text.len()].copy_from_slice(text);
    }
}

/// Compares eight bytes at a time in ordinary registers.
fn portable(text: &[u8], block: &mut [u8; BLOCK]) -> Masks {
    const EACH: u64 = u64::MAX / 255;
    copy(text, block);
    masks(|bits, low, high| {
        block.as_chunks().0.iter().enumerate().fold(0, |mask, (at, &bytes)| {
            let bytes = u64::from_le_bytes(bytes) | (EACH * u64::from(bits));
            let seven_bits = bytes & (EACH * 127);
            let (from_low, past_high) =
                (seven_bits + EACH * u64::from(128 - low), seven_bits + EACH * u64::from(127 - high));
            let tops = from_low & !past_high & !bytes & (EACH * 128);
            mask | (tops.wrapping_mul(0x0002_0408_1020_4081) >> 56) << (8 * at)
        })
    })
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::{BLOCK, Kernel, Masks, copy, masks};

    pub fn kernels() -> Vec<Kernel> {
        let mut kernels: Vec<Kernel> = Vec::new();
        if is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("bmi1") {
            // SAFETY: its instructions have just been detected.
            kernels.push(|text, block| unsafe { avx512(text, block) });
        }
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi1") {
            // SAFETY: as above.
            kernels.push(|text, block| unsafe { avx2(text, block) });
        }
        kernels
    }

    #[target_feature(enable = "avx512bw,bmi1")]
    fn avx512(text: &[u8], block: &mut [u8; BLOCK]) -> Masks {
        let present = ((1u128 << text.len().min(BLOCK)) - 1) as u64;
        // SAFETY: a masked load touches only the bytes of its mask, which are those of the text.
        let bytes = unsafe { _mm512_maskz_loadu_epi8(present, text.as_ptr().cast()) };
        // SAFETY: the block is as wide as the vector, and the store needs no alignment.
        unsafe { _mm512_storeu_si512(block.as_mut_ptr().cast(), bytes) };
        masks(|bits, low, high| {
            let bytes = _mm512_or_si512(bytes, _mm512_set1_epi8(bits as i8));
            let above_low = _mm512_sub_epi8(bytes, _mm512_set1_epi8(low as i8));
            _mm512_cmple_epu8_mask(above_low, _mm512_set1_epi8((high - low) as i8))
        })
    }

    #[target_feature(enable = "avx2,bmi1")]
    fn avx2(text: &[u8], block: &mut [u8; BLOCK]) -> Masks {
        copy(text, block);
        let halves: [__m256i; 2] = bytemuck::cast(*block);
        let half = |bytes, bits: u8, low: u8, high: u8| {
            let bytes = _mm256_or_si256(bytes, _mm256_set1_epi8(bits as i8));
            let above_low = _mm256_sub_epi8(bytes, _mm256_set1_epi8(low as i8));
            let capped = _mm256_min_epu8(above_low, _mm256_set1_epi8((high - low) as i8));
            u64::from(_mm256_movemask_epi8(_mm256_cmpeq_epi8(above_low, capped)) as u32)
        };
        masks(|bits, low, high| half(halves[0], bits, low, high) | half(halves[1], bits, low, high) << 32)
    }
}
