//! All the files of a run but its labels.

use std::io::Write;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::ranking::Ranking;
use super::senses_file::SensesFile;
use super::{OutputOptions, Period, Staged, groups, report, tables};
use crate::Result;
use crate::encoder::VectorStore;
use crate::label::{Level, TargetFindings};
use crate::senses::{Names, SavedModel, Senses};
use crate::teach::questions;
use crate::text::Reading;

/// What a run found, and how.
pub struct Results<'a> {
    /// The settings that decided the senses, under the names of their options.
    pub settings: Map<String, Value>,
    /// How text was read.
    pub reading: &'a Reading,
    /// The column that named each record's target, if there was one.
    pub target_column: Option<&'a str>,
    /// The targets, sorted by name.
    pub targets: &'a [TargetFindings],
    /// How they compare.
    pub ranking: Ranking,
    /// The named senses of earlier runs' other targets.
    pub dormant: Vec<Arc<Senses>>,
    /// The user's names and merges.
    pub names: &'a Names,
    /// What is written, and how.
    pub options: &'a OutputOptions,
    /// An object that says what was read, and how long it took.
    pub summary: Value,
    /// All the lines of events.jsonl, where there is a state.
    pub events: Option<&'a str>,
    /// The encoder's vectors, unless a state keeps them.
    pub vectors: Option<&'a VectorStore>,
    /// Whether the targets were chosen by frequency, and are to be ranked by ambiguity.
    pub ranked: bool,
}

impl Staged {
    /// Writes every file but the labels, which must have been started.
    pub fn write(&mut self, results: &Results<'_>) -> Result<()> {
        let period = results.options.period.unwrap_or_else(|| Period::fitting(results.targets));
        let page = self.start_file("report.html")?;
        // The report takes about as long as the other files together.
        std::thread::scope(|scope| {
            let page = scope.spawn(|| page.fill(|out| report::write(results, period, out)));
            self.write_tables(results, period)?;
            page.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })?;
        self.summary(&results.summary)
    }

    fn write_tables(&mut self, results: &Results<'_>, period: Period) -> Result<()> {
        let (senses, ranking) = (SensesFile::new(results), &results.ranking);
        self.json(SensesFile::FILE, &senses)?;
        if results.targets.iter().any(|found| !found.days.is_empty()) {
            self.file("trends.csv", |out| tables::trends(results.targets, &senses.targets, period, out))?;
            self.file("shifts.csv", |out| {
                out.write_all(&tables::shifts(ranking, &senses.targets, period, Level::Sense))
            })?;
        }
        if results.targets.iter().flat_map(|found| &found.days).any(|count| count.topic > 0) {
            self.file("topic_trends.csv", |out| {
                tables::topic_trends(results.targets, &senses.targets, period, out)
            })?;
            let shifts = tables::shifts(ranking, &senses.targets, period, Level::Topic);
            self.file("topic_shifts.csv", |out| out.write_all(&shifts))?;
        }
        if results.options.group_column.is_some() {
            groups::write(self, results.targets, &senses.targets, period)?;
        }
        if results.ranked {
            let listed = ranking.worth_reading(results.targets, results.options.no_proper_names);
            self.file("ambiguity.csv", |out| {
                out.write_all(&tables::ambiguity(ranking, &listed, &senses.targets))
            })?;
        }
        self.file(questions::FILE, |out| questions::write(results.targets, out))?;
        let model = SavedModel {
            reading: results.reading.clone(),
            target_column: results.target_column.map(str::to_owned),
            names: results.names.clone(),
            senses: results.targets.iter().map(|target| target.senses.clone()).collect(),
            dormant: results.dormant.clone(),
        };
        self.file(SavedModel::FILE, |out| model.write(out))?;
        if let Some(vectors) = results.vectors {
            self.file(VectorStore::FILE, |out| vectors.write(out))?;
        }
        if let Some(events) = results.events {
            self.file("events.jsonl", |out| out.write_all(events.as_bytes()))?;
        }
        Ok(())
    }
}
