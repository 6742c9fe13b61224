//! Finds which of many targets a post has.

use aho_corasick::AhoCorasick;

use super::Target;
use super::form::Form;
use super::literal::NormalText;
use super::pattern::Pattern;
use crate::text::{Stemmer, Token, Word, WordMap, WordTable, clean};

/// An index of the forms of many targets. The time that a post takes does not grow with their number.
///
/// Ask [`Matcher::may_start`] once for each entry of a vocabulary, and [`Matcher::find`] for the
/// posts that have such an entry.
#[derive(Clone, Debug, Default)]
pub struct Matcher {
    /// Each form, with the number of its target.
    forms: Vec<(u32, Form)>,
    /// The forms that may start at a token: by its word, by its first bytes, and by its stem.
    by_word: WordMap<Vec<u32>>,
    by_prefix: WordMap<Vec<u32>>,
    by_stem: WordMap<Vec<u32>>,
    /// The lengths of the keys of `by_prefix`, and the stemmers of those of `by_stem`.
    prefix_lengths: Vec<usize>,
    stemmers: Vec<Stemmer>,
    /// Searches for the needles of all forms with a literal. `literals` has each needle's index in
    /// `forms`.
    needles: Option<AhoCorasick>,
    literals: Vec<u32>,
    reads_every_text: bool,
}

impl Matcher {
    /// A matcher that calls each target by the number that comes with it.
    pub fn new<'a>(targets: impl IntoIterator<Item = (u32, &'a Target)>) -> Matcher {
        let (mut matcher, mut needles) = (Matcher::default(), Vec::new());
        for (number, target) in targets {
            for form in &target.forms {
                let index = matcher.forms.len() as u32;
                matcher.forms.push((number, form.clone()));
                match form.patterns.first() {
                    Some(pattern) => matcher.add_start(pattern, index),
                    None => matcher.reads_every_text = true,
                }
                if let Some(literal) = &form.literal {
                    needles.push(literal.needle());
                    matcher.literals.push(index);
                }
            }
        }
        if !needles.is_empty() {
            let built = AhoCorasick::builder().ascii_case_insensitive(true).build(needles);
            matcher.needles = Some(built.expect("a job's targets are far below its limit of 2^31 states"));
        }
        matcher
    }

    fn add_start(&mut self, pattern: &Pattern, form: u32) {
        let add = |map: &mut WordMap<Vec<u32>>, key| map.entry(key).or_default().push(form);
        match pattern {
            Pattern::Exact(word) => add(&mut self.by_word, *word),
            Pattern::Inflected(lemma) => {
                lemma.stems.iter().for_each(|stem| add(&mut self.by_stem, Word::of(stem)));
                add_once(&mut self.stemmers, lemma.stemmer);
            }
            Pattern::Prefix(text) | Pattern::Korean(text) | Pattern::Unspaced { text, .. } => {
                add(&mut self.by_prefix, Word::of(text));
                add_once(&mut self.prefix_lengths, text.len());
            }
        }
        if let Pattern::Unspaced { text, .. } = pattern {
            text.char_indices().skip(1).for_each(|(end, _)| add(&mut self.by_word, Word::of(&text[..end])));
        }
    }

    /// Calls `visit` with each form that may start at an entry.
    #[inline]
    fn for_each_start(&self, entry: usize, table: &impl WordTable, mut visit: impl FnMut(u32)) {
        let mut look_up =
            |map: &WordMap<Vec<u32>>, key| map.get(&key).into_iter().flatten().for_each(|&form| visit(form));
        look_up(&self.by_word, table.surface_words()[entry]);
        for prefix in self.prefix_lengths.iter().filter_map(|&length| table.surface(entry).get(..length)) {
            look_up(&self.by_prefix, Word::of(prefix));
        }
        for stemmer in &self.stemmers {
            look_up(&self.by_stem, Word::of(&stemmer.inflection_stem(table.surface(entry))));
        }
    }

    /// Whether some target may start at a token of this entry.
    #[inline]
    pub fn may_start(&self, entry: usize, table: &impl WordTable) -> bool {
        let mut may_start = false;
        self.for_each_start(entry, table, |_| may_start = true);
        may_start
    }

    /// Whether some target, such as a handle, has no token, so that any post may have it.
    pub fn reads_every_text(&self) -> bool {
        self.reads_every_text
    }

    /// Replaces `found` with the numbers of a post's targets, in ascending order.
    ///
    /// `starts` are the positions of the tokens for which [`Matcher::may_start`] is true. `text` is
    /// called only if a literal has to be checked.
    #[inline]
    pub fn find<'a, E>(
        &self,
        tokens: &[Token],
        starts: impl Iterator<Item = usize>,
        table: &impl WordTable,
        text: impl FnOnce() -> Result<&'a str, E>,
        found: &mut Vec<u32>,
    ) -> Result<(), E> {
        let form = |index: u32| &self.forms[index as usize].1;
        found.clear();
        for at in starts {
            self.for_each_start(tokens[at].index(), table, |index| {
                if form(index).length_at(&tokens[at..], table).is_some() {
                    found.push(index);
                }
            });
        }
        if let Some(needles) = &self.needles
            && (self.reads_every_text || found.iter().any(|&index| form(index).literal.is_some()))
        {
            self.check_literals(needles, text()?, found);
        }
        found.iter_mut().for_each(|index| *index = self.forms[*index as usize].0);
        if found.len() > 1 {
            found.sort_unstable();
            found.dedup();
        }
        Ok(())
    }

    /// Leaves in `forms` those that need no literal, and those whose literal the text has.
    fn check_literals(&self, needles: &AhoCorasick, text: &str, forms: &mut Vec<u32>) {
        let form = |index: u32| &self.forms[index as usize].1;
        let cleaned = clean(text);
        let needled = needles.find_overlapping_iter(&*cleaned).map(|hit| self.literals[hit.pattern()]);
        let mut needled: Vec<u32> = needled.collect();
        needled.sort_unstable();
        needled.dedup();
        // Normalising a whole post is slow, and the search for needles rules out most posts first.
        if cleaned.is_ascii() {
            forms.retain(|index| form(*index).literal.is_none() || needled.binary_search(index).is_ok());
        }
        forms.extend(needled.iter().filter(|&&index| form(index).patterns.is_empty()));
        forms.sort_unstable();
        forms.dedup();
        let mut spelled = None;
        forms.retain(|&index| match &form(index).literal {
            Some(literal) => literal.find(spelled.get_or_insert_with(|| NormalText::new(text))).is_some(),
            None => true,
        });
    }
}

fn add_once<T: PartialEq>(list: &mut Vec<T>, value: T) {
    if !list.contains(&value) {
        list.push(value);
    }
}
