//! Days, periods, and which dates to believe.

use std::ops::Range;

use jiff::civil::Date;
use jiff::{SignedDuration, ToSpan};

use super::{DayCount, Period, TargetFindings};

const EPOCH: Date = Date::constant(1970, 1, 1);

/// The date that is `day` days after the start of 1970.
pub fn date(day: i32) -> Date {
    EPOCH.saturating_add(SignedDuration::from_hours(24 * i64::from(day)))
}

fn day_of(date: Date) -> i32 {
    (date.duration_since(EPOCH).as_hours() / 24) as i32
}

impl Period {
    /// The days of the period that holds `day`.
    pub(super) fn around(self, day: i32) -> Range<i32> {
        let (start, length) = match self {
            Period::Day => (day, 1),
            // 1970 began on a Thursday.
            Period::Week => (day - (day + 3).rem_euclid(7), 7),
            Period::Month => (day_of(date(day).first_of_month()), date(day).days_in_month().into()),
            Period::Quarter => {
                let start = date(day).first_of_month().saturating_sub(((date(day).month() - 1) % 3).months());
                (day_of(start), day_of(start.saturating_add(3.months())) - day_of(start))
            }
            Period::Year => (day_of(date(day).first_of_year()), date(day).days_in_year().into()),
        };
        start..(start + length).max(day + 1)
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
        let day = day_of(Date::constant(2024, 2, 29));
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
