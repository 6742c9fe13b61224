//! One worker's segments, with the marks that say which of their rows are live.
//!
//! A shard is a value. Its copies share their segments and marks, and a change copies the marks of
//! the one segment that it touches. So a stage can hand a shard on, and nobody sees it change.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::indexes::Indexes;
use super::instances::positions;
use super::{Columns, NO_TIME, Row, Segment, View};
use crate::text::Word;
use crate::{Error, Result};

/// The row is a live post, or a notice in force. A row that loses this mark never gets it back.
pub const LIVE: u8 = 1;
/// The row stands for all live posts with its text, in counts over the corpus.
pub const COUNTED: u8 = 2;
/// The row stands for all live posts with its text, in counts over its targets.
pub const LEADS: u8 = 4;

/// Where a row is in its shard. It is valid for one epoch.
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
pub enum Ending {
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

/// The moment from which changes are wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Since {
    /// Before there were any posts.
    Start,
    /// The state's last commit.
    Commit,
    /// The end of the last epoch.
    LastEpoch,
}

#[derive(Clone)]
struct Marks {
    /// For each row, a union of [`LIVE`], [`COUNTED`] and [`LEADS`].
    rows: Vec<u8>,
    /// How many rows have each union.
    tally: [usize; 8],
}

/// A segment with the marks of its rows.
#[derive(Clone)]
pub struct LiveSegment {
    /// The rows.
    pub segment: Arc<Segment>,
    marks: Arc<Marks>,
    /// The marks at the end of the last epoch, unless it arrived in this one.
    before: Option<Arc<Marks>>,
    /// The marks at the last commit, unless it arrived after that.
    committed: Option<Arc<Marks>>,
    /// Whether it holds text that was deleted or edited away.
    pub holds_withdrawn_text: bool,
    /// The window's end when it arrived, which dates its notices.
    pub arrived: i64,
    pub(super) indexes: Arc<Indexes>,
}

impl LiveSegment {
    /// A segment that has just been read: every row is live, and counts until it proves to be a copy.
    pub fn fresh(segment: Segment) -> Result<LiveSegment> {
        let first_marks = |flags: &u8| if flags & Row::NOTICE == 0 { LIVE | COUNTED | LEADS } else { LIVE };
        let marks = segment.open_only(Columns::Keys)?.view().flags.iter().map(first_marks).collect();
        Ok(LiveSegment { before: None, committed: None, ..LiveSegment::committed(segment, marks) })
    }

    /// A segment with the marks that the state has for it.
    pub fn committed(segment: Segment, marks: Vec<u8>) -> LiveSegment {
        let tally = std::array::from_fn(|union| memchr::memchr_iter(union as u8, &marks).count());
        let marks = Arc::new(Marks { rows: marks, tally });
        LiveSegment {
            segment: Arc::new(segment),
            before: Some(marks.clone()),
            committed: Some(marks.clone()),
            marks,
            holds_withdrawn_text: false,
            arrived: NO_TIME,
            indexes: Arc::default(),
        }
    }

    /// Notes that the state now has these marks.
    pub fn commit(&mut self) {
        self.before = Some(self.marks.clone());
        self.committed = Some(self.marks.clone());
    }

    /// Whether it arrived in this epoch.
    pub fn is_fresh(&self) -> bool {
        self.before.is_none()
    }

    /// Each row's marks.
    #[inline]
    pub fn marks(&self) -> &[u8] {
        &self.marks.rows
    }

    /// Each row's marks at an earlier moment, or none if the segment came later.
    pub fn marks_at(&self, moment: Since) -> Option<&[u8]> {
        match moment {
            Since::Start => None,
            Since::Commit => Some(&self.committed.as_ref()?.rows),
            Since::LastEpoch => Some(&self.before.as_ref()?.rows),
        }
    }

    /// How many rows have `mark`.
    pub fn count(&self, mark: u8) -> usize {
        (0..8).filter(|union| union & mark != 0).map(|union| self.marks.tally[usize::from(union)]).sum()
    }

    /// The rows that have `mark`.
    #[inline]
    pub fn rows(&self, mark: u8) -> impl Iterator<Item = usize> + Clone {
        self.marks().iter().enumerate().filter(move |(_, marks)| *marks & mark != 0).map(|(row, _)| row)
    }

    /// The rows that count and are left when the corpus is halved `halvings` times, by the low bits of each text's key.
    pub fn counted_rows(&self, view: &View<'_>, halvings: u32) -> Vec<u32> {
        let (mut rows, mut used) = (vec![0; self.segment.rows() + 1], 0);
        for (row, (marks, key)) in self.marks().iter().zip(view.text_keys).enumerate() {
            rows[used] = row as u32;
            used += usize::from((marks & COUNTED != 0) & (key.trailing_zeros() >= halvings));
        }
        rows.truncate(used);
        rows
    }

    /// The rows that count and keep one of the `wanted` words.
    pub fn counted_rows_with(&self, view: &View<'_>, wanted: impl Fn(Word) -> bool) -> Vec<u32> {
        let is_wanted: Vec<bool> = view.words.iter().map(|word| wanted(*word)).collect();
        let (mut rows, mut row) = (Vec::new(), 0);
        for at in positions(view.tokens, &is_wanted).into_iter().filter(|at| view.tokens[*at as usize].kept())
        {
            row += view.token_ends[row..].iter().take_while(|end| **end <= at).count();
            if self.marks()[row] & COUNTED != 0 && rows.last() != Some(&(row as u32)) {
                rows.push(row as u32);
            }
        }
        rows
    }

    /// Gives a row `marks`.
    pub fn set(&mut self, row: usize, marks: u8) {
        if self.marks.rows[row] != marks {
            let Marks { rows, tally } = Arc::make_mut(&mut self.marks);
            tally[usize::from(rows[row])] -= 1;
            tally[usize::from(marks)] += 1;
            rows[row] = marks;
        }
    }

    /// Ends a row's life, and tells whether it had one.
    pub fn end(&mut self, row: usize, ending: Ending) -> bool {
        let lived = self.marks()[row] & LIVE != 0;
        self.set(row, 0);
        self.holds_withdrawn_text |= matches!(ending, Ending::Deleted | Ending::Edited);
        lived
    }

    /// Whether any row has gained or lost a mark.
    pub fn changed(&self, since: Since) -> bool {
        match self.marks_at(since) {
            None => self.count(LIVE) > 0,
            Some(earlier) => !std::ptr::eq(earlier, self.marks()) && earlier != self.marks(),
        }
    }

    /// The rows that have gained `mark`, and those that have lost it.
    pub fn changes(&self, mark: u8, since: Since) -> [Vec<u32>; 2] {
        const BLOCK: usize = 256;
        let Some(earlier) = self.marks_at(since) else {
            return [self.rows(mark).map(|row| row as u32).collect(), Vec::new()];
        };
        let (mut gained, mut lost) = (Vec::new(), Vec::new());
        if std::ptr::eq(earlier, self.marks()) {
            return [gained, lost];
        }
        let blocks = earlier.chunks(BLOCK).zip(self.marks().chunks(BLOCK)).zip((0..).step_by(BLOCK));
        for ((then, now), first) in blocks.filter(|((then, now), _)| then != now) {
            for ((then, now), row) in then.iter().zip(now).zip(first..) {
                match (then & mark != 0, now & mark != 0) {
                    (false, true) => gained.push(row),
                    (true, false) => lost.push(row),
                    _ => {}
                }
            }
        }
        [gained, lost]
    }
}

/// One worker's part of the corpus.
#[derive(Clone)]
pub struct Shard {
    /// The segments, oldest first.
    pub segments: Vec<LiveSegment>,
    /// Whether any worker may have rows from before this epoch.
    pub has_history: bool,
    /// Where the window ends, or [`NO_TIME`].
    pub window_end: i64,
}

impl Default for Shard {
    fn default() -> Shard {
        Shard { segments: Vec::new(), has_history: false, window_end: NO_TIME }
    }
}

impl Shard {
    /// Adds a segment.
    pub fn add(&mut self, segment: LiveSegment) -> Result<()> {
        if self.segments.len() == Place::SEGMENTS {
            return Err(Error::Failed(format!(
                "a worker can hold {} segments of posts, and this input needs more; raise --memory or add workers",
                Place::SEGMENTS
            )));
        }
        self.segments.push(segment);
        Ok(())
    }

    /// How many rows have `mark`.
    pub fn count(&self, mark: u8) -> u64 {
        self.segments.iter().map(|segment| segment.count(mark) as u64).sum()
    }

    /// Whether any row has gained or lost a mark.
    pub fn changed(&self, since: Since) -> bool {
        self.segments.iter().any(|segment| segment.changed(since))
    }

    /// How many posts are live.
    pub fn live_posts(&self) -> Result<u64> {
        let mut posts = 0;
        for segment in &self.segments {
            let opened = segment.segment.open_only(Columns::Keys)?;
            let is_post =
                |(marks, flags): (&u8, &u8)| u32::from(marks & LIVE) & u32::from(flags & Row::NOTICE == 0);
            posts += u64::from(segment.marks().iter().zip(opened.view().flags).map(is_post).sum::<u32>());
        }
        Ok(posts)
    }

    /// The shard as the next epoch starts with it. Segments that have no live row and were never committed are gone.
    #[must_use]
    pub fn into_next_epoch(mut self) -> Shard {
        self.segments.retain(|segment| segment.committed.is_some() || segment.count(LIVE) > 0);
        for segment in &mut self.segments {
            segment.before = Some(segment.marks.clone());
        }
        Shard { has_history: true, ..self }
    }
}
