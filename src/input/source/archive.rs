//! A tar file, zip file or workbook, whose members workers read side by side and never unpack to disk.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Piece, Place, Source, Step, Stripe, cause_of, surroundings, unread};
use crate::input::account::Cause;
use crate::input::container::{Content, Data, Member, Members, is_hidden, stale_rows};
use crate::input::format::personal::LongTexts;
use crate::input::frame::Buffer;
use crate::{Error, Result};

/// How far a container is looked into before its first member is read, to learn what it holds.
const AHEAD_MEMBERS: usize = 100_000;
const AHEAD_BYTES: u64 = 16 << 20;

/// Hands out a container's members as sources of their own.
pub struct Archive {
    members: Members,
    ahead: VecDeque<io::Result<Member>>,
    place: Arc<Place>,
    /// The template for each member's [`Place`].
    inside: Place,
    count: u64,
    /// The member that is reading from the container's own stream, and must end before the next is
    /// found.
    borrower: Option<Box<dyn Source>>,
}

impl Archive {
    pub fn new(mut members: Members, place: Arc<Place>) -> Archive {
        let (mut ahead, mut held) = (VecDeque::new(), 0);
        while ahead.len() < AHEAD_MEMBERS
            && held < AHEAD_BYTES
            && let Some(member) = members.next()
        {
            held += match &member {
                Ok(Member { data: Data::Streamed(_), .. }) => AHEAD_BYTES,
                Ok(Member { data: Data::Stored(blob), .. }) => blob.bytes_in_memory(),
                _ => 0,
            };
            ahead.push_back(member);
        }
        let mut inside = Place { layers: place.layers + 1, ..(*place).clone() };
        let seen = || ahead.iter().flatten().filter(|member| !is_hidden(&member.name));
        let opened = |member: &Member| {
            Some((
                member.data.content(&inside.origin)?,
                Place { name: member.name.clone(), ..inside.clone() },
            ))
        };
        let surroundings = surroundings::of(
            seen().map(|member| &*member.name),
            seen().take(surroundings::SAMPLED).filter_map(opened),
        );
        let notes = seen().filter(|member| LongTexts::is_file(&member.name)).filter_map(opened);
        let long_texts = LongTexts::read(notes.map(|(content, _)| content.into_stream()));
        (inside.surroundings, inside.long_texts) = (surroundings, Some(Arc::new(long_texts)));
        Archive { members, ahead, place, inside, count: 0, borrower: None }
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

impl Source for Archive {
    fn step(&mut self, buffer: &mut Buffer) -> Result<Step> {
        loop {
            match self.borrower.as_mut().map_or(Ok(Step::End), |borrower| borrower.step(buffer))? {
                Step::End => self.borrower = None,
                step => return Ok(step),
            }
            self.count += 1;
            let member = match self.ahead.pop_front().or_else(|| self.members.next()) {
                None => return Ok(Step::End),
                Some(Ok(member)) if is_hidden(&member.name) => match stale_rows(&member.name) {
                    Some(why) => {
                        return Err(Error::Failed(format!("cannot read {}: {why}", self.place.label)));
                    }
                    None => continue,
                },
                Some(Ok(member)) => member,
                Some(Err(error)) => {
                    return Ok(Step::Piece(Piece::note(&self.place, self.count, cause_of(&error), 0, error)));
                }
            };
            let Some(stripe) = self.place.stripe_of_part(self.count, member.size) else { continue };
            let place = self.place_of(&member.name, stripe);
            match (member.data.content(&place.origin), member.data) {
                (Some(content), _) => {
                    return Ok(Step::Member(super::lazily(move || super::open(content, place))));
                }
                (None, Data::Streamed(stream)) => {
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
