//! questions.csv: the posts whose answers would teach most, with a column for those answers.

use std::io::{self, Write};
use std::path::Path;

use super::ExamplesFile;
use super::examples::{self, Example};
use crate::Result;
use crate::error::Doing;
use crate::label::TargetFindings;
use crate::output::escape::push_row;

/// Its name in an output folder.
pub const FILE: &str = "questions.csv";
const HEADER: &[u8] = b"id,target,text,sense\n";

/// Writes each target's questions, the best first.
pub fn write(targets: &[TargetFindings], out: &mut impl Write) -> io::Result<()> {
    out.write_all(HEADER)?;
    let mut rows = Vec::new();
    for found in targets {
        rows.clear();
        for post in &found.questions {
            push_row([&*post.id, &found.senses.target.name, &post.text, ""], &mut rows);
        }
        out.write_all(&rows)?;
    }
    Ok(())
}

/// The questions in `out` that the user has answered.
///
/// Their texts only tell which post is meant, where a spreadsheet has rounded its id. They do not
/// teach by themselves, as a post may have been deleted since it was asked about.
pub(super) fn answered(out: &Path) -> Result<Vec<Example>> {
    let path = out.join(FILE);
    if !path.is_file() || is_blank(&std::fs::read(&path).doing("read", &path)?) {
        return Ok(Vec::new());
    }
    let mut rows = examples::read(&path)?;
    rows.iter_mut().for_each(|row| row.answer.text = None);
    Ok(rows)
}

/// Whether a file is as [`write`] leaves it, with an empty fourth cell ending each row. Nearly all are, and
/// this is much faster than reading them.
fn is_blank(file: &[u8]) -> bool {
    let Some(rows) = file.strip_prefix(HEADER) else { return false };
    let (mut quoted, mut commas) = (false, 0);
    for at in memchr::memchr3_iter(b'"', b',', b'\n', rows) {
        match rows[at] {
            b'"' => quoted = !quoted,
            _ if quoted => {}
            b',' => commas += 1,
            _ if commas == 3 && rows[at - 1] == b',' => commas = 0,
            _ => return false,
        }
    }
    !quoted && commas == 0
}

/// Copies the answers in the questions.csv of `out` to its examples.csv, so that new questions can replace it.
/// Returns how many there were.
pub fn keep_answers(out: &Path) -> Result<usize> {
    let rows = answered(out)?;
    if !rows.is_empty() {
        let mut file = ExamplesFile::open(out)?;
        rows.iter().for_each(|row| file.add(&row.target, &row.answer));
        file.save()?;
    }
    Ok(rows.len())
}
