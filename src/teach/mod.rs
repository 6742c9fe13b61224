//! What the user teaches, as it stands in the user's files.
//!
//! `examples` reads answered posts, and `rules` the words and topics of a names file. Together they make a
//! [`Lesson`] for each taught target, which [`crate::induce::taught`] learns from. `questions` writes what
//! to ask next, and `examples_file` keeps the answers.

mod examples;
mod examples_file;
mod lesson;
pub(crate) mod matching;
pub(crate) mod questions;
mod rules;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use examples_file::ExamplesFile;
pub use lesson::{Answer, Lesson, Lessons};
pub(crate) use rules::is_rule;
pub use rules::{Rule, Rules};

use self::examples::Example;
use crate::disk::resolved;
use crate::senses::{Names, Senses, name_key};
use crate::{Error, Result};

/// The most senses that the user may name for one target.
const MAX_SENSES: usize = 200;
/// The most notes of each kind.
const MAX_NOTES: usize = 10;

/// All that the user has taught.
#[derive(Clone, Debug, Default)]
pub struct Teaching {
    /// The words and topics of the names file.
    pub rules: Rules,
    /// The lessons, which every worker needs.
    pub lessons: Lessons,
    /// The file and line of each lesson's answers.
    places: BTreeMap<String, Vec<String>>,
}

impl Teaching {
    /// Reads the examples in `files`, and those in the examples.csv and questions.csv of `out`.
    pub fn read(files: &[PathBuf], out: Option<&Path>, names: &Names, rules: Rules) -> Result<Teaching> {
        let mut rows = Vec::new();
        let mut own_files = Vec::new();
        if let Some(out) = out {
            own_files.extend([ExamplesFile::NAME, questions::FILE].map(|name| resolved(out).join(name)));
            if out.join(ExamplesFile::NAME).exists() {
                rows.extend(examples::read(&out.join(ExamplesFile::NAME))?);
            }
            rows.extend(questions::answered(out)?);
        }
        for path in files.iter().filter(|path| !own_files.contains(&resolved(path))) {
            rows.extend(examples::read(path)?);
        }
        let mut by_target: BTreeMap<String, Vec<Example>> =
            rules.targets().map(|target| (target.to_owned(), Vec::new())).collect();
        for row in rows {
            by_target.entry(name_key(&row.target)).or_default().push(row);
        }

        let (mut lessons, mut places) = (Lessons::default(), BTreeMap::new());
        for (target, mut rows) in by_target {
            let (named, rules) = (names.of_target(&target), rules.of(&target));
            examples::require_one_spelling(&rows, named.iter().map(|(_, name)| name).chain(rules.keys()))?;
            examples::require_agreement(&rows)?;
            // The order of the files and their rows must not matter.
            rows.sort_by(|a, b| a.answer.cmp(&b.answer));
            rows.dedup_by(|a, b| a.answer == b.answer);
            let (answers, lines) = rows.into_iter().map(|row| (row.answer, row.place)).unzip();
            let lesson = Lesson::new(answers, named, rules);
            if lesson.senses().len() > MAX_SENSES {
                return Err(Error::Usage(format!(
                    "{target} is taught {} senses, and {MAX_SENSES} is the most; is `sense` the right column?",
                    lesson.senses().len()
                )));
            }
            lessons.0.insert(target.clone(), Arc::new(lesson));
            places.insert(target, lines);
        }
        Ok(Teaching { rules, lessons, places })
    }

    /// What the user should know of the teaching that had no effect on these senses.
    pub fn unused<'a>(&self, all: impl Iterator<Item = &'a Senses>) -> Vec<String> {
        let taught = all.filter_map(|senses| Some((name_key(&senses.target.name), senses.taught.as_ref()?)));
        let taught: BTreeMap<_, _> = taught.collect();
        let (mut notes, mut unknown_ids) = (Vec::new(), Vec::new());
        for (target, lesson) in &self.lessons.0 {
            let places = &self.places[target];
            let Some(taught) = taught.get(target) else {
                let place = places.first().map_or("the names file", String::as_str);
                notes.push(format!("{place}: {target:?} is not a target, so what it is taught is unused"));
                continue;
            };
            for topic in &taught.unknown_topics {
                notes.push(format!(
                    "the names file moves topic {topic} of {target}, which is none of its found topics"
                ));
            }
            for &answer in &taught.unknown_answers {
                unknown_ids.push(format!(
                    "{}: {}",
                    places[answer],
                    lesson.answers[answer].why_unknown(target)
                ));
            }
        }
        notes.truncate(MAX_NOTES);
        let more = unknown_ids.len().saturating_sub(MAX_NOTES);
        notes.extend(unknown_ids.into_iter().take(MAX_NOTES));
        if more > 0 {
            notes.push(format!("{more} more answers name no post, and are unused"));
        }
        notes
    }
}
