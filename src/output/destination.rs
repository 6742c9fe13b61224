//! A single output file that is replaced whole or not at all, or standard output.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::escape::for_terminal;
use crate::Result;
use crate::error::Doing;

/// Where a stream of output ends up. Dropped before [`Destination::commit`], it leaves an earlier file as it was.
#[derive(Debug)]
pub struct Destination {
    /// The file, or "standard output".
    pub name: PathBuf,
    draft: Option<TempPath>,
}

impl Destination {
    /// Opens `path`, or standard output for `-`. Returns what to write to as well.
    pub fn open(path: &Path) -> Result<(Destination, Box<dyn Write + Send>)> {
        if path == "-" {
            let out: Box<dyn Write + Send> = if io::stdout().is_terminal() {
                Box::new(Terminal::default())
            } else {
                Box::new(io::stdout())
            };
            return Ok((Destination { name: "standard output".into(), draft: None }, out));
        }
        // A pipe, a device or a link to one cannot be replaced.
        if path.exists() && !path.is_file() {
            let file = File::create(path).doing("write", path)?;
            return Ok((Destination { name: path.to_owned(), draft: None }, Box::new(file)));
        }
        let name =
            if path.is_symlink() { path.canonicalize().doing("follow", path)? } else { path.to_owned() };
        let folder = name.parent().unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder).doing("create the folder", folder)?;
        let permissions = name.metadata().map_or(PermissionsExt::from_mode(0o666), |old| old.permissions());
        let draft =
            tempfile::Builder::new().prefix(".senseflow-").permissions(permissions).tempfile_in(folder);
        let (file, draft) = draft.doing("write", path)?.into_parts();
        Ok((Destination { name, draft: Some(draft) }, Box::new(file)))
    }

    /// Puts the file in place. Everything must have been written and flushed.
    pub fn commit(self) -> Result<()> {
        self.draft.map_or(Ok(()), |draft| draft.persist(&self.name)).doing("write", &self.name)
    }
}

/// Standard output on a terminal, where a post's escape codes are shown and not obeyed.
#[derive(Default)]
struct Terminal {
    unfinished_line: Vec<u8>,
}

impl Terminal {
    fn show(&mut self, bytes: usize) -> io::Result<()> {
        let lines: Vec<u8> = self.unfinished_line.drain(..bytes).collect();
        io::stdout().write_all(for_terminal(&String::from_utf8_lossy(&lines)).as_bytes())
    }
}

impl Write for Terminal {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.unfinished_line.extend_from_slice(bytes);
        self.show(memchr::memrchr(b'\n', &self.unfinished_line).map_or(0, |end| end + 1))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.show(self.unfinished_line.len())?;
        io::stdout().flush()
    }
}
