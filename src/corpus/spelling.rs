//! Words that are spelled much like a target that never occurs.

use std::collections::BTreeMap;

use super::View;

/// For each name, the near words with the number of their uses.
pub type NearWords = Vec<BTreeMap<String, u64>>;

/// Which bytes a word has, folded into 64 bits.
fn letters(word: &[u8]) -> u64 {
    word.iter().fold(0, |set, byte| set | 1 << (byte % 64))
}

/// The words in these rows of a segment that are an edit or two from each of `names`.
pub fn near_words_in(view: &View<'_>, rows: impl Iterator<Item = usize>, names: &[String]) -> NearWords {
    let mut near = vec![BTreeMap::new(); names.len()];
    let sought: Vec<_> = names
        .iter()
        .map(|name| (name, letters(name.as_bytes()), if name.chars().count() < 6 { 1 } else { 2 }))
        .collect();
    let mut uses = vec![0; view.words.len()];
    rows.flat_map(|row| view.tokens_of(row)).for_each(|token| uses[token.index()] += 1);
    for (entry, &uses) in uses.iter().enumerate().filter(|(_, uses)| **uses > 0) {
        let word = view.surfaces.bytes_of(entry);
        let has = letters(word);
        for (&(name, wants, edits), near) in sought.iter().zip(&mut near) {
            let width = if name.is_ascii() { 1 } else { 3 };
            if word.len().abs_diff(name.len()) <= edits * width
                && (has ^ wants).count_ones() as usize <= 2 * edits * width
                && (1..=edits).contains(&strsim::osa_distance(view.surfaces.get(entry), name))
            {
                *near.entry(view.surfaces.get(entry).to_owned()).or_insert(0) += uses;
            }
        }
    }
    near
}

/// The five commonest near words of the `name`th name, over all segments.
pub fn commonest(parts: &[NearWords], name: usize) -> Vec<(String, u64)> {
    let mut totals = BTreeMap::new();
    parts
        .iter()
        .flat_map(|part| &part[name])
        .for_each(|(word, uses)| *totals.entry(word.clone()).or_insert(0) += uses);
    let mut totals: Vec<_> = totals.into_iter().collect();
    totals.sort_by_key(|(_, uses)| std::cmp::Reverse(*uses));
    totals.truncate(5);
    totals
}
