//! How right the labels are, from a random sample of them that the user has checked.
//!
//! `sheet` draws the sample, `report` compares the user's answers with the labels, and `estimate` has the statistics.

mod estimate;
mod report;
mod sheet;

use std::path::Path;

pub use estimate::Estimate;
pub use report::{Report, SenseAudit};
pub use sheet::draw;

use crate::output::escape::unescape_cell;
use crate::tables::{read_table, whole_number};
use crate::{Error, Result};

/// A row of the labels or of the user's sheet. A cell that it lacks is empty.
struct Row<'a> {
    line: u64,
    id: &'a str,
    target: &'a str,
    /// Its `name`, or else its `sense`.
    sense: &'a str,
    text: &'a str,
}

/// Hands `sink` each row that has a target.
fn read_rows(path: &Path, mut sink: impl FnMut(Row<'_>) -> Result<()>) -> Result<()> {
    let mut any = false;
    read_table(path, &["id", "target", "name", "sense", "text"], &mut |row| {
        let [id, target, name, sense, text] =
            std::array::from_fn(|column| unescape_cell(row.first(column).unwrap_or_default()));
        if target.is_empty() {
            return Ok(());
        }
        any = true;
        let sense = whole_number(if name.is_empty() { sense } else { name });
        sink(Row { line: row.line, id: whole_number(id), target, sense, text })
    })?;
    if !any {
        return Err(Error::Failed(format!("{} has no row with an id, a target and a sense", path.display())));
    }
    Ok(())
}
