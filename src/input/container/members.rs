//! What tar and zip have in common: members that workers read side by side, never unpacked to disk.

use std::collections::VecDeque;
use std::io::{self, BufReader, Read};
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Blob, Content, Stream, cause_of, guarded};
use crate::Result;
use crate::input::account::Cause;
use crate::input::format::personal::LongTexts;
use crate::input::source::{Buffer, Piece, Place, Source, Step, Stripe, unread};

/// How far a container is looked into before its first member is read, to learn what it holds.
const AHEAD_MEMBERS: usize = 100_000;
const AHEAD_BYTES: u64 = 16 << 20;

/// A file inside a container.
pub struct Member {
    pub name: String,
    pub size: u64,
    pub data: Data,
}

/// Where a member's bytes are.
pub enum Data {
    /// As they are, or compressed in a format that names itself.
    Stored(Blob),
    /// Raw deflate, with the checksum of the result. Windows gives large files the `wide` kind, Deflate64.
    Deflated {
        packed: Blob,
        wide: bool,
        checksum: u32,
    },
    /// In the container's own stream, which cannot go on until they are read.
    Lent(Stream),
    Unreadable(&'static str),
}

/// A container's members in order. After an error it goes on with the next one that it can find.
pub type Members = Box<dyn Iterator<Item = io::Result<Member>> + Send>;

impl Data {
    /// The bytes, if they can be read without using them up.
    fn content(&self, place: &Place) -> Option<Content> {
        match self {
            Data::Stored(blob) => Some(Content::Blob(blob.clone())),
            Data::Deflated { packed, wide, checksum } => {
                let packed = BufReader::with_capacity(packed.size.clamp(1, 1 << 16) as usize, packed.clone());
                let unpacked: Stream = match wide {
                    true => Box::new(deflate64::Deflate64Decoder::with_buffer(packed)),
                    false => Box::new(flate2::bufread::DeflateDecoder::new(packed)),
                };
                Some(Content::Stream(guarded(
                    Box::new(Checked(flate2::CrcReader::new(unpacked), *checksum)),
                    place,
                )))
            }
            Data::Lent(_) | Data::Unreadable(_) => None,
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

/// Hands out a container's members as sources of their own.
pub struct Container {
    members: Members,
    ahead: VecDeque<io::Result<Member>>,
    place: Arc<Place>,
    /// The place that members' places are made from.
    inside: Place,
    count: u64,
    /// The member that has the container's stream.
    borrower: Option<Box<dyn Source>>,
}

impl Container {
    pub fn new(mut members: Members, place: Arc<Place>) -> Container {
        let (mut ahead, mut held) = (VecDeque::new(), 0);
        while ahead.len() < AHEAD_MEMBERS
            && held < AHEAD_BYTES
            && let Some(member) = members.next()
        {
            held += match &member {
                Ok(Member { data: Data::Lent(_), .. }) => AHEAD_BYTES,
                Ok(Member { data: Data::Stored(blob), .. }) => blob.bytes_in_memory(),
                _ => 0,
            };
            ahead.push_back(member);
        }
        let mut inside = Place { layers: place.layers + 1, ..(*place).clone() };
        let seen = || ahead.iter().flatten().filter(|member| !super::is_hidden(&member.name));
        let opened = |member: &Member| {
            Some((member.data.content(&inside)?, Place { name: member.name.clone(), ..inside.clone() }))
        };
        let company = super::company(
            seen().map(|member| &*member.name),
            seen().take(super::SAMPLED).filter_map(opened),
        );
        let notes = seen().filter(|member| LongTexts::is_file(&member.name)).filter_map(opened);
        let long_texts = LongTexts::read(notes.map(|(content, _)| content.into_stream()));
        (inside.company, inside.long_texts) = (company, Some(Arc::new(long_texts)));
        Container { members, ahead, place, inside, count: 0, borrower: None }
    }

    fn place_of(&self, name: &str, stripe: Stripe) -> Place {
        Place {
            name: format!("{}/{name}", self.place.name),
            label: format!("{}/{name}", self.place.label),
            key: self.place.key_of(!self.count),
            inner: xxh3_64_with_seed(name.as_bytes(), self.place.inner),
            stripe,
            ..self.inside.clone()
        }
    }
}

impl Source for Container {
    fn step(&mut self, buffer: &mut Buffer) -> Result<Step> {
        loop {
            match self.borrower.as_mut().map_or(Ok(Step::End), |borrower| borrower.step(buffer))? {
                Step::End => self.borrower = None,
                step => return Ok(step),
            }
            self.count += 1;
            let member = match self.ahead.pop_front().or_else(|| self.members.next()) {
                None => return Ok(Step::End),
                Some(Ok(member)) if super::is_hidden(&member.name) => continue,
                Some(Ok(member)) => member,
                Some(Err(error)) => {
                    return Ok(Step::Piece(Piece::note(&self.place, self.count, cause_of(&error), 0, error)));
                }
            };
            let Some(stripe) = self.place.stripe_of_part(self.count, member.size) else { continue };
            let place = self.place_of(&member.name, stripe);
            match (member.data.content(&place), member.data) {
                (Some(content), _) => {
                    return Ok(Step::Member(super::lazily(move || super::open(content, place))));
                }
                (None, Data::Lent(stream)) => {
                    self.borrower = Some(super::open(Content::Stream(stream), place)?)
                }
                (None, Data::Unreadable(why)) => {
                    self.borrower = Some(unread(&Arc::new(place), Cause::Refused, why))
                }
                (None, _) => {}
            }
        }
    }
}
