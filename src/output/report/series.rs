//! A target's posts over time, in as many steps as a chart can show.

use clap::ValueEnum;
use serde::Serialize;

use crate::label::DayCount;
use crate::output::Period;
use crate::output::calendar::believable;
use crate::output::senses_file::TargetEntry;

/// The most bars of a chart.
const MOST_STEPS: i32 = 180;
/// Unless the user chose the period, it grows until there are few bars or half have a solid number of posts.
const FEW_STEPS: i32 = 31;
const SOLID: u64 = 30;
/// The senses that have a colour of their own; the others are counted together.
const COLOURS: usize = 9;

#[derive(Serialize)]
pub struct Series {
    period: Period,
    /// The ids of the largest senses.
    senses: Vec<u32>,
    /// For each period with labelled posts: its first day, its days, the posts of each of `senses`, and the others'.
    steps: Vec<(i32, usize, Vec<u64>)>,
    /// The posts left out for their stray dates.
    stray: u64,
}

impl Series {
    /// None if no labelled post has a time.
    pub fn new(all: &[DayCount], entry: &TargetEntry, finest: Period, chosen: bool) -> Option<Series> {
        let days = believable(all);
        let posts = |days: &[DayCount]| days.iter().map(|count| count.posts).sum::<u64>();
        let span = days.last()?.day - days.first()?.day + 1;
        let is_readable = |period: &Period| match span / period.days() {
            steps if *period < finest || steps > MOST_STEPS => false,
            steps if chosen || steps <= FEW_STEPS => true,
            steps => {
                2 * period.split(days).filter(|(_, days)| posts(days) >= SOLID).count() >= steps as usize
            }
        };
        let period = Period::value_variants().iter().copied().find(is_readable).unwrap_or(Period::Year);
        let senses: Vec<u32> = entry.by_size().iter().take(COLOURS).map(|sense| sense.id).collect();
        let step = |(start, counts): (i32, &[DayCount])| {
            let mut sums = vec![0; senses.len() + 1];
            for count in counts.iter().filter(|count| count.sense > 0) {
                sums[senses.iter().position(|&id| id == count.sense).unwrap_or(senses.len())] += count.posts;
            }
            sums.iter().any(|&sum| sum > 0).then(|| (start, period.around(start).len(), sums))
        };
        let steps: Vec<_> = period.split(days).filter_map(step).collect();
        (!steps.is_empty()).then_some(Series { period, senses, steps, stray: posts(all) - posts(days) })
    }
}
