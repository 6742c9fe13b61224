//! What the dataflow hands to the writers. Nothing here depends on the number of workers.

use serde::{Deserialize, Serialize};

use super::{GroupCounts, Picture};
use crate::corpus::spelling::Spellings;
use crate::senses::Senses;

/// A post shown to the user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Example {
    /// Its id, or `FILE:RECORD`.
    pub id: String,
    /// Its text.
    pub text: String,
    /// The id of its sense, or 0 if it has none.
    pub sense: u32,
    /// The id of its topic, or 0 if the method finds none.
    pub topic: u32,
    /// The label's confidence.
    pub confidence: f32,
}

/// How many posts of one day have one sense and topic.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct DayCount {
    /// Days since 1970, in UTC.
    pub day: i32,
    /// The sense's id, or 0 for posts with no label.
    pub sense: u32,
    /// The topic's id, or 0 for posts with no topic.
    pub topic: u32,
    /// The posts, copies included.
    pub posts: u64,
    /// The posts, copies counted once.
    pub distinct: u64,
}

/// The two levels at which a target's posts are divided.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// By meaning.
    Sense,
    /// By what they are about.
    Topic,
}

impl DayCount {
    /// The id of its sense or its topic.
    pub fn id(&self, level: Level) -> u32 {
        match level {
            Level::Sense => self.sense,
            Level::Topic => self.topic,
        }
    }
}

/// All that is known of one target. The user's merges are already applied to every sense id but those in `senses`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TargetFindings {
    /// Its senses.
    pub senses: std::sync::Arc<Senses>,
    /// Its live posts, copies included.
    pub posts: u64,
    /// Its live posts, copies counted once.
    pub distinct: u64,
    /// Posts by sense id, sorted by id; senses with no post are left out.
    pub counts: Vec<(u32, u64)>,
    /// The same, with copies counted once.
    pub distinct_counts: Vec<(u32, u64)>,
    /// Posts by topic, in the order of the model's topics.
    pub topic_counts: Vec<u64>,
    /// The mean confidence of its labels.
    pub confidence: f32,
    /// Dated posts, sorted by day, sense and topic.
    pub days: Vec<DayCount>,
    /// Under `--group-column`, its posts by their value there, sorted by that.
    pub groups: Vec<GroupCounts>,
    /// Up to twenty of each sense's posts, by sense id. They are drawn by topic in proportion: five typical
    /// ones, and then random ones.
    pub examples: Vec<Example>,
    /// Up to ten labelled posts, the least certain first.
    pub least_certain: Vec<Example>,
    /// Up to ten random posts that have no sense.
    pub unlabelled_examples: Vec<Example>,
    /// Up to ten posts whose answers would teach most, the best first.
    pub questions: Vec<Example>,
    /// Its ego graph in small.
    pub picture: Picture,
    /// The forms that it took, and the spellings beside it.
    pub spellings: Spellings,
}

impl TargetFindings {
    /// How many of its posts have no time.
    pub fn undated(&self) -> u64 {
        self.posts - self.days.iter().map(|count| count.posts).sum::<u64>()
    }
}

/// One row of the labels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LabelRow<'a> {
    /// The post's id, or `FILE:RECORD`.
    pub id: &'a str,
    /// The target's name.
    pub target: &'a str,
    /// The sense's id, or 0 where the post gives no evidence or fits no sense.
    pub sense: u32,
    /// The topic's id, or 0 where there is no sense or the method finds no topics.
    pub topic: u32,
    /// The label's confidence.
    pub confidence: f32,
    /// The post's time in seconds since 1970.
    pub time: Option<i64>,
    /// Under `--scores`, the senses with a positive score, by id.
    pub scores: &'a [SenseScore],
    /// Under `--with-text`, the post's text; else empty.
    pub text: &'a str,
    /// The values of the columns of `--carry`, [packed](crate::corpus::carried).
    pub carried: &'a str,
}

impl LabelRow<'_> {
    /// Whether another row of the same post and target has the same values.
    #[inline]
    pub(super) fn says_the_same(&self, other: &LabelRow<'_>) -> bool {
        // On processors with AVX-512, the C library takes hundreds of cycles to compare two empty strings.
        let same_text = |a: &str, b: &str| (a.is_empty() && b.is_empty()) || a == b;
        (self.sense, self.topic, self.confidence, self.time, self.scores)
            == (other.sense, other.topic, other.confidence, other.time, other.scores)
            && same_text(self.text, other.text)
            && same_text(self.carried, other.carried)
    }
}

/// One pair of the `scores` column.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct SenseScore {
    /// The sense's id.
    pub sense: u32,
    /// Its score.
    pub score: f32,
}
