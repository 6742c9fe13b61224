//! Labels as typed columns, for a program that wants them without a file.

use super::{Block, LabelRow, SenseScore};
use crate::columns::{Lists, Strings};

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
}

impl LabelColumns {
    /// Adds a block of the last target, or of the next.
    pub(crate) fn add(&mut self, target: &str, block: &Block) {
        if self.target_names.last().is_none_or(|last| last != target) {
            self.target_names.push(target.to_owned());
        }
        for LabelRow { id, sense, topic, confidence, scores, .. } in
            (0..block.len()).map(|row| block.row(target, row))
        {
            self.ids.push(id);
            self.targets.push(self.target_names.len() as u32 - 1);
            self.senses.push(sense);
            self.topics.push(topic);
            self.confidences.push(confidence);
            self.scores.push(scores);
        }
    }
}
