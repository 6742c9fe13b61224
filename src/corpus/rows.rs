//! Rows as flat columns, before they are tokenised.

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::row::{Row, key_of};
use crate::columns::{Flat, Strings};

/// What a row takes in the columns of fixed width.
const ROW_BYTES: usize = 41;
/// A batch ends at this many rows or bytes, which keeps it small beside a segment.
const BATCH_ROWS: usize = 1 << 14;
const BATCH_BYTES: usize = 1 << 20;

/// Rows in the order in which they were added. An optional column ends at its last value.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Rows {
    pub(super) ids: Strings,
    pub(super) texts: Strings,
    pub(super) flags: Flat<u8>,
    pub(super) id_keys: Flat<u64>,
    pub(super) text_keys: Flat<u64>,
    pub(super) times: Flat<i64>,
    pub(super) origin_keys: Flat<u64>,
    pub(super) revisions: Flat<u128>,
    /// Each row's index in `target_names` plus one, or 0.
    pub(super) targets: Flat<u32>,
    pub(super) target_names: Strings,
    target_numbers: HashMap<String, u32>,
    pub(super) carried: Strings,
}

impl Rows {
    /// No rows, and room for as many as `like` has.
    pub fn sized_like(like: &Rows) -> Rows {
        let mut rows = Rows::default();
        rows.reserve(like, 1);
        rows
    }

    /// The next batch of `rows`.
    pub fn next_batch<'a>(rows: &mut impl Iterator<Item = Row<'a>>) -> Rows {
        let mut batch = Rows::default();
        while !batch.is_full_batch()
            && let Some(row) = rows.next()
        {
            batch.push(row);
        }
        batch
    }

    /// Makes room for `times` as many rows as `like` has, and a few more.
    pub(super) fn reserve(&mut self, like: &Rows, times: usize) {
        let scaled = |size: usize| size * times + size * times / 8;
        let rows = scaled(like.len());
        self.ids.reserve(rows, scaled(like.ids.bytes()));
        self.texts.reserve(rows, scaled(like.texts.bytes()));
        self.flags.reserve_exact(rows);
        self.id_keys.reserve_exact(rows);
        self.text_keys.reserve_exact(rows);
        self.times.reserve_exact(rows);
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.flags.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.flags.is_empty()
    }

    /// The memory that the rows take.
    pub(super) fn bytes(&self) -> usize {
        self.ids.bytes() + self.texts.bytes() + self.carried.bytes() + self.len() * ROW_BYTES
    }

    /// Whether these rows are enough for one batch.
    #[inline]
    pub fn is_full_batch(&self) -> bool {
        self.len() >= BATCH_ROWS || self.bytes() >= BATCH_BYTES
    }

    /// Adds a row.
    #[inline]
    pub fn push(&mut self, row: Row<'_>) {
        let at = self.len();
        self.ids.push(row.id);
        self.texts.push(row.text);
        self.flags.push(row.flags);
        self.id_keys.push(row.id_key);
        self.text_keys.push(key_of(row.text));
        self.times.push(row.time);
        set_optional(&mut self.origin_keys, at, row.origin_key);
        set_optional(&mut self.revisions, at, row.revision);
        self.set_target(at, row.target);
        self.set_carried(at, row.carried);
    }

    /// Adds all the rows of `other`.
    pub(super) fn append(&mut self, other: &Rows) {
        let start = self.len();
        self.ids.append(&other.ids);
        self.texts.append(&other.texts);
        self.flags.extend_from_slice(&other.flags);
        self.id_keys.extend_from_slice(&other.id_keys);
        self.text_keys.extend_from_slice(&other.text_keys);
        self.times.extend_from_slice(&other.times);
        for (row, &key) in other.origin_keys.iter().enumerate() {
            set_optional(&mut self.origin_keys, start + row, key);
        }
        for (row, &revision) in other.revisions.iter().enumerate() {
            set_optional(&mut self.revisions, start + row, revision);
        }
        for row in 0..other.targets.len() {
            self.set_target(start + row, other.target(row));
        }
        for (row, values) in other.carried.iter().enumerate() {
            self.set_carried(start + row, values);
        }
    }

    /// Every row.
    pub fn iter(&self) -> impl Iterator<Item = Row<'_>> {
        (0..self.len()).map(|row| Row {
            flags: self.flags[row],
            id: self.ids.get(row),
            id_key: self.id_keys[row],
            origin_key: self.origin_keys.get(row).copied().unwrap_or(0),
            text: self.texts.get(row),
            time: self.times[row],
            revision: self.revisions.get(row).copied().unwrap_or(0),
            target: self.target(row),
            carried: if row < self.carried.len() { self.carried.get(row) } else { "" },
        })
    }

    fn target(&self, row: usize) -> &str {
        match self.targets.get(row) {
            Some(&number @ 1..) => self.target_names.get(number as usize - 1),
            _ => "",
        }
    }

    #[inline]
    fn set_carried(&mut self, row: usize, values: &str) {
        if !values.is_empty() {
            (self.carried.len()..row).for_each(|_| self.carried.push(""));
            self.carried.push(values);
        }
    }

    #[inline]
    fn set_target(&mut self, row: usize, name: &str) {
        if name.is_empty() {
            return;
        }
        let number = *self.target_numbers.entry_ref(name).or_insert_with(|| {
            self.target_names.push(name);
            self.target_names.len() as u32
        });
        set_optional(&mut self.targets, row, number);
    }
}

/// Sets a row of a column that ends at its last value, so that input without such values pays nothing for it.
#[inline]
fn set_optional<T: Copy + Default + PartialEq>(column: &mut Vec<T>, row: usize, value: T) {
    if value != T::default() {
        column.resize(row, T::default());
        column.push(value);
    }
}
