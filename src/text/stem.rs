//! What the inflected forms of a word share, by Snowball's stemmers.

use std::borrow::Cow;

use frostem::Algorithm;
use serde::{Deserialize, Serialize};
use whatlang::Script;

use super::folding::fold;
use super::lemma::lemma;
use super::stopwords::likeliest_language;
use super::{Word, korean};
use crate::{Error, Result};

/// The languages with a stemmer. The first of each script is its default.
const LANGUAGES: [(&str, Script, Algorithm); 25] = [
    ("en", Script::Latin, Algorithm::English),
    ("ca", Script::Latin, Algorithm::Catalan),
    ("cs", Script::Latin, Algorithm::Czech),
    ("da", Script::Latin, Algorithm::Danish),
    ("de", Script::Latin, Algorithm::German),
    ("es", Script::Latin, Algorithm::Spanish),
    ("fi", Script::Latin, Algorithm::Finnish),
    ("fr", Script::Latin, Algorithm::French),
    ("hu", Script::Latin, Algorithm::Hungarian),
    ("id", Script::Latin, Algorithm::Indonesian),
    ("it", Script::Latin, Algorithm::Italian),
    ("nl", Script::Latin, Algorithm::Dutch),
    ("no", Script::Latin, Algorithm::Norwegian),
    ("pl", Script::Latin, Algorithm::Polish),
    ("pt", Script::Latin, Algorithm::Portuguese),
    ("ro", Script::Latin, Algorithm::Romanian),
    ("sv", Script::Latin, Algorithm::Swedish),
    ("tr", Script::Latin, Algorithm::Turkish),
    ("ru", Script::Cyrillic, Algorithm::Russian),
    ("uk", Script::Cyrillic, Algorithm::Ukrainian),
    ("ar", Script::Arabic, Algorithm::Arabic),
    ("fa", Script::Arabic, Algorithm::Persian),
    ("el", Script::Greek, Algorithm::Greek),
    ("hi", Script::Devanagari, Algorithm::Hindi),
    ("ta", Script::Tamil, Algorithm::Tamil),
];

/// The script of a word, by its first letter, if it is one in which words inflect.
fn script(word: &str) -> Option<Script> {
    match word.chars().next()? {
        'a'..='z' | 'à'..='ɏ' => Some(Script::Latin),
        '\u{370}'..='\u{3ff}' => Some(Script::Greek),
        '\u{400}'..='\u{4ff}' => Some(Script::Cyrillic),
        '\u{600}'..='\u{6ff}' => Some(Script::Arabic),
        '\u{900}'..='\u{97f}' => Some(Script::Devanagari),
        '\u{b80}'..='\u{bff}' => Some(Script::Tamil),
        '\u{ac00}'..='\u{d7a3}' => Some(Script::Hangul),
        _ => None,
    }
}

/// Stems the words of one script as one language, and any other word as its script's commonest
/// language: English, Russian, Arabic, Greek, Hindi, Tamil or Korean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stemmer {
    /// The two letters of a code in [`LANGUAGES`].
    language: Option<[u8; 2]>,
}

impl Stemmer {
    /// The stemmer for a language code such as `es`.
    pub fn of_language(code: &str) -> Result<Stemmer> {
        match LANGUAGES.iter().find(|(known, ..)| known.eq_ignore_ascii_case(code)) {
            Some((code, ..)) => Ok(Stemmer { language: code.as_bytes().try_into().ok() }),
            None => {
                let codes = LANGUAGES.map(|(code, ..)| code).join(", ");
                Err(Error::Usage(format!("--inflections={code}: give no language, or one of {codes}")))
            }
        }
    }

    /// The stemmer for the language that most of the stop words among `words` belong to.
    pub fn for_words(words: impl IntoIterator<Item = Word>) -> Stemmer {
        Stemmer::of_language(likeliest_language(words.into_iter()).0).unwrap_or_default()
    }

    /// The code of the language that it was made for.
    pub fn language(&self) -> Option<&str> {
        str::from_utf8(self.language.as_ref()?).ok()
    }

    fn algorithm(self, word: &str) -> Option<Algorithm> {
        let script = script(word)?;
        let mut of_script = LANGUAGES.iter().filter(|language| language.1 == script);
        let chosen = of_script.clone().find(|language| Some(language.0) == self.language());
        Some(chosen.or(of_script.next())?.2)
    }

    /// The stem of a word in its normal spelling.
    pub fn stem(self, word: &str) -> Cow<'_, str> {
        match self.algorithm(word) {
            Some(Algorithm::Turkish) => {
                let mut stem = frostem::Stemmer::new(Algorithm::Turkish).stem(&undotted(word)).into_owned();
                fold(&mut stem);
                stem.into()
            }
            Some(algorithm) => frostem::Stemmer::new(algorithm).stem(word),
            None if script(word) == Some(Script::Hangul) => korean::stem(word).into(),
            None => word.into(),
        }
    }

    /// The key by which a word is sought among [`Lemma::stems`]. In English only plurals, -ed and
    /// -ing are removed, because Snowball also joins derived words: `universe` must match
    /// `universes`, and not `university`.
    pub fn inflection_stem(self, word: &str) -> Cow<'_, str> {
        if self.algorithm(word) != Some(Algorithm::English) {
            self.stem(word)
        } else if word.ends_with("ed") || word.ends_with("ing") {
            Cow::Owned(format!("{}-", self.stem(word)))
        } else {
            lemma(word)
        }
    }
}

/// A Turkish word with ı again where vowel harmony calls for it, which its stemmer depends on.
fn undotted(word: &str) -> String {
    let mut is_back =
        word.chars().find(|&letter| "aoueöü".contains(letter)).is_some_and(|vowel| "aou".contains(vowel));
    let mut restored = String::with_capacity(word.len());
    for letter in word.chars() {
        is_back = "aou".contains(letter) || is_back && !"eöü".contains(letter);
        restored.push(if letter == 'i' && is_back { 'ı' } else { letter });
    }
    restored
}

/// A word's dictionary form, as a test for its inflected forms.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lemma {
    /// The dictionary form, in its normal spelling.
    pub spelling: String,
    /// The stemmer of its language.
    pub stemmer: Stemmer,
    /// What [`Stemmer::inflection_stem`] gives for its forms.
    pub stems: Vec<String>,
}

impl Lemma {
    /// The lemma with this normal spelling, if a stemmer knows its script.
    pub fn new(spelling: &str, stemmer: Stemmer) -> Option<Lemma> {
        let algorithm = stemmer.algorithm(spelling)?;
        // A stemmer may cut from the lemma what it leaves on a form: канал gives кана, and каналы канал.
        let mut stems = vec![spelling.to_owned(), stemmer.inflection_stem(spelling).into_owned()];
        match algorithm {
            Algorithm::English => stems.push(format!("{}-", stemmer.stem(spelling))),
            Algorithm::Russian | Algorithm::Ukrainian => stems.extend(with_fleeting_vowel(spelling)),
            _ => {}
        }
        stems.sort_unstable();
        stems.dedup();
        Some(Lemma { spelling: spelling.to_owned(), stemmer, stems })
    }

    /// Whether it is written in Latin letters, which leave its language unknown unless the user names it.
    pub fn is_latin(&self) -> bool {
        script(&self.spelling) == Some(Script::Latin)
    }

    /// Whether a word in its normal spelling is one of its forms.
    pub fn has_form(&self, word: &str) -> bool {
        // Stemming is slow, so a quick test first rules out the words that cannot have one of these
        // stems.
        let may_be = |stem: &String| match script(stem) {
            Some(Script::Latin) => {
                self.stemmer.language().is_some() || word.bytes().next() == stem.bytes().next()
            }
            Some(Script::Arabic) => word.contains(&stem[..stem.floor_char_boundary(4)]),
            _ => word.starts_with(&stem[..stem.floor_char_boundary(4)]),
        };
        word == self.spelling
            || self.stems.iter().any(may_be) && {
                let stem = self.stemmer.inflection_stem(word);
                self.stems.iter().any(|known| *known == stem)
            }
    }
}

/// The other stems of a Russian or Ukrainian noun whose last vowel comes and goes, which Snowball
/// does not know: замок has замка, and пытка has пыток.
fn with_fleeting_vowel(noun: &str) -> Vec<String> {
    let is_vowel = |letter: &char| "аеиоуыэюяіїє".contains(*letter);
    let letters: Vec<char> = noun.chars().collect();
    let spell = |start: &[char], ending: &str| start.iter().collect::<String>() + ending;
    match &letters[..] {
        [start @ .., 'о' | 'е', last @ ('к' | 'ц')] if start.iter().any(is_vowel) => {
            vec![spell(start, &last.to_string())]
        }
        [start @ .., 'й' | 'ь', 'к', 'а'] => vec![spell(start, "ек")],
        [start @ .., 'к', 'а'] if !start.last().is_some_and(is_vowel) => {
            vec![spell(start, "ок"), spell(start, "ек")]
        }
        _ => Vec::new(),
    }
}
