//! What Ctrl-C, `kill` and a closed terminal do.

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
    let caught = ENDING.into_iter().filter(not_ignored());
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
    for signal in [SIGHUP].into_iter().filter(not_ignored()).chain([SIGINT, SIGTERM]) {
        signal_hook::flag::register(signal, stop.clone()).doing("catch", "signals")?;
    }
    Ok(stop)
}

/// Tells the signals that this process was not started to ignore. Catching one of those would undo that.
fn not_ignored() -> impl Fn(&c_int) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let ignored = mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok()).unwrap_or(0);
    move |signal| ignored & (1 << (signal - 1)) == 0
}
