//! Turns classes into the senses and topics of a model.
//!
//! A name takes over each found sense that it has most posts of, once none of them is left unnamed. A name that
//! takes over none becomes a new sense. A found topic lies in the sense that most of its posts have, and each
//! sense has one more topic for the rest of its posts.

use super::scorer::{Classifier, Scorer};
use super::{Course, Learned};
use crate::induce::refined::{Posts, names};
use crate::induce::{self, Model, Sense, Topic};

/// The words listed for a topic.
const TOPIC_WORDS: usize = 10;

/// The model that labels by `classifier`.
pub fn arrange(
    course: &Course<'_>,
    posts: &Posts,
    mut classifier: Classifier,
    questions: Vec<u64>,
) -> Learned {
    let mut classes = classify(course, &classifier);
    for (class, in_use) in classifier.in_use.iter_mut().enumerate() {
        *in_use = course.classes[class].is_some() || classes.contains(&Some(class));
    }
    // Only the corpus's own posts describe a sense, so that no word of an example outlasts them in the results.
    classes.truncate(course.sampled);

    let (class_of_sense, sense_of_class) = senses_of_classes(course, &classes, &classifier.in_use);
    let mut senses = course.found.senses.clone();
    senses.resize(class_of_sense.len(), Sense::default());
    let (mut topics, mut own_topics) = (course.found.topics.clone(), Vec::new());
    for (position, topic) in topics.iter_mut().enumerate() {
        let moved =
            course.constraints.topics.iter().find(|(moved, _)| *moved == position).map(|(_, class)| *class);
        let commonest = commonest(course, &classes, |label| label.topic == Some(position));
        topic.sense = sense_of_class[moved.or(commonest).unwrap_or(class_of_sense[topic.sense])];
    }
    let sense_of_topic: Vec<usize> = topics.iter().map(|topic| topic.sense).collect();
    for (position, (sense, &class)) in senses.iter_mut().zip(&class_of_sense).enumerate() {
        let is_given = sense_of_class[class] == position && classifier.in_use[class];
        let is_member = |post: &usize| is_given && classes.get(*post) == Some(&Some(class));
        let mut members: Vec<usize> = posts.panel.posts.iter().copied().filter(is_member).collect();
        if course.classes[class].is_some() {
            (sense.words, sense.mixed) = (names::words(posts, &members, Sense::MAX_WORDS), false);
        }
        let has_own_topic = is_given && !course.found.topics.is_empty();
        own_topics.push(has_own_topic.then_some(topics.len()));
        if has_own_topic {
            let found_topic = |post: usize| course.posts[post].found.and_then(|label| label.topic);
            members.retain(|&post| found_topic(post).is_none_or(|topic| sense_of_topic[topic] != position));
            topics.push(Topic {
                sense: position,
                words: names::words(posts, &members, TOPIC_WORDS),
                phrase: None,
            });
        }
    }

    // A sense that the user has named by its id goes on taking its name from the names file.
    let name = |(position, &class): (usize, &usize)| match course.class_of_sense.get(position) {
        Some(&own) if own == class => None,
        _ => course.classes[class].map(str::to_owned),
    };
    let names = class_of_sense.iter().enumerate().map(name).collect();
    let found = course.found.clone();
    let note = if course.sampled == 0 { found.note.clone() } else { None };
    let scorer =
        Scorer { found, classifier, sense_of_class: sense_of_class.clone(), sense_of_topic, own_topics };
    let ambiguity = course.found.ambiguity;
    let model = Model { senses, topics, note, ambiguity, scorer: induce::Scorer::Taught(Box::new(scorer)) };
    Learned { model, names, sense_of_class, questions }
}

/// The class that each post of the course ends up with.
fn classify(course: &Course<'_>, classifier: &Classifier) -> Vec<Option<usize>> {
    let (mut classes, mut shares) = (Vec::new(), Vec::new());
    for (index, (post, context)) in course.posts.iter().zip(course.sample.contexts()).enumerate() {
        let vectors = course.vectors.get(index);
        classes.push(post.answer.or_else(|| classifier.classify(context, post.found, vectors, &mut shares)));
    }
    classes
}

/// The class of each sense, found or new, and the first sense of each class.
fn senses_of_classes(
    course: &Course<'_>,
    classes: &[Option<usize>],
    in_use: &[bool],
) -> (Vec<usize>, Vec<usize>) {
    let mut class_of_sense = course.class_of_sense.clone();
    for (sense, class) in class_of_sense.iter_mut().enumerate().filter(|(_, class)| !in_use[**class]) {
        let heir = commonest(course, classes, |label| label.sense == sense);
        if let Some(heir) = heir
            && course.classes[heir].is_some()
        {
            *class = heir;
        }
    }
    let mut sense_of_class = Vec::new();
    for (class, &in_use) in in_use.iter().enumerate() {
        if in_use && !class_of_sense.contains(&class) {
            class_of_sense.push(class);
        }
        sense_of_class.push(class_of_sense.iter().position(|&other| other == class).unwrap_or(0));
    }
    (class_of_sense, sense_of_class)
}

/// The commonest of the `classes` of the posts whose found label is `chosen`.
fn commonest(
    course: &Course<'_>,
    classes: &[Option<usize>],
    chosen: impl Fn(induce::Label) -> bool,
) -> Option<usize> {
    let mut counts = vec![0; course.classes.len()];
    for (post, class) in course.posts.iter().zip(classes) {
        if let (true, Some(class)) = (post.found.is_some_and(&chosen), class) {
            counts[*class] += 1;
        }
    }
    (0..counts.len()).rev().filter(|&class| counts[class] > 0).max_by_key(|&class| counts[class])
}
