//! A table in memory, a few thousand rows at a time.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::{FileKey, Load, Piece, Place, Source, Step};
use crate::Result;
use crate::input::format::memory::{Reader, Table};
use crate::input::frame::Buffer;

const ROWS_PER_PIECE: usize = 2048;

pub struct MemorySource {
    reader: Arc<Reader>,
    place: Arc<Place>,
    rows: usize,
    rows_taken: usize,
    /// Where others see `rows_taken`.
    progress: Arc<AtomicU64>,
}

impl MemorySource {
    pub fn open(table: Arc<dyn Table>, place: Place, progress: Arc<AtomicU64>) -> Result<MemorySource> {
        let rows = table.row_count();
        let reader = Reader::new(table, &place.rules.given)?;
        Ok(MemorySource { reader: Arc::new(reader), place: Arc::new(place), rows, rows_taken: 0, progress })
    }
}

impl Source for MemorySource {
    fn step(&mut self, _: &mut Buffer) -> Result<Step> {
        let start = self.rows_taken;
        self.rows_taken = self.rows.min(start + ROWS_PER_PIECE);
        self.progress.store(self.rows_taken as u64, Ordering::Relaxed);
        if start == self.rows {
            return Ok(Step::End);
        }
        Ok(Step::Piece(Piece {
            place: self.place.clone(),
            index: (start / ROWS_PER_PIECE) as u64,
            records_before: start as u64,
            file_key: FileKey::None,
            load: Load::Memory(self.reader.clone(), start..self.rows_taken),
        }))
    }
}
