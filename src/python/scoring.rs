//! `eval`. Its readers take files, so a table is given to them as a temporary one.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use tempfile::TempDir;

use super::background::in_background;
use super::frame::Frame;
use crate::error::Doing;
use crate::eval::{Gold, Labels, Report};
use crate::{Error, Result};

/// Gold senses or labels.
#[derive(FromPyObject)]
pub enum Senses<'py> {
    Path(PathBuf),
    /// The name and the content of a file in memory.
    Held(String, PyBackedBytes),
    /// A `senseflow._sources.Source`.
    Table(Bound<'py, PyAny>),
}

/// The arguments of one call, as files.
struct Arguments {
    folder: TempDir,
    /// Each temporary file, with the argument that it stands for.
    names: Vec<(PathBuf, &'static str)>,
}

impl Arguments {
    fn file(&mut self, senses: Senses<'_>, name: &'static str) -> PyResult<PathBuf> {
        let path = |ending: &str| self.folder.path().join(format!("{}-{ending}", self.names.len()));
        let path = match senses {
            Senses::Path(path) => return Ok(path),
            Senses::Held(file, bytes) => {
                std::fs::write(path(&file), bytes).doing("write", path(&file))?;
                path(&file)
            }
            Senses::Table(source) => {
                let (frame, path) = (Frame::new(&source)?, path("table.jsonl"));
                source.py().detach(|| frame.write_json(&path))?;
                path
            }
        };
        self.names.push((path.clone(), name));
        Ok(path)
    }

    fn explain(&self, error: Error) -> Error {
        self.names.iter().fold(error, |error, (path, name)| error.calling(&path.to_string_lossy(), name))
    }
}

/// The scores as JSON and as a table, and what to warn of.
#[pyfunction]
pub fn score(
    py: Python<'_>,
    gold: Senses<'_>,
    labels: Senses<'_>,
    mappings: Vec<Senses<'_>>,
    compare: Option<Senses<'_>>,
) -> PyResult<(String, String, Vec<String>)> {
    let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    let folder = tempfile::Builder::new().prefix("senseflow").permissions(private).tempdir();
    let mut arguments =
        Arguments { folder: folder.doing("write in", std::env::temp_dir())?, names: Vec::new() };
    let (gold, labels) = (arguments.file(gold, "`gold`")?, arguments.file(labels, "`labels`")?);
    let mappings = mappings
        .into_iter()
        .map(|mapping| arguments.file(mapping, "`mapping`"))
        .collect::<PyResult<Vec<_>>>()?;
    let compare = compare.map(|other| arguments.file(other, "`compare`")).transpose()?;
    let score = move || -> Result<_> {
        let gold = Gold::with_mappings(&gold, &mappings)?;
        let labels = Labels::read(&labels, &gold)?;
        let other = compare.map(|other| Labels::read(&other, &gold)).transpose()?;
        let report = Report::new(&gold, &labels, other.as_ref())?;
        let notes = [&labels].into_iter().chain(&other).flat_map(Labels::messages).collect();
        Ok((serde_json::to_string(&report).expect("a report is plain data"), report.to_string(), notes))
    };
    in_background(py, None, move |_| score().map_err(|error| arguments.explain(error)))
}
