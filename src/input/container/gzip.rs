//! Joined gzip members, and the zeros with which tapes and BSD tar pad the last.

use std::io::{self, BufRead, Read};

use flate2::bufread::GzDecoder;

/// None once the last member has ended.
pub struct Decoder<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Decoder<R> {
    pub fn new(packed: R) -> Decoder<R> {
        Decoder(Some(GzDecoder::new(packed)))
    }
}

impl<R: BufRead> Read for Decoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if buffer.is_empty() {
            return Ok(0);
        }
        while let Some(member) = &mut self.0 {
            if let length @ 1.. = member.read(buffer)? {
                return Ok(length);
            }
            let packed = member.get_mut();
            while let zeros @ 1.. = packed.fill_buf()?.iter().take_while(|byte| **byte == 0).count() {
                packed.consume(zeros);
            }
            if packed.fill_buf()?.is_empty() {
                self.0 = None;
            } else {
                self.0 = self.0.take().map(|member| GzDecoder::new(member.into_inner()));
            }
        }
        Ok(0)
    }
}
