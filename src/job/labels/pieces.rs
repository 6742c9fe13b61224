//! Merges each target's runs into its table on several threads, and encodes the result piece by piece.

use std::sync::mpsc::{SyncSender, sync_channel};

use super::LabelChanges;
use crate::label::{Block, LabelRow, Runs, TableSink, TableUpdate};
use crate::output::LabelEncoder;
use crate::output::escape::thousandths;
use crate::store::{Checkpoint, Extent};
use crate::{Error, Result};

/// How many pieces a thread may be ahead of the writer.
const PIECES_AHEAD: usize = 32;
/// Changes are passed on when they have this many bytes, even if no block is.
const CHANGE_BYTES: usize = 1 << 18;

/// One target whose table is to be brought up to date.
pub struct Task {
    pub target: String,
    /// Its number among the runs.
    pub number: usize,
    /// Whether its runs amend the stored table, and do not replace it.
    pub amends: bool,
}

/// Where the state is to have a block.
pub enum Stored {
    /// Where it has it already.
    Kept(Extent),
    /// In the next commit's pack, as these bytes.
    New(Vec<u8>),
}

/// One block of a table in every form that is wanted, and the changes that came before it.
#[derive(Default)]
pub struct Piece {
    /// Its rows for the labels file.
    pub rows: Vec<u8>,
    /// Rows for changes.csv.
    pub changed_rows: Vec<u8>,
    pub counts: LabelChanges,
    pub stored: Option<Stored>,
    pub block: Option<Block>,
}

/// What the pieces are to have.
pub struct Encoders<'a> {
    /// For the labels file, if there is one.
    pub labels: Option<LabelEncoder>,
    /// For changes.csv, with today's names and with those of the last commit.
    pub new_rows: LabelEncoder,
    pub old_rows: LabelEncoder,
    /// Whether those names differ.
    pub renamed: bool,
    /// The last commit, if the state keeps labels.
    pub stored: Option<&'a Checkpoint>,
    /// Whether even unchanged blocks are to be stored anew, so that the old packs can go.
    pub rewrites_all: bool,
    /// Whether the caller wants the blocks themselves.
    pub keeps_columns: bool,
}

/// None ends a target.
type Message = Result<Option<Piece>>;

impl Encoders<'_> {
    /// Hands `sink` the pieces of all tasks, in order.
    pub fn in_order(
        &self,
        tasks: &[Task],
        runs: &Runs,
        threads: usize,
        mut sink: impl FnMut(&str, Piece) -> Result<()>,
    ) -> Result<()> {
        let threads = threads.min(tasks.len());
        std::thread::scope(|scope| {
            let start = |first: usize| {
                let (sender, pieces) = sync_channel(PIECES_AHEAD);
                scope.spawn(move || {
                    for task in tasks.iter().skip(first).step_by(threads) {
                        let outcome = self.work_on(task, runs, &sender);
                        if sender.send(outcome.map(|()| None)).is_err() {
                            break;
                        }
                    }
                });
                pieces
            };
            let threads: Vec<_> = (0..threads).map(start).collect();
            for (task, pieces) in tasks.iter().zip(threads.iter().cycle()) {
                while let Some(piece) = pieces.recv().expect("a thread ends each of its targets")? {
                    sink(&task.target, piece)?;
                }
            }
            Ok(())
        })
    }

    fn work_on(&self, task: &Task, runs: &Runs, sender: &SyncSender<Message>) -> Result<()> {
        let stored = self.stored.and_then(|checkpoint| checkpoint.targets.get(&task.target));
        let extents = stored.map_or(&[][..], |stored| &stored.labels);
        let old = self
            .stored
            .into_iter()
            .flat_map(|checkpoint| extents.iter().map(|extent| checkpoint.read(extent)));
        let (added, removed) = runs.of(task.number)?;
        let (target, amends) = (task.target.as_str(), task.amends);
        let mut pieces =
            Pieces { encoders: self, target, extents, sender, next: Piece::default(), old_row: Vec::new() };
        TableUpdate { target, added, removed, amends, compares_all: self.renamed }.apply(old, &mut pieces)?;
        pieces.send()
    }
}

/// The pieces of one target.
struct Pieces<'a> {
    encoders: &'a Encoders<'a>,
    target: &'a str,
    /// The blocks of the old table.
    extents: &'a [Extent],
    sender: &'a SyncSender<Message>,
    next: Piece,
    old_row: Vec<u8>,
}

impl Pieces<'_> {
    fn send(&mut self) -> Result<()> {
        let sent = self.sender.send(Ok(Some(std::mem::take(&mut self.next))));
        sent.map_err(|_| Error::Failed("the writer has stopped".into()))
    }
}

impl TableSink for Pieces<'_> {
    fn block(&mut self, block: &Block, kept: Option<usize>) -> Result<()> {
        let Encoders { labels, stored, rewrites_all, keeps_columns, .. } = self.encoders;
        if let Some(encoder) = labels {
            self.next.rows.reserve(block.len() * (self.target.len() + 40));
            (0..block.len())
                .for_each(|row| encoder.encode(&block.row(self.target, row), &mut self.next.rows));
        }
        self.next.stored = match kept {
            _ if stored.is_none() => None,
            Some(number) if !rewrites_all => Some(Stored::Kept(self.extents[number].clone())),
            _ => Some(Stored::New(bincode::serialize(block).expect("plain data"))),
        };
        if *keeps_columns {
            self.next.block = Some(block.clone());
        }
        self.send()
    }

    fn follows_changes(&self) -> bool {
        self.encoders.stored.is_some()
    }

    fn change(&mut self, old: Option<LabelRow<'_>>, new: Option<LabelRow<'_>>) -> Result<()> {
        let (Encoders { new_rows, old_rows, .. }, Piece { changed_rows: rows, counts, .. }) =
            (self.encoders, &mut self.next);
        let start = rows.len();
        let change: &[u8] = match (old, new) {
            (Some(old), Some(new)) => {
                new_rows.encode(&new, rows);
                // Rows that differ only in what is rounded away have not changed.
                if old.sense == new.sense && thousandths(old.confidence) == thousandths(new.confidence) {
                    self.old_row.clear();
                    old_rows.encode(&old, &mut self.old_row);
                    if rows[start..] == self.old_row {
                        rows.truncate(start);
                        return Ok(());
                    }
                }
                counts.changed += 1;
                counts.moved += u64::from(old.sense != new.sense);
                b",changed\n"
            }
            (Some(old), None) => {
                // The post may have been deleted, and its text and its values must not be written again.
                old_rows.encode(&LabelRow { time: None, text: "", carried: "", ..old }, rows);
                counts.removed += 1;
                b",removed\n"
            }
            (None, Some(new)) => {
                new_rows.encode(&new, rows);
                counts.added += 1;
                b",added\n"
            }
            (None, None) => return Ok(()),
        };
        rows.pop();
        rows.extend_from_slice(change);
        if rows.len() >= CHANGE_BYTES { self.send() } else { Ok(()) }
    }
}
