//! The rows of a file of gold senses or labels, whatever its format.

use std::path::Path;

use unicode_normalization::UnicodeNormalization;

use crate::input::{Row, read_fields, read_lines};
use crate::output::escape::unescape_cell;
use crate::tables::{read_parquet, whole_number};
use crate::{Error, Result};

/// The columns that are read. Of those that mean the same, the first that has a value counts.
const COLUMNS: [&str; 12] = [
    "id_str", "id", "tweet_id", "post_id", "target", "sense", "label", "cluster", "senses", "scores",
    "split", "text",
];
const IDS: std::ops::Range<usize> = 0..4;
const TARGET: usize = 4;
const SENSE: std::ops::Range<usize> = 5..8;
const SENSES: usize = 8;
const SCORES: usize = 9;
const SPLIT: usize = 10;
const TEXT: usize = 11;

/// What one row says of one instance.
pub(super) struct Entry<'a> {
    pub id: &'a str,
    /// Empty if the row names none.
    pub target: &'a str,
    /// The main one first; none if the instance has no label.
    pub senses: Vec<&'a str>,
    pub scores: Vec<(&'a str, f64)>,
    pub split: Option<&'a str>,
    pub text: Option<&'a str>,
}

/// Takes an entry, or says what is wrong with it.
type Sink<'a> = &'a mut dyn FnMut(&Entry) -> Result<(), String>;

/// Hands `sink` every row of JSON lines, CSV, Parquet or a key.
pub(super) fn read_entries(path: &Path, sink: Sink) -> Result<()> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let has_extension = |wanted| name.split('.').skip(1).any(|part| part.eq_ignore_ascii_case(wanted));
    let mut record = 0;
    let mut take_row = |row: &Row| {
        if row.fields.iter().all(Vec::is_empty) {
            return Ok(());
        }
        record += 1;
        let has_id = row.fields[IDS].iter().any(|values| !values.is_empty());
        let position = if has_id { None } else { Some(format!("{name}:{record}")) };
        of_row(row, position.as_deref())
            .and_then(|entry| sink(&entry))
            .map_err(|cause| Error::Failed(format!("{}:{}: {cause}", path.display(), row.line)))
    };
    if has_extension("parquet") {
        return read_parquet(path, &COLUMNS, &mut take_row).map(drop);
    } else if has_extension("key") || !read_fields(path, &COLUMNS, &mut take_row)? {
        if !has_extension("key") && !path.is_file() {
            return Err(Error::Failed(format!(
                "{} is no table, and a key must be a plain file",
                path.display()
            )));
        }
        for line in read_lines(path)? {
            let refuse = |cause| Error::Failed(format!("{}: the line `{line:.80}`: {cause}", path.display()));
            of_key_line(&line)
                .and_then(|entry| entry.map_or(Ok(()), |entry| sink(&entry)))
                .map_err(refuse)?;
        }
    }
    Ok(())
}

fn of_row<'a>(row: &'a Row, position: Option<&'a str>) -> Result<Entry<'a>, String> {
    let values = |columns: &'a [Vec<String>]| {
        columns
            .iter()
            .find(|values| !values.is_empty())
            .into_iter()
            .flatten()
            .map(|value| whole_number(value))
    };
    let mut senses: Vec<&str> = values(&row.fields[SENSE]).collect();
    match &row.fields[SENSES][..] {
        [list] if !senses.contains(&list.as_str()) => senses.extend(split_list(list)),
        list => senses.extend(list.iter().map(String::as_str)),
    }
    let score = |pair: &'a str| {
        weighted(pair, ':')
            .ok_or_else(|| format!("`{pair:.80}` in `scores` is not SENSE:SCORE, such as 2:0.5"))
    };
    let pairs = row.fields[SCORES].iter().flat_map(|pairs| unescape_cell(pairs).split_whitespace());
    Ok(Entry {
        id: unescape_cell(values(&row.fields[IDS]).next().or(position).unwrap_or_default()),
        target: unescape_cell(row.first(TARGET).unwrap_or_default().trim()),
        senses,
        scores: pairs.map(score).collect::<Result<_, _>>()?,
        split: row.first(SPLIT),
        text: row.first(TEXT),
    })
}

/// A name in the form in which it is compared: in lower case and NFKC, with `_` for spaces, which a
/// key file cannot hold.
pub(super) fn normal_name(name: &str) -> String {
    name.nfkc().collect::<String>().to_lowercase().split_whitespace().collect::<Vec<_>>().join("_")
}

/// The names in a cell such as `a|b` or, as pandas saves a list, `['a', 'b']`.
fn split_list(cell: &str) -> impl Iterator<Item = &str> {
    let names = cell.trim_matches(['[', ']']).split(['|', ',']);
    names.map(|name| name.trim_matches([' ', '\'', '"'])).filter(|name| !name.is_empty())
}

/// A name and the finite number that follows its last `separator`.
fn weighted(text: &str, separator: char) -> Option<(&str, f64)> {
    let (name, weight) = text.rsplit_once(separator)?;
    weight.parse().ok().filter(|weight: &f64| weight.is_finite()).map(|weight| (name, weight))
}

/// The entry of a line `TARGET ID SENSE[/WEIGHT]... [!! COMMENT]`; none if it is all comment.
fn of_key_line(line: &str) -> Result<Option<Entry<'_>>, String> {
    let mut words = line.split_whitespace().take_while(|word| !word.starts_with("!!"));
    let Some(target) = words.next() else { return Ok(None) };
    let id = words.next().ok_or("expected a key's TARGET ID SENSE, or a header with id, target and sense")?;
    let mut scores: Vec<(&str, f64)> = words.map(|word| weighted(word, '/').unwrap_or((word, 1.0))).collect();
    scores.sort_by(|a, b| b.1.total_cmp(&a.1));
    let senses = scores.iter().map(|(sense, _)| *sense).collect();
    let (id, target) = (unescape_cell(id), unescape_cell(target));
    Ok(Some(Entry { id, target, senses, scores, split: None, text: None }))
}
