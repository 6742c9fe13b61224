//! The members of a tar file, found by seeking if it allows that.

use std::io::{self, Read, Take};
use std::sync::{Arc, Mutex};

use super::members::{Data, Member, Members};
use super::{Blob, Content, Stream};
use crate::sync::lock;

const BLOCK: u64 = 512;
/// A member of a stream up to this size is copied to memory, so that the next can be read meanwhile.
const COPIED_BYTES: u64 = 16 << 20;
/// A bound on a member's headers, whose long names are read into memory.
const HEADER_BYTES: u64 = 1 << 20;

/// Whether `head` starts with a tar header. The oldest kind has no magic number, and is known by
/// its checksum.
pub fn is_header(head: &[u8]) -> bool {
    let Some(block) = head.get(..BLOCK as usize) else { return false };
    let header = tar::Header::from_byte_slice(block);
    let mut summed = header.clone();
    summed.set_cksum();
    header.as_ustar().is_some() || header.as_gnu().is_some() || header.cksum().ok() == summed.cksum().ok()
}

pub fn members(content: Content) -> Members {
    let input = match content {
        Content::Blob(blob) => Input::Seekable(blob),
        Content::Stream(stream) => Input::Streamed(SharedStream(Arc::new(Mutex::new(stream.take(0))))),
    };
    Box::new(Tar { input: Some(input), padding: 0, lost: false })
}

enum Input {
    Seekable(Blob),
    Streamed(SharedStream),
}

/// The stream, limited to the current member.
#[derive(Clone)]
struct SharedStream(Arc<Mutex<Take<Stream>>>);

impl Read for SharedStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut stream = lock(&self.0);
        match stream.read(buffer)? {
            0 if stream.limit() > 0 && !buffer.is_empty() => Err(cut_short()),
            length => Ok(length),
        }
    }
}

fn cut_short() -> io::Error {
    io::Error::new(io::ErrorKind::UnexpectedEof, "it is cut short")
}

struct Tar {
    /// None once it has failed or ended.
    input: Option<Input>,
    padding: u64,
    /// Whether the last header was damaged, so that blocks are being tried until one is a header.
    lost: bool,
}

/// What stands where a header should.
enum Header {
    File {
        name: String,
        size: u64,
    },
    /// A folder or a link, or the zeros between joined archives.
    Other {
        size: u64,
    },
    Damaged,
    End,
}

fn read_header(reader: &mut dyn Read) -> io::Result<Header> {
    let mut block = Vec::new();
    reader.take(BLOCK).read_to_end(&mut block)?;
    // GNU's label for a volume has no size, which the library takes for damage.
    if block.iter().all(|&byte| byte == 0) || is_header(&block) && block[156] == b'V' {
        return Ok(if block.is_empty() { Header::End } else { Header::Other { size: 0 } });
    }
    // The library reads just this one header, which leaves `reader` at the member's first byte.
    let mut archive = tar::Archive::new(block.chain(reader.take(HEADER_BYTES)));
    Ok(match archive.entries()?.next() {
        Some(Ok(entry)) if entry.header().entry_type().is_file() => {
            let name = String::from_utf8_lossy(&entry.path_bytes()).trim_start_matches("./").to_owned();
            Header::File { name, size: entry.size() }
        }
        Some(Ok(entry)) if !entry.header().entry_type().is_gnu_sparse() => {
            Header::Other { size: entry.size() }
        }
        _ => Header::Damaged,
    })
}

impl Input {
    /// Passes what is left of the last member and its padding, and reads a header.
    fn header(&mut self, padding: u64) -> io::Result<Header> {
        match self {
            Input::Seekable(blob) if blob.position > blob.size => Err(cut_short()),
            Input::Seekable(blob) => {
                blob.position += padding;
                read_header(blob)
            }
            Input::Streamed(shared) => {
                io::copy(shared, &mut io::sink())?;
                let mut stream = lock(&shared.0);
                io::copy(&mut stream.get_mut().take(padding), &mut io::sink())?;
                read_header(stream.get_mut())
            }
        }
    }

    fn data(&mut self, size: u64) -> Data {
        match self {
            Input::Seekable(blob) => {
                let data = blob.slice(blob.position, size);
                blob.position = blob.position.saturating_add(size);
                Data::Stored(data)
            }
            Input::Streamed(shared) => {
                lock(&shared.0).set_limit(size);
                let mut content = Content::Stream(Box::new(shared.clone()));
                match content.peek(if size <= COPIED_BYTES { size as usize } else { 0 }) {
                    all if all.len() as u64 == size => Data::Stored(Blob::of_bytes(all)),
                    _ => Data::Streamed(content.into_stream()),
                }
            }
        }
    }
}

impl Iterator for Tar {
    type Item = io::Result<Member>;

    fn next(&mut self) -> Option<io::Result<Member>> {
        loop {
            let input = self.input.as_mut()?;
            let (name, size) = match input.header(std::mem::take(&mut self.padding)) {
                Ok(Header::File { name, size }) => (Some(name), size),
                Ok(Header::Other { size }) => (None, size),
                Ok(Header::Damaged) if self.lost => continue,
                Ok(Header::Damaged) => {
                    self.lost = true;
                    return Some(Err(io::Error::other("a member's header is damaged")));
                }
                ending => {
                    self.input = None;
                    return ending.err().map(Err);
                }
            };
            self.padding = size.wrapping_neg() % BLOCK;
            let data = input.data(size);
            if let Some(name) = name {
                self.lost = false;
                return Some(Ok(Member { name, size, data }));
            }
        }
    }
}
