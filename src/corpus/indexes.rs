//! What is worked out from a segment on first use and then kept, so that it need not be scanned again.
//!
//! Each index depends only on the segment's rows, which never change, and not on their marks.

use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, OnceLock};

use super::instances::{Instances, Targets};
use super::keys::Keying;
use super::{Columns, LiveSegment, View};
use crate::Result;
use crate::columns::Lists;
use crate::sync::lock;
use crate::text::Word;

#[derive(Default)]
pub(super) struct Indexes {
    by_id: OnceLock<HashIndex>,
    by_text: OnceLock<HashIndex>,
    by_word: OnceLock<HashIndex>,
    times: OnceLock<RangeInclusive<i64>>,
    /// For the targets that were last looked for.
    instances: Mutex<Option<Arc<Instances>>>,
}

/// Rows in buckets by some bits of their keys.
struct HashIndex(Lists<u32>);

impl HashIndex {
    /// `keys_of` hands each of a row's keys to its second argument.
    fn new(rows: usize, keys_of: impl Fn(usize, &mut dyn FnMut(u64))) -> HashIndex {
        let (buckets, mut pairs) = (rows.next_power_of_two(), Vec::new());
        for row in 0..rows {
            keys_of(row, &mut |key| pairs.push((HashIndex::bucket(key, buckets) as u32, row as u32)));
        }
        HashIndex(Lists::grouped(buckets, pairs.iter().map(|&(bucket, row)| (bucket as usize, row))))
    }

    /// The lowest bit of a text's key says which kind of key it is.
    fn bucket(key: u64, buckets: usize) -> usize {
        (key >> 1) as usize & (buckets - 1)
    }

    /// The rows that have one of `keys`, and a few others, sorted.
    fn rows(&self, keys: impl Iterator<Item = u64>) -> Vec<u32> {
        let in_bucket = |key| self.0.get(HashIndex::bucket(key, self.0.len()));
        let mut rows: Vec<u32> = keys.flat_map(in_bucket).copied().collect();
        rows.sort_unstable();
        rows.dedup();
        rows
    }
}

impl LiveSegment {
    /// The rows that have one of `keys`, and a few others, sorted.
    pub fn rows_with_keys(
        &self,
        view: &View<'_>,
        keying: Keying,
        keys: impl Iterator<Item = u64>,
    ) -> Vec<u32> {
        let index = match keying {
            Keying::Ids => &self.indexes.by_id,
            Keying::Texts => &self.indexes.by_text,
        };
        let build = || HashIndex::new(self.segment.rows(), |row, add| keying.keys(view, row, add));
        index.get_or_init(build).rows(keys)
    }

    /// The rows that keep one of these words, and a few others, sorted.
    pub fn rows_with_words(&self, view: &View<'_>, words: impl Iterator<Item = Word>) -> Vec<u32> {
        let kept_words = |row: usize, add: &mut dyn FnMut(u64)| {
            for token in view.tokens_of(row).iter().filter(|token| token.kept()) {
                add(view.words[token.index()].0);
            }
        };
        let index = self.indexes.by_word.get_or_init(|| HashIndex::new(self.segment.rows(), kept_words));
        index.rows(words.map(|word| word.0))
    }

    /// Builds the indexes on keys now, so that no small epoch has to wait for them.
    pub fn index_keys(&self) -> Result<()> {
        if self.indexes.by_id.get().is_none() || self.indexes.by_text.get().is_none() {
            let opened = self.segment.open_only(Columns::Keys)?;
            for keying in [Keying::Ids, Keying::Texts] {
                self.rows_with_keys(&opened.view(), keying, std::iter::empty());
            }
        }
        Ok(())
    }

    /// The least and the greatest time of any row. A row without a time has the least of all.
    pub fn time_range(&self) -> Result<RangeInclusive<i64>> {
        if let Some(range) = self.indexes.times.get() {
            return Ok(range.clone());
        }
        let opened = self.segment.open_only(Columns::Times)?;
        let times = opened.view().times.iter().copied();
        let range = times.clone().min().unwrap_or(0)..=times.max().unwrap_or(0);
        Ok(self.indexes.times.get_or_init(|| range).clone())
    }

    /// The rows that have each of `targets`, live or not.
    pub fn instances(&self, targets: &Targets) -> Result<Arc<Instances>> {
        if let Some(known) = self.known_instances()
            && known.key == targets.key
        {
            return Ok(known);
        }
        let found =
            Arc::new(Instances { key: targets.key, rows: targets.find(&self.segment.open()?.view())? });
        self.remember_instances(found.clone());
        Ok(found)
    }

    /// The instances that were last looked for.
    pub fn known_instances(&self) -> Option<Arc<Instances>> {
        lock(&self.indexes.instances).clone()
    }

    /// Spares the search for instances that an earlier call has found.
    pub fn remember_instances(&self, instances: Arc<Instances>) {
        *lock(&self.indexes.instances) = Some(instances);
    }
}
