//! The tokeniser's second step: a piece of text to words, emoji, numbers and the like.
//!
//! The result depends on the piece alone, so the analyzer asks once for each distinct piece.

use unicode_segmentation::UnicodeSegmentation;

use super::letters::{Class, class, is_apostrophe, normalise};
use super::pieces::{Sort, cut_plainly};

/// The most bytes of a word or emoji as written. Anything longer is noise, and counts as a symbol.
const LONGEST_WORD: usize = 256;

/// What a stretch of text is. Only the first three become tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A word.
    Word,
    /// One emoji, with its joined parts.
    Emoji,
    /// A character of unspaced text that a target may match but that is no context word.
    Character,
    /// `@name`.
    Mention,
    /// A web or e-mail address.
    Link,
    /// A number, perhaps with a unit.
    Number,
    /// A face made of letters and punctuation.
    Emoticon,
    /// Punctuation, and everything else.
    Symbol,
}

impl Kind {
    /// Whether a lexeme of this kind is a token.
    #[inline]
    pub fn is_token(self) -> bool {
        matches!(self, Kind::Word | Kind::Emoji | Kind::Character)
    }
}

/// A stretch of text with one meaning to the tokeniser.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lexeme<'a> {
    /// What it is.
    pub kind: Kind,
    /// Its text, without `#` or clitic.
    pub stem: &'a str,
    /// What was cut from its end, such as `'s`.
    pub clitic: &'a str,
    /// Whether it follows `#`.
    pub hashtag: bool,
}

impl<'a> Lexeme<'a> {
    /// A lexeme that is all stem.
    #[inline]
    pub fn new(kind: Kind, stem: &'a str) -> Self {
        let kind = if stem.len() > LONGEST_WORD && kind.is_token() { Kind::Symbol } else { kind };
        Lexeme { kind, stem, clitic: "", hashtag: false }
    }

    /// Whether its first letter is a capital.
    #[inline]
    pub fn capital(&self) -> bool {
        self.kind == Kind::Word && self.stem.starts_with(char::is_uppercase)
    }

    /// Replaces `normal` with its normal spelling. All skin tones of an emoji are one word.
    #[inline]
    pub fn spell(&self, normal: &mut String) {
        normal.clear();
        if self.kind == Kind::Emoji {
            let plain = |part: &char| !matches!(part, '\u{fe0e}' | '\u{fe0f}' | '\u{1f3fb}'..='\u{1f3ff}');
            normal.extend(self.stem.chars().take(1).chain(self.stem.chars().skip(1).filter(plain)));
        } else if !matches!(self.kind, Kind::Link | Kind::Mention) {
            normalise(self.stem, normal);
        }
    }

    /// Its normal spelling. Links and mentions have none.
    pub fn spelling(&self) -> String {
        let mut normal = String::new();
        self.spell(&mut normal);
        normal
    }

    /// Whether it is a word, with this normal spelling, in other than Latin letters.
    pub fn is_foreign(&self, normal: &str) -> bool {
        self.kind == Kind::Word
            && normal.chars().any(|letter| matches!(letter, '\u{370}'..='\u{1dff}' | '\u{1f00}'..))
    }
}

/// Every lexeme of a text, found the plain way.
pub fn lexemes(text: &str) -> Vec<Lexeme<'_>> {
    let mut lexemes = Vec::new();
    cut_plainly(text).for_each(|(sort, piece)| split(sort, piece, &mut |lexeme| lexemes.push(lexeme)));
    lexemes
}

/// Calls `emit` with each lexeme of a piece, in order.
#[inline]
pub fn split<'a>(sort: Sort, piece: &'a str, emit: &mut impl FnMut(Lexeme<'a>)) {
    let kind = match sort {
        Sort::Link => Kind::Link,
        Sort::Mention => Kind::Mention,
        Sort::Marks if is_face(piece) => Kind::Emoticon,
        Sort::Marks => Kind::Symbol,
        Sort::Letters => {
            let word = piece.strip_prefix('#').unwrap_or(piece);
            if !word.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
                return by_class(piece, emit);
            }
            return emit(Lexeme { hashtag: word.len() < piece.len(), ..Lexeme::new(kind_of(word), word) });
        }
    };
    emit(Lexeme::new(kind, piece));
}

/// Splits a piece where the class of its characters changes.
fn by_class<'a>(piece: &'a str, emit: &mut impl FnMut(Lexeme<'a>)) {
    let (mut rest, mut hashtag) = (piece, false);
    while let Some(first) = rest.chars().next() {
        let after = &rest[first.len_utf8()..];
        let mut marked =
            |lexeme: Lexeme<'a>| emit(Lexeme { hashtag: std::mem::take(&mut hashtag), ..lexeme });
        let mut whole = |kind, length| {
            marked(Lexeme::new(kind, &rest[..length]));
            length
        };
        let length = match class(first) {
            Class::Letter => {
                let length = joined_length(rest);
                joined(&rest[..length], &mut marked);
                length
            }
            Class::Unspaced => unspaced(rest, &mut marked),
            Class::Hiragana => whole(Kind::Character, character_length(rest)),
            Class::Katakana if first == 'ー' => whole(Kind::Character, first.len_utf8()),
            Class::Katakana => whole(Kind::Word, run_length(rest, Class::Katakana)),
            Class::Emoji => whole(Kind::Emoji, rest.graphemes(true).next().map_or(rest.len(), str::len)),
            Class::Mark => first.len_utf8(),
            _ if matches!(first, '#' | '＃') && after.starts_with(starts_word) => {
                hashtag = true;
                first.len_utf8()
            }
            _ if matches!(first, '@' | '＠')
                && after.starts_with(|next: char| next.is_ascii_alphanumeric()) =>
            {
                whole(Kind::Mention, first.len_utf8() + joined_length(after))
            }
            _ => whole(Kind::Symbol, first.len_utf8()),
        };
        rest = &rest[length..];
    }
}

fn starts_word(letter: char) -> bool {
    matches!(class(letter), Class::Letter | Class::Unspaced | Class::Hiragana | Class::Katakana)
}

/// The bytes of the leading characters of this class, with their marks.
#[inline]
fn run_length(text: &str, of: Class) -> usize {
    text.find(|letter| ![of, Class::Mark].contains(&class(letter))).unwrap_or(text.len())
}

/// The bytes of the first character, with its marks.
#[inline]
fn character_length(text: &str) -> usize {
    text.char_indices()
        .skip(1)
        .find(|&(_, letter)| class(letter) != Class::Mark)
        .map_or(text.len(), |(at, _)| at)
}

/// The bytes of the leading letters, and of further letters behind single joiners.
fn joined_length(text: &str) -> usize {
    let mut length = run_length(text, Class::Letter);
    loop {
        let mut ahead = text[length..].chars();
        match (ahead.next(), ahead.next()) {
            (Some(joiner), Some(next)) if class(joiner) == Class::Joiner && class(next) == Class::Letter => {
                length += joiner.len_utf8();
                length += run_length(&text[length..], Class::Letter);
            }
            _ => return length,
        }
    }
}

/// Chinese characters that are grammar, and so form no context word with a neighbour.
#[rustfmt::skip]
fn is_particle(character: &str) -> bool {
    matches!(
        character,
        "的" | "了" | "是" | "在" | "我" | "你" | "他" | "她" | "它" | "们" | "們" | "这" | "這" | "那"
            | "也" | "就" | "很" | "吗" | "嗎" | "呢" | "吧" | "啊" | "呀" | "啦" | "哦" | "么" | "麼" | "个"
    )
}

/// Emits each leading unspaced character, with each pair of neighbours between its two, and returns their bytes.
///
/// A target of any length is then a run of consecutive tokens. The pairs are the context words.
fn unspaced<'a>(text: &'a str, emit: &mut impl FnMut(Lexeme<'a>)) -> usize {
    let (mut start, mut end, mut paired_before) = (0, character_length(text), false);
    loop {
        let character = &text[start..end];
        let goes_on = text[end..].starts_with(|next| class(next) == Class::Unspaced);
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

/// Whether `text` is one of the words of a list, in any ASCII case.
fn among(list: &[&str], text: &str) -> bool {
    list.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// Endings of bare host names. Those that are also words, as in `done.it`, need a path to make a link.
const DOMAINS: &[&str] = &[
    "com", "org", "net", "edu", "gov", "info", "biz", "io", "ly", "tv", "fm", "co", "uk", "ru", "fr", "nl",
    "jp", "cn", "br", "au", "ca", "eu", "ch", "pl", "mx", "gl", "gg", "xyz",
];

/// Letters with joiners between them: an address, an abbreviation, or words that lack a space.
fn joined<'a>(text: &'a str, emit: &mut impl FnMut(Lexeme<'a>)) {
    if !text.contains(['.', '@', '&']) {
        return with_clitics(text, emit);
    }
    if let Some((name, host)) = text.split_once('@') {
        if host.contains('.') {
            return emit(Lexeme::new(Kind::Link, text));
        }
        joined(name, emit);
        return emit(Lexeme::new(Kind::Mention, &text[name.len()..]));
    }
    let bare = text.split(is_apostrophe).next().unwrap_or(text);
    if among(&["www"], bare.split('.').next().unwrap_or(bare))
        || bare.rsplit_once('.').is_some_and(|(_, ending)| among(DOMAINS, ending))
    {
        return emit(Lexeme::new(Kind::Link, text));
    }
    let short = |joiner, most| {
        bare.contains(joiner) && bare.split(joiner).all(|part| part.chars().nth(most).is_none())
    };
    if short('.', 1) || short('&', 2) || bare.contains('.') && is_number(bare) {
        return with_clitics(text, emit);
    }
    for part in text.split_inclusive(['.', '&']) {
        let word = part.trim_end_matches(['.', '&']);
        with_clitics(word, emit);
        if word.len() < part.len() {
            emit(Lexeme::new(Kind::Symbol, &part[word.len()..]));
        }
    }
}

/// French and Italian words that lose their vowel before another.
const ELIDED: &[&str] = &[
    "l", "d", "j", "m", "n", "s", "t", "c", "qu", "jusqu", "lorsqu", "puisqu", "un", "all", "dall", "dell",
    "nell", "sull", "quest", "quell", "anch", "cos", "dov", "com",
];

/// English clitics, then the endings that Turkish sets apart from a name.
const CLITICS: &[&str] = &[
    "s", "ll", "re", "ve", "d", "m", "da", "de", "ta", "te", "dan", "den", "tan", "ten", "daki", "deki",
    "ın", "in", "un", "ün", "nın", "nin", "nun", "nün", "a", "e", "ya", "ye", "ı", "u", "ü", "yı", "yi",
    "yu", "yü", "la", "le", "nda", "nde",
];

fn with_clitics<'a>(text: &'a str, emit: &mut impl FnMut(Lexeme<'a>)) {
    let mut text = text;
    if let Some((head, tail)) = text.split_once(is_apostrophe)
        && among(ELIDED, head)
        && tail.starts_with(|next: char| !next.is_ascii() || "aeiouyhAEIOUYH".contains(next))
    {
        emit(Lexeme::new(Kind::Word, &text[..text.len() - tail.len()]));
        text = tail;
    }
    let mut stem = text;
    while let Some((head, tail)) = stem.rsplit_once(is_apostrophe)
        && among(CLITICS, tail)
    {
        stem = head;
    }
    let word = stem.trim_matches('_');
    let lexeme = if word.starts_with(|first| class(first) == Class::Letter) {
        Lexeme::new(kind_of(word), word)
    } else {
        Lexeme::new(Kind::Symbol, stem)
    };
    emit(Lexeme { clitic: &text[stem.len()..], ..lexeme });
}

/// Whether a normal spelling, met as a piece, is sure to be the word with that very spelling.
#[inline]
pub fn spells_itself(normal: &str) -> bool {
    let is_plain = |letter| matches!(letter, 'a'..='z' | '0'..='9' | 'à'..='ö' | 'ø'..='ÿ' | 'а'..='џ');
    normal.chars().all(is_plain) && kind_of(normal) == Kind::Word
}

#[inline]
fn kind_of(word: &str) -> Kind {
    match word {
        _ if is_number(word) => Kind::Number,
        _ if is_emoticon(word) => Kind::Emoticon,
        _ => Kind::Word,
    }
}

/// What follows digits without making them a name, as `d` does in `3d`.
const UNITS: &[&str] = &[
    "", "st", "nd", "rd", "th", "s", "am", "pm", "a.m", "p.m", "k", "m", "b", "bn", "x", "h", "hr", "hrs",
    "min", "mins", "yr", "yrs", "km", "kg", "cm", "mm", "ft", "lb", "lbs", "mph", "gb", "p", "er", "e", "º",
    "ª",
];

fn is_number(text: &str) -> bool {
    let is_digit =
        |letter: char| letter.is_numeric() || matches!(letter, '.' | '_' | '\u{fe0f}' | '\u{20e3}');
    text.starts_with(char::is_numeric) && among(UNITS, text.trim_start_matches(is_digit))
}

/// `xD` and `xDDD`, or two eyes about a mouth, as in `o_O`, `T_T` and `o.O`.
fn is_emoticon(text: &str) -> bool {
    match text.as_bytes() {
        [b'x' | b'X', mouth @ ..] if !mouth.is_empty() && mouth.iter().all(|byte| byte | 32 == b'd') => true,
        [left, b'.', right] => left | 32 == b'o' && right | 32 == b'o',
        [left, mouth @ .., right] => {
            left.eq_ignore_ascii_case(right) && !mouth.is_empty() && mouth.iter().all(|&byte| byte == b'_')
        }
        _ => false,
    }
}

/// Punctuation with eyes and a mouth, either way round.
fn is_face(marks: &str) -> bool {
    let is_mouth = |mark: char| mark.is_ascii_alphabetic() || "()[]/\\|*".contains(mark);
    marks.starts_with([':', ';', '=']) && marks.ends_with(is_mouth) || matches!(marks, "(:" | "(;" | "(=")
}
