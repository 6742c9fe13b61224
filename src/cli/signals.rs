//! What Ctrl-C, `kill`, a closed terminal and a mapped file that cannot be read do.

use std::ffi::c_int;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::{emulate_default_handler, exit};

use crate::error::Doing;
use crate::{Result, scratch};

const ENDING: [c_int; 3] = [SIGHUP, SIGINT, SIGTERM];

/// Has a signal remove the temporary files before it ends the process.
pub fn clean_up_first() -> Result<()> {
    let caught = ENDING.into_iter().filter(|&signal| !is_ignored(signal));
    let mut signals = Signals::new(caught).doing("catch", "signals")?;
    let wait = move || {
        let Some(signal) = signals.forever().next() else { return };
        scratch::remove_all();
        // A shell stops its script only if the signal itself ends the process, but none can end a container's first.
        if std::process::id() != 1 {
            let _ = emulate_default_handler(signal);
        }
        exit(128 + signal);
    };
    std::thread::Builder::new().name("signals".into()).spawn(wait).map(drop).doing("start", "a thread")
}

/// A flag that a signal sets, in place of ending the process. Under `nohup`, a closed terminal does not.
pub fn stop_flag() -> Result<Arc<AtomicBool>> {
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGHUP].into_iter().filter(|&signal| !is_ignored(signal)).chain([SIGINT, SIGTERM]) {
        signal_hook::flag::register(signal, stop.clone()).doing("catch", "signals")?;
    }
    Ok(stop)
}

/// Has the process end with a message and status 1 if a mapped file is cut short, or its disk fails, as it is read.
///
/// The read cannot go on, so this is as abrupt as a kill, which leaves the state and the results as they were.
pub fn report_unreadable_maps() {
    extern "C" fn report(_: c_int) {
        const MESSAGE: &str = "senseflow: a file of the state, or a temporary one, was cut short or became \
                               unreadable while it was in use; nothing more was committed\n";
        // SAFETY: the pointer and the length are those of the message, and a signal handler may call `write`.
        unsafe { libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len()) };
        exit(1);
    }
    // SAFETY: the handler calls only `write` and `_exit`.
    unsafe { libc::signal(libc::SIGBUS, report as extern "C" fn(c_int) as libc::sighandler_t) };
}

/// Whether this process was started to ignore `signal`. Catching it would undo that.
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: zeroes are a valid `sigaction`, and without a new action the call only reads the current one.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}
