//! Hidden folders, in which files are written before they are moved into place.
//!
//! Each holds a lease for as long as its process lives, so those of killed processes can be told
//! from those in use, and removed.

use std::fs;
use std::io;
use std::path::Path;
use std::time::Duration;

use super::{Access, Lease, Syncing, SyncingWriter};
use crate::scratch::{Kind, Scratch};

const PREFIX: &str = ".senseflow-staging-";
const LEASE: &str = ".alive";
/// A hidden folder that has lacked its lease for this long was only half made, or half removed.
const UNLEASED: Duration = Duration::from_secs(3600);

/// A hidden folder of this process. Dropping it removes it.
#[derive(Debug)]
pub struct HiddenFolder {
    /// Closed before the folder goes, as NFS cannot remove a folder with an open file.
    lease: Lease,
    folder: Scratch,
}

impl HiddenFolder {
    /// Makes one in `parent`, and `parent` if it is missing.
    pub fn new(parent: &Path, access: Access) -> io::Result<HiddenFolder> {
        fs::create_dir_all(parent)?;
        let make = || Ok(tempfile::Builder::new().prefix(PREFIX).tempdir_in(parent)?.keep());
        let folder = Scratch::new(Kind::Folder, make)?;
        Ok(HiddenFolder { lease: Lease::take(&folder.path().join(LEASE), access)?, folder })
    }

    /// Where it is.
    #[cfg(feature = "cli")]
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Starts a file in it.
    pub fn create(&self, name: impl AsRef<Path>, access: Access) -> io::Result<(Syncing, SyncingWriter)> {
        Syncing::start(self.folder.undisturbed(|folder| access.create(&folder.join(name)))?)
    }

    /// Lets `work` move the folder or its files while a signal waits, and removes what is left.
    pub fn move_out(self, work: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
        drop(self.lease);
        self.folder.undisturbed(work)
    }

    /// Removes the hidden folders in `parent` whose processes were killed.
    pub fn clear_abandoned(parent: &Path) -> io::Result<()> {
        for entry in fs::read_dir(parent)? {
            let entry = entry?;
            if entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())
                && entry.file_type().is_ok_and(|kind| kind.is_dir())
                && is_abandoned(&entry.path())
            {
                // Leftovers waste space but mislead nobody, so they are no reason to stop.
                let _ = fs::remove_dir_all(entry.path());
            }
        }
        Ok(())
    }
}

fn is_abandoned(folder: &Path) -> bool {
    match Lease::is_abandoned(&folder.join(LEASE)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            let changed = folder.metadata().and_then(|folder| folder.modified());
            changed.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > UNLEASED))
        }
        abandoned => abandoned.unwrap_or(false),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_abandoned_folders_are_cleared() {
        let parent = tempfile::tempdir().unwrap();
        let live = HiddenFolder::new(parent.path(), Access::default()).unwrap();
        let [killed, old, new] =
            ["killed", "old", "new"].map(|name| parent.path().join(PREFIX.to_owned() + name));
        [&killed, &old, &new].map(fs::create_dir).into_iter().for_each(Result::unwrap);
        // A killed process leaves its lease's file, and no lock on it.
        fs::copy(live.folder.path().join(LEASE), killed.join(LEASE)).unwrap();
        fs::File::open(&old).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        HiddenFolder::clear_abandoned(parent.path()).unwrap();
        assert!(!killed.exists() && !old.exists());
        assert!(live.folder.path().exists() && new.exists());
    }
}
