//! An encoder that encodes no passage twice.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::{Encoder, Passage, StoredVectors, VectorStore, Vectors};
use crate::Result;

/// A model, and the vectors that it has given. The threads of a process share it.
pub struct CachedEncoder {
    /// The model.
    pub model: Arc<Encoder>,
    /// The vectors that are known.
    pub store: VectorStore,
    encoded: AtomicU64,
}

impl CachedEncoder {
    /// The passages that are best encoded together: enough to fill the network's tiles.
    pub const BATCH: usize = 512;

    /// The model, with a store of its vectors.
    pub fn new(model: Arc<Encoder>, store: VectorStore) -> CachedEncoder {
        CachedEncoder { model, store, encoded: AtomicU64::new(0) }
    }

    /// Each passage's vectors.
    pub fn vectors(&self, passages: &[Passage]) -> Result<Vec<Vectors>> {
        let (mut known, mut missing) = (BTreeMap::new(), BTreeMap::new());
        for passage in passages {
            if let Some(vectors) = self.store.get(passage.key()) {
                known.insert(passage.key(), vectors);
            } else {
                missing.insert(passage.key(), passage);
            }
        }
        for batch in Vec::from_iter(missing.into_values()).chunks(Self::BATCH) {
            for (passage, embedding) in batch.iter().zip(self.model.embed(batch)?) {
                let vectors = Vectors::from(&embedding);
                let stored = StoredVectors { key: passage.key(), post_key: passage.post_key(), vectors };
                self.store.add(&stored)?;
                known.insert(stored.key, stored.vectors);
            }
            self.encoded.fetch_add(batch.len() as u64, Ordering::Relaxed);
        }
        Ok(passages.iter().map(|passage| known[&passage.key()].clone()).collect())
    }

    /// How many passages have gone through the model.
    pub fn encoded(&self) -> u64 {
        self.encoded.load(Ordering::Relaxed)
    }
}

impl std::fmt::Debug for CachedEncoder {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.model.id().fmt(out)
    }
}
