//! A target's posts over time, in as many steps as a chart can show.

use serde::Serialize;

use crate::output::calendar::believable;
use crate::output::senses_file::TargetEntry;
use crate::output::{DayCount, Period};

/// The most bars of a chart.
const MOST_STEPS: i32 = 180;
/// Unless the user chose the period, days and weeks are merged until they average this many posts.
const LEAST_POSTS: u64 = 10;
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
        let (span, shown) = (days.last()?.day - days.first()?.day + 1, posts(days));
        let fits = |period: &Period| {
            let steps = span / period.days();
            let enough =
                chosen || *period >= Period::Month || steps < 12 || shown >= LEAST_POSTS * steps as u64;
            *period >= finest && steps <= MOST_STEPS && enough
        };
        let period =
            [Period::Day, Period::Week, Period::Month].into_iter().find(fits).unwrap_or(Period::Year);
        let senses: Vec<u32> = entry.by_size().iter().take(COLOURS).map(|sense| sense.id).collect();
        let step = |(start, counts): (i32, &[DayCount])| {
            let mut sums = vec![0; senses.len() + 1];
            for count in counts.iter().filter(|count| count.sense > 0) {
                sums[senses.iter().position(|&id| id == count.sense).unwrap_or(senses.len())] += count.posts;
            }
            sums.iter().any(|&sum| sum > 0).then(|| (start, period.around(start).len(), sums))
        };
        let steps: Vec<_> = period.split(days).filter_map(step).collect();
        (!steps.is_empty()).then_some(Series { period, senses, steps, stray: posts(all) - shown })
    }
}
