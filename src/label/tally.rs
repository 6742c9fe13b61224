//! What labelling learns about a target: shares, days and posts to show. Tallies merge in any order.

use std::collections::BTreeMap;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::{DayCount, Example, Picture, TargetFindings};
use crate::Result;
use crate::corpus::{NO_TIME, View};
use crate::induce::Label;
use crate::senses::Senses;

/// More than are shown, as the most typical posts are often one reworded headline.
const EXAMPLES: usize = 12;
const LEAST_CERTAIN: usize = 10;
/// Confidences are summed in fixed point, as a sum of floats would depend on its order.
const CONFIDENCE_UNIT: f32 = 65_536.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Candidate {
    cost: f32,
    text_key: u64,
    set_key: u32,
    example: Example,
}

/// The posts of least cost, no two with the same words.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Shortlist(Vec<Candidate>);

impl Shortlist {
    /// Whether a row of this cost could get on the list. Nearly none can.
    #[inline]
    fn is_open_to(&self, most: usize, cost: f32, view: &View<'_>, row: usize) -> bool {
        self.0.get(most - 1).is_none_or(|last| {
            cost < last.cost || (cost == last.cost && view.text_keys[row] <= last.text_key)
        })
    }

    #[cold]
    fn offer(
        &mut self,
        most: usize,
        cost: f32,
        view: &View<'_>,
        row: usize,
        label: (u32, u32, f32),
    ) -> Result<()> {
        let (text_key, set_key, id) = (view.text_keys[row], view.set_keys[row], view.ids.get(row));
        let rival = self.0.iter().find(|other| other.set_key == set_key).or(self.0.get(most - 1));
        if rival.is_none_or(|rival| (cost, text_key, id) < rival.order()) {
            let (sense, topic, confidence) = label;
            let example =
                Example { id: id.to_owned(), text: view.text(row)?.to_owned(), sense, topic, confidence };
            self.0.retain(|other| other.set_key != set_key);
            let at = self.0.partition_point(|other| other.order() < (cost, text_key, id));
            self.0.insert(at, Candidate { cost, text_key, set_key, example });
            self.0.truncate(most);
        }
        Ok(())
    }

    fn merge(&mut self, most: usize, others: impl IntoIterator<Item = Candidate>) {
        self.0.extend(others);
        self.0.sort_by(|a, b| {
            a.cost
                .total_cmp(&b.cost)
                .then_with(|| (a.text_key, &a.example.id).cmp(&(b.text_key, &b.example.id)))
        });
        let mut seen = HashSet::new();
        self.0.retain(|candidate| seen.insert(candidate.set_key));
        self.0.truncate(most);
    }

    fn examples(self) -> impl Iterator<Item = Example> {
        self.0.into_iter().map(|candidate| candidate.example)
    }
}

impl Candidate {
    fn order(&self) -> (f32, u64, &str) {
        (self.cost, self.text_key, &self.example.id)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct SenseTally {
    /// The id that the sense goes by, once it has a post.
    id: u32,
    posts: u64,
    examples: Shortlist,
}

impl SenseTally {
    fn merge(&mut self, other: SenseTally) {
        (self.id, self.posts) = (self.id.max(other.id), self.posts + other.posts);
        self.examples.merge(EXAMPLES, other.examples.0);
    }
}

/// The tally of one target.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    distinct: u64,
    confidence: u64,
    unlabelled: u64,
    /// By the senses' positions in their model.
    senses: Vec<SenseTally>,
    /// Posts, by the topics' positions in their model.
    topics: Vec<u64>,
    /// Posts and distinct posts, by day, sense id and topic id.
    days: HashMap<(i32, u32, u32), [u64; 2]>,
    least_certain: Shortlist,
}

/// What some posts add to a tally, and what others take away.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TallyChange {
    pub(super) added: Tally,
    pub(super) removed: Tally,
}

impl TallyChange {
    /// Whether it has counted no post.
    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.removed.is_empty()
    }
}

impl Tally {
    /// Counts a row that got `label`, whose sense and topic go by these ids.
    #[inline]
    pub fn add(
        &mut self,
        view: &View<'_>,
        row: usize,
        distinct: bool,
        (sense, topic): (u32, u32),
        label: Option<Label>,
    ) -> Result<()> {
        self.distinct += u64::from(distinct);
        if view.times[row] != NO_TIME {
            let day = self.days.entry((view.times[row].div_euclid(86_400) as i32, sense, topic)).or_default();
            *day = [day[0] + 1, day[1] + u64::from(distinct)];
        }
        let Some(Label { sense: position, topic: topic_position, confidence, typicality }) = label else {
            self.unlabelled += 1;
            return Ok(());
        };
        if position >= self.senses.len() {
            self.senses.resize_with(position + 1, SenseTally::default);
        }
        let tally = &mut self.senses[position];
        (tally.id, tally.posts) = (sense, tally.posts + 1);
        if let Some(position) = topic_position {
            self.topics.resize(self.topics.len().max(position + 1), 0);
            self.topics[position] += 1;
        }
        self.confidence += (confidence * CONFIDENCE_UNIT) as u64;
        for (list, most, cost) in [
            (&mut tally.examples, EXAMPLES, 0.0 - typicality),
            (&mut self.least_certain, LEAST_CERTAIN, confidence),
        ] {
            if list.is_open_to(most, cost, view, row) {
                list.offer(most, cost, view, row, (sense, topic, confidence))?;
            }
        }
        Ok(())
    }

    /// Whether it has counted no post.
    fn is_empty(&self) -> bool {
        self.senses.is_empty() && self.unlabelled == 0
    }

    /// Whether a post with one of these text keys is among those to show.
    pub fn shows_any(&self, text_keys: &[u64]) -> bool {
        let lists = self.senses.iter().map(|sense| &sense.examples).chain([&self.least_certain]);
        let shown: HashSet<u64> = lists.flat_map(|list| &list.0).map(|post| post.text_key).collect();
        text_keys.iter().any(|key| shown.contains(key))
    }

    /// Applies a change. The posts that it takes away for good must not be among those [to show](Tally::shows_any).
    pub fn apply(&mut self, TallyChange { added, removed }: TallyChange) {
        self.merge(added);
        self.distinct -= removed.distinct;
        self.confidence -= removed.confidence;
        self.unlabelled -= removed.unlabelled;
        self.senses.iter_mut().zip(removed.senses).for_each(|(ours, theirs)| ours.posts -= theirs.posts);
        self.topics.iter_mut().zip(removed.topics).for_each(|(ours, theirs)| *ours -= theirs);
        for (key, theirs) in removed.days {
            let ours = self.days.remove(&key).unwrap_or(theirs);
            if ours != theirs {
                self.days.insert(key, [ours[0] - theirs[0], ours[1] - theirs[1]]);
            }
        }
    }

    fn merge(&mut self, other: Tally) {
        self.distinct += other.distinct;
        self.confidence += other.confidence;
        self.unlabelled += other.unlabelled;
        self.senses.resize_with(self.senses.len().max(other.senses.len()), SenseTally::default);
        self.senses.iter_mut().zip(other.senses).for_each(|(ours, theirs)| ours.merge(theirs));
        self.topics.resize(self.topics.len().max(other.topics.len()), 0);
        self.topics.iter_mut().zip(other.topics).for_each(|(ours, theirs)| *ours += theirs);
        for (key, theirs) in other.days {
            let ours = self.days.entry(key).or_default();
            *ours = [ours[0] + theirs[0], ours[1] + theirs[1]];
        }
        self.least_certain.merge(LEAST_CERTAIN, other.least_certain.0);
    }

    /// The findings, once every worker's tally is in.
    pub fn findings(self, senses: Arc<Senses>, picture: Picture) -> TargetFindings {
        let mut tallies = BTreeMap::<u32, SenseTally>::new();
        for tally in self.senses.into_iter().filter(|tally| tally.posts > 0) {
            tallies.entry(tally.id).or_default().merge(tally);
        }
        let counts: Vec<_> = tallies.iter().map(|(id, tally)| (*id, tally.posts)).collect();
        let labelled: u64 = counts.iter().map(|(_, posts)| posts).sum();
        let day_count = |((day, sense, topic), [posts, distinct]): (_, [u64; 2])| DayCount {
            day,
            sense,
            topic,
            posts,
            distinct,
        };
        let mut days: Vec<_> = self.days.into_iter().map(day_count).collect();
        days.sort_unstable_by_key(|count| (count.day, count.sense, count.topic));
        let mut topic_counts = self.topics;
        topic_counts.resize(senses.topic_ids.len(), 0);
        TargetFindings {
            senses,
            posts: labelled + self.unlabelled,
            distinct: self.distinct,
            counts,
            topic_counts,
            confidence: (self.confidence / labelled.max(1)) as f32 / CONFIDENCE_UNIT,
            days,
            examples: tallies.into_values().flat_map(|tally| tally.examples.examples()).collect(),
            least_certain: self.least_certain.examples().collect(),
            picture,
            spellings: Default::default(),
        }
    }
}
