//! One worker's segments, their marks, and what has changed in the current epoch.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fs::File;
use std::sync::{Arc, Weak};

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::instances::Instances;
use super::{Memory, NO_TIME, Row, Segment, Stash};
use crate::columns::Lists;
use crate::{Error, Result};

/// The row is a live post, or a notice in force. A row that loses this mark never gets it back.
pub const LIVE: u8 = 1;
/// The row stands for all live posts with its text, in counts over the corpus.
pub const COUNTED: u8 = 2;
/// The row stands for all live posts with its text, in counts over its targets.
pub const LEADS: u8 = 4;

/// Where a row is in its shard. It is valid until the shard is compacted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable, Serialize, Deserialize)]
#[repr(transparent)]
pub struct Place(u32);

impl Place {
    /// The most rows in a segment.
    pub const ROWS: usize = 1 << 19;
    const SEGMENTS: usize = (1 << 32) / Self::ROWS;

    /// Row `row` of the shard's `segment`th segment.
    #[inline]
    pub fn new(segment: usize, row: usize) -> Place {
        Place((segment * Self::ROWS + row) as u32)
    }

    /// The segment's position in the shard.
    #[inline]
    pub fn segment(self) -> usize {
        self.0 as usize / Self::ROWS
    }

    /// The row in the segment.
    #[inline]
    pub fn row(self) -> usize {
        self.0 as usize % Self::ROWS
    }
}

/// Why a row stops being live.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fate {
    /// Another row says the same, or says it in full.
    Repeated,
    /// An edit replaced it.
    Edited,
    /// A notice deleted it or the post that it retweets.
    Deleted,
    /// It is older than the window.
    Expired,
    /// It is a deletion that matches several different posts.
    Refused,
}

/// A segment with what is known of its rows.
pub struct Held {
    /// The rows.
    pub segment: Segment,
    /// Each row's marks: a union of [`LIVE`], [`COUNTED`] and [`LEADS`].
    marks: Vec<u8>,
    /// How many rows have each combination of marks.
    tally: [usize; 8],
    /// Whether it arrived in this epoch.
    pub fresh: bool,
    /// The marks that rows of an older segment had before this epoch, if they were touched.
    before: BTreeMap<u32, u8>,
    /// Whether it holds text that was deleted or edited away.
    pub holds_withdrawn_text: bool,
    /// The window's end when it arrived, which dates its notices.
    pub arrived: i64,
    /// Which of the state folder's segments it is, if it has been written there.
    pub stored_as: Option<String>,
    /// Where the targets that were last looked for are.
    pub instances: Option<Instances>,
    /// Rows by id key, by text key and by word, which spare a resident dataflow from scanning.
    pub(super) indexes: [OnceCell<Lists<u32>>; 3],
}

impl Held {
    /// A segment that has just been read: every row is live, and counts until it proves to be a copy.
    pub fn fresh(segment: Segment) -> Result<Held> {
        let first_marks = |flags: &u8| if flags & Row::NOTICE == 0 { LIVE | COUNTED | LEADS } else { LIVE };
        let marks = segment.open()?.view().flags.iter().map(first_marks).collect();
        Ok(Held { fresh: true, ..Held::settled(segment, marks) })
    }

    /// A segment whose marks are known.
    pub fn settled(segment: Segment, marks: Vec<u8>) -> Held {
        Held {
            segment,
            tally: std::array::from_fn(|combination| memchr::memchr_iter(combination as u8, &marks).count()),
            marks,
            fresh: false,
            before: BTreeMap::new(),
            holds_withdrawn_text: false,
            arrived: NO_TIME,
            stored_as: None,
            instances: None,
            indexes: Default::default(),
        }
    }

    /// Each row's marks.
    #[inline]
    pub fn marks(&self) -> &[u8] {
        &self.marks
    }

    /// How many rows have `mark`.
    pub fn count(&self, mark: u8) -> usize {
        (0..8).filter(|combination| combination & mark != 0).map(|c| self.tally[usize::from(c)]).sum()
    }

    /// The rows that have `mark`.
    #[inline]
    pub fn rows(&self, mark: u8) -> impl Iterator<Item = usize> + Clone {
        self.marks.iter().enumerate().filter(move |(_, marks)| *marks & mark != 0).map(|(row, _)| row)
    }

    /// Gives a row `marks`.
    pub fn set(&mut self, row: usize, marks: u8) {
        let old = std::mem::replace(&mut self.marks[row], marks);
        self.tally[usize::from(old)] -= 1;
        self.tally[usize::from(marks)] += 1;
        if !self.fresh && old != marks {
            self.before.entry(row as u32).or_insert(old);
        }
    }

    /// Ends a row's life, and tells whether it had one.
    pub fn end(&mut self, row: usize, fate: Fate) -> bool {
        let lived = self.marks[row] & LIVE != 0;
        self.set(row, 0);
        self.holds_withdrawn_text |= matches!(fate, Fate::Deleted | Fate::Edited);
        lived
    }

    /// The rows that gained `mark` in this epoch, and those that lost it.
    pub fn changes(&self, mark: u8) -> [Vec<u32>; 2] {
        if self.fresh {
            return [self.rows(mark).map(|row| row as u32).collect(), Vec::new()];
        }
        [0, mark].map(|had| {
            let changed =
                self.before.iter().filter(|(row, old)| (*old ^ self.marks[**row as usize]) & mark != 0);
            changed.filter(|(_, old)| *old & mark == had).map(|(row, _)| *row).collect()
        })
    }

    /// Whether this epoch changed which of its rows are live or count.
    pub fn changed(&self) -> bool {
        (self.fresh && self.count(LIVE) > 0)
            || self.before.iter().any(|(row, old)| self.marks[*row as usize] != *old)
    }

    /// The rows of the wave's `target`th target.
    #[inline]
    pub fn instances_of(&self, target: usize) -> &[u32] {
        self.instances.as_ref().map_or(&[], |instances| instances.rows.get(target))
    }
}

/// One worker's part of the corpus.
pub struct Shard {
    /// The segments, oldest first.
    pub held: Vec<Held>,
    /// The process's memory limit.
    pub memory: Arc<Memory>,
    /// Whether many small epochs will follow, so that indexes pay.
    pub resident: bool,
    /// Where the worker keeps bulk data that must wait.
    pub stash: Stash,
    /// The file of the segments that do not fit, which goes with the last of them.
    overflow: Weak<File>,
}

impl Shard {
    /// An empty shard.
    pub fn new(memory: Arc<Memory>, resident: bool) -> Shard {
        Shard { held: Vec::new(), stash: Stash::new(&memory), memory, resident, overflow: Weak::new() }
    }

    /// Takes a segment, and moves it to disk if memory is short.
    pub fn add(&mut self, mut held: Held) -> Result<()> {
        if self.held.len() == Place::SEGMENTS {
            return Err(Error::Failed(format!(
                "a worker can hold {} segments of posts, and this input needs more; raise --memory or add workers",
                Place::SEGMENTS
            )));
        }
        held.segment.fit(&self.memory, &mut self.overflow)?;
        self.held.push(held);
        self.memory.relieve();
        Ok(())
    }

    /// How many rows have `mark`.
    pub fn count(&self, mark: u8) -> u64 {
        self.held.iter().map(|held| held.count(mark) as u64).sum()
    }

    /// How many posts are live.
    pub fn live_posts(&self) -> Result<u64> {
        let mut posts = 0;
        for held in &self.held {
            let opened = held.segment.open()?;
            let rows = held.marks.iter().zip(opened.view().flags);
            posts +=
                rows.filter(|(marks, flags)| *marks & LIVE != 0 && *flags & Row::NOTICE == 0).count() as u64;
        }
        Ok(posts)
    }

    /// Forgets what changed, and lets go of segments that were never stored and have no live row.
    pub fn end_epoch(&mut self) {
        self.held.retain(|held| held.stored_as.is_some() || held.count(LIVE) > 0);
        for held in &mut self.held {
            held.fresh = false;
            held.before.clear();
        }
    }
}
