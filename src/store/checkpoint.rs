//! What the state keeps of each target, so that an update need not work it out again.
//!
//! The values lie end to end in *packs*. A commit writes all evidence anew, so that no word of a
//! deleted post stays behind. Of the labels it writes only the blocks that changed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::time::SystemTime;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Data;
use super::files::MISMATCH;
use crate::Result;
use crate::corpus::spelling::Counts;
use crate::disk::{Syncing, SyncingWriter};
use crate::error::Doing;

/// The labels are gathered into one pack when they lie in more than this many.
const MOST_LABEL_PACKS: usize = 32;

/// Where one value lies.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Extent {
    pack: String,
    offset: u64,
    length: usize,
    checksum: u64,
}

/// One target's part of a commit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredTarget {
    /// A hash of all that decided the evidence but the posts.
    pub evidence_key: u64,
    /// The sample.
    pub sample: Extent,
    /// The counts of the context words, in pieces; none under a method without an ego graph.
    pub word_counts: Vec<Extent>,
    /// The ego graph, under a method that has one.
    pub graph: Option<Extent>,
    /// What the labels add up to.
    pub tally: Extent,
    /// A hash of all that decided the labels but the posts; none if they were not stored.
    pub labels_key: Option<u64>,
    /// The blocks of the labels, in order.
    pub labels: Vec<Extent>,
    /// The counts of its spellings, if the user named it.
    pub spellings: Option<Counts>,
}

/// What one commit has of each target.
#[derive(Clone)]
pub struct Checkpoint {
    data: Data,
    /// The targets, by name.
    pub targets: BTreeMap<String, StoredTarget>,
}

impl Checkpoint {
    pub(super) fn new(data: Data, targets: BTreeMap<String, StoredTarget>) -> Checkpoint {
        Checkpoint { data, targets }
    }

    /// Another commit of the same state.
    #[must_use]
    pub fn with(&self, targets: BTreeMap<String, StoredTarget>) -> Checkpoint {
        Checkpoint::new(self.data.clone(), targets)
    }

    /// Reads a value whose checksum is right.
    pub fn read<T: DeserializeOwned>(&self, extent: &Extent) -> Result<T> {
        self.read_if(extent, |_| true)
    }

    /// Reads a value whose checksum is right, and which `is_consistent`.
    pub fn read_if<T: DeserializeOwned>(&self, extent: &Extent, is_consistent: fn(&T) -> bool) -> Result<T> {
        match bincode::deserialize(&self.bytes(extent)?) {
            Ok(value) if is_consistent(&value) => Ok(value),
            _ => Err(self.data.damaged(&extent.pack, "it does not hold what the state says")),
        }
    }

    /// Checks every pack that is missing or has been touched since `committed`, before any work is done.
    pub(super) fn check_touched(&self, committed: Option<SystemTime>) -> Result<()> {
        let modified = |name: &str| fs::metadata(self.data.path(name)).and_then(|file| file.modified()).ok();
        let mut touched = self.packs();
        touched.retain(|name| modified(name).is_none_or(|time| Some(time) > committed));
        let mut suspects = self.extents().filter(|extent| touched.contains(&extent.pack));
        suspects.try_for_each(|extent| self.bytes(extent).map(drop))
    }

    fn bytes(&self, extent: &Extent) -> Result<Vec<u8>> {
        let (name, path) = (&extent.pack, self.data.path(&extent.pack));
        let file = self.data.present(name, File::open(&path))?;
        if file.metadata().doing("read", &path)?.len() < extent.offset.saturating_add(extent.length as u64) {
            return Err(self.data.damaged(name, "it is cut short"));
        }
        let mut bytes = vec![0; extent.length];
        file.read_exact_at(&mut bytes, extent.offset).doing("read", &path)?;
        if xxh3_64(&bytes) != extent.checksum {
            return Err(self.data.damaged(name, MISMATCH));
        }
        Ok(bytes)
    }

    /// Starts a pack for the next commit.
    pub fn new_pack(&self) -> Result<Pack> {
        let (name, file, ()) = self.data.create("pack", |_| Ok(()))?;
        let path = self.data.path(&name);
        let (syncing, writer) = Syncing::start(file.0).doing("write", &path)?;
        Ok(Pack {
            name,
            writer: BufWriter::with_capacity(1 << 16, writer),
            length: 0,
            file: PackFile { path, syncing },
        })
    }

    fn extents(&self) -> impl Iterator<Item = &Extent> {
        self.targets.values().flat_map(|target| {
            let evidence =
                [&target.sample, &target.tally].into_iter().chain(&target.word_counts).chain(&target.graph);
            evidence.chain(&target.labels)
        })
    }

    /// The names of the packs that it needs, sorted.
    pub(super) fn packs(&self) -> Vec<String> {
        BTreeSet::from_iter(self.extents().map(|extent| &extent.pack)).into_iter().cloned().collect()
    }

    /// Whether the labels lie in many packs, or in packs that are mostly blocks of earlier commits.
    pub fn labels_are_scattered(&self) -> bool {
        let blocks = || self.targets.values().flat_map(|target| &target.labels);
        let packs = BTreeSet::from_iter(blocks().map(|block| &block.pack));
        let size = |name: &&String| fs::metadata(self.data.path(name)).map_or(0, |file| file.len());
        let in_use: usize = blocks().map(|block| block.length).sum();
        packs.len() > MOST_LABEL_PACKS || packs.iter().map(size).sum::<u64>() > 2 * in_use as u64
    }
}

/// A pack that is being written.
pub struct Pack {
    name: String,
    writer: BufWriter<SyncingWriter>,
    length: u64,
    file: PackFile,
}

/// A pack that is complete, and on its way to the disk.
pub struct PackFile {
    path: PathBuf,
    syncing: Syncing,
}

impl Pack {
    /// Adds a value.
    pub fn append(&mut self, value: &impl Serialize) -> Result<Extent> {
        self.append_encoded(&bincode::serialize(value).expect("plain data"))
    }

    /// Adds a value that bincode has encoded.
    pub fn append_encoded(&mut self, bytes: &[u8]) -> Result<Extent> {
        self.writer.write_all(bytes).doing("write", &self.file.path)?;
        let extent = Extent {
            pack: self.name.clone(),
            offset: self.length,
            length: bytes.len(),
            checksum: xxh3_64(bytes),
        };
        self.length += bytes.len() as u64;
        Ok(extent)
    }

    /// Ends the pack.
    pub fn finish(mut self) -> Result<PackFile> {
        self.writer.flush().doing("write", &self.file.path)?;
        Ok(self.file)
    }
}

impl PackFile {
    /// Waits until it is on the disk.
    pub fn sync(self) -> Result<()> {
        self.syncing.finish().doing("write", self.path)
    }
}
