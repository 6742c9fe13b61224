//! Goes through a shard's posts in batches that fit in memory, as the numbers of their words.

use std::collections::VecDeque;

use crate::Result;
use crate::columns::Lists;
use crate::corpus::{LiveSegment, Memory, View};

/// Larger batches of posts would not be counted any faster.
const MAX_BATCH_BYTES: usize = 1 << 27;
/// What a word of a post takes while it is counted: its number, its posting, and its share of the post's end.
const BYTES_A_WORD: usize = 7;

/// The segments that are still to be read.
pub struct Batches<'a> {
    /// Each with its position in the shard.
    segments: VecDeque<(usize, &'a LiveSegment)>,
    most_words: usize,
}

impl<'a> Batches<'a> {
    pub fn new(segments: impl Iterator<Item = (usize, &'a LiveSegment)>, memory: &Memory) -> Batches<'a> {
        Batches {
            segments: segments.collect(),
            most_words: memory.scratch().min(MAX_BATCH_BYTES) / BYTES_A_WORD,
        }
    }

    /// The posts that `add` takes from the next segments, as many as surely fit. None after the last.
    pub fn next(
        &mut self,
        mut add: impl FnMut(usize, &View<'_>, &mut Lists<u16>) -> Result<()>,
    ) -> Result<Option<Lists<u16>>> {
        if self.segments.is_empty() {
            return Ok(None);
        }
        let (mut posts, mut most_added) = (Lists::default(), 0);
        while posts.values.len() + most_added <= self.most_words
            && let Some((position, segment)) = self.segments.pop_front()
        {
            let before = posts.values.len();
            add(position, &segment.segment.open()?.view(), &mut posts)?;
            if before == 0 {
                // Growing by doubling would copy them several times. Room that is never written costs nothing.
                let [values, ends] = [posts.values.len(), posts.ends.len()]
                    .map(|first| self.most_words.min(2 * first * self.segments.len()));
                posts.values.reserve_exact(values);
                posts.ends.reserve_exact(ends);
            }
            most_added = most_added.max(posts.values.len() - before);
        }
        Ok(Some(posts))
    }
}
