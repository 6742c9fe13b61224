//! What a job has to say of its work: notes for the user, and summary.json.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::{Map, Value, json};

use super::Report;
use super::commit::{Prepared, Share};
use super::driver::Driver;
use super::labels::LabelChanges;
use crate::dataflow::{Ledger, Meter};
use crate::induce::Upkeep;
use crate::label::TargetFindings;
use crate::senses::matching::Change;

/// The most targets whose changes are listed.
const LISTED_TARGETS: usize = 20;

/// Adds to `report` what the ledger has to say.
pub fn note_ledger(ledger: &Ledger, report: &mut Report) {
    report.refused += ledger.refused_deletions;
    if ledger.refused_deletions > 0 {
        report.notes.push(format!(
            "{} deletions were refused, as each matches several different posts: {}; give those posts ids of their own",
            ledger.refused_deletions,
            ledger.refused_ids.join(", ")
        ));
    }
    if ledger.kept_out > 0 {
        report
            .notes
            .push(format!("{} posts were kept out, as their ids were deleted earlier", ledger.kept_out));
    }
    if ledger.sharing_an_id > 0 {
        report.notes.push(format!(
            "{} different posts share an id with another, and are all kept; if that is not meant, see --id-column",
            ledger.sharing_an_id
        ));
    }
}

/// Adds the job's notes and meters to `report`, and returns the fields of summary.json.
pub fn summarise(driver: &Driver<'_>, shares: &[Share], report: &mut Report) -> Map<String, Value> {
    let Driver { plan, resumed_chunks, .. } = *driver;
    let window_end = shares[0].window_end;
    let ledger = Ledger::sum(shares.iter().map(|share| share.ledger.clone()));
    report.notes.extend(plan.notes.iter().cloned());
    note_ledger(&ledger, report);
    let ids = plan.state.as_ref().map_or(0, |state| state.removed.len());
    if ids > 0 {
        report.notes.push(format!("--remove named {ids} ids, and {} posts were deleted", ledger.deleted));
    }
    if let Some(span) = plan.settings.window
        && ledger.expired > 0
    {
        let end =
            jiff::Timestamp::from_second(window_end).map_or(String::new(), |end| format!(" up to {end}"));
        report.notes.push(format!(
            "{} posts are older than the window of {span}{end}, and were left out",
            ledger.expired
        ));
    }
    if resumed_chunks > 0 {
        report.notes.push("resumed from the input that an earlier try had staged".to_owned());
    }
    report.meters = shares.iter().map(|share| share.meter.clone()).collect();
    let seconds = |time: std::time::Duration| Value::from(time.as_millis() as f64 / 1000.0);
    let stages = Meter::sum(&report.meters).0;
    let mut posts = Map::new();
    posts.insert("live".into(), shares.iter().map(|share| share.live).sum::<u64>().into());
    posts.insert("distinct".into(), shares.iter().map(|share| share.distinct).sum::<u64>().into());
    posts.extend(crate::induce::given(&ledger));
    posts.retain(|name, _| !["undated", "retracted"].contains(&name.as_str()));
    let timings = json!({
        "seconds": seconds(plan.started.elapsed()),
        "workers": shares.len(),
        "resumed_chunks": resumed_chunks,
        "encoded_posts": shares.iter().map(|share| share.encoded).sum::<u64>(),
        "bytes_exchanged": stages.values().map(|cost| cost.bytes).sum::<u64>(),
        "processor_seconds": stages.iter().map(|(stage, cost)| (stage.clone(), seconds(cost.busy))).collect::<Map<_, _>>(),
    });
    Map::from_iter([
        ("input".into(), report.account.summary()),
        ("posts".into(), posts.into()),
        ("timings".into(), timings),
    ])
}

/// What summary.json says of a commit: its number, and what changes.csv has.
pub fn of_commit(
    driver: &Driver<'_>,
    prepared: Option<&Prepared>,
    changes: Option<&BTreeMap<String, LabelChanges>>,
) -> Map<String, Value> {
    let (Some(state), Some(prepared)) = (&driver.plan.state, prepared) else { return Map::new() };
    let mut summary = Map::from_iter([("commit".to_owned(), prepared.manifest.commit.into())]);
    if !driver.plan.parts {
        let mut total = LabelChanges::default();
        changes.into_iter().flat_map(BTreeMap::values).for_each(|changes| total += *changes);
        let mut changes = json!(total);
        changes["since_commit"] = state.store().manifest.labels_commit.into();
        summary.insert("changes".into(), changes);
    }
    summary
}

/// Lines for the end of the closing table: which senses were born, split or merged, and how many old posts moved.
pub fn changes_table(driver: &Driver<'_>, changes: Option<&BTreeMap<String, LabelChanges>>) -> String {
    let Some(last) = driver.known.checkpoint.as_ref().filter(|last| !last.targets.is_empty()) else {
        return String::new();
    };
    let mut news = BTreeMap::<&str, Vec<String>>::new();
    for event in driver.known.events.iter().filter(|event| last.targets.contains_key(&event.target)) {
        news.entry(&event.target).or_default().push(match event.change {
            Change::Birth => format!("sense {} was born", event.sense),
            Change::Death => format!("sense {} is gone", event.sense),
            Change::Split(from) => format!("sense {} split from {from}", event.sense),
            Change::Merge(into) => format!("sense {} merged into {into}", event.sense),
        });
    }
    let mut total = LabelChanges::default();
    for (target, changes) in changes.into_iter().flatten() {
        total += *changes;
        if changes.moved > 0 {
            news.entry(target).or_default().insert(0, format!("{} old posts moved", changes.moved));
        }
    }
    let mut table = "\nSince the last commit:".to_owned();
    if changes.is_some() {
        let LabelChanges { added, removed, moved, .. } = total;
        let _ =
            write!(table, " {added} labels added, {removed} removed, and {moved} moved to another sense.");
    }
    for (target, lines) in news.iter().take(LISTED_TARGETS) {
        let more =
            if lines.len() > 5 { format!(" and {} more events", lines.len() - 5) } else { String::new() };
        let _ =
            write!(table, "\n  {}: {}{more}", target.escape_debug(), lines[..lines.len().min(5)].join(", "));
    }
    if news.len() > LISTED_TARGETS {
        let _ = write!(table, "\n  and {} more targets; see events.jsonl", news.len() - LISTED_TARGETS);
    }
    table + "\n"
}

/// Notes on named senses: those that have no post left, and those that a run has kept.
pub fn of_names(driver: &Driver<'_>, targets: &[TargetFindings]) -> Vec<String> {
    let (plan, names, mut notes) = (driver.plan, &driver.known.names, Vec::new());
    for found in targets {
        let (senses, target) = (&found.senses, &found.senses.target.name);
        for &id in &senses.ids {
            if let Some(name) = names.name(target, id)
                && !found.counts.iter().any(|(sense, _)| *sense == names.merged(target, id))
            {
                notes.push(format!("the sense {name:?} of {target} has no posts"));
            }
        }
    }
    notes.truncate(LISTED_TARGETS);
    let is_kept = |found: &&TargetFindings| {
        let was = plan.previous.get(&found.senses.target.name);
        was.is_some_and(|was| was.basis.settings == plan.analysis.settings_key && names.names_any(was))
    };
    let kept = targets.iter().filter(is_kept).count();
    if kept > 0 && plan.state.is_none() && !plan.refit && plan.analysis.method.upkeep() != Upkeep::Refit {
        notes.push(format!("{kept} targets keep the senses that you have named; --refit finds them afresh"));
    }
    notes
}
