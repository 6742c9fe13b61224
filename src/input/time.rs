//! Times as APIs, databases and spreadsheets spell them. One with no zone is UTC.

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Which comes first in a date such as 01/02/2024.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum DateOrder {
    /// The day
    Dmy,
    /// The month
    Mdy,
}

/// Why a time has no value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum TimeError {
    Unreadable,
    Ambiguous,
}

/// A spreadsheet counts days from 30 December 1899, this many before 1970.
const SPREADSHEET_DAYS: i64 = 25_569;
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// Minutes east of UTC. The North American names are those of RFC 2822; IST is left out, as it has three meanings.
#[rustfmt::skip]
const ZONES: [(&str, i64); 28] = [
    ("z", 0), ("utc", 0), ("ut", 0), ("gmt", 0), ("wet", 0), ("west", 60), ("bst", 60), ("cet", 60),
    ("cest", 120), ("eet", 120), ("eest", 180), ("msk", 180), ("jst", 540), ("kst", 540), ("aest", 600),
    ("aedt", 660), ("nzst", 720), ("nzdt", 780), ("edt", -240), ("est", -300), ("cdt", -300), ("cst", -360),
    ("mdt", -360), ("mst", -420), ("pdt", -420), ("pst", -480), ("akst", -540), ("hst", -600),
];

/// The time that an option names, such as `2024-03-01` or `2024-03-01T12:00:00+01:00`, in seconds since 1970 UTC.
pub fn parse_time(text: &str) -> Result<i64> {
    parse_option(text, None)
}

pub(super) fn parse_option(text: &str, order: Option<DateOrder>) -> Result<i64> {
    parse(text, order).map_err(|error| {
        let cause = if error == TimeError::Ambiguous {
            "may have its day or its month first"
        } else {
            "is not a time"
        };
        Error::Usage(format!("{text:?} {cause}; write it as 2024-03-01 or 2024-03-01T12:00:00Z"))
    })
}

/// Seconds since 1970 UTC.
#[inline]
pub(super) fn parse(text: &str, order: Option<DateOrder>) -> Result<i64, TimeError> {
    match api_time(text.as_bytes()) {
        Some(time) => Ok(time),
        None => any_time(text.trim(), order),
    }
}

/// Whether `bytes` hold something like 1/2/24 or 01-02-2024, with JSON's escaped slashes too.
pub(super) fn has_day_month(bytes: &[u8]) -> bool {
    memchr::memchr2_iter(b'/', b'-', bytes).any(|at| {
        let digits =
            |side: &mut dyn Iterator<Item = &u8>| side.take_while(|byte| byte.is_ascii_digit()).count();
        let before = bytes[..at].strip_suffix(b"\\").unwrap_or(&bytes[..at]);
        let (first, second) = (digits(&mut before.iter().rev()), digits(&mut bytes[at + 1..].iter()));
        let goes_on = matches!(bytes.get(at + 1 + second), Some(b'/' | b'-' | b'\\'));
        matches!((first, second), (1..=2, 1..=2)) && goes_on
    })
}

/// The order that `text` must have, if it is a date that can be read in one order only.
pub(super) fn evident_order(text: &str) -> Option<DateOrder> {
    let parts = Parts::split(text.trim())?;
    let [(first, 1..=2), (second, _), _] = parts.numbers else { return None };
    match (first > 12, second > 12) {
        _ if parts.month.is_some() => None,
        (true, false) => Some(DateOrder::Dmy),
        (false, true) => Some(DateOrder::Mdy),
        _ => None,
    }
}

/// The minutes east of UTC of the zone with this name.
pub(super) fn zone(name: &[u8]) -> Option<i64> {
    ZONES.iter().find(|(known, _)| known.as_bytes().eq_ignore_ascii_case(name)).map(|&(_, minutes)| minutes)
}

/// The time of an edit as a post's revision; 0 if it was never edited.
pub(super) fn revision(edited: &str) -> u128 {
    if edited.is_empty() { 0 } else { parse(edited, None).map_or(0, |time| time.max(0) as u128) }
}

/// The time inside a Twitter id. Ids from before November 2010 are serial numbers and hold none.
pub(super) fn of_snowflake(id: &str) -> Option<i64> {
    let id = id.parse::<i64>().ok().filter(|&id| id > 30_000_000_000)?;
    Some(((id >> 22) + 1_288_834_974_657) / 1000)
}

/// The spellings of nearly all records: ISO 8601 in UTC, and that of Twitter's API v1.1.
#[inline]
fn api_time(bytes: &[u8]) -> Option<i64> {
    let two = |at: usize| {
        let (tens, ones) = (bytes[at].wrapping_sub(b'0'), bytes[at + 1].wrapping_sub(b'0'));
        (tens < 10 && ones < 10).then(|| i64::from(tens * 10 + ones))
    };
    // `year` is the offset of the year's digits in `bytes`.
    let (year, month, day) = match bytes {
        [_, _, _, _, b'-', _, _, b'-', _, _, b'T' | b' ', _, _, b':', _, _, b':', _, _, zone @ ..] => {
            if !matches!(zone, b"Z" | b".000Z" | b"+00:00" | b"") {
                return None;
            }
            (0, two(5)?, two(8)?)
        }
        [_, _, _, b' ', a, b, c, b' ', _, _, b' ', _, _, b':', _, _, b':', _, _, zone @ .., _, _, _, _] => {
            let name = [a | 0x20, *b, *c];
            let month = MONTHS.iter().position(|month| month.as_bytes()[..3] == name)?;
            if zone != b" +0000 " {
                return None;
            }
            (26, month as i64 + 1, two(8)?)
        }
        _ => return None,
    };
    Some(midnight(two(year)? * 100 + two(year + 2)?, month, day)? + clock(two(11)?, two(14)?, two(17)?)?)
}

#[inline]
fn midnight(year: i64, month: i64, day: i64) -> Option<i64> {
    let date =
        jiff::civil::Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok()?;
    Some(jiff::tz::Offset::UTC.to_timestamp(date.into()).ok()?.as_second())
}

fn clock(hour: i64, minute: i64, second: i64) -> Option<i64> {
    (hour < 24 && minute < 60 && second <= 60).then_some(hour * 3600 + minute * 60 + second)
}

fn any_time(text: &str, order: Option<DateOrder>) -> Result<i64, TimeError> {
    if let Some(time) = count_of_units(text) {
        return Ok(time);
    }
    let parts = Parts::split(text).ok_or(TimeError::Unreadable)?;
    let (year, month, day) = match (parts.month, parts.numbers) {
        (Some(month), [year @ (_, 4), (day, 1..=2), (_, 0)] | [(day, 1..=2), year, (_, 0)]) => {
            (year, month, day)
        }
        (None, [(days, 5), (_, 0), _]) if parts.clock.is_some() => {
            return Ok((days - SPREADSHEET_DAYS) * 86_400 + parts.since_midnight());
        }
        (None, [(date, 8), (_, 0), _]) => ((date / 10_000, 4), date / 100 % 100, date % 100),
        // A time of day beside half a date means that the rest was taken for something else.
        (None, [_, _, (_, 0)]) if parts.clock.is_some() => return Err(TimeError::Unreadable),
        (None, [year @ (_, 4), (_, 0), _]) => (year, 1, 1),
        (None, [year @ (_, 4), (month, _), (_, 0)]) => (year, month, 1),
        (None, [year @ (_, 4), (month, _), (day, _)]) => (year, month, day),
        (None, [(first, 1..=2), (second, 1..=2), year @ (_, 2 | 4)]) => {
            // No country that writes dots puts the month first.
            let dotted = text.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with('.');
            let implied = if dotted || first == second { Some(DateOrder::Dmy) } else { None };
            match order.or_else(|| evident_order(text)).or(implied).ok_or(TimeError::Ambiguous)? {
                DateOrder::Dmy => (year, second, first),
                DateOrder::Mdy => (year, first, second),
            }
        }
        _ => return Err(TimeError::Unreadable),
    };
    let year = match year {
        (year, 4) => year,
        (year, 2) => year + if year < 69 { 2000 } else { 1900 },
        _ => return Err(TimeError::Unreadable),
    };
    Ok(midnight(year, month, day).ok_or(TimeError::Unreadable)? + parts.since_midnight())
}

/// A bare number: a spreadsheet's day, or seconds to nanoseconds since 1970. Its length shows the
/// unit.
fn count_of_units(text: &str) -> Option<i64> {
    if let Some((mantissa, power)) = text.split_once(['e', 'E'])
        && let Ok(power) = power.parse::<u8>()
    {
        // Java and Parquet keep every digit. A spreadsheet keeps at most six, which can be out by hours or weeks.
        let number: f64 = format!("{}e{power}", mantissa.replace(',', ".")).parse().ok()?;
        let is_exact = mantissa.bytes().filter(u8::is_ascii_digit).count() > 6;
        return if is_exact { count_of_units(&format!("{number:.6}")) } else { None };
    }
    let (whole, fraction) = text.split_once(['.', ',']).unwrap_or((text, ""));
    if !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let count = i64::try_from(whole.parse::<u64>().ok()?).ok()?;
    // 2022112815 and 202211281516 are dates, as the counts that they could be lie in 2034 and in 1976.
    if matches!(whole.len(), 10 | 12 | 14)
        && (whole.starts_with("20") || whole.len() == 14)
        && let Ok(time) = any_time(&format!("{}T{:0<6}", &whole[..8], &whole[8..]), None)
    {
        return Some(time);
    }
    match whole.len() {
        5 => {
            let days = text.replace(',', ".").parse::<f64>().ok()? - SPREADSHEET_DAYS as f64;
            let time = (days * 86_400.0).round() as i64;
            if (0..1 << 32).contains(&time) { Some(time) } else { None }
        }
        9 | 10 => Some(count),
        12 | 13 => Some(count / 1000),
        15 | 16 => Some(count / 1_000_000),
        18 | 19 => Some(count / 1_000_000_000),
        _ => None,
    }
}

/// A time taken apart, before it is known which of the date's numbers is which.
#[derive(Default)]
struct Parts {
    /// The date's numbers with their counts of digits, in order; unused ones have none.
    numbers: [(i64, usize); 3],
    month: Option<i64>,
    clock: Option<i64>,
    offset: i64,
    /// Whether the last thing read was part of the date. A dash after that is a separator, and not
    /// an offset's sign.
    in_date: bool,
}

impl Parts {
    fn split(text: &str) -> Option<Parts> {
        // Another script's word may name a zone or the afternoon, unless it only marks a date's parts.
        let words = text.split('(').next().unwrap_or(text);
        if words.contains(|c: char| !c.is_ascii() && c.is_alphabetic() && !"年月日년월일".contains(c)) {
            return None;
        }
        let (mut parts, mut rest) = (Parts::default(), text.as_bytes());
        while let Some(&first) = rest.first() {
            let dated = parts.numbers[2].1 > 0 || parts.month.is_some() && parts.numbers[1].1 > 0;
            if first.is_ascii_digit() {
                parts.take_number(&mut rest)?;
            } else if first.is_ascii_alphabetic() {
                let word = take_while(&mut rest, u8::is_ascii_alphabetic);
                parts.add_word(word)?;
            } else if first == b'(' && dated {
                break; // JavaScript names the zone once more.
            } else {
                rest = &rest[1..];
                let is_sign = first == b'+' || first == b'-' && (dated || !parts.in_date);
                if is_sign && parts.clock.is_some() && rest.first()?.is_ascii_digit() {
                    parts.offset = take_offset(&mut rest)? * if first == b'-' { -1 } else { 1 };
                } else if first.is_ascii() && !b" ,./-_".contains(&first) {
                    return None;
                }
            }
        }
        Some(parts)
    }

    fn since_midnight(&self) -> i64 {
        self.clock.unwrap_or(0) - self.offset * 60
    }

    fn take_number(&mut self, rest: &mut &[u8]) -> Option<()> {
        let (number, digits) = take_digits(rest)?;
        self.in_date = false;
        if let Some((minute, _)) = take_after(rest, b':') {
            let second = take_after(rest, b':').map_or(0, |(second, _)| second);
            take_after(rest, b'.').or_else(|| take_after(rest, b','));
            if self.clock.is_some() {
                return None;
            }
            self.clock = Some(clock(number, minute, second)?);
        } else if digits == 6 && self.numbers[0].1 == 8 {
            self.clock = Some(clock(number / 10_000, number / 100 % 100, number % 100)?);
        } else {
            *self.numbers.iter_mut().find(|(_, digits)| *digits == 0)? = (number, digits);
            self.in_date = true;
        }
        Some(())
    }

    fn add_word(&mut self, word: &[u8]) -> Option<()> {
        let is = |name: &str| name.as_bytes().eq_ignore_ascii_case(word);
        let abbreviates = |name: &&str| word.len() >= 3 && name.get(..word.len()).is_some_and(is);
        if let Some(month) = MONTHS.iter().position(abbreviates) {
            self.month = Some(month as i64 + 1);
            self.in_date = true;
        } else if let Some(offset) = zone(word) {
            if self.offset == 0 {
                self.offset = offset;
            }
        } else if is("am") || is("pm") {
            self.clock = Some(self.clock? % 43_200 + if is("pm") { 43_200 } else { 0 });
        } else if !WEEKDAYS.iter().any(abbreviates)
            && !["t", "at", "st", "nd", "rd", "th"].into_iter().any(is)
        {
            return None;
        }
        Some(())
    }
}

fn take_while<'a>(rest: &mut &'a [u8], wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
    let taken;
    (taken, *rest) = rest.split_at(rest.iter().take_while(|byte| wanted(byte)).count());
    taken
}

fn take_digits(rest: &mut &[u8]) -> Option<(i64, usize)> {
    let digits = take_while(rest, u8::is_ascii_digit);
    if !(1..=12).contains(&digits.len()) {
        return None;
    }
    let value = digits.iter().fold(0, |number, digit| number * 10 + i64::from(digit - b'0'));
    Some((value, digits.len()))
}

fn take_after(rest: &mut &[u8], mark: u8) -> Option<(i64, usize)> {
    *rest = rest.strip_prefix(&[mark]).filter(|after| after.first().is_some_and(u8::is_ascii_digit))?;
    take_digits(rest)
}

fn take_offset(rest: &mut &[u8]) -> Option<i64> {
    let (hours, minutes) = match take_digits(rest)? {
        (both, 4) => (both / 100, both % 100),
        (hours, _) => (hours, take_after(rest, b':').map_or(0, |(minutes, _)| minutes)),
    };
    (hours <= 14 && minutes < 60).then_some(hours * 60 + minutes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_the_same_moment() {
        let spellings = "2022-11-28T15:16:00Z|2022-11-28T15:16:00.123456Z|2022-11-28 16:16:00 CET|\
            2022-11-28 20:46:00+05:30|2022-11-28T10:16-0500|Mon Nov 28 15:16:00 +0000 2022|\
            Mon Nov 28 07:16:00 PST 2022|Mon, 28 Nov 2022 15:16:00 GMT|11/28/2022 3:16 PM|28/11/22 15:16|\
            28.11.2022 15:16:00|2022/11/28 15:16|November 28th, 2022 at 3:16pm|3:16 PM - 28 Nov 2022|\
            28-Nov-22 15:16|1669648560|1669648560.0|1669648560000|1669648560000000|44893.63611111|44893 15:16|\
            15:16 2022-11-28|15:16 28-Nov-2022|10:16 28-11-2022 -0500|3:16 PM 11-28-2022|202211281516|\
            1.66964856E9|1.66964856e+12|Nov 28 10:16 -0500 2022|20221128T151600Z|20221128151600|Mon Nov 28 2022 16:16:00 GMT+0100 (Central European Time)";
        for spelling in spellings.split('|') {
            assert_eq!(parse(spelling, None), Ok(1_669_648_560), "{spelling}");
        }
    }

    #[test]
    fn day_and_month_are_not_guessed() {
        assert_eq!(parse("01/02/2024", None), Err(TimeError::Ambiguous));
        assert_eq!(parse("01/02/2024", Some(DateOrder::Dmy)), parse("2024-02-01", None));
        assert_eq!(parse("01/02/2024", Some(DateOrder::Mdy)), parse("2024-01-02", None));
        for nonsense in [
            "",
            "soon",
            "2023-02-29",
            "2024-01-01 25:00",
            "7",
            "2024-01-01 10:00 IST",
            "2024/1/1 下午 03:00",
            "1.67E+09",
            "15:16 2022",
            "15:16-2022-11-05",
        ] {
            assert_eq!(parse(nonsense, None), Err(TimeError::Unreadable), "{nonsense}");
        }
    }

    #[test]
    fn random_moments_agree_with_jiff() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..2000 {
            let moment = jiff::Timestamp::from_second(random.i64(0..4_000_000_000)).unwrap();
            for pattern in ["%Y-%m-%dT%H:%M:%SZ", "%a %b %d %H:%M:%S +0000 %Y", "%B %-d, %Y %I:%M:%S %p"] {
                assert_eq!(parse(&moment.strftime(pattern).to_string(), None), Ok(moment.as_second()));
            }
        }
    }
}
