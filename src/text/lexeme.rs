//! The tokeniser's second step: splits a piece of text into lexemes, such as words, emoji and
//! numbers.
//!
//! The result depends on the piece alone, so the analyzer asks once for each distinct piece.

use unicode_segmentation::UnicodeSegmentation;

use super::folding::fold;
use super::letters::{Class, character_length, class, is_apostrophe, is_hyphen, normalise, run_length};
use super::memo::Key;
use super::pieces::{PieceKind, cut_plainly};
use super::{Rules, Word, letter_pairs, unspaced};

/// The most bytes of a word or emoji as written. Anything longer is noise, and counts as a symbol.
const LONGEST_WORD: usize = 256;

/// What a stretch of text is. Words, emoji, characters and numbers become tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(into = "&'static str")]
pub enum Kind {
    /// A word.
    Word,
    /// One emoji, with its joined parts.
    Emoji,
    /// A character or two of unspaced text, such as a Japanese ending. It is no context word.
    Character,
    /// `@name`.
    Mention,
    /// A web or e-mail address.
    Link,
    /// A number, perhaps with a unit. It is no context word.
    Number,
    /// A face made of letters and punctuation.
    Emoticon,
    /// Punctuation, and everything else.
    Symbol,
}

impl From<Kind> for &'static str {
    fn from(kind: Kind) -> &'static str {
        match kind {
            Kind::Word => "word",
            Kind::Emoji => "emoji",
            Kind::Character => "character",
            Kind::Mention => "mention",
            Kind::Link => "link",
            Kind::Number => "number",
            Kind::Emoticon => "emoticon",
            Kind::Symbol => "symbol",
        }
    }
}

impl Kind {
    /// Whether a lexeme of this kind is a token.
    #[inline]
    pub(super) fn is_token(self, rules: Rules) -> bool {
        matches!(self, Kind::Word | Kind::Emoji | Kind::Character)
            || self == Kind::Number && rules == Rules::Current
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
        let kind = if stem.len() > LONGEST_WORD && matches!(kind, Kind::Word | Kind::Emoji | Kind::Character)
        {
            Kind::Symbol
        } else {
            kind
        };
        Lexeme { kind, stem, clitic: "", hashtag: false }
    }

    /// Where its stem lies in the text that it was cut from.
    pub fn range_in(&self, text: &str) -> std::ops::Range<usize> {
        let start = self.stem.as_ptr().addr() - text.as_ptr().addr();
        start..start + self.stem.len()
    }

    /// A hash that tells it from every lexeme that is written otherwise.
    #[inline]
    pub(super) fn key(&self) -> Key {
        let clitic = if self.clitic.is_empty() { 0 } else { Word::of(self.clitic).0 };
        Key::of(self.stem.as_bytes(), clitic ^ (1 + 2 * self.kind as u64 + u64::from(self.hashtag)))
    }

    /// Whether its first letter is a capital.
    #[inline]
    pub fn capital(&self) -> bool {
        self.kind == Kind::Word && self.stem.starts_with(char::is_uppercase)
    }

    /// Whether it has letters after its first character, and they are all capitals.
    #[inline]
    pub fn upper(&self) -> bool {
        if self.stem.as_bytes().get(1).is_none_or(u8::is_ascii_lowercase) {
            return false;
        }
        let mut rest = self.stem.chars().skip(1).filter(|letter| letter.is_alphabetic()).peekable();
        self.kind == Kind::Word && rest.peek().is_some() && rest.all(char::is_uppercase)
    }

    /// Whether the words on its two sides belong to different phrases.
    #[inline]
    pub fn breaks(&self) -> bool {
        match self.kind {
            Kind::Word | Kind::Character | Kind::Number => false,
            Kind::Symbol => {
                self.stem.parse().ok().is_none_or(|symbol| !is_hyphen(symbol) && !is_space(symbol))
            }
            Kind::Emoji | Kind::Mention | Kind::Link | Kind::Emoticon => true,
        }
    }

    /// Replaces `normal` with its normal spelling. All skin tones of an emoji are one word.
    #[inline]
    pub(super) fn spell(&self, rules: Rules, normal: &mut String) {
        normal.clear();
        if self.kind == Kind::Emoji {
            let plain = |part: &char| !matches!(part, '\u{fe0e}' | '\u{fe0f}' | '\u{1f3fb}'..='\u{1f3ff}');
            normal.extend(self.stem.chars().take(1).chain(self.stem.chars().skip(1).filter(plain)));
        } else if !matches!(self.kind, Kind::Link | Kind::Mention) {
            normalise(self.stem, normal);
            if rules == Rules::Current {
                fold(normal);
            }
        }
    }

    /// Its normal spelling. Links and mentions have none.
    pub fn spelling(&self) -> String {
        let mut normal = String::new();
        self.spell(Rules::Current, &mut normal);
        normal
    }

    /// Whether it is a word, with this normal spelling, in other than Latin letters.
    pub fn is_foreign(&self, normal: &str) -> bool {
        self.kind == Kind::Word
            && normal.chars().any(|letter| matches!(letter, '\u{370}'..='\u{1dff}' | '\u{1f00}'..))
    }
}

/// White space, and the invisible space that Thai and Khmer put between words.
pub fn is_space(symbol: char) -> bool {
    symbol.is_whitespace() || symbol == '\u{200b}'
}

/// Every lexeme of a text, found the plain way.
pub fn lexemes(text: &str) -> Vec<Lexeme<'_>> {
    let mut lexemes = Vec::with_capacity(32);
    cut_plainly(text)
        .for_each(|(sort, piece)| split(sort, piece, Rules::Current, &mut |lexeme| lexemes.push(lexeme)));
    lexemes
}

/// Where each token of a text lies in it. The text must be one that [`super::clean`] gave.
///
/// ```
/// assert_eq!(senseflow::text::token_ranges("@ann Milan's #bank"), [5..10, 14..18]);
/// ```
pub fn token_ranges(text: &str) -> Vec<std::ops::Range<usize>> {
    let tokens = lexemes(text).into_iter().filter(|lexeme| lexeme.kind.is_token(Rules::Current));
    tokens.map(|lexeme| lexeme.range_in(text)).collect()
}

/// Calls `emit` with each lexeme of a piece, in order.
#[inline]
pub fn split<'a>(sort: PieceKind, piece: &'a str, rules: Rules, emit: &mut impl FnMut(Lexeme<'a>)) {
    let kind = match sort {
        PieceKind::Link => Kind::Link,
        PieceKind::Mention => Kind::Mention,
        PieceKind::Marks if is_face(piece) => Kind::Emoticon,
        PieceKind::Marks => Kind::Symbol,
        PieceKind::Letters => {
            let word = piece.strip_prefix('#').unwrap_or(piece);
            // Before a link, as in `#bit.ly/x`, the piece is the `#` alone.
            if word.is_empty() || !word.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
                return by_class(piece, rules, emit);
            }
            return emit(Lexeme { hashtag: word.len() < piece.len(), ..Lexeme::new(kind_of(word), word) });
        }
    };
    emit(Lexeme::new(kind, piece));
}

/// Splits a piece where the class of its characters changes.
fn by_class<'a>(piece: &'a str, rules: Rules, emit: &mut impl FnMut(Lexeme<'a>)) {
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
            Class::Han | Class::Hangul | Class::SoutheastAsian if rules == Rules::First => {
                letter_pairs::split(rest, &mut marked)
            }
            Class::Hiragana if rules == Rules::First => whole(Kind::Character, character_length(rest)),
            Class::Han | Class::Hiragana => unspaced_words(rest, &[Class::Han, Class::Hiragana], &mut marked),
            Class::SoutheastAsian => unspaced_words(rest, &[Class::SoutheastAsian], &mut marked),
            Class::Hangul => whole(Kind::Word, run_length(rest, &[Class::Hangul])),
            Class::Katakana if first == 'ー' => whole(Kind::Character, first.len_utf8()),
            Class::Katakana => whole(Kind::Word, run_length(rest, &[Class::Katakana])),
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
    !matches!(class(letter), Class::Mark | Class::Joiner | Class::Emoji | Class::Other)
}

/// Emits the words of the leading characters of these classes, and returns their bytes.
fn unspaced_words<'a>(text: &'a str, classes: &[Class], emit: &mut impl FnMut(Lexeme<'a>)) -> usize {
    let run = &text[..run_length(text, classes)];
    unspaced::words(run, |word| emit(unspaced_word(word)));
    run.len()
}

/// What a dictionary cut from unspaced text. One or two hiragana are nearly always grammar, and a
/// lone letter of Thai or its neighbours is left over from a word that the dictionary lacks.
fn unspaced_word(word: &str) -> Lexeme<'_> {
    let mut classes = word.chars().map(class);
    let kind = match (classes.next(), classes.next(), classes.next()) {
        (Some(Class::Hiragana), None | Some(Class::Hiragana), None) => Kind::Character,
        (Some(Class::SoutheastAsian), None, _) => Kind::Character,
        _ => Kind::Word,
    };
    Lexeme::new(kind, word)
}

/// The bytes of the leading letters, and of further letters behind single joiners.
fn joined_length(text: &str) -> usize {
    let mut length = run_length(text, &[Class::Letter]);
    loop {
        let mut ahead = text[length..].chars();
        match (ahead.next(), ahead.next()) {
            (Some(joiner), Some(next)) if class(joiner) == Class::Joiner && class(next) == Class::Letter => {
                length += joiner.len_utf8();
                length += run_length(&text[length..], &[Class::Letter]);
            }
            _ => return length,
        }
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

/// Whether tokenising this normal spelling is sure to give one word with the same spelling. If so,
/// a piece and a vocabulary entry can share a key in the cache.
#[inline]
pub fn spells_itself(normal: &str) -> bool {
    let is_plain = |letter| matches!(letter, 'a'..='z' | '0'..='9' | 'à'..='ö' | 'ø'..='ÿ' | 'а'..='џ');
    if normal.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return !is_emoticon(normal);
    }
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
