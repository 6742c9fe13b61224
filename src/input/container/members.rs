//! What tar and zip have in common: members, and where their bytes are.

use std::io::{self, BufReader, Read};
use std::sync::Arc;

use super::{Blob, Content, Origin, Stream, guarded};

/// A file inside a container.
pub struct Member {
    pub name: String,
    pub size: u64,
    pub data: Data,
}

/// Where a member's bytes are.
pub enum Data {
    /// Uncompressed, or compressed in a format that its first bytes identify.
    Stored(Blob),
    /// Raw deflate, with the checksum of the unpacked bytes. `wide` means Deflate64, which Windows
    /// uses for large files.
    Deflated {
        packed: Blob,
        wide: bool,
        checksum: u32,
    },
    /// In the container's own stream, which cannot go on until they are read.
    Streamed(Stream),
    Unreadable(&'static str),
}

/// A container's members in order. After an error it goes on with the next one that it can find.
pub type Members = Box<dyn Iterator<Item = io::Result<Member>> + Send>;

impl Data {
    /// The bytes, if they can be read without using them up.
    pub fn content(&self, origin: &Arc<Origin>) -> Option<Content> {
        match self {
            Data::Stored(blob) => Some(Content::Blob(blob.clone())),
            Data::Deflated { packed, wide, checksum } => {
                let packed = BufReader::with_capacity(packed.size.clamp(1, 1 << 16) as usize, packed.clone());
                let unpacked: Stream = if *wide {
                    Box::new(deflate64::Deflate64Decoder::with_buffer(packed))
                } else {
                    Box::new(flate2::bufread::DeflateDecoder::new(packed))
                };
                Some(Content::Stream(guarded(
                    Box::new(Checked(flate2::CrcReader::new(unpacked), *checksum)),
                    origin,
                )))
            }
            Data::Streamed(_) | Data::Unreadable(_) => None,
        }
    }
}

/// Fails at the end of a member whose checksum is wrong.
struct Checked<R>(flate2::CrcReader<R>, u32);

impl<R: Read> Read for Checked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if !buffer.is_empty() && self.0.crc().sum() != self.1 => {
                Err(io::Error::other("wrong checksum"))
            }
            length => Ok(length),
        }
    }
}
