//! Output that a signal can give up on. A plain write to a stalled pipe never returns.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

/// How long a write may take once `stop` is set.
const PATIENCE: Duration = Duration::from_millis(500);

/// Writes on a thread of its own and waits for each write, so a slow reader still holds the writer back.
/// If the reader goes away, it sets `stop` as a signal would, and discards the rest.
pub struct Interruptible {
    bytes: Sender<Vec<u8>>,
    written: Receiver<io::Result<()>>,
    stop: Arc<AtomicBool>,
}

impl Interruptible {
    pub fn new(mut out: Box<dyn Write + Send>, stop: Arc<AtomicBool>) -> Interruptible {
        let ((bytes, to_write), (done, written)) = (channel::<Vec<u8>>(), channel());
        std::thread::spawn(move || {
            to_write.iter().try_for_each(|bytes| done.send(out.write_all(&bytes).and_then(|()| out.flush())))
        });
        Interruptible { bytes, written, stop }
    }
}

impl Write for Interruptible {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes.send(bytes.to_vec()).map_err(io::Error::other)?;
        loop {
            match self.written.recv_timeout(PATIENCE) {
                Ok(Err(error)) if error.kind() == io::ErrorKind::BrokenPipe => {
                    self.stop.store(true, Ordering::Relaxed);
                    return Ok(bytes.len());
                }
                Ok(outcome) => return outcome.map(|()| bytes.len()),
                Err(RecvTimeoutError::Timeout) if !self.stop.load(Ordering::Relaxed) => {}
                Err(_) => return Err(io::Error::other("nothing is reading it; the state is committed")),
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
