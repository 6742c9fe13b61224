//! The tokeniser's first step: cutting text into pieces by its ASCII bytes alone.
//!
//! Every byte outside ASCII counts as a letter here, so no script or emoji leaves the fast path;
//! [`super::lexeme`] looks closer, once for each distinct piece. No piece spans white space, so a
//! block of 64 bytes that ends at a space carries nothing over to the next.

mod masks;
mod plain;

use std::ops::Range;

use masks::Kernel;
use multiversion::multiversion;

use super::Token;
use super::memo::{Key, Memo};

/// The bytes that a kernel reads at once.
const BLOCK: usize = 64;

/// What a piece is, as far as its ASCII bytes tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PieceKind {
    /// Letters, digits and anything outside ASCII, with `#` before them and single `'.@&` between them.
    Letters,
    /// A web address.
    Link,
    /// `@name`.
    Mention,
    /// A run of punctuation, or a face such as `:-D`.
    Marks,
}

/// A piece of a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    /// Its key in the cache.
    pub key: Key,
    /// Where it starts in the text.
    pub start: usize,
    /// Where it ends.
    pub end: usize,
    /// [`Token::CAPITAL`] if its first letter is a capital and the key ignores that.
    /// [`Token::BREAK`] if it is letters that start the text, or that follow a link, a mention or
    /// any punctuation but a hyphen between letters.
    pub flags: u32,
    /// What it is.
    pub sort: PieceKind,
}

impl Piece {
    /// The piece at this range. `key_of` hashes its bytes, with the given bits set in the first.
    ///
    /// `ALL` is for the tagger, which reads every piece and tells words apart by their case. All
    /// links share one key, as do all mentions.
    #[inline(always)]
    fn new<const ALL: bool>(
        sort: PieceKind,
        range: Range<usize>,
        first_byte: u8,
        after_break: bool,
        key_of: impl FnOnce(u8) -> Key,
    ) -> Piece {
        let key = match sort {
            PieceKind::Link => Key::LINK,
            PieceKind::Mention => Key::MENTION,
            _ => key_of(if ALL { 0 } else { Key::ANY_CASE }),
        };
        let capital = if ALL { 0 } else { CAPITALS[usize::from(first_byte)] };
        let flags = capital | (u32::from(after_break) * Token::BREAK);
        Piece { key, start: range.start, end: range.end, flags, sort }
    }
}

/// [`Token::CAPITAL`] for each byte that is one. A look-up is shorter than the comparison.
static CAPITALS: [u32; 256] = {
    let (mut flags, mut byte) = ([0; 256], b'A');
    while byte <= b'Z' {
        flags[byte as usize] = Token::CAPITAL;
        byte += 1;
    }
    flags
};

/// A block, and room to read past its last byte.
#[repr(align(64))]
struct Window([u8; 2 * BLOCK]);

/// Cuts texts into pieces with the best kernel that this processor has.
pub struct Cutter {
    kernel: Kernel,
    window: Window,
    /// The first `count` are the last text's pieces. The rest is spare, so that a block's pieces
    /// need no checks for room.
    room: Vec<Piece>,
    count: usize,
}

impl Default for Cutter {
    fn default() -> Self {
        Cutter::new(masks::kernels().next().expect("the portable kernel runs anywhere"))
    }
}

impl Cutter {
    fn new(kernel: Kernel) -> Cutter {
        Cutter { kernel, window: Window([0; 2 * BLOCK]), room: Vec::new(), count: 0 }
    }

    /// Finds the pieces of a text: all of them, or only [`PieceKind::Letters`]. Returns false only if the
    /// text has none of the signs of markup.
    ///
    /// A rare word's slot in `memo` is not in the processor's cache. Prefetching every slot here
    /// lets those waits overlap.
    #[inline]
    pub fn cut<const ALL: bool>(&mut self, text: &[u8], memo: &Memo) -> bool {
        cut_blocks::<ALL>(self, text, memo)
    }

    /// The pieces of the last text, in order.
    #[inline]
    pub fn pieces(&self) -> &[Piece] {
        &self.room[..self.count]
    }

    /// Makes room for as many more pieces as a block can have.
    #[inline(always)]
    fn reserve(&mut self) {
        if self.room.len() < self.count + BLOCK {
            let blank = Piece { key: Key::LINK, start: 0, end: 0, flags: 0, sort: PieceKind::Link };
            self.room.resize(self.count + BLOCK, blank);
        }
    }

    /// Adds the pieces of a range a byte at a time. Takes and returns whether a break is pending.
    #[inline(never)]
    fn cut_slowly<const ALL: bool>(&mut self, text: &[u8], range: Range<usize>, mut broken: bool) -> bool {
        for (sort, range) in plain::cut(text, range) {
            let (is_letters, bytes) = (sort == PieceKind::Letters, &text[range.clone()]);
            if ALL || is_letters {
                let key_of = |bits| Key::of_piece(bytes, bits);
                self.reserve();
                self.room[self.count] =
                    Piece::new::<ALL>(sort, range.clone(), bytes[0], is_letters && broken, key_of);
                self.count += 1;
            }
            broken = !is_letters && (broken || !plain::is_hyphen(text, range.start));
        }
        broken
    }
}

#[multiversion(targets("x86_64+bmi1+bmi2+lzcnt+popcnt"))]
fn cut_blocks<const ALL: bool>(cutter: &mut Cutter, text: &[u8], memo: &Memo) -> bool {
    let (mut at, mut broken, mut may_have_markup) = (0, true, false);
    cutter.count = 0;
    while at < text.len() {
        let masks = (cutter.kernel)(&text[at..], cutter.window.0.first_chunk_mut().expect("it is wider"));
        let length = BLOCK - masks.space.leading_zeros() as usize;
        if length == 0 || masks.has_path {
            let end = at + if length == 0 { plain::unspaced_length(&text[at..]) } else { length };
            broken = cutter.cut_slowly::<ALL>(text, at..end, broken);
            (at, may_have_markup) = (end, true);
            continue;
        }
        may_have_markup |= masks.may_have_markup;
        let whole = u64::MAX >> (BLOCK - length);
        // The addition carries a bit from any break in a gap up to the first letter after that gap.
        let gaps = !(masks.letters & whole);
        let breaks = gaps & whole & !(masks.space | masks.hyphen);
        let (carried, overflows) = gaps.overflowing_add(breaks | u64::from(broken));
        let after_break = carried & !gaps;
        broken = overflows;

        let marks = !(masks.space | masks.letters | masks.link | masks.mention);
        let sorts =
            if ALL { [masks.letters, masks.link, masks.mention, marks] } else { [masks.letters, 0, 0, 0] };
        let mut firsts = sorts.iter().fold(0, |firsts, sort| firsts | sort & !(sort << 1)) & whole;
        let mut lasts = sorts.iter().fold(0, |lasts, sort| lasts | sort & !(sort >> 1));
        cutter.reserve();
        let (count, window) = (firsts.count_ones() as usize, &cutter.window.0);
        for piece in &mut cutter.room[cutter.count..cutter.count + count] {
            let (first, last) = (firsts.trailing_zeros() as usize, lasts.trailing_zeros() as usize);
            let number = ((sorts[1] | sorts[3]) >> first & 1) + 2 * ((sorts[2] | sorts[3]) >> first & 1);
            let sort =
                [PieceKind::Letters, PieceKind::Link, PieceKind::Mention, PieceKind::Marks][number as usize];
            let (range, after_break) = (at + first..at + last + 1, after_break >> first & 1 != 0);
            let padded = window[first..].first_chunk().expect("it is wider");
            let key_of = |bits| Key::of_padded(padded, last - first, bits);
            *piece = Piece::new::<ALL>(sort, range, padded[0], after_break, key_of);
            memo.prefetch(piece.key);
            firsts &= firsts - 1;
            lasts &= lasts - 1;
        }
        cutter.count += count;
        at += length;
    }
    may_have_markup
}

/// The pieces of a text, found a byte at a time: what [`Cutter::cut`] must agree with.
pub fn cut_plainly(text: &str) -> impl Iterator<Item = (PieceKind, &str)> {
    plain::cut(text.as_bytes(), 0..text.len()).map(|(sort, piece)| (sort, &text[piece]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::markup;
    use crate::text::tests::random_text;

    #[test]
    fn every_kernel_cuts_as_the_plain_loop_does() {
        let (mut random, memo) = (fastrand::Rng::with_seed(1), Memo::default());
        for _ in 0..20_000 {
            let text = random_text(&mut random);
            let [mut all, mut letters] = [Cutter::default(), Cutter::default()];
            all.cut_slowly::<true>(text.as_bytes(), 0..text.len(), true);
            letters.cut_slowly::<false>(text.as_bytes(), 0..text.len(), true);
            let is_clean = markup::starts_as_bytes(&text) || markup::clean(&text) == text;
            for mut cutter in masks::kernels().map(Cutter::new) {
                cutter.cut::<true>(text.as_bytes(), &memo);
                assert_eq!(cutter.pieces(), all.pieces(), "{text:?}");
                let may_have_markup = cutter.cut::<false>(text.as_bytes(), &memo);
                assert_eq!(cutter.pieces(), letters.pieces(), "{text:?}");
                assert!(may_have_markup || is_clean, "{text:?}");
            }
        }
    }
}
