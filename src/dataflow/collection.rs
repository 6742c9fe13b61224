//! Differential collections with one large value for each key, such as a target's graph.
//!
//! When a value changes, the old one is retracted and the new one inserted. Differential has to sort
//! and compare records, which for megabytes of distances would cost more than the work itself, so a
//! record carries the epoch in which its value was made, and is compared by that alone.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use differential_dataflow::{AsCollection, VecCollection};

use super::operator::{Input, Operator, Output};

/// A collection with at most one value for each key.
pub type Collection<'s, K, V> = VecCollection<'s, u64, (K, Version<V>)>;

type Update<K, V> = ((K, Version<V>), u64, isize);

/// A shared, immutable value, told from the other values of its key by the epoch that made it.
pub struct Version<V> {
    epoch: u64,
    /// The value.
    pub value: Arc<V>,
}

impl<V> Clone for Version<V> {
    fn clone(&self) -> Self {
        Version { epoch: self.epoch, value: self.value.clone() }
    }
}

impl<V> Deref for Version<V> {
    type Target = V;

    fn deref(&self) -> &V {
        &self.value
    }
}

impl<V> fmt::Debug for Version<V> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "the version of epoch {}", self.epoch)
    }
}

impl<V> Ord for Version<V> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.epoch.cmp(&other.epoch)
    }
}

impl<V> PartialOrd for Version<V> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<V> PartialEq for Version<V> {
    fn eq(&self, other: &Self) -> bool {
        self.epoch == other.epoch
    }
}

impl<V> Eq for Version<V> {}

/// An operator's output collection, with its current values.
pub struct Writer<K: 'static, V: 'static> {
    output: Output<Update<K, V>>,
    current: BTreeMap<K, Version<V>>,
}

impl<K: Ord + Copy, V> Writer<K, V> {
    /// The current value of a key.
    pub fn get(&self, key: K) -> Option<&Arc<V>> {
        Some(&self.current.get(&key)?.value)
    }

    /// Gives a key a new value, at most once an epoch, and retracts its old one.
    pub fn set(&mut self, key: K, value: impl Into<Arc<V>>) {
        self.remove(key);
        let version = Version { epoch: self.output.epoch(), value: value.into() };
        self.output.give(((key, version.clone()), version.epoch, 1));
        self.current.insert(key, version);
    }

    /// Retracts a key's value, and tells whether it had one.
    pub fn remove(&mut self, key: K) -> bool {
        let Some(old) = self.current.remove(&key) else { return false };
        self.output.give(((key, old), self.output.epoch(), -1));
        true
    }

    /// Retracts every value.
    pub fn clear(&mut self) {
        while let Some(&key) = self.current.keys().next() {
            self.remove(key);
        }
    }
}

/// An operator's input collection, with its current values.
pub struct Reader<K, V> {
    input: Input<Update<K, V>>,
    current: BTreeMap<K, Version<V>>,
}

impl<K: Ord + Copy, V> Reader<K, V> {
    /// Applies all of this epoch's updates, and returns the keys that have a new value, in order.
    /// It must be called in every epoch.
    pub async fn update(&mut self) -> Vec<K> {
        let mut changed = Vec::new();
        while let Some(((key, version), _, diff)) = self.input.next().await {
            if diff > 0 {
                self.current.insert(key, version);
                changed.push(key);
            } else if self.current.get(&key) == Some(&version) {
                self.current.remove(&key);
            }
        }
        changed.sort_unstable();
        changed
    }

    /// The current value of a key.
    pub fn get(&self, key: K) -> Option<&Arc<V>> {
        Some(&self.current.get(&key)?.value)
    }
}

impl<'s> Operator<'s> {
    /// Adds an input for a collection.
    pub fn reader<K: 'static, V: 'static>(&mut self, collection: Collection<'s, K, V>) -> Reader<K, V> {
        Reader { input: self.input(collection.inner), current: BTreeMap::new() }
    }

    /// Adds an output for a collection.
    pub fn writer<K: 'static, V: 'static>(&mut self) -> (Writer<K, V>, Collection<'s, K, V>) {
        let (output, updates) = self.output();
        (Writer { output, current: BTreeMap::new() }, updates.as_collection())
    }
}
