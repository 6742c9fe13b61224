//! A target's posts by their value in `--group-column`, such as their author or party.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::DayCount;
use crate::corpus::NO_TIME;

/// The posts of one group.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GroupCounts {
    /// Their value; empty for the posts that have none.
    pub group: String,
    /// All of them, sorted by sense.
    pub senses: Vec<SenseCount>,
    /// Those that have a time, sorted by day and sense. Topics are not told apart.
    pub days: Vec<DayCount>,
}

/// How many of some posts have one sense.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SenseCount {
    /// The sense's id, or 0 for none.
    pub sense: u32,
    /// The posts, copies included.
    pub posts: u64,
    /// The posts, copies counted once.
    pub distinct: u64,
}

impl SenseCount {
    /// One count for each sense among these, sorted by sense.
    pub fn sums(counts: impl Iterator<Item = SenseCount>) -> Vec<SenseCount> {
        let mut sums = BTreeMap::new();
        for SenseCount { sense, posts, distinct } in counts {
            let sum = sums.entry(sense).or_insert(SenseCount { sense, posts: 0, distinct: 0 });
            sum.posts += posts;
            sum.distinct += distinct;
        }
        sums.into_values().collect()
    }
}

/// Posts and distinct posts, by day if they have one, and by sense id.
type Cells = HashMap<(Option<i32>, u32), [u64; 2]>;

/// The part of a tally that counts by group. It holds no empty group, so one whose posts were deleted is forgotten.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct GroupTally(HashMap<String, Cells>);

impl GroupTally {
    /// Counts a post.
    pub fn add(&mut self, group: &str, time: i64, sense: u32, distinct: bool) {
        let day = if time == NO_TIME { None } else { Some(time.div_euclid(86_400) as i32) };
        let cell = self.0.entry_ref(group).or_default().entry((day, sense)).or_default();
        *cell = [cell[0] + 1, cell[1] + u64::from(distinct)];
    }

    pub fn merge(&mut self, other: GroupTally) {
        for (group, cells) in other.0 {
            let ours = self.0.entry(group).or_default();
            for (key, theirs) in cells {
                let cell = ours.entry(key).or_default();
                *cell = [cell[0] + theirs[0], cell[1] + theirs[1]];
            }
        }
    }

    /// Takes away posts that it has counted.
    pub fn subtract(&mut self, other: GroupTally) {
        for (group, cells) in other.0 {
            let Some(ours) = self.0.get_mut(&group) else { continue };
            for (key, theirs) in cells {
                let cell = ours.remove(&key).unwrap_or(theirs);
                if cell != theirs {
                    ours.insert(key, [cell[0] - theirs[0], cell[1] - theirs[1]]);
                }
            }
            if ours.is_empty() {
                self.0.remove(&group);
            }
        }
    }

    /// The groups, sorted by their value.
    pub fn into_counts(self) -> Vec<GroupCounts> {
        let counts = |(group, cells): (String, Cells)| {
            let all =
                cells.iter().map(|(&(_, sense), &[posts, distinct])| SenseCount { sense, posts, distinct });
            let dated = cells.iter().filter_map(|(&(day, sense), &[posts, distinct])| {
                Some(DayCount { day: day?, sense, topic: 0, posts, distinct })
            });
            let mut days: Vec<DayCount> = dated.collect();
            days.sort_unstable_by_key(|count| (count.day, count.sense));
            GroupCounts { group, senses: SenseCount::sums(all), days }
        };
        let mut groups: Vec<GroupCounts> = self.0.into_iter().map(counts).collect();
        groups.sort_unstable_by(|a, b| a.group.cmp(&b.group));
        groups
    }
}
