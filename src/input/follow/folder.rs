//! Polls a folder, and reads the files that have something new in turn, oldest first.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use hashbrown::HashSet;

use super::file::{ABANDONED, OpenResult, ReadResult, Reader, Reading, age, version};
use super::{Polled, Positions};
use crate::Result;
use crate::input::listing::{self, InputFile};
use crate::input::options::Rules;
use crate::input::source::Surroundings;

/// The shortest time between two listings of the folder. A large folder is listed less often, so
/// that listing takes about a twentieth of the time.
const LOOK_EVERY: Duration = Duration::from_millis(2);

pub struct Folder {
    path: PathBuf,
    exclude: Vec<PathBuf>,
    rules: Arc<Rules>,
    surroundings: Surroundings,
    pub reader: Reader,
    /// The files that had something new at the last look.
    due: VecDeque<InputFile>,
    /// The inode, size and time of each file that was incomplete when tried. It is left alone until
    /// it changes.
    stalled: HashSet<(u64, (u64, i64))>,
    current: Option<(InputFile, Reading)>,
    last_look: Instant,
    next_look: Instant,
}

impl Folder {
    pub fn new(path: &Path, rules: Arc<Rules>, exclude: &[PathBuf], positions: Positions) -> Folder {
        Folder {
            path: path.into(),
            exclude: exclude.into(),
            rules,
            surroundings: Surroundings::Prose,
            reader: Reader::new(positions),
            due: VecDeque::new(),
            stalled: HashSet::new(),
            current: None,
            last_look: Instant::now(),
            next_look: Instant::now(),
        }
    }

    pub fn poll(&mut self, patience: Duration) -> Result<Polled> {
        let started = Instant::now();
        loop {
            if let Some((entry, mut reading)) = self.current.take() {
                let turn = self.reader.read(&entry, &mut reading)?;
                match turn {
                    ReadResult::Records(_) | ReadResult::Nothing => self.current = Some((entry, reading)),
                    ReadResult::Finished => self.reader.position(&entry).finished = true,
                    ReadResult::Stalled => drop(self.stalled.insert((entry.node.1, version(&entry)))),
                }
                if let ReadResult::Records(chunk) = turn {
                    return Ok(Polled::Arrived(*chunk, self.last_look));
                }
            } else if let Some(entry) = self.due.pop_front() {
                match self.reader.start(&entry, &self.rules)? {
                    OpenResult::Ready(reading) => {
                        let position = self.reader.position(&entry);
                        (position.version, position.finished) = (version(&entry), false);
                        self.current = Some((entry, reading));
                    }
                    OpenResult::Stalled => drop(self.stalled.insert((entry.node.1, version(&entry)))),
                    OpenResult::Later => {}
                }
            } else if Instant::now() >= self.next_look {
                self.look()?;
                if self.due.is_empty() && started.elapsed() >= patience {
                    return Ok(Polled::Nothing);
                }
            } else if started.elapsed() >= patience {
                return Ok(Polled::Nothing);
            } else {
                let wait = self.next_look.saturating_duration_since(Instant::now());
                std::thread::sleep(wait.min(patience.saturating_sub(started.elapsed())));
            }
        }
    }

    fn look(&mut self) -> Result<()> {
        self.last_look = Instant::now();
        let is_folder = self.path.is_dir();
        // A followed file is missing for a moment while it is rotated.
        let mut entries = if is_folder {
            listing::walk(&self.path, &self.exclude)?
        } else {
            Vec::from_iter(InputFile::at(&self.path))
        };
        let present: HashSet<_> = entries.iter().map(|entry| (entry.node.1, version(entry))).collect();
        let inodes: HashSet<_> = present.iter().map(|(inode, _)| *inode).collect();
        self.reader.positions.files.retain(|inode, _| inodes.contains(inode));
        self.stalled.retain(|stalled| present.contains(stalled));
        let is_due = |entry: &InputFile| {
            let position =
                self.reader.positions.files.get(&entry.node.1).filter(|position| position.finished);
            let is_stalled = self.stalled.contains(&(entry.node.1, version(entry))) && age(entry) < ABANDONED;
            position.is_none_or(|position| position.version != version(entry)) && !is_stalled
        };
        if is_folder && self.surroundings == Surroundings::Prose && entries.iter().any(is_due) {
            self.surroundings = listing::surroundings(&entries, &self.rules);
        }
        entries.retain(is_due);
        entries.sort_by_key(|entry| entry.changed);
        let surroundings = if is_folder { self.surroundings } else { Surroundings::Alone };
        self.due = entries.into_iter().map(|entry| InputFile { surroundings, ..entry }).collect();
        self.next_look =
            self.last_look + LOOK_EVERY.max(20 * self.last_look.elapsed()).min(Duration::from_secs(5));
        Ok(())
    }
}
