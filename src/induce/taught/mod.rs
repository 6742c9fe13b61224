//! Learns senses from the user's answers and rules, on top of a model that was found without them.
//!
//! A *class* is what a post can be given: a name that the user uses, or a found sense that has no name.
//!
//! | Step | Modules |
//! |---|---|
//! | The sampled and the answered posts, and what the user says of them | `course`, `constraints` |
//! | How alike each two posts are | `kernel`, `centre` |
//! | Each post's class, by Gaussian process regression on the answers | `process`, `spread` |
//! | The posts to ask about next | `questions` |
//! | A table that gives any post its class, and the classes as senses | `table`, `scorer`, `arrange` |

mod arrange;
mod centre;
mod constraints;
mod course;
mod kernel;
mod process;
mod questions;
mod scorer;
mod spread;
mod table;

pub use course::Course;
pub use questions::{QUESTIONS, first_questions};
pub use scorer::Scorer;

use self::centre::Centre;
use self::kernel::Kernel;
use self::scorer::Classifier;
use self::table::Table;
use super::refined::Posts;
use super::{Gathered, Model};

/// The result of teaching.
pub struct Learned {
    /// The model. The found senses and topics come first in it, in their old places.
    pub model: Model,
    /// For each of its senses, the name that an answer or a rule gives it.
    pub names: Vec<Option<String>>,
    /// The position of each class's sense.
    pub sense_of_class: Vec<usize>,
    /// The text hashes of the posts to ask about next, the best first.
    pub questions: Vec<u64>,
}

/// Learns a course.
pub fn learn(course: &Course<'_>, gathered: &Gathered) -> Learned {
    let posts = Posts::new(course.sample.clone(), gathered.thesaurus.clone().unwrap_or_default());
    let kernel = Kernel::new(course, &posts);
    let (beliefs, process) = spread::beliefs(course, &kernel);
    let questions = questions::next_questions(course, &kernel, &process, &beliefs);
    let table = Table::fit(course, &posts, &beliefs, None);
    let encoded =
        Centre::of(&course.vectors).map(|centre| Table::fit(course, &posts, &beliefs, Some(centre)));
    let (constraints, in_use) = (course.constraints.clone(), vec![true; course.classes.len()]);
    arrange::arrange(course, &posts, Classifier { table, encoded, constraints, in_use }, questions)
}
