//! `--remove`: a list of ids becomes deletion notices.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use crate::corpus::{Columns, LIVE, LiveSegment, Row};
use crate::dataflow::Engine;
use crate::input::read_lines;
use crate::{Error, Result};

/// The ids in a file, one a line, without the quotes and separators that a spreadsheet leaves.
pub fn read_ids(path: &Path) -> Result<Vec<String>> {
    let id_in = |line: String| {
        let id = line.trim_end_matches([',', ';']).trim_start_matches(['=', '\'']).trim_matches('"');
        let is_rounded = id.contains(['.', ',', 'E']) && id.replace(',', ".").parse::<f64>().is_ok();
        let is_name = id.rsplit_once(':').is_some_and(|(_, record)| record.parse::<u64>().is_ok());
        if is_rounded || (id.contains([',', ';', '\t', ' ', '"', '{', '[']) && !is_name) {
            return Err(Error::Failed(format!(
                "{}: {line:?} is no id; give one id a line, as text that no spreadsheet has rounded \
                 (deletion notices go in as INPUT)",
                path.display()
            )));
        }
        Ok(id.to_owned())
    };
    let mut ids = read_lines(path)?.into_iter().map(id_in).collect::<Result<Vec<_>>>()?;
    ids.retain(|id| !id.is_empty());
    Ok(ids)
}

/// At worker 0, segments with a notice for each id. A post of `stored` that has no id may be named as `FILE:RECORD`.
pub fn notices<'a, R: Clone>(
    engine: &mut Engine<'_, R>,
    stored: impl Iterator<Item = &'a LiveSegment>,
    ids: &[String],
) -> Result<Vec<LiveSegment>> {
    let named = unnamed_posts(stored, ids)?;
    let mut keys = BTreeMap::<String, BTreeSet<u64>>::new();
    for (name, key) in engine.report(&named)?.into_iter().flatten() {
        keys.entry(name).or_default().insert(key);
    }
    if let Some((name, keys)) = keys.iter().find(|(_, keys)| keys.len() > 1) {
        return Err(Error::Failed(format!(
            "{name} names {} different posts, from files of one name; nothing was changed; leave it out of --remove",
            keys.len()
        )));
    }
    if engine.index() > 0 {
        return Ok(Vec::new());
    }
    engine.segments_of(ids.iter().map(|id| {
        let notice = Row::notice(Row::DELETED, id);
        Row { id_key: keys.get(id).and_then(BTreeSet::first).map_or(notice.id_key, |key| *key), ..notice }
    }))
}

/// The live posts with no id that go by one of `names`, with their keys.
fn unnamed_posts<'a>(
    segments: impl Iterator<Item = &'a LiveSegment>,
    names: &[String],
) -> Result<Vec<(String, u64)>> {
    let names: HashSet<&str> = names.iter().map(String::as_str).filter(|name| name.contains(':')).collect();
    let mut found = Vec::new();
    if names.is_empty() {
        return Ok(found);
    }
    for live in segments {
        let opened = live.segment.open_only(Columns::Rows)?;
        let view = opened.view();
        let is_named =
            |row: &usize| view.flags[*row] & Row::UNNAMED != 0 && names.contains(view.ids.get(*row));
        found.extend(
            live.rows(LIVE).filter(is_named).map(|row| (view.ids.get(row).to_owned(), view.id_keys[row])),
        );
    }
    Ok(found)
}
