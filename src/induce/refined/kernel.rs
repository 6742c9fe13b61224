//! Products of 16-bit matrices. Integer sums are exact, so every instruction set gives the same result.

use super::lanes::LANES;

/// Rows are multiplied this many at a time.
pub const BLOCK: usize = 4;

/// Two consecutive values of each of [`LANES`] columns.
pub type Pairs = [[i16; 2]; LANES];

/// The dot product of each of `rows` with each of the [`LANES`] `columns`.
///
/// A row has a pair of values for each entry of `columns`, and the rows fill whole blocks.
pub fn multiply(rows: &[i16], columns: &[Pairs]) -> Vec<[i32; LANES]> {
    let mut kernel: fn(Block, &[Pairs]) -> [[i32; LANES]; BLOCK] = plain;
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512bw") {
        // SAFETY: the CPU has the instructions that the function is compiled for.
        kernel = |block, columns| unsafe { x86::avx512(block, columns) };
    } else if is_x86_feature_detected!("avx2") {
        // SAFETY: as above.
        kernel = |block, columns| unsafe { x86::avx2(block, columns) };
    }
    let (pairs, width) = (rows.as_chunks().0, columns.len());
    let blocks = pairs.chunks_exact(BLOCK * width.max(1));
    let products =
        blocks.map(|block| kernel(std::array::from_fn(|row| &block[row * width..][..width]), columns));
    products.collect::<Vec<_>>().into_flattened()
}

type Block<'a> = [&'a [[i16; 2]]; BLOCK];

fn plain(block: Block, columns: &[Pairs]) -> [[i32; LANES]; BLOCK] {
    block.map(|row| {
        let mut sums = [0_i32; LANES];
        for (&[a, b], pairs) in row.iter().zip(columns) {
            for (sum, &[x, y]) in sums.iter_mut().zip(pairs) {
                *sum =
                    sum.wrapping_add(i32::from(a) * i32::from(x)).wrapping_add(i32::from(b) * i32::from(y));
            }
        }
        sums
    })
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    use super::{BLOCK, Block, LANES, Pairs};

    macro_rules! kernel {
        ($name:ident, $feature:literal, $vector:ty, $spread:ident, $multiply:ident, $add:ident) => {
            #[target_feature(enable = $feature)]
            pub fn $name(block: Block, columns: &[Pairs]) -> [[i32; LANES]; BLOCK] {
                const PARTS: usize = size_of::<Pairs>() / size_of::<$vector>();
                assert!(block.iter().all(|row| row.len() == columns.len()));
                let mut sums = [[$spread(0); PARTS]; BLOCK];
                for (index, &pairs) in columns.iter().enumerate() {
                    // SAFETY: both types are 64 bytes of plain integers.
                    let pairs = unsafe { transmute::<Pairs, [$vector; PARTS]>(pairs) };
                    for row in 0..BLOCK {
                        let pair = $spread(bytemuck::cast(block[row][index]));
                        for part in 0..PARTS {
                            sums[row][part] = $add(sums[row][part], $multiply(pair, pairs[part]));
                        }
                    }
                }
                // SAFETY: as above, for each row.
                unsafe { transmute::<[[$vector; PARTS]; BLOCK], [[i32; LANES]; BLOCK]>(sums) }
            }
        };
    }
    kernel!(avx512, "avx512bw", __m512i, _mm512_set1_epi32, _mm512_madd_epi16, _mm512_add_epi32);
    kernel!(avx2, "avx2", __m256i, _mm256_set1_epi32, _mm256_madd_epi16, _mm256_add_epi32);
}

/// `value`, which must fit, rounded to 16 bits. Unlike a cast, this vectorises.
#[inline(always)]
pub fn rounded(value: f32) -> i16 {
    // Adding 1.5 * 2^23 leaves the nearest whole number in the low bits.
    (value + 12_582_912.0).to_bits() as i16
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kernel_gives_the_dot_products() {
        let mut random = fastrand::Rng::with_seed(1);
        for width in [1, 7, 64] {
            let rows: Vec<i16> = (0..BLOCK * width * 2).map(|_| random.i16(-2000..2000)).collect();
            let columns: Vec<Pairs> = (0..width)
                .map(|_| std::array::from_fn(|_| [random.i16(-2000..2000), random.i16(-2000..2000)]))
                .collect();
            let dot = |row: &[i16], lane: usize| -> i32 {
                row.iter()
                    .enumerate()
                    .map(|(at, &value)| i32::from(value) * i32::from(columns[at / 2][lane][at % 2]))
                    .sum()
            };
            let expected: Vec<[i32; LANES]> =
                rows.chunks(2 * width).map(|row| std::array::from_fn(|lane| dot(row, lane))).collect();
            assert_eq!(multiply(&rows, &columns), expected);
            let block = std::array::from_fn(|row| &rows.as_chunks().0[row * width..][..width]);
            assert_eq!(plain(block, &columns)[..], expected);
            #[cfg(target_arch = "x86_64")]
            if is_x86_feature_detected!("avx2") {
                // SAFETY: the CPU has AVX2.
                assert_eq!(unsafe { x86::avx2(block, &columns) }[..], expected);
            }
        }
    }
}
