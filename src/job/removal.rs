//! `--remove`: a list of ids becomes deletion notices.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use crate::corpus::{Held, LIVE, Row, SegmentBuilder, Shard};
use crate::dataflow::Engine;
use crate::input::{Record, read_lines};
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
    read_lines(path)?.into_iter().map(id_in).filter(|id| !id.as_ref().is_ok_and(String::is_empty)).collect()
}

/// Adds a notice for each id to worker 0's shard. A stored post with no id may be named as `FILE:RECORD`.
pub fn add_notices(engine: &mut Engine<'_>, ids: &[String]) -> Result<()> {
    let named = unnamed_posts(&engine.local().shard, ids)?;
    let mut keys = BTreeMap::<String, BTreeSet<u64>>::new();
    engine
        .report(&named)?
        .into_iter()
        .flatten()
        .for_each(|(name, key)| _ = keys.entry(name).or_default().insert(key));
    if let Some((name, keys)) = keys.iter().find(|(_, keys)| keys.len() > 1) {
        return Err(Error::Failed(format!(
            "{name} names {} different posts, from files of one name; nothing was changed; leave it out of --remove",
            keys.len()
        )));
    }
    let local = &mut *engine.local();
    let mut builder = SegmentBuilder::new(None, local.shard.memory.scratch());
    for (at, id) in ids.iter().enumerate().filter(|_| local.index == 0) {
        let mut unused = String::new();
        let notice = Row::of(Record::Deleted(id), &mut unused);
        builder.push(Row {
            id_key: keys.get(id).and_then(BTreeSet::first).map_or(notice.id_key, |key| *key),
            ..notice
        });
        if builder.is_full() || at + 1 == ids.len() {
            local.shard.add(Held::fresh(builder.seal())?)?;
        }
    }
    Ok(())
}

/// The shard's live posts with no id that go by one of `names`, with their keys.
fn unnamed_posts(shard: &Shard, names: &[String]) -> Result<Vec<(String, u64)>> {
    let names: HashSet<&str> = names.iter().map(String::as_str).filter(|name| name.contains(':')).collect();
    let mut found = Vec::new();
    for held in shard.held.iter().filter(|_| !names.is_empty()) {
        let opened = held.segment.open()?;
        let view = opened.view();
        let is_named =
            |row: &usize| view.flags[*row] & Row::UNNAMED != 0 && names.contains(view.ids.get(*row));
        found.extend(
            held.rows(LIVE).filter(is_named).map(|row| (view.ids.get(row).to_owned(), view.id_keys[row])),
        );
    }
    Ok(found)
}
