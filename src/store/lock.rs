//! The one writer's hold on a state folder.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;

use super::{Data, Manifest, Staging};
use crate::disk::Lease;
use crate::error::Doing;
use crate::{Error, Result};

pub(super) const LOCK: &str = "lock";
pub(super) const LEASE: &str = ".lease";

/// Before it lets go, it removes what its holder wrote and neither committed nor can resume from.
pub(super) struct Lock {
    folder: PathBuf,
    data: Data,
    /// The data files from before, which stay: a damaged state must be left as it was.
    found: Option<BTreeSet<String>>,
    pub keeps_staged: bool,
    lease: Lease,
    _file: File,
}

impl Lock {
    pub fn take(folder: &Path, data: &Data) -> Result<Lock> {
        let path = folder.join(LOCK);
        let file = match data.access().create(&path) {
            // NFS locks only a file that is open for writing.
            Err(error) if error.kind() == ErrorKind::AlreadyExists => File::options().write(true).open(&path),
            created => created,
        };
        let file = file.doing("open", &path)?;
        // This lock is the one that other programs can take, as with `flock STATE/lock cp ...`.
        // The lease holds where it does not: between machines, and on file systems without locks.
        if matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
            return Err(busy(folder));
        }
        let lease = Lease::try_take(&folder.join(LEASE), data.access()).doing("lock", folder)?;
        Ok(Lock {
            lease: lease.ok_or_else(|| busy(folder))?,
            folder: folder.to_owned(),
            data: data.clone(),
            found: data.names().ok(),
            keeps_staged: true,
            _file: file,
        })
    }

    /// Whether no other writer has taken the folder over.
    pub fn is_held(&self) -> bool {
        self.lease.is_held()
    }

    fn clear_uncommitted(&self) -> Option<()> {
        let data = &self.data;
        let mut new = &data.names().ok()? - self.found.as_ref()?;
        // Read afresh, as a commit can fail after its manifest is in place.
        for name in Manifest::<IgnoredAny>::read(&self.folder).ok()??.files() {
            new.remove(name);
        }
        if self.keeps_staged && !new.is_empty() {
            new = &new - &Staging::files(data).ok()?;
        }
        new.iter().try_for_each(|name| fs::remove_file(data.path(name))).ok()
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // After a takeover, new files may be the other writer's. What stays is removed by the next commit.
        if self.is_held() {
            self.clear_uncommitted();
        }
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
    use crate::corpus::{Memory, Row, Rows, SegmentBuilder};
    use crate::input::Account;
    use crate::store::{Stager, StagingArea, Store};

    /// How many data files there are after a call that stages a segment and ends without a commit.
    fn files_after(folder: &Path, job: Option<u64>, refused: bool) -> usize {
        let mut store = Store::<()>::open(folder, true).unwrap();
        store.begin().unwrap();
        let (data, memory) = (store.data.clone(), Memory::new(1 << 28, 1, folder.into()));
        let mut builder = SegmentBuilder::new(None, memory.scratch());
        builder.add(&Rows::next_batch(&mut [Row::keyed_notice(Row::DELETED, 1, 0)].into_iter()));
        let mut stager = Stager::new(StagingArea { data: data.clone(), job });
        stager.stage(&builder.seal(), vec![1], Account::default(), &memory).unwrap();
        drop(stager);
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

    fn begun(folder: &Path) -> Store<()> {
        let mut store = Store::open(folder, true).unwrap();
        store.begin().unwrap();
        store
    }

    fn with_posts(live_posts: u64) -> Manifest<()> {
        Manifest { live_posts, ..Manifest::default() }
    }

    #[test]
    fn a_second_writer_in_the_same_process_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let _first = begun(folder.path());
        fs::remove_file(folder.path().join(LOCK)).unwrap();
        let refusal = Store::<()>::open(folder.path(), true).err().unwrap();
        assert!(refusal.to_string().contains("is locked"), "{refusal}");
    }

    #[test]
    fn a_writer_that_lost_its_lock_neither_commits_nor_removes_anything() {
        let folder = tempfile::tempdir().unwrap();
        let mut first = begun(folder.path());
        [LOCK, LEASE].iter().for_each(|name| fs::remove_file(folder.path().join(name)).unwrap());
        let mut second = begun(folder.path());
        let events = Some(second.data.write(b"theirs", "events", None).unwrap());
        assert!(first.commit(with_posts(1)).unwrap_err().to_string().contains("another writer"));
        drop(first);
        second.commit(Manifest { events, ..with_posts(2) }).unwrap();
        assert_eq!(second.events().unwrap(), "theirs");
    }

    #[test]
    fn a_commit_notices_a_state_that_changed_under_it() {
        let folder = tempfile::tempdir().unwrap();
        let mut store = begun(folder.path());
        store.commit(with_posts(1)).unwrap();
        with_posts(5).write(folder.path(), store.data.access()).unwrap();
        assert!(store.commit(with_posts(2)).unwrap_err().to_string().contains("another writer"));
        assert_eq!(Manifest::<()>::read(folder.path()).unwrap().unwrap().live_posts, 5);
    }
}
