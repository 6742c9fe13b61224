//! Examples and names that Python gives as objects. They become the examples.csv and names.toml of the job's folder,
//! so that they teach as those do, and so that the command line goes on from them.

use std::path::Path;
use std::sync::Arc;

use pyo3::prelude::*;

use super::folder::{self, HeldFiles, TEACHING_FILES};
use super::frame::Frame;
use crate::error::Doing;
use crate::output::Staged;
use crate::review::names_file::NamesFile;
use crate::senses::Names;
use crate::teach::{self, ExamplesFile, Rules};
use crate::{Error, Job, Result};

/// A `senseflow._teaching.Teaching`.
#[derive(FromPyObject)]
pub struct Teaching {
    #[pyo3(from_py_with = optional_frame)]
    examples: Option<Arc<Frame>>,
    /// Each name's target, the id of its sense, and the name.
    names: Vec<(String, u32, String)>,
    /// Each rule's target, the name of its sense, and the rule as JSON.
    rules: Vec<(String, String, String)>,
    /// The texts of the questions that the examples may answer.
    questions: Vec<String>,
    /// The results that are being taught, if they are in no folder.
    earlier: Option<HeldFiles>,
}

fn optional_frame(source: &Bound<'_, PyAny>) -> PyResult<Option<Arc<Frame>>> {
    if source.is_none() { Ok(None) } else { Frame::new(source).map(Some) }
}

impl Teaching {
    /// Whether the job needs a folder for it.
    pub fn needs_folder(&self) -> bool {
        self.examples.is_some() || !self.names.is_empty() || !self.rules.is_empty() || self.earlier.is_some()
    }

    /// Writes it into the job's folder, and does `work`. If that fails, the folder's teaching is put back as it was.
    pub fn with_files<T>(&self, job: &Job, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let (Some(out), true) = (job.out.as_deref(), self.needs_folder()) else { return work() };
        if job.settings.output.names.is_some() && self.names.len() + self.rules.len() > 0 {
            return Err(Error::Usage(
                "these results take their --names from a file; write the new ones there".into(),
            ));
        }
        // This makes the folder, and removes it again if it is left empty.
        let _folder = Staged::begin(out)?;
        if let Some(earlier) = &self.earlier {
            folder::save(earlier, out, true)?;
        }
        let paths = TEACHING_FILES.map(|name| out.join(name));
        let before = paths.iter().map(|path| folder::read_if_there(path)).collect::<Result<Vec<_>>>()?;
        let outcome = self.write_examples(out).and_then(|()| self.write_names(out)).and_then(|()| work());
        if outcome.is_err() {
            paths.iter().zip(before).try_for_each(|(path, bytes)| folder::replace(path, bytes.as_deref()))?;
        }
        outcome
    }

    fn write_examples(&self, out: &Path) -> Result<()> {
        let Some(examples) = &self.examples else { return Ok(()) };
        let scratch = tempfile::Builder::new()
            .prefix(".examples")
            .suffix(".jsonl")
            .tempfile_in(out)
            .doing("write in", out)?;
        let include = |path: &Path| {
            examples.write_json(path)?;
            // Faults are found here first, where they can be told by the table's own rows.
            teach::Teaching::read(&[path.to_owned()], None, &Names::default(), Rules::default())?;
            let mut file = ExamplesFile::open(out)?;
            file.include(path, &self.questions)?;
            file.save()
        };
        include(scratch.path())
            .map_err(|error| error.calling(&scratch.path().to_string_lossy(), "`examples`"))
    }

    fn write_names(&self, out: &Path) -> Result<()> {
        let path = out.join(Names::FILE);
        for (target, id, name) in &self.names {
            let mut file = NamesFile::open(&path, target)?;
            file.set_name(*id, name);
            file.save()?;
        }
        for (target, name, rule) in &self.rules {
            let refuse = |cause: String| Error::Usage(format!("--names: {name:?} under {target:?}: {cause}"));
            let rule: teach::Rule = serde_json::from_str(rule).map_err(|error| refuse(error.to_string()))?;
            let rule = toml::Value::try_from(rule).expect("plain data").to_string();
            let mut file = NamesFile::open(&path, target)?;
            file.set_rule(name, rule.parse().expect("it was just written as TOML"));
            file.save()?;
        }
        Ok(())
    }
}
