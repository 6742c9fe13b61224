//! The one writer's hold on a state folder.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;

use super::{DATA, Data, Manifest, Staging};
use crate::error::Doing;
use crate::{Error, Result};

pub(super) const LOCK: &str = "lock";

/// Before it lets go, it removes what its holder wrote and neither committed nor can resume from.
pub(super) struct Lock {
    folder: PathBuf,
    /// The data files from before, which stay: a damaged state must be left as it was.
    found: Option<BTreeSet<String>>,
    pub keeps_staged: bool,
    _file: File,
}

impl Lock {
    pub fn take(folder: &Path) -> Result<Lock> {
        let path = folder.join(LOCK);
        // NFS locks only a file that is open for writing.
        let file =
            File::options().create(true).truncate(false).write(true).open(&path).doing("open", &path)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Err(busy(folder)),
            Err(TryLockError::Error(cause)) => {
                let cure = "put --state on a file system that has locks";
                return Err(cause).doing("lock", &path).map_err(|error| error.and(cure));
            }
        }
        let found = Data(folder.join(DATA)).names().ok();
        Ok(Lock { folder: folder.to_owned(), found, keeps_staged: true, _file: file })
    }

    fn clear_uncommitted(&self) -> Option<()> {
        let data = Data(self.folder.join(DATA));
        let mut new = &data.names().ok()? - self.found.as_ref()?;
        // Read afresh, as a commit can fail after its manifest is in place.
        for name in Manifest::<IgnoredAny>::read(&self.folder).ok()??.files() {
            new.remove(name);
        }
        if self.keeps_staged && !new.is_empty() {
            new = &new - &Staging::files(&data).ok()?;
        }
        new.iter().try_for_each(|name| fs::remove_file(data.path(name))).ok()
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // What cannot be removed now is removed by the next commit.
        self.clear_uncommitted();
    }
}

pub(super) fn busy(folder: &Path) -> Error {
    Error::Failed(format!(
        "{} is locked: another `senseflow update` or `watch` is using it; wait for that to end",
        folder.display()
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::corpus::{Memory, SegmentBuilder, Shard};
    use crate::input::{Account, Record};
    use crate::store::{Keeper, Stager, Store};

    /// How many data files there are after a call that stages a segment and ends without a commit.
    fn files_after(folder: &Path, job: Option<u64>, refused: bool) -> usize {
        let mut store = Store::<()>::open(folder, true).unwrap();
        store.begin().unwrap();
        let (data, memory) = (store.data.clone(), Memory::new(1 << 28, 1, folder.into()));
        let mut builder = SegmentBuilder::new(None, memory.scratch());
        builder.add(Record::Deleted("1"), &mut Vec::new());
        let (keeper, shard) = (&mut Keeper::new(data.clone()), &mut Shard::new(memory, false));
        Stager::new(job).stage(builder.seal(), vec![1], Account::default(), keeper, shard).unwrap();
        if refused {
            store.forget_staged();
        }
        drop(store);
        data.names().unwrap().len()
    }

    #[test]
    fn a_failed_call_leaves_only_what_can_be_resumed() {
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(files_after(folder.path(), None, false), 0, "from a pipe");
        assert_eq!(files_after(folder.path(), Some(1), false), 2, "a segment and its note");
        assert_eq!(files_after(folder.path(), Some(2), true), 2, "only those of the earlier call");
    }
}
