//! Changes examples.csv in an output folder, and keeps what else the user has written there.

use std::path::{Path, PathBuf};

use hashbrown::HashSet;

use super::Answer;
use super::examples::{self, hash_cell};
use crate::corpus::key_of;
use crate::input::{read_fields, read_lines};
use crate::output::Destination;
use crate::output::escape::{push_row, unescape_cell};
use crate::senses::name_key;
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
        let columns = COLUMNS.map(|name| place_of(name, &mut header));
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
        let ([id_column, target_column, ..], target) = (self.columns, name_key(target));
        self.rows.retain(|row| row[id_column] != id || name_key(&row[target_column]) != target);
    }

    /// Renames one of a target's senses in all its answers.
    pub fn rename(&mut self, target: &str, old: &str, new: &str) {
        let ([_, target_column, sense, _], target) = (self.columns, name_key(target));
        for row in &mut self.rows {
            if row[sense] == old && name_key(&row[target_column]) == target {
                new.clone_into(&mut row[sense]);
            }
        }
    }

    /// Adds an answer, unless it is there already.
    pub(super) fn add(&mut self, target: &str, answer: &Answer) {
        let row = self.row(target, answer);
        if !self.rows.contains(&row) {
            self.rows.push(row);
        }
    }

    /// Adds the answers in another file, in place of earlier ones for their posts, and returns their number.
    /// Their texts are copied, as they may be in no input, but for the texts of the `questions`.
    pub fn include(&mut self, path: &Path, questions: &[String]) -> Result<usize> {
        let examples = examples::read(path)?;
        // An earlier answer may give a post's id, its text or both.
        let mut posts = HashSet::new();
        for example in &examples {
            let (target, id) = (name_key(&example.target), example.answer.id.clone().unwrap_or_default());
            let hash = example.answer.text_key.map(hash_cell).unwrap_or_default();
            posts.insert((target, id, hash));
        }
        let ids: HashSet<_> = posts.iter().map(|(target, id, _)| (target, id)).collect();
        let hashes: HashSet<_> = posts.iter().map(|(target, _, hash)| (target, hash)).collect();
        let ([id, target, _, hash], text) = (self.columns, self.text_column());
        self.rows.retain(|row| {
            let (target, id, mut hash) = (name_key(&row[target]), &row[id], row[hash].clone());
            if hash.is_empty() && !row[text].is_empty() {
                hash = hash_cell(key_of(&row[text]));
            }
            let has =
                |id: &str, hash: &str| posts.contains(&(target.clone(), id.to_owned(), hash.to_owned()));
            let is_answered_again = match (id.is_empty(), hash.is_empty()) {
                (true, true) => false,
                (false, true) => ids.contains(&(&target, id)),
                (true, false) => hashes.contains(&(&target, &hash)),
                (false, false) => has(id, &hash) || has(id, "") || has("", &hash),
            };
            !is_answered_again
        });
        let questions: HashSet<&String> = questions.iter().collect();
        for example in &examples {
            let mut row = self.row(&example.target, &example.answer);
            row[text] =
                example.answer.text.clone().filter(|text| !questions.contains(text)).unwrap_or_default();
            self.rows.push(row);
        }
        Ok(examples.len())
    }

    /// The place of the column `text`, which is added if it is missing.
    fn text_column(&mut self) -> usize {
        let place = place_of("text", &mut self.header);
        self.rows.iter_mut().for_each(|row| row.resize(self.header.len(), String::new()));
        place
    }

    fn row(&self, target: &str, answer: &Answer) -> Vec<String> {
        let hash = answer.text_key.map(hash_cell).unwrap_or_default();
        let mut row = vec![String::new(); self.header.len()];
        let cells = [answer.id.as_deref().unwrap_or_default(), target, &answer.sense, &hash];
        for (column, cell) in self.columns.into_iter().zip(cells) {
            cell.clone_into(&mut row[column]);
        }
        row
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

/// The place of a column, which is added to the `header` if it is missing.
fn place_of(name: &str, header: &mut Vec<String>) -> usize {
    header.iter().position(|column| column.trim().eq_ignore_ascii_case(name)).unwrap_or_else(|| {
        header.push(name.to_owned());
        header.len() - 1
    })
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
