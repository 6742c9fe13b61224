//! The ordinary spellings of a word that count as one.
//!
//! Only what a script's writers treat as optional is folded. Latin accents stay, as they tell words
//! apart: `año` is not `ano`.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::{decompose_canonical, is_combining_mark};

/// Folds a word that is in Unicode's normal form and in lower case.
#[inline]
pub fn fold(word: &mut String) {
    if !word.is_ascii() && word.chars().any(is_foldable) {
        *word = folded(word);
    }
}

/// Whether [`folded`] may change this character. It spares most words a copy.
#[inline]
pub fn is_foldable(letter: char) -> bool {
    match letter {
        'а'..='я' | '\u{627}'..='\u{628}' | '\u{62a}'..='\u{648}' | '\u{64a}' => false,
        'ı' | 'ș' | 'ț' | '\u{300}'..='\u{6ff}' | '\u{e4d}' | '\u{ecd}' | '\u{1f00}'..='\u{1fff}' => true,
        _ => false,
    }
}

fn folded(word: &str) -> String {
    let mut folded = String::with_capacity(word.len());
    for letter in word.chars() {
        match (folded.chars().next_back(), letter) {
            // Greek accents, and the marks of stress in Cyrillic.
            (Some('\u{370}'..='\u{4ff}'), '\u{300}'..='\u{36f}') => {}
            // Hebrew points, and Arabic vowel marks.
            (Some(_), '\u{591}'..='\u{5c7}' | '\u{610}'..='\u{6ed}') if is_combining_mark(letter) => {}
            // NFKC takes the vowel "am" of Thai and Lao apart, though nobody writes it so.
            (Some(ring @ ('\u{e4d}' | '\u{ecd}')), '\u{e32}' | '\u{eb2}') => {
                folded.pop();
                folded.push(if ring == '\u{e4d}' { '\u{e33}' } else { '\u{eb3}' });
            }
            _ => folded.push(plain_letter(letter)),
        }
    }
    folded
}

fn plain_letter(letter: char) -> char {
    let digit = |zero: char| char::from(b'0' + (u32::from(letter) - u32::from(zero)) as u8);
    match letter {
        // The capital of both is I.
        'ı' => 'i',
        // Romanian is written with a comma or a cedilla.
        'ș' => 'ş',
        'ț' => 'ţ',
        'ё' | 'ѐ' => 'е',
        'ѝ' => 'и',
        // Alef with madda, hamza or wasla.
        '\u{622}' | '\u{623}' | '\u{625}' | '\u{671}' => '\u{627}',
        // Yeh without dots, and Persian yeh.
        '\u{649}' | '\u{6cc}' => '\u{64a}',
        // Persian kaf.
        '\u{6a9}' => '\u{643}',
        // Teh marbuta, and Persian heh with yeh above.
        '\u{629}' | '\u{6c0}' => '\u{647}',
        '\u{660}'..='\u{669}' => digit('\u{660}'),
        '\u{6f0}'..='\u{6f9}' => digit('\u{6f0}'),
        '\u{386}'..='\u{3ce}' | '\u{1f00}'..='\u{1fff}' => base_letter(letter),
        _ => letter,
    }
}

fn base_letter(letter: char) -> char {
    let mut base = None;
    decompose_canonical(letter, |part| base = base.or(Some(part)));
    base.unwrap_or(letter)
}

/// The letters and digits of a spelling, without accents. Spellings that share them may be the same
/// word (`café`, `cafe`; `covid-19`, `covid19`) or not (`año`, `ano`), so this is only for advice.
pub fn bare_letters(spelling: &str) -> String {
    let is_accent = |letter| matches!(letter, '\u{300}'..='\u{36f}');
    let is_kept =
        |letter: char| !is_accent(letter) && (letter.is_alphanumeric() || is_combining_mark(letter));
    let without_stroke = |letter| match letter {
        'ł' => 'l',
        'ø' => 'o',
        'đ' => 'd',
        _ => letter,
    };
    spelling.nfd().filter(|&letter| is_kept(letter)).map(without_stroke).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shortcut_skips_nothing_that_folds() {
        for letter in ('\0'..='\u{ffff}').filter(|&letter| !is_foldable(letter)) {
            let word = format!("я{letter}\u{e32}");
            assert_eq!(folded(&word), word);
        }
    }
}
