//! A single output file that is replaced whole or not at all, or standard output.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::disk::folder_of;
use crate::error::Doing;
use crate::scratch::{Kind, Scratch};
use crate::terminal::standard_output;
use crate::{Error, Result};

/// Endings that promise a compressed file.
const PACKED: [&str; 6] = ["gz", "zst", "bz2", "xz", "zip", "xlsx"];

/// Where a stream of output ends up. Dropped before [`Destination::commit`], it leaves an earlier file as it was.
#[derive(Debug)]
pub struct Destination {
    /// The file, or "standard output".
    pub name: PathBuf,
    draft: Option<Draft>,
}

impl Destination {
    /// Opens `path`, or standard output for `-`. Returns what to write to as well.
    pub fn open(path: &Path) -> Result<(Destination, Box<dyn Write + Send>)> {
        if path == "-" {
            return Ok((Destination { name: "standard output".into(), draft: None }, standard_output()));
        }
        // A pipe, a device or a link to one cannot be replaced.
        if path.exists() && !path.is_file() {
            let file = File::create(path).doing("write", path)?;
            return Ok((Destination { name: path.to_owned(), draft: None }, Box::new(file)));
        }
        let name =
            if path.is_symlink() { path.canonicalize().doing("follow", path)? } else { path.to_owned() };
        if name.extension().is_some_and(|end| PACKED.iter().any(|packed| end.eq_ignore_ascii_case(packed))) {
            return Err(Error::Usage(format!(
                "{} would not be what its name says; choose another name, or pipe `--out -` into a compressor",
                path.display()
            )));
        }
        let draft = Draft::beside(&name).doing("write", path)?;
        let file = draft.file.try_clone().doing("write", path)?;
        Ok((Destination { name, draft: Some(draft) }, Box::new(file)))
    }

    /// Puts the file in place. Everything must have been written and flushed.
    pub fn commit(self) -> Result<()> {
        self.draft.map_or(Ok(()), |draft| draft.replace(&self.name)).doing("write", &self.name)
    }
}

/// A hidden file, locked while this process lives.
#[derive(Debug)]
struct Draft {
    file: File,
    scratch: Scratch,
}

impl Draft {
    /// A draft of `path`. Those that killed processes left go first.
    fn beside(path: &Path) -> io::Result<Draft> {
        let folder = folder_of(path);
        fs::create_dir_all(folder)?;
        // The hash keeps the name short, and other files' drafts out of reach.
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        let prefix = format!(".senseflow-draft-{:08x}-", crc32fast::hash(name));
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            if entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes())
                && entry.file_type().is_ok_and(|kind| kind.is_file())
                && File::open(entry.path()).is_ok_and(|draft| draft.try_lock_shared().is_ok())
            {
                // Another user's leftover is no reason to stop.
                let _ = fs::remove_file(entry.path());
            }
        }
        let old = path.metadata().ok().map(|old| old.permissions());
        let permissions = old.clone().unwrap_or(PermissionsExt::from_mode(0o666));
        let mut file = None;
        let scratch = Scratch::new(Kind::File, || {
            let draft =
                tempfile::Builder::new().prefix(&prefix).permissions(permissions).tempfile_in(folder)?;
            let (kept, path) = draft.keep()?;
            file = Some(kept);
            Ok(path)
        })?;
        let file = file.expect("it was just made");
        // The umask may have taken some of the old permissions. Not every file system has them, or locks.
        let _ = old.map(|old| file.set_permissions(old));
        let _ = file.lock();
        Ok(Draft { file, scratch })
    }

    fn replace(self, path: &Path) -> io::Result<()> {
        // A power cut must not leave an empty file in place of a good one.
        if path.exists() {
            self.file.sync_all()?;
        }
        self.scratch.undisturbed(|draft| fs::rename(draft, path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dead_draft_is_cleared_and_a_live_one_is_not() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("labels.csv");
        let (live, mut out) = Destination::open(&path).unwrap();
        let Draft { file, scratch } = Draft::beside(&path).unwrap();
        let dead = scratch.path();
        drop(file);
        out.write_all(b"whole").unwrap();
        drop(Destination::open(&path).unwrap());
        assert!(!dead.exists() && !path.exists());
        live.commit().unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"whole");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }

    #[test]
    fn a_replaced_file_keeps_its_permissions_whatever_the_umask() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("labels.csv");
        File::create(&path).unwrap().set_permissions(PermissionsExt::from_mode(0o662)).unwrap();
        Destination::open(&path).unwrap().0.commit().unwrap();
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o662);
    }
}
