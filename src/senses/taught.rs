//! A target's senses as the user has taught them.
//!
//! Teaching is laid over the found senses and loses nothing of them. They keep their places and ids, and
//! the senses and topics that teaching adds come after them.

use serde::{Deserialize, Serialize};

use super::Senses;
use super::matching::{Change, Event};
use crate::Result;
use crate::corpus::key_of;
use crate::corpus::sampling::Drawn;
use crate::encoder::CachedEncoder;
use crate::graph::Context;
use crate::induce::taught::{Course, Learned, learn};
use crate::induce::{Gathered, Label, Scorer};
use crate::teach::Lesson;
use crate::teach::matching::{Candidate, resolve};
use crate::text::Analyzer;

/// What teaching adds to [`Senses`], beside a model. It knows posts only by hashes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Taught {
    /// The key of the lesson.
    pub lesson: u64,
    /// The id and name of each sense that an answer or a rule has named.
    pub names: Vec<(u32, String)>,
    /// The hashes of each answered post's text and id, and the position of its sense. Sorted.
    answered: Vec<(u64, Option<u64>, usize)>,
    /// The text hashes of the posts to ask about next, the best first.
    questions: Vec<u64>,
    /// The positions of the lesson's answers that name no post.
    pub unknown_answers: Vec<usize>,
    /// The topics that its rules name, and that were not found.
    pub unknown_topics: Vec<u32>,
}

/// What a target is taught from.
pub struct Material<'a> {
    /// The user's answers and rules.
    pub lesson: &'a Lesson,
    /// The posts that the answers may mean.
    pub candidates: &'a [Candidate],
    /// The target's evidence.
    pub gathered: &'a Gathered,
    /// The encoder, if senses are found with one.
    pub encoder: Option<&'a CachedEncoder>,
    /// Its sample, with the hashes of the posts.
    pub drawn: &'a Drawn,
}

/// The `found` senses after teaching. What the `previous` teaching added keeps its ids.
pub fn teach(
    found: &Senses,
    previous: Option<&Senses>,
    material: &Material<'_>,
    analyzer: &mut Analyzer,
) -> Result<Senses> {
    let Material { lesson, candidates, gathered, encoder, drawn } = *material;
    let (posts, unknown_answers) = resolve(lesson, candidates);
    let mut course = Course::new(found, lesson, &posts, drawn, analyzer);
    if let (Some(encoder), Some(known)) = (encoder, &gathered.vectors) {
        course.encode(encoder, &known.posts)?;
    }
    let Learned { model, names, sense_of_class, questions } = learn(&course, gathered);

    let mut senses = Senses { model, ..found.clone() };
    let (found_senses, found_topics) = (found.ids.len(), found.topic_ids.len());
    for name in &names[found_senses..] {
        let id = previous.and_then(|previous| previous.added_sense(name.as_deref()?));
        senses.ids.push(id.unwrap_or_else(|| take_next(&mut senses.next_id)));
    }
    for topic in &senses.model.topics[found_topics..] {
        let id = previous.and_then(|previous| previous.added_topic(senses.ids[topic.sense]));
        senses.topic_ids.push(id.unwrap_or_else(|| take_next(&mut senses.next_topic_id)));
    }
    let answered =
        posts.iter().map(|post| (post.text_key, post.id_key, sense_of_class[course.class_of(post.sense)]));
    let topics = lesson.rules.values().flat_map(|rule| &rule.topics);
    senses.taught = Some(Taught {
        lesson: lesson.key,
        names: senses.ids.iter().zip(names).filter_map(|(&id, name)| Some((id, name?))).collect(),
        answered: answered.collect(),
        questions,
        unknown_answers,
        unknown_topics: topics.copied().filter(|id| !found.topic_ids.contains(id)).collect(),
    });
    Ok(senses)
}

fn take_next(next: &mut u32) -> u32 {
    *next += 1;
    *next - 1
}

impl Senses {
    /// The senses as they were found, before any teaching.
    #[must_use]
    pub fn untaught(&self) -> Senses {
        let model = self.model.untaught().clone();
        let (ids, topic_ids) = (&self.ids[..model.senses.len()], &self.topic_ids[..model.topics.len()]);
        Senses { ids: ids.to_vec(), topic_ids: topic_ids.to_vec(), model, taught: None, ..self.clone() }
    }

    /// The text hashes of the posts whose answers would teach most, the best first.
    pub fn questions(&self) -> &[u64] {
        self.taught.as_ref().map_or(&self.first_questions, |taught| &taught.questions)
    }

    /// The label that the user's answer gives a post, and so its copies too. Leaves its scores in `scores`.
    pub fn answer(
        &self,
        text_key: u64,
        id: Option<&str>,
        context: Context<'_>,
        scores: &mut Vec<f32>,
    ) -> Option<Label> {
        let (Some(Taught { answered, .. }), Scorer::Taught(scorer)) = (&self.taught, &self.model.scorer)
        else {
            return None;
        };
        let from_text = &answered[answered.partition_point(|post| post.0 < text_key)..];
        let mut copies = from_text.iter().take_while(|post| post.0 == text_key);
        let first = copies.clone().next()?;
        let (.., sense) = copies.find(|post| post.1 == id.map(key_of)).unwrap_or(first);
        Some(scorer.label_as(*sense, context, scores))
    }

    /// The births and deaths of the senses that teaching adds, since the `previous` teaching.
    pub fn taught_events(&self, previous: Option<&Senses>) -> Vec<Event> {
        let (now, then) = (self.added_ids(), previous.map_or(&[][..], Senses::added_ids));
        let event = |sense, change| Event { target: self.target.name.clone(), sense, change };
        let births = now.iter().filter(|id| !then.contains(id)).map(|&id| event(id, Change::Birth));
        births.chain(then.iter().filter(|id| !now.contains(id)).map(|&id| event(id, Change::Death))).collect()
    }

    fn added_ids(&self) -> &[u32] {
        &self.ids[self.model.untaught().senses.len()..]
    }

    /// The id of the sense that teaching added under this name.
    fn added_sense(&self, name: &str) -> Option<u32> {
        let mut names = self.taught.as_ref()?.names.iter();
        names.find(|(id, other)| other == name && self.added_ids().contains(id)).map(|(id, _)| *id)
    }

    /// The id of the topic that teaching added to the sense with this id.
    fn added_topic(&self, sense: u32) -> Option<u32> {
        let mut added =
            self.model.topics.iter().zip(&self.topic_ids).skip(self.model.untaught().topics.len());
        added.find(|(topic, _)| self.ids[topic.sense] == sense).map(|(_, id)| *id)
    }
}
