//! Finds the posts that a lesson's answers speak of.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashSet;
use serde::{Deserialize, Serialize};

use super::Lesson;
use crate::Result;
use crate::corpus::{View, key_of};

/// A live post that has the id or the text of an answer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Candidate {
    /// Its id, if an answer has that.
    id: Option<String>,
    text: String,
}

/// One worker's search for a lesson's posts.
pub struct Search<'a> {
    ids: HashSet<&'a str>,
    /// The hashes of the texts that have not been found yet.
    texts: HashSet<u64>,
    /// What it has found.
    pub candidates: Vec<Candidate>,
}

impl<'a> Search<'a> {
    /// Starts the search.
    pub fn new(lesson: &'a Lesson) -> Search<'a> {
        Search {
            ids: lesson.answers.iter().filter_map(|answer| answer.id.as_deref()).collect(),
            texts: lesson.answers.iter().filter_map(|answer| answer.text_key).collect(),
            candidates: Vec::new(),
        }
    }

    /// Looks at a live row that has the lesson's target.
    pub fn offer(&mut self, view: &View<'_>, row: usize) -> Result<()> {
        let id = self.ids.get(view.ids.get(row)).map(|id| (*id).to_owned());
        if self.texts.remove(&view.text_keys[row]) || id.is_some() {
            self.candidates.push(Candidate { id, text: view.text(row)?.to_owned() });
        }
        Ok(())
    }
}

/// A post whose sense the user has given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct AnsweredPost<'a> {
    /// The hash of its text.
    pub text_key: u64,
    /// The hash of its id, if the answer names it by that.
    pub id_key: Option<u64>,
    /// The name of its sense.
    pub sense: &'a str,
    /// Its text.
    pub text: &'a str,
}

/// The answered posts in order, and the positions of the answers that name no post.
///
/// An answer means the posts with both its id and its text, or else those with its id, or else
/// those with its text. A text that no post has stands for itself.
pub fn resolve<'a>(lesson: &'a Lesson, candidates: &'a [Candidate]) -> (Vec<AnsweredPost<'a>>, Vec<usize>) {
    let (mut by_id, mut by_text) = (BTreeMap::<&str, BTreeSet<u64>>::new(), BTreeMap::new());
    for Candidate { id, text } in candidates {
        by_text.insert(key_of(text), text.as_str());
        if let Some(id) = id {
            by_id.entry(id).or_default().insert(key_of(text));
        }
    }
    let (mut posts, mut unknown) = (BTreeSet::new(), Vec::new());
    for (position, answer) in lesson.answers.iter().enumerate() {
        let post = |text, id: Option<&str>| AnsweredPost {
            text_key: key_of(text),
            id_key: id.map(key_of),
            sense: &answer.sense,
            text,
        };
        let id = answer.id.as_deref();
        let with_id = id.and_then(|id| by_id.get(id));
        let with_text = answer.text_key.and_then(|key| by_text.get(&key).copied());
        match (with_id, with_text.or(answer.text.as_deref())) {
            (Some(keys), Some(text)) if keys.contains(&key_of(text)) => posts.extend([post(text, id)]),
            (Some(keys), _) => posts.extend(keys.iter().map(|key| post(by_text[key], id))),
            (None, Some(text)) => posts.extend([post(text, None)]),
            (None, None) => unknown.push(position),
        }
    }
    (posts.into_iter().collect(), unknown)
}
