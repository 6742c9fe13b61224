//! Values kept for later: in memory while the limit allows, and then in a temporary file.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::unix::fs::FileExt;
use std::sync::{Arc, Weak};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::memory::{Lease, Memory};
use crate::Result;

/// One worker's place for bulk values that must wait.
pub struct Stash {
    memory: Arc<Memory>,
    /// The file goes with the last value in it, and the next value starts another.
    file: Weak<File>,
}

/// A value that a [`Stash`] took. Any thread can fetch it.
pub struct Stashed<T>(Location<T>);

enum Location<T> {
    Memory { value: Arc<T>, length: usize, _lease: Lease },
    Disk { file: Arc<File>, memory: Arc<Memory>, offset: u64, length: usize },
}

impl Stash {
    /// An empty stash.
    pub fn new(memory: &Arc<Memory>) -> Stash {
        Stash { memory: memory.clone(), file: Weak::new() }
    }

    /// Keeps `value`.
    pub fn keep<T: Serialize>(&mut self, value: T) -> Result<Stashed<T>> {
        let length = bincode::serialized_size(&value).expect("plain data") as usize;
        // Columns that grew by doubling hold about half as much again as they use.
        if let Some(lease) = self.memory.lease_for_stash(length + length / 2) {
            return Ok(Stashed(Location::Memory { value: Arc::new(value), length, _lease: lease }));
        }
        let file = self.memory.temporary_file(&mut self.file)?;
        let offset = self.memory.explain((&*file).stream_position())?;
        self.memory.explain((&*file).write_all(&bincode::serialize(&value).expect("plain data")))?;
        Ok(Stashed(Location::Disk { file, memory: self.memory.clone(), offset, length }))
    }
}

impl<T: DeserializeOwned> Stashed<T> {
    /// The size of the value as it is serialised.
    pub fn bytes(&self) -> usize {
        let (Location::Memory { length, .. } | Location::Disk { length, .. }) = self.0;
        length
    }

    /// The value, for its last use.
    pub fn into_value(self) -> Result<T>
    where
        T: Clone,
    {
        let value = self.fetch()?;
        drop(self);
        Ok(Arc::unwrap_or_clone(value))
    }

    /// The value.
    pub fn fetch(&self) -> Result<Arc<T>> {
        match &self.0 {
            Location::Memory { value, .. } => Ok(value.clone()),
            Location::Disk { file, memory, offset, length } => {
                let mut bytes = vec![0; *length];
                let read = file.read_exact_at(&mut bytes, *offset);
                let value = read.and_then(|()| bincode::deserialize(&bytes).map_err(io::Error::other));
                memory.explain(value.map(Arc::new))
            }
        }
    }
}
