//! Standard input, or a named pipe. A thread waits on it, so that polling can time out.

use std::io::{self, Cursor, Read};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::{Duration, Instant};

use xxhash_rust::xxh3::xxh3_64;

use super::feed::{Feed, Opening};
use super::positions::Lineage;
use super::{BATCH_BYTES, Outlet, Polled};
use crate::input::account::{Cause, Occurrences};
use crate::input::container::{self, Content, Magic};
use crate::input::listing::Entry;
use crate::input::options::Rules;
use crate::input::sniff;
use crate::input::source::Place;
use crate::{Error, Result};

/// How many reads may wait. After that the pipe fills, and its writer is held back.
const READS_AHEAD: usize = 64;

type Arrival = io::Result<(Instant, Vec<u8>)>;

pub struct Pipe {
    arrivals: Receiver<Arrival>,
    place: Arc<Place>,
    /// The first bytes, until they show the format.
    head: Vec<u8>,
    feed: Option<Box<Feed>>,
    lineage: Lineage,
}

fn pump(entry: &Entry, mut place: Place, arrivals: &SyncSender<Arrival>) -> io::Result<()> {
    let mut stream = entry.content(&place, Arc::default())?.into_stream();
    let mut buffer = vec![0; BATCH_BYTES / 2];
    // One read only: waiting for more would hold the first line back.
    let length = stream.read(&mut buffer)?;
    stream = Box::new(Cursor::new(buffer[..length].to_vec()).chain(stream));
    if Magic::of(&buffer[..length]) != Magic::Text {
        stream = container::decompress(Content::Stream(stream), &mut place)?.1.into_stream();
    }
    stream = container::decode(stream, &place.rules);
    loop {
        match stream.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
            Ok(length)
                if length > 0 && arrivals.send(Ok((Instant::now(), buffer[..length].to_vec()))).is_ok() => {}
            Ok(_) => return Ok(()),
        }
    }
}

impl Pipe {
    pub fn open(entry: Entry, rules: &Arc<Rules>) -> Pipe {
        let (place, (sender, arrivals)) = (entry.place(rules), sync_channel(READS_AHEAD));
        let pipe = Pipe {
            arrivals,
            place: Arc::new(place.clone()),
            head: Vec::new(),
            feed: None,
            lineage: Lineage::default(),
        };
        std::thread::spawn(move || pump(&entry, place, &sender).or_else(|error| sender.send(Err(error))));
        pipe
    }

    pub fn poll(&mut self, patience: Duration, outlet: &mut Outlet<'_>) -> Result<Polled> {
        let started = Instant::now();
        loop {
            match self.arrivals.recv_timeout(patience.saturating_sub(started.elapsed())) {
                Err(RecvTimeoutError::Timeout) => return Ok(Polled::Nothing),
                Err(RecvTimeoutError::Disconnected) => {
                    return Ok(if self.flush(true, outlet)? {
                        Polled::Arrived(Instant::now())
                    } else {
                        Polled::Ended
                    });
                }
                Ok(Ok((moment, bytes))) => {
                    self.pending().extend(bytes);
                    if self.flush(false, outlet)? {
                        return Ok(Polled::Arrived(moment));
                    }
                }
                Ok(Err(error)) => {
                    self.pending().clear();
                    let line = self.feed.as_ref().map_or(0, |feed| feed.framer.lines + 1);
                    let damage = Occurrences { count: 1, line, detail: error.to_string() };
                    outlet.account.add(Cause::Damaged, &self.place.label, damage);
                }
            }
        }
    }

    fn pending(&mut self) -> &mut Vec<u8> {
        self.feed.as_mut().map_or(&mut self.head, |feed| feed.pending())
    }

    fn flush(&mut self, ended: bool, outlet: &mut Outlet<'_>) -> Result<bool> {
        if self.feed.is_none() {
            match Feed::open(&self.head, ended, &self.place) {
                Opening::Wait => return Ok(false),
                Opening::Feed(mut feed, preamble) => {
                    let first_line = self.head.split(|&byte| byte == b'\n').next().unwrap_or_default();
                    self.lineage.hash = xxh3_64(first_line);
                    feed.pending().extend(self.head.drain(..).skip(preamble));
                    self.feed = Some(feed);
                }
                Opening::Other => {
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
        self.feed.as_mut().map_or(Ok(false), |feed| feed.flush(ended, self.lineage, outlet))
    }
}
