//! Standard input, or a named pipe. A thread waits on it, so that polling can time out.

use std::io::{self, Cursor, Read};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::{Duration, Instant};

use super::feed::{Detected, Feed};
use super::{BATCH_BYTES, Polled};
use crate::input::Chunk;
use crate::input::account::Cause;
use crate::input::container::{self, Content, Magic};
use crate::input::frame::Buffer;
use crate::input::lineage::{Known, OPENING_BYTES, Opening};
use crate::input::listing::InputFile;
use crate::input::options::Rules;
use crate::input::source::{Piece, Place, sniff};
use crate::{Error, Result};

/// How many reads may wait. After that the pipe fills, and its writer is held back.
const READS_AHEAD: usize = 64;

type Arrival = io::Result<(Instant, Vec<u8>)>;

pub struct Pipe {
    arrivals: Receiver<Arrival>,
    place: Arc<Place>,
    /// The first bytes, which show the format and the lineage.
    head: Vec<u8>,
    feed: Option<Box<Feed>>,
    opening: Arc<Opening>,
}

/// Decompresses and decodes the pipe, and sends on each read until the pipe ends or the receiver is
/// gone.
fn pump(entry: &InputFile, mut place: Place, arrivals: &SyncSender<Arrival>) -> io::Result<()> {
    let mut stream = entry.content(&place, Arc::default())?.into_stream();
    let mut buffer = vec![0; BATCH_BYTES / 2];
    // One read only: waiting for more would hold the first line back.
    let length = stream.read(&mut buffer)?;
    stream = Box::new(Cursor::new(buffer[..length].to_vec()).chain(stream));
    if Magic::of(&buffer[..length]) != Magic::Text {
        stream = place.decompress(Content::Stream(stream))?.1.into_stream();
    }
    stream = container::decode(stream, place.rules.encoding);
    loop {
        match stream.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
            Ok(0) => return Ok(()),
            Ok(length) => {
                if arrivals.send(Ok((Instant::now(), buffer[..length].to_vec()))).is_err() {
                    return Ok(());
                }
            }
        }
    }
}

impl Pipe {
    pub fn open(entry: InputFile, rules: &Arc<Rules>, known: Known) -> Pipe {
        let (place, (sender, arrivals)) = (Place { known, ..entry.place(rules) }, sync_channel(READS_AHEAD));
        let pipe = Pipe {
            arrivals,
            place: Arc::new(place.clone()),
            head: Vec::new(),
            feed: None,
            opening: Arc::new(Opening::of_stream(b"")),
        };
        std::thread::spawn(move || pump(&entry, place, &sender).or_else(|error| sender.send(Err(error))));
        pipe
    }

    pub fn poll(&mut self, patience: Duration) -> Result<Polled> {
        let started = Instant::now();
        loop {
            match self.arrivals.recv_timeout(patience.saturating_sub(started.elapsed())) {
                Err(RecvTimeoutError::Timeout) => return Ok(Polled::Nothing),
                Err(RecvTimeoutError::Disconnected) => {
                    return Ok(self
                        .flush(true)?
                        .map_or(Polled::Ended, |chunk| Polled::Arrived(chunk, Instant::now())));
                }
                Ok(Ok((moment, bytes))) => {
                    self.add(&bytes);
                    if let Some(chunk) = self.flush(false)? {
                        return Ok(Polled::Arrived(chunk, moment));
                    }
                }
                Ok(Err(error)) => {
                    self.feed.as_mut().map_or(&mut self.head, |feed| feed.pending()).clear();
                    let line = self.feed.as_ref().map_or(0, |feed| feed.framer.lines + 1);
                    let damage = Piece::note(&self.place, 0, Cause::Damaged, line, error);
                    return Ok(Polled::Arrived(Chunk::new(damage, Buffer::default(), None), Instant::now()));
                }
            }
        }
    }

    fn add(&mut self, bytes: &[u8]) {
        if self.feed.is_none() || self.head.len() < OPENING_BYTES && self.opening.settled().is_none() {
            self.head.extend(bytes);
            self.opening = Arc::new(Opening::of_stream(&self.head));
        }
        if let Some(feed) = &mut self.feed {
            feed.pending().extend(bytes);
        }
    }

    fn flush(&mut self, ended: bool) -> Result<Option<Chunk>> {
        if self.feed.is_none() {
            match Feed::open(&self.head, ended, &self.place) {
                Detected::Wait => return Ok(None),
                Detected::Feed(mut feed, preamble) => {
                    feed.pending().extend(self.head.iter().skip(preamble));
                    self.feed = Some(feed);
                }
                Detected::Other => {
                    let why = sniff::sniff(&self.head, ended, &self.place)
                        .admit(&self.place)?
                        .err()
                        .unwrap_or((Cause::Refused, String::new()))
                        .1;
                    let cure = "pipe JSON lines, CSV or text, or put the file in a watched folder";
                    return Err(Error::Failed(format!("{}: {why}; {cure}", self.place.label)));
                }
            }
        }
        Ok(self.feed.as_mut().and_then(|feed| feed.flush(ended, &self.opening)))
    }
}
