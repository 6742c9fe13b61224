//! One number for each cluster, in a shape that compiles to vector instructions.
//!
//! Every operation is a fixed sequence of IEEE sums, products and quotients, so its result is the
//! same on any CPU. That is why the logarithm and the exponential are polynomials of our own.

use std::array::from_fn;
use std::ops::{Add, AddAssign, Div, Mul, Sub};

/// The most clusters of one target.
pub const LANES: usize = 16;

/// A number for each cluster.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(align(64))]
pub struct Lanes(pub [f32; LANES]);

impl Lanes {
    /// `value` in every lane.
    #[inline(always)]
    pub fn all(value: f32) -> Lanes {
        // Keeps the compiler from vectorising a loop over rows across the rows, with slow shuffles.
        std::hint::black_box(());
        Lanes([value; LANES])
    }

    /// 1 in `lane`, and 0 in the others.
    pub fn only(lane: usize) -> Lanes {
        Lanes(from_fn(|other| f32::from(other == lane)))
    }

    /// `change` applied to each lane.
    #[inline(always)]
    pub fn map(mut self, change: impl Fn(f32) -> f32) -> Lanes {
        for lane in &mut self.0 {
            *lane = change(*lane);
        }
        self
    }

    /// The lanes, with `instead` in those whose number is `masked`.
    #[inline(always)]
    pub fn unless(self, masked: impl Fn(usize) -> bool, instead: f32) -> Lanes {
        Lanes(from_fn(|lane| if masked(lane) { instead } else { self.0[lane] }))
    }

    #[inline(always)]
    fn zip(mut self, other: Lanes, join: impl Fn(f32, f32) -> f32) -> Lanes {
        for lane in 0..LANES {
            self.0[lane] = join(self.0[lane], other.0[lane]);
        }
        self
    }

    #[inline(always)]
    fn fold(self, join: impl Fn(f32, f32) -> f32) -> f32 {
        let half: [f32; 8] = from_fn(|lane| join(self.0[lane], self.0[lane + 8]));
        let quarter: [f32; 4] = from_fn(|lane| join(half[lane], half[lane + 4]));
        join(join(quarter[0], quarter[2]), join(quarter[1], quarter[3]))
    }

    /// The sum of the lanes.
    #[inline(always)]
    pub fn sum(self) -> f32 {
        self.fold(|a, b| a + b)
    }

    /// The greatest lane's value.
    #[inline(always)]
    pub fn greatest(self) -> f32 {
        self.fold(|a, b| if a > b { a } else { b })
    }

    /// The first of the greatest lanes.
    #[inline(always)]
    pub fn best(self) -> usize {
        let (greatest, mut lanes) = (self.greatest(), 0_u32);
        for lane in 0..LANES {
            lanes |= u32::from(self.0[lane] == greatest) << lane;
        }
        lanes.trailing_zeros() as usize % LANES
    }

    /// Each lane, raised to `floor` if it is less.
    #[inline(always)]
    pub fn at_least(self, floor: f32) -> Lanes {
        self.map(|value| if value > floor { value } else { floor })
    }

    /// The lanes, scaled to sum to 1. Zeros stay zeros.
    #[inline(always)]
    pub fn shares(self) -> Lanes {
        self * (1.0 / (self.sum() + 1e-20))
    }

    /// Natural logarithms, to about 0.001. Zero and below count as 10^-12.
    #[inline(always)]
    pub fn ln(self) -> Lanes {
        self.at_least(1e-12).map(|value| {
            let exponent = (value.to_bits() as i32 >> 23) - 127;
            let x = f32::from_bits(value.to_bits() & 0x007f_ffff | 0x3f80_0000) - 1.0;
            exponent as f32 * std::f32::consts::LN_2 + x * (0.986_2 + x * (-0.406_9 + x * 0.113_85))
        })
    }

    /// Scores on a logarithmic scale, turned into probabilities.
    #[inline(always)]
    pub fn softmax(self) -> Lanes {
        (self - Lanes::all(self.greatest())).map(decay).shares()
    }
}

/// The exponential of a number of 0 or less, to about 0.002. It never becomes subnormal, which is slow.
#[inline(always)]
fn decay(gap: f32) -> f32 {
    let x = (if gap > -24.0 { gap } else { -24.0 }) / 16.0;
    let root = 1.0 / (1.0 - x * (1.0 - x * (0.5 - x / 6.0)));
    let fourth = (root * root) * (root * root);
    (fourth * fourth) * (fourth * fourth)
}

macro_rules! lanewise {
    ($($name:ident $method:ident $operator:tt),*) => {$(
        impl $name for Lanes {
            type Output = Lanes;
            #[inline(always)]
            fn $method(self, other: Lanes) -> Lanes {
                self.zip(other, |a, b| a $operator b)
            }
        }
    )*};
}
lanewise!(Add add +, Sub sub -, Mul mul *, Div div /);

impl Mul<f32> for Lanes {
    type Output = Lanes;
    #[inline(always)]
    fn mul(self, factor: f32) -> Lanes {
        self * Lanes::all(factor)
    }
}

impl AddAssign for Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Lanes) {
        *self = *self + other;
    }
}

/// The sum of `rows`, lane by lane and in order.
#[inline(always)]
pub fn total(rows: impl IntoIterator<Item = Lanes>) -> Lanes {
    let mut sum = Lanes::default();
    for row in rows {
        sum += row;
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_polynomials_are_near_the_real_functions() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let scores = Lanes(from_fn(|_| random.f32() * 40.0 - 20.0));
            let exponentials = scores.map(f32::exp);
            let errors = [exponentials.ln() - scores, scores.softmax() - exponentials.shares()];
            assert!(errors.iter().all(|errors| errors.map(f32::abs).greatest() < 0.002), "{errors:?}");
            assert_eq!(scores.0[scores.best()], scores.0.into_iter().fold(f32::MIN, f32::max));
        }
    }
}
