//! Puts a job's labels, which go by id, back on the rows of its table.
//!
//! An id that only one row has settles it. Rows that share an id may be repeats of one post or different posts, and
//! a state may have other posts with a row's id. Such rows are labelled again, which gives each post the label that it had.

use hashbrown::HashMap;

use super::arrow::Batches;
use super::background::{Control, in_parts};
use super::labels::LabelBatch;
use super::model::RowLabelling;
use crate::input::{Account, TablePosts};
use crate::label::{LabelColumns, Labeller};
use crate::output::LabelEncoder;
use crate::{Report, Result};

/// Ends a chain of labels.
const NONE: u32 = u32::MAX;

/// A table's rows, with the labels that have their ids.
pub struct LabelledRows<'a> {
    posts: &'a TablePosts,
    labels: &'a LabelColumns,
    workers: usize,
    /// The first label of each id.
    first_labels: HashMap<&'a str, u32>,
    /// For each label, the next one with its id.
    next_labels: Vec<u32>,
    /// In order, the rows whose ids have labels, each with the first of those.
    rows: Vec<(usize, u32)>,
}

impl<'a> LabelledRows<'a> {
    pub fn find(
        posts: &'a TablePosts,
        rows: usize,
        labels: &'a LabelColumns,
        workers: usize,
    ) -> Result<Self> {
        let (mut first_labels, mut next_labels) =
            (HashMap::with_capacity(labels.len()), vec![NONE; labels.len()]);
        for label in (0..labels.len()).rev() {
            next_labels[label] = first_labels.insert(labels.ids.get(label), label as u32).unwrap_or(NONE);
        }
        let first_label = |row| Some((row, *first_labels.get(&*posts.id(row))?));
        let rows =
            in_parts(rows, workers, |rows| Ok(rows.filter_map(first_label).collect::<Vec<_>>()))?.concat();
        Ok(LabelledRows { posts, labels, workers, first_labels, next_labels, rows })
    }

    /// The labels by row and target. `has_other_posts` tells that the job had more posts than the table's.
    pub fn batches(
        &self,
        report: &Report,
        encoder: &LabelEncoder,
        has_other_posts: bool,
        labeller: impl FnOnce() -> Result<Labeller>,
        control: &Control,
    ) -> Result<Batches> {
        let mut claims = vec![0_u8; self.labels.len()];
        self.rows
            .iter()
            .for_each(|&(_, first)| claims[first as usize] = claims[first as usize].saturating_add(1));
        let is_settled = |first: u32| !has_other_posts && claims[first as usize] == 1;
        let labeller =
            if self.rows.iter().all(|&(_, first)| is_settled(first)) { None } else { Some(labeller()?) };
        let batches = in_parts(self.rows.len(), self.workers, |part| {
            let mut batch = LabelBatch::new(encoder, &report.names, true);
            let mut again =
                labeller.as_ref().map(|labeller| RowLabelling::new(labeller, self.posts, encoder));
            for &(row, first) in &self.rows[part] {
                let labels = || self.labels_from(first).map(|label| self.labels.row(label));
                match &mut again {
                    Some(again) if !is_settled(first) => {
                        control.cancel.check()?;
                        let is_wanted = |target: &str| labels().any(|label| label.target == target);
                        again.label(row..row + 1, |label| is_wanted(label.target), &mut batch)?;
                    }
                    _ => labels().for_each(|label| batch.push(row, &label, "")),
                }
            }
            Ok(batch.finish())
        })?;
        Ok(Batches(batches))
    }

    fn labels_from(&self, first: u32) -> impl Iterator<Item = usize> {
        let next = |&label: &u32| Some(self.next_labels[label as usize]).filter(|&next| next != NONE);
        std::iter::successors(Some(first), next).map(|label| label as usize)
    }

    /// The row of each of the report's questions, if the table has that post.
    pub fn of_questions(&self, report: &Report) -> Vec<Option<usize>> {
        let questions = || report.targets.iter().flat_map(|found| &found.questions);
        let first_labels = questions().filter_map(|question| self.first_labels.get(question.id.as_str()));
        let first_labels: hashbrown::HashSet<u32> = first_labels.copied().collect();
        let candidates =
            self.rows.iter().filter(|(_, first)| first_labels.contains(first)).map(|&(row, _)| row);
        let mut rows = HashMap::new();
        self.posts.read(candidates, &mut Account::default(), &mut |row, post| {
            rows.entry((self.posts.id(row).into_owned(), post.text.to_owned())).or_insert(row);
        });
        questions().map(|question| rows.get(&(question.id.clone(), question.text.clone())).copied()).collect()
    }
}
