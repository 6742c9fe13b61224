//! What results may replace: earlier results, unless they are this job's input.

use std::path::{Path, PathBuf};

use super::commit::{READY, SUMMARY, results_of};
use super::{Staged, labels_name};
use crate::disk::require_not_input;
use crate::output::OutputOptions;
use crate::{Error, Result};

/// The files that any run may write, besides its labels.
const USUAL: [&str; 9] = [
    SUMMARY,
    "senses.json",
    "model.bin",
    "report.html",
    "trends.csv",
    "shifts.csv",
    "topic_trends.csv",
    "topic_shifts.csv",
    "questions.csv",
];

impl Staged {
    /// Refuses, before any work, results in `out` that would replace or remove one of `inputs`,
    /// or replace a file that senseflow did not write.
    ///
    /// `part` is this process's part of the labels, if they are divided. `further` names the files
    /// that only some jobs write, such as events.jsonl.
    pub fn require_room(
        out: &Path,
        options: &OutputOptions,
        part: Option<usize>,
        further: &[&str],
        inputs: &[&Path],
    ) -> Result<()> {
        let mut names = vec![labels_name(options, part)];
        if part.unwrap_or(0) == 0 {
            names.extend(USUAL.iter().chain(further).map(ToString::to_string));
        }
        let touched: Vec<PathBuf> = names.iter().chain(&results_of(out)).map(|name| out.join(name)).collect();
        require_not_input(&touched, inputs, Some(out))?;
        names.iter().try_for_each(|name| require_replaceable(out, name))
    }
}

/// Refuses to write `name` in `out` if something is there that no earlier run wrote.
pub fn require_replaceable(out: &Path, name: &str) -> Result<()> {
    let path = out.join(name);
    if path.is_dir() {
        return Err(Error::Failed(format!("cannot write {}: it is a directory", path.display())));
    }
    // Another run may be moving its files in. Its summary goes last, so is sought in that order.
    if path.symlink_metadata().is_err()
        || results_of(&out.join(READY)).contains(name)
        || results_of(out).contains(name)
    {
        return Ok(());
    }
    // The folder of a process other than the first has no summary to list its part of the labels.
    if name.starts_with("labels-") && !name.starts_with("labels-0.") && !out.join(SUMMARY).exists() {
        return Ok(());
    }
    Err(Error::Usage(format!(
        "the results would overwrite {}, which no {SUMMARY} beside it lists as an earlier result; \
         move it, or give --out another folder",
        path.display()
    )))
}
