//! The spellings that a target takes in, and those beside it that it leaves out.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::instances::{Targets, positions};
use super::{LIVE, LiveSegment, Since, View};
use crate::Result;
use crate::target::Target;
use crate::text::{Word, WordMap, bare_letters};

const MOST_FORMS: usize = 50;
const MOST_NEAR: usize = 5;

/// A target's spellings with their numbers of posts, the commonest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spellings {
    /// What it matched, if its name does not list that: the words that a prefix took, or inflected forms.
    pub forms: Vec<(String, u64)>,
    /// The words that differ from it only in accents, spaces or symbols. If it has no posts, also
    /// those that are an edit or two away.
    pub near: Vec<(String, u64)>,
}

/// One target's posts by spelling, or a change to that. Counts of different segments add up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    forms: BTreeMap<String, i64>,
    near: BTreeMap<String, i64>,
    /// Whether the target has no posts, so that `near` has misspellings too.
    pub is_missing: bool,
}

impl Counts {
    /// Adds other counts. A spelling that is left with no post is forgotten.
    pub fn add(&mut self, other: Counts) {
        for (ours, theirs) in [(&mut self.forms, other.forms), (&mut self.near, other.near)] {
            theirs.into_iter().for_each(|(word, posts)| *ours.entry(word).or_default() += posts);
            ours.retain(|_, posts| *posts != 0);
        }
    }

    /// The commonest spellings.
    pub fn spellings(&self) -> Spellings {
        let commonest = |counts: &BTreeMap<String, i64>, most| {
            let mut words: Vec<_> =
                counts.iter().map(|(word, posts)| (word.clone(), *posts as u64)).collect();
            words.sort_by_key(|(_, posts)| std::cmp::Reverse(*posts));
            words.truncate(most);
            words
        };
        Spellings { forms: commonest(&self.forms, MOST_FORMS), near: commonest(&self.near, MOST_NEAR) }
    }
}

/// Counts the spellings of some of the targets that a user named, a segment at a time.
pub struct Survey<'a> {
    targets: &'a [Target],
    /// The positions of the targets whose forms are counted, and the way to find all targets if there are any.
    open: Vec<usize>,
    finder: Option<Targets>,
    /// The targets by the bare letters of their forms.
    by_letters: WordMap<Vec<usize>>,
    /// Whether some form has more than its bare letters, so that a word in ASCII may be near it.
    has_marked_forms: bool,
    missing: Vec<Misspelling<'a>>,
}

impl<'a> Survey<'a> {
    /// A survey of the `targets` at the `chosen` positions. Misspellings are sought for those that are `missing`.
    pub fn new(targets: &'a [Target], chosen: &[usize], missing: &[bool]) -> Survey<'a> {
        let open: Vec<usize> = chosen.iter().copied().filter(|&at| targets[at].is_open()).collect();
        let (mut by_letters, mut has_marked_forms) = (WordMap::<Vec<usize>>::default(), false);
        for &position in chosen {
            for spelling in targets[position].plain_spellings() {
                let letters = bare_letters(&spelling);
                has_marked_forms |= letters != spelling;
                by_letters.entry(Word::of(&letters)).or_default().push(position);
            }
        }
        let missing = chosen.iter().filter(|&&at| missing[at]);
        Survey {
            targets,
            finder: if open.is_empty() { None } else { Some(Targets::new(targets.to_vec(), false)) },
            open,
            by_letters,
            has_marked_forms,
            missing: missing.map(|&at| Misspelling::new(at, &targets[at].name)).collect(),
        }
    }

    /// Adds to each target's `counts` the rows of a segment that have come to life `since`, less those that have ended.
    pub fn count(&self, segment: &LiveSegment, since: Since, counts: &mut [Counts]) -> Result<()> {
        let is_empty = self.open.is_empty() && self.by_letters.is_empty() && self.missing.is_empty();
        if is_empty || !segment.changed(since) {
            return Ok(());
        }
        let (opened, then) = (segment.segment.open()?, segment.marks_at(since));
        let view = &opened.view();
        let change = |row: usize| {
            i64::from(segment.marks()[row] & LIVE) - then.map_or(0, |then| i64::from(then[row] & LIVE))
        };
        if let Some(finder) = &self.finder {
            let instances = segment.instances(finder)?;
            for &target in &self.open {
                for row in
                    instances.rows.get(target).iter().map(|&row| row as usize).filter(|&row| change(row) != 0)
                {
                    if let Some(form) =
                        self.targets[target].spelling_in(view.tokens_of(row), view, view.text(row)?)
                    {
                        *counts[target].forms.entry(form).or_default() += change(row);
                    }
                }
            }
        }
        let near = self.near_entries(view);
        if near.is_empty() {
            return Ok(());
        }
        let mut is_near = vec![false; view.surface_words.len()];
        near.iter().for_each(|&(entry, _)| is_near[entry] = true);
        // For each near entry, the change to its posts and the last row that had it.
        let mut posts = BTreeMap::<usize, (i64, Option<usize>)>::new();
        for at in positions(view.tokens, &is_near) {
            let row = view.token_ends.partition_point(|&end| end <= at);
            let (count, last) = posts.entry(view.tokens[at as usize].index()).or_default();
            if last.replace(row) != Some(row) {
                *count += change(row);
            }
        }
        for (entry, target) in near {
            if let Some(&(count, _)) = posts.get(&entry) {
                *counts[target].near.entry(view.surfaces.get(entry).to_owned()).or_default() += count;
            }
        }
        Ok(())
    }

    /// Each entry of a segment's vocabulary with each target that it is near.
    fn near_entries(&self, view: &View<'_>) -> Vec<(usize, usize)> {
        let mut near = Vec::new();
        for (entry, &word) in view.surface_words.iter().enumerate() {
            let bytes = view.surfaces.bytes_of(entry);
            // These bytes start the Latin letters that have accents.
            let targets = if !bytes.is_ascii() && bytes.iter().any(|byte| matches!(byte, 0xc3..=0xc8 | 0xe1))
            {
                self.by_letters.get(&Word::of(&bare_letters(view.surfaces.get(entry))))
            } else if self.has_marked_forms {
                self.by_letters.get(&word)
            } else {
                None
            };
            let others = targets
                .into_iter()
                .flatten()
                .filter(|&&target| !self.targets[target].owns_entry(entry, view));
            near.extend(others.map(|&target| (entry, target)));
            if !self.missing.is_empty() {
                let has = byte_set(bytes);
                let misspelled = self.missing.iter().filter(|name| name.is_near(bytes, has));
                near.extend(misspelled.map(|name| (entry, name.target)));
            }
        }
        near.sort_unstable();
        near.dedup();
        near
    }
}

/// The name of a target that never occurs, as a test for the words that it may be a misspelling of.
struct Misspelling<'a> {
    target: usize,
    name: &'a str,
    bytes: u64,
    edits: usize,
    /// The most bytes that those edits change.
    changed_bytes: usize,
}

/// Which bytes a word has, folded into 64 bits.
fn byte_set(word: &[u8]) -> u64 {
    word.iter().fold(0, |set, byte| set | 1 << (byte % 64))
}

impl<'a> Misspelling<'a> {
    fn new(target: usize, name: &'a str) -> Misspelling<'a> {
        let edits = if name.chars().count() < 6 { 1 } else { 2 };
        let changed_bytes = edits * if name.is_ascii() { 1 } else { 3 };
        Misspelling { target, name, bytes: byte_set(name.as_bytes()), edits, changed_bytes }
    }

    /// Whether a word, which has this set of bytes, is an edit or two away. The first two tests only save time.
    #[inline]
    fn is_near(&self, word: &[u8], bytes: u64) -> bool {
        word.len().abs_diff(self.name.len()) <= self.changed_bytes
            && (bytes ^ self.bytes).count_ones() as usize <= 2 * self.changed_bytes
            && word != Word::NUMBER.as_bytes()
            && (1..=self.edits).contains(&strsim::osa_distance(&String::from_utf8_lossy(word), self.name))
    }
}
