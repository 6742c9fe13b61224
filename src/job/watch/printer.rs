//! The thread of `watch` that writes the labels of arriving posts, in the order of the input.

use std::collections::BTreeMap;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Instant;

use crate::Result;
use crate::dataflow::LabelledChunk;
use crate::error::Doing;
use crate::output::LabelWriter;

/// A chunk and the moment that its labels were written, or the error that stopped the printer.
pub type Printed = Result<(LabelledChunk, Instant)>;

/// Starts the thread. It takes chunks in any order, and ends when no more can come.
pub fn start(labels: LabelWriter) -> Result<(Sender<LabelledChunk>, Receiver<Printed>)> {
    let ((sender, chunks), (done, printed)) = (channel(), channel());
    let body = move || {
        if let Err(error) = print(labels, &chunks, &done) {
            let _ = done.send(Err(error));
        }
    };
    std::thread::Builder::new().name("printer".into()).spawn(body).doing("start", "a thread")?;
    Ok((sender, printed))
}

fn print(mut labels: LabelWriter, chunks: &Receiver<LabelledChunk>, done: &Sender<Printed>) -> Result<()> {
    let (mut early, mut next) = (BTreeMap::new(), 0);
    // A reader may be waiting for the header.
    labels.flush()?;
    for chunk in chunks {
        early.insert(chunk.number, chunk);
        while let Some(chunk) = early.remove(&next) {
            labels.write_encoded(&chunk.rows)?;
            labels.flush()?;
            next += 1;
            // Nobody listens once the workers have failed.
            let _ = done.send(Ok((chunk, Instant::now())));
        }
    }
    Ok(())
}
