//! Small files that are not posts, such as gold senses, labels and lists of targets, read by the same rules.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::account::{Cause, printable};
use super::container::{self, Content};
use super::format::columns::position_of;
use super::format::sample::Sample;
use super::frame::{Framer, Framing};
use super::json::{Kind, Value, scan_object};
use super::listing::InputFile;
use super::source::sniff;
use super::{ReadOptions, options::Rules};
use crate::error::Doing;
use crate::{Error, Result};

/// The fields of one record, in the order in which they were asked for.
#[derive(Clone, Debug, Default)]
pub struct Row {
    /// The line on which the record starts, from 1.
    pub line: u64,
    /// Each field's values: none if it is absent, null or empty, and several for a JSON list.
    pub fields: Vec<Vec<String>>,
}

impl Row {
    /// The first value of the `field`th field.
    pub fn first(&self, field: usize) -> Option<&str> {
        self.fields[field].first().map(String::as_str)
    }
}

/// The lines of a text file or `-` that are not blank, trimmed. It may be compressed, or in UTF-16.
pub fn read_lines(path: &Path) -> Result<Vec<String>> {
    let (bytes, mut lines) = (read_text(path)?, Vec::new());
    each_record(path, &bytes, Framer::new(Framing::Lines, &bytes), |_, line| {
        if !line.trim().is_empty() {
            lines.push(line.trim().to_owned());
        }
        Ok(())
    })?;
    Ok(lines)
}

/// Hands `sink` the fields called `names`, in any letter case, of each record of a JSON or CSV file or `-`.
///
/// A malformed record is an error. Returns false, with no record read, if the file is neither JSON nor a table
/// whose header has one of `names`.
pub fn read_fields(path: &Path, names: &[&str], sink: &mut dyn FnMut(&Row) -> Result<()>) -> Result<bool> {
    let bytes = read_text(path)?;
    let mut emit = |line, fields: &mut dyn Iterator<Item = Vec<String>>| {
        let mut fields: Vec<_> = fields.collect();
        fields.iter_mut().for_each(|values| values.retain(|value| !value.is_empty()));
        sink(&Row { line, fields })
    };
    if let Some(framing) = sniff::json_framing(&bytes, &sniff::extension(&path.to_string_lossy())) {
        each_record(path, &bytes, Framer::new(framing, &bytes), |line, record| {
            let (record, mut found) = (record.trim(), vec![Value::default(); names.len()]);
            let end = scan_object(record, |key, value| {
                // A name in the right letter case beats one in another.
                if let Some(at) = names.iter().position(|name| name.eq_ignore_ascii_case(key))
                    && (names[at] == key || found[at].kind == Kind::Null)
                {
                    found[at] = value;
                }
            });
            if end != Some(record.len()) {
                return Err(malformed(path, line, Cause::Json.words()));
            }
            let values = |field: Value<'_>| field.items().map(|item| item.text().into_owned()).collect();
            emit(line, &mut found.into_iter().map(values))
        })?;
        return Ok(true);
    }
    let samples = Sample::all(&bytes, true);
    let places = |header: &[String]| names.iter().map(|name| position_of(header, name)).collect::<Vec<_>>();
    let headers = samples
        .iter()
        .flat_map(|sample| sample.rows.iter().enumerate().map(move |(at, row)| (sample, at, row)));
    let best = headers.min_by_key(|(.., row)| places(row).iter().filter(|place| place.is_none()).count());
    let Some((sample, at, header)) = best.filter(|(.., row)| places(row).iter().any(Option::is_some)) else {
        return Ok(false);
    };
    let ((framer, preamble), places, mut cells) = (sample.after(at + 1, &bytes), places(header), Vec::new());
    each_record(path, &bytes[preamble..], framer, |line, row| {
        if !sample.dialect.split(row, &mut cells) {
            return Err(malformed(path, line, Cause::OpenQuote.words()));
        } else if cells.iter().skip(header.len()).any(|cell| !cell.raw.is_empty()) {
            return Err(malformed(path, line, Cause::Columns.words()));
        }
        let cell =
            |place: &Option<usize>| Some(cells.get((*place)?)?.text_in(&mut String::new()).trim().to_owned());
        emit(line, &mut places.iter().map(|place| Vec::from_iter(cell(place))))
    })?;
    Ok(true)
}

fn read_text(path: &Path) -> Result<Vec<u8>> {
    let (entry, rules) = (InputFile::at(path)?, Arc::new(Rules::new(&ReadOptions::default())?));
    let (mut place, mut bytes) = (entry.place(&rules), Vec::new());
    let content: Content = entry.content(&place, Arc::default()).doing("read", path)?;
    let (_, content) = place.decompress(content).doing("read", path)?;
    container::decode(content.into_stream(), None)
        .take(u32::MAX.into())
        .read_to_end(&mut bytes)
        .doing("read", path)?;
    if bytes.len() == u32::MAX as usize {
        return Err(Error::Failed(format!("{} is over the limit of 4 GiB; split it", path.display())));
    }
    Ok(bytes)
}

fn each_record<'a>(
    path: &Path,
    bytes: &'a [u8],
    mut framer: Framer,
    mut read: impl FnMut(u64, &'a str) -> Result<()>,
) -> Result<()> {
    let mut spans = Vec::new();
    framer.cut(bytes, true, &mut spans);
    spans.iter().try_for_each(|span| match str::from_utf8(&bytes[span.range()]) {
        Ok(record) => read(span.line, record),
        Err(_) => Err(malformed(path, span.line, "not valid UTF-8; save the file as UTF-8")),
    })
}

fn malformed(path: &Path, line: u64, cause: &str) -> Error {
    Error::Failed(printable(&format!("{}:{line}: {cause}", path.display())))
}
