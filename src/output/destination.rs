//! A single output file that is replaced whole or not at all, or standard output.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::disk::{Access, HiddenFolder, Syncing, SyncingWriter, folder_of};
use crate::error::Doing;
use crate::terminal::{STANDARD_OUTPUT, standard_output};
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
            return Ok((Destination { name: STANDARD_OUTPUT.into(), draft: None }, standard_output()));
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
        let (draft, file) = Draft::beside(&name).doing("write", path)?;
        Ok((Destination { name, draft: Some(draft) }, Box::new(file)))
    }

    /// Replaces `path` with these bytes.
    pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
        let (destination, mut out) = Destination::open(path)?;
        out.write_all(bytes).and_then(|()| out.flush()).doing("write", &destination.name)?;
        destination.commit()
    }

    /// Puts the file in place. Everything must have been written and flushed.
    pub fn commit(self) -> Result<()> {
        self.draft.map_or(Ok(()), |draft| draft.replace(&self.name)).doing("write", &self.name)
    }
}

/// The new file, in a hidden folder beside the one that it will replace.
#[derive(Debug)]
struct Draft {
    syncing: Syncing,
    folder: HiddenFolder,
}

impl Draft {
    /// A draft of `path`. Those that killed processes left go first.
    fn beside(path: &Path) -> io::Result<(Draft, SyncingWriter)> {
        // A folder that can be written need not be one that can be listed.
        let _ = HiddenFolder::clear_abandoned(folder_of(path));
        let access = Access::of([path]);
        let folder = HiddenFolder::new(folder_of(path), access)?;
        let (syncing, writer) = folder.create(path.file_name().unwrap_or_default(), access)?;
        Ok((Draft { syncing, folder }, writer))
    }

    fn replace(self, path: &Path) -> io::Result<()> {
        self.syncing.finish()?;
        self.folder.move_out(|folder| {
            let draft = folder.join(path.file_name().unwrap_or_default());
            if let Ok(old) = path.metadata()
                && old.gid() == draft.metadata()?.gid()
            {
                // The umask may have taken some of the old permissions. Not every file system has them.
                let _ = fs::set_permissions(&draft, old.permissions());
            }
            fs::rename(draft, path)
        })
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_draft_that_is_dropped_disturbs_no_other() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("labels.csv");
        let (live, mut out) = Destination::open(&path).unwrap();
        out.write_all(b"whole").unwrap();
        drop(Destination::open(&path).unwrap());
        assert!(!path.exists());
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
