//! When a target's mix of senses or of topics changed, and by how much.
//!
//! The posts are cut in two at the day where a likelihood-ratio test finds the two sides most
//! different. Some cut always looks good by chance, above all in a small target, so the change
//! that chance would explain is taken off before targets are compared. Copies count once.

use std::sync::LazyLock;

use super::calendar::believable;
use crate::label::{DayCount, Level};

/// Each side of a cut has at least this many posts, and one in [`LEAST_PART`] of all.
const LEAST_POSTS: u64 = 10;
const LEAST_PART: u64 = 50;
/// Chance passes [`chance_level`] at a given cut less than once in e to this power.
const SURPRISE: f64 = 5.0;
/// Cuts whose evidence is within this of the best hold the true day about 95 times in 100 (Siegmund 1988).
const PLAUSIBLE: f64 = 7.4;

/// A lasting change in a target's mix of senses, or of topics.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shift {
    /// The share of posts that would have to change sense to undo it, less what chance explains.
    pub change: f64,
    /// The first day with a post of the new mix, at the likeliest cut.
    pub day: i32,
    /// The earliest day on which the new mix may have begun, given chance and the days with no posts.
    pub earliest: i32,
    /// The latest such day.
    pub latest: i32,
    /// The id of the sense or topic whose share moved most.
    pub sense: u32,
    /// Its share before and after.
    pub shares: [f64; 2],
    /// The labelled posts before and after.
    pub posts: [u64; 2],
}

/// A division of the posts into those before a day and the others.
struct Cut {
    /// The last day with a post before it, and the first after it.
    between: [i32; 2],
    /// Twice the log of the likelihood ratio.
    evidence: f64,
}

impl Shift {
    /// The clearest shift at this `level` in counts sorted by day, if there is one beyond chance.
    /// Posts of the `mixed` sense are left out, as its rise or fall is no news of any meaning.
    pub fn find(days: &[DayCount], level: Level, mixed: Option<u32>) -> Option<Shift> {
        let mut days = believable(days).to_vec();
        days.retain(|count| count.id(level) > 0 && count.distinct > 0 && Some(count.sense) != mixed);
        let mut ids = Vec::new();
        for count in &days {
            if let Err(at) = ids.binary_search(&count.id(level)) {
                ids.insert(at, count.id(level));
            }
        }
        if ids.len() < 2 {
            return None;
        }
        let add = |counts: &[DayCount], sums: &mut [u64]| {
            for count in counts {
                sums[ids.partition_point(|&id| id < count.id(level))] += count.distinct;
            }
        };
        let (mut all, mut before) = (vec![0; ids.len()], vec![0; ids.len()]);
        add(&days, &mut all);
        let total: u64 = all.iter().sum();
        let least = LEAST_POSTS.max(total / LEAST_PART);
        let uncut = likelihood(all.iter().copied());

        let (mut cuts, mut previous) = (Vec::new(), 0);
        for counts in days.chunk_by(|a, b| a.day == b.day) {
            let early: u64 = before.iter().sum();
            if early.min(total - early) >= least {
                let after = all.iter().zip(&before).map(|(all, before)| all - before);
                let evidence = 2.0 * (likelihood(before.iter().copied()) + likelihood(after) - uncut);
                cuts.push(Cut { between: [previous, counts[0].day], evidence });
            }
            add(counts, &mut before);
            previous = counts[0].day;
        }
        let chance = chance_level((ids.len() - 1) as f64);
        let &Cut { between: [_, day], evidence: best } =
            cuts.iter().max_by(|a, b| a.evidence.total_cmp(&b.evidence))?;
        if best <= chance {
            return None;
        }
        cuts.retain(|cut| cut.evidence >= best - PLAUSIBLE);
        let (earliest, latest) = (cuts.first()?.between[0] + 1, cuts.last()?.between[1]);

        before.fill(0);
        add(&days[..days.partition_point(|count| count.day < day)], &mut before);
        let early: u64 = before.iter().sum();
        let posts = [early, total - early];
        let shares = |sense: usize| {
            [before[sense] as f64 / posts[0] as f64, (all[sense] - before[sense]) as f64 / posts[1] as f64]
        };
        let gain = |sense: usize| shares(sense)[1] - shares(sense)[0];
        let moved: f64 = (0..ids.len()).map(|sense| gain(sense).max(0.0)).sum();
        // The sense that rose most is reported, unless another fell by much more.
        let news = |sense: usize| gain(sense).max(-gain(sense) / 1.5);
        let mover = (0..ids.len()).max_by(|&a, &b| news(a).total_cmp(&news(b)))?;
        // The evidence grows with the square of the change.
        let change = moved * (1.0 - (chance / best).sqrt());
        Some(Shift { change, day, earliest, latest, sense: ids[mover], shares: shares(mover), posts })
    }
}

/// The bound of Laurent and Massart on a chi-squared variable.
fn chance_level(freedom: f64) -> f64 {
    freedom + 2.0 * (freedom * SURPRISE).sqrt() + 2.0 * SURPRISE
}

/// The log-likelihood of counts under their own shares.
fn likelihood(counts: impl Iterator<Item = u64> + Clone) -> f64 {
    fn compute(count: u64) -> f64 {
        count as f64 * libm::log(count.max(1) as f64)
    }
    static SMALL: LazyLock<Vec<f64>> = LazyLock::new(|| (0..1 << 13).map(compute).collect());
    let n_log_n = |count: u64| SMALL.get(count as usize).copied().unwrap_or_else(|| compute(count));
    counts.clone().map(n_log_n).sum::<f64>() - n_log_n(counts.sum())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find(days: &[DayCount]) -> Option<Shift> {
        Shift::find(days, Level::Sense, None)
    }

    /// A hundred days of posts, of which sense 2 has the share that `share` gives for the day.
    fn days(seed: u64, daily: u64, share: impl Fn(i32) -> f64) -> Vec<DayCount> {
        let mut random = fastrand::Rng::with_seed(seed);
        let counts = (20_000..20_100).flat_map(|day| {
            let second = (0..daily).filter(|_| random.f64() < share(day)).count() as u64;
            [(1, daily - second), (2, second)].map(|(sense, posts)| DayCount {
                day,
                sense,
                topic: sense,
                posts,
                distinct: posts,
            })
        });
        counts.filter(|count| count.posts > 0).collect()
    }

    #[test]
    fn a_step_is_found_on_its_day() {
        let shift = find(&days(1, 100, |day| if day < 20_070 { 0.2 } else { 0.6 })).unwrap();
        assert_eq!((shift.day, shift.sense, shift.posts), (20_070, 2, [7000, 3000]));
        assert!((0.33..0.41).contains(&shift.change), "{shift:?}");
    }

    #[test]
    fn the_range_of_days_holds_the_true_one_and_spans_a_gap_in_the_posts() {
        let step = |day| if day < 20_050 { 0.2 } else { 0.6 };
        let shifts = (0..200).filter_map(|seed| find(&days(seed, 4, step)));
        let ranges: Vec<_> = shifts.map(|shift| shift.earliest..=shift.latest).collect();
        assert!(ranges.iter().filter(|range| range.contains(&20_050)).count() >= 185);
        assert!(ranges.iter().filter(|range| range.end() - range.start() < 20).count() >= 150);

        let mut counts = days(1, 100, step);
        counts.retain(|count| !(20_030..20_080).contains(&count.day));
        assert_eq!(find(&counts).map(|shift| (shift.earliest, shift.latest)), Some((20_030, 20_080)));
    }

    #[test]
    fn a_change_of_topic_or_of_leftovers_is_no_change_of_sense() {
        let mut counts = days(1, 100, |day| if day < 20_070 { 0.2 } else { 0.6 });
        assert_eq!(Shift::find(&counts, Level::Sense, Some(2)), None);
        counts.iter_mut().for_each(|count| count.sense = 1);
        assert_eq!(find(&counts), None);
        assert_eq!(Shift::find(&counts, Level::Topic, None).map(|shift| shift.day), Some(20_070));
    }

    #[test]
    fn a_steady_mix_seldom_shows_a_shift_however_few_its_posts() {
        for daily in [1, 20] {
            let found: Vec<_> = (0..200).filter_map(|seed| find(&days(seed, daily, |_| 0.3))).collect();
            assert!(found.len() <= 4 && found.iter().all(|shift| shift.change < 0.1), "{found:?}");
        }
    }

    #[test]
    fn copies_and_stray_dates_make_no_shift() {
        let mut counts = days(1, 20, |_| 0.3);
        counts.last_mut().unwrap().posts += 100_000;
        counts.insert(0, DayCount { day: 0, sense: 2, topic: 2, posts: 80, distinct: 80 });
        assert_eq!(find(&counts), None);
    }
}
