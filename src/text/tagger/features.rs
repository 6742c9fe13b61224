//! What the tagger sees of one lexeme. Nothing here looks at its neighbours, so its scores can be cached.

use bytemuck::{Pod, Zeroable};

use crate::text::letters::normalise;
use crate::text::lexeme::{Kind, Lexeme};
use crate::text::memo::salted_hash;

/// How many classes each clustering of the words has.
pub const CLUSTERINGS: [usize; 5] = [32, 64, 128, 200, 256];

/// What unlabelled text tells of a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Usage {
    /// Its class in each clustering.
    pub classes: [u8; CLUSTERINGS.len()],
    /// How often it has a capital inside a sentence, from 0 to [`Usage::NAME`].
    pub capitals: u8,
}

impl Usage {
    /// Nearly always written with a capital.
    pub const NAME: u8 = 5;
}

/// The usage of the common words, by [`key`].
pub type Lexicon = hashbrown::HashMap<u32, Usage>;

fn hash(template: u8, bytes: &[u8]) -> u32 {
    salted_hash(bytes, template.into()) as u32
}

/// A normal spelling's name in the lexicon. Runs of a letter count as two, and digits of a longer word as 0.
pub fn key(spelling: &str) -> u32 {
    let (mut squeezed, mut length) = ([0; 32], 0);
    for byte in spelling.bytes() {
        let byte = if byte.is_ascii_digit() && spelling.len() > 1 { b'0' } else { byte };
        if length < squeezed.len() && !squeezed[..length].ends_with(&[byte, byte]) {
            squeezed[length] = byte;
            length += 1;
        }
    }
    hash(0, &squeezed[..length])
}

/// A lexeme's name in the lexicon, with its clitic. Links, mentions and emoji have one name each.
pub fn identity(lexeme: &Lexeme, normal: &str) -> u32 {
    if matches!(lexeme.kind, Kind::Link | Kind::Mention | Kind::Emoji) {
        return hash(1, &[lexeme.kind as u8]);
    } else if lexeme.clitic.is_empty() {
        return key(normal);
    }
    let mut whole = normal.to_owned();
    normalise(lexeme.clitic, &mut whole);
    key(&whole)
}

/// 0 for lower case, 1 for a first capital, 2 for all capitals, and 3 for mixed case after the
/// first letter.
pub fn case(lexeme: &Lexeme) -> u8 {
    let rest = || lexeme.stem.bytes().skip(1);
    let inner = lexeme.kind == Kind::Word && rest().any(|byte| byte.is_ascii_uppercase());
    if inner {
        2 + u8::from(rest().any(|byte| byte.is_ascii_lowercase()))
    } else {
        u8::from(lexeme.capital())
    }
}

/// Calls `emit` with each feature of a lexeme, and whether it also bears on the tags of the neighbours.
pub fn features(lexeme: &Lexeme, normal: &str, lexicon: &Lexicon, mut emit: impl FnMut(u32, bool)) {
    let (kind, case, hashtag) = (lexeme.kind as u8, case(lexeme), u8::from(lexeme.hashtag));
    let identity = identity(lexeme, normal);
    let mut usage = lexicon.get(&identity);
    if usage.is_none() && lexeme.kind == Kind::Word {
        usage = lexicon.get(&key(normal));
    }
    emit(hash(2, &[kind, hashtag]), true);
    emit(identity.wrapping_add(hashtag.into()), true);
    if let Some(last) = lexeme.clitic.bytes().next_back() {
        let capitals = usage.map_or(Usage::NAME, |usage| usage.capitals);
        emit(hash(3, &[last | 32]), true);
        emit(hash(4, &[last | 32, u8::from(capitals + 1 >= Usage::NAME)]), false);
    }
    if let Some(usage) = usage {
        for (clustering, &class) in usage.classes.iter().enumerate() {
            emit(hash(5, &[clustering as u8, class]), true);
        }
    }
    if lexeme.kind == Kind::Word {
        emit(hash(6, &[case, hashtag]), true);
        emit(hash(7, &[case, hashtag, usage.map_or(u8::MAX, |usage| usage.capitals)]), false);
        emit(hash(8, &[normal.len().min(12) as u8, hashtag]), false);
    }
    let bytes = normal.as_bytes();
    for length in 1..=bytes.len().min(4) {
        emit(hash(9, &bytes[bytes.len() - length..]), false);
    }
    for length in 1..=bytes.len().min(3) {
        emit(hash(10, &bytes[..length]), false);
    }
}
