//! The vectors of passages that were encoded before, in this call or in an earlier one.
//!
//! The file is a header that names the model, and then records of one size, in order of their keys:
//! the passage's key, its post's key, the vectors, and a CRC-32 of the three. It only saves time, so a
//! damaged record, or a file of another model, is passed over. Vectors stay on disk until they are asked for.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::RwLock;

use serde::{Deserialize, Serialize};

use super::{ModelId, Vectors};
use crate::Result;
use crate::error::Doing;

/// A file's first line. Its number rises whenever a passage's vectors would come out differently.
const MAGIC: &str = "senseflow vectors 1";

const KEEPING: &str = "keep the encoder's vectors (see --temp-dir) in";

/// One passage's vectors, with what they are found by.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredVectors {
    /// The passage's key.
    pub key: u64,
    /// The key of the text that it is from. The vectors go when no live post has that text.
    pub post_key: u64,
    /// The vectors.
    pub vectors: Vectors,
}

/// The vectors that one process knows. Its threads share it.
#[derive(Debug)]
pub struct VectorStore {
    header: String,
    record_bytes: usize,
    /// The file of an earlier call.
    saved: Option<File>,
    /// A temporary file with the records that were added since, and its folder.
    added: Option<(File, PathBuf)>,
    index: RwLock<Index>,
}

#[derive(Debug, Default)]
struct Index {
    places: BTreeMap<u64, Place>,
    /// The length of the temporary file, and the records in it that are no longer used.
    end: u64,
    free: Vec<u64>,
    /// The keys that were added since they were last taken, or since the last sweep.
    new: Vec<u64>,
    /// Whether the file that was last read or written holds just these records.
    is_saved: bool,
}

#[derive(Clone, Copy, Debug)]
struct Place {
    post_key: u64,
    is_added: bool,
    offset: u64,
}

impl VectorStore {
    /// The name of its file in a folder of results or a state.
    pub const FILE: &str = "vectors.bin";

    /// A store for a model whose vectors have this `width`, with what the file in `folder` has, if there is one.
    /// It takes no more vectors until it is [`VectorStore::growing_in`] some folder.
    pub fn open(folder: Option<&Path>, model: &ModelId, width: usize) -> VectorStore {
        let header = format!("{MAGIC}\n{}\n", model.fingerprint);
        let record_bytes = 16 + 2 * width + 4;
        let saved = folder.and_then(|folder| File::open(folder.join(Self::FILE)).ok());
        let mut index = Index::default();
        if let Some(file) = &saved {
            let (mut reader, mut start) = (BufReader::with_capacity(1 << 18, file), vec![0; header.len()]);
            if reader.read_exact(&mut start).is_ok() && start == header.as_bytes() {
                let (mut record, mut offset) = (vec![0; record_bytes], header.len() as u64);
                while reader.read_exact(&mut record).is_ok() {
                    if let Some(StoredVectors { key, post_key, .. }) = decode(&record) {
                        index.places.insert(key, Place { post_key, is_added: false, offset });
                    }
                    offset += record_bytes as u64;
                }
                let whole = header.len() + index.places.len() * record_bytes;
                index.is_saved = file.metadata().is_ok_and(|metadata| metadata.len() == whole as u64);
            }
        }
        VectorStore { header, record_bytes, saved, added: None, index: RwLock::new(index) }
    }

    /// The same store, which keeps new vectors in a temporary file in `folder`.
    pub fn growing_in(self, folder: &Path) -> Result<VectorStore> {
        let file = tempfile::tempfile_in(folder).doing(KEEPING, folder)?;
        Ok(VectorStore { added: Some((file, folder.to_owned())), ..self })
    }

    /// The vectors of the passage with this key.
    pub fn get(&self, key: u64) -> Option<Vectors> {
        let index = self.index.read().expect("no thread panics with the index");
        let record = self.read(*index.places.get(&key)?).ok()?;
        decode(&record).map(|stored| stored.vectors)
    }

    /// Adds a passage's vectors, unless it has them.
    pub fn add(&self, stored: &StoredVectors) -> Result<()> {
        let Some((file, folder)) = &self.added else { return Ok(()) };
        let mut index = self.index.write().expect("no thread panics with the index");
        if index.places.contains_key(&stored.key) {
            return Ok(());
        }
        let offset = index.free.pop().unwrap_or(index.end);
        file.write_all_at(&encode(stored), offset).doing(KEEPING, folder)?;
        index.new.push(stored.key);
        index.is_saved = false;
        index.end = index.end.max(offset + self.record_bytes as u64);
        index.places.insert(stored.key, Place { post_key: stored.post_key, is_added: true, offset });
        Ok(())
    }

    /// Up to this many of the vectors that were added since the last call.
    pub fn take_new(&self, most: usize) -> Vec<StoredVectors> {
        let Index { places, new, .. } = &mut *self.index.write().expect("no thread panics with the index");
        let taken = new.drain(new.len().saturating_sub(most)..);
        taken.filter_map(|key| decode(&self.read(*places.get(&key)?).ok()?)).collect()
    }

    /// The keys of the posts that it has vectors of.
    pub fn post_keys(&self) -> HashSet<u64> {
        let index = self.index.read().expect("no thread panics with the index");
        index.places.values().map(|place| place.post_key).collect()
    }

    /// Whether it differs from the file that it last read or wrote.
    pub fn has_changed(&self) -> bool {
        !self.index.read().expect("no thread panics with the index").is_saved
    }

    /// Forgets the vectors of every post whose key is not live.
    pub fn retain(&self, is_live: impl Fn(u64) -> bool) {
        let index = &mut *self.index.write().expect("no thread panics with the index");
        for (_, place) in index.places.extract_if(.., |_, place| !is_live(place.post_key)) {
            index.is_saved = false;
            if place.is_added {
                index.free.push(place.offset);
            }
        }
        index.new.clear();
    }

    /// Writes the file that [`VectorStore::open`] reads.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(self.header.as_bytes())?;
        let mut index = self.index.write().expect("no thread panics with the index");
        index.places.values().try_for_each(|&place| out.write_all(&self.read(place)?))?;
        index.is_saved = true;
        Ok(())
    }

    fn read(&self, place: Place) -> io::Result<Vec<u8>> {
        let file =
            if place.is_added { self.added.as_ref().map(|added| &added.0) } else { self.saved.as_ref() };
        let file = file.expect("a place is in a file that is open");
        let mut record = vec![0; self.record_bytes];
        file.read_exact_at(&mut record, place.offset)?;
        Ok(record)
    }
}

fn encode(stored: &StoredVectors) -> Vec<u8> {
    let StoredVectors { key, post_key, vectors } = stored;
    let mut record = [&key.to_le_bytes(), &post_key.to_le_bytes(), bytemuck::cast_slice(&vectors.0)].concat();
    record.extend(crc32fast::hash(&record).to_le_bytes());
    record
}

fn decode(record: &[u8]) -> Option<StoredVectors> {
    let (body, checksum) = record.split_last_chunk()?;
    if crc32fast::hash(body) != u32::from_le_bytes(*checksum) {
        return None;
    }
    let (key, rest) = body.split_first_chunk()?;
    let (post_key, vectors) = rest.split_first_chunk()?;
    Some(StoredVectors {
        key: u64::from_le_bytes(*key),
        post_key: u64::from_le_bytes(*post_key),
        vectors: Vectors(bytemuck::cast_slice(vectors).to_vec()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_store_has_the_whole_records_of_live_posts_and_of_its_own_model() {
        let model =
            |fingerprint: &str| ModelId { name: "m".into(), revision: None, fingerprint: fingerprint.into() };
        let stored =
            |key: u64| StoredVectors { key, post_key: key * 10, vectors: Vectors(vec![key as i8; 6]) };
        let folder = tempfile::tempdir().unwrap();
        let store = VectorStore::open(None, &model("a"), 3).growing_in(folder.path()).unwrap();
        [4, 2, 1, 2].into_iter().for_each(|key| store.add(&stored(key)).unwrap());
        store.retain(|post_key| post_key != 20);
        [5, 3].into_iter().for_each(|key| store.add(&stored(key)).unwrap());
        let mut bytes = Vec::new();
        store.write(&mut bytes).unwrap();

        let known = |bytes: &[u8], fingerprint| {
            std::fs::write(folder.path().join(VectorStore::FILE), bytes).unwrap();
            let store = VectorStore::open(Some(folder.path()), &model(fingerprint), 3);
            (0..7).filter(|&key| store.get(key) == Some(stored(key).vectors)).collect::<Vec<_>>()
        };
        assert_eq!(known(&bytes, "a"), [1, 3, 4, 5]);
        assert!(known(&bytes, "b").is_empty());
        bytes[store.header.len() + 8] ^= 1;
        assert_eq!(known(&bytes[..bytes.len() - 1], "a"), [3, 4]);
    }
}
