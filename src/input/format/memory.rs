//! A table that a program holds in memory, such as a data frame. Its columns are found as a CSV file's are,
//! and its texts are taken as they are, like those of plain JSON.

use std::borrow::Cow;
use std::sync::Arc;

use super::columns::{self, ByRole, Columns, Role};
use super::parquet::float;
use crate::input::ReadOptions;
use crate::input::account::printable;
use crate::input::emit::{Emitter, exact_id};
use crate::input::partition::Partition;
use crate::input::time::{self, DateOrder};
use crate::{Error, Result};

/// What stands for a file's name in messages, and in the ids of posts whose cell has none.
pub const NAME: &str = "table";

/// Rows and named columns in memory, for [`Inputs::of_table`](crate::input::Inputs::of_table). All workers read it
/// at once.
pub trait Table: Send + Sync {
    /// How many rows it has.
    fn row_count(&self) -> usize;
    /// The names of its columns.
    fn column_names(&self) -> Vec<String>;
    /// The value in this row and column, both counted from 0.
    fn cell(&self, row: usize, column: usize) -> Cell<'_>;
    /// Readies a column before any of its cells is read, or says why it cannot be. So a wide table need only
    /// convert the columns in use. `is_text` tells that of the posts' texts.
    fn load(&self, _column: usize, _is_text: bool) -> Result<()> {
        Ok(())
    }
    /// A column after the named ones that has the ids if none of those does, such as a data frame's index.
    fn index_column(&self) -> Option<usize> {
        None
    }
}

/// One value of a [`Table`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell<'a> {
    /// No value.
    Null,
    /// A string.
    Text(&'a str),
    /// A whole number.
    Integer(i128),
    /// A float; NaN counts as no value.
    Float(f64),
    /// True or false.
    Bool(bool),
    /// A moment, in seconds since 1970 UTC.
    Time(i64),
}

/// A list of texts is a table whose one column is `text`.
impl Table for Vec<String> {
    fn row_count(&self) -> usize {
        self.len()
    }

    fn column_names(&self) -> Vec<String> {
        vec!["text".into()]
    }

    fn cell(&self, row: usize, _: usize) -> Cell<'_> {
        Cell::Text(&self[row])
    }
}

impl<'a> Cell<'a> {
    /// As a CSV file would have it.
    pub fn text(self) -> Cow<'a, str> {
        match self {
            Cell::Null => "".into(),
            Cell::Text(text) => text.into(),
            Cell::Integer(number) => number.to_string().into(),
            Cell::Float(number) => float(Some(number), f64::MANTISSA_DIGITS).into(),
            Cell::Bool(flag) => flag.to_string().into(),
            Cell::Time(seconds) => {
                jiff::Timestamp::from_second(seconds).map_or(String::new(), |time| time.to_string()).into()
            }
        }
    }
}

/// A table, and what its columns are for.
pub struct Reader {
    table: Arc<dyn Table>,
    columns: Columns,
    /// The number and the place of each extra column.
    extra: Vec<(usize, usize)>,
    date_order: Option<DateOrder>,
}

impl Reader {
    /// Fails if the table lacks a column.
    pub fn new(table: Arc<dyn Table>, options: &ReadOptions) -> Result<Reader> {
        let (names, partition) = (table.column_names(), Partition::default());
        let refuse = |complaint: String| Error::Usage(printable(&complaint));
        let mut columns = Columns::find(&names, options);
        if let Some(complaint) = columns.complaint(&names, options, &partition) {
            return Err(refuse(complaint));
        }
        if columns.place(Role::Id).is_none() {
            columns.set(Role::Id, table.index_column());
        }
        let extra = columns::extra_places(&names, options, &partition).map_err(refuse)?;
        columns.0.iter().try_for_each(|&(role, at)| table.load(at, role == Role::Text))?;
        extra.iter().try_for_each(|&(_, at)| table.load(at, false))?;
        let date_order = options.date_order.or_else(|| evident_order(&*table, columns.place(Role::Time)?));
        Ok(Reader { table, columns, extra, date_order })
    }

    /// The id that the labels give the post in this row.
    #[inline]
    pub fn id(&self, row: usize) -> Cow<'_, str> {
        fn cleaned(cell: &str) -> Option<&str> {
            exact_id(columns::id(cell)).filter(|id| !id.is_empty())
        }
        let Some(column) = self.columns.place(Role::Id) else { return row.to_string().into() };
        let id = match self.table.cell(row, column).text() {
            Cow::Borrowed(cell) => cleaned(cell).map(Cow::Borrowed),
            Cow::Owned(cell) => cleaned(&cell).map(|id| id.to_owned().into()),
        };
        id.unwrap_or_else(|| format!("{NAME}:{}", row + 1).into())
    }

    /// Emits these rows. Without a column of ids, a row's id is its position, from 0.
    pub fn emit(&self, rows: impl Iterator<Item = usize>, out: &mut Emitter<'_>) {
        out.date_order = self.date_order;
        let (mut cells, mut position) = (Vec::new(), itoa::Buffer::new());
        for row in rows {
            (out.line, out.record) = (row as u64 + 1, row as u64 + 1);
            for &(column, at) in &self.extra {
                out.set_extra(column, Some(&self.table.cell(row, at).text()));
            }
            let mut seconds = None;
            cells.clear();
            for &(role, at) in &self.columns.0 {
                match (role, self.table.cell(row, at)) {
                    // A date that has its time of day in another column is joined with it as text.
                    (Role::Time, Cell::Time(time))
                        if self.columns.place(Role::Clock).is_some() && time % 86_400 == 0 =>
                    {
                        let moment = Cell::Time(time).text();
                        cells.push((role, moment.split('T').next().unwrap_or_default().to_owned().into()));
                    }
                    (Role::Time, Cell::Time(time)) => seconds = Some(time),
                    (_, cell) => cells.push((role, cell.text())),
                }
            }
            let mut values = ByRole::default();
            values[Role::Id] = position.format(row);
            cells.iter().for_each(|(role, text)| values[*role] = text);
            columns::note_if_rounded(values[Role::Id], out);
            columns::emit(&values, seconds, false, out);
        }
    }
}

/// The order of day and month in the first date of a column that can be read only one way.
fn evident_order(table: &dyn Table, column: usize) -> Option<DateOrder> {
    let cells = (0..table.row_count()).map(|row| table.cell(row, column));
    let mut dates =
        cells.filter(|cell| !matches!(cell, Cell::Null | Cell::Text(""))).map_while(|cell| match cell {
            Cell::Text(text) => Some(text),
            _ => None,
        });
    dates.find_map(|date| if time::has_day_month(date.as_bytes()) { time::evident_order(date) } else { None })
}
