//! Which files a job reads, what they are called, and which process reads each.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;
use hashbrown::{HashMap, HashSet};
use xxhash_rust::xxh3::Xxh3Default;

use super::account::Cause;
use super::container::{self, Blob, Content, Magic, Metered, Origin};
use super::lineage::{OPENING_BYTES, Opening};
use super::options::Rules;
use super::source::{self, Place, Source, Stripe, Surroundings, unread};
use crate::error::Doing;
use crate::{Error, Result};

/// What an earlier run left in its `--out` folder, besides its labels.
const RESULTS: [&str; 14] = [
    "senses.json",
    "summary.json",
    "model.bin",
    "vectors.bin",
    "events.jsonl",
    "trends.csv",
    "shifts.csv",
    "topic_trends.csv",
    "topic_shifts.csv",
    "groups.csv",
    "group_trends.csv",
    "group_shifts.csv",
    "ambiguity.csv",
    "report.html",
];

/// Files smaller than this are not worth dividing among processes.
const DIVISIBLE_BYTES: u64 = 1 << 20;

/// Smaller files are not asked for their decompressor's window, as they cannot fill a large one.
const WINDOWED_BYTES: u64 = 1 << 20;
/// Posts unpack to less than this many times their size.
const TEXT_RATIO: u64 = 32;

/// A sample of a file is taken in blocks of about this size or more, as each may cost a seek.
const SAMPLE_BLOCK_BYTES: u64 = 1 << 16;

/// The part of the input that one process reads.
#[derive(Clone, Debug)]
pub struct Share {
    /// This process, from 0.
    pub process: usize,
    /// How many processes see these same paths.
    pub processes: usize,
    /// Files and folders that are never read: `--out` and `--state`.
    pub exclude: Vec<PathBuf>,
    /// The memory that the decompressors of open files may take together. One file is open whatever it takes.
    pub window_room: u64,
}

impl Default for Share {
    fn default() -> Self {
        Share { process: 0, processes: 1, exclude: Vec::new(), window_room: 2 << 30 }
    }
}

/// One file of the input.
#[derive(Clone, Debug)]
pub(super) struct InputFile {
    pub path: PathBuf,
    /// Its name relative to its INPUT, or its path if another INPUT has that name too.
    pub name: String,
    /// None for a pipe.
    pub size: Option<u64>,
    /// When it last changed, in nanoseconds.
    pub changed: i128,
    /// Its device and inode.
    pub node: (u64, u64),
    pub surroundings: Surroundings,
    /// The index of the INPUT argument that it came from.
    pub input: usize,
}

impl InputFile {
    fn new(path: PathBuf, name: String, metadata: &Metadata) -> InputFile {
        let changed = i128::from(metadata.mtime()) * 1_000_000_000 + i128::from(metadata.mtime_nsec());
        let (size, node) = (metadata.is_file().then_some(metadata.len()), (metadata.dev(), metadata.ino()));
        InputFile { path, name, size, changed, node, surroundings: Surroundings::Alone, input: 0 }
    }

    /// The file, pipe or `-` at `path`.
    pub fn at(path: &Path) -> Result<InputFile> {
        if path == "-" {
            let (path, name) = (path.into(), "stdin".into());
            return Ok(InputFile {
                path,
                name,
                size: None,
                changed: 0,
                node: (0, 0),
                surroundings: Surroundings::Alone,
                input: 0,
            });
        }
        let name = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned();
        Ok(InputFile::new(path.into(), name, &fs::metadata(path).doing("read", path)?))
    }

    pub fn place(&self, rules: &Arc<Rules>) -> Place {
        let path = self.size.map(|_| self.path.clone());
        let origin = Origin::new(path, self.size.unwrap_or(0));
        let label =
            if self.path == Path::new("-") { self.name.clone() } else { self.path.display().to_string() };
        Place { surroundings: self.surroundings, ..Place::new(rules.clone(), origin, &self.name, label) }
    }

    /// The memory that decompressing it takes, if that is much.
    pub fn window(&self) -> u64 {
        let mut head = [0; 18];
        let Some(size @ WINDOWED_BYTES..) = self.size else { return 0 };
        // If it cannot be read, that is reported when it is opened.
        let _ = File::open(&self.path).and_then(|mut file| file.read_exact(&mut head));
        container::window(&head).min(size.saturating_mul(TEXT_RATIO))
    }

    /// A hash of about `budget` of its bytes, in blocks spread evenly from its first byte to its last.
    pub fn sample_hash(&self, budget: u64) -> io::Result<u64> {
        let Some(size) = self.size else { return Ok(0) };
        let blocks = if size <= budget { 1 } else { (budget / SAMPLE_BLOCK_BYTES).clamp(3, 64) };
        let (file, mut hasher) = (File::open(&self.path)?, Xxh3Default::new());
        let length = size.min(budget / blocks);
        let mut buffer = vec![0; length.min(1 << 18) as usize];
        for block in 0..blocks {
            let start =
                (u128::from(size - length) * u128::from(block) / u128::from((blocks - 1).max(1))) as u64;
            for at in (0..length).step_by(buffer.len().max(1)) {
                let part = buffer.len().min((length - at) as usize);
                file.read_exact_at(&mut buffer[..part], start + at)?;
                hasher.update(&buffer[..part]);
            }
        }
        Ok(hasher.digest())
    }

    /// Its opening, if it is a short text. If it cannot be read, that is reported when it is opened.
    pub fn short_opening(&self, rules: &Arc<Rules>) -> Option<Opening> {
        let mut place = self.place(rules);
        let content = self.content(&place, Arc::default()).ok()?;
        let (Magic::Text, content) = place.decompress(content).ok()? else { return None };
        let head = container::decode_document(content, rules.encoding).peek(OPENING_BYTES);
        if head.len() < OPENING_BYTES {
            Some(Opening::new(Bytes::copy_from_slice(&head), None))
        } else {
            None
        }
    }

    /// Starts to read it as posts.
    pub fn open(&self, place: Place, progress: Arc<AtomicU64>) -> Result<Box<dyn Source>> {
        match self.content(&place, progress) {
            Ok(content) => source::open(content, place),
            Err(cause) => Ok(unread(&Arc::new(place), Cause::Refused, cause)),
        }
    }

    /// Its bytes. Reading them adds to `progress`.
    pub fn content(&self, place: &Place, progress: Arc<AtomicU64>) -> io::Result<Content> {
        let pipe: container::Stream = match self.size {
            Some(size) => return Ok(Content::Blob(Blob::of_file(File::open(&self.path)?, size, progress)?)),
            None if self.path == Path::new("-") => Box::new(io::stdin()),
            None => Box::new(File::open(&self.path)?),
        };
        let origin = place.origin.clone();
        Ok(Content::Stream(Box::new(Metered(pipe, move |length| {
            origin.size.fetch_add(length, Ordering::Relaxed);
            progress.fetch_add(length, Ordering::Relaxed);
            Ok(())
        }))))
    }
}

/// Every file at or under `paths`, once, in the order of their names.
pub(super) fn list(paths: &[PathBuf], exclude: &[PathBuf], rules: &Arc<Rules>) -> Result<Vec<InputFile>> {
    let mut entries = Vec::new();
    for (input, path) in paths.iter().enumerate() {
        if path != Path::new("-")
            && node(path).is_some_and(|input| exclude.iter().any(|own| node(own) == Some(input)))
        {
            return Err(crate::Error::Usage(format!(
                "{} is both input and where results or the state go; give --out or --state another place",
                path.display()
            )));
        }
        if path.is_dir() && path != Path::new("-") {
            let mut found = walk(path, exclude)?;
            let surroundings = surroundings(&found, rules);
            found.iter_mut().for_each(|entry| (entry.surroundings, entry.input) = (surroundings, input));
            entries.append(&mut found);
        } else {
            entries.push(InputFile { input, ..InputFile::at(path)? });
        }
    }
    // Of two names for one file, the one that the user gave stays.
    entries.sort_by(|a, b| {
        (a.surroundings != Surroundings::Alone, &a.name, &a.path).cmp(&(
            b.surroundings != Surroundings::Alone,
            &b.name,
            &b.path,
        ))
    });
    let mut nodes = HashSet::new();
    entries.retain(|entry| nodes.insert(entry.node));
    if paths.len() > 1 {
        let mut uses = HashMap::<String, usize>::new();
        entries.iter().for_each(|entry| *uses.entry_ref(&entry.name).or_default() += 1);
        for entry in entries.iter_mut().filter(|entry| uses[&entry.name] > 1) {
            entry.name = entry.path.display().to_string();
        }
        entries.sort_by(|a, b| a.name.cmp(&b.name));
    }
    Ok(entries)
}

fn node(path: &Path) -> Option<(u64, u64)> {
    fs::metadata(path).ok().map(|metadata| (metadata.dev(), metadata.ino()))
}

/// What `exclude` names, and the file that standard output goes to, which must not be fed back either.
fn excluded_nodes(exclude: &[PathBuf]) -> Vec<(u64, u64)> {
    exclude.iter().map(PathBuf::as_path).chain([Path::new("/dev/stdout")]).filter_map(node).collect()
}

/// The files under `folder`, by name, but for hidden ones and senseflow's own.
pub(super) fn walk(folder: &Path, exclude: &[PathBuf]) -> Result<Vec<InputFile>> {
    let excluded = excluded_nodes(exclude);
    let is_wanted = |entry: &walkdir::DirEntry| {
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy());
        let is_own = if entry.file_type().is_dir() {
            node(path).is_some_and(|node| excluded.contains(&node))
        } else {
            is_own_file(path, &name)
        };
        entry.depth() == 0 || !(is_own || container::is_hidden(&name))
    };
    let mut entries = Vec::new();
    for found in walkdir::WalkDir::new(folder).follow_links(true).into_iter().filter_entry(is_wanted) {
        match found.map(|found| (fs::metadata(found.path()), found.into_path())) {
            Ok((Ok(metadata), path)) if metadata.is_file() => {
                let name = path.strip_prefix(folder).unwrap_or(&path).to_string_lossy().into_owned();
                let entry = InputFile::new(path, name, &metadata);
                if !excluded.contains(&entry.node) {
                    entries.push(entry);
                }
            }
            Ok((Ok(_), path)) => refuse_stale_rows(&path)?,
            Ok((Err(cause), path)) if cause.kind() != io::ErrorKind::NotFound => {
                return Err(cause).doing("read", path);
            }
            Ok(_) => {}
            // A loop, a dangling link or a file that has just been moved holds nothing that could be lost.
            Err(error) if error.io_error().is_none_or(|cause| cause.kind() == io::ErrorKind::NotFound) => {}
            Err(error) if error.path().is_some_and(|path| path.is_symlink() && !path.exists()) => {}
            Err(error) => return Err(Error::Failed(format!("cannot list {}: {error}", folder.display()))),
        }
    }
    entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    Ok(entries)
}

/// Fails if `folder` is a table whose log may have withdrawn some of its files.
fn refuse_stale_rows(folder: &Path) -> Result<()> {
    let log = fs::read_dir(folder.join("_delta_log")).into_iter().flatten().flatten();
    match log.filter_map(|commit| container::stale_rows(&commit.path().to_string_lossy())).next() {
        Some(why) => Err(Error::Failed(format!("cannot read {}: {why}", folder.display()))),
        None => Ok(()),
    }
}

/// Whether a file is part of an earlier `--out` or `--state` folder.
fn is_own_file(path: &Path, name: &str) -> bool {
    let beside = |name| path.with_file_name(name).exists();
    match name {
        "state.json" | "lock" => beside("state.json") && beside("lock"),
        _ if [".segment", ".instances"].iter().any(|kind| name.ends_with(kind)) => beside("../state.json"),
        _ => {
            (RESULTS.contains(&name) || name.starts_with("labels.") || name.starts_with("labels-"))
                && beside("senses.json")
        }
    }
}

/// Whether a folder holds structured posts or plain text.
pub(super) fn surroundings(entries: &[InputFile], rules: &Arc<Rules>) -> Surroundings {
    let open = |entry: &InputFile| {
        let place = entry.place(rules);
        Some((entry.content(&place, Arc::default()).ok()?, place))
    };
    let sample = entries.iter().step_by(entries.len() / source::surroundings::SAMPLED + 1).filter_map(open);
    source::surroundings::of(entries.iter().map(|entry| &*entry.name), sample)
}

/// The entries that this process reads, largest first, and its stripe of each.
pub(super) fn divide(entries: &[InputFile], share: &Share) -> Vec<(usize, Stripe)> {
    let size = |at: usize| entries[at].size.unwrap_or(u64::MAX);
    let mut order: Vec<_> = (0..entries.len()).collect();
    order.sort_by_key(|&at| std::cmp::Reverse(size(at)));
    let count = share.processes as u64;
    let fair = entries.iter().filter_map(|entry| entry.size).sum::<u64>() / count;
    let mut loads = vec![0; share.processes];
    let mut ours = Vec::new();
    for at in order {
        match entries[at].size {
            // The processes may each have their own pipe, or all the same one. Either way, only the first
            // reads it.
            None if share.process == 0 => ours.push((at, Stripe::WHOLE)),
            None => {}
            Some(size) if size > DIVISIBLE_BYTES.max(fair + fair / 4) => {
                ours.push((at, Stripe { index: share.process as u64, count }));
            }
            Some(size) => {
                let idlest = (0..loads.len()).min_by_key(|&process| loads[process]).unwrap_or(0);
                loads[idlest] += size + 1;
                if idlest == share.process {
                    ours.push((at, Stripe::WHOLE));
                }
            }
        }
    }
    ours
}
