//! The words whose senses are sought, and where they occur in a post.

use serde::{Deserialize, Serialize};

use crate::text::{Analyzer, Reading, Token, Word, WordMap};
use crate::{Error, Result};

/// A word, phrase or list of forms whose senses are sought.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    /// What results call it.
    pub name: String,
    /// Each form as the surfaces of its tokens.
    forms: Vec<Vec<Word>>,
    /// What its tokens count as in a graph. These are never its context words.
    own_words: Vec<Word>,
}

impl Target {
    /// The target that a user names, such as `Jaguar`, `new york` or `apple|apples`.
    pub fn parse(spelling: &str, analyzer: &mut Analyzer) -> Result<Target> {
        let forms: Vec<&str> = spelling.split('|').map(str::trim).collect();
        let name = forms.join("|").split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
        if let Some(fault) = forms.iter().find_map(|form| fault(form, analyzer)) {
            return Err(Error::Usage(format!("the target {spelling:?} {fault}")));
        }
        Ok(Target::with_forms(name, &forms, analyzer))
    }

    /// The target that a record names in its target column. A part-of-speech suffix, as in `bank.n`, is no word of it.
    pub fn of_column(name: &str, analyzer: &mut Analyzer) -> Target {
        let words =
            [".n", ".v", ".a", ".j", ".r"].iter().find_map(|tag| name.strip_suffix(tag)).unwrap_or(name);
        Target::with_forms(name.to_owned(), &words.split('|').collect::<Vec<_>>(), analyzer)
    }

    /// The target for a word of a vocabulary, whose spelling is already normal.
    pub fn of_word(spelling: &str) -> Target {
        let word = Word::of(spelling);
        Target { name: spelling.to_owned(), forms: vec![vec![word]], own_words: vec![word] }
    }

    /// The targets that a user names, sorted by name, each once.
    pub fn parse_all(spellings: &[String], reading: &Reading) -> Result<Vec<Target>> {
        let mut analyzer = Analyzer::new(reading);
        let mut targets: Vec<Target> =
            spellings.iter().map(|spelling| Target::parse(spelling, &mut analyzer)).collect::<Result<_>>()?;
        targets.sort_by(|a, b| a.name.cmp(&b.name));
        targets.dedup_by(|a, b| a.name == b.name);
        Ok(targets)
    }

    fn with_forms(name: String, spellings: &[&str], analyzer: &mut Analyzer) -> Target {
        let (mut forms, mut own_words) = (Vec::new(), Vec::new());
        for spelling in spellings {
            let mut tokens = Vec::new();
            analyzer.analyze(spelling, &mut tokens);
            let vocabulary = analyzer.vocabulary();
            let form: Vec<Word> =
                tokens.iter().map(|token| vocabulary.surface_words[token.index()]).collect();
            own_words.extend(&form);
            own_words.extend(tokens.iter().filter_map(|token| vocabulary.lemma_words.get(token.index())));
            forms.extend((!form.is_empty()).then_some(form));
        }
        own_words.sort_unstable();
        own_words.dedup();
        Target { name, forms, own_words }
    }

    /// Whether `word` is part of the target, and so no context word of it.
    #[inline]
    pub fn owns(&self, word: Word) -> bool {
        self.own_words.contains(&word)
    }

    /// How many tokens of the target start at the head of `tokens`, if it starts there.
    #[inline]
    pub fn length_at(&self, tokens: &[Token], surfaces: &[Word]) -> Option<usize> {
        let starts = |form: &&Vec<Word>| {
            form.len() <= tokens.len()
                && form.iter().zip(tokens).all(|(word, token)| surfaces[token.index()] == *word)
        };
        self.forms.iter().filter(starts).map(Vec::len).max()
    }

    /// Flags the tokens of some posts, which end at `ends`, as a [`crate::graph::Context`] of this target wants them.
    ///
    /// `surfaces` and `words` are the vocabulary's words as written and as counted.
    #[inline]
    pub fn mark_all(&self, tokens: &mut [Token], ends: &[u32], surfaces: &[Word], words: &[Word]) {
        if let ([own], [form]) = (&self.own_words[..], &self.forms[..])
            && form.len() == 1
        {
            // Most targets are one word, and can be marked with no branch on where they stand.
            for token in tokens {
                let (owned, named) = (words[token.index()] == *own, surfaces[token.index()] == *own);
                token.0 = (token.0 & !(u32::from(owned) * Token::KEPT)) | (u32::from(named) * Token::TARGET);
            }
            return;
        }
        for (start, end) in std::iter::once(&0).chain(ends).zip(ends) {
            let post = &mut tokens[*start as usize..*end as usize];
            for at in 0..post.len() {
                if self.owns(words[post[at].index()]) {
                    post[at].0 &= !Token::KEPT;
                    let length = self.length_at(&post[at..], surfaces).unwrap_or(0);
                    post[at..at + length].iter_mut().for_each(|token| token.0 |= Token::TARGET);
                }
            }
        }
    }

    /// Writes to `marked` one post's tokens, flagged as by [`Target::mark_all`].
    #[inline]
    pub fn mark(&self, tokens: &[Token], surfaces: &[Word], words: &[Word], marked: &mut Vec<Token>) {
        marked.clear();
        marked.extend_from_slice(tokens);
        self.mark_all(marked, &[tokens.len() as u32], surfaces, words);
    }
}

/// Why a form would not match what its user means, and the cure.
fn fault(form: &str, analyzer: &mut Analyzer) -> Option<String> {
    let mut tokens = Vec::new();
    analyzer.analyze(form, &mut tokens);
    let surfaces = &analyzer.vocabulary().surfaces;
    let words = tokens.iter().map(|token| surfaces.get(token.index())).collect::<Vec<_>>().join(" ");
    let digits = |text: &str| text.chars().filter(|letter| letter.is_numeric()).count();
    let has_symbol = form.contains(['+', '@']) || form.ends_with('#') || form.starts_with('.');
    Some(if form.is_empty() {
        "has an empty form; write a word, or forms such as apple|apples".into()
    } else if words.is_empty() {
        "can never match: mentions, links, numbers and punctuation are not words; \
         name it in a column of its posts and give --target-column"
            .into()
    } else if form.starts_with('*') || form.ends_with('*') {
        "has a wildcard, but targets match whole words; list the forms, as in vaccine|vaccines".into()
    } else if form.contains([',', ';', '\t']) {
        format!(
            "would match the phrase {words:?}; if that is meant, name it so, or else give each target \
             its own --target or line"
        )
    } else if has_symbol || digits(form) > digits(&words) {
        format!(
            "would match every {words:?}, as numbers and punctuation are not words; if that is meant, name it \
             so, or else use a spelling in one word, such as covid19 or cpp, or --target-column"
        )
    } else {
        return None;
    })
}

/// Finds which of many targets a post has.
#[derive(Clone, Debug, Default)]
pub struct Matcher {
    by_first_word: WordMap<Vec<u32>>,
}

impl Matcher {
    /// A matcher that calls each target by the number that comes with it.
    pub fn new<'a>(targets: impl IntoIterator<Item = (u32, &'a Target)>) -> Matcher {
        let mut by_first_word = WordMap::<Vec<u32>>::default();
        for (number, target) in targets {
            for form in &target.forms {
                let numbers = by_first_word.entry(form[0]).or_default();
                if numbers.last() != Some(&number) {
                    numbers.push(number);
                }
            }
        }
        Matcher { by_first_word }
    }

    /// The targets that may start with a token of this surface; [`Target::length_at`] decides.
    #[inline]
    pub fn starting_with(&self, surface: Word) -> &[u32] {
        self.by_first_word.get(&surface).map_or(&[], Vec::as_slice)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::{TextDefaults, TextOptions};

    fn analyzer() -> Analyzer {
        Analyzer::new(&TextOptions::default().resolve(TextDefaults::default()).unwrap())
    }

    fn occurs(target: &str, text: &str) -> bool {
        let (mut analyzer, mut tokens) = (analyzer(), Vec::new());
        let target = Target::parse(target, &mut analyzer).unwrap();
        analyzer.analyze(text, &mut tokens);
        let surfaces = &analyzer.vocabulary().surface_words;
        (0..tokens.len()).any(|at| target.length_at(&tokens[at..], surfaces).is_some())
    }

    #[test]
    fn a_word_may_hold_digits_and_joiners() {
        for (target, with, without) in [
            ("5g", "a 5G mast", "a 4G mast"),
            ("ps5", "my #PS5", "my PS4"),
            ("web3", "Web3's fans", "the web"),
            ("covid19", "#COVID19", "covid"),
            ("at&t", "AT&T's network", "at t"),
        ] {
            assert!(occurs(target, with) && !occurs(target, without), "{target}");
        }
    }

    #[test]
    fn a_target_that_would_match_something_else_is_refused() {
        for (target, cause) in [
            ("apple|", "an empty form"),
            ("9/11", "can never match"),
            ("vaccin*", "wildcard"),
            ("apple,pear", "the phrase \"apple pear\""),
            ("covid-19", "every \"covid\""),
            ("cpp|c++", "every \"c\""),
        ] {
            let error = Target::parse(target, &mut analyzer()).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
