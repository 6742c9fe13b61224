//! The words whose senses are sought, and where they occur in a post.
//!
//! A [`Target`] has one or more forms. A `form` is a run of `pattern`s over tokens, and a `literal`
//! over the text if it has numbers or symbols. Nothing here depends on a particular vocabulary, so
//! a target can be sought in posts that were tokenised long before it was named.

mod form;
mod literal;
mod matcher;
mod pattern;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use self::form::{Form, word_pattern};
use self::literal::{Literal, NormalText};
pub use self::matcher::Matcher;
use self::pattern::Pattern;
use crate::text::{Analyzer, Lemma, Reading, Stemmer, Token, Word, WordTable};
use crate::{Error, Result};

/// A word, phrase or list of forms whose senses are sought.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    /// What results call it.
    pub name: String,
    forms: Vec<Form>,
    /// Looser forms, tried in a post that names the target in a column but has none of its `forms`.
    fallbacks: Vec<Form>,
    /// The words that its own tokens count as in a graph. These are never its context words.
    own_words: Vec<Word>,
    /// A word that one of these patterns accepts is no context word either.
    own_patterns: Vec<Pattern>,
}

impl Target {
    /// The target that a user names, such as `Jaguar`, `new york`, `covid-19`, `vaccin*` or `apple|apples`.
    pub fn parse(spelling: &str, analyzer: &mut Analyzer) -> Result<Target> {
        let forms: Vec<&str> = spelling.split('|').map(str::trim).collect();
        let name = forms.join("|").split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
        if let Some(fault) = forms.iter().find_map(|form| fault(form)) {
            return Err(Error::Usage(format!("the target {spelling:?} {fault}")));
        }
        // A state keeps only the name, so the forms come from that.
        Ok(Target::with_forms(&name, &name, analyzer.inflections(), analyzer))
    }

    /// The target that a record names in its target column. A part-of-speech suffix, as in `bank.n`, is no word of it.
    ///
    /// Such a name is often a lemma, and the post has an inflected form.
    pub fn of_column(name: &str, analyzer: &mut Analyzer) -> Target {
        let words =
            [".n", ".v", ".a", ".j", ".r"].iter().find_map(|tag| name.strip_suffix(tag)).unwrap_or(name);
        let mut target = Target::with_forms(name, words, analyzer.inflections(), analyzer);
        let stemmer = analyzer.inflections().unwrap_or_default();
        for written in words.split('|') {
            let mut patterns = Form::parse(written, Some(stemmer)).patterns;
            patterns.retain(|pattern| *pattern != Pattern::Exact(Word::of(Word::NUMBER)));
            let form = Form { patterns, ..Form::default() };
            if !form.patterns.is_empty() && !target.forms.contains(&form) {
                target.fallbacks.push(form);
            }
        }
        target
    }

    /// The target for a word of a vocabulary, whose spelling is already normal.
    pub fn of_word(spelling: &str) -> Target {
        let word = Word::of(spelling);
        let form = Form { patterns: vec![word_pattern(spelling.to_owned(), None)], ..Form::default() };
        let mut target = Target::new(spelling, vec![form], vec![word]);
        target.own_inflections(spelling);
        target
    }

    /// The target whose forms are exactly these runs of words, as in a model of format 1.
    pub(crate) fn of_runs(name: &str, forms: Vec<Vec<Word>>, own_words: Vec<Word>) -> Target {
        Target::new(name, forms.into_iter().map(Form::of_words).collect(), own_words)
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

    fn new(name: &str, forms: Vec<Form>, own_words: Vec<Word>) -> Target {
        let patterns = forms.iter().flat_map(|form| &form.patterns);
        let own_patterns =
            patterns.filter(|pattern| !matches!(pattern, Pattern::Exact(_))).cloned().collect();
        Target { name: name.to_owned(), forms, fallbacks: Vec::new(), own_words, own_patterns }
    }

    fn with_forms(
        name: &str,
        written: &str,
        inflections: Option<Stemmer>,
        analyzer: &mut Analyzer,
    ) -> Target {
        let mut forms: Vec<Form> = written.split('|').map(|form| Form::parse(form, inflections)).collect();
        forms.retain(|form| !form.patterns.is_empty() || form.literal.is_some());
        let mut target = Target::new(name, forms, Vec::new());
        let mut tokens = Vec::new();
        written.split('|').for_each(|form| analyzer.analyze(form, &mut tokens));
        let vocabulary = analyzer.vocabulary();
        for entry in tokens.iter().map(|token| token.index()) {
            target.own_words.extend([vocabulary.surface_words[entry], vocabulary.words()[entry]]);
            if inflections.is_none() {
                target.own_inflections(vocabulary.surface(entry));
            }
        }
        target.own_words.sort_unstable();
        target.own_words.dedup();
        target
    }

    /// Keeps a word's inflected forms out of the target's context words, if its script shows which
    /// language it is in.
    fn own_inflections(&mut self, spelling: &str) {
        if let Some(lemma) = Lemma::new(spelling, Stemmer::default())
            && !lemma.is_latin()
        {
            self.own_patterns.push(Pattern::Inflected(lemma));
        }
    }

    /// Whether the word with this spelling is part or a form of the target, and so no context word of it.
    #[inline]
    pub fn owns_spelling(&self, word: Word, spelling: &str) -> bool {
        self.own_words.contains(&word)
            || self.own_patterns.iter().any(|pattern| pattern.accepts(word, spelling))
    }

    /// As [`Target::owns_spelling`], for an entry of a vocabulary.
    #[inline]
    pub fn owns_entry(&self, entry: usize, table: &impl WordTable) -> bool {
        let word = table.words()[entry];
        match self.own_patterns[..] {
            [] => self.own_words.contains(&word),
            _ => self.owns_spelling(word, table.surface(entry)),
        }
    }

    /// Flags the target's own tokens in some posts, which end at `ends`, for a
    /// [`crate::graph::Context`].
    ///
    /// A post is known to have the target, so its text is not read: for `$all`, a plain `all` is flagged too.
    #[inline]
    pub fn mark(&self, tokens: &mut [Token], ends: &[u32], table: &impl WordTable) {
        let (surfaces, words) = (table.surface_words(), table.words());
        if let ([own], [form], []) = (&self.own_words[..], &self.forms[..], &self.own_patterns[..])
            && form.patterns.len() == 1
            && self.fallbacks.is_empty()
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
            for token in post.iter_mut().filter(|token| token.kept() && self.owns_entry(token.index(), table))
            {
                token.0 &= !Token::KEPT;
            }
            if !mark_forms(&self.forms, post, table) {
                mark_forms(&self.fallbacks, post, table);
            }
        }
    }

    /// Whether it matches spellings that its name does not list: by a prefix, or as inflected forms.
    pub fn is_open(&self) -> bool {
        let is_open = |pattern: &Pattern| matches!(pattern, Pattern::Inflected(_) | Pattern::Korean(_));
        self.name.contains('*') || self.forms.iter().flat_map(|form| &form.patterns).any(is_open)
    }

    /// The normal spelling of each form that it lists in full, if that starts and ends with a letter or digit.
    pub fn plain_spellings(&self) -> Vec<String> {
        let mut spellings: Vec<String> =
            self.name.split('|').map(|form| Literal::new(form, false).text().to_owned()).collect();
        spellings
            .retain(|form| form.starts_with(char::is_alphanumeric) && form.ends_with(char::is_alphanumeric));
        spellings
    }

    /// The normal spelling of its first match in a post that has it.
    pub fn spelling_in(&self, tokens: &[Token], table: &impl WordTable, text: &str) -> Option<String> {
        self.forms.iter().find_map(|form| match &form.literal {
            Some(literal) => literal.find(&NormalText::new(text)).map(str::to_owned),
            None => (0..tokens.len()).find_map(|at| {
                let matched = &tokens[at..at + form.length_at(&tokens[at..], table)?];
                let words: Vec<&str> = matched.iter().map(|token| table.surface(token.index())).collect();
                let space = if form.patterns.len() > 1 { " " } else { "" };
                Some([if form.is_hashtag { "#" } else { "" }, &words.join(space)].concat())
            }),
        })
    }
}

/// Flags the tokens that some forms match, and returns whether there are any.
#[inline]
fn mark_forms(forms: &[Form], post: &mut [Token], table: &impl WordTable) -> bool {
    let mut found = false;
    for at in 0..post.len() {
        let length = forms.iter().filter_map(|form| form.length_at(&post[at..], table)).max().unwrap_or(0);
        post[at..at + length].iter_mut().for_each(|token| token.0 = token.0 & !Token::KEPT | Token::TARGET);
        found |= length > 0;
    }
    found
}

/// If a form would not match what its user means, a message that says why and what to write.
fn fault(written: &str) -> Option<&'static str> {
    let form = Form::parse(written, None);
    let is_list = |(at, sign): (usize, &str)| {
        let is_in_number =
            written[..at].ends_with(char::is_numeric) && written[at + 1..].starts_with(char::is_numeric);
        sign != "," || !is_in_number
    };
    if written.split_whitespace().any(|word| word.starts_with('*')) {
        Some("has a * before a word; a * may only end one, as in vaccin*")
    } else if form.patterns.is_empty()
        && form.literal.as_ref().is_none_or(|literal| literal.text().is_empty())
    {
        Some("has an empty form; write a word, or forms such as apple|apples")
    } else if written.match_indices([',', ';', '\t']).any(is_list) {
        Some(
            "looks like a list; give each target its own --target or line, or write a phrase with spaces only",
        )
    } else if form.literal.is_some() && written.contains("* ") {
        Some("has a * before its last word; with numbers or symbols, a * may only end the target")
    } else {
        None
    }
}
