//! Locking between the threads of a job.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks `mutex`. A worker that panics stops the job, so what it leaves behind a lock does not matter.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
