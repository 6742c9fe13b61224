//! Days, periods, and which dates to believe.

use std::ops::Range;

use jiff::SignedDuration;
use jiff::civil::Date;

use super::Period;
use crate::label::{DayCount, TargetFindings};

const EPOCH: Date = Date::constant(1970, 1, 1);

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

/// The counts without stray dates, such as the 1970 of a missing value: those further from the
/// middle nine tenths of the posts than both that stretch's length and a year.
pub fn believable(days: &[DayCount]) -> &[DayCount] {
    let tail = days.iter().map(|count| count.distinct).sum::<u64>() / 20;
    let past_tail = || {
        let mut seen = 0;
        move |count: &&DayCount| {
            seen += count.distinct;
            seen > tail
        }
    };
    let (Some(first), Some(last)) = (days.iter().find(past_tail()), days.iter().rfind(past_tail())) else {
        return days;
    };
    let reach = (last.day - first.day).max(366);
    let before = |day| days.partition_point(|count| count.day < day);
    &days[before(first.day - reach)..before(last.day + reach + 1)]
}

#[cfg(test)]
mod tests {
    use super::*;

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
