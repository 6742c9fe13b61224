//! The unit of work: records that one worker parses while others read on.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::emit::{ContentHash, Emitter};
use super::source::{Buffer, Load, Piece};
use super::{Account, Record};
use crate::{Error, Result};

/// About half a megabyte of whole records.
pub struct Chunk<'a> {
    pub(super) piece: Piece,
    pub(super) buffer: &'a Buffer,
}

impl Chunk<'_> {
    /// Names this chunk of these inputs, for any number of workers and processes.
    pub fn key(&self) -> u64 {
        self.piece.place.key_of(self.piece.index)
    }

    /// Hands each record to `sink`, and accounts for all of them. Only this method writes to an account.
    pub fn parse(self, account: &mut Account, sink: &mut dyn FnMut(Record<'_>)) -> Result<()> {
        let Piece { place, records_before, running_hash, load, .. } = self.piece;
        let content = || {
            let file = running_hash.unwrap_or_else(|| *place.origin.content_hash().as_ref().unwrap_or(&0));
            xxh3_64_with_seed(&file.to_le_bytes(), place.inner)
        };
        let mut out = Emitter::new(&place.rules, &place.name, ContentHash::OfFile(&content), sink);
        out.record = records_before;
        match load {
            Load::Text(layout) => layout.parse(&self.buffer.bytes, &self.buffer.spans, &mut out),
            Load::Note(cause, line, detail) => {
                out.line = line;
                out.note_with(cause, || detail);
            }
        }
        out.finish(&place.label, account);
        match place.origin.hash.get() {
            Some(Err(cause)) => Err(Error::Failed(format!("cannot read {} again: {cause}", place.label))),
            _ => Ok(()),
        }
    }
}
