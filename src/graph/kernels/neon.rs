//! The byte kernel for NEON.

use std::arch::aarch64::*;
use std::mem::transmute;

use super::{Block, Kernels, ROWS, Tile};

/// Every 64-bit Arm processor has NEON.
pub const KERNELS: Kernels = Kernels { width: 16, differences };

/// A 16-bit lane gains at most 510 from a tile, so it holds the sums of this many.
const RUN: usize = 128;

/// The registers hold a quarter of the block at a time.
#[target_feature(enable = "neon")]
fn differences(own: &[Tile], others: [&[Tile]; 2]) -> Block {
    let mut block = Block::default();
    for (band, others) in others.into_iter().enumerate() {
        for (part, rows) in block.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            for (own, others) in own.chunks(RUN).zip(others.chunks(RUN)) {
                let mut sums = [[vdupq_n_u16(0); 4]; 4];
                for (own, &others) in own.iter().zip(others) {
                    // SAFETY: both are plain integers, of one size.
                    let others = unsafe { transmute::<Tile, [uint8x16_t; 4]>(others) };
                    for (sums, &bytes) in sums.iter_mut().zip(&own.0.as_chunks::<4>().0[part]) {
                        let bytes = vreinterpretq_u8_u64(vdupq_n_u64(u64::from_le_bytes(bytes)));
                        for (sum, others) in sums.iter_mut().zip(others) {
                            *sum = vpadalq_u8(*sum, vabdq_u8(bytes, others));
                        }
                    }
                }
                for (lanes, sums) in rows.iter_mut().zip(sums) {
                    // SAFETY: as above. Each of the other rows has four adjacent lanes.
                    let sums = unsafe { transmute::<[uint16x8_t; 4], [[u16; 4]; ROWS]>(sums) };
                    for (lane, parts) in lanes.0[band * ROWS..].iter_mut().zip(sums) {
                        *lane += parts.into_iter().map(u32::from).sum::<u32>();
                    }
                }
            }
        }
    }
    block
}
