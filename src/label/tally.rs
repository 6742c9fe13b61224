//! What labelling learns about a target: shares, days and posts to show. Tallies merge in any order.

use std::collections::BTreeMap;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::examples::{Group, draw};
use super::groups::GroupTally;
use super::shortlist::Shortlist;
use super::{DayCount, Example, Picture, TargetFindings};
use crate::Result;
use crate::corpus::{NO_TIME, View};
use crate::induce::Label;
use crate::induce::taught::QUESTIONS;
use crate::senses::Senses;

/// The most typical posts that are kept of each topic.
const TYPICAL: usize = 3;
/// The random posts that are kept of each sense. They are more than are shown, so that most topics have enough.
const RANDOM: usize = 28;
const LEAST_CERTAIN: usize = 10;
const UNLABELLED: usize = 10;
/// Confidences are summed in fixed point, as a sum of floats would depend on its order.
const CONFIDENCE_UNIT: f32 = 65_536.0;

/// The posts of one sense that have one topic, or none.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct TopicTally {
    /// The topic's id, once it has a post.
    topic: u32,
    distinct: u64,
    typical: Shortlist<TYPICAL>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct SenseTally {
    /// The id that the sense goes by, once it has a post.
    id: u32,
    posts: u64,
    /// First the posts with no topic, then by the topics' positions in their model.
    topics: Vec<TopicTally>,
    random: Shortlist<RANDOM>,
}

impl SenseTally {
    fn merge(&mut self, other: SenseTally) {
        (self.id, self.posts) = (self.id.max(other.id), self.posts + other.posts);
        self.topics.resize_with(self.topics.len().max(other.topics.len()), TopicTally::default);
        for (ours, theirs) in self.topics.iter_mut().zip(other.topics) {
            ours.topic = ours.topic.max(theirs.topic);
            ours.distinct += theirs.distinct;
            ours.typical.merge(theirs.typical);
        }
        self.random.merge(other.random);
    }

    fn subtract(&mut self, other: SenseTally) {
        self.posts -= other.posts;
        self.topics.iter_mut().zip(other.topics).for_each(|(ours, theirs)| ours.distinct -= theirs.distinct);
    }

    fn distinct(&self) -> u64 {
        self.topics.iter().map(|group| group.distinct).sum()
    }

    fn into_examples(self) -> Vec<Example> {
        let mut random = self.random.into_examples();
        let groups = self.topics.into_iter().filter(|group| group.distinct > 0).map(|group| Group {
            size: group.distinct,
            typical: group.typical.into_examples(),
            random: random.extract_if(.., |post| post.topic == group.topic).collect(),
        });
        draw(groups.collect())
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
    pub(super) groups: GroupTally,
    least_certain: Shortlist<LEAST_CERTAIN>,
    unlabelled_examples: Shortlist<UNLABELLED>,
    questions: Shortlist<QUESTIONS>,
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
            return self.unlabelled_examples.offer_at_random(view, row, (0, 0, 0.0));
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
        let place = topic_position.map_or(0, |position| position + 1);
        if place >= tally.topics.len() {
            tally.topics.resize_with(place + 1, TopicTally::default);
        }
        let group = &mut tally.topics[place];
        (group.topic, group.distinct) = (topic, group.distinct + u64::from(distinct));
        let shown = (sense, topic, confidence);
        group.typical.offer(0.0 - typicality, view, row, shown)?;
        tally.random.offer_at_random(view, row, shown)?;
        self.least_certain.offer(confidence, view, row, shown)
    }

    /// Notes a row whose text has one of the hashes in `questions`.
    pub fn add_question(
        &mut self,
        questions: &[u64],
        view: &View<'_>,
        row: usize,
        (sense, topic): (u32, u32),
        label: Option<Label>,
    ) -> Result<()> {
        let rank = questions.iter().take_while(|key| **key != view.text_keys[row]).count();
        let confidence = label.map_or(0.0, |label| label.confidence);
        self.questions.offer(rank as f32, view, row, (sense, topic, confidence))
    }

    /// Whether it has counted no post.
    fn is_empty(&self) -> bool {
        self.senses.is_empty() && self.unlabelled == 0
    }

    /// Whether a post with one of these text keys is among those to show.
    pub fn shows_any(&self, text_keys: &[u64]) -> bool {
        let mut shown: HashSet<u64> = self.least_certain.text_keys().collect();
        shown.extend(self.unlabelled_examples.text_keys().chain(self.questions.text_keys()));
        for sense in &self.senses {
            shown.extend(sense.random.text_keys());
            shown.extend(sense.topics.iter().flat_map(|group| group.typical.text_keys()));
        }
        text_keys.iter().any(|key| shown.contains(key))
    }

    /// Applies a change. The posts that it takes away for good must not be among those [to show](Tally::shows_any).
    pub fn apply(&mut self, TallyChange { added, removed }: TallyChange) {
        self.merge(added);
        self.distinct -= removed.distinct;
        self.confidence -= removed.confidence;
        self.unlabelled -= removed.unlabelled;
        self.groups.subtract(removed.groups);
        self.senses.iter_mut().zip(removed.senses).for_each(|(ours, theirs)| ours.subtract(theirs));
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
        self.groups.merge(other.groups);
        self.senses.resize_with(self.senses.len().max(other.senses.len()), SenseTally::default);
        self.senses.iter_mut().zip(other.senses).for_each(|(ours, theirs)| ours.merge(theirs));
        self.topics.resize(self.topics.len().max(other.topics.len()), 0);
        self.topics.iter_mut().zip(other.topics).for_each(|(ours, theirs)| *ours += theirs);
        for (key, theirs) in other.days {
            let ours = self.days.entry(key).or_default();
            *ours = [ours[0] + theirs[0], ours[1] + theirs[1]];
        }
        self.least_certain.merge(other.least_certain);
        self.unlabelled_examples.merge(other.unlabelled_examples);
        self.questions.merge(other.questions);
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
            distinct_counts: tallies.iter().map(|(id, tally)| (*id, tally.distinct())).collect(),
            topic_counts,
            confidence: (self.confidence / labelled.max(1)) as f32 / CONFIDENCE_UNIT,
            days,
            groups: self.groups.into_counts(),
            examples: tallies.into_values().flat_map(SenseTally::into_examples).collect(),
            least_certain: self.least_certain.into_examples(),
            unlabelled_examples: self.unlabelled_examples.into_examples(),
            questions: self.questions.into_examples(),
            picture,
            spellings: Default::default(),
        }
    }
}
