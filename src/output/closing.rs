//! What a run prints when it ends.

use super::Results;
use super::advice::counted;
use super::calendar::date;
use super::senses_file::{Detail, TargetEntry};
use crate::label::Level;
use crate::terminal::for_terminal;

const MOST_TARGETS: usize = 20;
const MOST_SENSES: usize = 8;
const MOST_TOPICS: usize = 4;
const MOST_FORMS: usize = 8;
const MOST_SHIFTS: usize = 3;
const MOST_REMARKS: usize = 20;

/// Each target's senses with their shares and words, safe for a terminal and bounded in length.
pub fn closing_table(results: &Results<'_>) -> String {
    let ranking = &results.ranking;
    let mut order = if results.ranked {
        ranking.worth_reading(results.targets, results.options.no_proper_names)
    } else {
        ranking.by_ambiguity.clone()
    };
    if !results.ranked && order.len() <= MOST_TARGETS {
        order.sort_unstable();
    }
    let (present, absent): (Vec<_>, Vec<_>) =
        order.iter().map(|&target| &results.targets[target]).partition(|found| found.posts > 0);
    let entry = |found| TargetEntry::new(found, results.names, Detail::BRIEF);
    let mut lines = Vec::new();
    for found in present.iter().take(MOST_TARGETS) {
        describe(&entry(found), results, &mut lines);
    }
    if present.len() > MOST_TARGETS {
        lines.push(format!(
            "… and {} more, less clearly ambiguous, in report.html",
            present.len() - MOST_TARGETS
        ));
    }
    for (target, shift) in ranking.large_shifts(Level::Sense).take(MOST_SHIFTS) {
        let (entry, [before, after]) =
            (entry(&results.targets[*target]), shift.shares.map(|share| 100.0 * share));
        let when = match [shift.earliest, shift.latest].map(date) {
            [earliest, latest] if earliest == latest => format!("on {latest}"),
            [earliest, latest] => format!("between {earliest} and {latest}"),
        };
        lines.push(format!(
            "{} shifted {when}: sense {} ({}) went from {before:.0}% to {after:.0}%",
            entry.target,
            shift.sense,
            entry.name_of(shift.sense)
        ));
    }
    let absences = absent.into_iter().map(entry);
    let mut remarks: Vec<String> =
        absences.map(|entry| format!("{}: {}", entry.target, entry.note.unwrap_or_default())).collect();
    remarks.extend(results.names.unused(results.targets.iter().map(|found| &*found.senses)));
    if remarks.len() > MOST_REMARKS {
        let more = remarks.split_off(MOST_REMARKS).len();
        remarks.push(format!("… and {more} more like these"));
    }
    lines.append(&mut remarks);
    lines.iter().map(|line| for_terminal(line).replace('\n', " ") + "\n").collect()
}

fn describe(entry: &TargetEntry, results: &Results<'_>, lines: &mut Vec<String>) {
    let mut heading =
        format!("{}: {} post{}", entry.target, entry.posts, if entry.posts == 1 { "" } else { "s" });
    if entry.unlabelled > 0 {
        heading += &format!(", {} with no label", entry.unlabelled);
    }
    lines.push(heading);
    if !entry.forms.is_empty() {
        let (shown, others) = entry.forms.split_at(entry.forms.len().min(MOST_FORMS));
        let more = if others.is_empty() { "" } else { ", and more in senses.json" };
        lines.push(format!("     as {}{more}", counted(shown)));
    }
    for sense in entry.by_size().iter().take(MOST_SENSES) {
        let words: Vec<&str> = sense.words.iter().take(8).map(|(word, _)| word.as_str()).collect();
        // A name that is only the sense's first words would be said twice.
        let repeats = sense.name.split(", ").all(|part| words.contains(&part));
        let is_named = results.names.name(&entry.target, sense.id).is_some();
        let name = if is_named || !repeats { format!("{}: ", sense.name) } else { String::new() };
        let (id, percent) = (sense.id, 100.0 * sense.share);
        lines.push(format!("{id:>4} {percent:>4.0}%  {name}{}", words.join(" ")));
    }
    if let [sense] = &entry.senses[..]
        && sense.topics.len() > 1
    {
        let names: Vec<&str> =
            sense.topics.iter().take(MOST_TOPICS).map(|topic| topic.name.as_str()).collect();
        lines.push(format!("     {} topics, such as: {}", sense.topics.len(), names.join("; ")));
    }
    if entry.senses.len() > MOST_SENSES {
        lines.push(format!("     … and {} more", entry.senses.len() - MOST_SENSES));
    }
    lines.extend(entry.note.as_ref().map(|note| format!("     {note}")));
}
