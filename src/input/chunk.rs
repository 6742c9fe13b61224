//! The unit of work: records that one worker parses while others read on.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::emit::{ContentHash, Emitter};
use super::format::senseval;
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
        let (origin, running_hash) = (self.piece.place.origin.clone(), self.piece.running_hash);
        let file_hash =
            |_, _: &str| running_hash.unwrap_or_else(|| *origin.content_hash().as_ref().unwrap_or(&0));
        self.parse_with(&file_hash, account, sink)
    }

    /// As [`Chunk::parse`], for a file that is known by another hash than that of its bytes.
    pub(super) fn parse_with(
        self,
        file_hash: ContentHash<'_>,
        account: &mut Account,
        sink: &mut dyn FnMut(Record<'_>),
    ) -> Result<()> {
        let Piece { place, records_before, load, .. } = self.piece;
        let content =
            |record, text: &str| xxh3_64_with_seed(&file_hash(record, text).to_le_bytes(), place.inner);
        let mut out = Emitter::new(&place.rules, &place.name, &content, sink);
        out.record = records_before;
        match load {
            Load::Text(layout) => layout.parse(&self.buffer.bytes, &self.buffer.spans, &mut out),
            Load::Rows(rows) => rows.emit(self.buffer, &mut out),
            Load::Instances(instances) => senseval::emit(&instances, &mut out),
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
