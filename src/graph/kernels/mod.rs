//! The inner loop of the dense intersections, for each instruction set.
//!
//! A kernel compares eight rows of the weight matrix with sixteen others, and keeps the 128 sums in
//! registers. Vector lanes run across rows, not along them, so nothing is summed across a register.

#[cfg(target_arch = "aarch64")]
mod neon;
#[cfg(target_arch = "x86_64")]
mod x86;

use bytemuck::{Pod, Zeroable};

/// The rows on a kernel's own side.
pub const ROWS: usize = 8;
/// The rows that they are compared with, which are columns of the result.
pub const COLUMNS: usize = 16;

/// Eight bytes of each of eight rows.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Tile(pub [[u8; 8]; ROWS]);

impl Tile {
    /// The tile with rows and columns exchanged.
    #[inline(always)]
    pub fn transposed(&self) -> Tile {
        // Exchanges the off-diagonal quarters of squares of 2, 4 and 8 bytes.
        let mut rows = self.0.map(u64::from_le_bytes);
        for (step, mask) in [(1, 0x00ff_00ff_00ff_00ff), (2, 0x0000_ffff_0000_ffff), (4, 0xffff_ffff_u64)] {
            rows = std::array::from_fn(|row| match row & step {
                0 => rows[row] & mask | (rows[row ^ step] & mask) << (8 * step),
                _ => rows[row] & !mask | (rows[row ^ step] & !mask) >> (8 * step),
            });
        }
        Tile(rows.map(u64::to_le_bytes))
    }
}

/// A number for each of sixteen rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Lanes(pub [u32; COLUMNS]);

/// A sum for each of a kernel's own rows and each of the others.
pub type Block = [Lanes; ROWS];

/// The kernels of one instruction set that this CPU has.
#[derive(Clone, Copy, Debug)]
pub struct Kernels {
    /// The bytes in a vector, for estimating costs.
    pub width: usize,
    differences: unsafe fn(&[Tile], [&[Tile]; 2]) -> Block,
}

impl Kernels {
    /// Every set that runs here, the fastest first.
    pub fn available() -> Vec<Kernels> {
        let mut sets = Vec::new();
        #[cfg(target_arch = "x86_64")]
        sets.extend(x86::available());
        #[cfg(target_arch = "aarch64")]
        sets.extend([neon::KERNELS]);
        sets.extend([Kernels { width: 8, differences }]);
        sets
    }

    /// The sums of absolute differences between the rows of band `own` and those of two other bands.
    #[inline(always)]
    pub fn differences(self, own: &[Tile], others: [&[Tile]; 2]) -> Block {
        // SAFETY: `available` is the only source of kernels, and checks that the CPU has their instructions.
        unsafe { (self.differences)(own, others) }
    }
}

fn differences(own: &[Tile], others: [&[Tile]; 2]) -> Block {
    std::array::from_fn(|row| {
        Lanes(std::array::from_fn(|other| {
            let pairs = own.iter().zip(others[other / ROWS]);
            let bytes = pairs.flat_map(|(a, b)| a.0[row].iter().zip(&b.0[other % ROWS]));
            bytes.map(|(a, b)| u32::from(a.abs_diff(*b))).sum()
        }))
    })
}
