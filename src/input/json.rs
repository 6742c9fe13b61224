//! A JSON scanner that reads one level at a time and borrows from the record.
//!
//! Most of an API record is nested values that nobody wants. They are skipped 64 bytes at a time, and checked
//! only for balanced brackets and quotes, so a flaw in an unused field does not cost the post.

use std::borrow::Cow;

use super::{limits, simd};

/// What sort of value a [`Value`] is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Kind {
    /// `null`, or Python's `NaN` and `Infinity`.
    #[default]
    Null,
    True,
    False,
    Number,
    String,
    /// A string with a backslash in it.
    Escaped,
    Array,
    Object,
}

/// A value as it is spelled, without a string's quotes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Value<'a> {
    pub kind: Kind,
    pub raw: &'a str,
}

/// Why the end of an array or object was not found.
#[derive(Debug, PartialEq)]
pub enum Unclosed {
    Cut,
    TooDeep,
}

impl<'a> Value<'a> {
    /// `raw`, taken for an object.
    pub fn object(raw: &'a str) -> Value<'a> {
        Value { kind: Kind::Object, raw }
    }

    /// `raw`, taken for the inside of a string.
    pub fn escaped(raw: &'a str) -> Value<'a> {
        Value { kind: Kind::Escaped, raw }
    }

    pub fn is_object(self) -> bool {
        self.kind == Kind::Object
    }

    /// Itself, or `other` if it is null.
    pub fn or_else(self, other: impl FnOnce() -> Value<'a>) -> Value<'a> {
        if self.kind == Kind::Null { other() } else { self }
    }

    pub fn is_string(self) -> bool {
        matches!(self.kind, Kind::String | Kind::Escaped)
    }

    /// A string's text or a number's digits, else nothing. `scratch` is used only if there are escapes.
    #[inline]
    pub fn text_in<'s>(self, scratch: &'s mut String) -> &'s str
    where
        'a: 's,
    {
        match self.kind {
            Kind::String | Kind::Number => self.raw,
            Kind::Escaped => {
                unescape(self.raw, scratch);
                scratch
            }
            _ => "",
        }
    }

    /// As [`Value::text_in`], for fields that seldom have escapes.
    #[inline(always)]
    pub fn text(self) -> Cow<'a, str> {
        match self.kind {
            Kind::String | Kind::Number => Cow::Borrowed(self.raw),
            Kind::Escaped => Cow::Owned(self.unescaped()),
            _ => Cow::Borrowed(""),
        }
    }

    #[cold]
    fn unescaped(self) -> String {
        let mut text = String::new();
        unescape(self.raw, &mut text);
        text
    }

    /// An object's field; null if there is none.
    pub fn get(self, name: &str) -> Value<'a> {
        self.find(|key| key == name)
    }

    /// The field that a user names: in any letter case, and `a.b` for a nested one.
    pub fn named(self, name: &str) -> Value<'a> {
        let exact = self.find(|key| key == name || key.contains('\\') && Value::escaped(key).text() == name);
        let found = exact.or_else(|| self.find(|key| key.eq_ignore_ascii_case(name)));
        match name.split_once('.') {
            Some((outer, inner)) if found.kind == Kind::Null => self.named(outer).named(inner),
            _ => found,
        }
    }

    fn find(self, wanted: impl Fn(&str) -> bool) -> Value<'a> {
        let mut found = Value::default();
        if self.is_object() {
            scan_object(self.raw, |key, value| {
                if wanted(key) {
                    found = value;
                }
            });
        }
        found
    }

    /// An object's fields, up to the first malformed one. Any other value has none.
    pub fn entries(self) -> impl Iterator<Item = (&'a str, Value<'a>)> {
        let (json, mut at) = (if self.is_object() { self.raw } else { "" }, 0);
        std::iter::from_fn(move || {
            let Next::Field(key, start) = scan_key(json, at)? else { return None };
            let value;
            (value, at) = scan_value(json, start)?;
            Some((key, value))
        })
    }

    /// An array's items, up to the first malformed one. Any other value but null is its own only item.
    pub fn items(self) -> impl Iterator<Item = Value<'a>> {
        let mut single = (!matches!(self.kind, Kind::Array | Kind::Null)).then_some(self);
        let mut at = 0;
        std::iter::from_fn(move || {
            if self.kind != Kind::Array {
                return single.take();
            }
            if !matches!(self.raw.as_bytes().get(at)?, b'[' | b',') {
                return None;
            }
            let (item, end) = scan_value(self.raw, skip_space(self.raw.as_bytes(), at + 1))?;
            at = skip_space(self.raw.as_bytes(), end);
            Some(item)
        })
    }
}

/// Hands each field of the object that opens `json` to `visit`, and returns its end; none if it is malformed.
#[inline(always)]
pub fn scan_object<'a>(json: &'a str, mut visit: impl FnMut(&'a str, Value<'a>)) -> Option<usize> {
    let mut at = 0;
    loop {
        match scan_key(json, at)? {
            Next::End(end) => return Some(end),
            Next::Field(key, start) => {
                let value;
                (value, at) = scan_value(json, start)?;
                visit(key, value);
            }
        }
    }
}

/// What follows the start of an object or one of its values.
pub enum Next<'a> {
    /// A field's key, and where its value starts.
    Field(&'a str, usize),
    /// The place after the object.
    End(usize),
}

/// Goes on from `at`: the start of the object that opens `json`, or the place after one of its values.
#[inline(always)]
pub fn scan_key(json: &str, at: usize) -> Option<Next<'_>> {
    let bytes = json.as_bytes();
    let after = |at: usize, byte: u8| {
        let at = skip_space(bytes, at);
        (*bytes.get(at)? == byte).then_some(at + 1)
    };
    let opened = if at == 0 { after(0, b'{')? } else { at };
    if let Some(end) = after(opened, b'}') {
        return Some(Next::End(end));
    }
    let (key, end) = scan_string(json, after(if at == 0 { opened } else { after(at, b',')? }, b'"')?)?;
    Some(Next::Field(key.raw, skip_space(bytes, after(end, b':')?)))
}

#[inline(always)]
pub fn skip_space(bytes: &[u8], mut at: usize) -> usize {
    while bytes.get(at).is_some_and(|&byte| byte <= b' ') {
        at += 1;
    }
    at
}

/// The closing quote of the string whose text starts at `at`.
#[inline(always)]
fn string_end(bytes: &[u8], mut at: usize) -> Option<(usize, Kind)> {
    let mut kind = Kind::String;
    loop {
        at = simd::find(bytes, at, [b'"', b'\\'])?;
        if bytes[at] == b'"' {
            return Some((at, kind));
        }
        (at, kind) = (at + 2, Kind::Escaped);
    }
}

#[inline(always)]
fn scan_string(json: &str, start: usize) -> Option<(Value<'_>, usize)> {
    let (close, kind) = string_end(json.as_bytes(), start)?;
    Some((Value { kind, raw: json.get(start..close)? }, close + 1))
}

/// The value that starts at `at`, and the place after it.
#[inline(always)]
pub fn scan_value(json: &str, at: usize) -> Option<(Value<'_>, usize)> {
    let rest = json.as_bytes().get(at..)?;
    let word = |word: &[u8], kind| rest.starts_with(word).then_some((kind, word.len()));
    let (kind, length) = match rest.first()? {
        b'"' => return scan_string(json, at + 1),
        b'{' => (Kind::Object, nested_length(rest).ok()?),
        b'[' => (Kind::Array, nested_length(rest).ok()?),
        b'n' => word(b"null", Kind::Null)?,
        b'f' => word(b"false", Kind::False)?,
        b't' => word(b"true", Kind::True)?,
        b'N' => word(b"NaN", Kind::Null)?,
        b'I' => word(b"Infinity", Kind::Null)?,
        b'-' if rest.get(1) == Some(&b'I') => word(b"-Infinity", Kind::Null)?,
        b'0'..=b'9' | b'-' => {
            let is_numeric = |byte: &&u8| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E');
            (Kind::Number, rest.iter().take_while(is_numeric).count())
        }
        _ => return None,
    };
    Some((Value { kind, raw: json.get(at..at + length)? }, at + length))
}

/// The length of the string that opens `bytes`, with its quotes.
pub fn string_length(bytes: &[u8]) -> Option<usize> {
    string_end(bytes, 1).map(|(close, _)| close + 1)
}

/// The length of the array or object that opens `bytes`.
pub fn nested_length(bytes: &[u8]) -> Result<usize, Unclosed> {
    if let [b'[', b']', ..] | [b'{', b'}', ..] = bytes {
        return Ok(2);
    }
    let (mut depth, mut in_string, mut escape_carry) = (0usize, 0u64, 0u64);
    let mut padded = [b' '; 64];
    for (index, piece) in bytes.chunks(64).enumerate() {
        let block = piece.first_chunk().unwrap_or_else(|| {
            padded[..piece.len()].copy_from_slice(piece);
            &padded
        });
        let quotes = simd::mask(block, 0, b'"') & !escaped(simd::mask(block, 0, b'\\'), &mut escape_carry);
        let strings =
            [1, 2, 4, 8, 16, 32].iter().fold(quotes, |bits, shift| bits ^ bits << shift) ^ in_string;
        in_string = ((strings as i64) >> 63) as u64;
        // Square and curly brackets differ only in the bit of letter case.
        let opens = simd::mask(block, 0x20, b'{');
        let mut brackets = (opens | simd::mask(block, 0x20, b'}')) & !strings;
        while brackets != 0 {
            let bit = brackets.trailing_zeros() as usize;
            depth = (depth + 2 * (opens >> bit & 1) as usize).wrapping_sub(1);
            if depth == 0 {
                return Ok(index * 64 + bit + 1);
            } else if depth > limits::DEPTH {
                return Err(Unclosed::TooDeep);
            }
            brackets &= brackets - 1;
        }
    }
    Err(Unclosed::Cut)
}

/// The bytes that follow an odd run of backslashes, found by the subtraction trick of simdjson.
#[inline(always)]
fn escaped(backslashes: u64, carry: &mut u64) -> u64 {
    const ODD: u64 = 0xAAAA_AAAA_AAAA_AAAA;
    let starts = backslashes & !*carry;
    let codes = (starts << 1 | ODD).wrapping_sub(starts) ^ ODD;
    let escaped = codes ^ (backslashes | *carry);
    *carry = (codes & backslashes) >> 63;
    escaped
}

/// Half a surrogate pair, which a cut emoji leaves behind, becomes U+FFFD. An unknown escape stays as it is.
fn unescape(raw: &str, text: &mut String) {
    let unit_at = |at: usize| {
        let digits = raw.as_bytes().get(at..at + 6)?.strip_prefix(b"\\u")?;
        digits.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)?))
    };
    text.clear();
    let mut from = 0;
    while let Some(at) = simd::find(raw.as_bytes(), from, [b'\\']) {
        text.push_str(&raw[from..at]);
        let (code, length) = match raw.as_bytes().get(at + 1) {
            Some(&byte @ (b'"' | b'\\' | b'/')) => (u32::from(byte), 2),
            Some(b'b') => (8, 2),
            Some(b't') => (9, 2),
            Some(b'n') => (10, 2),
            Some(b'f') => (12, 2),
            Some(b'r') => (13, 2),
            _ => match unit_at(at) {
                Some(high @ 0xD800..0xDC00) => match unit_at(at + 6) {
                    Some(low @ 0xDC00..0xE000) => (0x10000 + ((high & 0x3FF) << 10 | low & 0x3FF), 12),
                    _ => (high, 6),
                },
                Some(unit) => (unit, 6),
                None => (u32::from(b'\\'), 1),
            },
        };
        text.push(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER));
        from = at + length;
    }
    text.push_str(&raw[from..]);
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Tree, json};

    use super::*;

    fn random_text(random: &mut fastrand::Rng) -> String {
        let alphabet = ['\\', '\\', '"', '{', '}', '[', ']', ',', 'u', ' ', '\n', '\u{1}', 'é', '🍎'];
        (0..random.usize(..50)).map(|_| alphabet[random.usize(..alphabet.len())]).collect()
    }

    fn random_tree(random: &mut fastrand::Rng, depth: u32) -> Tree {
        let size = random.usize(..5);
        match random.u8(if depth == 0 { 0..4 } else { 2..7 }) {
            0 => [Tree::Null, json!(true), json!(false), json!(-1.5e30), json!([])][size].clone(),
            1 => json!(random.u64(..)),
            2 | 3 => json!(random_text(random)),
            4 => (0..size).map(|_| random_tree(random, depth - 1)).collect(),
            _ => (0..size).map(|_| (random_text(random), random_tree(random, depth - 1))).collect(),
        }
    }

    fn rebuild(value: Value<'_>) -> Tree {
        match value.kind {
            Kind::String | Kind::Escaped => json!(value.text()),
            Kind::Array => value.items().map(rebuild).collect(),
            Kind::Object => {
                value.entries().map(|(key, value)| (Value::escaped(key).text(), rebuild(value))).collect()
            }
            _ => serde_json::from_str(value.raw).unwrap(),
        }
    }

    #[test]
    fn reads_what_serde_json_writes_and_no_prefix_of_it() {
        let mut random = fastrand::Rng::with_seed(2);
        for round in 0..3000 {
            let tree = json!({ "field": random_tree(&mut random, 4) });
            let json = if round % 2 == 0 { format!("{tree}") } else { format!("{tree:#}") };
            let (value, end) = scan_value(&json, 0).unwrap();
            assert_eq!((rebuild(value), end), (tree, json.len()));
            let cut = &json[..json.floor_char_boundary(random.usize(..json.len()))];
            assert_eq!(scan_object(cut, |_, _| ()), None, "{cut}");
        }
    }

    #[test]
    fn lone_surrogates_become_replacement_characters() {
        assert_eq!(
            Value::escaped(r"\ud83c\ud83c\udf4e\udf4e \x \u12").text(),
            "\u{FFFD}🍎\u{FFFD} \\x \\u12"
        );
    }
}
