//! Shares sources out among a process's workers.
//!
//! A worker takes a file, or a member of a container, for itself while there is one. After that it joins a
//! source that another has open, and the two take turns at its lock, so one large file keeps every core busy.
//! It also joins one while there is no memory for another file's decompressor.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use xxhash_rust::xxh3::Xxh3Default;

use super::chunk::Spares;
use super::container::Origin;
use super::format::memory;
use super::lineage::{Known, OPENING_BYTES};
use super::listing::{self, InputFile};
use super::options::Rules;
use super::source::memory::MemorySource;
use super::source::{self, Place, Source, Step, Stripe, Surroundings, sniff};
use super::{Chunk, Positions, ReadOptions, Share, Table};
use crate::Result;
use crate::error::Doing;
use crate::sync::lock;

/// How many of the tables that the user names are opened before any work, to find a missing column at once.
const TABLES_CHECKED: usize = 64;

/// With more short files than this, they are not compared: each is taken to be a single post or
/// page, and not an early version of another file.
const SHORT_FILES_COMPARED: usize = 2000;

/// How many bytes of shared input the processes of a cluster compare: in all, and at least of each file.
const COMPARED_BYTES: u64 = 64 << 20;
const COMPARED_BYTES_A_FILE: u64 = 12 << 10;

/// A source that any worker may read from.
struct SharedSource {
    /// None once it has ended.
    source: Mutex<Option<Box<dyn Source>>>,
    origin: Arc<Origin>,
    /// The memory that its decompressor takes.
    window: u64,
}

impl SharedSource {
    /// Takes the source's lock. While another worker holds it, this one decompresses ahead if it
    /// can.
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
    entries: Vec<InputFile>,
    /// The files that this process reads, as indices into `entries`, each with its stripe.
    ours: Vec<(usize, Stripe)>,
    processes: usize,
    /// The lineages that earlier calls saw. `known` adds those of this call's short files.
    remembered: Known,
    known: OnceLock<Known>,
    window_room: u64,
    total: Option<u64>,
    progress: Arc<AtomicU64>,
    queue: Mutex<Queue>,
}

#[derive(Default)]
struct Queue {
    /// How many of `ours` have been taken.
    taken: usize,
    open: Vec<Arc<SharedSource>>,
}

impl Inputs {
    /// Lists and checks the input, and fails on a missing file, a wrong option or a table with no text column.
    pub fn open(paths: &[PathBuf], options: &ReadOptions, share: &Share) -> Result<Inputs> {
        let rules = Arc::new(Rules::new(options)?);
        let entries = listing::list(paths, &share.exclude, &rules)?;
        let named =
            entries.iter().filter(|entry| entry.surroundings == Surroundings::Alone && entry.size.is_some());
        for (index, entry) in named.enumerate() {
            let place = entry.place(&rules);
            let content = entry.content(&place, Arc::default()).doing("read", &entry.path)?;
            if index < TABLES_CHECKED
                && ["csv", "tsv", "tab", "parquet"].contains(&&*sniff::extension(&entry.name))
            {
                source::open(content, place)?;
            }
        }

        let ours = listing::divide(&entries, share);
        let total = ours.iter().map(|&(at, _)| entries[at].size).sum();
        Ok(Inputs {
            rules,
            entries,
            ours,
            processes: share.processes,
            remembered: Known::default(),
            known: OnceLock::new(),
            window_room: share.window_room,
            total,
            progress: Arc::default(),
            queue: Mutex::default(),
        })
    }

    /// The rows of `table`, read by the rules of a CSV file, but for a row's position being its id if no column has ids.
    ///
    /// ```
    /// use senseflow::input::{Account, Inputs, ReadOptions};
    ///
    /// let texts = vec!["a jaguar by the river".to_owned()];
    /// let inputs = Inputs::of_table(std::sync::Arc::new(texts), &ReadOptions::default())?;
    /// let (mut reader, mut account) = (inputs.reader(), Account::default());
    /// while let Some(chunk) = reader.next_chunk()? {
    ///     chunk.parse(&mut account, &mut |record| println!("{record:?}"))?;
    /// }
    /// assert_eq!(account.kept(), 1);
    /// # Ok::<(), senseflow::Error>(())
    /// ```
    pub fn of_table(table: Arc<dyn Table>, options: &ReadOptions) -> Result<Inputs> {
        let mut inputs = Inputs::open(&[], options, &Share::default())?;
        let place = Place::new(inputs.rules.clone(), Origin::default(), memory::NAME, memory::NAME.into());
        let origin = place.origin.clone();
        inputs.total = Some(table.row_count() as u64);
        let source = MemorySource::open(table, place, inputs.progress.clone())?;
        lock(&inputs.queue).publish(origin, 0, Box::new(source));
        Ok(inputs)
    }

    /// Makes posts without ids keep their identity if their file continues one that `positions` remember.
    /// [`Positions::remember`] adds this input's files to them.
    pub fn after(mut self, positions: &Positions) -> Inputs {
        self.remembered = positions.known.clone();
        self
    }

    /// Makes a lone reader go INPUT by INPUT, and through a folder by name, instead of largest file first.
    pub fn in_order(mut self) -> Inputs {
        self.ours.sort_by_key(|&(at, _)| (self.entries[at].input, at));
        self
    }

    /// A reader for one worker. Together the readers yield every chunk of this process's share
    /// once.
    pub fn reader(&self) -> Reader<'_> {
        Reader { inputs: self, stack: Vec::new(), spares: Spares::default() }
    }

    /// The bytes, or the rows of a table, read so far, and in all if that is known.
    pub fn progress(&self) -> (u64, Option<u64>) {
        (self.progress.load(Ordering::Relaxed).min(self.total.unwrap_or(u64::MAX)), self.total)
    }

    /// What a cluster must agree on: a description of every file, whichever process reads it, and its size.
    ///
    /// A description is the file's name. Where processes share the input, it also has a hash of a sample of the
    /// file's bytes, which this method reads.
    pub fn listing(&self) -> Vec<(String, u64)> {
        let budget = COMPARED_BYTES_A_FILE.max(COMPARED_BYTES / self.entries.len().max(1) as u64);
        let describe = |entry: &InputFile| {
            if self.processes == 1 {
                return entry.name.clone();
            }
            match entry.sample_hash(budget) {
                Ok(hash) => format!("{} with content {hash:016x}", entry.name),
                Err(_) => format!("{}, which cannot be read", entry.name),
            }
        };
        self.entries.iter().map(|entry| (describe(entry), entry.size.unwrap_or(0))).collect()
    }

    /// A hash of every file's path, size and time of change; none if the input cannot be read twice.
    pub fn fingerprint(&self) -> Option<u64> {
        if self.entries.is_empty() {
            return None;
        }
        let mut hasher = Xxh3Default::new();
        for InputFile { path, name, size, changed, .. } in &self.entries {
            hasher.update(format!("{path:?} {name:?} {} {changed}\n", (*size)?).as_bytes());
        }
        Some(hasher.digest())
    }

    /// The lineages that a file may continue. Another of this call's files may be its short, early version.
    fn known(&self) -> &Known {
        self.known.get_or_init(|| {
            let mut known = self.remembered.clone();
            let is_short = |entry: &&InputFile| entry.size.is_some_and(|size| size < OPENING_BYTES as u64);
            let short: Vec<&InputFile> = self.entries.iter().filter(is_short).collect();
            if self.entries.len() > 1 && short.len() <= SHORT_FILES_COMPARED && !known.began_in_format_1 {
                known.expect(short.iter().filter_map(|entry| entry.short_opening(&self.rules)).collect());
            }
            known
        })
    }

    /// The next unopened file, if its decompressor fits in memory, or else the open source with the
    /// fewest workers.
    fn find_work(&self) -> Option<Arc<SharedSource>> {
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
        let place = Place { stripe, known: self.known().clone(), ..entry.place(&self.rules) };
        Some(queue.publish(place.origin.clone(), window, source::lazily(move || entry.open(place, progress))))
    }
}

impl Queue {
    fn publish(&mut self, origin: Arc<Origin>, window: u64, source: Box<dyn Source>) -> Arc<SharedSource> {
        let shared = Arc::new(SharedSource { source: Mutex::new(Some(source)), origin, window });
        self.open.push(shared.clone());
        shared
    }
}

/// One worker's cursor over [`Inputs`].
pub struct Reader<'a> {
    inputs: &'a Inputs,
    /// The source being read, after the containers around it.
    stack: Vec<Arc<SharedSource>>,
    spares: Spares,
}

impl Reader<'_> {
    /// The next piece of input, or none at the end.
    pub fn next_chunk(&mut self) -> Result<Option<Chunk>> {
        let Reader { inputs, stack, spares } = self;
        let mut buffer = lock(spares).pop().unwrap_or_default();
        while let Some(shared) = stack.pop().or_else(|| inputs.find_work()) {
            let mut source = shared.turn();
            match source.as_mut().map_or(Ok(Step::End), |source| source.step(&mut buffer))? {
                Step::Piece(piece) => {
                    stack.push(shared.clone());
                    if piece.place.stripe.owns(piece.index) {
                        return Ok(Some(Chunk::new(piece, buffer, Some(spares.clone()))));
                    }
                }
                // The member is queued before its container can end, so no worker leaves while
                // there is work.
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
