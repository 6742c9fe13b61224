//! The instances of an XML document, a few hundred at a time.

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

use super::{FileKey, Load, Piece, Place, Source, Step};
use crate::Result;
use crate::input::account::Cause;
use crate::input::container::Stream;
use crate::input::format::senseval::Document;
use crate::input::frame::Buffer;
use crate::input::limits;

const INSTANCES_PER_PIECE: usize = 500;

pub struct XmlSource {
    document: Document,
    place: Arc<Place>,
    pieces: u64,
    records: u64,
    has_ended: bool,
    /// Why the document ended early, until that is reported.
    fault: Option<(Cause, String)>,
}

impl XmlSource {
    pub fn new(stream: Stream, place: Arc<Place>) -> XmlSource {
        XmlSource {
            document: Document::new(stream),
            place,
            pieces: 0,
            records: 0,
            has_ended: false,
            fault: None,
        }
    }
}

impl Source for XmlSource {
    fn step(&mut self, _: &mut Buffer) -> Result<Step> {
        let (mut instances, mut bytes, mut hash) = (Vec::new(), 0, self.pieces);
        while !self.has_ended && instances.len() < INSTANCES_PER_PIECE && bytes < limits::TEXT_BYTES {
            match self.document.next_instance() {
                Ok(Some(instance)) => {
                    bytes += instance.text.len() + instance.id.len() + instance.target.len();
                    hash = hash.rotate_left(1) ^ xxh3_64(instance.text.as_bytes());
                    instances.push(instance);
                }
                ending => (self.has_ended, self.fault) = (true, ending.err()),
            }
        }
        self.pieces += 1;
        if instances.is_empty() {
            let Some((cause, detail)) = self.fault.take() else { return Ok(Step::End) };
            return Ok(Step::Piece(Piece::note(
                &self.place,
                self.pieces,
                cause,
                self.document.line(),
                detail,
            )));
        }
        let (place, records_before) = (self.place.clone(), self.records);
        self.records += instances.len() as u64;
        let key = if place.origin.path.is_none() { FileKey::Hash(hash) } else { FileKey::Bytes };
        Ok(Step::Piece(Piece {
            place,
            index: self.pieces,
            records_before,
            file_key: key,
            load: Load::Instances(instances),
        }))
    }
}
