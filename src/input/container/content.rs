//! Bytes that can be read from anywhere, or only once and in order.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;

use crate::input::limits;

/// A file up to this size is read in one call, instead of one for each look at its start.
const SMALL_FILE_BYTES: u64 = 1 << 16;

/// Bytes that can be read only once.
pub type Stream = Box<dyn Read + Send>;

/// The bytes of a file or member.
pub enum Content {
    Blob(Blob),
    Stream(Stream),
}

#[derive(Clone)]
enum Backing {
    /// With the job's count of bytes read.
    Disk(Arc<File>, Arc<AtomicU64>),
    Memory(Bytes),
}

/// A cursor over part of a file or of memory. Its clones read independently, on any thread.
#[derive(Clone)]
pub struct Blob {
    backing: Backing,
    start: u64,
    pub size: u64,
    pub position: u64,
}

impl Blob {
    pub fn of_file(file: File, size: u64, progress: Arc<AtomicU64>) -> io::Result<Blob> {
        let mut blob = Blob { backing: Backing::Disk(Arc::new(file), progress), start: 0, size, position: 0 };
        if size <= SMALL_FILE_BYTES {
            let mut bytes = vec![0; size as usize];
            blob.read_exact(&mut bytes)?;
            blob = Blob::of_bytes(bytes.into());
        }
        Ok(blob)
    }

    pub fn of_bytes(bytes: Bytes) -> Blob {
        Blob { size: bytes.len() as u64, backing: Backing::Memory(bytes), start: 0, position: 0 }
    }

    pub fn bytes_in_memory(&self) -> u64 {
        if matches!(self.backing, Backing::Memory(_)) { self.size } else { 0 }
    }

    /// Up to `size` bytes from `start` on.
    pub fn slice(&self, start: u64, size: u64) -> Blob {
        let start = start.min(self.size);
        let size = size.min(self.size - start);
        Blob { backing: self.backing.clone(), start: self.start + start, size, position: 0 }
    }
}

impl Read for Blob {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.size.saturating_sub(self.position).min(buffer.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        let (buffer, at) = (&mut buffer[..wanted], self.start + self.position);
        match &self.backing {
            Backing::Memory(bytes) => buffer.copy_from_slice(&bytes[at as usize..][..wanted]),
            Backing::Disk(file, progress) => {
                file.read_exact_at(buffer, at)?;
                progress.fetch_add(wanted as u64, Ordering::Relaxed);
            }
        }
        self.position += wanted as u64;
        Ok(wanted)
    }
}

impl Seek for Blob {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.size.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

impl Content {
    pub fn into_stream(self) -> Stream {
        match self {
            Content::Blob(blob) => Box::new(blob),
            Content::Stream(stream) => stream,
        }
    }

    /// The bytes for reading in any order, which for a stream means holding them all.
    pub fn into_blob(self) -> io::Result<Blob> {
        let stream = match self {
            Content::Blob(blob) => return Ok(blob),
            Content::Stream(stream) => stream,
        };
        let mut bytes = Vec::new();
        if stream.take(limits::HELD_BYTES + 1).read_to_end(&mut bytes)? as u64 > limits::HELD_BYTES {
            let cause = "a zip or Parquet file that is compressed or piped is over the limit of 512 MiB; unpack it first";
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
        }
        Ok(Blob::of_bytes(bytes.into()))
    }

    /// Up to `length` bytes from the start, without consuming them. If an error cuts them short, a
    /// later read returns that error after them.
    pub fn peek(&mut self, length: usize) -> Bytes {
        match self {
            Content::Blob(blob) => {
                let mut head = vec![0; blob.size.min(length as u64) as usize];
                if blob.clone().read_exact(&mut head).is_err() {
                    head.clear();
                }
                head.into()
            }
            Content::Stream(stream) => {
                let mut head = Vec::new();
                let outcome = stream.take(length as u64).read_to_end(&mut head);
                let (head, rest) = (Bytes::from(head), std::mem::replace(stream, Box::new(io::empty())));
                let rest: Stream =
                    if let Err(error) = outcome { Box::new(Failure(Some(error))) } else { rest };
                *stream = Box::new(Cursor::new(head.clone()).chain(rest));
                head
            }
        }
    }
}

/// An error, put off until the bytes before it are read.
struct Failure(Option<io::Error>);

impl Read for Failure {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(self.0.take().unwrap_or_else(|| io::ErrorKind::InvalidData.into()))
    }
}

/// A reader that tells `observe` how many bytes pass, and fails if that does.
pub struct Metered<R, F>(pub R, pub F);

impl<R: Read, F: FnMut(u64) -> io::Result<()>> Read for Metered<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        (self.1)(length as u64)?;
        Ok(length)
    }
}
