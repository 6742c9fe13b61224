//! Shares sources out among a process's workers.
//!
//! A worker takes a file, or a member of a container, for itself while there is one. After that it joins a
//! source that another has open, and the two take turns at its lock, so one large file keeps every core busy.
//! It also joins one while there is no memory for another file's decompressor.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use xxhash_rust::xxh3::Xxh3Default;

use super::listing::{self, Entry};
use super::options::Rules;
use super::source::{Buffer, Company, Origin, Place, Source, Step, Stripe};
use super::{Chunk, ReadOptions, Share, container, sniff};
use crate::Result;
use crate::error::Doing;

/// How many of the tables that the user names are opened before any work, to find a missing column at once.
const TABLES_CHECKED: usize = 64;

/// A source that any worker may step.
struct Shared {
    /// None once it has ended.
    source: Mutex<Option<Box<dyn Source>>>,
    origin: Arc<Origin>,
    /// The memory that its decompressor takes.
    window: u64,
}

impl Shared {
    /// Waits for its turn, and meanwhile does what can be done without the lock.
    fn turn(&self) -> MutexGuard<'_, Option<Box<dyn Source>>> {
        loop {
            match self.source.try_lock() {
                Ok(source) => return source,
                Err(_) if self.origin.help() => {}
                Err(_) => return lock(&self.source),
            }
        }
    }
}

/// The files of a job, shared by a process's workers.
pub struct Inputs {
    rules: Arc<Rules>,
    entries: Vec<Entry>,
    ours: Vec<(usize, Stripe)>,
    window_room: u64,
    total: Option<u64>,
    progress: Arc<AtomicU64>,
    queue: Mutex<Queue>,
}

#[derive(Default)]
struct Queue {
    /// How many of `ours` have been taken.
    taken: usize,
    open: Vec<Arc<Shared>>,
}

/// A worker that panics stops the job, so what it leaves behind a lock does not matter.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Inputs {
    /// Lists and checks the input, and fails on a missing file, a wrong option or a table with no text column.
    pub fn open(paths: &[PathBuf], options: &ReadOptions, share: &Share) -> Result<Inputs> {
        let rules = Arc::new(Rules::new(options)?);
        let entries = listing::list(paths, &share.exclude, &rules)?;
        let named = entries.iter().filter(|entry| entry.company == Company::Alone && entry.size.is_some());
        for (index, entry) in named.enumerate() {
            let place = entry.place(&rules);
            let content = entry.content(&place, Arc::default()).doing("read", &entry.path)?;
            if index < TABLES_CHECKED
                && ["csv", "tsv", "tab", "parquet"].contains(&&*sniff::extension(&entry.name))
            {
                container::open(content, place)?;
            }
        }

        let ours = listing::divide(&entries, share);
        let total = ours.iter().map(|&(at, _)| entries[at].size).sum();
        Ok(Inputs {
            rules,
            entries,
            ours,
            window_room: share.window_room,
            total,
            progress: Arc::default(),
            queue: Mutex::default(),
        })
    }

    /// Makes a lone reader go INPUT by INPUT, and through a folder by name, instead of largest file first.
    pub fn in_order(mut self) -> Inputs {
        self.ours.sort_by_key(|&(at, _)| (self.entries[at].input, at));
        self
    }

    /// One worker's way in. Together the readers yield every chunk of this process's share once.
    pub fn reader(&self) -> Reader<'_> {
        Reader { inputs: self, stack: Vec::new(), buffer: Buffer::default() }
    }

    /// Bytes read so far, and in all if that is known.
    pub fn progress(&self) -> (u64, Option<u64>) {
        (self.progress.load(Ordering::Relaxed).min(self.total.unwrap_or(u64::MAX)), self.total)
    }

    /// Every file's name and size, whichever process reads it: what a cluster must agree on.
    pub fn listing(&self) -> Vec<(String, u64)> {
        self.entries.iter().map(|entry| (entry.name.clone(), entry.size.unwrap_or(0))).collect()
    }

    /// A hash of every file's path, size and time of change; none if the input cannot be read twice.
    pub fn fingerprint(&self) -> Option<u64> {
        let mut hasher = Xxh3Default::new();
        for Entry { path, name, size, changed, .. } in &self.entries {
            hasher.update(format!("{path:?} {name:?} {} {changed}\n", (*size)?).as_bytes());
        }
        Some(hasher.digest())
    }

    /// A file that nobody has, or else the open source with the fewest workers.
    fn find_work(&self) -> Option<Arc<Shared>> {
        let mut queue = lock(&self.queue);
        let in_use: u64 = queue.open.iter().map(|source| source.window).sum();
        let next = self.ours.get(queue.taken).map(|&(at, stripe)| (at, stripe, self.entries[at].window()));
        let Some((at, stripe, window)) =
            next.filter(|next| in_use == 0 || in_use + next.2 <= self.window_room)
        else {
            return queue.open.iter().min_by_key(|source| Arc::strong_count(source)).cloned();
        };
        queue.taken += 1;
        let (entry, progress) = (self.entries[at].clone(), self.progress.clone());
        let place = Place { stripe, ..entry.place(&self.rules) };
        Some(queue.publish(
            place.origin.clone(),
            window,
            container::lazily(move || entry.open(place, progress)),
        ))
    }
}

impl Queue {
    fn publish(&mut self, origin: Arc<Origin>, window: u64, source: Box<dyn Source>) -> Arc<Shared> {
        let shared = Arc::new(Shared { source: Mutex::new(Some(source)), origin, window });
        self.open.push(shared.clone());
        shared
    }
}

/// One worker's cursor over [`Inputs`].
pub struct Reader<'a> {
    inputs: &'a Inputs,
    /// The source being read, after the containers around it.
    stack: Vec<Arc<Shared>>,
    buffer: Buffer,
}

impl Reader<'_> {
    /// The next piece of input, or none at the end.
    pub fn next_chunk(&mut self) -> Result<Option<Chunk<'_>>> {
        Self::advance(self.inputs, &mut self.stack, &mut self.buffer)
    }

    /// As [`Reader::next_chunk`], into the caller's buffer, so that threads can share one reader and its order.
    pub fn next_chunk_into<'b>(&mut self, buffer: &'b mut Buffer) -> Result<Option<Chunk<'b>>> {
        Self::advance(self.inputs, &mut self.stack, buffer)
    }

    fn advance<'b>(
        inputs: &Inputs,
        stack: &mut Vec<Arc<Shared>>,
        buffer: &'b mut Buffer,
    ) -> Result<Option<Chunk<'b>>> {
        while let Some(shared) = stack.pop().or_else(|| inputs.find_work()) {
            let mut source = shared.turn();
            match source.as_mut().map_or(Ok(Step::End), |source| source.step(buffer))? {
                Step::Piece(piece) => {
                    stack.push(shared.clone());
                    if piece.place.stripe.owns(piece.index) {
                        return Ok(Some(Chunk { piece, buffer }));
                    }
                }
                // It is published before its container can end, so no worker leaves while there is work.
                Step::Member(member) => stack
                    .extend([shared.clone(), lock(&inputs.queue).publish(shared.origin.clone(), 0, member)]),
                Step::End => {
                    *source = None;
                    lock(&inputs.queue).open.retain(|open| !Arc::ptr_eq(open, &shared));
                }
            }
        }
        Ok(None)
    }
}
