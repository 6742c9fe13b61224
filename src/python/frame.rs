//! A table of the caller's, whose columns are converted only when the library asks for them.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use pyo3::prelude::*;
use pyo3::types::PyList;

use super::arrow::Column;
use super::objects::{strings, text_of};
use crate::error::Doing;
use crate::input::{Cell, Table};
use crate::{Error, Result};

/// A `senseflow._sources.Source`.
pub struct Frame {
    source: Py<PyAny>,
    rows: usize,
    names: Vec<String>,
    has_index: bool,
    /// The named columns, and then the index.
    columns: Vec<OnceLock<Column>>,
}

impl Frame {
    pub fn new(source: &Bound<'_, PyAny>) -> PyResult<Arc<Frame>> {
        let name = |name: PyResult<Bound<'_, PyAny>>| Ok(text_of(&name?.str()?)?.into_owned());
        let names: Vec<String> = source.getattr("names")?.try_iter()?.map(name).collect::<PyResult<_>>()?;
        Ok(Arc::new(Frame {
            source: source.clone().unbind(),
            rows: source.getattr("rows")?.extract()?,
            has_index: source.getattr("has_index")?.extract()?,
            columns: (0..=names.len()).map(|_| OnceLock::new()).collect(),
            names,
        }))
    }

    fn convert(&self, py: Python<'_>, column: usize, is_text: bool) -> PyResult<Column> {
        let values = self.source.bind(py).call_method1("column", (column,))?;
        let Ok(objects) = values.cast::<PyList>() else { return Column::import(&values) };
        let mut converted = Column::default();
        converted.push(Arc::new(strings(objects, is_text)?))?;
        Ok(converted)
    }

    /// Writes it as JSON lines, for the readers of examples and gold senses. Line N has row N - 1.
    pub fn write_json(&self, path: &Path) -> Result<()> {
        (0..self.names.len()).try_for_each(|column| self.load(column, false))?;
        let write = || {
            let mut out = BufWriter::new(File::create(path)?);
            for row in 0..self.rows {
                let field =
                    |(column, name): (usize, &String)| (name.clone(), self.cell(row, column).text().into());
                let record: serde_json::Map<_, _> = self.names.iter().enumerate().map(field).collect();
                serde_json::to_writer(&mut out, &record)?;
                out.write_all(b"\n")?;
            }
            out.flush()
        };
        write().doing("write", path)
    }
}

impl Table for Frame {
    fn row_count(&self) -> usize {
        self.rows
    }

    fn column_names(&self) -> Vec<String> {
        self.names.clone()
    }

    fn cell(&self, row: usize, column: usize) -> Cell<'_> {
        self.columns[column].get().expect("a column is loaded before it is read").cell(row)
    }

    fn load(&self, column: usize, is_text: bool) -> Result<()> {
        if self.columns[column].get().is_some() {
            return Ok(());
        }
        let name = self.names.get(column).map_or("the index".into(), |name| format!("the column {name:?}"));
        let converted = Python::attach(|py| {
            let refuse = |error: PyErr| Error::Usage(format!("cannot read {name}: {}", error.value(py)));
            self.convert(py, column, is_text).map_err(refuse)
        })?;
        if converted.len() != self.rows {
            return Err(Error::Usage(format!("{name} changed its length while it was read")));
        }
        self.columns[column].get_or_init(|| converted);
        Ok(())
    }

    fn index_column(&self) -> Option<usize> {
        self.has_index.then_some(self.names.len())
    }
}
