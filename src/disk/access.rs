//! Who may use a new file: nobody who is kept from the files that it replaces or joins.

use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;

const OWNER: u32 = 0o600;
const GROUP: u32 = 0o060;
const OTHERS: u32 = 0o006;

/// The most that a file's permissions may allow. The default leaves them to the umask.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Access {
    mode: u32,
    /// The group that the mode's group bits are meant for.
    group: Option<u32>,
}

impl Default for Access {
    fn default() -> Access {
        Access { mode: OWNER | GROUP | OTHERS, group: None }
    }
}

impl Access {
    /// What all of these files allow. Those that do not exist are passed over.
    pub fn of(files: impl IntoIterator<Item = impl AsRef<Path>>) -> Access {
        files.into_iter().fold(Access::default(), Access::and)
    }

    /// What both this and `file` allow.
    pub fn and(self, file: impl AsRef<Path>) -> Access {
        let Ok(file) = file.as_ref().metadata() else { return self };
        let mut mode = self.mode & file.mode() | OWNER;
        if self.group.is_some_and(|group| group != file.gid()) {
            mode = without_group_rights(mode);
        }
        Access { mode, group: Some(file.gid()) }
    }

    /// Makes a file that does not exist yet.
    pub fn create(self, path: &Path) -> io::Result<File> {
        let file = File::options().write(true).create_new(true).mode(self.mode).open(path)?;
        self.restrict(&file)?;
        Ok(file)
    }

    /// Takes from a file of ours the permissions that go beyond this.
    pub fn restrict(self, file: &File) -> io::Result<()> {
        let metadata = file.metadata()?;
        let mut mode = metadata.mode() & self.mode;
        if self.group.is_some_and(|group| group != metadata.gid()) && fchown(file, None, self.group).is_err()
        {
            mode = without_group_rights(mode);
        }
        if mode != metadata.mode() & 0o777 {
            // Some file systems, such as FAT, give every file the same permissions and refuse others.
            let _ = file.set_permissions(Permissions::from_mode(mode));
        }
        Ok(())
    }
}

/// `mode`, with the group allowed no more than everyone else.
fn without_group_rights(mode: u32) -> u32 {
    mode & (!GROUP | (mode & OTHERS) << 3)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_file_allows_only_what_all_its_neighbours_do() {
        let folder = tempfile::tempdir().unwrap();
        let [a, b, missing, new] = ["a", "b", "missing", "new"].map(|name| folder.path().join(name));
        for (path, mode) in [(&a, 0o440), (&b, 0o604)] {
            File::create(path).unwrap().set_permissions(Permissions::from_mode(mode)).unwrap();
        }
        let file = Access::of([a, missing, b]).create(&new).unwrap();
        assert_eq!(file.metadata().unwrap().mode() & 0o777, 0o600);
    }

    #[test]
    fn one_groups_rights_do_not_pass_to_another() {
        let file = tempfile::NamedTempFile::new().unwrap();
        file.as_file().set_permissions(Permissions::from_mode(0o664)).unwrap();
        let other_group = Some(file.as_file().metadata().unwrap().gid() + 1);
        assert_eq!(Access { mode: 0o664, group: other_group }.and(&file).mode, 0o644);
    }
}
