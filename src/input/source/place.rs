//! Where a source is: in which file, among which others, and which part of it is this process's.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::input::account::{Cause, printable};
use crate::input::container::{self, Content, Magic, Origin};
use crate::input::format::personal;
use crate::input::lineage::Known;
use crate::input::options::Rules;
use crate::input::partition::Partition;
use crate::{Error, Result};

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

/// What kind of files a file was found among, which decides what is expected of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Surroundings {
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
    pub surroundings: Surroundings,
    /// The long texts of the Twitter personal archive that it is a member of.
    pub long_texts: Option<Arc<personal::LongTexts>>,
    /// The files with posts without ids that were read before this job.
    pub known: Known,
}

impl Place {
    /// A file that stands alone and is read whole.
    pub fn new(rules: Arc<Rules>, origin: Origin, name: &str, label: String) -> Place {
        let (origin, key) = (Arc::new(origin), xxh3_64(name.as_bytes()));
        let (stripe, surroundings) = (Stripe::WHOLE, Surroundings::Alone);
        Place {
            rules,
            origin,
            name: name.to_owned(),
            label,
            key,
            inner: 0,
            layers: 0,
            stripe,
            surroundings,
            long_texts: None,
            known: Known::default(),
        }
    }

    /// Takes every layer of compression off `content`, which is this place's.
    pub fn decompress(&mut self, content: Content) -> io::Result<(Magic, Content)> {
        container::decompress(content, &self.origin, &mut self.layers)
    }

    /// The columns in the names of the folders around it.
    pub fn partition(&self) -> Partition {
        Partition::of(&self.label)
    }

    /// An error that stops the job for a fault of this file.
    pub fn error(&self, fault: &str) -> Error {
        Error::Failed(printable(&format!("{}: {fault}", self.label)))
    }

    /// A table that lacks a column stops the job if the user named it. Among others, it is skipped and listed.
    pub fn without_column(&self, complaint: &str) -> Result<Cause> {
        if self.surroundings == Surroundings::Alone {
            Err(self.error(complaint))
        } else {
            Ok(Cause::NoColumn)
        }
    }

    /// A file in a format that is not read is rejected if the user named it. Among others, it is skipped and listed.
    pub fn foreign(&self) -> Cause {
        if self.surroundings == Surroundings::Alone { Cause::Refused } else { Cause::Foreign }
    }

    /// This process's stripe of the `ordinal`th member or row group, if it has one. Small ones are not divided.
    pub fn stripe_of_part(&self, ordinal: u64, size: u64) -> Option<Stripe> {
        let is_large = size >= self.origin.size.load(Ordering::Relaxed) / (8 * self.stripe.count);
        if is_large {
            Some(self.stripe)
        } else if self.stripe.owns(ordinal) {
            Some(Stripe::WHOLE)
        } else {
            None
        }
    }

    /// A key for the `index`th thing in this place.
    pub fn key_of(&self, index: u64) -> u64 {
        xxh3_64_with_seed(&index.to_le_bytes(), self.key)
    }
}
