//! Byte searches, sixteen at a time, on the vector instructions that every x86-64 and ARM64 processor has.
//!
//! The strings of a post are short, so inlining matters more than width: a call through `memchr`'s run-time
//! dispatch costs as much as the search. So nothing is chosen at run time here. Nor can `multiversion` take the place of
//! the intrinsics, as the compiler does not turn a plain loop into the one instruction that gathers a mask.

/// Bit `i` is set if `bytes[i] | fold` is one of `needles`.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn matches<const N: usize>(bytes: &[u8; 16], fold: u8, needles: [u8; N]) -> u16 {
    use std::arch::x86_64::*;
    // SAFETY: SSE2 is part of x86-64, and the unaligned load reads exactly the array.
    unsafe {
        let lanes = _mm_or_si128(_mm_loadu_si128(bytes.as_ptr().cast()), _mm_set1_epi8(fold as i8));
        let mut hits = _mm_setzero_si128();
        for needle in needles {
            hits = _mm_or_si128(hits, _mm_cmpeq_epi8(lanes, _mm_set1_epi8(needle as i8)));
        }
        _mm_movemask_epi8(hits) as u16
    }
}

#[cfg(target_arch = "aarch64")]
#[inline(always)]
fn matches<const N: usize>(bytes: &[u8; 16], fold: u8, needles: [u8; N]) -> u16 {
    use std::arch::aarch64::*;
    const BITS: [u8; 16] = [1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128];
    // SAFETY: NEON is part of ARM64, and both loads read exactly an array of sixteen bytes.
    unsafe {
        let lanes = vorrq_u8(vld1q_u8(bytes.as_ptr()), vdupq_n_u8(fold));
        let mut hits = vdupq_n_u8(0);
        for needle in needles {
            hits = vorrq_u8(hits, vceqq_u8(lanes, vdupq_n_u8(needle)));
        }
        let bits = vandq_u8(hits, vld1q_u8(BITS.as_ptr()));
        u16::from_le_bytes([vaddv_u8(vget_low_u8(bits)), vaddv_u8(vget_high_u8(bits))])
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
fn matches<const N: usize>(bytes: &[u8; 16], fold: u8, needles: [u8; N]) -> u16 {
    bytes.iter().rev().fold(0, |mask, byte| mask << 1 | u16::from(needles.contains(&(byte | fold))))
}

/// Bit `i` is set if `block[i] | fold` is `needle`.
#[inline(always)]
pub fn mask(block: &[u8; 64], fold: u8, needle: u8) -> u64 {
    let quarters = block.as_chunks::<16>().0;
    (0..4).fold(0, |mask, i| mask | u64::from(matches(&quarters[i], fold, [needle])) << (16 * i))
}

/// The first place at or after `from` that holds one of `needles`.
#[inline(always)]
pub fn find<const N: usize>(bytes: &[u8], mut from: usize, needles: [u8; N]) -> Option<usize> {
    while let Some(block) = bytes.get(from..)?.first_chunk() {
        let hits = matches(block, 0, needles);
        if hits != 0 {
            return Some(from + hits.trailing_zeros() as usize);
        }
        from += 16;
    }
    let Some(last) = bytes.last_chunk() else {
        return (from..bytes.len()).find(|&at| needles.contains(&bytes[at]));
    };
    let hits = u32::from(matches(last, 0, needles)) >> (from + 16 - bytes.len());
    (hits != 0).then(|| from + hits.trailing_zeros() as usize)
}

/// Hands `visit` each place that holds `needle`, with hardly a branch that depends on where they are.
#[inline(always)]
pub fn each_place(bytes: &[u8], needle: u8, mut visit: impl FnMut(usize)) {
    const STRETCH: usize = 4096;
    let mut places = [0u16; STRETCH + 1];
    for (stretch, start) in bytes.chunks(STRETCH).zip((0..).step_by(STRETCH)) {
        let ((blocks, tail), mut count) = (stretch.as_chunks::<64>(), 0);
        for (index, block) in blocks.iter().enumerate() {
            let mut hits = mask(block, 0, needle);
            loop {
                places[count] = (64 * index) as u16 + hits.trailing_zeros() as u16;
                count += usize::from(hits != 0);
                hits &= hits.wrapping_sub(1);
                if hits == 0 {
                    break;
                }
            }
        }
        places[..count].iter().for_each(|&place| visit(start + usize::from(place)));
        (0..tail.len()).filter(|&at| tail[at] == needle).for_each(|at| visit(start + 64 * blocks.len() + at));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn searches_agree_with_a_plain_loop() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let bytes: Vec<u8> = (0..random.usize(..100)).map(|_| random.u8(..40) * 6).collect();
            let from = random.usize(..=bytes.len() + 1);
            let plain = (from..bytes.len()).find(|&at| [6, 228].contains(&bytes[at]));
            assert_eq!(find(&bytes, from, [6, 228]), plain);
            let (long, mut places) = (bytes.repeat(random.usize(..99)), Vec::new());
            each_place(&long, 6, |at| places.push(at));
            assert_eq!(places, (0..long.len()).filter(|&at| long[at] == 6).collect::<Vec<_>>());
            if let Some(block) = bytes.first_chunk() {
                let plain = (0..64).filter(|&at| block[at] | 32 == 50).fold(0, |mask, at| mask | 1 << at);
                assert_eq!(mask(block, 32, 50), plain);
            }
        }
    }
}
