//! What in a post speaks about the target's sense. Fitting and labelling both read posts through this.

use std::sync::LazyLock;

use crate::graph::Context;
use crate::text::{Token, Word};

/// Words further than this from the target are not read.
const REACH: usize = 64;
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
}

impl Role {
    /// What stands for `word` in this role.
    #[inline]
    pub fn key(self, word: Word) -> Word {
        Word(word.0.rotate_left(21 * self as u32))
    }
}

/// Calls `read` with the position, role and weight of each cue in a post. Context words come in order.
#[inline(always)]
pub fn each_cue(context: Context<'_>, mut read: impl FnMut(usize, Role, f32)) {
    let (tokens, closeness) = (context.tokens, &CLOSENESS[..]);
    let Some(first) = tokens.iter().position(|token| token.is(Token::TARGET)) else {
        let kept = tokens.iter().take(2 * REACH).enumerate().filter(|(_, token)| token.kept());
        return kept.for_each(|(position, _)| read(position, Role::Context, closeness[UNPLACED]));
    };
    let last = first + tokens[first + 1..].iter().take_while(|token| token.is(Token::TARGET)).count();
    for position in first.saturating_sub(REACH)..tokens.len().min(last + REACH + 1) {
        if tokens[position].kept() {
            let distance = first.saturating_sub(position) + position.saturating_sub(last);
            read(position, Role::Context, closeness[distance]);
        }
    }
    if first > 0 {
        read(first - 1, Role::Before, 1.0);
    }
    if last + 1 < tokens.len() {
        read(last + 1, Role::After, 1.0);
    }
}
