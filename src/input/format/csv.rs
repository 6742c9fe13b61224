//! CSV and TSV, as twarc-csv, twint, Sentiment140, Kaggle, pandas and spreadsheets write them.

use std::cmp::Reverse;

use super::columns::{self, ByRole, Columns, Role, plain_name};
use crate::input::account::Cause;
use crate::input::cells::{Cell, Dialect, Quoted};
use crate::input::emit::Emitter;
use crate::input::frame::{Framer, Framing};
use crate::input::options::Rules;
use crate::input::sniff::{HEAD_BYTES, Sniffed};
use crate::input::time;

const SEPARATORS: [u8; 4] = *b",\t;|";
/// For a table of one column, whose commas are text.
const NO_SEPARATOR: u8 = 0x1F;
const SAMPLE_ROWS: usize = 60;
const TITLE_ROWS: usize = 30;

/// How to read the rows of one table.
pub struct Table {
    dialect: Dialect,
    columns: Columns,
    width: usize,
    /// Empty if the table has none.
    header: Vec<String>,
    /// twarc-csv writes a line end as `\n`.
    escaped_line_ends: bool,
    /// Whether a space follows each separator.
    spaced: bool,
}

/// The first rows of a text, if it is taken to have one separator.
pub struct Sample {
    pub dialect: Dialect,
    pub rows: Vec<Vec<String>>,
    /// Where each row ends.
    ends: Vec<usize>,
}

impl Sample {
    /// A sample for each separator that occurs, and one for a single column.
    pub fn all(head: &[u8], whole: bool) -> Vec<Sample> {
        let (head, whole) =
            if head.len() > HEAD_BYTES { (&head[..HEAD_BYTES], false) } else { (head, whole) };
        let present = SEPARATORS.into_iter().filter(|separator| head.contains(separator));
        present.chain([NO_SEPARATOR]).map(|separator| Sample::new(head, whole, separator)).collect()
    }

    fn new(head: &[u8], whole: bool, separator: u8) -> Sample {
        let mut dialect = Dialect { separator, quoting: true };
        let mut opens =
            memchr::memchr_iter(b'"', head).filter(|&at| at == 0 || b"\t\n".contains(&head[at - 1]));
        dialect.quoting = separator != b'\t' || quotes_cells(dialect, head, &mut opens);
        let (mut spans, mut sample) = (Vec::new(), Sample { dialect, rows: Vec::new(), ends: Vec::new() });
        Framer::new(Framing::Rows(dialect), head).cut(head, whole, &mut spans);
        for span in spans.iter().take(SAMPLE_ROWS) {
            let (row, mut cells) = (String::from_utf8_lossy(&head[span.range()]), Vec::new());
            dialect.split(&row, &mut cells);
            sample
                .rows
                .push(cells.iter().map(|cell| cell.text_in(&mut String::new()).trim().to_owned()).collect());
            sample.ends.push(span.range().end);
        }
        sample
    }

    /// A framer that has passed the first `rows` rows, and the bytes that they take.
    pub fn after(&self, rows: usize, head: &[u8]) -> (Framer, usize) {
        let mut framer = Framer::new(Framing::Rows(self.dialect), head);
        let end = rows.checked_sub(1).map_or(0, |last| self.ends[last]);
        framer.lines = memchr::memchr_iter(framer.line_end, &head[..end]).count() as u64;
        (framer, end)
    }

    /// How many of the rows below `row` are as wide as it is.
    fn agreeing(&self, row: usize) -> usize {
        self.rows[row + 1..].iter().filter(|below| below.len() == self.rows[row].len()).count()
    }

    fn is_regular(&self, row: usize) -> bool {
        2 * self.agreeing(row) >= self.rows.len() - row - 1
    }

    /// The row that names a text column. Titles may stand above it, but no rows of the table itself.
    fn header(&self, named: bool, rules: &Rules) -> Option<usize> {
        let filled = |row: &[String]| row.iter().filter(|cell| !cell.is_empty()).count();
        let is_header = |&at: &usize| {
            let row = &self.rows[at];
            if row.iter().all(|cell| cell.len() > 64)
                || row.len() == 1 && self.dialect.separator != NO_SEPARATOR
            {
                return false;
            }
            let columns = Columns::find(row, &rules.given);
            let is_alike =
                |above: &Vec<String>| above.len() == row.len() && filled(above) + 1 >= filled(row).max(3);
            let is_name =
                |text: usize| row[text].split(' ').count() <= 2 || rules.given.text_column.is_some();
            let is_certain = columns.0.len() > 1 && row.len() > 1;
            let is_first = !self.rows[..at].iter().any(is_alike) && (named || at == 0 && self.is_regular(at));
            columns.place(Role::Text).is_some_and(is_name) && (is_certain || is_first)
        };
        let headers = (0..self.rows.len().min(TITLE_ROWS)).filter(is_header);
        headers.min_by_key(|&at| filled(&self.rows[at]) == 1)
    }

    /// Sentiment140 has no header: polarity, id, date, query, user and text.
    fn is_sentiment140(&self) -> bool {
        let fits = |row: &Vec<String>| {
            matches!(&row[..], [polarity, _, date, ..] if row.len() == 6 && ["0", "2", "4"].contains(&&**polarity)
                && time::parse(date, None) != Err(time::Flaw::Unreadable))
        };
        self.rows.first().is_some_and(fits)
    }

    fn table(&self, columns: Columns, header: Option<usize>, head: &[u8]) -> (Table, Framer, usize) {
        let names = header.map_or(Vec::new(), |at| self.rows[at].clone());
        let escaped_line_ends = names.iter().any(|name| plain_name(name).starts_with("referencedtweets"));
        let width = self.rows[header.unwrap_or(0)].len();
        let (framer, preamble) = self.after(header.map_or(0, |at| at + 1), head);
        let header_line = head[..preamble].rsplit(|&byte| byte == framer.line_end).next().unwrap_or_default();
        let spaced = header_line.windows(2).any(|pair| pair == [self.dialect.separator, b' ']);
        (
            Table { dialect: self.dialect, columns, width, header: names, escaped_line_ends, spaced },
            framer,
            preamble,
        )
    }
}

/// False if the quotes that open cells are plainly text, as in many tab-separated files.
fn quotes_cells(dialect: Dialect, head: &[u8], opens: &mut dyn Iterator<Item = usize>) -> bool {
    let mut passed = 0;
    for open in opens {
        match dialect.close(head, open) {
            _ if open < passed => {}
            Quoted::Closed { at, .. } => passed = at + 1,
            Quoted::Stray => return false,
            Quoted::Open => break,
        }
    }
    true
}

/// The table that opens with `head`, a framer that has passed its header, and the bytes up to there.
/// None if the text is no table.
pub fn find_table(
    head: &[u8],
    whole: bool,
    extension: &str,
    rules: &Rules,
) -> Option<Result<(Table, Framer, usize), Sniffed>> {
    let (options, named) = (&rules.given, ["csv", "tsv", "tab"].contains(&extension));
    let mut samples = Sample::all(head, whole);
    samples.retain(|sample| !sample.rows.is_empty());
    let headed = samples.iter().filter_map(|sample| Some((sample, sample.header(named, rules)?)));
    let widest = headed.min_by_key(|(sample, at)| (!sample.is_regular(*at), Reverse(sample.rows[*at].len())));
    if let Some((sample, at)) = widest.filter(|(sample, at)| {
        extension != "txt" || sample.rows[*at].len() > 1 || options.text_column.is_some()
    }) {
        let columns = Columns::find(&sample.rows[at], options);
        return Some(match columns.complaint(&sample.rows[at], options) {
            Some(complaint) => Err(Sniffed::NoColumn(complaint)),
            None => Ok(sample.table(columns, Some(at), head)),
        });
    }
    let sample =
        samples.iter().min_by_key(|sample| (sample.rows[0].len() == 1, Reverse(sample.agreeing(0))))?;
    let first = &sample.rows[0];
    if let Some(columns) =
        Columns::numbered(options).filter(|columns| columns.0.iter().all(|&(_, at)| at < first.len()))
    {
        return Some(Ok(sample.table(columns, None, head)));
    } else if sample.is_sentiment140() {
        return Some(Ok(sample.table(
            Columns(vec![(Role::Id, 1), (Role::Time, 2), (Role::Text, 5)]),
            None,
            head,
        )));
    }
    // Lines of prose have commas too, but not so evenly, and not between single words.
    let is_labels = !head[..sample.ends[0]].contains(&b' ') && first.iter().all(|cell| cell.len() <= 32);
    let is_even = first.len() > 1 && sample.rows.len() > 1 && sample.agreeing(0) == sample.rows.len() - 1;
    let is_table = named || extension != "txt" && is_even && is_labels;
    let complaint = || Columns::find(first, options).complaint(first, options);
    is_table.then(|| Err(Sniffed::NoColumn(complaint().unwrap_or_else(|| "it has no header row".into()))))
}

impl Table {
    /// A row's time as it is spelled.
    pub fn time_of(&self, row: &str) -> String {
        let mut cells = Vec::new();
        self.dialect.split(row, &mut cells);
        self.columns.place(Role::Time).and_then(|at| cells.get(at)).map_or("", |cell| cell.raw).to_owned()
    }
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
        if !table.dialect.split(row, cells) {
            return out.note(Cause::OpenQuote);
        }
        // Cells may be missing from a row's end only if its text is seen to be whole.
        let fits = match cells.get(table.width..) {
            Some(extra) => extra.iter().all(|cell| cell.raw.trim().is_empty()),
            None => cells.len() > *text + 1,
        };
        if !fits {
            return out
                .note_with(Cause::Columns, || format!("{} cells instead of {}", cells.len(), table.width));
        }
        let is_name = |at: usize| {
            cells.get(at).is_some_and(|cell| cell.raw.trim_ascii().eq_ignore_ascii_case(&table.header[at]))
        };
        // A post may say just "text", but not beside a second column's name.
        if table.header.len() > 1 && is_name(*text) && (0..table.width).filter(|&at| is_name(at)).count() > 1
        {
            return out.note(Cause::Header);
        }
        let mut values = ByRole::default();
        for (&(role, at), scratch) in table.columns.0.iter().zip(scratch) {
            values[role] = cells.get(at).map_or("", |cell| cell.text_in(scratch));
        }
        if table.spaced {
            values[Role::Text] = values[Role::Text].trim_start_matches(' ');
        }
        let unescaped;
        if table.escaped_line_ends && values[Role::Text].contains("\\n") {
            unescaped = values[Role::Text].replace("\\n", "\n");
            values[Role::Text] = &unescaped;
        }
        columns::emit(&values, None, true, out);
    }
}
