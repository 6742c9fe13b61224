//! Keeps the user's names on the posts that they were given to, when senses are found afresh.
//!
//! A name belongs to a sense's id. So a sense that has taken in much that went by another name, or by
//! none, gets a new id, and the name is left unused and reported. One that has split from a named
//! sense is its heir, and goes by that name until the user gives it another.

use std::collections::BTreeMap;

use super::matching::{Change, Event};
use super::{Names, Senses};
use crate::graph::Sample;

/// A sense goes by a name if at least this share of its sampled posts did before.
const LEAST_SHARE: f64 = 0.75;

/// Amends the ids and the events of `senses`, which have just replaced `previous`.
pub fn protect_names(
    previous: &Senses,
    senses: &mut Senses,
    events: &mut Vec<Event>,
    sample: &Sample,
    names: &Names,
) {
    let target = &previous.target.name;
    let named = |id: u32| Some(names.merged_in(previous, id)).filter(|id| names.name(target, *id).is_some());
    // For each sense, how many of its posts went by each name, as the id that the name is merged into.
    let (mut sources, mut scores) =
        (vec![BTreeMap::<Option<u32>, usize>::new(); senses.ids.len()], Vec::new());
    for post in sample.contexts() {
        if let (Some(old), Some(new)) =
            (previous.model.label(post, &mut scores), senses.model.label(post, &mut scores))
        {
            *sources[new.sense].entry(named(previous.ids[old.sense])).or_default() += 1;
        }
    }
    senses.heirs.clear();
    for (id, sources) in senses.ids.iter_mut().zip(sources) {
        let all: usize = sources.values().sum();
        let main = sources.into_iter().find(|(_, posts)| *posts as f64 >= LEAST_SHARE * all as f64);
        // A sense with no sampled post gives no reason to doubt its name.
        let source = if all == 0 { named(*id) } else { main.and_then(|(source, _)| source) };
        if named(*id).is_some() && named(*id) != source {
            let (old, new) = (std::mem::replace(id, senses.next_id), senses.next_id);
            senses.next_id += 1;
            for event in events.iter_mut().filter(|event| event.change == Change::Merge(old)) {
                event.change = Change::Merge(new);
            }
            events.push(Event { target: target.clone(), sense: new, change: Change::Birth });
            events.push(Event { target: target.clone(), sense: old, change: Change::Merge(new) });
        }
        if let Some(source) = source.filter(|source| source != id) {
            senses.heirs.push((*id, source));
        }
    }
}
