//! Writing files safely: durably, no more openly than the user wants, and one writer at a time.

mod access;
mod hidden;
mod lease;
mod overlap;
mod syncing;
mod system;

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

pub use access::Access;
pub use hidden::HiddenFolder;
pub use lease::Lease;
pub use overlap::require_not_input;
pub use syncing::{Syncing, SyncingWriter};

/// The folder that holds `path`.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."))
}

/// A path with its links and `..` followed as far as it exists.
pub fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_default();
    let real = |above: &Path| Some(above.canonicalize().ok()?.join(path.strip_prefix(above).ok()?));
    path.ancestors().find_map(real).unwrap_or_default()
}

/// Makes a file's content durable, and reports any write error that the file system has held back.
pub fn sync_file(file: &File) -> io::Result<()> {
    system::sync(file)?;
    check_close(file)
}

/// Reports the errors that closing `file` would, and leaves it open.
///
/// A network file system may send the data, and find a quota exceeded, only when a descriptor is
/// closed. Dropping a `File` ignores that error.
pub fn check_close(file: impl AsFd) -> io::Result<()> {
    system::close(file.as_fd().try_clone_to_owned()?)
}

/// Makes the names in a folder durable, which syncing the files themselves does not.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    match File::open(folder) {
        // Nobody can sync a folder that they may not read.
        Err(error) if error.kind() == ErrorKind::PermissionDenied => Ok(()),
        folder => system::sync(&folder?),
    }
}

/// Makes a folder and any that are missing above it, durably.
pub fn create_folder(folder: &Path) -> io::Result<()> {
    let missing: Vec<&Path> = folder.ancestors().take_while(|path| *path != "" && !path.exists()).collect();
    fs::create_dir_all(folder)?;
    missing.into_iter().try_for_each(|made| sync_folder(folder_of(made)))
}
