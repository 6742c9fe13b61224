//! Shares, trends and shifts for each value of `--group-column`.

use std::io::Write;

use super::calendar::date;
use super::senses_file::TargetEntry;
use super::shift::Shift;
use super::tables::Row;
use super::{Period, Staged};
use crate::Result;
use crate::audit::Estimate;
use crate::label::{DayCount, GroupCounts, Level, SenseCount, TargetFindings};

/// The files that `--group-column` adds.
pub const GROUP_FILES: [&str; 3] = ["groups.csv", "group_trends.csv", "group_shifts.csv"];
const SHARES: &str = "sense,posts,distinct,share,distinct_share,low,high,name";
const SHIFTS: &str = "change,earliest,latest,sense,name,share_before,share_after,posts_before,posts_after";

/// Writes those files.
pub fn write(
    staged: &mut Staged,
    targets: &[TargetFindings],
    entries: &[TargetEntry],
    period: Period,
) -> Result<()> {
    let mut table = |name, columns: &str, push_rows: &dyn Fn(&TargetEntry, &GroupCounts, &mut Vec<u8>)| {
        staged.file(name, |out| {
            writeln!(out, "target,group,{columns}")?;
            let mut rows = Vec::new();
            for (found, entry) in targets.iter().zip(entries) {
                rows.clear();
                found.groups.iter().for_each(|group| push_rows(entry, group, &mut rows));
                out.write_all(&rows)?;
            }
            Ok(())
        })
    };
    let [shares, trends, shifts] = GROUP_FILES;
    table(shares, SHARES, &|entry, group, rows| push_shares(entry, &[&group.group], &group.senses, rows))?;
    if targets.iter().all(|found| found.days.is_empty()) {
        return Ok(());
    }
    table(trends, &format!("period,{SHARES}"), &|entry, group, rows| {
        for (start, days) in period.split(&group.days) {
            let counts = days.iter().map(|&DayCount { sense, posts, distinct, .. }| SenseCount {
                sense,
                posts,
                distinct,
            });
            push_shares(entry, &[&group.group, &date(start).to_string()], &SenseCount::sums(counts), rows);
        }
    })?;
    table(shifts, SHIFTS, &push_shift)
}

/// Appends a row for each sense of some posts. Each starts with the target and the `keys`.
fn push_shares(entry: &TargetEntry, keys: &[&str], counts: &[SenseCount], rows: &mut Vec<u8>) {
    let labelled = || counts.iter().filter(|count| count.sense > 0);
    let posts: u64 = labelled().map(|count| count.posts).sum();
    let distinct: u64 = labelled().map(|count| count.distinct).sum();
    for count in counts {
        let mut row = Row(rows);
        row.text(&entry.target);
        for key in keys {
            row.text(key);
        }
        row.id(count.sense).count(count.posts).count(count.distinct);
        if count.sense == 0 {
            row.text("");
        } else {
            row.fraction(count.posts as f64 / posts as f64);
        }
        match Estimate::wilson(count.distinct, if count.sense > 0 { distinct } else { 0 }) {
            Some(Estimate { value, low, high }) => row.fraction(value).fraction(low).fraction(high),
            None => row.text("").text("").text(""),
        };
        row.text(entry.name_of(count.sense)).end();
    }
}

fn push_shift(entry: &TargetEntry, group: &GroupCounts, rows: &mut Vec<u8>) {
    let mixed = entry.senses.iter().find(|sense| sense.mixed).map(|sense| sense.id);
    let Some(shift) = Shift::find(&group.days, Level::Sense, mixed) else { return };
    let mut row = Row(rows);
    row.text(&entry.target).text(&group.group).fraction(shift.change);
    row.text(&date(shift.earliest).to_string()).text(&date(shift.latest).to_string());
    row.id(shift.sense).text(entry.name_of(shift.sense));
    row.fraction(shift.shares[0]).fraction(shift.shares[1]).count(shift.posts[0]).count(shift.posts[1]).end();
}
