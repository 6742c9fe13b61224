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

/// The first bytes of a piece, and whatever follows a shorter one.
pub type Head = [u8; 16];

/// The head of a piece, the slow way.
#[inline]
pub fn head(piece: &[u8]) -> Head {
    let (mut head, length) = (Head::default(), piece.len().min(size_of::<Head>()));
    head[..length].copy_from_slice(&piece[..length]);
    head
}

/// A block, and room to read a head from its last byte.
#[repr(align(64))]
struct Window([u8; 2 * BLOCK]);

impl Cutter {
    /// Calls `emit` with each piece of a text, in order: all of them, or only [`Sort::Letters`].
    /// Its last argument tells whether a piece of letters follows a break: the start of the text, or
    /// a piece of another sort than a hyphen between letters.
    ///
    /// Returns false only if the text has no markup.
    #[inline(always)]
    pub fn cut<const ALL: bool>(
        &self,
        text: &[u8],
        mut emit: impl FnMut(Sort, Range<usize>, Head, bool),
    ) -> bool {
        let (mut at, mut window) = (0, Window([0; 2 * BLOCK]));
        let (mut broken, mut is_unusual) = (true, false);
        while at < text.len() {
            let masks = (self.kernel)(&text[at..], window.0.first_chunk_mut().expect("it is wider"));
            let length = BLOCK - masks.space.leading_zeros() as usize;
            if length == 0 || masks.is_unusual {
                let end = at + if length == 0 { plain::unspaced_length(&text[at..]) } else { length };
                for (sort, piece) in plain::cut(text, at..end) {
                    let is_letters = sort == Sort::Letters;
                    if ALL || is_letters {
                        emit(sort, piece.clone(), head(&text[piece.clone()]), is_letters && broken);
                    }
                    broken = !is_letters && (broken || !plain::is_hyphen(text, piece.start));
                }
                (at, is_unusual) = (end, true);
                continue;
            }
            let whole = u64::MAX >> (BLOCK - length);
            let marks = !(masks.space | masks.letters | masks.link | masks.mention);
            // Adding a gap's breaks to the gap carries one bit over to the letter that ends it.
            let gaps = !(masks.letters & whole);
            let breaks = gaps & whole & !(masks.space | masks.hyphen);
            let (carried, overflows) = gaps.overflowing_add(breaks | u64::from(broken));
            let after_break = carried & !gaps;
            broken = overflows;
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
                let head = *window.0[first..].first_chunk().expect("it is wider");
                emit(sort, at + first..at + last + 1, head, after_break >> first & 1 != 0);
                firsts &= firsts - 1;
                lasts &= lasts.wrapping_sub(1);
            }
            at += length;
        }
        is_unusual
    }
}

/// The pieces of a text, found a byte at a time: what [`Cutter::cut`] must agree with.
pub fn cut_plainly(text: &str) -> impl Iterator<Item = (Sort, &str)> {
    plain::cut(text.as_bytes(), 0..text.len()).map(|(sort, piece)| (sort, &text[piece]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::markup;
    use crate::text::tests::random_text;

    #[test]
    fn every_kernel_cuts_as_the_plain_loop_does() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let text = random_text(&mut random);
            let expected: Vec<_> = cut_plainly(&text).collect();
            for kernel in masks::kernels() {
                let (cutter, mut all, mut letters) = (Cutter { kernel }, Vec::new(), Vec::new());
                cutter.cut::<false>(text.as_bytes(), |sort, piece, _, _| letters.push((sort, &text[piece])));
                let is_unusual = cutter.cut::<true>(text.as_bytes(), |sort, piece, head, _| {
                    assert!(text[piece.clone()].bytes().zip(head).all(|(byte, copy)| byte == copy));
                    all.push((sort, &text[piece]));
                });
                assert_eq!(all, expected, "{text:?}");
                assert!(
                    is_unusual || markup::starts_as_bytes(&text) || markup::clean(&text) == text,
                    "{text:?}"
                );
                all.retain(|(sort, _)| *sort == Sort::Letters);
                assert_eq!(letters, all, "{text:?}");
            }
        }
    }
}
