//! CSV and TSV, as twarc-csv, twint, Sentiment140, Kaggle, pandas and spreadsheets write them.

use super::columns::{self, ByRole, Columns, Role};
use crate::input::account::Cause;
use crate::input::cells::{Cell, Dialect, Quoting};
use crate::input::emit::Emitter;
use crate::input::partition::Partition;
use crate::input::{ReadOptions, quotes};

/// How to read the rows of one table.
pub struct Table {
    pub dialect: Dialect,
    pub columns: Columns,
    /// The number and the place of each extra column.
    pub extra: Vec<(usize, usize)>,
    pub width: usize,
    /// Empty if the table has none.
    pub header: Vec<String>,
    /// twarc-csv writes a line end as `\n`.
    pub escaped_line_ends: bool,
    /// Whether a space follows each separator.
    pub spaced: bool,
    /// Whether the text is the rest of the row, separators and all.
    pub open_ended: bool,
}

impl Table {
    /// Finds the extra columns, by their numbers if there is no header. Fails with a message for
    /// the user.
    pub fn find_extra(&mut self, options: &ReadOptions, partition: &Partition) -> Result<(), String> {
        let numbers: Vec<_> = (1..=self.width).map(|number| number.to_string()).collect();
        let names = if self.header.is_empty() { &numbers } else { &self.header };
        self.extra = columns::extra_places(names, options, partition)?;
        Ok(())
    }

    /// A row's time as it is spelled.
    pub fn time_of(&self, row: &str) -> String {
        let mut cells = Vec::new();
        self.dialect.split(row, &mut cells);
        self.columns.place(Role::Time).and_then(|at| cells.get(at)).map_or("", |cell| cell.raw).to_owned()
    }
}

/// Whether a cell starts with a quote that was not read as opening it, or as an escaped one.
#[inline]
fn has_loose_quote(cell: Cell<'_>) -> bool {
    !cell.doubled && matches!(cell.raw.as_bytes(), [b'"', ..] | [b' ', b'"', ..])
}

/// Reads the rows of one chunk.
pub struct Reader<'a> {
    table: &'a Table,
    text: usize,
    cells: Vec<Cell<'a>>,
    scratch: Vec<String>,
}

impl<'a> Reader<'a> {
    pub fn new(table: &'a Table) -> Reader<'a> {
        let (text, scratch) = (table.columns.place(Role::Text), vec![String::new(); table.columns.0.len()]);
        Reader { table, text: text.unwrap_or_default(), cells: Vec::new(), scratch }
    }

    #[inline]
    pub fn read(&mut self, row: &'a str, out: &mut Emitter<'_>) {
        let Reader { table, text, cells, scratch } = self;
        let is_closed = table.dialect.split(row, cells);
        let is_regular = is_closed && cells.len() == table.width && !has_loose_quote(cells[*text]);
        if !is_regular
            && table.dialect.quoting == Quoting::Doubled
            && !table.open_ended
            && let Some(mended) =
                quotes::split(row, table.dialect, table.width, is_closed && cells.len() == table.width)
        {
            *cells = mended;
        } else if !is_closed {
            return out.note(Cause::OpenQuote);
        }
        if cells.len() > table.width && table.open_ended {
            cells.truncate(table.width);
            let rest = row.splitn(table.width, char::from(table.dialect.separator)).last();
            cells[*text] = Cell { raw: rest.unwrap_or_default(), doubled: false };
        }
        // Cells may be missing from a row's end, or empty ones added, only if its text is seen to be whole.
        let fits = match cells.get(table.width..) {
            Some([]) => true,
            Some(extra) => {
                let after = cells[*text + 1].raw;
                let goes_on = !table.spaced && after.starts_with(' ') && !after.trim().is_empty();
                !goes_on && extra.iter().all(|cell| cell.raw.trim().is_empty())
            }
            None => cells.len() > *text + 1,
        };
        if !fits {
            return out
                .note_with(Cause::Columns, || format!("{} cells instead of {}", cells.len(), table.width));
        }
        let is_name = |at: usize| {
            cells.get(at).is_some_and(|cell| cell.raw.trim_ascii().eq_ignore_ascii_case(&table.header[at]))
        };
        // A post may consist of the word "text", so a repeated header must match in two columns.
        if table.header.len() > 1 && is_name(*text) && (0..table.width).filter(|&at| is_name(at)).count() > 1
        {
            return out.note(Cause::Header);
        }
        for &(column, at) in &table.extra {
            out.set_extra(column, Some(cells.get(at).map_or("", |cell| cell.text_in(&mut scratch[0]))));
        }
        let mut values = ByRole::default();
        for (&(role, at), scratch) in table.columns.0.iter().zip(scratch) {
            values[role] = cells.get(at).map_or("", |cell| cell.text_in(scratch));
        }
        if table.spaced {
            table.columns.0.iter().for_each(|&(role, _)| values[role] = values[role].trim_start_matches(' '));
        }
        let unescaped;
        if table.escaped_line_ends && values[Role::Text].contains("\\n") {
            unescaped = values[Role::Text].replace("\\n", "\n");
            values[Role::Text] = &unescaped;
        } else if table.dialect.quoting == Quoting::Backslashed && values[Role::Text].contains('\\') {
            let pieces = values[Role::Text].split("\\\\").map(|piece| piece.replace("\\\"", "\""));
            unescaped = pieces.collect::<Vec<_>>().join("\\");
            values[Role::Text] = &unescaped;
        }
        columns::emit(&values, None, true, out);
    }
}
