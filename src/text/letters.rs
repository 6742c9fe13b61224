//! What each character is to the tokeniser, and the normal spelling of a word.

use caseless::Caseless;
use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategory, UnicodeEmoji, UnicodeGeneralCategory};

/// A character's part in a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// A letter of a script that puts spaces between words, a digit or `_`.
    Letter,
    /// A combining mark, or an invisible character that does not end a word.
    Mark,
    /// An apostrophe, `.`, `@` or `&`, which may stand inside a word.
    Joiner,
    /// A Chinese character, which Japanese uses too.
    Han,
    /// A letter of Thai, Lao, Khmer or Myanmar, which put no spaces between words.
    SoutheastAsian,
    /// A Korean syllable.
    Hangul,
    /// Japanese grammar, for the most part.
    Hiragana,
    /// Japanese loanwords and names.
    Katakana,
    /// The start of an emoji.
    Emoji,
    /// Anything else.
    Other,
}

/// The class of a character. The commonest scripts are settled without a search of Unicode's tables.
#[inline]
pub fn class(letter: char) -> Class {
    match letter {
        'a'..='z' | 'A'..='Z' | '0'..='9' | '_' | 'Ѐ'..='ҁ' | 'à'..='ö' | 'ø'..='ɏ' => Class::Letter,
        '.' | '@' | '&' => Class::Joiner,
        '\u{621}'..='\u{63f}' | '\u{641}'..='\u{64a}' => Class::Letter,
        '\u{e01}'..='\u{e30}' | '\u{e32}' | '\u{e33}' | '\u{e40}'..='\u{e46}' => Class::SoutheastAsian,
        '\u{e31}' | '\u{e34}'..='\u{e3a}' | '\u{e47}'..='\u{e4e}' => Class::Mark,
        _ if is_apostrophe(letter) => Class::Joiner,
        '\0'..='\x7f' | '“' | '”' | '…' | '、' | '。' | '，' | '©' | '®' | '™' | '‼' | '⁉' => {
            Class::Other
        }
        '\u{3041}'..='\u{3096}' | 'ゝ' | 'ゞ' => Class::Hiragana,
        '\u{30a1}'..='\u{30fa}' | 'ー'..='ヾ' | '\u{ff66}'..='\u{ff9f}' => Class::Katakana,
        '\u{3400}'..='\u{4dbf}' | '\u{4e00}'..='\u{9fff}' | '々' => Class::Han,
        '\u{ac00}'..='\u{d7a3}' => Class::Hangul,
        _ => rare_class(letter),
    }
}

fn rare_class(letter: char) -> Class {
    use GeneralCategory::{DecimalNumber, EnclosingMark, NonspacingMark, SpacingMark};
    if is_invisible(letter) {
        return Class::Mark;
    }
    match (letter.general_category(), letter) {
        (NonspacingMark | SpacingMark | EnclosingMark, _) => Class::Mark,
        (DecimalNumber, _) => Class::Letter,
        _ if letter.is_emoji_char() => Class::Emoji,
        _ if !letter.is_alphabetic() => Class::Other,
        (_, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}') => {
            Class::SoutheastAsian
        }
        (_, '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}') => Class::Han,
        _ => Class::Letter,
    }
}

/// The bytes of the leading characters of these classes, with their marks.
#[inline]
pub fn run_length(text: &str, classes: &[Class]) -> usize {
    let is_other = |letter| {
        let class = class(letter);
        class != Class::Mark && !classes.contains(&class)
    };
    text.find(is_other).unwrap_or(text.len())
}

/// The bytes of the first character, with its marks.
#[inline]
pub fn character_length(text: &str) -> usize {
    let first = text.chars().next().map_or(0, char::len_utf8);
    first + run_length(&text[first..], &[])
}

/// Whether people type this for a hyphen.
#[inline]
pub fn is_hyphen(letter: char) -> bool {
    matches!(letter, '-' | '\u{2010}' | '\u{2011}')
}

/// Whether people type this for an apostrophe.
#[inline]
pub fn is_apostrophe(letter: char) -> bool {
    matches!(letter, '\'' | '’' | '‘' | 'ʼ' | '´' | '＇')
}

/// The soft hyphen, Arabic's stretching stroke, joiners, direction marks and variation selectors.
fn is_invisible(letter: char) -> bool {
    matches!(
        letter,
        '\u{ad}' | '\u{640}' | '\u{200c}'..='\u{200f}' | '\u{2060}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}'
    )
}

/// Appends a word in Unicode's normal form: NFKC, case-folded, with straight apostrophes.
pub fn normalise(written: &str, normal: &mut String) {
    let start = normal.len();
    if written.is_ascii() {
        normal.push_str(written);
        return normal[start..].make_ascii_lowercase();
    }
    for letter in written.chars() {
        let Some(folded) = fold_alone(letter) else {
            normal.truncate(start);
            return normalise_by_tables(written, normal);
        };
        normal.push(folded);
    }
}

/// The normal form of a common character that neither decomposes nor joins the one before it.
#[inline]
fn fold_alone(letter: char) -> Option<char> {
    match letter {
        'A'..='Z' | 'À'..='Ö' | 'Ø'..='Þ' | 'А'..='Я' => char::from_u32(u32::from(letter) + 32),
        '\0'..='\x7f' | 'à'..='ÿ' | 'а'..='џ' | 'ぁ'..='ゖ' | 'ァ'..='ー' => Some(letter),
        '\u{4e00}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}' | '\u{1f300}'..='\u{1faff}' => Some(letter),
        '\u{621}'..='\u{63f}' | '\u{641}'..='\u{64a}' => Some(letter),
        '’' => Some('\''),
        _ => None,
    }
}

fn normalise_by_tables(written: &str, normal: &mut String) {
    let visible = written.chars().filter(|&letter| !is_invisible(letter));
    let straight = visible.map(|letter| if is_apostrophe(letter) { '\'' } else { letter });
    for letter in straight.nfkc().default_case_fold().nfkc() {
        match letter {
            // Folding leaves Turkish İ with a second dot, and so apart from the same word in lower case.
            '\u{307}' if normal.ends_with('i') => {}
            // A few ligatures expand to whole phrases, and a word holds no space.
            ' ' => normal.push('_'),
            _ => normal.push(letter),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shortcuts_agree_with_the_tables() {
        for letter in ('\0'..=char::MAX).filter(|&letter| letter != ' ') {
            if let Some(folded) = fold_alone(letter) {
                let mut normal = String::new();
                normalise_by_tables(&letter.to_string(), &mut normal);
                assert_eq!(normal, folded.to_string(), "{letter:?}");
            }
        }
    }
}
