//! Changes examples.csv in an output folder, and keeps what else the user has written there.

use std::path::{Path, PathBuf};

use super::Answer;
use super::examples::hash_cell;
use crate::corpus::key_of;
use crate::input::{read_fields, read_lines};
use crate::output::Destination;
use crate::output::escape::{push_row, unescape_cell};
use crate::{Error, Result};

/// The columns that answers are written to. A post's text is not among them, as no deletion would reach it here.
const COLUMNS: [&str; 4] = ["id", "target", "sense", "text_hash"];

/// The rows of examples.csv.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// # let out = folder.path();
/// use senseflow::teach::ExamplesFile;
///
/// let mut file = ExamplesFile::open(out)?;
/// file.set("jaguar", "17", "My Jaguar needs new tyres", "car");
/// file.save()?;
/// assert!(ExamplesFile::open(out)?.answers().eq([("jaguar", "17", "car")]));
/// # Ok::<(), senseflow::Error>(())
/// ```
#[derive(Debug)]
pub struct ExamplesFile {
    path: PathBuf,
    header: Vec<String>,
    rows: Vec<Vec<String>>,
    /// Where each of [`COLUMNS`] is in a row.
    columns: [usize; 4],
}

impl ExamplesFile {
    /// Its name in an output folder.
    pub const NAME: &str = "examples.csv";

    /// Reads the file in `out`, or starts one.
    pub fn open(out: &Path) -> Result<ExamplesFile> {
        let path = out.join(Self::NAME);
        let mut header = if path.exists() { read_header(&path)? } else { Vec::new() };
        let columns = COLUMNS.map(|name| {
            header.iter().position(|column| column.trim().eq_ignore_ascii_case(name)).unwrap_or_else(|| {
                header.push(name.to_owned());
                header.len() - 1
            })
        });
        let mut rows = Vec::new();
        if path.exists() {
            let names: Vec<&str> = header.iter().map(String::as_str).collect();
            read_fields(&path, &names, &mut |row| {
                let cell = |column| unescape_cell(row.first(column).unwrap_or_default()).to_owned();
                rows.push((0..names.len()).map(cell).collect());
                Ok(())
            })?;
        }
        Ok(ExamplesFile { path, header, rows, columns })
    }

    /// The target, id and sense of each row that has a sense.
    pub fn answers(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        let [id, target, sense, _] = self.columns;
        let rows = self.rows.iter().filter(move |row| !row[sense].is_empty());
        rows.map(move |row| (&*row[target], &*row[id], &*row[sense]))
    }

    /// Gives a post its sense, in place of any earlier answer. Only a hash of its text is kept.
    pub fn set(&mut self, target: &str, id: &str, text: &str, sense: &str) {
        self.remove(target, id);
        let (text_key, id) = (Some(key_of(text)), Some(id.to_owned()));
        self.add(target, &Answer { text_key, id, text: None, sense: sense.to_owned() });
    }

    /// Takes back the answer for a post.
    pub fn remove(&mut self, target: &str, id: &str) {
        let ([id_column, target_column, ..], target) = (self.columns, target.to_lowercase());
        self.rows.retain(|row| row[id_column] != id || row[target_column].to_lowercase() != target);
    }

    /// Renames one of a target's senses in all its answers.
    pub fn rename(&mut self, target: &str, old: &str, new: &str) {
        let ([_, target_column, sense, _], target) = (self.columns, target.to_lowercase());
        for row in &mut self.rows {
            if row[sense] == old && row[target_column].to_lowercase() == target {
                new.clone_into(&mut row[sense]);
            }
        }
    }

    /// Adds an answer, unless it is there already.
    pub(super) fn add(&mut self, target: &str, answer: &Answer) {
        let hash = answer.text_key.map(hash_cell).unwrap_or_default();
        let mut row = vec![String::new(); self.header.len()];
        let cells = [answer.id.as_deref().unwrap_or_default(), target, &answer.sense, &hash];
        for (column, cell) in self.columns.into_iter().zip(cells) {
            cell.clone_into(&mut row[column]);
        }
        if !self.rows.contains(&row) {
            self.rows.push(row);
        }
    }

    /// Replaces the file, all at once.
    pub fn save(&self) -> Result<()> {
        let mut bytes = Vec::new();
        for row in [&self.header].into_iter().chain(&self.rows) {
            push_row(row.iter().map(String::as_str), &mut bytes);
        }
        Destination::write(&self.path, &bytes)
    }
}

/// The names of a table's columns. It fails unless each can be read by its name, as the others would be lost.
fn read_header(path: &Path) -> Result<Vec<String>> {
    let Some(line) = read_lines(path)?.into_iter().next() else { return Ok(Vec::new()) };
    let names: Vec<String> =
        line.split([',', ';', '\t']).map(|name| name.trim().trim_matches('"').to_owned()).collect();
    for (at, name) in names.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
        if line.starts_with(['{', '['])
            || names[..at].contains(name)
            || !read_fields(path, &[name], &mut |_| Ok(()))?
        {
            return Err(Error::Usage(format!(
                "cannot add answers to {}: its first line must name each column once, with no comma in a name",
                path.display()
            )));
        }
    }
    Ok(names)
}
