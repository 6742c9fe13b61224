//! Stop words by language, and the vote that tells which language a post is in.
//!
//! One language's grammar is another's content: German `die`, `war` and `hat`, French `son`. So a
//! post loses only the stop words of the language that most of its stop words belong to.

use std::sync::LazyLock;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::folding::fold;
use super::lexeme::{Kind, lexemes};
use super::{Rules, Token, Word, WordMap};
use crate::error::Doing;
use crate::{Error, Result};

macro_rules! lists {
    ($($code:literal)*) => { [$(($code, include_str!(concat!($code, ".txt")))),*] };
}

/// Each language's code and words: English, the others in Latin letters, then the rest.
const LISTS: [(&str, &str); 25] = lists!(
    "en" "es" "pt" "fr" "de" "it" "nl" "tr" "id" "pl" "sv" "tl" "ru" "uk" "ar" "hi" "ja" "zh"
    "ko" "th" "lo" "km" "my" "fa" "el"
);

/// [`Rules::First`] has only this many of the lists, and lacks the inflected pronouns in
/// ru-forms.txt.
const FIRST_LISTS: usize = 18;

/// How many languages are in Latin letters. The others cannot be mistaken for these, and need no vote.
const VOTING: usize = 12;

/// The votes that a language needs before a post loses words that are content in English.
const SURE_VOTES: u32 = 2;

/// Why a token may be dropped: a bit for each language that lists it, and the flags below.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Reasons(u32);

impl Reasons {
    const ENGLISH: Reasons = Reasons(1);
    const LATIN: Reasons = Reasons((1 << VOTING) - 1);
    const OTHER_SCRIPTS: Reasons = Reasons((1 << LISTS.len()) - (1 << VOTING));
    /// It is a stop word elsewhere, but in English a content word or a name. It has no vote.
    const LOOKALIKE: Reasons = Reasons(1 << 25);
    /// It is a stop word that votes for a language other than English.
    const FOREIGN: Reasons = Reasons(1 << 26);
    /// The next token follows a break. This is no reason to drop a token, and is only stored with
    /// the reasons.
    pub const BREAKS: Reasons = Reasons(Token::BREAK);
    /// It is dropped from a post in any language.
    pub const ALWAYS: Reasons = Reasons(1 << 28);
    /// Its part of speech is not kept.
    pub const TAG: Reasons = Reasons(1 << 29);
    /// It is in a script that the tagger does not know.
    pub const UNTAGGED: Reasons = Reasons(1 << 30);
    /// It is no token at all.
    pub const NO_TOKEN: Reasons = Reasons(1 << 31);

    /// Whether the two share a bit.
    #[inline]
    pub fn any(self, other: Reasons) -> bool {
        self.0 & other.0 != 0
    }

    /// These reasons, with `other` added if `condition` holds. It takes no branch.
    #[inline]
    pub fn with(self, other: Reasons, condition: bool) -> Reasons {
        Reasons(self.0 | (other.0 * u32::from(condition)))
    }

    /// The flag that the next token gets from this one.
    #[inline(always)]
    pub fn break_flag(self) -> u32 {
        self.0 & Token::BREAK
    }

    /// Whether it is grammar in some language and no content in English.
    pub fn is_stop_word(self) -> bool {
        self.any(Reasons(Self::LATIN.0 | Self::ALWAYS.0)) && !self.any(Self::LOOKALIKE)
    }
}

static LISTED: LazyLock<WordMap<Reasons>> = LazyLock::new(|| listed(Rules::Current));
static FIRST_LISTED: LazyLock<WordMap<Reasons>> = LazyLock::new(|| listed(Rules::First));

/// A listed word as it is looked up under these rules.
fn word_of(spelling: &str, rules: Rules) -> Word {
    if rules == Rules::First || spelling.is_ascii() {
        return Word::of(spelling);
    }
    let mut folded = spelling.to_owned();
    fold(&mut folded);
    Word::of(&folded)
}

fn listed(rules: Rules) -> WordMap<Reasons> {
    let mut listed = WordMap::<Reasons>::with_capacity(4096);
    let lists = if rules == Rules::First { &LISTS[..FIRST_LISTS] } else { &LISTS };
    let languages = lists.iter().enumerate().map(|(language, (_, words))| (Reasons(1 << language), *words));
    let others =
        [(Reasons::ALWAYS, include_str!("any.txt")), (Reasons::LOOKALIKE, include_str!("lookalikes.txt"))];
    let russian = Reasons(LISTS.iter().position(|(code, _)| *code == "ru").map_or(0, |at| 1 << at));
    let later = if rules == Rules::First { "" } else { include_str!("ru-forms.txt") };
    for (reason, words) in languages.chain(others).chain([(russian, later)]) {
        for word in words.split_ascii_whitespace() {
            listed.entry(word_of(word, rules)).or_default().0 |= reason.0;
        }
    }
    for reasons in listed.values_mut() {
        let foreign =
            reasons.any(Reasons::LATIN) && !reasons.any(Reasons::ENGLISH) && !reasons.any(Reasons::LOOKALIKE);
        *reasons = reasons.with(Reasons::FOREIGN, foreign);
    }
    listed
}

/// The language whose list has more of these words than any other, and how many it has. The
/// earlier list wins a tie.
pub fn likeliest_language(words: impl Iterator<Item = Word>) -> (&'static str, u32) {
    let mut votes = [0; LISTS.len()];
    for reasons in
        words.filter_map(|word| LISTED.get(&word)).filter(|reasons| !reasons.any(Reasons::LOOKALIKE))
    {
        for (language, count) in votes.iter_mut().enumerate() {
            *count += reasons.0 >> language & 1;
        }
    }
    let winner = (0..LISTS.len()).rev().max_by_key(|&language| votes[language]).unwrap_or(0);
    (LISTS[winner].0, votes[winner])
}

/// The stop words that a user chose, which every post loses.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chosen {
    /// Codes of built-in lists, sorted.
    pub languages: Vec<String>,
    /// The normal spellings of the words in the user's files, sorted.
    pub words: Vec<String>,
}

impl Chosen {
    /// What the values of `--stopwords` name: language codes, files or `none`.
    pub fn read(values: &[String]) -> Result<Chosen> {
        let mut chosen = Chosen::default();
        for value in values {
            let code = value.trim().to_ascii_lowercase();
            if LISTS.iter().any(|(known, _)| *known == code) {
                chosen.languages.push(code);
            } else if code != "none" {
                chosen.words.extend(read_file(value)?);
            }
        }
        for list in [&mut chosen.languages, &mut chosen.words] {
            list.sort_unstable();
            list.dedup();
        }
        Ok(chosen)
    }
}

/// The tokens of a file, but for lines of comment.
fn read_file(path: &str) -> Result<Vec<String>> {
    if !std::fs::exists(path).doing("read", path)? {
        let codes = LISTS.map(|(code, _)| code).join(", ");
        return Err(Error::Usage(format!(
            "--stopwords {path}: no such file or language; give a file, `none` or some of {codes}"
        )));
    }
    let (file, mut words) = (std::fs::File::open(path).doing("read", path)?, Vec::new());
    crate::plain_text::for_each_line(file, path.as_ref(), |line, _| {
        if !line.starts_with("# ") {
            let listed =
                lexemes(line).into_iter().filter(|lexeme| matches!(lexeme.kind, Kind::Word | Kind::Emoji));
            words.extend(listed.map(|lexeme| lexeme.spelling()));
        }
        Ok(())
    })?;
    Ok(words)
}

/// Decides which words a post loses.
pub struct StopList {
    /// The languages that every post loses, and the user's words. None leaves it to the vote.
    chosen: Option<(Reasons, super::WordSet)>,
    listed: &'static WordMap<Reasons>,
}

impl StopList {
    /// The user's choice, or else each post's own language.
    pub fn new(chosen: Option<&Chosen>, rules: Rules) -> StopList {
        let chosen = chosen.map(|Chosen { languages, words }| {
            let named = (0..LISTS.len()).filter(|&at| languages.iter().any(|code| code == LISTS[at].0));
            let lists = Reasons(named.map(|at| 1 << at).sum()).with(Reasons::ALWAYS, !languages.is_empty());
            (lists, words.iter().map(|word| word_of(word, rules)).collect())
        });
        StopList { chosen, listed: if rules == Rules::First { &FIRST_LISTED } else { &LISTED } }
    }

    /// Why the word with this normal spelling may be dropped.
    #[inline]
    pub fn reasons(&self, surface: &str, word: Word) -> Reasons {
        let listed =
            self.listed.get(&word).copied().unwrap_or_default().with(Reasons::ALWAYS, surface.len() == 1);
        let always = match &self.chosen {
            Some((lists, words)) => listed.any(*lists) || words.contains(&word),
            None => listed.any(Reasons(Reasons::ALWAYS.0 | Reasons::OTHER_SCRIPTS.0)),
        };
        Reasons(listed.0 & !Reasons::ALWAYS.0).with(Reasons::ALWAYS, always)
    }

    /// The rule by which a post with these tokens loses some.
    #[inline]
    pub fn rule(&self, post: impl Iterator<Item = Reasons> + Clone) -> Rule {
        let all = Reasons(post.clone().fold(0, |all, reasons| all | reasons.0));
        let (languages, sure) = if all.any(Reasons::FOREIGN) { vote(post) } else { (Reasons::ENGLISH, true) };
        let firm = Reasons::ALWAYS.with(Reasons::TAG, languages == Reasons::ENGLISH);
        let languages = Reasons::default().with(languages, self.chosen.is_none());
        Rule { firm: firm.with(languages, sure), unless_lookalike: languages }
    }
}

/// Which tokens one post loses.
#[derive(Clone, Copy)]
pub struct Rule {
    /// A token with any of these reasons is dropped.
    firm: Reasons,
    /// A token with any of these is dropped too, unless it is a content word in English.
    unless_lookalike: Reasons,
}

impl Rule {
    /// The rule as one set of reasons to drop a token, if lookalikes make no difference to it.
    #[inline]
    pub fn as_reasons(self) -> Option<Reasons> {
        if self.unless_lookalike.0 & !self.firm.0 == 0 { Some(self.firm) } else { None }
    }

    /// Whether a token with these reasons stays.
    #[inline]
    pub fn passes(self, reasons: Reasons) -> bool {
        !reasons.any(self.firm.with(self.unless_lookalike, !reasons.any(Reasons::LOOKALIKE)))
    }
}

/// The languages with the most votes, or just English if it is among them, and whether they have
/// enough to be sure.
fn vote(post: impl Iterator<Item = Reasons>) -> (Reasons, bool) {
    let mut votes = [0u32; VOTING];
    for reasons in post {
        let ballot = if reasons.any(Reasons::LOOKALIKE) { 0 } else { reasons.0 };
        votes.iter_mut().enumerate().for_each(|(at, count)| *count += u32::from(ballot & 1 << at != 0));
    }
    let most = votes.into_iter().max().unwrap_or(0);
    let leaders = Reasons((0..VOTING).map(|at| u32::from(votes[at] == most) << at).sum());
    (if leaders.any(Reasons::ENGLISH) { Reasons::ENGLISH } else { leaders }, most >= SURE_VOTES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_listed_word_is_a_token_in_its_normal_spelling() {
        for (code, words) in LISTS.into_iter().chain(lists!("any" "lookalikes" "ru-forms")) {
            for word in words.split_ascii_whitespace() {
                let text = if word.ends_with('\'') { format!("{word}ami") } else { word.to_owned() };
                let mut spellings: Vec<String> =
                    lexemes(&text).iter().map(|lexeme| lexeme.spelling()).collect();
                // Where a dictionary cuts a word depends on the words around it.
                spellings.push(spellings.concat());
                let is_listed = |spelling: &String| Word::of(spelling) == word_of(word, Rules::Current);
                assert!(spellings.iter().any(is_listed), "{code}: {word}");
            }
        }
    }

    #[test]
    fn lookalikes_are_stop_words_abroad_and_not_in_english() {
        for word in include_str!("lookalikes.txt").split_ascii_whitespace() {
            let reasons = LISTED[&Word::of(word)];
            assert!(reasons.any(Reasons::LATIN) && !reasons.any(Reasons::ENGLISH), "{word}");
        }
    }
}
