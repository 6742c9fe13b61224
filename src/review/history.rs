//! Undo. Each edit is kept with the files as they were before it.

use std::collections::VecDeque;
use std::path::Path;
use std::{fs, io};

use xxhash_rust::xxh3::xxh3_64;

use super::edit::{Edit, Files};
use crate::error::Doing;
use crate::output::Destination;
use crate::teach::ExamplesFile;
use crate::{Error, Result};

/// How many edits can be undone.
const DEPTH: usize = 100;

#[derive(Default)]
pub struct History(VecDeque<Step>);

struct Step {
    edit: Edit,
    before: Contents,
    /// The hashes of what the edit left.
    after: [u64; 2],
}

/// The bytes of the user's files. A missing one has none.
struct Contents {
    names: Vec<u8>,
    examples: Vec<u8>,
}

impl History {
    /// Has `write` make an edit. If that fails, the files are put back as they were.
    pub fn record(
        &mut self,
        files: &Files,
        edit: Edit,
        write: impl FnOnce(&Edit) -> Result<()>,
    ) -> Result<()> {
        let examples = files.out.join(ExamplesFile::NAME);
        // A state remembers the file, so undoing the first answer must leave it there.
        if !examples.exists() {
            ExamplesFile::open(&files.out)?.save()?;
        }
        let before = Contents::read(files)?;
        if let Err(error) = write(&edit) {
            before.restore(files)?;
            return Err(error);
        }
        if self.0.len() == DEPTH {
            self.0.pop_front();
        }
        self.0.push_back(Step { edit, before, after: Contents::read(files)?.hashes() });
        Ok(())
    }

    pub fn can_undo(&self) -> bool {
        !self.0.is_empty()
    }

    /// Puts the files back as they were before the last edit, and returns that edit.
    pub fn undo(&mut self, files: &Files) -> Result<Edit> {
        let step = self.0.back().ok_or_else(|| Error::Usage("there is nothing to undo".into()))?;
        if Contents::read(files)?.hashes() != step.after {
            return Err(Error::Usage(
                "the files were changed by hand since then, and undoing would lose that".into(),
            ));
        }
        step.before.restore(files)?;
        Ok(self.0.pop_back().expect("it was just seen").edit)
    }
}

impl Contents {
    fn read(files: &Files) -> Result<Contents> {
        Ok(Contents { names: read(&files.names)?, examples: read(&files.out.join(ExamplesFile::NAME))? })
    }

    fn hashes(&self) -> [u64; 2] {
        [xxh3_64(&self.names), xxh3_64(&self.examples)]
    }

    /// A names file that was missing is left empty, as without one a state would go by the names that it remembers.
    fn restore(&self, files: &Files) -> Result<()> {
        for (path, bytes) in
            [(&files.names, &self.names), (&files.out.join(ExamplesFile::NAME), &self.examples)]
        {
            if read(path)? != *bytes {
                Destination::write(path, bytes)?;
            }
        }
        Ok(())
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        bytes => bytes.doing("read", path),
    }
}
