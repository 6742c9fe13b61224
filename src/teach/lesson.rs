//! What one target is taught.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Rule;
use crate::senses::name_key;

/// The sense of one post, which is known by its id, its text or both.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Answer {
    /// The hash of the post's text.
    pub text_key: Option<u64>,
    /// Its id.
    pub id: Option<String>,
    /// Its text, which teaches even if no post of the corpus has it.
    pub text: Option<String>,
    /// The name of its sense.
    pub sense: String,
}

impl Answer {
    /// Why it names no post of `target`.
    pub(super) fn why_unknown(&self, target: &str) -> String {
        let id = self.id.as_deref().unwrap_or_default();
        let cause = if id.contains("E+") && id.replace(',', ".").parse::<f64>().is_ok() {
            "a spreadsheet has rounded it, so import that column as text"
        } else {
            "it may be mistyped, or the post deleted"
        };
        format!("no post with {target:?} has the id {id:?}, so this answer is unused; {cause}")
    }
}

/// One target's answers and rules.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lesson {
    /// A hash of the rest.
    pub key: u64,
    /// The answers, sorted.
    pub answers: Vec<Answer>,
    /// The names that the user gave to found senses, by id.
    pub named: Vec<(u32, String)>,
    /// The rules, by the name of their sense.
    pub rules: BTreeMap<String, Rule>,
}

impl Lesson {
    pub(super) fn new(
        answers: Vec<Answer>,
        named: Vec<(u32, String)>,
        rules: BTreeMap<String, Rule>,
    ) -> Lesson {
        let bytes = bincode::serialize(&(&answers, &named, &rules)).expect("plain data");
        Lesson { key: xxhash_rust::xxh3::xxh3_64(&bytes), answers, named, rules }
    }

    /// The names that its answers and rules use.
    pub fn senses(&self) -> BTreeSet<&str> {
        self.answers.iter().map(|answer| &answer.sense).chain(self.rules.keys()).map(String::as_str).collect()
    }
}

/// The lessons of all taught targets, by their names in lower case.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lessons(pub(super) BTreeMap<String, Arc<Lesson>>);

impl Lessons {
    /// Whether nothing is taught.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The lesson of a target, if it is taught.
    pub fn of(&self, target: &str) -> Option<&Arc<Lesson>> {
        if self.is_empty() { None } else { self.0.get(&name_key(target)) }
    }
}
