//! Labelling new posts with a result's senses.

use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::arrow::Batches;
use super::background::{Control, ROWS_PER_THREAD, in_background, in_parts};
use super::frame::Frame;
use super::labels::LabelBatch;
use super::options::{self, Label};
use crate::cli::label::{LabelOptions, note_on_column, note_on_notices};
use crate::corpus::carried;
use crate::input::{Account, Inputs, Share, Table, TablePosts};
use crate::job::Progress;
use crate::label::{LabelRow, Labelled, Labeller, Labelling, SenseScore};
use crate::output::{LabelEncoder, LabelStream, LabelWriter, MemoryFolder, explanation};
use crate::senses::{Names, SavedModel};
use crate::{Error, Result};

/// Ctrl-C is looked for after this many rows, which take an encoder a fraction of a second.
const ROWS_PER_STEP: usize = 128;

/// A model.bin, with the names.toml that goes with it.
pub struct Senses {
    model: SavedModel,
    /// The labeller of the calls that give no `names` and no `encoder`.
    usual: OnceLock<Arc<Labeller>>,
}

impl Senses {
    pub fn decode(model: &[u8], names: Option<&[u8]>) -> Result<Senses> {
        let damaged = |cause| Error::Failed(format!("{}: {cause}", SavedModel::FILE));
        let mut model = SavedModel::decode(model).map_err(damaged)?;
        if let Some(names) = names {
            let refuse = |error| Error::Usage(format!("{}: {error}", Names::FILE));
            model.names = Names::parse(&encoding_rs::UTF_8.decode(names).0).map_err(refuse)?;
        }
        Ok(Senses { model, usual: OnceLock::new() })
    }

    /// A new labeller. An encoder finds the vectors that it has made before in `folder`.
    pub fn labeller(&self, options: &LabelOptions, folder: Option<&Path>) -> Result<Labeller> {
        let names = match &options.names {
            Some(path) => Names::find(Some(path), Path::new(""))?.unwrap_or_default(),
            None => self.model.names.clone(),
        };
        let labeller = Labeller::new(self.model.senses.clone(), &self.model.reading, names);
        labeller.with_own_encoder(folder, options.encoder.as_deref(), true)
    }

    fn shared_labeller(&self, options: &LabelOptions) -> Result<Arc<Labeller>> {
        if options.names.is_some() || options.encoder.is_some() {
            return self.labeller(options, None).map(Arc::new);
        }
        if let Some(usual) = self.usual.get() {
            return Ok(usual.clone());
        }
        let labeller = self.labeller(options, None)?;
        Ok(self.usual.get_or_init(|| Arc::new(labeller)).clone())
    }

    fn label_table(
        &self,
        table: Arc<Frame>,
        options: &LabelOptions,
        control: &Control,
    ) -> Result<(Batches, Vec<String>)> {
        let labeller = self.shared_labeller(options)?;
        let (keep, read) =
            (options.keep(&labeller)?, options.read_options(self.model.target_column.as_deref()));
        let (rows, encoder) = (table.row_count(), options.row_encoder(None, labeller.names()));
        let (posts, done) = (TablePosts::new(table, &read)?, AtomicU64::new(0));
        let workers = if rows < ROWS_PER_THREAD { 1 } else { options.workers() };
        let parts = in_parts(rows, workers, |part| {
            let mut batch = LabelBatch::new(&encoder, labeller.names(), true);
            let mut labelling = RowLabelling::new(&labeller, &posts, &encoder);
            for start in part.clone().step_by(ROWS_PER_STEP) {
                control.cancel.check()?;
                let step = start..part.end.min(start + ROWS_PER_STEP);
                let done = done.fetch_add(step.len() as u64, Ordering::Relaxed);
                control.show(Progress::Reading { done, total: Some(rows as u64) });
                labelling.label(
                    step,
                    |label| keep.as_ref().is_none_or(|keep| keep.has(label)),
                    &mut batch,
                )?;
            }
            Ok((batch.finish(), labelling.account))
        })?;
        let (batches, accounts): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        let mut account = Account::default();
        accounts.into_iter().for_each(|part| account.merge(part));
        let mut notes = account.messages();
        if keep.is_none() && account.kept() > 0 && batches.iter().all(|batch| batch.num_rows() == 0) {
            notes.extend(read.target_column.as_deref().map(note_on_column));
        }
        Ok((Batches(batches), notes))
    }

    fn label_files(&self, call: &Label, control: &Control) -> Result<(Vec<u8>, Vec<String>)> {
        let (options, labeller) = (&call.options, self.shared_labeller(&call.options)?);
        let (keep, read) =
            (options.keep(&labeller)?, options.read_options(self.model.target_column.as_deref()));
        let inputs = Arc::new(Inputs::open(&call.input, &read, &Share::default())?.in_order());
        let (folder, name) = (MemoryFolder::default(), "labels.csv");
        let out = Watched { out: folder.create(name), inputs: inputs.clone(), control: control.clone() };
        let mut writer =
            LabelWriter::new(options.row_encoder(None, labeller.names()), Box::new(out), name.into())?;
        let (named_only, workers) = (read.target_column.is_some(), options.workers());
        let streamed = LabelStream { labeller: &labeller, keep: keep.as_ref(), named_only, workers }
            .run(&inputs, &mut writer)?;
        streamed.account.require_posts()?;
        writer.finish()?;
        let mut notes = streamed.account.messages();
        notes.extend(note_on_notices(&streamed));
        if keep.is_none() && streamed.posts > 0 && streamed.rows == 0 {
            notes.extend(read.target_column.as_deref().map(note_on_column));
        }
        Ok((folder.take().remove(name).unwrap_or_default(), notes))
    }
}

/// The output of a [`LabelStream`], which flushes it after each chunk. That is when it shows progress, and can be stopped.
struct Watched<W> {
    out: W,
    inputs: Arc<Inputs>,
    control: Control,
}

impl<W: Write> Write for Watched<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        let (done, total) = self.inputs.progress();
        self.control.show(Progress::Reading { done, total });
        self.control.cancel.check().map_err(io::Error::other)
    }
}

/// One thread's means of labelling the rows of a table.
pub struct RowLabelling<'a> {
    labelling: Labelling<'a>,
    posts: &'a TablePosts,
    encoder: &'a LabelEncoder,
    account: Account,
    scores: Vec<SenseScore>,
    carried: String,
}

impl<'a> RowLabelling<'a> {
    pub fn new(labeller: &'a Labeller, posts: &'a TablePosts, encoder: &'a LabelEncoder) -> Self {
        let (account, scores, carried) = Default::default();
        RowLabelling { labelling: labeller.worker(), posts, encoder, account, scores, carried }
    }

    /// Adds to `batch` the labels of these rows that are wanted.
    pub fn label(
        &mut self,
        rows: Range<usize>,
        is_wanted: impl Fn(&Labelled<'_>) -> bool,
        batch: &mut LabelBatch<'_>,
    ) -> Result<()> {
        let RowLabelling { labelling, posts, encoder, account, scores, carried } = self;
        let (named_only, mut outcome) = (posts.options().target_column.is_some(), Ok(()));
        posts.read(rows, account, &mut |row, post| {
            if outcome.is_err() || (named_only && post.target.is_none()) {
                return;
            }
            outcome = labelling.label_post(post, |label| {
                if !is_wanted(&label) {
                    return;
                }
                if encoder.scores {
                    label.scores(scores);
                }
                carried.clear();
                carried::pack(post.extra, carried);
                let because = if encoder.because { explanation(&label) } else { String::new() };
                batch.push(
                    row,
                    &LabelRow { scores, carried, ..label.row("", post.time, post.text) },
                    &because,
                );
            });
        });
        outcome
    }
}

/// A result's senses, ready to label posts.
#[pyclass(frozen, module = "senseflow._native")]
pub struct Model(Arc<Senses>);

#[pymethods]
impl Model {
    #[new]
    fn new(py: Python<'_>, model: &[u8], names: Option<&[u8]>) -> PyResult<Model> {
        Ok(Model(Arc::new(py.detach(|| Senses::decode(model, names))?)))
    }

    /// The column that named each record's target, if there was one.
    #[getter]
    fn target_column(&self) -> Option<&str> {
        self.0.model.target_column.as_deref()
    }

    /// The labels of a table's rows, and what to warn of.
    fn label_table(
        &self,
        py: Python<'_>,
        source: &Bound<'_, PyAny>,
        keywords: &Bound<'_, PyDict>,
        bar: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<(Batches, Vec<String>)> {
        // Describing the options to clap, or starting a thread, takes longer than labelling a few posts.
        let Label { options, .. } =
            if keywords.is_empty() { Label::default() } else { options::parse(Vec::new(), keywords)? };
        let (senses, table) = (self.0.clone(), Frame::new(source)?);
        let has_encoder = senses.model.senses.iter().any(|senses| senses.model.encoder().is_some());
        if table.row_count() < ROWS_PER_STEP && !has_encoder {
            return Ok(py.detach(|| senses.label_table(table, &options, &Control::default()))?);
        }
        in_background(py, bar, move |control| senses.label_table(table, &options, control))
    }

    /// The labels of the posts in files, as CSV, and what to warn of.
    fn label_files(
        &self,
        py: Python<'_>,
        paths: Vec<PathBuf>,
        keywords: &Bound<'_, PyDict>,
        bar: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<(Vec<u8>, Vec<String>)> {
        let (senses, call) = (self.0.clone(), options::parse(paths, keywords)?);
        in_background(py, bar, move |control| senses.label_files(&call, control))
    }
}
