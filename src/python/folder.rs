//! The files of a result, which Python holds as a dictionary of bytes, to and from a folder.

use std::collections::{BTreeMap, HashSet};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::{fs, io};

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::error::Doing;
use crate::output::{Destination, Files, Staged};
use crate::senses::{Names, SavedModel};
use crate::teach::{ExamplesFile, questions};
use crate::{Error, Result};

/// The files of a folder that are the user's own, and that no run replaces.
pub const TEACHING_FILES: [&str; 2] = [ExamplesFile::NAME, Names::FILE];
/// The results that are read even if no summary.json lists them, as when only some were copied.
const MAIN_FILES: [&str; 4] = [SavedModel::FILE, "senses.json", "labels.csv", "report.html"];

/// Files that Python holds, by name.
pub type HeldFiles = BTreeMap<String, PyBackedBytes>;

/// The results in a folder, and the teaching beside them.
pub fn read(folder: &Path) -> Result<Files> {
    let mut names = Staged::results_in(folder);
    names.extend(MAIN_FILES.into_iter().chain(TEACHING_FILES).map(String::from));
    let mut files = Files::new();
    for name in names {
        if let Some(bytes) = read_if_there(&folder.join(&name))? {
            files.insert(name, bytes);
        }
    }
    Ok(files)
}

pub fn read_if_there(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        bytes => bytes.map(Some).doing("read", path),
    }
}

/// Replaces a file with these bytes, or removes it if there are none.
pub fn replace(path: &Path, bytes: Option<&[u8]>) -> Result<()> {
    match bytes {
        _ if read_if_there(path)?.as_deref() == bytes => Ok(()),
        Some(bytes) => Destination::write(path, bytes),
        None => fs::remove_file(path).doing("remove", path),
    }
}

/// Writes results as a run does. The teaching in `folder` is replaced with theirs only if nothing is lost by that,
/// unless it may be `overwritten`.
pub fn save(files: &HeldFiles, folder: &Path, overwrite: bool) -> Result<()> {
    let ours = |name: &str| files.get(name).map(|bytes| &bytes[..]);
    let mut staged = Staged::begin(folder)?;
    if !overwrite {
        if read_if_there(&folder.join(questions::FILE))?.as_deref() != ours(questions::FILE) {
            questions::keep_answers(folder)?;
        }
        TEACHING_FILES.iter().try_for_each(|name| require_contained(&folder.join(name), ours(name)))?;
    }
    for (name, bytes) in files.iter().filter(|(name, _)| !TEACHING_FILES.contains(&name.as_str())) {
        staged.create(name)?.write_all(bytes).doing("write", folder.join(name))?;
    }
    staged.publish()?;
    TEACHING_FILES.iter().try_for_each(|name| replace(&folder.join(name), ours(name)))
}

/// Fails if the file at `path` has a line that `new` lacks.
fn require_contained(path: &Path, new: Option<&[u8]>) -> Result<()> {
    fn lines(bytes: &[u8]) -> HashSet<&[u8]> {
        bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()).collect()
    }
    if lines(&read_if_there(path)?.unwrap_or_default()).is_subset(&lines(new.unwrap_or_default())) {
        return Ok(());
    }
    Err(Error::Usage(format!(
        "{} has teaching that these results lack, and would lose it; choose another folder, \
         give this one to `run` as --out to learn from it, or pass overwrite=True",
        path.display()
    )))
}

/// The results that a run wrote.
#[pyfunction]
pub fn read_folder(py: Python<'_>, folder: PathBuf) -> PyResult<Files> {
    if !folder.join(SavedModel::FILE).exists() {
        let cause =
            io::Error::new(ErrorKind::NotFound, "it is missing; name a folder that `save` or a run wrote");
        return Ok(Err(cause).doing("read", folder.join(SavedModel::FILE))?);
    }
    Ok(py.detach(|| read(&folder))?)
}

/// See [`save`].
#[pyfunction]
pub fn save_folder(py: Python<'_>, files: HeldFiles, folder: PathBuf, overwrite: bool) -> PyResult<()> {
    Ok(py.detach(|| save(&files, &folder, overwrite))?)
}
