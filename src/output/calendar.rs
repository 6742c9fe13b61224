//! Days, periods, and which dates to believe.

use std::ops::Range;

use jiff::SignedDuration;
use jiff::civil::Date;

use super::Period;
use crate::label::{DayCount, TargetFindings};

const EPOCH: Date = Date::constant(1970, 1, 1);
/// Ten years. Archives often have a few real posts from some years before the rest.
const STRAY_GAP: i32 = 3653;

/// The date that is `day` days after the start of 1970.
pub fn date(day: i32) -> Date {
    EPOCH.saturating_add(SignedDuration::from_hours(24 * i64::from(day)))
}

impl Period {
    /// The days of the period that holds `day`.
    pub(super) fn around(self, day: i32) -> Range<i32> {
        let months = match self {
            Period::Day => return day..day + 1,
            // 1970 began on a Thursday.
            Period::Week => {
                let monday = day - (day + 3).rem_euclid(7);
                return monday..monday + 7;
            }
            Period::Month => 1,
            Period::Quarter => 3,
            Period::Year => 12,
        };
        let today = date(day);
        let month = today.month() - (today.month() - 1) % months;
        let first = jiff::civil::date(today.year(), month, 1);
        let last = jiff::civil::date(today.year(), month + months - 1, 1).last_of_month();
        let day_of = |date: Date| day + i32::from(date.day_of_year() - today.day_of_year());
        day_of(first)..day_of(last) + 1
    }

    /// About how many days it has.
    pub(super) fn days(self) -> i32 {
        self.around(0).len() as i32
    }

    /// A period that cuts the span of these targets' posts into a readable number of steps.
    pub(super) fn fitting(targets: &[TargetFindings]) -> Period {
        let ends = targets.iter().flat_map(|found| {
            let days = believable(&found.days);
            [days.first(), days.last()]
        });
        let days = ends.flatten().map(|count| count.day);
        match days.clone().max().zip(days.min()).map_or(0, |(last, first)| last - first) {
            ..70 => Period::Day,
            70..270 => Period::Week,
            _ => Period::Month,
        }
    }

    /// Splits counts that are sorted by day into periods, each with its first day.
    pub(super) fn split(self, mut days: &[DayCount]) -> impl Iterator<Item = (i32, &[DayCount])> {
        std::iter::from_fn(move || {
            let period = self.around(days.first()?.day);
            Some((period.start, days.split_off(..days.partition_point(|count| count.day < period.end))?))
        })
    }
}

/// The counts without stray dates, such as the 1970 of a missing value. A date is stray if it is among the
/// first or the last twentieth of the posts, and a gap of [`STRAY_GAP`] days parts it from the others.
pub fn believable(days: &[DayCount]) -> &[DayCount] {
    let total: u64 = days.iter().map(|count| count.distinct).sum();
    let (mut kept, mut before) = (0..days.len(), 0);
    for (at, pair) in days.windows(2).enumerate() {
        before += pair[0].distinct;
        if pair[1].day - pair[0].day <= STRAY_GAP {
            continue;
        }
        if before <= total / 20 {
            kept.start = at + 1;
        } else if total - before <= total / 20 {
            kept.end = at + 1;
            break;
        }
    }
    &days[kept]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn early_posts_are_believed_and_dates_from_nowhere_are_not() {
        let counts = [(0, 9), (15_000, 1), (16_000, 30), (17_000, 2000), (17_001, 2000), (47_000, 2)];
        let days = counts.map(|(day, posts)| DayCount { day, sense: 1, topic: 1, posts, distinct: posts });
        assert_eq!(believable(&days), &days[1..5]);
        assert_eq!(believable(&days[..2]), &days[..2]);
    }

    #[test]
    fn periods_start_where_the_calendar_says() {
        let day = 19_782;
        assert_eq!(date(day).to_string(), "2024-02-29");
        let span = |period: Period, day| {
            let days = period.around(day);
            format!("{} {}", date(days.start), date(days.end))
        };
        assert_eq!(span(Period::Week, day), "2024-02-26 2024-03-04");
        assert_eq!(span(Period::Month, day), "2024-02-01 2024-03-01");
        assert_eq!(span(Period::Quarter, day), "2024-01-01 2024-04-01");
        assert_eq!(span(Period::Year, day), "2024-01-01 2025-01-01");
        assert_eq!(span(Period::Week, -5), "1969-12-22 1969-12-29");
    }
}
