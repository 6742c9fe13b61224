//! The libraries that decode Parquet and workbooks panic on some damaged files, where they should fail.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

thread_local!(static DECODING: Cell<bool> = const { Cell::new(false) });

/// The result of `decode`, or none if it panics.
pub(super) fn catch<T>(decode: impl FnOnce() -> T) -> Option<T> {
    DECODING.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(decode));
    DECODING.set(false);
    outcome.ok()
}

/// Keeps the process's panic hook from printing the panics that are reported as damaged files.
///
/// A program calls this once, at its start. The library never does.
pub fn silence_decoder_panics() {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if !DECODING.get() {
            report(info)
        }
    }));
}
