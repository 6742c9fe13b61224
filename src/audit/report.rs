//! Compares the user's answers with the labels.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use hashbrown::HashMap;
use serde::Serialize;

use super::estimate::{Counts, Estimate};
use super::read_rows;
use crate::corpus::key_of;
use crate::senses::name_key;
use crate::{Error, Result};

/// The most rows that are named as having no label.
const MAX_NOTES: usize = 10;

/// What an audit says of one sense.
#[derive(Clone, Debug, Serialize)]
pub struct SenseAudit {
    /// The target.
    pub target: String,
    /// The sense's name, or else its id.
    pub sense: String,
    /// How many of the target's posts were checked.
    pub checked: u64,
    /// The share of the target's posts that are labelled with it.
    pub labelled_share: f64,
    /// The share that truly have it.
    pub corrected_share: Estimate,
    /// The share of the posts labelled with it that have it; none if no such post was checked.
    pub precision: Option<Estimate>,
    /// The share of the posts that have it that are labelled with it; none if no such post was checked.
    pub recall: Option<Estimate>,
}

/// The result of an audit. It prints as a table, and serialises as `audit --json`.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    version: u32,
    /// By target, and then by falling corrected share.
    pub senses: Vec<SenseAudit>,
    /// What the user should be told.
    #[serde(skip)]
    pub notes: Vec<String>,
}

/// A row of the sheet that has an answer.
struct Checked {
    line: u64,
    id: String,
    text_key: u64,
    answer: String,
}

/// One target's checked posts and its labels. Senses are compared in lower case.
#[derive(Default)]
struct Audit {
    checked: Vec<Checked>,
    /// The text hash and the label of each row that has the id of a checked post.
    by_id: HashMap<String, Vec<(u64, String)>>,
    /// The label of each checked text, which serves where a spreadsheet has rounded an id.
    by_text: HashMap<u64, Option<String>>,
    /// Each sense as it is spelled, and how many posts are labelled with it. Those with no label are under "".
    senses: BTreeMap<String, (String, u64)>,
    /// The rows without an answer since the last that has one.
    open_rows: u64,
}

impl Report {
    /// Judges `labels` by the answers in a `sheet` that [`super::draw`] wrote.
    pub fn new(labels: &Path, sheet: &Path) -> Result<Report> {
        let (mut audits, skipped) = read_sheet(sheet)?;
        read_rows(labels, |row| {
            let Some(audit) = audits.get_mut(&row.target.to_lowercase()) else { return Ok(()) };
            let (label, text_key) = (name_key(row.sense), key_of(row.text));
            if let Some(rows) = audit.by_id.get_mut(row.id) {
                rows.push((text_key, label.clone()));
            }
            if let Some(known) = audit.by_text.get_mut(&text_key) {
                *known = Some(label.clone());
            }
            audit.senses.entry(label).or_insert_with(|| (row.sense.to_owned(), 0)).1 += 1;
            Ok(())
        })?;
        let mut report = Report { version: 1, senses: Vec::new(), notes: Vec::new() };
        for (target, audit) in audits {
            report.add(&target, audit, sheet);
        }
        report.notes.truncate(MAX_NOTES);
        if report.senses.is_empty() {
            return Err(Error::Failed(format!(
                "{} has no answer for a post of {}; fill in its column `sense`",
                sheet.display(),
                labels.display()
            )));
        }
        if skipped > 0 {
            report.notes.push(format!(
                "{skipped} rows were passed over between answers; leaving out hard posts makes the labels look better"
            ));
        }
        Ok(report)
    }

    fn add(&mut self, target: &str, mut audit: Audit, sheet: &Path) {
        let mut pairs = Vec::new();
        for Checked { line, id, text_key, answer } in &audit.checked {
            let with_id = &audit.by_id[id];
            let with_both = with_id.iter().find(|(other, _)| other == text_key).or(with_id.first());
            let Some(label) = with_both.map(|(_, label)| label).or(audit.by_text[text_key].as_ref()) else {
                self.notes.push(format!(
                    "{}:{line}: the labels have no such post, so it is left out",
                    sheet.display()
                ));
                continue;
            };
            audit.senses.entry(name_key(answer)).or_insert_with(|| (answer.clone(), 0));
            pairs.push((label, name_key(answer)));
        }
        if pairs.is_empty() {
            return;
        }
        if pairs.iter().all(|(_, answer)| audit.senses[answer].1 == 0) {
            self.notes
                .push(format!("no answer for {target} is a sense of its labels; answer with their names"));
        }
        let (posts, start) = (audit.senses.values().map(|(_, posts)| posts).sum::<u64>(), self.senses.len());
        for (sense, (spelled, labelled)) in audit.senses.into_iter().filter(|(sense, _)| !sense.is_empty()) {
            let (mut counts, labelled_share) = (Counts::default(), labelled as f64 / posts as f64);
            pairs.iter().for_each(|(label, answer)| counts.add(**label == sense, *answer == sense));
            self.senses.push(SenseAudit {
                target: target.to_owned(),
                sense: spelled,
                checked: counts.all,
                labelled_share,
                corrected_share: counts.corrected_share(labelled_share),
                precision: counts.precision(),
                recall: counts.recall(),
            });
        }
        self.senses[start..].sort_by(|a, b| b.corrected_share.value.total_cmp(&a.corrected_share.value));
    }
}

/// The answers by target in lower case, and how many rows were passed over between them.
fn read_sheet(sheet: &Path) -> Result<(BTreeMap<String, Audit>, u64)> {
    let (mut audits, mut skipped) = (BTreeMap::<String, Audit>::new(), 0);
    read_rows(sheet, |row| {
        let audit = audits.entry(row.target.to_lowercase()).or_default();
        if row.sense.is_empty() {
            audit.open_rows += 1;
            return Ok(());
        }
        skipped += std::mem::take(&mut audit.open_rows);
        // A row without a text must not be taken for a row of labels without one.
        let text_key = if row.text.is_empty() { 0 } else { key_of(row.text) };
        audit.by_id.insert(row.id.to_owned(), Vec::new());
        audit.by_text.insert(text_key, None);
        audit.checked.push(Checked {
            line: row.line,
            id: row.id.to_owned(),
            text_key,
            answer: row.sense.to_owned(),
        });
        Ok(())
    })?;
    Ok((audits, skipped))
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let cell = |estimate: Option<Estimate>| match estimate {
            Some(Estimate { value, low, high }) => {
                format!("{:.0}% ({:.0}-{:.0})", value * 100.0, low * 100.0, high * 100.0)
            }
            None => "-".to_owned(),
        };
        for senses in self.senses.chunk_by(|a, b| a.target == b.target) {
            writeln!(out, "{}: {} posts checked", senses[0].target, senses[0].checked)?;
            writeln!(out, "  Labelled  Corrected share      Precision         Recall  Sense")?;
            for sense in senses {
                let [share, precision, recall] =
                    [Some(sense.corrected_share), sense.precision, sense.recall].map(cell);
                let (labelled, name) = (sense.labelled_share * 100.0, sense.sense.replace('\n', " "));
                writeln!(out, "{labelled:9.0}% {share:>16} {precision:>14} {recall:>14}  {name}")?;
            }
        }
        writeln!(out, "In brackets are 95% intervals.")
    }
}
