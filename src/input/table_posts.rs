//! The posts of a table in memory, each with the row that it came from.

use std::borrow::Cow;
use std::cell::Cell;
use std::sync::Arc;

use super::emit::{Emitter, Shared};
use super::format::memory::{NAME, Reader, Table};
use super::options::Rules;
use super::partition::Partition;
use super::{Account, Post, ReadOptions, Record};
use crate::Result;

/// Reads any rows of a table as a job does, so that its labels can be put back on those rows.
///
/// ```
/// use senseflow::input::{Account, ReadOptions, TablePosts};
///
/// let texts = vec![String::new(), "cats and cars".to_owned()];
/// let (table, mut posts) = (TablePosts::new(std::sync::Arc::new(texts), &ReadOptions::default())?, Vec::new());
/// table.read(0..2, &mut Account::default(), &mut |row, post| posts.push((row, post.text.to_owned())));
/// assert_eq!(posts, [(1, "cats and cars".to_owned())]);
/// # Ok::<(), senseflow::Error>(())
/// ```
pub struct TablePosts {
    rules: Rules,
    reader: Reader,
}

impl TablePosts {
    /// Fails on a wrong option or a missing column.
    pub fn new(table: Arc<dyn Table>, options: &ReadOptions) -> Result<TablePosts> {
        Ok(TablePosts { rules: Rules::new(options)?, reader: Reader::new(table, options)? })
    }

    /// The options that it reads by.
    pub fn options(&self) -> &ReadOptions {
        &self.rules.given
    }

    /// The id that the labels give the post in this row.
    #[inline]
    pub fn id(&self, row: usize) -> Cow<'_, str> {
        self.reader.id(row)
    }

    /// Hands `sink` each post in these rows, and accounts for every row.
    pub fn read(
        &self,
        rows: impl Iterator<Item = usize>,
        account: &mut Account,
        sink: &mut dyn FnMut(usize, &Post<'_>),
    ) {
        let (partition, current_row) = (Partition::default(), Cell::new(0));
        let shared = Shared::new(&partition, &self.rules);
        let mut pass_on = |record: Record<'_>| {
            if let Record::Post(post) = record {
                sink(current_row.get(), &post);
            }
        };
        // The content hash only tells duplicates apart, and none are sought here.
        let mut out = Emitter::new(&self.rules, NAME, &shared, &|_, _| 0, &mut pass_on);
        self.reader.emit(rows.inspect(|&row| current_row.set(row)), &mut out);
        out.finish(NAME, account);
    }
}
