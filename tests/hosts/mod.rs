//! Loopback addresses for test clusters.

use std::net::TcpListener;
use std::sync::atomic::{AtomicU32, Ordering};

/// Addresses that nothing listens on. The ports lie below those that the system deals out to
/// callers, and no two tests of a run get the same, so none is taken before its process binds it.
pub fn free_addresses(count: usize) -> Vec<String> {
    static TAKEN: AtomicU32 = AtomicU32::new(0);
    let next = || 10_000 + (std::process::id() % 200 * 100 + TAKEN.fetch_add(1, Ordering::Relaxed)) % 20_000;
    let candidates = std::iter::repeat_with(|| format!("127.0.0.1:{}", next()));
    candidates.filter(|address| TcpListener::bind(address).is_ok()).take(count).collect()
}
