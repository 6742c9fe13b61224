//! The system calls that the standard library lacks, for Linux and macOS.

use std::ffi::CStr;
use std::fs::{File, TryLockError};
use std::io;
use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd};

fn checked(status: libc::c_int) -> io::Result<()> {
    if status == -1 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Syncs a file or folder as far as its file system can.
pub fn sync(file: &File) -> io::Result<()> {
    let is_unsupported = |error: &io::Error| {
        let codes = [libc::ENOTSUP, libc::EOPNOTSUPP, libc::ENOSYS, libc::ENOTTY, libc::EINVAL];
        error.raw_os_error().is_some_and(|code| codes.contains(&code))
    };
    let mut synced = file.sync_all();
    if synced.as_ref().is_err_and(is_unsupported) {
        // On macOS `sync_all` asks for `F_FULLFSYNC`, which SMB shares refuse though they have `fsync`.
        // SAFETY: the descriptor is open for as long as `file` is borrowed.
        synced = checked(unsafe { libc::fsync(file.as_raw_fd()) });
    }
    if synced.as_ref().is_err_and(is_unsupported) { Ok(()) } else { synced }
}

/// Closes a descriptor, and reports what dropping it would ignore.
pub fn close(descriptor: OwnedFd) -> io::Result<()> {
    // SAFETY: the descriptor is owned, and is not used again.
    checked(unsafe { libc::close(descriptor.into_raw_fd()) })
}

/// Locks a file that is open for writing, until it is closed.
///
/// This is an open file description lock. Unlike `flock`, it holds between the nodes of GPFS.
/// Unlike a classic POSIX lock, it also holds between the threads of one process.
pub fn try_lock(file: &File) -> Result<(), TryLockError> {
    // SAFETY: `flock` holds only integers. A start and a length of zero mean the whole file.
    let mut whole: libc::flock = unsafe { std::mem::zeroed() };
    whole.l_type = libc::F_WRLCK as _;
    // SAFETY: the descriptor is open, and this command takes a pointer to a `flock`.
    match checked(unsafe { libc::fcntl(file.as_raw_fd(), libc::F_OFD_SETLK, &raw const whole) }) {
        Err(error) if matches!(error.raw_os_error(), Some(libc::EAGAIN | libc::EACCES)) => {
            Err(TryLockError::WouldBlock)
        }
        locked => locked.map_err(TryLockError::Error),
    }
}

/// This machine's name.
pub fn host_name() -> String {
    let mut name = [0_u8; 256];
    // SAFETY: the buffer is longer than the length given. A failure leaves the name empty.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len() - 1) };
    CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned()
}

/// Whether this machine has a process with this id.
pub fn process_exists(id: libc::pid_t) -> bool {
    // SAFETY: `kill` takes no pointer, and signal 0 is never sent.
    let found = checked(unsafe { libc::kill(id, 0) });
    !found.is_err_and(|error| error.raw_os_error() == Some(libc::ESRCH))
}
