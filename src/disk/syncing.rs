//! Syncing a file on a thread of its own, so that waiting for the disk overlaps with other work.

use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::thread::{self, JoinHandle};

use super::sync_file;

/// A large file is synced each time it has grown by this much, which leaves little for the end.
const STEP_BYTES: usize = 32 << 20;

enum Progress {
    Grown,
    Complete,
}

/// Writes a file. Dropping it starts the last sync.
pub struct SyncingWriter {
    file: Arc<File>,
    unsynced: usize,
    progress: Sender<Progress>,
}

/// The thread that syncs a file.
#[derive(Debug)]
pub struct Syncing {
    progress: Sender<Progress>,
    thread: JoinHandle<io::Result<()>>,
}

impl Syncing {
    /// Starts to look after an empty file, and returns what to write it with.
    pub fn start(file: File) -> io::Result<(Syncing, SyncingWriter)> {
        // Shared and not duplicated, as the error of closing a duplicate would be lost.
        let file = Arc::new(file);
        let (progress, news) = channel();
        let writer = SyncingWriter { file: file.clone(), unsynced: 0, progress: progress.clone() };
        let thread = thread::Builder::new().name("sync".into()).spawn(move || {
            while let Ok(Progress::Grown) = news.recv() {
                if news.try_iter().any(|later| matches!(later, Progress::Complete)) {
                    break;
                }
                sync_file(&file)?;
            }
            sync_file(&file)
        })?;
        Ok((Syncing { progress, thread }, writer))
    }

    /// Waits until all that was written is on disk, and reports any write error.
    pub fn finish(self) -> io::Result<()> {
        // If nobody listens, the thread has its result already.
        let _ = self.progress.send(Progress::Complete);
        self.thread.join().expect("syncing does not panic")
    }
}

impl Write for SyncingWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.file.write(bytes)?;
        self.unsynced += written;
        if self.unsynced >= STEP_BYTES {
            self.unsynced = 0;
            // A thread that has failed tells `finish`.
            let _ = self.progress.send(Progress::Grown);
        }
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for SyncingWriter {
    fn drop(&mut self) {
        let _ = self.progress.send(Progress::Complete);
    }
}
