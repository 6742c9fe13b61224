//! Whether a text is a table, and if so where its header is and which columns hold what.

use std::cmp::Reverse;

use super::columns::{Columns, Role, chosen, only, plain_name};
use super::csv::Table;
use super::sample::{NO_SEPARATOR, SEPARATORS, Sample};
use crate::input::ReadOptions;
use crate::input::frame::Framer;
use crate::input::options::Rules;
use crate::input::partition::Partition;
use crate::input::time;

/// The header is sought among this many first rows, as titles may stand above it.
const TITLE_ROWS: usize = 30;
/// A personal archive comes with its viewer's code, and a data set with notes, parts of which can look like a header.
const NO_TABLES: [&str; 5] = ["js", "css", "map", "md", "rst"];

/// A table, a framer that has passed its header, and the bytes up to there.
type Found = (Table, Framer, usize);

/// The table that starts with `head`. None if the text is no table, and a message if the table
/// lacks a column.
pub fn find_table(
    head: &[u8],
    whole: bool,
    extension: &str,
    rules: &Rules,
    partition: &Partition,
) -> Option<Result<Found, String>> {
    if NO_TABLES.contains(&extension) {
        return None;
    }
    let (options, named) = (&rules.given, ["csv", "tsv", "tab"].contains(&extension));
    let mut samples = Sample::all(head, whole);
    samples.retain(|sample| !sample.rows.is_empty());
    let headed = samples.iter().filter_map(|sample| Some((sample, header(sample, named, options)?)));
    let widest = headed.min_by_key(|(sample, at)| (!sample.is_regular(*at), Reverse(sample.rows[*at].len())));
    if let Some((sample, at)) = widest
        && (extension != "txt" || sample.rows[at].len() > 1 || options.text_column.is_some())
    {
        let columns = named_columns(sample, at, options);
        return Some(match columns.complaint(&sample.rows[at], options, partition) {
            Some(complaint) => Err(complaint),
            None => Ok(table(sample, columns, Some(at), head)),
        });
    }
    let sample =
        samples.iter().min_by_key(|sample| (sample.rows[0].len() == 1, Reverse(sample.agreeing(0))))?;
    let first = &sample.rows[0];
    let numbered =
        Columns::numbered(options).filter(|columns| columns.0.iter().all(|&(_, at)| at < first.len()));
    if let Some(columns) = numbered.or_else(|| sentiment140(first)) {
        return Some(Ok(table(sample, columns, None, head)));
    } else if chosen(options).next().is_none()
        && let Some((sample, columns)) =
            samples.iter().find_map(|sample| Some((sample, under_tweet_ids(sample)?)))
    {
        return Some(Ok(table(sample, columns, None, head)));
    }
    // Prose has commas too, but not the same number on every line, and not between single words.
    let is_labels = !head[..sample.ends[0]].contains(&b' ') && first.iter().all(|cell| cell.len() <= 32);
    let is_even = first.len() > 1 && sample.rows.len() > 1 && sample.agreeing(0) == sample.rows.len() - 1;
    let is_table = named || extension != "txt" && is_even && is_labels;
    if !is_table {
        return None;
    }
    let complaint = Columns::find(first, options).complaint(first, options, partition);
    Some(Err(complaint.unwrap_or_else(|| "it has no header row".into())))
}

/// The row that names a text column. Titles may stand above it, but no rows of the table itself.
fn header(sample: &Sample, named: bool, options: &ReadOptions) -> Option<usize> {
    let filled = |row: &[String]| row.iter().filter(|cell| !cell.is_empty()).count();
    let is_header = |&at: &usize| {
        let row = &sample.rows[at];
        // Read as a single column, the header `id,text` would pass for one name that ends in
        // "text".
        let is_split = match sample.dialect.separator {
            NO_SEPARATOR => {
                options.text_column.is_some() || !row.concat().bytes().any(|byte| SEPARATORS.contains(&byte))
            }
            _ => row.len() > 1,
        };
        if !is_split || row.iter().all(|cell| cell.len() > 64) {
            return false;
        }
        let columns = named_columns(sample, at, options);
        let is_alike =
            |above: &Vec<String>| above.len() == row.len() && filled(above) + 1 >= filled(row).max(3);
        // A post may end in "text" too.
        let is_name = |text: usize| {
            row[text].split(' ').count() <= 2
                || !plain_name(&row[text]).ends_with("text")
                || options.text_column.is_some()
        };
        let is_certain = columns.0.len() > 1 && row.len() > 1;
        let is_first = !sample.rows[..at].iter().any(is_alike) && (named || at == 0 && sample.is_regular(at));
        columns.place(Role::Text).is_some_and(is_name) && (is_certain || is_first)
    };
    let headers = (0..sample.rows.len().min(TITLE_ROWS)).filter(is_header);
    headers.min_by_key(|&at| filled(&sample.rows[at]) == 1)
}

/// The columns, if the row `header` has their names. One called `tweets` may be the texts or a count.
fn named_columns(sample: &Sample, header: usize, options: &ReadOptions) -> Columns {
    let (names, below) = (&sample.rows[header], &sample.rows[header + 1..]);
    let mut columns = Columns::find(names, options);
    if columns.place(Role::Text).is_none() && options.text_column.is_none() {
        let has_words =
            |&at: &usize| below.iter().any(|row| row.get(at).is_some_and(|cell| cell.contains(' ')));
        columns.set(Role::Text, names.iter().position(|name| plain_name(name) == "tweets").filter(has_words));
    }
    columns
}

fn is_time(cell: &str) -> bool {
    time::parse(cell, None) != Err(time::TimeError::Unreadable)
}

/// Sentiment140 has no header: polarity, id, date, query, user and text.
fn sentiment140(first: &[String]) -> Option<Columns> {
    let [polarity, _, date, _, _, _] = first else { return None };
    let fits = ["0", "2", "4"].contains(&&**polarity) && is_time(date);
    if fits { Some(Columns(vec![(Role::Id, 1), (Role::Time, 2), (Role::Text, 5)])) } else { None }
}

/// Shared tasks and research corpora have no header either: a tweet's id, a time or labels, and the text.
fn under_tweet_ids(sample: &Sample) -> Option<Columns> {
    let is_id =
        |cell: &str| (16..=19).contains(&cell.len()) && cell.bytes().all(|byte| byte.is_ascii_digit());
    let first = &sample.rows[0];
    let time = (1..first.len()).find(|&at| first[at].contains(':') && is_time(&first[at]));
    let most = |at: usize, test: &dyn Fn(&str) -> bool| {
        2 * sample.rows.iter().filter(|row| row.get(at).is_some_and(|cell| test(cell))).count()
            > sample.rows.len()
    };
    let is_sentence = |cell: &str| cell.split(' ').count() > 3 && !cell.starts_with('{');
    let text = only((1..first.len()).filter(|&at| Some(at) != time && most(at, &is_sentence)))?;
    if !is_id(&first[0]) || !most(0, &is_id) {
        return None;
    }
    let mut columns = Columns(vec![(Role::Id, 0), (Role::Text, text)]);
    columns.set(Role::Time, time);
    Some(columns)
}

fn table(sample: &Sample, columns: Columns, header: Option<usize>, head: &[u8]) -> Found {
    let (dialect, width) = (sample.dialect, sample.rows[header.unwrap_or(0)].len());
    let names = header.map_or(Vec::new(), |at| sample.rows[at].clone());
    let (framer, preamble) = sample.after(header.map_or(0, |at| at + 1), head);
    let header_line = head[..preamble].rsplit(|&byte| byte == framer.line_end).next().unwrap_or_default();
    let table = Table {
        escaped_line_ends: names.iter().any(|name| plain_name(name).starts_with("referencedtweets")),
        spaced: header_line.windows(2).any(|pair| pair == [dialect.separator, b' ']),
        // Files that are separated by tabs or bars seldom quote their cells, so a last column may
        // hold separators.
        open_ended: header.is_none()
            && b"\t|".contains(&dialect.separator)
            && columns.place(Role::Text) == Some(width - 1),
        header: names,
        dialect,
        columns,
        extra: Vec::new(),
        width,
    };
    (table, framer, preamble)
}
