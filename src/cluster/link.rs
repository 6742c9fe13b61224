//! A connection to one peer. It carries timely's bytes, and between them heartbeats and the job's
//! outcome.
//!
//! Each link has two threads, which run whatever the workers are doing: one reads, and one sends
//! heartbeats. Heartbeats share the connection with the data, so a network path that passes only
//! small packets counts as lost.
//!
//! Only the reading thread decides that the peer is lost. A failed write is ignored, because the
//! peer may have left after naming a third process as the cause, and that message is still to be
//! read.

use std::io::{self, Cursor, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::thread::{self, Thread};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use timely::communication::allocator::zero_copy::stream::Stream;

use super::noise::{Channel, FrameReader, FrameWriter, MOST_BYTES, explain};
use super::{Abort, spawn};
use crate::Result;

const HEARTBEAT: Duration = Duration::from_millis(250);

/// A control message, outside the dataflow. An empty frame announces that the next frame holds one.
#[derive(Serialize, Deserialize)]
enum Signal {
    Heartbeat,
    /// Timely has no more to send.
    EndOfData,
    /// This process has done its whole part.
    Done,
    /// The job has failed, for this cause.
    Failed(String),
}

/// The connection to one peer.
pub(super) struct Link {
    writer: Mutex<FrameWriter>,
    socket: Arc<TcpStream>,
    inbox: Mutex<Inbox>,
    done: AtomicBool,
    closed: AtomicBool,
    /// The thread that waits for those two flags.
    owner: Thread,
    abort: Abort,
}

/// Data for timely, a frame at a time, and an empty one at the end.
struct Inbox {
    frame: Cursor<Vec<u8>>,
    frames: Receiver<Vec<u8>>,
}

impl Link {
    /// Starts a channel's two threads. `own` and `peer` name its ends in messages.
    pub fn start(
        channel: Channel,
        own: &str,
        peer: &str,
        patience: Duration,
        abort: &Abort,
    ) -> Result<Arc<Link>> {
        let (sender, receiver) = mpsc::channel();
        let link = Arc::new(Link {
            writer: Mutex::new(channel.writer),
            socket: channel.socket,
            inbox: Mutex::new(Inbox { frame: Cursor::default(), frames: receiver }),
            done: AtomicBool::new(false),
            closed: AtomicBool::new(false),
            owner: thread::current(),
            abort: abort.clone(),
        });
        let (listener, lost) = (Arc::clone(&link), format!("lost {peer}, as seen from {own}"));
        spawn("listen", move || {
            let outcome = listener.listen(channel.reader, &sender, patience);
            // Losing a peer that has finished its part does not fail the job.
            if let Err(error) = outcome
                && !listener.is_done()
            {
                listener.abort.blame(format!("{lost}: {}", explain(&error)));
            }
            let _ = listener.socket.shutdown(Shutdown::Both);
            listener.closed.store(true, Ordering::SeqCst);
            listener.owner.unpark();
        })?;
        let (beater, own) = (Arc::clone(&link), own.to_owned());
        spawn("heartbeat", move || beater.beat(&own))?;
        Ok(link)
    }

    /// Whether the peer has done its whole part.
    pub fn is_done(&self) -> bool {
        self.done.load(Ordering::SeqCst)
    }

    /// Whether the peer has closed the connection or has been declared lost.
    pub fn is_closed(&self) -> bool {
        self.closed.load(Ordering::SeqCst)
    }

    /// Tells the peer that this process has done its whole part.
    pub fn report_done(&self) {
        self.signal(&Signal::Done);
    }

    /// Sends nothing more. What has been sent still arrives.
    pub fn hang_up(&self) {
        let _ = self.socket.shutdown(Shutdown::Write);
    }

    /// Reads until the connection ends, which is always an error of some kind.
    fn listen(&self, mut reader: FrameReader, inbox: &Sender<Vec<u8>>, patience: Duration) -> io::Result<()> {
        self.socket.set_read_timeout(Some(patience))?;
        self.socket.set_write_timeout(None)?;
        // After a failure, data is dropped. So is the end of data, as timely would panic at an
        // incomplete message.
        let deliver = |bytes| {
            if self.abort.failure().is_none() {
                inbox.send(bytes).expect("the link holds the receiver");
            }
        };
        loop {
            let bytes = reader.receive()?;
            if !bytes.is_empty() {
                deliver(bytes);
                continue;
            }
            match bincode::deserialize(&reader.receive()?).map_err(io::Error::other)? {
                Signal::Heartbeat => {}
                Signal::EndOfData => deliver(Vec::new()),
                Signal::Done => {
                    self.done.store(true, Ordering::SeqCst);
                    self.owner.unpark();
                }
                Signal::Failed(cause) => self.abort.blame(cause),
            }
        }
    }

    /// Sends heartbeats until the job fails, and then sends the cause of the failure.
    fn beat(&self, own: &str) {
        self.abort.wake_me();
        while !self.is_closed() {
            if let Some(failure) = self.abort.failure() {
                let origin = if failure.attributed { String::new() } else { format!("{own} failed: ") };
                let mut cause = format!("{origin}{}", failure.error);
                cause.truncate(cause.floor_char_boundary(MOST_BYTES / 2));
                self.signal(&Signal::Failed(cause));
                return self.hang_up();
            }
            self.signal(&Signal::Heartbeat);
            thread::park_timeout(HEARTBEAT);
        }
    }

    fn signal(&self, signal: &Signal) {
        self.send(&[&[], &bincode::serialize(signal).expect("a signal is plain data")]);
    }

    fn send(&self, frames: &[&[u8]]) {
        let mut writer = self.writer.lock().expect("no holder panics");
        let _ = frames.iter().try_for_each(|frame| writer.send(frame));
    }
}

/// A link as the stream that timely reads and writes. Timely panics at any error, so none is
/// returned: once the job has failed, writes are discarded and reads block until the process ends.
pub(super) struct TimelyStream(pub Arc<Link>);

impl Read for TimelyStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Inbox { frame, frames } = &mut *self.0.inbox.lock().expect("no holder panics");
        if frame.position() == frame.get_ref().len() as u64 {
            let Ok(next) = frames.recv() else {
                loop {
                    thread::park();
                }
            };
            *frame = Cursor::new(next);
        }
        frame.read(buffer)
    }
}

impl Write for TimelyStream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let frame = &bytes[..bytes.len().min(MOST_BYTES)];
        if !frame.is_empty() && self.0.abort.failure().is_none() {
            self.0.send(&[frame]);
        }
        Ok(frame.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for TimelyStream {
    fn try_clone(&self) -> io::Result<TimelyStream> {
        Ok(TimelyStream(Arc::clone(&self.0)))
    }

    fn set_nonblocking(&self, nonblocking: bool) -> io::Result<()> {
        self.0.socket.set_nonblocking(nonblocking)
    }

    fn shutdown(&self, _: Shutdown) -> io::Result<()> {
        // After a failure the data may stop in mid-message, and the peer's timely would panic at an
        // end there.
        if self.0.abort.failure().is_none() {
            self.0.signal(&Signal::EndOfData);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use super::*;
    use crate::cluster::noise::{Key, Side};

    #[test]
    fn after_a_failure_timely_is_shown_neither_data_nor_its_end() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let caller = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let open = |socket: TcpStream, side| Channel::open(socket.into(), &Key([1; 32]), side).unwrap();
        let calling = thread::spawn(move || open(caller, Side::Caller));
        let (channel, abort) = (open(listener.accept().unwrap().0, Side::Listener), Abort::default());
        abort.blame("a third process was lost".into());
        let link = Link::start(channel, "own", "peer", Duration::from_secs(60), &abort).unwrap();
        let mut peer = calling.join().unwrap();
        for frame in [&b"the last of the data"[..], &[], &bincode::serialize(&Signal::EndOfData).unwrap()] {
            peer.writer.send(frame).unwrap();
        }
        peer.socket.shutdown(Shutdown::Write).unwrap();
        while !link.is_closed() {
            thread::park();
        }
        assert!(link.inbox.lock().unwrap().frames.try_recv().is_err());
    }
}
