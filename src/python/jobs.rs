//! `run` and `update`.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::arrow::Batches;
use super::background::{Control, in_background, wait_for_cancelled};
use super::folder;
use super::frame::Frame;
use super::labels::LabelBatch;
use super::model::Senses;
use super::options::{self, Run, Update};
use super::rows::LabelledRows;
use super::teaching::Teaching;
use crate::cli::label::LabelOptions;
use crate::error::Doing;
use crate::input::TablePosts;
use crate::job::StateOptions;
use crate::output::{Files, LabelEncoder, MemoryFolder};
use crate::senses::SavedModel;
use crate::{Error, Job, Report, Result};

/// The posts of a call: paths, or a `senseflow._sources.Source`.
#[derive(FromPyObject)]
pub enum Data<'py> {
    Paths(Vec<PathBuf>),
    Table(Bound<'py, PyAny>),
}

impl Data<'_> {
    pub fn paths(&self) -> Vec<PathBuf> {
        match self {
            Data::Paths(paths) => paths.clone(),
            Data::Table(_) => Vec::new(),
        }
    }

    /// The job of a call on these posts. A table takes the place of any input that a config file names.
    pub fn job(&self, call: Run) -> PyResult<Job> {
        let job = call.into_job()?;
        let Data::Table(source) = self else { return Ok(job) };
        let table: Arc<Frame> = Frame::new(source)?;
        Ok(Job { inputs: Vec::new(), table: Some(table), ..job })
    }
}

/// What a job gives Python, as a dictionary.
#[derive(IntoPyObject)]
pub struct Outcome {
    /// The files of its folder.
    files: Files,
    /// Its labels: of the table's rows, if it had a table.
    labels: Batches,
    /// The table's row of each question.
    question_rows: Vec<Option<usize>>,
    /// What to warn of.
    notes: Vec<String>,
    /// The folder that it wrote.
    out: Option<PathBuf>,
}

/// See [`Job::run`].
#[pyfunction]
pub fn run(
    data: Data<'_>,
    keywords: &Bound<'_, PyDict>,
    teaching: Teaching,
    bar: Option<&Bound<'_, PyAny>>,
) -> PyResult<Outcome> {
    let job = data.job(options::parse(data.paths(), keywords)?)?;
    in_background(keywords.py(), bar, move |control| carry_out(job, None, &teaching, control))
}

/// See [`Job::update`].
#[pyfunction]
pub fn update(
    data: Data<'_>,
    keywords: &Bound<'_, PyDict>,
    teaching: Teaching,
    remove_ids: Vec<String>,
    bar: Option<&Bound<'_, PyAny>>,
) -> PyResult<Outcome> {
    let Update { run, state } = options::parse(data.paths(), keywords)?;
    let (job, state) = (data.job(run)?, StateOptions { remove_ids, ..state });
    if job.out.is_none() && teaching.needs_folder() {
        let message =
            "a state reads its teaching again at every update, so give --out a folder to keep that in";
        return Err(Error::Usage(message.into()).into());
    }
    wait_for_cancelled(keywords.py())?;
    in_background(keywords.py(), bar, move |control| carry_out(job, Some(&state), &teaching, control))
}

fn carry_out(
    mut job: Job,
    state: Option<&StateOptions>,
    teaching: &Teaching,
    control: &Control,
) -> Result<Outcome> {
    control.attach(&mut job);
    job.keep_labels = true;
    if job.out.is_some() || !teaching.needs_folder() {
        return finish(&job, state, teaching, control);
    }
    let parent = job.resources.temp_dir.clone().unwrap_or_else(std::env::temp_dir);
    let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    let folder = tempfile::Builder::new()
        .prefix("senseflow")
        .permissions(private)
        .tempdir_in(&parent)
        .doing("write in", &parent)?;
    job.out = Some(folder.path().to_owned());
    let prefix = format!("{}/", folder.path().display());
    let outcome = finish(&job, state, teaching, control).map_err(|error| error.calling(&prefix, ""))?;
    let notes = outcome.notes.iter().map(|note| note.replace(&prefix, "")).collect();
    Ok(Outcome { notes, out: None, ..outcome })
}

fn finish(
    job: &Job,
    state: Option<&StateOptions>,
    teaching: &Teaching,
    control: &Control,
) -> Result<Outcome> {
    let memory = MemoryFolder::default();
    let job = &Job { in_memory: Some(memory.clone()), ..job.clone() };
    let report = teaching.with_files(job, || state.map_or_else(|| job.run(), |state| job.update(state)))?;
    let files = job.out.as_deref().map_or_else(|| Ok(memory.take()), folder::read)?;
    let (labels, question_rows) = labels_of(job, state, &report, &files, control)?;
    let notes = [report.account.messages(), report.notes.clone()].concat();
    // Freeing the findings of many targets takes a while, which the caller need not wait for.
    std::thread::spawn(move || drop(report));
    Ok(Outcome { files, labels, question_rows, notes, out: job.out.clone() })
}

/// The labels, and the table's row of each question.
fn labels_of(
    job: &Job,
    state: Option<&StateOptions>,
    report: &Report,
    files: &Files,
    control: &Control,
) -> Result<(Batches, Vec<Option<usize>>)> {
    let encoder = LabelEncoder::new(&report.settings.output, &report.names);
    let Some(table) = &job.table else {
        let mut batch = LabelBatch::new(&encoder, &report.names, false);
        (0..report.labels.len()).for_each(|label| batch.push(label, &report.labels.row(label), ""));
        return Ok((Batches(vec![batch.finish()]), Vec::new()));
    };
    let posts = TablePosts::new(table.clone(), &report.settings.read)?;
    let rows = LabelledRows::find(
        &posts,
        table.row_count(),
        &report.labels,
        job.resources.cluster.shape()?.workers,
    )?;
    let folder = state.map(|state| state.state.as_path()).or(job.out.as_deref());
    let labeller =
        || Senses::decode(&files[SavedModel::FILE], None)?.labeller(&LabelOptions::default(), folder);
    Ok((rows.batches(report, &encoder, state.is_some(), labeller, control)?, rows.of_questions(report)))
}
