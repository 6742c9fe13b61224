//! Finding an input that is also an output, under whatever name.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::{Error, Result};

/// Refuses if one of the files `outputs` is among `inputs`, which are files, folders or `-`.
///
/// Folders are searched as they are read: through links, without hidden files, and without the
/// folder `unread`.
pub fn require_not_input(outputs: &[PathBuf], inputs: &[&Path], unread: Option<&Path>) -> Result<()> {
    let outputs: Vec<PathBuf> =
        outputs.iter().filter_map(|path| path.canonicalize().ok()).filter(|path| path.is_file()).collect();
    if outputs.is_empty() {
        return Ok(());
    }
    let identities: Vec<_> = outputs.iter().filter_map(|path| identity(path)).collect();
    let is_output = |path: &Path| identity(path).is_some_and(|file| identities.contains(&file));
    let unread = unread.and_then(identity);
    let is_read = |entry: &DirEntry| {
        let is_hidden = entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
        let is_unread = unread.is_some() && entry.file_type().is_dir() && identity(entry.path()) == unread;
        !is_hidden && !is_unread
    };
    // Asking for the identity of every file in a large folder would be slow.
    let may_be_output = |entry: &DirEntry| {
        entry.depth() == 0
            || entry.path_is_symlink()
            || outputs.iter().any(|output| output.file_name() == Some(entry.file_name()))
    };
    for &input in inputs {
        if input == "-" && is_output(Path::new("/dev/stdin")) {
            return Err(refusal(input));
        }
        // What cannot be listed is reported when the input is read.
        for entry in WalkDir::new(input).follow_links(true).into_iter().filter_entry(is_read).flatten() {
            if may_be_output(&entry) && is_output(entry.path()) {
                return Err(refusal(entry.path()));
            }
        }
    }
    Ok(())
}

fn refusal(input: &Path) -> Error {
    Error::Usage(format!(
        "the results would overwrite the input {}; give them another place",
        input.display()
    ))
}

/// A file's device and inode.
fn identity(path: &Path) -> Option<(u64, u64)> {
    path.metadata().ok().map(|file| (file.dev(), file.ino()))
}
