//! Draws the posts that the user is to check.

use std::collections::{BTreeMap, BinaryHeap};
use std::path::Path;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::read_rows;
use crate::corpus::key_of;
use crate::output::escape::push_row;
use crate::{Error, Result};

/// A CSV file of `size` random rows of each target of the `labels`, or of each of `targets` if there are any.
///
/// Rows are drawn by a hash, so a larger sample starts with a smaller one, and any first part is random too.
/// The sheet does not show the labels, which would sway the answers.
pub fn draw(labels: &Path, targets: &[String], size: usize, seed: u64) -> Result<Vec<u8>> {
    let wanted: Vec<String> = targets.iter().map(|target| target.to_lowercase()).collect();
    let mut samples = BTreeMap::<String, BinaryHeap<(u64, String, String)>>::new();
    read_rows(labels, |row| {
        if row.text.is_empty() {
            return Err(Error::Usage(format!(
                "{}:{}: the row has no text to judge by; write the labels with --with-text",
                labels.display(),
                row.line
            )));
        }
        if !wanted.is_empty() && !wanted.contains(&row.target.to_lowercase()) {
            return Ok(());
        }
        let rank = xxh3_64_with_seed(row.id.as_bytes(), seed ^ key_of(row.text));
        let sample = samples.entry(row.target.to_owned()).or_default();
        if sample.len() < size || sample.peek().is_some_and(|last| rank < last.0) {
            sample.push((rank, row.id.to_owned(), row.text.to_owned()));
            if sample.len() > size {
                sample.pop();
            }
        }
        Ok(())
    })?;
    if let Some(absent) =
        wanted.iter().find(|name| samples.keys().all(|target| target.to_lowercase() != **name))
    {
        return Err(Error::Usage(format!("{} has no row of the target {absent:?}", labels.display())));
    }
    let mut sheet = b"id,target,text,sense\n".to_vec();
    for (target, sample) in samples {
        for (_, id, text) in sample.into_sorted_vec() {
            push_row([&*id, &target, &text, ""], &mut sheet);
        }
    }
    Ok(sheet)
}
