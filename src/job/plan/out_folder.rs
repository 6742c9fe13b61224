//! Makes sure, before any work, that the results can go where they are told to.

use std::path::{Path, PathBuf};

use crate::cluster::Shape;
use crate::disk::resolved;
use crate::encoder::VectorStore;
use crate::job::labels::CHANGES;
use crate::job::{Job, Settings, StateOptions};
use crate::output::{GROUP_FILES, Staged};
use crate::teach::questions;
use crate::{Error, Result};

/// Fails if this process's results would replace a file that the job reads, or one that is no result.
pub fn require_room(
    job: &Job,
    state: Option<&StateOptions>,
    settings: &Settings,
    shape: Shape,
) -> Result<()> {
    let Some(out) = &job.out else { return Ok(()) };
    if shape.process > 0 && !job.resources.parts {
        return Ok(());
    }
    let mut optional = Vec::new();
    if state.is_some() {
        optional.extend(["events.jsonl", CHANGES]);
    } else if settings.method.refined.encoder.is_some() {
        optional.push(VectorStore::FILE);
    }
    if settings.targets.top.is_some() {
        optional.push("ambiguity.csv");
    }
    if settings.output.group_column.is_some() {
        optional.extend(GROUP_FILES);
    }
    let part = if job.resources.parts { Some(shape.process) } else { None };
    Staged::require_room(out, &settings.output, part, &optional, &paths_read(job, state))
}

/// Fails if the results would lie among the state's own files.
pub fn require_apart_from_state(job: &Job, state: Option<&StateOptions>) -> Result<()> {
    if let (Some(out), Some(state)) = (&job.out, state)
        && resolved(out).starts_with(resolved(&state.state))
    {
        return Err(Error::Usage("--out must not be the --state folder, or lie inside it".into()));
    }
    Ok(())
}

/// The files and folders that a job is told to read.
fn paths_read<'a>(job: &'a Job, state: Option<&'a StateOptions>) -> Vec<&'a Path> {
    let Settings { targets, text, output, .. } = &job.settings;
    let options = targets.targets_file.iter().chain(&text.tagger).chain(&output.names);
    let paths = job
        .inputs
        .iter()
        .chain(options)
        .chain(state.into_iter().flat_map(|state| &state.remove))
        .map(PathBuf::as_path);
    // The answers in the results' own questions are kept before those are replaced.
    let own_questions = job.out.as_ref().map(|out| resolved(&out.join(questions::FILE)));
    let examples = output.examples.iter().filter(|path| Some(resolved(path)) != own_questions);
    paths.chain(text.stopwords.iter().map(Path::new)).chain(examples.map(PathBuf::as_path)).collect()
}
