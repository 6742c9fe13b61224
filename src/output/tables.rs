//! The tables of trends, shifts and ambiguity.

use std::io::{self, Write};

use super::Period;
use super::calendar::date;
use super::escape::push_cell;
use super::ranking::Ranking;
use super::senses_file::TargetEntry;
use crate::label::{DayCount, Level, TargetFindings};

/// Posts by target, period and sense. Rows that would count nothing are left out.
pub fn trends(
    targets: &[TargetFindings],
    entries: &[TargetEntry],
    period: Period,
    out: &mut impl Write,
) -> io::Result<()> {
    out.write_all(b"target,sense,period,posts,distinct,share,name\n")?;
    write_trends(targets, entries, period, Level::Sense, out)
}

/// Posts by target, period and topic. Rows that would count nothing are left out.
pub fn topic_trends(
    targets: &[TargetFindings],
    entries: &[TargetEntry],
    period: Period,
    out: &mut impl Write,
) -> io::Result<()> {
    out.write_all(b"target,sense,topic,period,posts,distinct,share,name\n")?;
    write_trends(targets, entries, period, Level::Topic, out)
}

fn write_trends(
    targets: &[TargetFindings],
    entries: &[TargetEntry],
    period: Period,
    level: Level,
    out: &mut impl Write,
) -> io::Result<()> {
    let (mut sums, mut rows) = (Vec::new(), Vec::new());
    for (found, entry) in targets.iter().zip(entries) {
        for (start, counts) in period.split(&found.days) {
            sum_by(level, counts, &mut sums);
            let labelled: u64 = sums.iter().filter(|sum| sum.sense > 0).map(|sum| sum.posts).sum();
            let start = date(start).to_string();
            for sum in &sums {
                let mut row = Row(&mut rows);
                row.text(&entry.target).id(sum.sense);
                if level == Level::Topic {
                    row.id(sum.topic);
                }
                row.text(&start).count(sum.posts).count(sum.distinct);
                if sum.sense > 0 {
                    row.fraction(sum.posts as f64 / labelled as f64);
                } else {
                    row.text("");
                }
                row.text(name(entry, level, sum.id(level))).end();
            }
        }
        out.write_all(&rows)?;
        rows.clear();
    }
    Ok(())
}

/// Leaves in `sums` one count for each sense or topic, by id.
fn sum_by(level: Level, counts: &[DayCount], sums: &mut Vec<DayCount>) {
    sums.clear();
    for count in counts.iter().filter(|count| count.posts > 0) {
        match sums.binary_search_by_key(&count.id(level), |sum| sum.id(level)) {
            Ok(at) => {
                sums[at].posts += count.posts;
                sums[at].distinct += count.distinct;
            }
            Err(at) => sums.insert(at, *count),
        }
    }
}

/// The targets whose mix of senses or of topics changed, the greatest change first.
pub fn shifts(ranking: &Ranking, entries: &[TargetEntry], period: Period, level: Level) -> Vec<u8> {
    let (shifts, mover) = match level {
        Level::Sense => (&ranking.shifts, "sense"),
        Level::Topic => (&ranking.topic_shifts, "topic"),
    };
    let sides = "share_before,share_after,posts_before,posts_after";
    let mut rows =
        format!("rank,target,change,date,period,{mover},name,{sides},earliest,latest\n").into_bytes();
    for (rank, (target, shift)) in (1..).zip(shifts) {
        let (entry, mut row) = (&entries[*target], Row(&mut rows));
        row.count(rank).text(&entry.target).fraction(shift.change);
        row.date(shift.day).date(period.around(shift.day).start);
        row.id(shift.sense).text(name(entry, level, shift.sense));
        row.fraction(shift.shares[0]).fraction(shift.shares[1]).count(shift.posts[0]).count(shift.posts[1]);
        row.date(shift.earliest).date(shift.latest).end();
    }
    rows
}

fn name(entry: &TargetEntry, level: Level, id: u32) -> &str {
    match level {
        Level::Sense => entry.name_of(id),
        Level::Topic => entry.topic_name(id),
    }
}

/// These `targets`, in their order, with their ambiguity.
pub fn ambiguity(ranking: &Ranking, targets: &[usize], entries: &[TargetEntry]) -> Vec<u8> {
    let mut rows = b"rank,target,ambiguity,posts,senses,names\n".to_vec();
    for (rank, &target) in (1..).zip(targets) {
        let (entry, mut row) = (&entries[target], Row(&mut rows));
        let names: Vec<&str> = entry.senses.iter().take(10).map(|sense| sense.name.as_str()).collect();
        row.count(rank).text(&entry.target).fraction(ranking.ambiguity[target]).count(entry.posts);
        row.count(entry.senses.len() as u64).text(&names.join(" | ")).end();
    }
    rows
}

/// Appends a row's cells. There can be millions of rows, so nothing here goes through `fmt`.
pub(super) struct Row<'a>(pub &'a mut Vec<u8>);

impl Row<'_> {
    pub fn text(&mut self, text: &str) -> &mut Self {
        push_cell(text, self.0);
        self.0.push(b',');
        self
    }

    pub fn count(&mut self, count: u64) -> &mut Self {
        self.text(itoa::Buffer::new().format(count))
    }

    /// The id of a sense or a topic; 0 stands for none.
    pub fn id(&mut self, id: u32) -> &mut Self {
        if id > 0 { self.count(id.into()) } else { self.text("") }
    }

    pub fn date(&mut self, day: i32) -> &mut Self {
        self.text(&date(day).to_string())
    }

    pub fn fraction(&mut self, fraction: f64) -> &mut Self {
        self.0.extend_from_slice(&super::escape::three_decimals(fraction as f32));
        self.text("")
    }

    pub fn end(&mut self) {
        self.0.pop();
        self.0.push(b'\n');
    }
}
