//! Which rows have which targets.

use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::View;
use crate::Result;
use crate::columns::Lists;
use crate::target::{Matcher, Target};
use crate::text::{Token, Word, WordTable};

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

/// The part of some [`Instances`] that a run of their targets has, numbered from 0.
pub struct TargetRows {
    all: Arc<Instances>,
    targets: Range<usize>,
}

impl TargetRows {
    /// The rows of these `targets`.
    pub fn new(all: Arc<Instances>, targets: Range<usize>) -> TargetRows {
        TargetRows { all, targets }
    }

    /// The rows of one target.
    pub fn of(&self, target: usize) -> &[u32] {
        self.all.rows.get(self.targets.start + target)
    }

    /// The rows of each target, in order.
    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
        self.targets.clone().map(|target| self.all.rows.get(target))
    }
}

enum Finder {
    InText(Box<Matcher>),
    InColumn(HashMap<String, u32>),
}

impl Default for Finder {
    fn default() -> Self {
        Finder::InText(Box::default())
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
            false => Finder::InText(Box::new(Matcher::new(numbered))),
        };
        let what = bincode::serialize(&(env!("CARGO_PKG_VERSION"), in_column, &list)).expect("plain data");
        Targets { list, key: xxhash_rust::xxh3::xxh3_64(&what), finder }
    }

    /// The rows of a segment that have each target, in ascending order, whether they are live or not.
    pub fn find(&self, view: &View<'_>) -> Result<Lists<u32>> {
        match &self.finder {
            Finder::InText(matcher) => self.find_in_text(matcher, view),
            Finder::InColumn(numbers) => Ok(self.find_in_column(numbers, view)),
        }
    }

    fn find_in_column(&self, numbers: &HashMap<String, u32>, view: &View<'_>) -> Lists<u32> {
        let numbers: Vec<_> = view.target_names.iter().map(|name| numbers.get(name)).collect();
        let found: Vec<_> = (0..view.flags.len())
            .filter_map(|row| Some((*numbers[view.target_of(row)?]?, row as u32)))
            .collect();
        self.by_target(&found)
    }

    fn find_in_text(&self, matcher: &Matcher, view: &View<'_>) -> Result<Lists<u32>> {
        let may_start: Vec<bool> =
            (0..view.surface_words.len()).map(|entry| matcher.may_start(entry, view)).collect();
        let (mut found, mut targets) = (Vec::new(), Vec::new());
        let hits = positions(view.tokens, &may_start);
        let (mut rest, mut row) = (&hits[..], 0);
        loop {
            if !matcher.reads_every_text() {
                let next = rest.first().copied().unwrap_or(u32::MAX);
                row += view.token_ends[row..].iter().take_while(|&&end| end <= next).count();
            }
            let Some(&end) = view.token_ends.get(row) else { return Ok(self.by_target(&found)) };
            let (tokens, count) = (view.tokens_of(row), rest.iter().take_while(|&&at| at < end).count());
            let starts = rest[..count].iter().map(|&at| tokens.len() - (end - at) as usize);
            matcher.find(tokens, starts, view, || view.text(row), &mut targets)?;
            found.extend(targets.iter().map(|&target| (target, row as u32)));
            (rest, row) = (&rest[count..], row + 1);
        }
    }

    fn by_target(&self, found: &[(u32, u32)]) -> Lists<u32> {
        Lists::grouped(self.list.len(), found.iter().map(|&(target, row)| (target as usize, row)))
    }
}

/// The positions of the tokens whose entries are `wanted`. Few are, so this takes no branch on their values.
pub(super) fn positions(tokens: &[Token], wanted: &[bool]) -> Vec<u32> {
    const BLOCK: usize = u8::MAX as usize;
    let (mut positions, mut hits) = (Vec::new(), [0; BLOCK + 1]);
    for (block, tokens) in tokens.chunks(BLOCK).enumerate() {
        let mut count = 0u8;
        for (at, token) in tokens.iter().enumerate() {
            hits[usize::from(count)] = at as u8;
            count += u8::from(wanted[token.index()]);
        }
        positions.extend(hits[..usize::from(count)].iter().map(|&at| (block * BLOCK) as u32 + u32::from(at)));
    }
    positions
}

impl WordTable for View<'_> {
    #[inline]
    fn surface(&self, entry: usize) -> &str {
        self.surfaces.get(entry)
    }

    #[inline]
    fn surface_words(&self) -> &[Word] {
        self.surface_words
    }

    #[inline]
    fn words(&self) -> &[Word] {
        self.words
    }
}
