//! The sliding window, which ends at the newest plausible post and not at the wall clock.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Columns, Ending, LIVE, LiveSegment, NO_TIME, Row, Shard};
use crate::Result;

const DAY: i64 = 86_400;
const UNITS: [(&str, i64); 5] = [("w", 7 * DAY), ("d", DAY), ("h", 3600), ("m", 60), ("s", 1)];
/// The most posts that can be strays: far ahead of all others, so that they do not move the window.
const MOST_STRAYS: usize = 200;
/// A gap is judged by the span of this many posts before it, for each post after it.
const POSTS_BEFORE: usize = 20;
/// How many of the newest times it takes to tell the strays.
const NEWEST: usize = MOST_STRAYS * (POSTS_BEFORE + 1) + 1;

/// A length of time, such as `30d`, kept in milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span(u64);

impl Span {
    /// Its length.
    pub fn duration(self) -> std::time::Duration {
        std::time::Duration::from_millis(self.0)
    }

    /// Its length in whole seconds.
    pub fn seconds(self) -> i64 {
        (self.0 / 1000) as i64
    }
}

impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Span, String> {
        let text = text.trim().to_lowercase();
        let (number, unit) = text.split_at(text.find(|c: char| c.is_alphabetic()).unwrap_or(text.len()));
        let scale = match UNITS.iter().find(|(name, _)| *name == unit) {
            Some((_, seconds)) => Some(*seconds as f64 * 1000.0),
            None if unit == "ms" => Some(1.0),
            None => None,
        };
        let milliseconds = scale.zip(number.trim().parse::<f64>().ok());
        match milliseconds.map(|(scale, number)| scale * number) {
            Some(milliseconds @ 1.0..1e15) => Ok(Span(milliseconds as u64)),
            _ => Err("give a number above 0 and a unit (ms, s, m, h, d or w), such as 30d".into()),
        }
    }
}

impl fmt::Display for Span {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match UNITS[1..].iter().find(|(_, seconds)| self.0.is_multiple_of(*seconds as u64 * 1000)) {
            Some((unit, seconds)) => write!(out, "{}{unit}", self.seconds() / seconds),
            None => write!(out, "{}ms", self.0),
        }
    }
}

/// The newest times of a shard's live posts, leaving out those more than a day after `now`.
pub fn newest_times(shard: &Shard, now: i64) -> Result<Vec<i64>> {
    let (mut times, mut floor) = (Vec::new(), NO_TIME);
    for segment in shard.segments.iter().rev() {
        if *segment.time_range()?.end() <= floor {
            continue;
        }
        let opened = segment.segment.open_only(Columns::Times)?;
        let view = opened.view();
        for row in segment.rows(LIVE).filter(|&row| view.flags[row] & Row::NOTICE == 0) {
            if view.times[row] > floor && view.times[row] <= now + DAY {
                times.push(view.times[row]);
            }
            if times.len() == 2 * NEWEST {
                floor = *times.select_nth_unstable_by(NEWEST - 1, |a, b| b.cmp(a)).1;
                times.truncate(NEWEST);
            }
        }
    }
    Ok(times)
}

/// The newest of `times` that is no stray.
///
/// The newest few posts are strays if they are at most a tenth of all, and a gap parts them from the
/// rest that is longer than a day (or the window, if less) and than twice the span of the posts just before it.
pub fn plausible_end(mut times: Vec<i64>, window: Span) -> Option<i64> {
    times.sort_unstable_by(|a, b| b.cmp(a));
    times.truncate(NEWEST);
    let is_gap = |&strays: &usize| {
        let earlier = times[(strays * (POSTS_BEFORE + 1)).min(times.len() - 1)];
        times[strays - 1] - times[strays] > DAY.min(window.seconds()).max(2 * (times[strays] - earlier))
    };
    let most = if times.len() < 3 { 0 } else { (times.len() / 10).clamp(1, MOST_STRAYS) };
    times.get((1..=most).rfind(is_gap).unwrap_or(0)).copied()
}

/// What moving the window did to a segment.
#[derive(Clone, Copy, Debug, Default)]
pub struct Expiry {
    /// Posts that fell out of it.
    pub expired: u64,
    /// Those of them that came before this epoch.
    pub stored: u64,
    /// Live posts with no time, which no window can place.
    pub undated: u64,
}

/// Ends the posts and notices that are older than `span` before `end`.
pub fn expire(segment: &mut LiveSegment, end: i64, span: Span, expiry: &mut Expiry) -> Result<()> {
    if segment.arrived == NO_TIME {
        segment.arrived = end;
    }
    if *segment.time_range()?.start() > end.saturating_sub(span.seconds()) {
        return Ok(());
    }
    let mut old = Vec::new();
    let opened = segment.segment.open_only(Columns::Times)?;
    let view = opened.view();
    for row in segment.rows(LIVE) {
        let notice = view.flags[row] & Row::NOTICE != 0;
        let time = if notice && view.times[row] == NO_TIME { segment.arrived } else { view.times[row] };
        if time == NO_TIME {
            expiry.undated += u64::from(!notice);
        } else if time < end.saturating_sub(span.seconds()) {
            expiry.expired += u64::from(!notice);
            expiry.stored += u64::from(!notice && !segment.is_fresh());
            old.push(row);
        }
    }
    drop(opened);
    for row in old {
        segment.end(row, Ending::Expired);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn end_of(times: Vec<i64>) -> Option<i64> {
        plausible_end(times, "30d".parse().unwrap())
    }

    #[test]
    fn a_short_window_minds_a_short_gap() {
        let times: Vec<i64> = (0..100).map(|minute| minute * 60).chain([18 * 3600]).collect();
        assert_eq!(plausible_end(times, "6h".parse().unwrap()), Some(99 * 60));
        assert_eq!(end_of(vec![0, 600, 900 * DAY]), Some(600));
    }

    #[test]
    fn strays_do_not_move_the_end() {
        let hourly: Vec<i64> = (0..500).map(|hour| hour * 3600).collect();
        let end = 499 * 3600;
        assert_eq!(end_of(hourly.clone()), Some(end));
        assert_eq!(end_of([hourly.clone(), vec![end + 20 * DAY]].concat()), Some(end));
        assert_eq!(end_of([hourly.clone(), vec![end + 90 * DAY, end + 900 * DAY]].concat()), Some(end));
        let later: Vec<i64> = (0..100).map(|hour| end + 90 * DAY + hour * 3600).collect();
        assert_eq!(end_of([hourly, later.clone()].concat()), later.last().copied());
    }

    #[test]
    fn a_slow_steady_corpus_has_no_strays() {
        assert_eq!(end_of((0..30).map(|month| month * 30 * DAY).collect()), Some(29 * 30 * DAY));
        assert_eq!(end_of(Vec::new()), None);
    }

    #[test]
    fn spans_are_read_and_shown() {
        for (text, shown) in [("30d", "30d"), ("2W", "14d"), ("1.5h", "90m"), ("250ms", "250ms")] {
            assert_eq!(text.parse::<Span>().unwrap().to_string(), shown);
        }
        for text in ["30", "0d", "-1d", "d", "3 fortnights"] {
            assert!(text.parse::<Span>().is_err(), "{text}");
        }
    }
}
