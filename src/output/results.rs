//! All the files of a run but its labels.

use std::io::Write;

use serde_json::{Map, Value, json};

use super::ranking::Ranking;
use super::senses_file::SensesFile;
use super::staged::SUMMARY;
use super::{Names, OutputOptions, Period, SavedModel, Staged, TargetFindings, report, tables};
use crate::Result;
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
    /// The user's names and merges.
    pub names: &'a Names,
    /// What is written, and how.
    pub options: &'a OutputOptions,
    /// An object that says what was read, and how long it took.
    pub summary: Value,
    /// All the lines of events.jsonl, where there is a state.
    pub events: Option<&'a str>,
    /// Whether the targets were chosen by frequency, and are to be ranked by ambiguity.
    pub ranked: bool,
}

impl Staged {
    /// Writes every file but the labels, which must have been started.
    pub fn write(&mut self, results: &Results<'_>) -> Result<()> {
        let senses = SensesFile::new(results);
        self.file(SensesFile::FILE, |out| write_json(&senses, out))?;
        let ranking = Ranking::new(results.targets);
        let period = results.options.period.unwrap_or_else(|| Period::fitting(results.targets));
        if results.targets.iter().any(|found| !found.days.is_empty()) {
            self.file("trends.csv", |out| tables::trends(results.targets, &senses.targets, period, out))?;
            self.file("shifts.csv", |out| out.write_all(&tables::shifts(&ranking, &senses.targets, period)))?;
        }
        if results.ranked {
            self.file("ambiguity.csv", |out| out.write_all(&tables::ambiguity(&ranking, &senses.targets)))?;
        }
        self.file("report.html", |out| report::write(results, &ranking, period, out))?;
        let model = SavedModel {
            reading: results.reading.clone(),
            target_column: results.target_column.map(str::to_owned),
            names: results.names.clone(),
            senses: results.targets.iter().map(|target| target.senses.clone()).collect(),
        };
        self.file(SavedModel::FILE, |out| model.write(out))?;
        if let Some(events) = results.events {
            self.file("events.jsonl", |out| out.write_all(events.as_bytes()))?;
        }
        let mut summary = json!({ "version": 1, "senseflow": env!("CARGO_PKG_VERSION") });
        for (key, value) in results.summary.as_object().into_iter().flatten() {
            summary[key] = value.clone();
        }
        summary["outputs"] = json!(self.outputs);
        self.file(SUMMARY, |out| write_json(&summary, out))
    }
}

fn write_json(value: &impl serde::Serialize, out: &mut impl Write) -> std::io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    out.write_all(b"\n")
}
