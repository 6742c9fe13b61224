//! Short vectors of a fixed length, in a shape that compiles to vector instructions.
//!
//! Every operation is a fixed sequence of IEEE sums, products and quotients, so its result is the
//! same on any CPU. That is why the logarithm and the exponential are polynomials of our own.

use std::array::from_fn;
use std::ops::{Add, AddAssign, Div, Mul, Sub};

/// `N` numbers, such as one for each topic or a word's coordinates. `N` is a multiple of 16.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(64))]
pub struct Lanes<const N: usize>(pub [f32; N]);

impl<const N: usize> Default for Lanes<N> {
    #[inline(always)]
    fn default() -> Self {
        Lanes([0.0; N])
    }
}

impl<const N: usize> Lanes<N> {
    /// `value` in every lane.
    #[inline(always)]
    pub fn all(value: f32) -> Self {
        // Keeps the compiler from vectorising a loop over rows across the rows, with slow shuffles.
        std::hint::black_box(());
        Lanes([value; N])
    }

    /// 1 in `lane`, and 0 in the others.
    pub fn only(lane: usize) -> Self {
        Lanes(from_fn(|other| f32::from(other == lane)))
    }

    /// `change` applied to each lane.
    #[inline(always)]
    pub fn map(mut self, change: impl Fn(f32) -> f32) -> Self {
        for lane in &mut self.0 {
            *lane = change(*lane);
        }
        self
    }

    /// The lanes, with `instead` in those whose number is `masked`.
    #[inline(always)]
    pub fn unless(mut self, masked: impl Fn(usize) -> bool, instead: f32) -> Self {
        for lane in 0..N {
            self.0[lane] = if masked(lane) { instead } else { self.0[lane] };
        }
        self
    }

    #[inline(always)]
    fn zip(mut self, other: Self, join: impl Fn(f32, f32) -> f32) -> Self {
        for lane in 0..N {
            self.0[lane] = join(self.0[lane], other.0[lane]);
        }
        self
    }

    #[inline(always)]
    fn fold(self, join: impl Fn(f32, f32) -> f32) -> f32 {
        let mut all = Lanes::<16>(from_fn(|lane| self.0[lane]));
        for &chunk in &self.0.as_chunks().0[1..] {
            all = all.zip(Lanes(chunk), &join);
        }
        let half: [f32; 8] = from_fn(|lane| join(all.0[lane], all.0[lane + 8]));
        let quarter: [f32; 4] = from_fn(|lane| join(half[lane], half[lane + 4]));
        join(join(quarter[0], quarter[2]), join(quarter[1], quarter[3]))
    }

    /// The sum of the lanes.
    #[inline(always)]
    pub fn sum(self) -> f32 {
        self.fold(|a, b| a + b)
    }

    /// The dot product.
    #[inline(always)]
    pub fn dot(self, other: Self) -> f32 {
        (self * other).sum()
    }

    /// The vector at length 1. Zeros stay zeros.
    #[inline(always)]
    pub fn unit(self) -> Self {
        self * (1.0 / (self.dot(self).sqrt() + 1e-12))
    }

    /// The greatest lane's value.
    #[inline(always)]
    pub fn greatest(self) -> f32 {
        self.fold(|a, b| if a > b { a } else { b })
    }

    /// The numbers of the lanes, of at most 32, whose values pass a test.
    #[inline(always)]
    pub fn lanes_where(self, test: impl Fn(f32) -> bool) -> impl Iterator<Item = usize> {
        let mut lanes = 0_u32;
        for lane in 0..N {
            lanes |= u32::from(test(self.0[lane])) << lane;
        }
        std::iter::from_fn(move || {
            let first = lanes.trailing_zeros() as usize;
            lanes &= lanes.wrapping_sub(1);
            if first < N { Some(first) } else { None }
        })
    }

    /// The first of the greatest of at most 32 lanes.
    #[inline(always)]
    pub fn best(self) -> usize {
        let greatest = self.greatest();
        self.lanes_where(|value| value == greatest).next().unwrap_or(0)
    }

    /// Each lane, raised to `floor` if it is less.
    #[inline(always)]
    pub fn at_least(self, floor: f32) -> Self {
        self.map(|value| if value > floor { value } else { floor })
    }

    /// The lanes, scaled to sum to 1. Zeros stay zeros.
    #[inline(always)]
    pub fn shares(self) -> Self {
        self * (1.0 / (self.sum() + 1e-20))
    }

    /// Natural logarithms, to about 0.001. Zero and below count as 10^-12.
    #[inline(always)]
    pub fn ln(self) -> Self {
        self.at_least(1e-12).map(|value| {
            let exponent = (value.to_bits() as i32 >> 23) - 127;
            let x = f32::from_bits(value.to_bits() & 0x007f_ffff | 0x3f80_0000) - 1.0;
            exponent as f32 * std::f32::consts::LN_2 + x * (0.986_2 + x * (-0.406_9 + x * 0.113_85))
        })
    }

    /// Scores on a logarithmic scale, turned into probabilities.
    #[inline(always)]
    pub fn softmax(self) -> Self {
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
        impl<const N: usize> $name for Lanes<N> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, |a, b| a $operator b)
            }
        }
    )*};
}
lanewise!(Add add +, Sub sub -, Mul mul *, Div div /);

impl<const N: usize> Mul<f32> for Lanes<N> {
    type Output = Self;
    #[inline(always)]
    fn mul(self, factor: f32) -> Self {
        self * Lanes::all(factor)
    }
}

impl<const N: usize> AddAssign for Lanes<N> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// The sum of `rows`, lane by lane and in order.
#[inline(always)]
pub fn total<const N: usize>(rows: impl IntoIterator<Item = Lanes<N>>) -> Lanes<N> {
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
            let scores = Lanes::<32>(from_fn(|_| random.f32() * 40.0 - 20.0));
            let exponentials = scores.map(f32::exp);
            let errors = [exponentials.ln() - scores, scores.softmax() - exponentials.shares()];
            assert!(errors.iter().all(|errors| errors.map(f32::abs).greatest() < 0.002), "{errors:?}");
            assert_eq!(scores.0[scores.best()], scores.0.into_iter().fold(f32::MIN, f32::max));
        }
    }
}
