//! Reading a segment's columns.

use std::path::Path;

use bytemuck::{Pod, cast_slice};

use super::row::{Row, key_of};
use super::segment::COLUMNS;
use crate::columns::{gather, list, prefetch, rise_within};
use crate::text::{Token, Word};
use crate::{Error, Result};

/// The rows in a batch of [`View::in_batches`].
const BATCH_ROWS: usize = 64;
/// The work on this many rows outlasts a cache miss.
const STEP_ROWS: usize = 8;

/// The key of a text that has been erased.
const ERASED: u64 = 0;

/// The bytes of a column's value; none past the end of an optional column.
fn value_bytes<T: Pod>(column: &[T], index: usize) -> &[u8] {
    column.get(index).map_or(&[], bytemuck::bytes_of)
}

/// A column of strings.
#[derive(Clone, Copy)]
pub struct Texts<'a> {
    ends: &'a [u32],
    bytes: &'a [u8],
    /// All of `bytes`, if they were checked at once; else empty.
    checked: &'a str,
}

impl<'a> Texts<'a> {
    /// The `index`th string.
    #[inline]
    pub fn get(&self, index: usize) -> &'a str {
        let range = if index == 0 { 0 } else { self.ends[index - 1] as usize }..self.ends[index] as usize;
        self.checked
            .get(range.clone())
            .unwrap_or_else(|| str::from_utf8(&self.bytes[range]).unwrap_or_default())
    }

    /// Checks all strings at once, if that is quicker than checking `reads` of them one by one.
    pub fn expect_reads(&mut self, reads: usize) {
        if reads * 256 > self.bytes.len() {
            self.checked = simdutf8::basic::from_utf8(self.bytes).unwrap_or_default();
        }
    }

    /// The `index`th string's bytes.
    #[inline]
    pub fn bytes_of(&self, index: usize) -> &'a [u8] {
        list(self.bytes, self.ends, index)
    }

    /// The number of strings.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    fn is_consistent(&self) -> bool {
        rise_within(self.ends, self.bytes.len())
    }

    /// Every string.
    pub fn iter(&self) -> impl Iterator<Item = &'a str> {
        (0..self.ends.len()).map(|index| self.get(index))
    }
}

/// A segment's columns. The three marked optional end at the last row that has a value.
#[derive(Clone, Copy)]
pub struct View<'a> {
    /// Each vocabulary entry as written.
    pub surfaces: Texts<'a>,
    /// Each vocabulary entry as it counts in a graph.
    pub spellings: Texts<'a>,
    /// The hashes of `surfaces`.
    pub surface_words: &'a [Word],
    /// The hashes of `spellings`.
    pub words: &'a [Word],
    /// The targets that rows name.
    pub target_names: Texts<'a>,
    /// Each row's id.
    pub ids: Texts<'a>,
    /// Each row's [`Row::flags`].
    pub flags: &'a [u8],
    /// Each row's [`Row::id_key`].
    pub id_keys: &'a [u64],
    /// The hash of each row's text.
    pub text_keys: &'a [u64],
    /// The hash of each row's set of kept words.
    pub set_keys: &'a [u32],
    /// Each row's [`Row::time`].
    pub times: &'a [i64],
    /// Optional: each row's [`Row::origin_key`].
    pub origin_keys: &'a [u64],
    /// Optional: each row's [`Row::revision`].
    pub revisions: &'a [u128],
    /// Optional: each row's index in `target_names` plus one, or 0.
    pub targets: &'a [u32],
    /// Where each row ends in `tokens`.
    pub token_ends: &'a [u32],
    /// Every row's tokens.
    pub tokens: &'a [Token],
    texts: Texts<'a>,
    carried: Texts<'a>,
    path: Option<&'a Path>,
}

impl<'a> View<'a> {
    /// How many rows early [`View::look_ahead`] is called, so that a batch finds all of its own at hand.
    pub const LEAD: usize = BATCH_ROWS + 2 * STEP_ROWS;
    /// Names a segment's columns, whose order is that of [`super::SegmentBuilder::seal`].
    pub(super) fn new(columns: [&'a [u8]; COLUMNS], path: Option<&'a Path>) -> View<'a> {
        let mut columns = columns.into_iter();
        let mut next = || columns.next().expect("one for each field");
        let mut texts = || Texts { ends: cast_slice(next()), bytes: next(), checked: "" };
        let (surfaces, lemmas, target_names, ids) = (texts(), texts(), texts(), texts());
        let surface_words: &[Word] = cast_slice(next());
        let lemma_words: &[Word] = cast_slice(next());
        View {
            surfaces,
            spellings: if lemma_words.is_empty() { surfaces } else { lemmas },
            target_names,
            ids,
            surface_words,
            words: if lemma_words.is_empty() { surface_words } else { lemma_words },
            flags: next(),
            id_keys: cast_slice(next()),
            text_keys: cast_slice(next()),
            set_keys: cast_slice(next()),
            times: cast_slice(next()),
            origin_keys: cast_slice(next()),
            revisions: cast_slice(next()),
            targets: cast_slice(next()),
            token_ends: cast_slice(next()),
            tokens: cast_slice(next()),
            texts: Texts { ends: cast_slice(next()), bytes: next(), checked: "" },
            carried: Texts { ends: cast_slice(next()), bytes: next(), checked: "" },
            path,
        }
    }

    /// A row's tokens.
    #[inline]
    pub fn tokens_of(&self, row: usize) -> &'a [Token] {
        list(self.tokens, self.token_ends, row)
    }

    /// Hands `visit` these rows a few dozen at a time, with a copy of their tokens end to end.
    ///
    /// Loops over such a batch take no branch on the length of a post, and their cache misses overlap.
    #[inline]
    pub fn in_batches(&self, rows: &[u32], mut visit: impl FnMut(&[u32], &mut [Token], &[u32])) {
        let (mut room, mut spans, mut ends) = (Vec::new(), Vec::new(), Vec::new());
        for batch in rows.chunks(BATCH_ROWS) {
            spans.clear();
            spans.extend(batch.iter().map(|&row| {
                [
                    row.checked_sub(1).map_or(0, |above| self.token_ends[above as usize]),
                    self.token_ends[row as usize],
                ]
            }));
            ends.clear();
            ends.extend(spans.iter().scan(0, |end, [from, to]| {
                *end += to - from;
                Some(*end)
            }));
            visit(batch, gather::<_, 32>(self.tokens, &spans, &mut room), &ends);
        }
    }

    /// Asks the cache for the tokens, words, id, time and set key of `rows[next]`, in three steps that each need the one before.
    ///
    /// Called for every row, [`View::LEAD`] rows early, it lets the misses overlap the work on earlier rows.
    #[inline(always)]
    pub fn look_ahead(&self, rows: &[u32], next: usize) {
        let at_step = |step: usize| rows.get(next.wrapping_sub(step * STEP_ROWS)).map(|row| *row as usize);
        let start = |ends: &[u32], row: usize| ends[row.saturating_sub(1)] as usize;
        if let Some(row) = at_step(0) {
            prefetch(&self.token_ends[row.saturating_sub(1)]);
            prefetch(&self.ids.ends[row.saturating_sub(1)]);
            prefetch(&self.times[row]);
            prefetch(&self.set_keys[row]);
        }
        if let Some(row) = at_step(1) {
            let tokens = self.tokens.as_ptr().wrapping_add(start(self.token_ends, row));
            let id = self.ids.bytes.as_ptr().wrapping_add(start(self.ids.ends, row));
            [0, 16, 31].into_iter().for_each(|at| prefetch(tokens.wrapping_add(at)));
            [0, 18].into_iter().for_each(|at| prefetch(id.wrapping_add(at)));
        }
        // A fixed number, which may reach into the next post, takes no branch on the length.
        let tokens =
            at_step(2).and_then(|row| self.tokens[start(self.token_ends, row)..].first_chunk::<24>());
        tokens
            .into_iter()
            .flatten()
            .for_each(|token| prefetch(self.words.as_ptr().wrapping_add(token.index())));
    }

    /// The index in `target_names` of the target that a row names.
    #[inline]
    pub fn target_of(&self, row: usize) -> Option<usize> {
        self.targets.get(row)?.checked_sub(1).map(|index| index as usize)
    }

    /// Whether the columns agree with each other and have this many `rows`, so that no index leads outside them.
    pub(super) fn is_consistent(&self, rows: usize) -> bool {
        let entries = self.surface_words.len();
        let by_entry = [self.surfaces.len(), self.spellings.len(), self.words.len()];
        let by_row = [
            self.ids.len(),
            self.flags.len(),
            self.id_keys.len(),
            self.text_keys.len(),
            self.set_keys.len(),
            self.times.len(),
            self.token_ends.len(),
            self.texts.len(),
        ];
        let strings = [self.surfaces, self.spellings, self.target_names, self.ids, self.texts, self.carried];
        by_entry.iter().all(|length| *length == entries)
            && by_row.iter().all(|length| *length == rows)
            && strings.iter().all(Texts::is_consistent)
            && rise_within(self.token_ends, self.tokens.len())
            && self.tokens.iter().all(|token| token.index() < entries)
            && self.targets.iter().all(|target| *target as usize <= self.target_names.len())
    }

    /// Whether every text matches its key, or is erased.
    pub(super) fn has_whole_texts(&self) -> bool {
        self.text_keys.iter().enumerate().all(|(row, &key)| match key {
            ERASED => self.texts.bytes_of(row).iter().all(|byte| *byte == 0),
            _ => {
                key_of(self.texts.get(row)) == key
                    && self.texts.get(row).len() == self.texts.bytes_of(row).len()
            }
        })
    }

    /// The bytes that tell of a row, but for its id and its flags.
    pub(super) fn parts_of_row(&self, row: usize) -> [&'a [u8]; 10] {
        let carried = if row < self.carried.len() { self.carried.bytes_of(row) } else { &[] };
        [
            self.texts.bytes_of(row),
            carried,
            cast_slice(self.tokens_of(row)),
            value_bytes(self.text_keys, row),
            value_bytes(self.set_keys, row),
            value_bytes(self.id_keys, row),
            value_bytes(self.origin_keys, row),
            value_bytes(self.revisions, row),
            value_bytes(self.targets, row),
            value_bytes(self.times, row),
        ]
    }

    /// The bytes that tell of an entry of the vocabulary.
    pub(super) fn parts_of_entry(&self, entry: usize) -> [&'a [u8]; 4] {
        let [surface, spelling] = [self.surfaces, self.spellings].map(|texts| texts.bytes_of(entry));
        [surface, spelling, value_bytes(self.surface_words, entry), value_bytes(self.words, entry)]
    }

    /// A row's text, checked against its key. That of an erased row is empty.
    pub fn text(&self, row: usize) -> Result<&'a str> {
        if self.text_keys[row] == ERASED {
            return Ok("");
        }
        let text = self.texts.get(row);
        if key_of(text) == self.text_keys[row] {
            return Ok(text);
        }
        let file = self.path.map_or("a temporary file".into(), Path::to_string_lossy);
        Err(Error::Failed(format!(
            "{file} is damaged: a text does not match its checksum; restore it from a backup"
        )))
    }

    /// A row's [`Row::carried`].
    #[inline]
    pub fn carried(&self, row: usize) -> &'a str {
        if row < self.carried.len() { self.carried.get(row) } else { "" }
    }

    /// A whole row.
    pub fn row(&self, row: usize) -> Result<Row<'a>> {
        Ok(Row {
            flags: self.flags[row],
            id: self.ids.get(row),
            id_key: self.id_keys[row],
            origin_key: self.origin_keys.get(row).copied().unwrap_or(0),
            text: self.text(row)?,
            time: self.times[row],
            revision: self.revisions.get(row).copied().unwrap_or(0),
            target: self.target_of(row).map_or("", |index| self.target_names.get(index)),
            carried: self.carried(row),
        })
    }
}
