//! Labels as typed columns, for a program that wants them without a file.

use super::{Block, LabelRow, SenseScore};
use crate::columns::{Lists, Strings};
use crate::corpus::{NO_TIME, carried};

/// The labels of all targets, in the order of the labels file. Every column has a value for each row.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LabelColumns {
    /// The names of the targets that have rows, sorted.
    pub target_names: Vec<String>,
    /// The post's id, or `FILE:RECORD`. For a table without ids, the row's position from 0.
    pub ids: Strings,
    /// The target, as an index into `target_names`.
    pub targets: Vec<u32>,
    /// The sense's id, or 0 for none.
    pub senses: Vec<u32>,
    /// The topic's id, or 0 for none.
    pub topics: Vec<u32>,
    /// From 0 to 1.
    pub confidences: Vec<f32>,
    /// The senses with a positive score; all empty unless the settings ask for scores.
    pub scores: Lists<SenseScore>,
    /// The post's time and text; all empty unless the settings ask for texts.
    times: Vec<i64>,
    texts: Strings,
    /// The post's values of the carried columns, packed.
    carried: Strings,
}

impl LabelColumns {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.targets.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.targets.is_empty()
    }

    /// All that a row has, its post's time and text included if the settings ask for them.
    #[inline]
    pub fn row(&self, row: usize) -> LabelRow<'_> {
        LabelRow {
            id: self.ids.get(row),
            target: &self.target_names[self.targets[row] as usize],
            sense: self.senses[row],
            topic: self.topics[row],
            confidence: self.confidences[row],
            time: Some(self.times[row]).filter(|&time| time != NO_TIME),
            scores: self.scores.get(row),
            text: self.texts.get(row),
            carried: self.carried.get(row),
        }
    }

    /// A row's value of one of the [carried](crate::output::OutputOptions::carried) columns.
    ///
    /// ```
    /// let mut job = senseflow::Job::new(["jobs/demo/posts.jsonl"]);
    /// job.settings.targets.target = vec!["jaguar".into()];
    /// job.settings.output.carry = vec!["target".into(), "sense".into()];
    /// job.keep_labels = true;
    /// assert_eq!(job.run()?.labels.carried(0, 1), "car");
    /// # Ok::<(), senseflow::Error>(())
    /// ```
    pub fn carried(&self, row: usize, column: usize) -> &str {
        carried::value(self.carried.get(row), column)
    }

    /// Adds a block of the last target, or of the next.
    pub(crate) fn add(&mut self, target: &str, block: &Block) {
        if self.target_names.last().is_none_or(|last| last != target) {
            self.target_names.push(target.to_owned());
        }
        for LabelRow { id, sense, topic, confidence, scores, time, text, carried, .. } in
            (0..block.len()).map(|row| block.row(target, row))
        {
            self.ids.push(id);
            self.targets.push(self.target_names.len() as u32 - 1);
            self.senses.push(sense);
            self.topics.push(topic);
            self.confidences.push(confidence);
            self.scores.push(scores);
            self.times.push(time.unwrap_or(NO_TIME));
            self.texts.push(text);
            self.carried.push(carried);
        }
    }
}
