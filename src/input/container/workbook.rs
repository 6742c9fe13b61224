//! An .xlsx workbook as a container with a CSV file for each sheet, so that sheets are read as any table is.

use std::io::{self, BufReader};
use std::sync::Arc;

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, Xlsx};

use super::{Blob, Data, Member, Members, Origin};
use crate::input::{limits, panics};

type Workbook = Xlsx<BufReader<Blob>>;

/// The most rows and columns that Excel allows a sheet.
const ROWS: usize = 1 << 20;
const COLUMNS: usize = 1 << 14;

/// The sheets of the workbook in `blob`, whose zip members are `parts`.
pub fn sheets(blob: Blob, parts: Members, origin: &Arc<Origin>) -> io::Result<Members> {
    // The library holds all of a workbook's strings in memory without a limit. Unpacking every part
    // once beforehand applies our limit on unpacked size.
    for part in parts {
        if let Some(content) = part?.data.content(origin) {
            io::copy(&mut content.into_stream(), &mut io::sink())?;
        }
    }
    let mut workbook = without_panic(|| Workbook::new(BufReader::new(blob)).map_err(io::Error::other))?;
    let worksheets = workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let names: Vec<String> = worksheets.map(|sheet| sheet.name.clone()).collect();
    Ok(Box::new(names.into_iter().map(move |name| {
        let table = without_panic(|| table(&mut workbook, &name))?;
        let (name, size) = (format!("{}.csv", name.trim_start_matches('.')), table.len() as u64);
        Ok(Member { name, size, data: Data::Stored(Blob::of_bytes(table.into())) })
    })))
}

fn without_panic<T>(decode: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    panics::catch(decode).unwrap_or_else(|| Err(io::Error::other("the workbook is damaged")))
}

/// A row as CSV, up to its last filled cell.
#[derive(Clone, Default)]
struct CsvRow {
    text: String,
    /// The column of that cell, from 0.
    column: usize,
}

/// One sheet as CSV. Its byte order mark keeps `--encoding` from applying.
fn table(workbook: &mut Workbook, name: &str) -> io::Result<String> {
    let mut cells = workbook.worksheet_cells_reader(name).map_err(io::Error::other)?;
    let (mut lines, mut last_column, mut bytes) = (Vec::<CsvRow>::new(), 0, 0);
    while let Some(cell) = cells.next_cell().map_err(io::Error::other)? {
        let text = cell_text(cell.get_value());
        if text.is_empty() {
            continue;
        }
        let (row, column) = (cell.get_position().0 as usize, cell.get_position().1 as usize);
        let is_in_order = lines.get(row).is_none_or(|line| line.text.is_empty() || line.column < column);
        if row >= ROWS || column >= COLUMNS || !is_in_order {
            return Err(io::Error::other(format!("a cell of the sheet {name:?} is out of place")));
        }
        lines.resize(lines.len().max(row + 1), CsvRow::default());
        (last_column, bytes) = (last_column.max(column), bytes + text.len());
        if (bytes + lines.len() * last_column) as u64 > limits::HELD_BYTES {
            let cause = format!("the sheet {name:?} is over the limit of 512 MiB; save it as CSV");
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
        }
        let line = &mut lines[row];
        line.text.extend(std::iter::repeat_n(',', column - line.column));
        line.text.push_str(&text);
        line.column = column;
    }
    let mut table = String::from('\u{FEFF}');
    for line in lines {
        table.push_str(&line.text);
        table.extend(std::iter::repeat_n(',', last_column - line.column));
        table.push('\n');
    }
    Ok(table)
}

fn cell_text(cell: &DataRef<'_>) -> String {
    let quoted = |text: &str| {
        if text.is_empty() { String::new() } else { format!("\"{}\"", text.replace('"', "\"\"")) }
    };
    match cell {
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => quoted(text),
        DataRef::SharedString(text) => quoted(text),
        DataRef::Int(number) => number.to_string(),
        // Excel keeps fifteen digits. The exponent tells that a longer id has lost the rest.
        DataRef::Float(number) if number.abs() >= 1e15 => format!("{number:e}").replace('e', "e+"),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(flag) => flag.to_string(),
        DataRef::DateTime(time) => time_text(time),
        DataRef::Error(_) | DataRef::Empty => String::new(),
    }
}

/// A date, a time of day or both, so that a table may have them in two columns.
fn time_text(time: &ExcelDateTime) -> String {
    let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
    let (date, clock) =
        (format!("{year:04}-{month:02}-{day:02}"), format!("{hour:02}:{minute:02}:{second:02}"));
    match time.as_f64() {
        days if days < 1.0 => clock,
        days if days.fract() == 0.0 => date,
        _ => format!("{date} {clock}"),
    }
}
