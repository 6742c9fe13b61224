//! A lock that holds between machines, on any shared file system.
//!
//! A lease is a file that exists while it is held. The holder locks it, which settles the matter
//! wherever locks reach every machine. On BeeGFS by default, and on some mounts of Lustre and NFS,
//! they do not. So the holder also names itself in the file and keeps a counter there rising, and
//! a lease that is not locked is taken over only once its holder is seen to be gone.
//!
//! A holder that is suspended on such a file system can lose its lease: ask [`Lease::is_held`]
//! before a step that cannot be undone.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::{Access, check_close, system};
use crate::scratch::{Kind, Scratch};

/// How often the holder raises the counter.
const HEARTBEAT: Duration = Duration::from_millis(500);
/// A holder whose counter is watched for this long without rising is gone.
const SILENCE: Duration = Duration::from_secs(10);
/// The same, judged by the file's time, which another machine's clock has set.
const LONG_SILENCE: Duration = Duration::from_secs(300);
/// How often a lease that is waited for is read.
const POLL: Duration = Duration::from_millis(5);

/// The right to be the only one at work on something, until it is dropped.
#[derive(Debug)]
pub struct Lease {
    /// None if the disk was too full to name the holder.
    holder: Option<Holder>,
    heartbeat: Option<(Sender<()>, JoinHandle<()>)>,
    /// Removed before it is unlocked, so that the next holder's file is never removed in its place.
    path: Scratch,
    _locked: Arc<File>,
}

impl Lease {
    /// Takes the lease at `path`, waiting for as long as another holds it.
    pub fn take(path: &Path, access: Access) -> io::Result<Lease> {
        loop {
            if let Some(lease) = Lease::try_take(path, access)? {
                return Ok(lease);
            }
            thread::sleep(POLL);
        }
    }

    /// Takes the lease at `path`, unless another holds it. If its last holder was killed on another
    /// machine, that takes ten seconds to find out.
    pub fn try_take(path: &Path, access: Access) -> io::Result<Option<Lease>> {
        loop {
            let (opened, is_new) = match access.create(path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => (open(path), false),
                created => (Ok(created?), true),
            };
            let file = match opened {
                Ok(file) => file,
                Err(error) if was_released(&error) && !path.is_symlink() => continue,
                // It is another user's, which we can remove but not lock.
                Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                    if holder_lives(path) {
                        return Ok(None);
                    }
                    fs::remove_file(path)?;
                    continue;
                }
                Err(error) => return Err(error),
            };
            // Where there are no locks at all, the counter decides alone.
            if matches!(system::try_lock(&file), Err(TryLockError::WouldBlock)) {
                return Ok(None);
            }
            if !is_new && is_at(&file, path) && holder_lives(path) {
                return Ok(None);
            }
            if is_at(&file, path) {
                return Lease::hold(file, path).map(Some);
            }
        }
    }

    fn hold(file: File, path: &Path) -> io::Result<Lease> {
        let file = Arc::new(file);
        let holder = Holder {
            token: getrandom::u64().map_err(io::Error::other)?,
            process: std::process::id().cast_signed(),
            host: system::host_name(),
        };
        let path = Scratch::new(Kind::File, || Ok(path.to_owned()))?;
        let line = format!("{} {} {} {}\n", counter(0), holder.token, holder.process, holder.host);
        let is_named = write_at_start(&file, &line).is_ok();
        let (stop, stopped) = channel();
        let beating = file.clone();
        let thread = thread::Builder::new().name("lease".into()).spawn(move || {
            let mut beats = 0;
            while stopped.recv_timeout(HEARTBEAT) == Err(RecvTimeoutError::Timeout) {
                beats += 1;
                // The next beat tries again, and `is_held` tells if that came too late.
                let _ = write_at_start(&beating, &counter(beats));
            }
        })?;
        Ok(Lease { holder: is_named.then_some(holder), heartbeat: Some((stop, thread)), path, _locked: file })
    }

    /// Whether nobody has removed the lease or taken it over.
    pub fn is_held(&self) -> bool {
        fs::read_to_string(self.path.path()).is_ok_and(|line| Holder::parse(&line) == self.holder)
    }

    /// Whether the holder of the lease at `path` is known to be gone, without waiting to see.
    pub fn is_abandoned(path: &Path) -> io::Result<bool> {
        let file = open(path)?;
        let is_local = || {
            let holder = Holder::parse(&fs::read_to_string(path).unwrap_or_default());
            holder.is_some_and(|holder| holder.host == system::host_name())
        };
        match system::try_lock(&file) {
            Err(TryLockError::WouldBlock) => Ok(false),
            Ok(()) if is_local() => Ok(true),
            _ => Ok(file.metadata()?.modified()?.elapsed().is_ok_and(|age| age > LONG_SILENCE)),
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.heartbeat.take() {
            drop(stop);
            let _ = thread.join();
        }
        if !self.is_held() {
            self.path.keep();
        }
    }
}

/// Who has a lease. Its file is one line: `COUNTER TOKEN PROCESS HOST`.
#[derive(Debug, PartialEq)]
struct Holder {
    /// Random, so that no two holders are alike.
    token: u64,
    process: i32,
    host: String,
}

impl Holder {
    fn parse(line: &str) -> Option<Holder> {
        let mut fields = line.lines().next()?.splitn(4, ' ').skip(1);
        Some(Holder {
            token: fields.next()?.parse().ok()?,
            process: fields.next()?.parse().ok()?,
            host: fields.next()?.to_owned(),
        })
    }

    /// Whether it was a process of this machine that has ended. Our own id may have been its id,
    /// as in a container that has restarted.
    fn has_ended(&self) -> bool {
        self.host == system::host_name()
            && (self.process.cast_unsigned() == std::process::id() || !system::process_exists(self.process))
    }
}

/// Whether a lease that is not locked here has a holder all the same.
fn holder_lives(path: &Path) -> bool {
    let read = || fs::read_to_string(path).unwrap_or_default();
    let first = read();
    let patience = match Holder::parse(&first) {
        Some(holder) if holder.has_ended() => return false,
        Some(_) => SILENCE,
        // Whoever has just made it names itself at once.
        None => HEARTBEAT,
    };
    let start = Instant::now();
    while start.elapsed() < patience {
        thread::sleep(POLL);
        if read() != first {
            return path.exists();
        }
    }
    false
}

/// A counter of fixed width, so that raising it leaves the rest of the line alone.
fn counter(beats: u64) -> String {
    format!("{beats:012}")
}

fn write_at_start(file: &File, text: &str) -> io::Result<()> {
    file.write_all_at(text.as_bytes(), 0)?;
    // Closing is what sends a write on to the other machines.
    check_close(file)
}

fn open(path: &Path) -> io::Result<File> {
    File::options().write(true).open(path)
}

fn was_released(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::StaleNetworkFileHandle)
}

/// Whether `file` still has the name `path`.
fn is_at(file: &File, path: &Path) -> bool {
    matches!((file.metadata(), path.metadata()), (Ok(open), Ok(named)) if open.ino() == named.ino())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn try_take(path: &Path) -> Option<Lease> {
        Lease::try_take(path, Access::default()).unwrap()
    }

    #[test]
    fn threads_of_one_process_take_turns() {
        let folder = tempfile::tempdir().unwrap();
        let [path, count] = ["lease", "count"].map(|name| folder.path().join(name));
        fs::write(&count, "").unwrap();
        let add = || {
            let _turn = Lease::take(&path, Access::default()).unwrap();
            fs::write(&count, fs::read_to_string(&count).unwrap() + "x").unwrap();
        };
        thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| (0..25).for_each(|_| add())))));
        assert_eq!(fs::read(&count).unwrap().len(), 100);
        assert!(!path.exists());
    }

    #[test]
    fn a_holder_on_another_machine_is_respected_though_its_lock_is_not_seen() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, format!("{} 7 7 another-machine\n", counter(0))).unwrap();
        assert!(!Lease::is_abandoned(file.path()).unwrap());
        thread::scope(|scope| {
            let taking = scope.spawn(|| try_take(file.path()));
            for beats in (1..).take_while(|_| !taking.is_finished()) {
                write_at_start(file.as_file(), &counter(beats)).unwrap();
                thread::sleep(POLL);
            }
            assert!(taking.join().unwrap().is_none());
        });
        file.as_file().set_modified(std::time::UNIX_EPOCH).unwrap();
        assert!(Lease::is_abandoned(file.path()).unwrap());
    }

    #[test]
    fn a_lease_that_was_lost_knows_it_and_spares_the_next() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("lease");
        let first = try_take(&path).unwrap();
        assert!(first.is_held() && try_take(&path).is_none());
        fs::remove_file(&path).unwrap();
        let second = try_take(&path).unwrap();
        assert!(!first.is_held());
        drop(first);
        assert!(second.is_held());
    }
}
