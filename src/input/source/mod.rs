//! What workers pull chunks from: a file, a member of a container, or a row group.

mod archive;
pub mod memory;
mod parquet;
mod place;
pub mod sniff;
pub mod surroundings;
mod text;
mod xml;

use std::io;
use std::ops::Range;
use std::sync::Arc;

use self::archive::Archive;
pub use self::place::{Place, Stripe, Surroundings};
use super::account::Cause;
use super::container::zip::{self, Zip};
use super::container::{Content, Magic, tar, workbook};
use super::format::parquet::Rows;
use super::format::{self, Layout, senseval};
use super::frame::Buffer;
use super::lineage::Opening;
use crate::Result;

/// Yields pieces in an order that depends only on its bytes. `step` is only ever called under a
/// lock.
pub trait Source: Send {
    fn step(&mut self, buffer: &mut Buffer) -> Result<Step>;
}

/// What a [`Source`] has next.
pub enum Step {
    Piece(Piece),
    /// Something that can be read at the same time as the rest.
    Member(Box<dyn Source>),
    End,
}

/// A source with one step in it.
impl Source for Option<Piece> {
    fn step(&mut self, _: &mut Buffer) -> Result<Step> {
        Ok(self.take().map_or(Step::End, Step::Piece))
    }
}

/// The description of a chunk. Its bytes are in a [`Buffer`].
pub struct Piece {
    pub place: Arc<Place>,
    /// Its number among its source's pieces.
    pub index: u64,
    /// The records before it in its file.
    pub records_before: u64,
    pub file_key: FileKey,
    pub load: Load,
}

/// What tells the posts without ids of one file from those of another.
#[derive(Clone)]
pub enum FileKey {
    /// A text's lineage, which stays the same as it grows.
    Opening(Arc<Opening>),
    /// A hash of the file as it is on disk.
    Bytes,
    /// A hash of what has been read of input that cannot be read twice.
    Hash(u64),
    /// There is no file, so only a post's text and number tell it.
    None,
}

/// What a piece holds.
pub enum Load {
    /// Records in the worker's [`Buffer`].
    Text(Arc<Layout>),
    Rows(Rows),
    /// These rows of a table in memory.
    Memory(Arc<format::memory::Reader>, Range<usize>),
    Instances(Vec<senseval::Instance>),
    /// A fact about the file, its line or 0, and a detail.
    Note(Cause, u64, String),
}

impl Piece {
    /// A piece that only says something about its file.
    pub fn note(place: &Arc<Place>, index: u64, cause: Cause, line: u64, detail: impl ToString) -> Piece {
        let load = Load::Note(cause, line, detail.to_string());
        Piece { place: place.clone(), index, records_before: 0, file_key: FileKey::Bytes, load }
    }
}

/// A source for a file that is not read.
pub fn unread(place: &Arc<Place>, cause: Cause, detail: impl ToString) -> Box<dyn Source> {
    Box::new(Some(Piece::note(place, 0, cause, 0, detail)))
}

/// Starts to read a file or member. It fails only if the job cannot go on, as when a table lacks a named column.
pub fn open(content: Content, mut place: Place) -> Result<Box<dyn Source>> {
    let unpacked = place.decompress(content);
    let place = Arc::new(place);
    let archive = |members| Ok(Box::new(Archive::new(members, place.clone())) as Box<dyn Source>);
    let opened = unpacked.and_then(|(magic, content)| {
        Ok(match magic {
            Magic::Tar => archive(tar::members(content)),
            Magic::Zip => {
                let blob = content.into_blob()?;
                match zip::open(blob.clone())? {
                    Zip::Archive(members) => archive(members),
                    Zip::Workbook(parts) => archive(workbook::sheets(blob, parts, &place.origin)?),
                    Zip::Document(description) => Ok(unread(&place, place.foreign(), description)),
                }
            }
            Magic::Parquet => parquet::open(content.into_blob()?, place.clone()),
            _ => text::open(content, place.clone()),
        })
    });
    opened.unwrap_or_else(|error| Ok(unread(&place, cause_of(&error), error)))
}

/// Why a stream ended early: a limit, or damage.
fn cause_of(error: &io::Error) -> Cause {
    if error.kind() == io::ErrorKind::FileTooLarge { Cause::Refused } else { Cause::Damaged }
}

/// A source that is opened by its first step, under its own lock and no other.
pub fn lazily(open: impl FnOnce() -> Result<Box<dyn Source>> + Send + 'static) -> Box<dyn Source> {
    struct Lazy<F>(Option<F>, Box<dyn Source>);

    impl<F: FnOnce() -> Result<Box<dyn Source>> + Send> Source for Lazy<F> {
        fn step(&mut self, buffer: &mut Buffer) -> Result<Step> {
            if let Some(open) = self.0.take() {
                self.1 = open()?;
            }
            self.1.step(buffer)
        }
    }

    Box::new(Lazy(Some(open), Box::new(None)))
}
