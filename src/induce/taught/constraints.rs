//! The user's rules, as the classes that a post may have.

use serde::{Deserialize, Serialize};

use crate::graph::Context;
use crate::text::Word;

/// A word, or several in a row.
pub type Phrase = Vec<Word>;

/// The rules of all classes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Constraints {
    /// A post with the phrase has the class.
    pub seeds: Vec<(Phrase, usize)>,
    /// A post with the phrase does not have the class.
    pub exclusions: Vec<(Phrase, usize)>,
    /// A post of the found topic at this position has the class.
    pub topics: Vec<(usize, usize)>,
}

/// What the rules say of one post.
#[derive(Default)]
pub struct Ruling {
    /// It has one of these classes, if there are any.
    pub required: Vec<usize>,
    /// It has none of these.
    pub excluded: Vec<usize>,
}

impl Ruling {
    /// Whether the post may have this class.
    pub fn allows(&self, class: usize) -> bool {
        if self.required.is_empty() {
            !self.excluded.contains(&class)
        } else {
            self.required.contains(&class)
        }
    }
}

impl Constraints {
    /// The ruling on a post of this found `topic`. An excluded word beats a seed word, and a seed word beats a topic.
    pub fn ruling(&self, context: Context<'_>, topic: Option<usize>) -> Ruling {
        let classes = |phrases: &[(Phrase, usize)]| -> Vec<usize> {
            phrases.iter().filter(|(phrase, _)| has(context, phrase)).map(|(_, class)| *class).collect()
        };
        let (mut required, excluded) = (classes(&self.seeds), classes(&self.exclusions));
        required.retain(|class| !excluded.contains(class));
        required.dedup();
        if required.is_empty() {
            let moved = self
                .topics
                .iter()
                .filter(|(moved, class)| Some(*moved) == topic && !excluded.contains(class));
            required.extend(moved.map(|(_, class)| *class).take(1));
        }
        Ruling { required, excluded }
    }
}

fn has(context: Context<'_>, phrase: &[Word]) -> bool {
    let mut runs = context.tokens.windows(phrase.len());
    runs.any(|run| run.iter().zip(phrase).all(|(token, word)| context.words[token.index()] == *word))
}
