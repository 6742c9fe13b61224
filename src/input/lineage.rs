//! How posts without ids are recognised when their file comes again, grown, renamed or compressed.
//!
//! Such a post is identified by its record's number, its text and the *lineage* of its file: an id
//! that all copies and later versions of the file share. That id is a hash of the file's *opening*,
//! its first 32 KiB once unpacked.
//!
//! The opening of a shorter file changes as the file grows. So a state remembers the openings that
//! it has seen, and a text that starts with one of them continues that lineage. For the same
//! reason, a call looks at all its short files before it reads any. `run`, `update` and `watch` all
//! use this module.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// How much of a text names its lineage.
pub const OPENING_BYTES: usize = 32 << 10;
/// Unrelated files may well share an opening shorter than this, such as one greeting.
const DISTINCTIVE_BYTES: usize = 1 << 10;
/// How many openings a state remembers: the latest.
pub const REMEMBERED: usize = 10_000;

/// Some bytes, by their length and hash.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Digest {
    pub length: usize,
    hash: u64,
}

impl Digest {
    pub fn of(bytes: &[u8]) -> Digest {
        Digest { length: bytes.len(), hash: xxh3_64(bytes) }
    }

    /// Whether `bytes` start with the bytes that this is the digest of.
    pub fn opens(self, bytes: &[u8]) -> bool {
        bytes.get(..self.length).is_some_and(|start| Digest::of(start) == self)
    }
}

/// What a file has in common with its copies and its later versions. States store it, as JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Lineage {
    /// The opening that it is recognised by.
    head: Digest,
    /// A hash of that opening's last bytes, which rules most texts out without hashing the whole of it.
    #[serde(default)]
    tail: Option<u32>,
    /// The id that all files of this lineage share.
    pub hash: u64,
    /// How many of the first records are known by their number alone, as those of format 1 are; else 0.
    records: u64,
    /// In format 1, a hash of a member's path inside its container; else 0.
    #[serde(default)]
    member: u64,
}

fn tail_of(bytes: &[u8]) -> u32 {
    xxh3_64(&bytes[bytes.len().saturating_sub(32)..]) as u32
}

impl Lineage {
    /// The lineage that is named after `opening`.
    fn new(opening: &[u8]) -> Lineage {
        let head = Digest::of(opening);
        Lineage { head, tail: Some(tail_of(opening)), hash: head.hash, records: 0, member: 0 }
    }

    /// The `content` of a post's [`Identity`](super::Identity). Files that open alike may go on differently, so it
    /// depends on the text too.
    pub fn content(&self, record: u64, text: &str) -> u64 {
        let hash =
            if record <= self.records { self.hash } else { xxh3_64_with_seed(text.as_bytes(), self.hash) };
        xxh3_64_with_seed(&hash.to_le_bytes(), self.member)
    }

    fn opens(&self, opening: &[u8]) -> bool {
        let Some(start) = opening.get(..self.head.length) else { return false };
        self.tail.is_none_or(|tail| tail == tail_of(start)) && self.head.opens(start)
    }

    /// The same lineage, recognised by `opening` if that is more distinctive than what it had.
    fn grown_to(self, opening: &[u8]) -> Lineage {
        if self.head.length >= DISTINCTIVE_BYTES || opening.len() <= self.head.length {
            return self;
        }
        Lineage { head: Digest::of(opening), tail: Some(tail_of(opening)), ..self }
    }
}

/// The lineages that a state has seen. Clones share them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Known {
    /// Oldest first.
    lineages: Arc<Vec<Lineage>>,
    /// Whether the state began in format 1, which has no such field. That format knew a post by a hash of its whole
    /// file and kept no list of the files, so in such a state every new lineage is named by that hash.
    #[serde(default = "absent_in_format_1")]
    pub began_in_format_1: bool,
}

fn absent_in_format_1() -> bool {
    true
}

impl Known {
    /// The lineage that a text with this opening continues.
    fn find(&self, opening: &[u8]) -> Option<Lineage> {
        // Once a file has grown past a short opening, that opening matches only an exact copy of
        // the early version. Any other file that starts with it is unrelated.
        let is_outgrown = |short: &Lineage| {
            short.head.length < DISTINCTIVE_BYTES.min(opening.len())
                && self
                    .lineages
                    .iter()
                    .any(|other| other.hash == short.hash && other.head.length > short.head.length)
        };
        let ancestors =
            self.lineages.iter().filter(|lineage| lineage.opens(opening) && !is_outgrown(lineage));
        ancestors.max_by_key(|lineage| lineage.head.length).map(|lineage| lineage.grown_to(opening))
    }

    /// Adds the lineages of these texts, as if each had been read by a call of its own, the shortest first.
    pub fn expect(&mut self, mut openings: Vec<Opening>) {
        openings.sort_by(|a, b| (a.bytes.len(), &a.bytes).cmp(&(b.bytes.len(), &b.bytes)));
        for Opening { bytes, .. } in openings.iter().filter(|opening| !opening.bytes.is_empty()) {
            let lineage = self.find(bytes).unwrap_or_else(|| Lineage::new(bytes));
            if !self.lineages.contains(&lineage) {
                Arc::make_mut(&mut self.lineages).push(lineage);
            }
        }
    }

    /// Adds the lineages that are new.
    pub fn remember(&mut self, seen: &BTreeSet<Lineage>) {
        if seen.is_empty() {
            return;
        }
        let mut new = seen.clone();
        for known in self.lineages.iter() {
            new.remove(known);
        }
        if !new.is_empty() {
            let lineages = Arc::make_mut(&mut self.lineages);
            lineages.extend(new);
            lineages.drain(..lineages.len().saturating_sub(REMEMBERED));
        }
    }
}

/// The first bytes of a text. Its lineage is worked out only when a post without an id asks for it.
pub struct Opening {
    bytes: Bytes,
    /// The name for a new lineage, if it is not to be named after `bytes`.
    name: Option<u64>,
    lineage: OnceLock<Lineage>,
}

impl Opening {
    /// The opening of the UTF-8 text that starts with `head`, whose `lineage` may be settled already.
    pub fn new(head: Bytes, lineage: Option<Lineage>) -> Opening {
        let text = head.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&head);
        let text = &text[..text.len().min(OPENING_BYTES)];
        // What closes a short file is not there once the file has grown: a JSON array's bracket, and the space before it.
        let closing =
            text.iter().rev().take_while(|&&byte| byte == b']' || byte.is_ascii_whitespace()).count();
        let bytes = head.slice_ref(&text[..text.len() - closing]);
        let lineage = lineage.map_or(OnceLock::new(), |lineage| lineage.grown_to(&bytes).into());
        Opening { bytes, name: None, lineage }
    }

    /// The opening of a stream of which `head` has arrived. How much that is depends on chance, so a new lineage is
    /// named after the first line alone.
    pub fn of_stream(head: &[u8]) -> Opening {
        let first_line = head.split(|&byte| byte == b'\n').next().unwrap_or_default();
        Opening { name: Some(xxh3_64(first_line)), ..Opening::new(Bytes::copy_from_slice(head), None) }
    }

    /// Its lineage. `format_1` gives the hashes of its file and of its path as a member, which are seldom needed.
    pub fn lineage(&self, known: &Known, format_1: impl FnOnce() -> (u64, u64)) -> &Lineage {
        self.lineage.get_or_init(|| match (known.find(&self.bytes), self.name) {
            (Some(lineage), _) => lineage,
            (None, Some(hash)) => Lineage { hash, ..Lineage::new(&self.bytes) },
            (None, None) if known.began_in_format_1 => {
                let (hash, member) = format_1();
                Lineage { hash, member, records: u64::MAX, ..Lineage::new(&self.bytes) }
            }
            (None, None) => Lineage::new(&self.bytes),
        })
    }

    /// Its lineage, if a post has needed it.
    pub fn settled(&self) -> Option<Lineage> {
        self.lineage.get().copied()
    }
}
