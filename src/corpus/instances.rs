//! Which rows have which targets.

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::View;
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

    /// The rows of a segment that have each target, in ascending order, whether they are live or not.
    pub fn find(&self, view: &View<'_>) -> Lists<u32> {
        match &self.finder {
            Finder::InText(matcher) => self.find_in_text(matcher, view),
            Finder::InColumn(numbers) => self.find_in_column(numbers, view),
        }
    }

    fn find_in_column(&self, numbers: &HashMap<String, u32>, view: &View<'_>) -> Lists<u32> {
        let numbers: Vec<_> = view.target_names.iter().map(|name| numbers.get(name)).collect();
        let found: Vec<_> = (0..view.flags.len())
            .filter_map(|row| Some((*numbers[view.target_of(row)?]?, row as u32)))
            .collect();
        self.by_target(&found)
    }

    fn find_in_text(&self, matcher: &Matcher, view: &View<'_>) -> Lists<u32> {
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
