//! Which rows have which targets.

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::{Held, LEADS, View};
use crate::Result;
use crate::columns::Lists;
use crate::target::{Matcher, Target};

/// The targets of one wave, numbered from 0, and the way to find them.
#[derive(Default)]
pub struct Targets {
    /// The targets.
    pub list: Vec<Target>,
    /// Tells these targets from any others, and from these as another version may find them.
    pub key: u64,
    finder: Finder,
}

/// The rows of one segment that have each of some targets, live or not.
#[derive(Serialize, Deserialize)]
pub struct Instances {
    /// The [`Targets::key`] of those targets.
    pub key: u64,
    /// The rows, by target.
    pub rows: Lists<u32>,
}

enum Finder {
    InText(Matcher),
    InColumn(HashMap<String, u32>),
}

impl Default for Finder {
    fn default() -> Self {
        Finder::InText(Matcher::default())
    }
}

/// Rows of one segment that began or ceased to count for one target.
pub struct Change {
    /// The segment's position in the shard.
    pub segment: usize,
    /// The target's number.
    pub target: usize,
    /// The rows.
    pub rows: Vec<u32>,
    /// 1 if they began, -1 if they ceased.
    pub sign: i32,
}

impl Targets {
    /// Targets that are sought in the text, or that records name in a column.
    pub fn new(list: Vec<Target>, in_column: bool) -> Targets {
        let numbered = (0..).zip(&list);
        let finder = match in_column {
            true => {
                Finder::InColumn(numbered.map(|(number, target)| (target.name.clone(), number)).collect())
            }
            false => Finder::InText(Matcher::new(numbered)),
        };
        let what = bincode::serialize(&(env!("CARGO_PKG_VERSION"), in_column, &list)).expect("plain data");
        Targets { list, key: xxhash_rust::xxh3::xxh3_64(&what), finder }
    }

    /// What the `segment`th segment changes for each target; everything in it, if `from_nothing`.
    pub fn changes(&self, segment: usize, held: &mut Held, from_nothing: bool) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        let mut record = |lists: &Lists<u32>, sign, counts: &dyn Fn(&u32) -> bool| {
            for (target, rows) in lists.iter().enumerate() {
                let rows: Vec<u32> = rows.iter().copied().filter(counts).collect();
                changes.extend((!rows.is_empty()).then_some(Change { segment, target, rows, sign }));
            }
        };
        if held.instances.as_ref().is_none_or(|instances| instances.key != self.key) {
            let rows = self.in_all_rows(&held.segment.open()?.view());
            held.instances = Some(Instances { key: self.key, rows });
        }
        if let Some(instances) = held.instances.as_ref().filter(|_| from_nothing || held.fresh) {
            record(&instances.rows, 1, &|row| held.marks()[*row as usize] & LEADS != 0);
        } else if held.changed() {
            let opened = held.segment.open()?;
            for (rows, sign) in held.changes(LEADS).into_iter().zip([1, -1]) {
                record(&self.in_rows(&opened.view(), rows.into_iter()), sign, &|_| true);
            }
        }
        Ok(changes)
    }

    fn in_all_rows(&self, view: &View<'_>) -> Lists<u32> {
        let Finder::InText(matcher) = &self.finder else {
            return self.in_rows(view, 0..view.flags.len() as u32);
        };
        let starts: Vec<bool> =
            view.surface_words.iter().map(|word| !matcher.starting_with(*word).is_empty()).collect();
        let (mut found, mut row, mut hits) = (Vec::new(), 0, [0; 256]);
        // One pass over all tokens with no branch on their values; few of them start a target.
        for (block, tokens) in view.tokens.chunks(hits.len() - 1).enumerate() {
            let mut count = 0u8;
            for (at, token) in tokens.iter().enumerate() {
                hits[usize::from(count)] = at as u8;
                count += u8::from(starts[token.index()]);
            }
            for hit in &hits[..usize::from(count)] {
                let at = block * (hits.len() - 1) + usize::from(*hit);
                row += view.token_ends[row..].iter().take_while(|end| **end as usize <= at).count();
                self.match_at(matcher, view, row as u32, at, &mut found);
            }
        }
        self.by_target(&found)
    }

    fn in_rows(&self, view: &View<'_>, rows: impl Iterator<Item = u32>) -> Lists<u32> {
        let mut found = Vec::new();
        match &self.finder {
            Finder::InText(matcher) => rows.for_each(|row| {
                let end = view.token_ends[row as usize] as usize;
                let start = end - view.tokens_of(row as usize).len();
                (start..end).for_each(|at| self.match_at(matcher, view, row, at, &mut found));
            }),
            Finder::InColumn(numbers) => {
                let numbers: Vec<_> = view.target_names.iter().map(|name| numbers.get(name)).collect();
                found.extend(rows.filter_map(|row| Some((*numbers[view.target_of(row as usize)?]?, row))));
            }
        }
        self.by_target(&found)
    }

    /// Notes the targets that start at token `at` of the segment, unless the row has them already.
    #[inline]
    fn match_at(&self, matcher: &Matcher, view: &View<'_>, row: u32, at: usize, found: &mut Vec<(u32, u32)>) {
        let tokens = &view.tokens[at..view.token_ends[row as usize] as usize];
        for &target in matcher.starting_with(view.surface_words[tokens[0].index()]) {
            let known =
                found.iter().rev().take_while(|earlier| earlier.1 == row).any(|earlier| earlier.0 == target);
            if !known && self.list[target as usize].length_at(tokens, view.surface_words).is_some() {
                found.push((target, row));
            }
        }
    }

    fn by_target(&self, found: &[(u32, u32)]) -> Lists<u32> {
        Lists::grouped(self.list.len(), found.iter().map(|&(target, row)| (target as usize, row)))
    }
}
