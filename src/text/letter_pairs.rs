//! How the first release read unspaced scripts and Korean. Its saved models know only these tokens.

use super::folding::fold;
use super::letters::{Class, character_length, class};
use super::lexeme::{Kind, Lexeme};

/// Chinese characters that are grammar, and so form no context word with a neighbour.
#[rustfmt::skip]
fn is_particle(character: &str) -> bool {
    matches!(
        character,
        "的" | "了" | "是" | "在" | "我" | "你" | "他" | "她" | "它" | "们" | "們" | "这" | "這" | "那"
            | "也" | "就" | "很" | "吗" | "嗎" | "呢" | "吧" | "啊" | "呀" | "啦" | "哦" | "么" | "麼" | "个"
    )
}

/// Splits the unspaced characters at the start of `text`, and returns their length in bytes. For
/// ABC it emits A, AB, B, BC and C.
///
/// A target of any length is then a run of consecutive tokens. The pairs are the context words.
pub fn split<'a>(text: &'a str, emit: &mut impl FnMut(Lexeme<'a>)) -> usize {
    let (mut start, mut end, mut paired_before) = (0, character_length(text), false);
    loop {
        let character = &text[start..end];
        let goes_on = text[end..]
            .starts_with(|next| matches!(class(next), Class::Han | Class::Hangul | Class::SoutheastAsian));
        let next_end = if goes_on { end + character_length(&text[end..]) } else { end };
        let paired = goes_on && !is_particle(character) && !is_particle(&text[end..next_end]);
        let alone = !(paired || paired_before || is_particle(character));
        emit(Lexeme::new(if alone { Kind::Word } else { Kind::Character }, character));
        if !goes_on {
            return end;
        }
        if paired {
            emit(Lexeme::new(Kind::Word, &text[start..next_end]));
        }
        (start, end, paired_before) = (end, next_end, paired);
    }
}

/// What a sense's word is compared by, so that it is recognised whichever release found it: its
/// folded spelling, or in these scripts its letter pairs.
pub fn comparable_parts(word: &str) -> Vec<String> {
    let mut parts = Vec::new();
    if word.starts_with(|first| matches!(class(first), Class::Han | Class::Hangul | Class::SoutheastAsian)) {
        split(word, &mut |pair| {
            if pair.kind == Kind::Word {
                parts.push(pair.stem.to_owned());
            }
        });
    }
    if parts.is_empty() {
        parts.push(word.to_owned());
    }
    parts.iter_mut().for_each(fold);
    parts
}
