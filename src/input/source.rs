//! What workers pull chunks from: a file, a member of a container, or a row group.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use xxhash_rust::xxh3::{Xxh3Default, xxh3_64, xxh3_64_with_seed};

use super::account::Cause;
use super::container::Blocks;
use super::format::{Layout, parquet, personal, senseval};
use super::frame::Span;
use super::options::Rules;
use super::schedule::lock;
use crate::Result;

/// Yields pieces in an order that depends on nothing but its bytes. It is only ever stepped under a lock.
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

/// A worker's room for one chunk of text.
#[derive(Default)]
pub struct Buffer {
    /// `spans` says which part is in use. Text does not clear it, so it is zeroed only once.
    pub(super) bytes: Vec<u8>,
    pub(super) spans: Vec<Span>,
}

/// A chunk, but for its bytes.
pub struct Piece {
    pub place: Arc<Place>,
    /// Its number among its source's pieces.
    pub index: u64,
    /// The records before it in its file.
    pub records_before: u64,
    /// For input that cannot be read twice, a hash of all of it up to this piece's end.
    pub running_hash: Option<u64>,
    pub load: Load,
}

/// What a piece holds.
pub enum Load {
    /// Records in the worker's [`Buffer`].
    Text(Arc<Layout>),
    Rows(parquet::Rows),
    Instances(Vec<senseval::Instance>),
    /// A fact about the file, its line or 0, and a detail.
    Note(Cause, u64, String),
}

/// A file of the listing, or a pipe.
#[derive(Default)]
pub struct Origin {
    /// None for a pipe.
    pub path: Option<PathBuf>,
    /// For a pipe, the bytes that have come so far.
    pub size: AtomicU64,
    pub unpacked: AtomicU64,
    pub hash: OnceLock<std::io::Result<u64>>,
    /// The bzip2 streams in it that are being read.
    pub bzip2: Mutex<Vec<Weak<Blocks>>>,
}

impl Origin {
    /// Decompresses a little of it ahead of its reader. False if there is nothing to do.
    pub fn help(&self) -> bool {
        let streams: Vec<_> = lock(&self.bzip2).iter().filter_map(Weak::upgrade).collect();
        streams.iter().any(|blocks| blocks.decode_ahead())
    }

    /// A hash of the file as it is on disk. Only posts without ids need it, so it is computed on demand.
    pub fn content_hash(&self) -> &std::io::Result<u64> {
        self.hash.get_or_init(|| {
            let Some(path) = &self.path else { return Ok(0) };
            let mut reader = BufReader::with_capacity(1 << 16, File::open(path)?);
            let mut hasher = Xxh3Default::new();
            while let bytes @ [_, ..] = reader.fill_buf()? {
                hasher.update(bytes);
                let length = bytes.len();
                reader.consume(length);
            }
            Ok(hasher.digest())
        })
    }
}

/// This process takes one in every `count` of a file's chunks or members.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stripe {
    pub index: u64,
    pub count: u64,
}

impl Stripe {
    pub const WHOLE: Stripe = Stripe { index: 0, count: 1 };

    pub fn owns(self, ordinal: u64) -> bool {
        ordinal % self.count == self.index
    }
}

/// Among which other files one was found, which decides what is expected of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Company {
    /// The user named it, so it must hold posts.
    Alone,
    /// In a folder or container of plain text.
    Prose,
    /// In a folder or container of structured posts, where plain text is documentation.
    Structured,
}

/// Where a source is.
#[derive(Clone)]
pub struct Place {
    pub rules: Arc<Rules>,
    pub origin: Arc<Origin>,
    /// Its name relative to its INPUT, for posts without ids.
    pub name: String,
    /// Its path, for messages.
    pub label: String,
    /// Tells it from every other source of the job.
    pub key: u64,
    /// A hash of its path inside its file.
    pub inner: u64,
    pub layers: u32,
    pub stripe: Stripe,
    pub company: Company,
    /// Those of the container that it is in.
    pub long_texts: Option<Arc<personal::LongTexts>>,
}

impl Place {
    /// A file that stands alone and is read whole.
    pub fn new(rules: Arc<Rules>, origin: Origin, name: &str, label: String) -> Place {
        let (origin, key) = (Arc::new(origin), xxh3_64(name.as_bytes()));
        let (stripe, company) = (Stripe::WHOLE, Company::Alone);
        Place {
            rules,
            origin,
            name: name.to_owned(),
            label,
            key,
            inner: 0,
            layers: 0,
            stripe,
            company,
            long_texts: None,
        }
    }

    /// This process's stripe of the `ordinal`th member or row group, if it has one. Small ones are not divided.
    pub fn stripe_of_part(&self, ordinal: u64, size: u64) -> Option<Stripe> {
        let is_large = size >= self.origin.size.load(Ordering::Relaxed) / (8 * self.stripe.count);
        if is_large { Some(self.stripe) } else { self.stripe.owns(ordinal).then_some(Stripe::WHOLE) }
    }

    /// A key for the `index`th thing in this place.
    pub fn key_of(&self, index: u64) -> u64 {
        xxh3_64_with_seed(&index.to_le_bytes(), self.key)
    }
}

impl Piece {
    /// A piece that only says something about its file.
    pub fn note(place: &Arc<Place>, index: u64, cause: Cause, line: u64, detail: impl ToString) -> Piece {
        let load = Load::Note(cause, line, detail.to_string());
        Piece { place: place.clone(), index, records_before: 0, running_hash: None, load }
    }
}

/// A source for a file that is not read.
pub fn unread(place: &Arc<Place>, cause: Cause, detail: impl ToString) -> Box<dyn Source> {
    Box::new(Some(Piece::note(place, 0, cause, 0, detail)))
}
