//! What in a post speaks about the target's sense. Fitting and labelling both read posts through this.

use std::sync::LazyLock;

use crate::graph::Context;
use crate::text::{Token, Word};

/// Words further than this from the target are not read.
const REACH: usize = 60;
/// A word's weight falls with this power of its distance from the target.
const FADING: f32 = 0.3;
/// The distance of every word in a post that does not spell the target out.
const UNPLACED: usize = 6;

static CLOSENESS: LazyLock<Vec<f32>> =
    LazyLock::new(|| (0..=REACH).map(|distance| libm::powf(distance.max(1) as f32, -FADING)).collect());

/// How a token bears on the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It is a context word.
    Context,
    /// It stands just before the target, and may be a stop word.
    Before,
    /// It stands just after the target, and may be a stop word.
    After,
    /// It is the target, with a capital that neither a sentence's start nor a headline explains.
    Capital,
    /// It is the target, without a capital.
    Small,
    /// It is the target, and opens a post or a clause.
    Opens,
    /// It is the target, and closes a post or a clause.
    Closes,
}

impl Role {
    /// The number of roles.
    pub const COUNT: usize = 7;

    /// What stands for `word` in this role.
    #[inline]
    pub fn key(self, word: Word) -> Word {
        Word(word.0.rotate_left(13 * self as u32))
    }
}

/// The position, role and weight of something in a post that speaks about the sense.
pub type Cue = (usize, Role, f32);

/// The cues in and beside the target's first occurrence. A post that does not spell the target out has none.
#[derive(Clone, Copy, Default)]
pub struct Slot {
    /// What is on its left, and on its right.
    pub sides: [Option<Cue>; 2],
    /// Its letter case, where that says something.
    pub case: Option<Cue>,
}

/// A post's context words in order, and the target's slot.
///
/// Without `clauses`, the slot is read as senses of format 1 expect: across punctuation, and with every capital.
#[inline(always)]
pub fn cues(context: Context<'_>, clauses: bool) -> (impl Iterator<Item = Cue>, Slot) {
    let (tokens, closeness) = (context.tokens, &CLOSENESS[..]);
    let (span, start, mut kept) = if tokens.len() < 64 { short_masks(tokens) } else { long_masks(tokens) };
    let (first, last) = span.unwrap_or((0, REACH));
    let positions = std::iter::from_fn(move || {
        if kept == 0 {
            return None;
        }
        let position = start + kept.trailing_zeros() as usize;
        kept &= kept - 1;
        Some(position)
    });
    let words = positions.map(move |position| {
        let distance =
            span.map_or(UNPLACED, |_| first.saturating_sub(position) + position.saturating_sub(last));
        (position, Role::Context, closeness[distance])
    });
    (words, span.map_or(Slot::default(), |_| slot(tokens, first, last, clauses)))
}

#[inline(always)]
fn slot(tokens: &[Token], first: usize, last: usize, clauses: bool) -> Slot {
    let follows = |at: usize| at > 0 && at < tokens.len() && !(clauses && tokens[at].is(Token::BREAK));
    let side = |joined: bool, neighbour: (usize, Role), edge: Role| {
        let (position, role) = if joined { neighbour } else { (first, edge) };
        (joined || clauses).then_some((position, role, 1.0))
    };
    let sides = [
        side(follows(first), (first.wrapping_sub(1), Role::Before), Role::Opens),
        side(follows(last + 1), (last + 1, Role::After), Role::Closes),
    ];
    let case = if !tokens[first].is(Token::CAPITAL) {
        Some((first, Role::Small, 1.0))
    } else if !clauses || (follows(first) && !is_headline(tokens, first)) {
        Some((first, Role::Capital, 1.0))
    } else {
        None
    };
    Slot { sides, case }
}

/// Whether most of the context words near the token at `target` have capitals.
#[inline(always)]
fn is_headline(tokens: &[Token], target: usize) -> bool {
    let (mut words, mut capitals) = (0, 0);
    for token in &tokens[target.saturating_sub(16)..tokens.len().min(target + 16)] {
        let flags = token.0 & (Token::KEPT | Token::BREAK | Token::CAPITAL);
        words += u32::from(flags & !Token::CAPITAL == Token::KEPT);
        capitals += u32::from(flags == Token::KEPT | Token::CAPITAL);
    }
    // One capital may belong to the name that the target is part of.
    capitals > 1 && 4 * capitals > 3 * words
}

/// Whether the target has a capital, and so has a context word directly before it, as in *Harrison Ford*.
pub fn ends_a_name(tokens: &[Token]) -> bool {
    let Some((first @ 1.., _)) = target_span(tokens) else { return false };
    let (before, target) = (tokens[first - 1], tokens[first]);
    before.kept() && before.is(Token::CAPITAL) && target.is(Token::CAPITAL) && !target.is(Token::BREAK)
}

/// The first and last token of the target's first occurrence.
pub fn target_span(tokens: &[Token]) -> Option<(usize, usize)> {
    let is_target = |token: &Token| token.is(Token::TARGET);
    let first = tokens.iter().position(is_target)?;
    Some((first, first + tokens[first + 1..].iter().take_while(|token| is_target(token)).count()))
}

/// The first and last token of the target's first occurrence, where the words within reach start, and
/// a bit for each of those that is kept. Walking the bits saves a mispredicted branch at every other token.
type Masks = (Option<(usize, usize)>, usize, u128);

#[inline(always)]
fn short_masks(tokens: &[Token]) -> Masks {
    let (mut kept, mut target) = (0_u64, 0_u64);
    for (position, token) in tokens.iter().enumerate() {
        kept |= u64::from(token.kept()) << position;
        target |= u64::from(token.is(Token::TARGET)) << position;
    }
    if target == 0 {
        return (None, 0, kept.into());
    }
    let first = target.trailing_zeros() as usize;
    let last = first + (target >> first).trailing_ones() as usize - 1;
    let start = first.saturating_sub(REACH);
    let within_reach = u64::MAX >> 63_usize.saturating_sub(last + REACH);
    (Some((first, last)), start, ((kept & within_reach) >> start).into())
}

fn long_masks(tokens: &[Token]) -> Masks {
    let span = target_span(tokens);
    let (first, last) = span.unwrap_or((0, REACH));
    let start = first.saturating_sub(REACH);
    let window = &tokens[start..tokens.len().min(last + REACH + 1).min(start + u128::BITS as usize)];
    (span, start, window.iter().rev().fold(0, |kept, token| kept << 1 | u128::from(token.kept())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_posts_get_the_masks_of_the_general_way() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let (odds, length) = (random.u8(2..60), random.usize(..64));
            let flags =
                |_| Token(if random.u8(..odds) == 0 { Token::TARGET } else { Token::KEPT * random.u32(..2) });
            let tokens: Vec<Token> = (0..length).map(flags).collect();
            assert_eq!(short_masks(&tokens), long_masks(&tokens), "{tokens:?}");
        }
    }
}
