//! The unit of work: records that one worker parses while others read on.

use std::sync::{Arc, Mutex};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::emit::{Emitter, Shared};
use super::format::senseval;
use super::frame::Buffer;
use super::lineage::{Lineage, Opening};
use super::source::{FileKey, Load, Piece, Place};
use super::{Account, Record};
use crate::sync::lock;
use crate::{Error, Result};

/// A reader's pool of buffers, to which each chunk returns its own.
pub(super) type Spares = Arc<Mutex<Vec<Buffer>>>;

/// Up to about half a megabyte of whole records. Any thread may parse it.
pub struct Chunk {
    piece: Piece,
    buffer: PooledBuffer,
}

/// A buffer that goes back to its reader when it is dropped, and so stays in that core's cache.
struct PooledBuffer(Buffer, Option<Spares>);

impl Drop for PooledBuffer {
    fn drop(&mut self) {
        if let Some(spares) = &self.1 {
            lock(spares).push(std::mem::take(&mut self.0));
        }
    }
}

impl Chunk {
    /// A chunk for `piece`, whose bytes are in `buffer`. Dropping it returns the buffer to
    /// `spares`, if given.
    pub(super) fn new(piece: Piece, buffer: Buffer, spares: Option<Spares>) -> Chunk {
        Chunk { piece, buffer: PooledBuffer(buffer, spares) }
    }

    /// The lineage of its text, worked out now instead of when a post without an id needs it.
    pub(super) fn lineage(&self) -> Option<Lineage> {
        let FileKey::Opening(opening) = &self.piece.file_key else { return None };
        Some(*lineage_of(opening, &self.piece.place))
    }

    /// A hash that identifies this chunk within the job's input, for any number of workers and
    /// processes.
    pub fn key(&self) -> u64 {
        self.piece.place.key_of(self.piece.index)
    }

    /// Hands each record to `sink`, and accounts for all of them. Only this method writes to an account.
    pub fn parse(self, account: &mut Account, sink: &mut dyn FnMut(Record<'_>)) -> Result<()> {
        let Piece { place, records_before, file_key, load, .. } = self.piece;
        let buffer = &self.buffer.0;
        let content = |record, text: &str| match &file_key {
            FileKey::Opening(opening) => lineage_of(opening, &place).content(record, text),
            FileKey::Bytes => xxh3_64_with_seed(&file_hash(&place).to_le_bytes(), place.inner),
            FileKey::None => xxh3_64_with_seed(text.as_bytes(), 0),
            FileKey::Hash(hash) => xxh3_64_with_seed(&hash.to_le_bytes(), place.inner),
        };
        let partition = place.partition();
        let shared = Shared::new(&partition, &place.rules);
        let mut out = Emitter::new(&place.rules, &place.name, &shared, &content, sink);
        out.record = records_before;
        match load {
            Load::Text(layout) => layout.parse(&buffer.bytes, &buffer.spans, &mut out),
            Load::Rows(rows) => rows.emit(buffer, &mut out),
            Load::Memory(reader, rows) => reader.emit(rows, &mut out),
            Load::Instances(instances) => senseval::emit(&instances, &mut out),
            Load::Note(cause, line, detail) => {
                out.line = line;
                out.note_with(cause, || detail);
            }
        }
        out.finish(&place.label, account);
        if let FileKey::Opening(opening) = &file_key
            && let Some(lineage) = opening.settled()
        {
            account.add_lineage(lineage);
        }
        match place.origin.hash.get() {
            Some(Err(cause)) => Err(Error::Failed(format!("cannot read {} again: {cause}", place.label))),
            _ => Ok(()),
        }
    }
}

fn lineage_of<'a>(opening: &'a Opening, place: &Place) -> &'a Lineage {
    opening.lineage(&place.known, || (file_hash(place), place.inner))
}

/// 0 for a file that cannot be hashed, which [`Chunk::parse`] reports.
fn file_hash(place: &Place) -> u64 {
    *place.origin.content_hash().as_ref().unwrap_or(&0)
}
