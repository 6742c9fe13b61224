//! Reads answered posts, and refuses answers that contradict each other.

use std::path::Path;

use hashbrown::HashMap;
use unicode_normalization::UnicodeNormalization;

use super::Answer;
use crate::corpus::key_of;
use crate::input::Row;
use crate::output::escape::unescape_cell;
use crate::senses::name_key;
use crate::tables::{read_table, whole_number};
use crate::{Error, Result};

/// The columns that are read. Of the ids, the first that has a value counts.
const COLUMNS: [&str; 8] = ["sense", "target", "text", "text_hash", "id_str", "id", "tweet_id", "post_id"];
const SENSE: usize = 0;
const TARGET: usize = 1;
const TEXT: usize = 2;
const TEXT_HASH: usize = 3;
const IDS: std::ops::Range<usize> = 4..8;

/// A row of an examples file.
#[derive(Clone, Debug)]
pub struct Example {
    pub target: String,
    pub answer: Answer,
    /// `FILE:LINE`.
    pub place: String,
}

/// The rows of a file that have a sense.
pub fn read(path: &Path) -> Result<Vec<Example>> {
    let mut examples = Vec::new();
    let is_table = read_table(path, &COLUMNS, &mut |row| {
        if row.first(SENSE).is_some_and(|sense| !sense.trim().is_empty()) {
            let place = format!("{}:{}", path.display(), row.line);
            let (target, answer) = parse(row).map_err(|cause| Error::Usage(format!("{place}: {cause}")))?;
            examples.push(Example { target, answer, place });
        }
        Ok(())
    })?;
    // Answers under another heading would be lost in silence.
    let is_empty = path.metadata().is_ok_and(|file| file.len() == 0);
    if examples.is_empty() && !is_empty && !(is_table && read_table(path, &["sense"], &mut |_| Ok(()))?) {
        return Err(Error::Usage(format!(
            "{} has no column `sense`; examples have the columns target, sense, and id or text",
            path.display()
        )));
    }
    Ok(examples)
}

fn parse(row: &Row) -> Result<(String, Answer), &'static str> {
    let cell = |column: usize| row.first(column).map(unescape_cell);
    let target = cell(TARGET).ok_or("the row has a sense but no `target`")?;
    if row.fields[SENSE].len() > 1 {
        return Err("the row has several senses; give a post one");
    }
    let text_key = match cell(TEXT_HASH) {
        Some(hash) => {
            Some(parse_hash(hash).ok_or("its `text_hash` is not as senseflow wrote it; empty that cell")?)
        }
        None => cell(TEXT).map(key_of),
    };
    let id = IDS.into_iter().find_map(cell).map(|id| whole_number(id.trim()).to_owned());
    if id.is_none() && text_key.is_none() {
        return Err("the row has a sense but neither an `id` nor a `text`");
    }
    let sense = whole_number(cell(SENSE).unwrap_or_default().trim()).nfc().collect();
    Ok((target.trim().to_owned(), Answer { text_key, id, text: cell(TEXT).map(str::to_owned), sense }))
}

/// A text's hash as a cell. The letter keeps a spreadsheet from taking it for a number.
pub fn hash_cell(text_key: u64) -> String {
    format!("h{text_key:016x}")
}

fn parse_hash(cell: &str) -> Option<u64> {
    u64::from_str_radix(cell.strip_prefix('h')?, 16).ok()
}

/// Refuses `Car` beside `car`, in one target's `rows` or among its `names` in the names file.
pub fn require_one_spelling<'a>(rows: &[Example], names: impl Iterator<Item = &'a String>) -> Result<()> {
    let mut first = HashMap::<String, (&str, &str)>::new();
    for name in names {
        first.entry(name_key(name)).or_insert((name, "the names file"));
    }
    for Example { answer: Answer { sense, .. }, place, .. } in rows {
        let (other, other_place) = *first.entry(name_key(sense)).or_insert((sense, place));
        if other != sense {
            return Err(Error::Usage(format!(
                "{place}: the sense {sense:?} is {other:?} in {other_place}; spell it in one way"
            )));
        }
    }
    Ok(())
}

/// Refuses two of one target's `rows` that give one post different senses.
///
/// Different posts may share an id or a text, so rows that give both must have both in common.
pub fn require_agreement(rows: &[Example]) -> Result<()> {
    let mut by_post = HashMap::<(Option<&str>, Option<u64>), &Example>::new();
    for row in rows {
        require_same_sense(
            by_post.entry((row.answer.id.as_deref(), row.answer.text_key)).or_insert(row),
            row,
        )?;
    }
    for row in rows {
        for post in [(row.answer.id.as_deref(), None), (None, row.answer.text_key)] {
            if let Some(other) = by_post.get(&post) {
                require_same_sense(other, row)?;
            }
        }
    }
    Ok(())
}

fn require_same_sense(first: &Example, second: &Example) -> Result<()> {
    if first.answer.sense == second.answer.sense {
        return Ok(());
    }
    Err(Error::Usage(format!(
        "{}: this post is {:?} here, and {:?} in {}; keep one answer",
        second.place, second.answer.sense, first.answer.sense, first.place
    )))
}
