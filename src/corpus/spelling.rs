//! The spellings that a target takes in, and those beside it that it leaves out.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::instances::{Targets, positions};
use super::{LIVE, LiveSegment, View};
use crate::Result;
use crate::target::Target;
use crate::text::{Word, WordMap, bare_letters};

/// Misspellings are sought for this many of the targets that never occur.
const MOST_MISSING: usize = 100;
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

/// Posts by spelling, for each target that has any. Counts of different segments add up.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Counts {
    forms: BTreeMap<(usize, String), u64>,
    near: BTreeMap<(usize, String), u64>,
}

impl Counts {
    /// The spellings of the `target`th target of the survey, over the counts of all workers.
    pub fn spellings(parts: &[Counts], target: usize) -> Spellings {
        let commonest = |of: fn(&Counts) -> &BTreeMap<(usize, String), u64>, most| {
            let mut totals = BTreeMap::new();
            for part in parts {
                for ((_, word), posts) in of(part).range((target, String::new())..(target + 1, String::new()))
                {
                    *totals.entry(word.clone()).or_insert(0) += posts;
                }
            }
            let mut totals: Vec<_> = totals.into_iter().collect();
            totals.sort_by_key(|(_, posts)| std::cmp::Reverse(*posts));
            totals.truncate(most);
            totals
        };
        Spellings {
            forms: commonest(|part| &part.forms, MOST_FORMS),
            near: commonest(|part| &part.near, MOST_NEAR),
        }
    }
}

/// Counts the spellings of the targets that a user named, a segment at a time.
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
    /// A survey for `targets`, of which those at the positions `missing` have no posts.
    ///
    /// Only if `is_thorough` are accented spellings sought for a target that is a word of plain letters. Most
    /// targets are, and a small update of a large state should not read all of it for them.
    pub fn new(targets: &'a [Target], missing: &[usize], is_thorough: bool) -> Survey<'a> {
        let open: Vec<usize> = (0..targets.len()).filter(|&at| targets[at].is_open()).collect();
        let (mut by_letters, mut has_marked_forms) = (WordMap::<Vec<usize>>::default(), false);
        for (position, target) in targets.iter().enumerate() {
            for spelling in target.plain_spellings() {
                let letters = bare_letters(&spelling);
                has_marked_forms |= letters != spelling;
                if is_thorough || letters != spelling {
                    by_letters.entry(Word::of(&letters)).or_default().push(position);
                }
            }
        }
        Survey {
            targets,
            finder: if open.is_empty() { None } else { Some(Targets::new(targets.to_vec(), false)) },
            open,
            by_letters,
            has_marked_forms,
            missing: missing
                .iter()
                .take(MOST_MISSING)
                .map(|&at| Misspelling::new(at, &targets[at].name))
                .collect(),
        }
    }

    /// Whether it has nothing to count.
    pub fn is_empty(&self) -> bool {
        self.open.is_empty() && self.by_letters.is_empty() && self.missing.is_empty()
    }

    /// Adds a segment's live rows to `counts`.
    pub fn count(&self, segment: &LiveSegment, counts: &mut Counts) -> Result<()> {
        let opened = segment.segment.open()?;
        let (view, is_live) = (&opened.view(), |row: usize| segment.marks()[row] & LIVE != 0);
        if let Some(finder) = &self.finder {
            let instances = segment.instances(finder)?;
            for &target in &self.open {
                for row in
                    instances.rows.get(target).iter().map(|&row| row as usize).filter(|&row| is_live(row))
                {
                    if let Some(form) =
                        self.targets[target].spelling_in(view.tokens_of(row), view, view.text(row)?)
                    {
                        *counts.forms.entry((target, form)).or_insert(0) += 1;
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
        // For each near entry, its posts and the last of them.
        let mut posts = BTreeMap::<usize, (u64, Option<usize>)>::new();
        for at in positions(view.tokens, &is_near) {
            let row = view.token_ends.partition_point(|&end| end <= at);
            let (count, last) = posts.entry(view.tokens[at as usize].index()).or_default();
            *count += u64::from(is_live(row) && last.replace(row) != Some(row));
        }
        for (entry, target) in near {
            if let Some(&(count @ 1.., _)) = posts.get(&entry) {
                *counts.near.entry((target, view.surfaces.get(entry).to_owned())).or_insert(0) += count;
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
