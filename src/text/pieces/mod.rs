//! The tokeniser's first step: cutting text into pieces by its ASCII bytes alone.
//!
//! Every byte outside ASCII counts as a letter here, so no script or emoji leaves the fast path;
//! [`super::lexeme`] looks closer, once for each distinct piece. No piece spans white space, so a
//! block of 64 bytes that ends at a space carries nothing over to the next.

mod masks;
mod plain;

use std::ops::Range;

use masks::Kernel;

/// The bytes that a kernel reads at once.
const BLOCK: usize = 64;

/// What a piece is, as far as its ASCII bytes tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    /// Letters, digits and anything outside ASCII, with `#` before them and single `'.@&` between them.
    Letters,
    /// A web address.
    Link,
    /// `@name`.
    Mention,
    /// A run of punctuation, or a face such as `:-D`.
    Marks,
}

/// Cuts texts into pieces with the best kernel that this processor has.
pub struct Cutter {
    kernel: Kernel,
}

impl Default for Cutter {
    fn default() -> Self {
        Cutter { kernel: masks::kernels().next().expect("the portable kernel runs anywhere") }
    }
}

/// Replaces `padded` with the text and a block of spaces, so that wide reads need no care at its end.
#[inline]
pub fn pad(text: &str, padded: &mut Vec<u8>) {
    padded.clear();
    padded.extend_from_slice(text.as_bytes());
    padded.extend_from_slice(&[b' '; BLOCK]);
}

impl Cutter {
    /// Calls `emit` with each piece of a text from [`pad`], in order: all of them, or only [`Sort::Letters`].
    #[inline]
    pub fn cut<const ALL: bool>(&self, padded: &[u8], mut emit: impl FnMut(Sort, Range<usize>)) {
        let mut at = 0;
        while at + BLOCK < padded.len() {
            let masks = (self.kernel)(padded[at..].first_chunk().expect("the text is padded"));
            let length = BLOCK - masks.space.leading_zeros() as usize;
            if length == 0 || masks.has_path {
                let rest = &padded[at + length..];
                let end = at + length + if length == 0 { plain::unspaced_length(rest) } else { 0 };
                plain::cut(padded, at..end, &mut |sort, range| {
                    if ALL || sort == Sort::Letters {
                        emit(sort, range);
                    }
                });
                at = end;
                continue;
            }
            let whole = u64::MAX >> (BLOCK - length);
            let marks = !(masks.space | masks.letters | masks.link | masks.mention);
            let sorts = if ALL {
                [masks.letters, masks.link, masks.mention, marks]
            } else {
                [masks.letters, 0, 0, 0]
            };
            let mut firsts = sorts.iter().fold(0, |firsts, sort| firsts | sort & !(sort << 1)) & whole;
            let mut lasts = sorts.iter().fold(0, |lasts, sort| lasts | sort & !(sort >> 1));
            while firsts != 0 {
                let (first, last) = (firsts.trailing_zeros() as usize, lasts.trailing_zeros() as usize);
                let number = ((sorts[1] | sorts[3]) >> first & 1) + 2 * ((sorts[2] | sorts[3]) >> first & 1);
                let sort = [Sort::Letters, Sort::Link, Sort::Mention, Sort::Marks][number as usize];
                emit(sort, at + first..at + last + 1);
                firsts &= firsts - 1;
                lasts &= lasts.wrapping_sub(1);
            }
            at += length;
        }
    }
}

/// Calls `emit` with each piece of a text, a byte at a time: what [`Cutter::cut`] must agree with.
pub fn cut_plainly<'a>(text: &'a str, mut emit: impl FnMut(Sort, &'a str)) {
    let mut padded = Vec::new();
    pad(text, &mut padded);
    plain::cut(&padded, 0..text.len(), &mut |sort, range| emit(sort, &text[range]));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::tests::random_text;

    #[test]
    fn every_kernel_cuts_as_the_plain_loop_does() {
        let (mut random, mut padded) = (fastrand::Rng::with_seed(1), Vec::new());
        for _ in 0..20_000 {
            let text = random_text(&mut random);
            let mut expected = Vec::new();
            cut_plainly(&text, |sort, piece| expected.push((sort, piece)));
            pad(&text, &mut padded);
            for kernel in masks::kernels() {
                let (mut all, mut letters) = (Vec::new(), Vec::new());
                Cutter { kernel }.cut::<true>(&padded, |sort, range| all.push((sort, &text[range])));
                Cutter { kernel }.cut::<false>(&padded, |sort, range| letters.push((sort, &text[range])));
                assert_eq!(all, expected, "{text:?}");
                all.retain(|(sort, _)| *sort == Sort::Letters);
                assert_eq!(letters, all, "{text:?}");
            }
        }
    }
}
